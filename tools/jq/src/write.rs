//! Writes JSON as jq lays it out.

use std::fmt::{Result, Write};

use crate::value::{Text, Value, sorted_entries};

#[derive(Default)]
pub struct Style {
    /// One level of indentation; empty for everything on one line.
    pub indent: String,
    pub sort_keys: bool,
    pub ascii: bool,
}

impl Value {
    pub fn to_json(&self) -> String {
        Style::default().render(self)
    }
}

impl Style {
    pub fn render(&self, value: &Value) -> String {
        let mut out = String::new();
        // A string takes whatever is written to it.
        let _ = self.value(&mut out, value, 0);
        out
    }

    fn value(&self, out: &mut String, value: &Value, depth: usize) -> Result {
        let keyed = |(key, value)| (Some(key), value);
        match value {
            Value::Null => out.write_str("null"),
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::Number(_, Some(digits)) => out.write_str(digits),
            Value::Number(value, None) => number(out, *value),
            Value::String(text) => self.string(out, text),
            Value::Array(items) => {
                self.members(out, ['[', ']'], items.iter().map(|item| (None, item)), depth)
            }
            Value::Object(map) if self.sort_keys => {
                self.members(out, ['{', '}'], sorted_entries(map).into_iter().map(keyed), depth)
            }
            Value::Object(map) => self.members(out, ['{', '}'], map.iter().map(keyed), depth),
        }
    }

    fn members<'a>(
        &self,
        out: &mut String,
        [open, close]: [char; 2],
        members: impl ExactSizeIterator<Item = (Option<&'a Text>, &'a Value)>,
        depth: usize,
    ) -> Result {
        let count = members.len();
        out.push(open);
        for (number, (key, value)) in (1..).zip(members) {
            self.new_line(out, depth + 1);
            if let Some(key) = key {
                self.string(out, key)?;
                out.push_str(if self.indent.is_empty() { ":" } else { ": " });
            }
            self.value(out, value, depth + 1)?;
            if number < count { out.push(',') } else { self.new_line(out, depth) }
        }
        out.write_char(close)
    }

    fn new_line(&self, out: &mut String, depth: usize) {
        if !self.indent.is_empty() {
            out.push('\n');
            out.extend(std::iter::repeat_n(&*self.indent, depth));
        }
    }

    fn string(&self, out: &mut String, text: &str) -> Result {
        out.push('"');
        for char in text.chars() {
            match char {
                '"' | '\\' | '\n' | '\r' | '\t' => out.extend(char.escape_default()),
                '\x08' => out.push_str("\\b"),
                '\x0c' => out.push_str("\\f"),
                ' '..='~' => out.push(char),
                '\u{80}'.. if !self.ascii => out.push(char),
                _ => char
                    .encode_utf16(&mut [0; 2])
                    .iter()
                    .try_for_each(|unit| write!(out, "\\u{unit:04x}"))?,
            }
        }
        out.write_char('"')
    }
}

/// The shortest digits that read back the same, with an exponent in place of a long run of zeros.
fn number(out: &mut String, number: f64) -> Result {
    if number.is_nan() {
        return out.write_str("null");
    }
    if number == 0.0 || (1e-4..1e16).contains(&number.abs()) {
        return write!(out, "{number}");
    }
    let text = format!("{:e}", number.clamp(f64::MIN, f64::MAX));
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or(0);
    if (0..15 + digits.matches(char::is_numeric).count() as i32).contains(&exponent) {
        write!(out, "{number}")
    } else {
        write!(out, "{digits}e{exponent:+03}")
    }
}
