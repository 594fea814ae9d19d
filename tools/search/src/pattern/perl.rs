//! Rewrites the parts of PCRE's syntax that fancy-regex reads in another way.

use std::fmt::Write as _;
use std::iter::Peekable;
use std::str::Chars;

use toolcell_posix_regex::perl_class;

const HORIZONTAL: &str = r"\t\p{Zs}";
const VERTICAL: &str = r"\n-\r\x{85}\x{2028}\x{2029}";

/// What `\d` matches: grep and ripgrep set PCRE up differently.
#[derive(Clone, Copy, PartialEq)]
pub enum Digits {
    Ascii,
    OfAnyScript,
}

pub fn translate(pattern: &str, digits: Digits, ascii: bool) -> Result<String, String> {
    let (mut out, mut chars) = (String::new(), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => escape(&mut chars, &mut out, digits, false)?,
            '[' => class(&mut chars, &mut out, digits, ascii)?,
            c => out.push(c),
        }
    }
    Ok(out)
}

fn quote(c: char, out: &mut String) {
    if c.is_ascii() {
        let _ = write!(out, "\\x{:02X}", u32::from(c));
    } else {
        out.push(c);
    }
}

fn escape(
    chars: &mut Peekable<Chars>,
    out: &mut String,
    digits: Digits,
    in_class: bool,
) -> Result<(), String> {
    match chars.next().ok_or(r"\ at end of pattern")? {
        'd' if digits == Digits::Ascii => out.push_str("[0-9]"),
        'D' if digits == Digits::Ascii => out.push_str("[^0-9]"),
        'h' => out.extend(["[", HORIZONTAL, "]"]),
        'H' => out.extend(["[^", HORIZONTAL, "]"]),
        'v' => out.extend(["[", VERTICAL, "]"]),
        'V' => out.extend(["[^", VERTICAL, "]"]),
        'N' if chars.peek() != Some(&'{') => out.push_str(r"[^\n]"),
        'b' if in_class => quote('\x08', out),
        'c' => {
            let letter = chars.next().and_then(|c| u8::try_from(c).ok()).ok_or(r"bad \c")?;
            quote((letter.to_ascii_uppercase() ^ 0x40).into(), out);
        }
        '0' => {
            let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(8))?.to_digit(8));
            let code = digits.take(2).fold(0, |code, digit| code * 8 + digit);
            quote(char::from_u32(code).unwrap_or_default(), out);
        }
        'Q' => {
            while let Some(c) = chars.next() {
                if c == '\\' && chars.next_if_eq(&'E').is_some() {
                    break;
                }
                quote(c, out);
            }
        }
        'E' => {}
        c if c.is_ascii_alphanumeric() => out.extend(['\\', c]),
        c => quote(c, out),
    }
    Ok(())
}

/// PCRE has neither nested classes nor operators on them.
fn class(
    chars: &mut Peekable<Chars>,
    out: &mut String,
    digits: Digits,
    ascii: bool,
) -> Result<(), String> {
    out.push('[');
    out.extend(chars.next_if_eq(&'^'));
    if let Some(c) = chars.next_if_eq(&']') {
        quote(c, out);
    }
    loop {
        match chars.next().ok_or("missing terminating ] for character class")? {
            ']' => break,
            '\\' => escape(chars, out, digits, true)?,
            '[' if chars.peek() == Some(&':') => {
                let name: String = chars.by_ref().take_while(|&c| c != ']').collect();
                match perl_class(name.trim_matches(':')).filter(|_| !ascii) {
                    Some(members) => out.push_str(members),
                    None => out.extend(["[", &name, "]"]),
                }
            }
            '-' if out.ends_with('-') || matches!(chars.peek(), Some(']')) => quote('-', out),
            c @ ('[' | '&' | '~') => quote(c, out),
            c => out.push(c),
        }
    }
    out.push(']');
    Ok(())
}
