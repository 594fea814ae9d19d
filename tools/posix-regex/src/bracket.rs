//! Bracket expressions, such as `[^a-z[:space:]]`.

use std::fmt::Write as _;

use crate::source::{Source, Unit};
use crate::{Dialect, Error, Escapes, case};

const UNMATCHED: Error = Error("Unmatched [, [^, [:, [., or [=");
const BAD_RANGE: Error = Error("Invalid range end");

/// The C library leaves the no-break spaces out.
pub(crate) const SPACE: &str = r"[\s--[\x{85}\x{A0}\x{2007}\x{202F}]]";

enum Item {
    Unit(Unit),
    Class(String),
}

/// Translates from just after the opening bracket.
pub(crate) fn translate(source: &mut Source, dialect: Dialect) -> Result<String, Error> {
    let escapes = dialect.escapes;
    let negated = source.eat("^");
    let start = source.rest;
    let (mut chars, mut bytes) = (String::new(), String::new());
    while source.rest.len() == start.len() || !source.eat("]") {
        let low = item(source, escapes)?;
        let high = if opens_range(source) && source.eat("-") {
            let high = item(source, escapes)?;
            if opens_range(source) {
                return Err(BAD_RANGE);
            }
            Some(high)
        } else {
            None
        };
        match (low, high) {
            (Item::Class(class), None) => chars.push_str(&class),
            (Item::Unit(unit), None) => range(unit, unit, &mut chars, &mut bytes)?,
            (Item::Unit(low), Some(Item::Unit(high))) => range(low, high, &mut chars, &mut bytes)?,
            _ => return Err(BAD_RANGE),
        }
    }
    if let [b':', _, .., b':', b']'] = start[..start.len() - source.rest.len()] {
        return Err(Error("character class syntax is [[:space:]], not [:space:]"));
    }
    if source.bytes {
        return Ok(format!("[{}{chars}{bytes}]", if negated { "^" } else { "" }));
    }
    let class = || {
        let folded = dialect.ignore_case.then(|| case::class(&chars, negated)).flatten();
        folded.unwrap_or_else(|| format!("[{}{chars}]", if negated { "^" } else { "" }))
    };
    // A negated class matches whole characters only, so it need not name the stray bytes.
    Ok(match (negated, chars.is_empty(), bytes.is_empty()) {
        (true, true, _) => "(?s:.)".to_owned(),
        (true, false, _) | (false, _, true) => class(),
        (false, true, false) => format!("(?-u:[{bytes}])"),
        (false, false, false) => format!("(?:{}|(?-u:[{bytes}]))", class()),
    })
}

fn opens_range(source: &Source) -> bool {
    source.at("-") && !source.at("-]")
}

fn range(low: Unit, high: Unit, chars: &mut String, bytes: &mut String) -> Result<(), Error> {
    let (from, to) = (low.code(), high.code());
    match (low, high) {
        _ if from > to => return Err(BAD_RANGE),
        (Unit::Char(_), Unit::Char(_)) => {
            low.quote(chars);
            if from < to {
                chars.push('-');
                high.quote(chars);
            }
        }
        (_, Unit::Byte(_)) => drop(write!(bytes, "\\x{from:02X}-\\x{to:02X}")),
        (Unit::Byte(_), Unit::Char(_)) => return Err(BAD_RANGE),
    }
    Ok(())
}

fn item(source: &mut Source, escapes: Escapes) -> Result<Item, Error> {
    if source.eat("[:") {
        let name = until(source, b":]")?;
        let unicode = class(name)?;
        let ascii = || format!("[:{}:]", name.escape_ascii());
        return Ok(Item::Class(if source.bytes { ascii() } else { unicode.to_owned() }));
    }
    for (open, close) in [("[.", b".]"), ("[=", b"=]")] {
        if source.eat(open) {
            let mut name = Source { rest: until(source, close)?, ..*source };
            let unit = name.next().filter(|_| name.rest.is_empty());
            return unit.map(Item::Unit).ok_or(Error("Invalid collation character"));
        }
    }
    let unit = source.next().ok_or(UNMATCHED)?;
    if unit != Unit::Char('\\') {
        return Ok(Item::Unit(unit));
    }
    Ok(Item::Unit(match (source.escape(escapes), escapes) {
        (Some(escaped), _) => escaped,
        (None, Escapes::Awk) => source.next().ok_or(UNMATCHED)?,
        // In sed the second of two backslashes starts no escape.
        (None, Escapes::Sed) if source.eat("\\") => unit,
        (None, _) => unit,
    }))
}

fn until<'a>(source: &mut Source<'a>, close: &[u8; 2]) -> Result<&'a [u8], Error> {
    let end = source.rest.windows(close.len()).position(|pair| pair == close).ok_or(UNMATCHED)?;
    let name = &source.rest[..end];
    source.rest = &source.rest[end + close.len()..];
    Ok(name)
}

fn class(name: &[u8]) -> Result<&'static str, Error> {
    Ok(match name {
        b"alnum" => r"\p{Alphabetic}\d",
        b"alpha" => r"\p{Alphabetic}[\d--[0-9]]",
        b"blank" => r"\t[\p{Zs}--[\x{A0}\x{2007}\x{202F}]]",
        b"cntrl" => r"\p{Cc}\x{2028}\x{2029}",
        b"digit" => "0-9",
        b"graph" => r"[^\s\p{Cc}\p{Cn}]\x{A0}\x{2007}\x{202F}",
        b"lower" => r"\p{Lowercase}",
        b"print" => r"[^\p{Cc}\p{Cn}\x{2028}\x{2029}]",
        b"punct" => r"[^\s\p{Cc}\p{Cn}\p{Alphabetic}\d]\x{A0}\x{2007}\x{202F}",
        b"space" => SPACE,
        b"upper" => r"\p{Uppercase}",
        b"xdigit" => "0-9A-Fa-f",
        _ => return Err(Error("Invalid character class name")),
    })
}
