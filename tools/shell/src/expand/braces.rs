//! `{a,b}` and `{1..9}`.

use bstr::ByteSlice;

use crate::run::Flow;
use crate::syntax::{Part, Word, is_in_name, name_length};
use crate::text::{Bytes, integer};

/// A byte that is not quoted, or any other part of a word.
#[derive(Clone, Copy)]
enum Atom<'a> {
    Byte(u8),
    Part(&'a Part),
}

type Choices<'a> = Box<dyn Iterator<Item = Vec<Atom<'a>>> + 'a>;

pub fn may_expand(word: &Word) -> bool {
    word.iter().any(|part| matches!(part, Part::Plain(text) if text.contains(&b'{')))
}

/// Calls `take` with each word that `word` stands for.
pub fn each(word: &Word, take: &mut dyn FnMut(&Word) -> Flow<()>) -> Flow<()> {
    let mut atoms = Vec::new();
    for part in word {
        match part {
            Part::Plain(text) => atoms.extend(text.iter().copied().map(Atom::Byte)),
            other => atoms.push(Atom::Part(other)),
        }
    }
    expand(&atoms, take)
}

fn expand(atoms: &[Atom], take: &mut dyn FnMut(&Word) -> Flow<()>) -> Flow<()> {
    let mut opens = (0..atoms.len()).filter(|at| matches!(atoms[*at], Atom::Byte(b'{')));
    let Some((open, (length, mut choices))) =
        opens.find_map(|at| Some((at, choices(&atoms[at..])?)))
    else {
        return take(&word(atoms));
    };
    choices.try_for_each(|choice| {
        expand(&[&atoms[..open], &choice, &atoms[open + length..]].concat(), take)
    })
}

/// For the braces that `atoms` starts with, if they expand: their length and what they offer.
fn choices<'a>(atoms: &[Atom<'a>]) -> Option<(usize, Choices<'a>)> {
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, atom) in atoms.iter().enumerate().skip(1) {
        match atom {
            Atom::Byte(b'{') => depth += 1,
            Atom::Byte(b'}') if depth > 0 => depth -= 1,
            Atom::Byte(b'}') if items.is_empty() => {
                return Some((at + 1, sequence(&atoms[1..at])?));
            }
            Atom::Byte(end @ (b',' | b'}')) if depth == 0 => {
                items.push(atoms[start..at].to_vec());
                start = at + 1;
                if *end == b'}' {
                    return Some((start, Box::new(items.into_iter())));
                }
            }
            _ => {}
        }
    }
    None
}

fn sequence<'a>(atoms: &[Atom]) -> Option<Choices<'a>> {
    let byte = |atom: &Atom| if let Atom::Byte(byte) = atom { Some(*byte) } else { None };
    let text: Bytes = atoms.iter().map(byte).collect::<Option<_>>()?;
    let (first, last, step) = match text.split_str("..").collect::<Vec<_>>()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, integer(step)?.unsigned_abs().max(1)),
        _ => return None,
    };
    let is_padded = |end: &[u8]| matches!(end, [b'0', _, ..] | [b'-', b'0', _, ..]);
    let width = if is_padded(first) || is_padded(last) { first.len().max(last.len()) } else { 0 };
    let (from, to, are_letters) = match (first, last) {
        ([from], [to]) if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() => {
            (i64::from(*from), i64::from(*to), true)
        }
        _ => (integer(first)?, integer(last)?, false),
    };
    Some(Box::new((0..=from.abs_diff(to) / step).map(move |count| {
        let distance = (count * step) as i64;
        let value =
            if from < to { from.wrapping_add(distance) } else { from.wrapping_sub(distance) };
        let text = if are_letters { vec![value as u8] } else { format!("{value:0width$}").into() };
        text.into_iter().map(Atom::Byte).collect()
    })))
}

fn word(atoms: &[Atom]) -> Word {
    let mut word = Word::new();
    for atom in atoms {
        match (*atom, word.last_mut()) {
            (Atom::Part(part), _) => word.push(part.clone()),
            (Atom::Byte(byte), Some(Part::Plain(text))) => text.push(byte),
            // bash expands braces first, as text, so `$a{1,2}` is `$a1 $a2`.
            (Atom::Byte(byte), Some(Part::Parameter(parameter)))
                if !parameter.braced
                    && is_in_name(byte)
                    && name_length(parameter.name.as_bytes()) > 0 =>
            {
                parameter.name.push(byte.into());
            }
            (Atom::Byte(byte), _) => word.push(Part::Plain(vec![byte])),
        }
    }
    word
}
