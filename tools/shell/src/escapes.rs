//! Turns escapes such as `\xe9` and `\351` into characters that survive a shell variable.

use crate::bytes;

/// How a command writes a byte in octal.
#[derive(Clone, Copy, PartialEq)]
pub enum Octal {
    /// `\351`: a printf format, and `$'…'`.
    Bare,
    /// `\0351`: `echo -e`.
    AfterZero,
}

/// Replaces the escapes that name bytes outside ASCII, and leaves all others for bashkit.
pub fn protect(text: &str, octal: Octal) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        result.push_str(&rest[..at]);
        rest = &rest[at..];
        // A whole run at once, so that one that spells a character becomes that character.
        let mut run = Vec::new();
        while let Some((byte, after)) = high_byte(rest, octal) {
            run.push(byte);
            rest = after;
        }
        if run.is_empty() {
            let length = rest.chars().take(2).map(char::len_utf8).sum();
            result.push_str(&rest[..length]);
            rest = &rest[length..];
        } else {
            result.push_str(&bytes::encode(run));
        }
    }
    result + rest
}

fn high_byte(text: &str, octal: Octal) -> Option<(u8, &str)> {
    let text = text.strip_prefix('\\')?;
    let (digits, length, radix) = match text.strip_prefix('x') {
        Some(digits) => (digits, 2, 16),
        None if octal == Octal::Bare => (text, 3, 8),
        None => (text.strip_prefix('0')?, 3, 8),
    };
    let byte = u8::from_str_radix(digits.get(..length)?, radix).ok()?;
    (!byte.is_ascii()).then(|| (byte, &digits[length..]))
}

/// Protects the arguments in which `echo` or `printf` will expand escapes.
pub fn protect_arguments(name: &str, args: &mut [String]) {
    match name {
        "echo" => protect_echo(args),
        "printf" => protect_printf(args),
        _ => {}
    }
}

fn protect_echo(args: &mut [String]) {
    let is_flags = |arg: &&String| {
        arg.len() > 1 && arg.starts_with('-') && arg[1..].chars().all(|c| "neE".contains(c))
    };
    let flags = args.iter().take_while(is_flags).flat_map(|flags| flags.chars());
    if flags.filter(|flag| "eE".contains(*flag)).last() == Some('e') {
        args.iter_mut().for_each(|arg| *arg = protect(arg, Octal::AfterZero));
    }
}

fn protect_printf(mut args: &mut [String]) {
    if args.len() > 2 && args[0] == "-v" {
        args = &mut args[2..];
    }
    if args.first().is_some_and(|arg| arg == "--") {
        args = &mut args[1..];
    }
    let Some((format, values)) = args.split_first_mut() else { return };
    if format.contains('\\') {
        *format = protect(format, Octal::Bare);
    }
    if !format.contains('b') {
        return;
    }
    // The letter of each conversion that takes a value; a `*` takes one too.
    let mut takers = Vec::new();
    let mut rest = format.chars();
    while rest.any(|c| c == '%') {
        for c in rest.by_ref() {
            takers.extend((c == '*' || c.is_alphabetic()).then_some(c));
            if c == '%' || c.is_alphabetic() {
                break;
            }
        }
    }
    for (value, _) in values.iter_mut().zip(takers.iter().cycle()).filter(|(_, c)| **c == 'b') {
        *value = protect(&protect(value, Octal::AfterZero), Octal::Bare);
    }
}
