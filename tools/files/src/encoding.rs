//! Tells how a file's bytes spell its text, and converts between the two.

use std::borrow::Cow;

/// How many bytes at the start of a file decide its encoding. Binary formats show by then.
pub const SAMPLE: usize = 8192;

/// Text has at most one control byte in this many; compressed data has one in ten.
const BYTES_PER_CONTROL: usize = 100;

/// What Windows-1252 puts at 0x80 to 0x9F. Above that it is Latin-1.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8d}', 'Ž', '\u{8f}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9d}', 'ž', 'Ÿ',
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    /// UTF-8, where a stray byte reads as Windows-1252. So any bytes decode, wherever a read starts.
    Narrow,
    /// UTF-16 or UTF-32, by the bytes in a unit.
    Wide { unit: usize, big_endian: bool },
}

impl Encoding {
    /// Looks at the start of a file. `None` is a binary file.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        let sample = &bytes[..bytes.len().min(SAMPLE)];
        // UTF-32's little-endian mark starts with UTF-16's, so it goes first.
        let wide = [(4, false), (4, true), (2, false), (2, true)]
            .map(|(unit, big_endian)| Self::Wide { unit, big_endian });
        if let Some(marked) = wide.into_iter().find(|encoding| encoding.mark(sample) > 0) {
            return Some(marked);
        }
        let has_nul = memchr::memchr(0, sample).is_some();
        if !has_nul && str::from_utf8(sample).is_ok() {
            return Some(Self::Narrow);
        }
        let controls = sample.iter().filter(|&&byte| is_control(byte.into())).count();
        if controls * BYTES_PER_CONTROL <= sample.len() {
            return Some(Self::Narrow);
        }
        wide.into_iter().find(|encoding| encoding.reads_mostly_ascii(sample))
    }

    fn reads_mostly_ascii(self, sample: &[u8]) -> bool {
        let units = || sample.chunks_exact(self.unit()).map(|unit| self.value(unit));
        sample.len().is_multiple_of(self.unit())
            && !units().any(is_control)
            && units().filter(|&unit| unit < 0x80).count() * 2 > units().count().max(2)
    }

    /// The bytes in a code unit.
    pub fn unit(self) -> usize {
        match self {
            Self::Narrow => 1,
            Self::Wide { unit, .. } => unit,
        }
    }

    /// The length of the byte order mark of a wide encoding. UTF-8's counts as text.
    pub fn mark(self, start: &[u8]) -> usize {
        let marked = start.get(..self.unit()).is_some_and(|unit| self.value(unit) == 0xFEFF);
        if marked { self.unit() } else { 0 }
    }

    fn value(self, unit: &[u8]) -> u32 {
        let push = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        match self {
            Self::Wide { big_endian: true, .. } => unit.iter().fold(0, push),
            _ => unit.iter().rev().fold(0, push),
        }
    }

    /// The offset just after each line feed in `bytes`, which start at a unit.
    pub fn line_ends(self, bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
        memchr::memchr_iter(b'\n', bytes).filter_map(move |at| {
            let start = at - at % self.unit();
            let unit = bytes.get(start..start + self.unit())?;
            (self.value(unit) == u32::from(b'\n')).then_some(start + self.unit())
        })
    }

    pub fn count_lines(self, bytes: &[u8]) -> usize {
        match self {
            // This count is vectorised, which matters on the way into a file of gigabytes.
            Self::Narrow => memchr::memchr_iter(b'\n', bytes).count(),
            Self::Wide { .. } => self.line_ends(bytes).count(),
        }
    }

    /// The length of `bytes` without a last character that the next read may complete.
    pub fn whole(self, bytes: &[u8]) -> usize {
        let end = bytes.len() - bytes.len() % self.unit();
        let unfinished = match self.unit() {
            1 => (end.saturating_sub(3)..end).rfind(|&at| bytes[at] >= 0xC0),
            2 => end.checked_sub(2).filter(|&at| self.value(&bytes[at..end]) >> 10 == 0xD800 >> 10),
            _ => None,
        };
        unfinished.unwrap_or(end)
    }

    /// The first character of `bytes`, which are not empty, and how many of them it takes.
    pub fn first(self, bytes: &[u8]) -> (char, usize) {
        if self == Self::Narrow {
            let start = bytes[..bytes.len().min(4)].utf8_chunks().next();
            return match start.and_then(|chunk| chunk.valid().chars().next()) {
                Some(valid) => (valid, valid.len_utf8()),
                None => (windows_1252(bytes[0]), 1),
            };
        }
        let mut units = bytes.chunks_exact(self.unit()).map(|unit| self.value(unit));
        let decoded = if self.unit() == 2 {
            let decoded = char::decode_utf16(units.map(|unit| unit as u16)).next();
            decoded.and_then(Result::ok).map(|valid| (valid, valid.len_utf16() * 2))
        } else {
            units.next().and_then(char::from_u32).map(|valid| (valid, 4))
        };
        decoded.unwrap_or((char::REPLACEMENT_CHARACTER, self.unit().min(bytes.len())))
    }

    /// Borrows exactly when the bytes are valid UTF-8.
    pub fn decode(self, mut bytes: &[u8]) -> Cow<'_, str> {
        if self == Self::Narrow
            && let Ok(text) = str::from_utf8(bytes)
        {
            return text.into();
        }
        let mut text = String::with_capacity(bytes.len() / self.unit());
        while !bytes.is_empty() {
            let (character, length) = self.first(bytes);
            text.push(character);
            bytes = &bytes[length..];
        }
        text.into()
    }

    pub fn encode(self, text: &str, out: &mut Vec<u8>) {
        let Self::Wide { unit, big_endian } = self else { return out.extend(text.as_bytes()) };
        let mut put = |value: u32| match big_endian {
            true => out.extend(&value.to_be_bytes()[4 - unit..]),
            false => out.extend(&value.to_le_bytes()[..unit]),
        };
        match unit {
            2 => text.encode_utf16().for_each(|value| put(value.into())),
            _ => text.chars().for_each(|value| put(value.into())),
        }
    }

    /// What to tell the reader of text that [`decode`](Self::decode) could not borrow.
    pub fn remark(self) -> String {
        match self {
            Self::Narrow => "Not UTF-8: other bytes are shown as Windows-1252, a guess.".into(),
            Self::Wide { unit, big_endian } => {
                format!("Decoded from UTF-{}{}.", unit * 8, if big_endian { "BE" } else { "LE" })
            }
        }
    }
}

/// Whether bytes outside ASCII are mostly not UTF-8, so that new text should not be either.
pub fn is_legacy(bytes: &[u8]) -> bool {
    let (mut valid, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    stray > valid
}

pub fn to_windows_1252(character: char) -> Option<u8> {
    (0..=u8::MAX).find(|&byte| windows_1252(byte) == character)
}

fn windows_1252(byte: u8) -> char {
    match byte {
        0x80..0xA0 => WINDOWS_1252[usize::from(byte - 0x80)],
        _ => byte.into(),
    }
}

/// Not counting those that logs and DOS files hold: bell to carriage return, Ctrl-Z and escape.
fn is_control(value: u32) -> bool {
    value < 0x20 && !matches!(value, 0x07..=0x0D | 0x1A | 0x1B)
}
