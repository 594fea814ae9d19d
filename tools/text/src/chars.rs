//! Characters in text that may not be UTF-8, where a stray byte counts as one and stays as it is.

use std::sync::LazyLock;

/// Whether the environment asks for the C locale, in which every byte is a character.
pub fn are_bytes() -> bool {
    static C_LOCALE: LazyLock<bool> = LazyLock::new(toolcell_posix_regex::in_c_locale);
    *C_LOCALE
}

/// The length in bytes of the first character; 0 if there is none.
pub fn width(text: &[u8]) -> usize {
    match text {
        [] => 0,
        [..0x80, ..] => 1,
        _ => first(text).map_or(1, char::len_utf8),
    }
}

/// `None` for a stray byte.
pub fn first(text: &[u8]) -> Option<char> {
    let longest = if are_bytes() { 1 } else { char::MAX_LEN_UTF8 };
    text[..text.len().min(longest)].utf8_chunks().next()?.valid().chars().next()
}

pub fn split(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..width(text)).filter(|char| !char.is_empty()))
}

pub fn count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { split(text).count() }
}

/// Where the first `count` characters end.
pub fn offset(text: &[u8], count: usize) -> usize {
    if count >= text.len() || text[..count].is_ascii() {
        return count.min(text.len());
    }
    split(text).take(count).map(<[u8]>::len).sum()
}

/// As C's `towupper` and `towlower`, which never make two letters of one.
pub fn recase(text: &[u8], upper: bool) -> Vec<u8> {
    if text.is_ascii() || are_bytes() {
        return if upper { text.to_ascii_uppercase() } else { text.to_ascii_lowercase() };
    }
    let mut out = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for old in chunk.valid().chars() {
            let new = match upper {
                true if old.to_uppercase().len() > 1 => None,
                true => old.to_uppercase().next(),
                false => old.to_lowercase().next(),
            };
            out.extend(new.unwrap_or(old).encode_utf8(&mut [0; 4]).as_bytes());
        }
        out.extend(chunk.invalid());
    }
    out
}
