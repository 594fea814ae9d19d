//! Carries any bytes through an interpreter that holds only UTF-8.
//!
//! bashkit turns a stray byte in a variable into U+FFFD. So on the way in, each such byte becomes
//! one of the last 128 code points, and on the way out it becomes itself again. A character that
//! would be mistaken for a stand-in, or for one of bashkit's own markers, travels as its bytes.

/// Byte `b`, from 0x80 up, travels as this code point plus `b`.
const BASE: u32 = 0x10_FF00;
/// The first byte of every stand-in's UTF-8.
const LEAD: u8 = 0xF4;

/// The character that stands for a byte outside ASCII.
fn stand_in(byte: u8) -> char {
    char::from_u32(BASE + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn is_reserved(character: char) -> bool {
    matches!(character, '\u{F8FF}' | '\u{FDD0}'..='\u{FDDF}' | '\u{F0000}'..)
}

pub fn encode(bytes: Vec<u8>) -> String {
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if text.is_ascii() || !text.contains(is_reserved) => return text,
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if is_reserved(character) {
                text.extend(character.encode_utf8(&mut [0; 4]).bytes().map(stand_in));
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text
}

pub fn decode(text: impl Into<Vec<u8>>) -> Vec<u8> {
    let text = text.into();
    if !text.contains(&LEAD) {
        return text;
    }
    let mut rest = text.as_slice();
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        rest = match rest {
            [LEAD, 0x8F, high @ 0xBE..=0xBF, low @ 0x80..=0xBF, rest @ ..] => {
                bytes.push(high << 6 | low & 0x3F);
                rest
            }
            [byte, rest @ ..] => {
                bytes.push(*byte);
                rest
            }
            [] => return bytes,
        };
    }
}

/// The text of a word, unless it holds bytes that are not UTF-8.
pub fn decode_word(word: &str) -> Option<String> {
    String::from_utf8(decode(word.as_bytes())).ok()
}
