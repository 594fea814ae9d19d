//! Values are bytes. Here they are read as numbers, unescaped and quoted.

use bstr::{ByteSlice, ByteVec};
pub use wildcard::{Locale, character};

pub type Bytes = Vec<u8>;

/// The letters that stand for control characters after a backslash.
const CONTROLS: [(u8, u8); 8] =
    [(b'a', 7), (b'b', 8), (b't', 9), (b'n', 10), (b'v', 11), (b'f', 12), (b'r', 13), (b'E', 27)];

/// A decimal number, with an optional sign and blanks around it.
pub fn integer(text: &[u8]) -> Option<i64> {
    text.trim_ascii().to_str().ok()?.parse().ok()
}

/// A number that is only digits.
pub fn descriptor(text: &[u8]) -> Option<u32> {
    integer(text).filter(|_| text.iter().all(u8::is_ascii_digit))?.try_into().ok()
}

pub fn decimal(number: impl ToString) -> Bytes {
    number.to_string().into()
}

/// Which backslash escapes there are.
#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    /// `$'…'`.
    Quote,
    /// `printf`'s format.
    Format,
    /// `echo -e`.
    Echo,
    /// `printf %b`.
    Argument,
}

/// Also gives whether a `\c` ended the text.
pub fn unescape(mut rest: &[u8], escapes: Escapes) -> (Bytes, bool) {
    let mut text = Bytes::with_capacity(rest.len());
    let is_echo = matches!(escapes, Escapes::Echo | Escapes::Argument);
    while let Some(&byte) = rest.split_off_first() {
        let (b'\\', Some((&letter, mut after))) = (byte, rest.split_first()) else {
            text.push(byte);
            continue;
        };
        match letter {
            b'c' if is_echo => return (text, true),
            b'c' if escapes == Escapes::Quote && !after.is_empty() => {
                text.extend(
                    after.split_off_first().map(|it| if *it == b'?' { 0x7f } else { it & 0x1f }),
                );
            }
            b'0' if is_echo => text.push(digits(&mut after, 8, 3).unwrap_or(0) as u8),
            b'0'..=b'7' if escapes != Escapes::Echo => {
                after = rest;
                text.extend(digits(&mut after, 8, 3).map(|code| code as u8));
            }
            b'x' if escapes == Escapes::Quote
                && let Some(inner) = after.strip_prefix(b"{") =>
            {
                after = inner;
                text.push(digits(&mut after, 16, 8).unwrap_or(0) as u8);
                after = after.strip_prefix(b"}").unwrap_or(after);
            }
            b'x' if let Some(code) = digits(&mut after, 16, 2) => text.push(code as u8),
            b'u' | b'U'
                if let Some(code) = digits(&mut after, 16, if letter == b'u' { 4 } else { 8 }) =>
            {
                text.push_char(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
            }
            b'\\' => text.push(letter),
            b'\'' | b'"' | b'?' if !is_echo => text.push(letter),
            b'e' => text.push(27),
            _ => match CONTROLS.iter().find(|(known, _)| *known == letter) {
                Some((_, control)) => text.push(*control),
                None => text.extend([byte, letter]),
            },
        }
        rest = after;
    }
    (text, false)
}

fn digits(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let digits = rest.iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), it| (value * radix + it, count + 1));
    *rest = &rest[count..];
    (count > 0).then_some(value)
}

/// How a value is written so that the shell reads it back.
#[derive(Clone, Copy, PartialEq)]
pub enum Quotes {
    Single,
    /// Single, even around line breaks.
    Code,
    /// Single, and none where none are needed.
    IfNeeded,
    Double,
    Backslashes,
}

pub fn quote(text: &[u8], quotes: Quotes) -> String {
    let Some(text) =
        text.to_str().ok().filter(|it| quotes == Quotes::Code || !it.contains(char::is_control))
    else {
        return quote_controls(text);
    };
    let is_special = |(at, character): (usize, char)| match quotes {
        Quotes::Double => "\"$`\\".contains(character),
        _ if character == '~' => at == 0 || text[..at].ends_with([':', '=']),
        _ if character == ',' => quotes == Quotes::Backslashes,
        _ => " '\"\\|&;()<>!{}*[?]^$`".contains(character) || (at, character) == (0, '#'),
    };
    let escaped = || -> String {
        let pair = |found: (usize, char)| [is_special(found).then_some('\\'), Some(found.1)];
        text.char_indices().flat_map(pair).flatten().collect()
    };
    match quotes {
        Quotes::Single if text == "'" => r"\'".into(),
        Quotes::Double => format!("\"{}\"", escaped()),
        Quotes::Backslashes if !text.is_empty() => escaped(),
        Quotes::IfNeeded if !text.is_empty() && !text.char_indices().any(is_special) => text.into(),
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

fn quote_controls(text: &[u8]) -> String {
    let mut quoted = String::from("$'");
    for bytes in Locale::Utf8.characters(text) {
        let letter = CONTROLS.iter().find(|(_, control)| [*control] == bytes);
        match (character(bytes), letter) {
            (_, Some((letter, _))) => quoted.extend(['\\', char::from(*letter)]),
            (Some(special @ ('\'' | '\\')), _) => quoted.extend(['\\', special]),
            (Some(plain), _) if !plain.is_control() => quoted.push(plain),
            _ => quoted.extend(bytes.iter().map(|byte| format!("\\{byte:03o}"))),
        }
    }
    quoted + "'"
}

/// A set of ASCII letters: a command's flags, or a variable's attributes.
#[derive(Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Letters(u64);

impl Letters {
    fn bit(letter: u8) -> u64 {
        u64::from(letter.is_ascii_alphabetic()) << (letter % 64)
    }

    pub fn has(self, letter: u8) -> bool {
        self.0 & Self::bit(letter) != 0
    }

    pub fn set(&mut self, letter: u8, on: bool) {
        self.0 = if on { self.0 | Self::bit(letter) } else { self.0 & !Self::bit(letter) };
    }

    /// Those of `order` that it has.
    pub fn among(self, order: &str) -> String {
        order.chars().filter(|letter| self.has(*letter as u8)).collect()
    }
}
