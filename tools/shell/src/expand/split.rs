//! Splits text into fields at the characters of `$IFS`.

use std::ops::Range;

use super::{Piece, WILDCARDS, escape};
use crate::state::State;
use crate::text::{Bytes, Locale};

#[derive(Default)]
pub struct Field {
    pub text: Bytes,
    /// Where it starts, among all of the pieces' bytes.
    pub start: usize,
    /// The parts of the text whose wildcards count. Empty if none has any.
    wild: Vec<Range<usize>>,
}

impl Field {
    /// As a pattern, if it may be one.
    pub(super) fn pattern(&self) -> Option<Bytes> {
        let has_wildcard =
            |range: &Range<usize>| self.text[range.clone()].iter().any(|it| b"*?[(".contains(it));
        self.wild.iter().any(has_wildcard).then(|| {
            let (mut pattern, mut done) = (Bytes::new(), 0);
            for range in &self.wild {
                escape(&mut pattern, &self.text[done..range.start], WILDCARDS);
                pattern.extend(&self.text[range.clone()]);
                done = range.end;
            }
            escape(&mut pattern, &self.text[done..], WILDCARDS);
            pattern
        })
    }
}

impl State {
    pub fn separators(&self) -> &[u8] {
        self.text("IFS").map_or(b" \t\n", |text| text)
    }

    /// Whether `byte` is one of the separators that count as one however many there are.
    pub fn is_blank_separator(&self, byte: u8) -> bool {
        is_blank(&[byte]) && self.separators().contains(&byte)
    }
}

fn is_blank(character: &[u8]) -> bool {
    matches!(character, [b' ' | b'\t'..=b'\r'])
}

#[derive(Default)]
struct Splitter {
    fields: Vec<Field>,
    open: Option<Field>,
    /// A blank has ended the last field, so another separator now makes no empty one.
    is_after_blank: bool,
    position: usize,
}

impl Splitter {
    fn field(&mut self) -> &mut Field {
        self.open.get_or_insert_with(|| Field { start: self.position, ..Field::default() })
    }

    fn push(&mut self, text: Bytes, is_quoted: bool) {
        if text.is_empty() && !is_quoted {
            return;
        }
        let (field, length) = (self.field(), text.len());
        if !is_quoted && text.iter().any(|byte| WILDCARDS.contains(byte)) {
            field.wild.push(field.text.len()..field.text.len() + length);
        }
        match field.text.is_empty() {
            true => field.text = text,
            false => field.text.extend(text),
        }
        (self.position, self.is_after_blank) = (self.position + length, false);
    }

    fn separate(&mut self, separator: &[u8]) {
        if is_blank(separator) {
            self.is_after_blank |= self.open.is_some();
        } else if !std::mem::take(&mut self.is_after_blank) {
            self.field();
        }
        self.fields.extend(self.open.take());
        self.position += separator.len();
    }

    fn split(&mut self, text: &[u8], separators: &[u8], locale: Locale) {
        let (mut start, mut at) = (0, 0);
        for character in locale.characters(text) {
            if locale.characters(separators).any(|separator| separator == character) {
                self.push(text[start..at].into(), false);
                self.separate(character);
                start = at + character.len();
            }
            at += character.len();
        }
        self.push(text[start..].into(), false);
    }
}

pub fn split(pieces: Vec<Piece>, state: &State) -> Vec<Field> {
    let mut splitter = Splitter::default();
    for piece in pieces {
        match piece {
            Piece::Bare(text) => splitter.push(text, false),
            Piece::Quoted(text) => splitter.push(text, true),
            Piece::Break => splitter.fields.extend(splitter.open.take()),
            Piece::Loose(text) => match state.separators() {
                separators if !separators.iter().any(|byte| text.contains(byte)) => {
                    splitter.push(text, false)
                }
                separators if separators.is_ascii() => splitter.split(&text, separators, Locale::C),
                separators => splitter.split(&text, separators, state.locale()),
            },
        }
    }
    splitter.fields.extend(splitter.open);
    splitter.fields
}
