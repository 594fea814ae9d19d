//! `printf`, and numbers as text.

use std::io::Write;
use std::rc::Rc;

use utility::{Result, bail, unsupported};

use super::value::{Bytes, Value};
use crate::chars;

const DEFAULT_FORMAT: &[u8] = b"%.6g";

/// `value` as text. A number that is not whole goes through `format`, which is CONVFMT or OFMT.
pub fn text(value: Value, format: &Value) -> Result<Bytes> {
    let mut out = Vec::new();
    match value {
        Value::Text(text) | Value::Input(text) => return Ok(text),
        Value::Unset | Value::Blank => {}
        Value::Array(_) => bail!("attempt to use an array in a scalar context"),
        Value::Number(n) if !n.is_finite() => out.extend(non_finite(n)),
        Value::Number(n) if n as i64 as f64 == n && n.abs() < 1e18 => write!(out, "{}", n as i64)?,
        Value::Number(n) if n.fract() == 0.0 => write!(out, "{n:.0}")?,
        Value::Number(_) => {
            let format = match format {
                Value::Text(format) | Value::Input(format) => format,
                _ => DEFAULT_FORMAT,
            };
            printf(&mut out, format, &[value], &Value::Unset)?;
        }
    }
    Ok(Rc::new(out))
}

fn non_finite(number: f64) -> &'static [u8] {
    match number {
        f64::INFINITY => b"+inf",
        f64::NEG_INFINITY => b"-inf",
        _ => b"-nan",
    }
}

struct Spec<'a> {
    flags: &'a [u8],
    /// Negative when an argument asked for left alignment.
    width: i32,
    precision: Option<usize>,
}

pub fn printf(out: &mut Vec<u8>, mut rest: &[u8], arguments: &[Value], convfmt: &Value) -> Result {
    let mut arguments = arguments.iter();
    let mut argument = || arguments.next().ok_or("not enough arguments to satisfy format string");
    while let Some(at) = memchr::memchr(b'%', rest) {
        out.extend(&rest[..at]);
        let directive = &rest[at..];
        rest = &directive[1..];
        let flags = take(&mut rest, b"-+ #0'");
        let mut count = |rest: &mut &[u8]| -> Result<i32> {
            Ok(match take(rest, b"*") {
                [] => Value::input(take(rest, b"0123456789")).number() as i32,
                _ => argument()?.number() as i32,
            })
        };
        let width = count(&mut rest)?;
        let precision = if take(&mut rest, b".").is_empty() { -1 } else { count(&mut rest)? };
        let spec = Spec { flags, width, precision: precision.try_into().ok() };
        take(&mut rest, b"hlLjzt");
        match rest.split_off_first().copied() {
            Some(b'%') => out.push(b'%'),
            Some(b'c') => spec.pad(out, "", &character(argument()?), false),
            Some(b's') => {
                let text = text(argument()?.clone(), convfmt)?;
                let end = spec.precision.map_or(text.len(), |count| chars::offset(&text, count));
                spec.pad(out, "", &text[..end], false);
            }
            Some(letter) if b"diouxXeEfFgG".contains(&letter) => {
                spec.number(out, letter, argument()?.number())?;
            }
            Some(letter @ (b'$' | b'a' | b'A')) => unsupported!("`{}` in a format", letter as char),
            _ => out.extend(&directive[..directive.len() - rest.len()]),
        }
    }
    out.extend(rest);
    Ok(())
}

fn take<'a>(rest: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let (head, tail) = rest.split_at(rest.iter().take_while(|byte| set.contains(byte)).count());
    *rest = tail;
    head
}

fn character(value: &Value) -> Vec<u8> {
    match (value.numeric(), value) {
        (None, Value::Text(text) | Value::Input(text)) if !text.is_empty() => {
            text[..chars::offset(text, 1)].to_vec()
        }
        _ => {
            let code = value.number() as u32;
            let char = char::from_u32(code).filter(|_| !chars::are_bytes());
            char.map_or(vec![code as u8], |char| char.to_string().into_bytes())
        }
    }
}

impl Spec<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn pad(&self, out: &mut Vec<u8>, prefix: &str, body: &[u8], may_use_zeros: bool) {
        let width = self.width.unsigned_abs() as usize;
        let gap = width.saturating_sub(prefix.len() + chars::count(body));
        let (before, zeros, after) = match () {
            () if self.has(b'-') || self.width < 0 => (0, 0, gap),
            () if self.has(b'0') && may_use_zeros => (0, gap, 0),
            () => (gap, 0, 0),
        };
        out.resize(out.len() + before, b' ');
        out.extend(prefix.as_bytes());
        out.resize(out.len() + zeros, b'0');
        out.extend(body);
        out.resize(out.len() + after, b' ');
    }

    fn number(&self, out: &mut Vec<u8>, letter: u8, number: f64) -> Result {
        if !number.is_finite() {
            self.pad(out, "", non_finite(number), false);
            return Ok(());
        }
        let sign = |negative| match () {
            () if negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        };
        let precision = self.precision.unwrap_or(6);
        if precision > usize::from(u16::MAX) {
            unsupported!("a precision of {precision}");
        }
        let (size, negative) = (number.abs(), number.is_sign_negative());
        let bits = if negative { number as i64 as u64 } else { number as u64 };
        let marked = |mark| if self.has(b'#') && bits != 0 { mark } else { "" };
        let (prefix, mut body) = match letter.to_ascii_lowercase() {
            b'd' | b'i' if size < 1e18 => (sign(number <= -1.0), (size as u64).to_string()),
            b'd' | b'i' => (sign(negative), format!("{size:.0}")),
            b'u' => ("", bits.to_string()),
            b'o' => (marked("0"), format!("{bits:o}")),
            b'x' => (marked(if letter == b'x' { "0x" } else { "0X" }), format!("{bits:x}")),
            b'f' => (sign(negative), format!("{size:.precision$}")),
            b'e' => (sign(negative), with_exponent(scientific(size, precision))),
            _ => (sign(negative), general(size, precision.max(1), self.has(b'#'))),
        };
        let digits = self.precision.filter(|_| b"diouxX".contains(&letter));
        match digits {
            Some(0) if body == "0" => body.clear(),
            Some(digits) => body = format!("{body:0>digits$}"),
            None => {}
        }
        if letter.is_ascii_uppercase() {
            body.make_ascii_uppercase();
        }
        self.pad(out, prefix, body.as_bytes(), digits.is_none());
        Ok(())
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

fn with_exponent((digits, exponent): (String, i32)) -> String {
    format!("{digits}e{exponent:+03}")
}

/// `%g`.
fn general(size: f64, precision: usize, keep_zeros: bool) -> String {
    let trim = |digits: String| match digits.contains('.') && !keep_zeros {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    };
    let (digits, exponent) = scientific(size, precision - 1);
    if (-4..precision as i32).contains(&exponent) {
        trim(format!("{size:.*}", (precision as i32 - 1 - exponent) as usize))
    } else {
        with_exponent((trim(digits), exponent))
    }
}
