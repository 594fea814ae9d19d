//! The current record and its fields, split only when the program asks for one.

use std::ops::Range;
use std::rc::Rc;

use utility::Result;

use super::format;
use super::value::{Bytes, Value};
use crate::chars;
use crate::regex::Regex;

#[derive(Clone, Default)]
pub enum Splitter {
    #[default]
    Blanks,
    Byte(u8),
    Chars,
    Separator(Rc<Regex>),
    /// FPAT: the regex matches the fields themselves.
    Content(Rc<Regex>),
    Widths(Rc<[usize]>),
}

impl Splitter {
    pub fn split(&self, text: &[u8], mut field: impl FnMut(Range<usize>)) -> Result {
        let mut start = 0;
        match self {
            _ if text.is_empty() => {}
            Self::Blanks => {
                for word in text.split(|byte| matches!(byte, b' ' | b'\t' | b'\n')) {
                    if !word.is_empty() {
                        field(start..start + word.len());
                    }
                    start += word.len() + 1;
                }
            }
            Self::Byte(byte) => {
                for end in memchr::memchr_iter(*byte, text).chain([text.len()]) {
                    field(start..end);
                    start = end + 1;
                }
            }
            Self::Chars | Self::Widths(_) => {
                let widths = if let Self::Widths(widths) = self { Some(widths) } else { None };
                for index in 0.. {
                    let width = widths.map_or(Some(&1), |widths| widths.get(index));
                    let Some(&width) = width.filter(|_| start < text.len()) else { break };
                    let end = start + chars::offset(&text[start..], width);
                    field(start..end);
                    start = end;
                }
            }
            Self::Separator(regex) => {
                for found in regex.matches(text) {
                    let found = found?;
                    if !found.is_empty() {
                        field(start..found.start);
                        start = found.end;
                    }
                }
                field(start..text.len());
            }
            Self::Content(regex) => {
                for found in regex.matches(text) {
                    field(found?);
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
enum Field {
    /// A part of `Record::source`.
    Span(Range<usize>),
    Assigned(Value),
}

#[derive(Default)]
pub struct Record {
    source: Bytes,
    /// How `source` is to be split, until it has been.
    splitter: Option<Splitter>,
    fields: Vec<Field>,
    /// `$0`, unless a field has changed since it was built.
    whole: Option<Bytes>,
    /// OFS as it was at the last change of a field.
    separator: Bytes,
}

impl Record {
    pub fn set(&mut self, text: Bytes, splitter: Splitter) {
        self.whole = Some(text.clone());
        self.source = text;
        self.splitter = Some(splitter);
    }

    fn fields(&mut self) -> Result<&mut Vec<Field>> {
        if let Some(splitter) = self.splitter.take() {
            self.fields.clear();
            splitter.split(&self.source, |span| self.fields.push(Field::Span(span)))?;
        }
        Ok(&mut self.fields)
    }

    pub fn count(&mut self) -> Result<usize> {
        Ok(self.fields()?.len())
    }

    pub fn whole(&mut self, convfmt: &Value) -> Result<Bytes> {
        if let Some(whole) = &self.whole {
            return Ok(whole.clone());
        }
        let mut whole = Vec::with_capacity(self.source.len());
        for (index, field) in self.fields.iter().enumerate() {
            if index > 0 {
                whole.extend(&*self.separator);
            }
            match field {
                Field::Span(span) => whole.extend(&self.source[span.clone()]),
                Field::Assigned(value) => whole.extend(&*format::text(value.clone(), convfmt)?),
            }
        }
        Ok(self.whole.insert(Rc::new(whole)).clone())
    }

    /// `number` counts from 1.
    pub fn field(&mut self, number: usize) -> Result<Value> {
        Ok(match self.fields()?.get(number - 1).cloned() {
            Some(Field::Span(span)) => Value::input(&self.source[span]),
            Some(Field::Assigned(value)) => value,
            None => Value::input(b""),
        })
    }

    pub fn set_field(&mut self, number: usize, value: Value, separator: Bytes) -> Result {
        let count = self.count()?.max(number);
        self.set_count(count, separator)?;
        self.fields[number - 1] = Field::Assigned(value);
        Ok(())
    }

    pub fn set_count(&mut self, count: usize, separator: Bytes) -> Result {
        self.fields()?.resize(count, Field::Span(0..0));
        (self.whole, self.separator) = (None, separator);
        Ok(())
    }
}
