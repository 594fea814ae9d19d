//! Reads bytes as characters.

use bstr::ByteVec;

/// What counts as one character.
#[derive(Clone, Copy, PartialEq)]
pub enum Locale {
    /// A byte that is not UTF-8 is a character of its own.
    Utf8,
    C,
}

impl Locale {
    /// The length of the first character.
    pub fn first(self, text: &[u8]) -> usize {
        match bstr::decode_utf8(text) {
            (Some(_), length) if self == Self::Utf8 => length,
            _ => text.len().min(1),
        }
    }

    pub fn characters(self, mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || text.split_off(..self.first(text)).filter(|it| !it.is_empty()))
    }

    pub fn count(self, text: &[u8]) -> usize {
        if self == Self::C || text.is_ascii() { text.len() } else { self.characters(text).count() }
    }

    /// How many bytes the first `count` characters take.
    pub fn offset(self, text: &[u8], count: usize) -> usize {
        match self {
            Self::C => count.min(text.len()),
            Self::Utf8 => self.characters(text).take(count).map(<[u8]>::len).sum(),
        }
    }

    /// Changes the case of the characters that `chosen` picks, with their places: `^` to upper,
    /// `,` to lower and `~` to the other.
    pub fn recase(self, text: &[u8], sign: u8, chosen: impl Fn(usize, &[u8]) -> bool) -> Vec<u8> {
        let mut changed = Vec::with_capacity(text.len());
        for (at, bytes) in self.characters(text).enumerate() {
            match character(bytes).filter(|_| chosen(at, bytes)) {
                Some(old) if sign == b'^' || (sign == b'~' && old.is_lowercase()) => {
                    changed.push_char(only(old.to_uppercase()).unwrap_or(old));
                }
                Some(old) => changed.push_char(only(old.to_lowercase()).unwrap_or(old)),
                None => changed.extend(bytes),
            }
        }
        changed
    }
}

/// None for a byte that is not UTF-8.
pub fn character(bytes: &[u8]) -> Option<char> {
    bstr::decode_utf8(bytes).0
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
