//! Turns an awk program into tokens.

use utility::{Result, bail};

use super::value::{hexadecimal_prefix, numeric_prefix};
use crate::escape;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Number(f64),
    Text(Vec<u8>),
    Regex(Vec<u8>),
    Name(String),
    /// A name with `(` hard against it, which is how awk tells a call from a concatenation.
    Callee(String),
    /// A keyword, an operator or a newline.
    Symbol(&'static str),
    End,
}

const KEYWORDS: &str = "BEGIN END BEGINFILE ENDFILE function func if else while do for break \
    continue next nextfile exit return delete in getline print printf switch case default";

/// Longest first, so that the first to fit is the right one.
const OPERATORS: &str = "**= ** += -= *= /= %= ^= == != <= >= && || ++ -- !~ >> |& \
    { } ( ) [ ] ; , + - * / % ^ ! > < | ? : ~ $ = @ \n";

/// Each token with its line number. The last is `End`.
pub fn tokens(source: &[u8]) -> Result<Vec<(Token, usize)>> {
    let (mut rest, mut line) = (source, 1);
    let mut tokens: Vec<(Token, usize)> = Vec::new();
    loop {
        let start = rest;
        let previous = tokens.last().map(|(token, _)| token);
        let token = match rest {
            [] => break,
            [b' ' | b'\t' | b'\r', tail @ ..]
            | [b'\\', b'\n', tail @ ..]
            | [b'\\', b'\r', b'\n', tail @ ..] => {
                rest = tail;
                None
            }
            [b'#', ..] => {
                rest = &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..];
                None
            }
            [b'"', ..] => Some(Token::Text(unescape(quoted(&mut rest, line)?))),
            [b'/', ..] if !previous.is_some_and(ends_operand) => {
                Some(Token::Regex(quoted(&mut rest, line)?.to_vec()))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Some(number(&mut rest)),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Some(word(&mut rest)),
            [first, ..] => {
                let Some(symbol) = OPERATORS.split(' ').find(|op| rest.starts_with(op.as_bytes()))
                else {
                    bail!("line {line}: invalid char '{}' in expression", first.escape_ascii());
                };
                rest = &rest[symbol.len()..];
                Some(Token::Symbol(symbol))
            }
        };
        tokens.extend(token.map(|token| (token, line)));
        line += memchr::memchr_iter(b'\n', &start[..start.len() - rest.len()]).count();
    }
    tokens.push((Token::End, line));
    Ok(tokens)
}

/// After an operand a slash divides; anywhere else it opens a regex.
fn ends_operand(token: &Token) -> bool {
    !matches!(token, Token::Symbol(symbol) if ![")", "]", "++", "--"].contains(symbol))
}

/// The raw inside of the string or regex that opens `rest`.
fn quoted<'a>(rest: &mut &'a [u8], line: usize) -> Result<&'a [u8]> {
    let (source, mut at) = (*rest, 1);
    loop {
        match source.get(at) {
            None | Some(b'\n') => bail!("line {line}: unterminated string or regexp"),
            Some(b'\\') => at += 2,
            Some(b'[') if source[0] == b'/' => {
                at += escape::bracket_length(&source[at..], true).unwrap_or(1);
            }
            Some(&byte) if byte == source[0] => break,
            Some(_) => at += 1,
        }
    }
    *rest = &source[at + 1..];
    Ok(&source[1..at])
}

fn number(rest: &mut &[u8]) -> Token {
    let (value, length) = hexadecimal_prefix(rest).unwrap_or_else(|| numeric_prefix(rest));
    let digits = String::from_utf8_lossy(&rest[..length]);
    let octal = digits.strip_prefix('0').and_then(|digits| u64::from_str_radix(digits, 8).ok());
    *rest = &rest[length..];
    Token::Number(octal.map_or(value, |octal| octal as f64))
}

fn word(rest: &mut &[u8]) -> Token {
    let length = rest.iter().take_while(|&&c| c.is_ascii_alphanumeric() || c == b'_').count();
    let name = String::from_utf8_lossy(&rest[..length]).into_owned();
    *rest = &rest[length..];
    match KEYWORDS.split(' ').find(|keyword| *keyword == name) {
        Some(keyword) => Token::Symbol(keyword),
        None if rest.starts_with(b"(") => Token::Callee(name),
        None => Token::Name(name),
    }
}

/// Applies the escapes of a string literal, in which a backslash also joins two lines.
fn unescape(raw: &[u8]) -> Vec<u8> {
    let joined = crate::lines(raw).map(|line| line.strip_suffix(b"\\\n").unwrap_or(line));
    joined.flat_map(|line| escape::apply(line, escape::c)).collect()
}
