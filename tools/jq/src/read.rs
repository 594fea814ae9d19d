//! Reads a stream of JSON values, one at a time.

use std::io::{BufRead, BufReader, Read};
use std::rc::Rc;

use utility::{BUFFER_BYTES, Context, Result, bail};

use crate::value::{Map, Value};

/// How deep arrays and objects may nest: jq's own bound, which also spares the stack.
const MAX_DEPTH: usize = 256;

pub struct Reader<R> {
    input: BufReader<R>,
    /// How many newlines have gone by.
    pub lines: usize,
    token: Vec<u8>,
}

/// A text that holds exactly one value.
pub fn single(text: &str) -> Result<Value> {
    let mut reader = Reader::with_capacity(text.len(), text.as_bytes());
    match (reader.next()?, reader.peek()?) {
        (Some(value), None) => Ok(value),
        _ => bail!("Expected one JSON value"),
    }
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        Self::with_capacity(BUFFER_BYTES, input)
    }

    fn with_capacity(capacity: usize, input: R) -> Self {
        Self { input: BufReader::with_capacity(capacity, input), lines: 0, token: Vec::new() }
    }

    /// The next line, with its newline.
    pub fn line(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        self.input.read_until(b'\n', &mut line)?;
        self.lines += usize::from(line.ends_with(b"\n"));
        Ok(line)
    }

    pub fn next(&mut self) -> Result<Option<Value>> {
        if self.input.fill_buf()?.starts_with("\u{feff}".as_bytes()) {
            self.input.consume('\u{feff}'.len_utf8());
        }
        let value = self.peek()?.map(|_| self.value(0)).transpose();
        value.context(format_args!("parse error at line {}", self.lines + 1))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.input.fill_buf()?.first() {
                Some(b'\n') => self.lines += 1,
                Some(b' ' | b'\t' | b'\r') => {}
                byte => return Ok(byte.copied()),
            }
            self.input.consume(1);
        }
    }

    fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()?.ok_or("Unfinished JSON term")? == byte;
        self.input.consume(found.into());
        Ok(found)
    }

    /// Adds to `token` up to the first byte that `ends` it, and gives that byte.
    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> Result<Option<u8>> {
        loop {
            let buffer = self.input.fill_buf()?;
            let length = buffer.iter().position(|&byte| ends(byte)).unwrap_or(buffer.len());
            let end = buffer.get(length).copied();
            self.token.extend(&buffer[..length]);
            self.input.consume(length);
            if end.is_some() || length == 0 {
                return Ok(end);
            }
        }
    }

    fn members(
        &mut self,
        close: u8,
        depth: usize,
        mut member: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        if depth == MAX_DEPTH {
            bail!("Exceeds depth limit for parsing");
        }
        let mut first = true;
        while !self.eat(close)? {
            if !std::mem::take(&mut first) && !self.eat(b',')? {
                bail!("Expected separator between values");
            }
            member(self)?;
        }
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if self.eat(b'"')? {
            return Ok(self.string()?.into());
        }
        if self.eat(b'[')? {
            let mut items = Vec::new();
            self.members(b']', depth, |this| this.value(depth + 1).map(|item| items.push(item)))?;
            return Ok(items.into());
        }
        if self.eat(b'{')? {
            let mut map = Map::default();
            self.members(b'}', depth, |this| {
                let key = if this.eat(b'"')? {
                    this.string()?
                } else {
                    bail!("Object keys must be strings")
                };
                if !this.eat(b':')? {
                    bail!("Objects must consist of key:value pairs");
                }
                map.insert(Rc::new(key), this.value(depth + 1)?);
                Ok(())
            })?;
            return Ok(Value::Object(Rc::new(map)));
        }
        self.token.clear();
        self.take_until(|byte| byte.is_ascii_whitespace() || b"\"[]{},:".contains(&byte))?;
        Ok(match &self.token[..] {
            b"null" => Value::Null,
            b"true" => true.into(),
            b"false" => false.into(),
            [] => bail!("Expected a value"),
            token => {
                str::from_utf8(token).ok().and_then(Value::parse_number).ok_or("Invalid literal")?
            }
        })
    }

    /// From just after the opening quote.
    fn string(&mut self) -> Result<String> {
        self.token.clear();
        // The UTF-16 of the `\u` escapes just read, which may be the halves of one character.
        let mut units = Vec::new();
        loop {
            if !units.is_empty() && self.input.fill_buf()?.first() != Some(&b'\\') {
                self.token.extend(String::from_utf16_lossy(&std::mem::take(&mut units)).as_bytes());
            }
            let end = self.take_until(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
            self.input.consume(1);
            let [letter] = match end.ok_or("Unfinished string")? {
                b'"' => return Ok(String::from_utf8_lossy(&self.token).into_owned()),
                b'\\' => self.bytes()?,
                _ => bail!("Invalid string: control characters must be escaped"),
            };
            units.push(match b"\"\\/bfnrt".iter().position(|&known| known == letter) {
                Some(index) => b"\"\\/\x08\x0c\n\r\t"[index].into(),
                None if letter == b'u' => {
                    let unit =
                        |unit, digit| Some(unit * 16 + char::from(digit).to_digit(16)? as u16);
                    self.bytes::<4>()?.into_iter().try_fold(0, unit).ok_or("Invalid escape")?
                }
                None => bail!("Invalid escape"),
            });
        }
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map_err(|_| "Unfinished string")?;
        Ok(bytes)
    }
}
