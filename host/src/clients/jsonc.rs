//! Makes JSON as people save it into strict JSON, with every byte at its old offset.
//!
//! `serde_json` can then skip what nobody asked for without decoding it. That matters beyond
//! speed: `~/.claude.json` holds old prompts cut in the middle of a surrogate pair, which parsers
//! that decode every string reject.

/// `text` with spaces for its byte order mark, comments and trailing commas.
pub fn strict(text: &str) -> String {
    blank(text, true)
}

/// As [`strict`], but trailing commas stay.
pub fn without_comments(text: &str) -> String {
    blank(text, false)
}

fn blank(text: &str, trailing_commas: bool) -> String {
    let mut bytes = text.as_bytes().to_owned();
    let mut at = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    bytes[..at].fill(b' ');
    // The last byte of the last token, and where it is.
    let mut last = (b' ', 0);
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_whitespace() {
            at += 1;
        } else if byte == b'/' {
            // What starts no whole comment is a syntax error, which the parser will point at.
            let Some(length) = comment_length(&bytes[at..]) else { break };
            bytes[at..at + length].fill(b' ');
            at += length;
        } else {
            if trailing_commas && matches!(byte, b'}' | b']') && last.0 == b',' {
                bytes[last.1] = b' ';
            }
            last = (byte, at);
            at += if byte == b'"' { string_length(&bytes[at..]) } else { 1 };
        }
    }
    String::from_utf8(bytes).expect("only whole characters were replaced")
}

fn comment_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'/', b'/', ..] => Some(memchr::memchr2(b'\r', b'\n', bytes).unwrap_or(bytes.len())),
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|end| end + 4),
        _ => None,
    }
}

fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(next) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + next] == b'"' {
            return at + next + 1;
        }
        at += next + 2;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_strings_is_blanked() {
        let saved = "\u{feff}{\"a\\\"//\": [\"/*,]\", /* é\n*/], // c\r\n}";
        assert_eq!(strict(saved), "   {\"a\\\"//\": [\"/*,]\"          ]      \r\n}");
    }

    #[test]
    fn any_text_keeps_its_length() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["\"", "\\", "/", "*", ",", "}", "]", "\n", "é", "\u{feff}", " "];
        for _ in 0..2000 {
            let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(strict(&text).len(), text.len(), "{text:?}");
        }
    }
}
