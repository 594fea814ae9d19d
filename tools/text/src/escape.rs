//! Backslash escapes. Each function takes what follows the backslash, and gives the byte and how
//! much of the text stood for it.

/// The escapes that are one letter, with their bytes.
pub const LETTERS: [(u8, u8); 7] =
    [(b'a', 7), (b'b', 8), (b't', 9), (b'n', 10), (b'v', 11), (b'f', 12), (b'r', 13)];

/// C's escapes, which awk and quoted file names use.
pub fn c(text: &[u8]) -> Option<(u8, usize)> {
    match *text.first()? {
        b'0'..=b'7' => number(text, 0, 8, 3),
        b'x' => number(text, 1, 16, 2),
        letter => LETTERS.iter().find(|(known, _)| *known == letter).map(|&(_, byte)| (byte, 1)),
    }
}

pub fn sed(text: &[u8]) -> Option<(u8, usize)> {
    match text {
        [b'o', ..] => number(text, 1, 8, 3),
        [b'd', ..] => number(text, 1, 10, 3),
        [b'c', letter, ..] => Some((letter.to_ascii_uppercase() ^ 0x40, 2)),
        [b'b' | b'0'..=b'9', ..] => None,
        _ => c(text),
    }
}

fn number(text: &[u8], start: usize, radix: u32, most: usize) -> Option<(u8, usize)> {
    let digits = text[start..].iter().take(most).map_while(|&c| char::from(c).to_digit(radix));
    let (value, end) = digits.fold((0, start), |(value, end), d| (value * radix + d, end + 1));
    (end > start).then_some((value as u8, end))
}

/// Replaces each escape with its byte. A backslash before anything else only quotes it.
pub fn apply(mut raw: &[u8], escape: fn(&[u8]) -> Option<(u8, usize)>) -> Vec<u8> {
    let mut text = Vec::with_capacity(raw.len());
    while let Some(&first) = raw.split_off_first() {
        let (byte, length) = match (first, raw) {
            (b'\\', [next, ..]) => escape(raw).unwrap_or((*next, 1)),
            _ => (first, 0),
        };
        text.push(byte);
        raw = &raw[length..];
    }
    text
}

/// GNU's sed reads a regex's escapes before the regex, so `\x2E` is the operator `.`.
pub fn spell_signs(mut regex: &[u8]) -> Vec<u8> {
    let mut spelled = Vec::with_capacity(regex.len());
    while let Some(&first) = regex.split_off_first() {
        match (first, sed(regex)) {
            (b'\\', Some((sign, length))) if sign.is_ascii_punctuation() => {
                spelled.push(sign);
                regex = &regex[length..];
            }
            (b'\\', _) => spelled.extend([&first].into_iter().chain(regex.split_off_first())),
            _ => spelled.push(first),
        }
    }
    spelled
}

/// The length of the bracket expression that opens `text`, inside which a delimiter is only a
/// character. `None` if it does not close on its line.
pub fn bracket_length(text: &[u8], backslash_quotes: bool) -> Option<usize> {
    let first = if text.starts_with(b"[^") { 2 } else { 1 };
    let mut at = first;
    loop {
        at += match text.get(at..)? {
            [] | [b'\n', ..] => return None,
            [b']', ..] if at > first => return Some(at + 1),
            [b'\\', ..] if backslash_quotes => 2,
            [b'[', kind @ (b':' | b'.' | b'='), rest @ ..] => {
                memchr::memmem::find(rest, &[*kind, b']']).map_or(1, |length| length + 4)
            }
            _ => 1,
        };
    }
}
