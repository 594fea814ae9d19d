//! The right-hand side of sed's `s` command.

use std::ops::Range;

use crate::{chars, escape};

#[derive(Default)]
pub struct Replacement {
    parts: Vec<Part>,
    pub highest_group: usize,
}

enum Part {
    Text(Vec<u8>),
    Group(usize),
    /// `\U`, `\L` and `\E`: whether what follows is in upper case, if its case is to change.
    Case(Option<bool>),
    /// `\u` and `\l`.
    FirstCase(bool),
}

impl Replacement {
    pub fn parse(mut raw: &[u8]) -> Self {
        let mut this = Self::default();
        loop {
            let (part, length) = match *raw {
                [] => return this,
                [b'&', ..] => (Part::Group(0), 1),
                [b'\\', digit @ b'0'..=b'9', ..] => (Part::Group(usize::from(digit - b'0')), 2),
                [b'\\', case @ (b'U' | b'L'), ..] => (Part::Case(Some(case == b'U')), 2),
                [b'\\', case @ (b'u' | b'l'), ..] => (Part::FirstCase(case == b'u'), 2),
                [b'\\', b'E', ..] => (Part::Case(None), 2),
                [b'\\', quoted, ..] => {
                    let (byte, length) = escape::sed(&raw[1..]).unwrap_or((quoted, 1));
                    (Part::Text(vec![byte]), length + 1)
                }
                [byte, ..] => (Part::Text(vec![byte]), 1),
            };
            raw = &raw[length..];
            if let Part::Group(number) = part {
                this.highest_group = this.highest_group.max(number);
            }
            match (this.parts.last_mut(), part) {
                (Some(Part::Text(text)), Part::Text(more)) => text.extend(more),
                (_, part) => this.parts.push(part),
            }
        }
    }

    pub fn expand(&self, out: &mut Vec<u8>, text: &[u8], groups: &[Option<Range<usize>>]) {
        let (mut case, mut first_case) = (None, None);
        for part in &self.parts {
            let mut piece: &[u8] = &[];
            match part {
                Part::Text(literal) => piece = literal,
                Part::Group(n) => piece = &text[groups.get(*n).cloned().flatten().unwrap_or(0..0)],
                Part::Case(upper) => case = *upper,
                Part::FirstCase(upper) => first_case = Some(*upper),
            }
            if let Some(upper) = first_case.take_if(|_| !piece.is_empty()) {
                let (first, rest) = piece.split_at(chars::width(piece));
                out.extend(chars::recase(first, upper));
                piece = rest;
            }
            match case {
                Some(upper) => out.extend(chars::recase(piece, upper)),
                None => out.extend(piece),
            }
        }
    }
}
