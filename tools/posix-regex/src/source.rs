//! Reads a pattern a character at a time, where a character may be a byte that is not UTF-8.

use std::fmt::Write as _;

use crate::Escapes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Char(char),
    Byte(u8),
}

impl Unit {
    fn from_byte(byte: u8) -> Self {
        if byte.is_ascii() { Self::Char(byte.into()) } else { Self::Byte(byte) }
    }

    pub fn code(self) -> u32 {
        match self {
            Self::Char(c) => c.into(),
            Self::Byte(byte) => byte.into(),
        }
    }

    /// Writes what matches this unit alone, inside a class or outside.
    pub fn quote(self, out: &mut String) {
        let _ = match self {
            Self::Char(c) if r"\.+*?()|[]{}^$#&-~".contains(c) => write!(out, "\\{c}"),
            Self::Char(c) if c.is_ascii_control() => write!(out, "\\x{:02X}", self.code()),
            Self::Char(c) => write!(out, "{c}"),
            Self::Byte(byte) => write!(out, "(?-u:\\x{byte:02X})"),
        };
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub rest: &'a [u8],
    /// Every byte is a character.
    pub bytes: bool,
}

impl Source<'_> {
    pub fn next(&mut self) -> Option<Unit> {
        /// The longest UTF-8 sequence, in bytes.
        const WIDEST: usize = 4;
        let widest = if self.bytes { 1 } else { WIDEST };
        let head = self.rest[..self.rest.len().min(widest)].utf8_chunks().next()?;
        let (unit, width) = match head.valid().chars().next() {
            Some(c) => (Unit::Char(c), c.len_utf8()),
            None => (Unit::Byte(self.rest[0]), 1),
        };
        self.rest = &self.rest[width..];
        Some(unit)
    }

    pub fn at(&self, text: &str) -> bool {
        self.rest.starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).inspect(|rest| self.rest = rest).is_some()
    }

    /// A number of one to `most` digits.
    pub fn number(&mut self, radix: u32, most: usize) -> Option<u32> {
        let digits = self.rest.iter().take(most).map_while(|&b| char::from(b).to_digit(radix));
        let (count, value) = digits.fold((0, 0u32), |(count, value), digit| {
            (count + 1, value.saturating_mul(radix).saturating_add(digit))
        });
        self.rest = &self.rest[count..];
        (count > 0).then_some(value)
    }

    /// Just after a backslash: takes an escape that stands for a character, if one is there.
    pub fn escape(&mut self, escapes: Escapes) -> Option<Unit> {
        let (&letter, rest) = self.rest.split_first()?;
        let mut ahead = Source { rest, ..*self };
        let code = match (escapes, letter) {
            (Escapes::None, _) => return None,
            (_, b'a') => 0x07,
            (_, b't') => 0x09,
            (_, b'n') => 0x0A,
            (_, b'v') => 0x0B,
            (_, b'f') => 0x0C,
            (_, b'r') => 0x0D,
            (_, b'x') => ahead.number(16, 2)?,
            (Escapes::Sed, b'o') => ahead.number(8, 3)?,
            (Escapes::Sed, b'd') => ahead.number(10, 3)?,
            (Escapes::Sed, b'c') => u32::from(u8::try_from(ahead.next()?.code()).ok()? & 0x1F),
            (Escapes::Awk, b'b') => 0x08,
            (Escapes::Awk, b'0'..=b'7') => {
                ahead = *self;
                ahead.number(8, 3)?
            }
            _ => return None,
        };
        *self = ahead;
        Some(Unit::from_byte(code.to_le_bytes()[0]))
    }
}
