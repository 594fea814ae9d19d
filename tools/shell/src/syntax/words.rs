//! The grammar of words: quotes, substitutions and assignments.

use std::rc::Rc;

use bstr::ByteSlice;

use super::parser::{Error, Parser, Result, ends_word};
use super::{Assigned, Assignment, Element, List, Part, Word, name_length};
use crate::text::{self, Bytes, Escapes};

/// What surrounds the text that is being read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    /// Nothing, in an argument: `<(…)` counts too.
    Argument,
    None,
    Double,
    Document,
    /// The word in `"${name:-word}"`.
    QuotedOperand,
    /// Double quotes in that word, where bash drops every backslash.
    DoubleInOperand,
    /// Quotes and `$` work as between double quotes, but the text itself is not quoted.
    Arithmetic,
}

impl Quoting {
    pub(super) fn is_bare(self) -> bool {
        matches!(self, Self::Argument | Self::None)
    }

    fn backslash_escapes(self, byte: u8) -> bool {
        match byte {
            b'$' | b'`' | b'\\' => true,
            b'"' => self != Self::Document,
            b'}' if self == Self::QuotedOperand => true,
            _ => self.is_bare() || self == Self::DoubleInOperand,
        }
    }
}

fn push_text(word: &mut Word, text: &[u8], quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Plain(last)), false) => last.extend(text),
        (_, true) => word.push(Part::Quoted(text.into())),
        (_, false) => word.push(Part::Plain(text.into())),
    }
}

impl Parser {
    pub(super) fn word(&mut self) -> Result<Word> {
        self.optional_word()?.ok_or_else(|| self.unexpected())
    }

    pub(super) fn optional_word(&mut self) -> Result<Option<Word>> {
        self.skip_blanks();
        Ok(Some(self.rest_of_word()?).filter(|word| !word.is_empty()))
    }

    fn rest_of_word(&mut self) -> Result<Word> {
        let (extglob, mut previous, mut depth) = (self.extglob, 0, 0);
        self.parts(Quoting::Argument, &mut |byte| {
            let opens = byte == b'(' && (depth > 0 || (extglob && b"?*+@!".contains(&previous)));
            let is_end = depth == 0 && !opens && ends_word(byte);
            (previous, depth) = (byte, depth + i32::from(opens) - i32::from(byte == b')'));
            is_end
        })
    }

    /// Reads up to the first byte outside quotes and substitutions for which `is_end` holds.
    pub(super) fn parts(
        &mut self,
        quoting: Quoting,
        is_end: &mut dyn FnMut(u8) -> bool,
    ) -> Result<Word> {
        let mut word = Word::new();
        let text_is_quoted = !quoting.is_bare() && quoting != Quoting::Arithmetic;
        while let Some(byte) = self.peek() {
            match (byte, self.rest().get(1).copied()) {
                (b'\\', Some(b'\n')) => self.at += 2,
                (b'\\', Some(next)) if quoting.backslash_escapes(next) => {
                    push_text(&mut word, &self.take(2)[1..], true);
                }
                (b'\'', _) if quoting.is_bare() => {
                    let length = self.rest()[1..].find_byte(b'\'');
                    let length = length.ok_or_else(|| self.unclosed("'"))?;
                    push_text(&mut word, &self.take(length + 2)[1..=length], true);
                }
                (b'$', Some(b'\'')) if quoting.is_bare() || quoting == Quoting::QuotedOperand => {
                    push_text(&mut word, &self.c_string()?, true);
                }
                (b'$', Some(b'"')) if quoting.is_bare() => self.at += 1,
                (b'"', _)
                    if !matches!(
                        quoting,
                        Quoting::Double | Quoting::DoubleInOperand | Quoting::Document
                    ) =>
                {
                    word.push(self.nested(|parser| parser.double_quoted(quoting))?);
                }
                (b'`', _) => word.push(self.backquoted(quoting)?),
                (b'<' | b'>', Some(b'(')) if quoting == Quoting::Argument => {
                    self.at += 2;
                    let list = self.substituted()?;
                    word.push(Part::Process(byte == b'>', Rc::new(self.as_command(list))));
                }
                (b'$', _) if let Some(part) = self.nested(|parser| parser.dollar(quoting))? => {
                    word.push(part);
                }
                _ if is_end(byte) => break,
                _ => push_text(&mut word, self.take(1), text_is_quoted),
            }
        }
        Ok(word)
    }

    fn double_quoted(&mut self, outer: Quoting) -> Result<Part> {
        self.at += 1;
        let quoting = if outer == Quoting::QuotedOperand {
            Quoting::DoubleInOperand
        } else {
            Quoting::Double
        };
        let inner = self.parts(quoting, &mut |byte| byte == b'"')?;
        if self.eat("\"") { Ok(Part::Double(inner)) } else { Err(self.unclosed("\"")) }
    }

    /// `$'…'`.
    fn c_string(&mut self) -> Result<Bytes> {
        self.at += 2;
        let written = self.up_to_unescaped("'")?;
        let mut text = text::unescape(&written, Escapes::Quote).0;
        text.truncate(text.find_byte(0).unwrap_or(text.len()));
        Ok(text)
    }

    fn up_to_unescaped(&mut self, closer: &str) -> Result<Bytes> {
        let start = self.at;
        while !self.eat(closer) {
            self.at += match self.rest() {
                [] => return Err(self.unclosed(closer)),
                [b'\\', _, ..] => 2,
                _ => 1,
            };
        }
        Ok(self.text[start..self.at - closer.len()].into())
    }

    fn backquoted(&mut self, quoting: Quoting) -> Result<Part> {
        self.at += 1;
        self.substitutions += 1;
        let escaped: &[u8] = if quoting == Quoting::Double { b"$`\\\"" } else { b"$`\\" };
        let (mut written, mut text) = (self.up_to_unescaped("`")?.into_iter().peekable(), vec![]);
        while let Some(byte) = written.next() {
            text.push(
                written.next_if(|next| byte == b'\\' && escaped.contains(next)).unwrap_or(byte),
            );
        }
        self.within(text, |inner| match inner.commands()? {
            _ if inner.peek().is_some() => Err(inner.unexpected()),
            list => Ok(Part::Output(Rc::new(list))),
        })
    }

    /// None if the `$` is only itself.
    fn dollar(&mut self, quoting: Quoting) -> Result<Option<Part>> {
        if let Some(expression) = self.arithmetic_in("$((", "))")? {
            return Ok(Some(Part::Arithmetic(expression)));
        }
        if let Some(expression) = self.arithmetic_in("$[", "]")? {
            return Ok(Some(Part::Arithmetic(expression)));
        }
        if self.eat("$(") {
            return Ok(Some(Part::Output(Rc::new(self.substituted()?))));
        }
        self.parameter(quoting)
    }

    /// The commands after an opening parenthesis, and the closing one.
    fn substituted(&mut self) -> Result<List> {
        self.substitutions += 1;
        let outer = std::mem::take(&mut self.pending);
        let list = self.commands()?;
        self.pending.splice(..0, outer);
        if self.peek().is_none() {
            return Err(self.unclosed(")"));
        }
        self.expect(")")?;
        Ok(list)
    }

    /// Reads nothing unless both ends are there: `((a); b)` is two subshells.
    pub(super) fn arithmetic_in(&mut self, opener: &str, closer: &str) -> Result<Option<Word>> {
        let start = self.at;
        if !self.eat(opener) {
            return Ok(None);
        }
        let expression = match self.arithmetic_until(&closer.as_bytes()[..1]) {
            Err(Error::Syntax { .. }) => None,
            read => Some(read?).filter(|_| self.eat(closer)),
        };
        if expression.is_none() {
            self.at = start;
        }
        Ok(expression)
    }

    /// Up to one of `ends` outside brackets. A `:` that answers a `?` is no end.
    pub(super) fn arithmetic_until(&mut self, ends: &[u8]) -> Result<Word> {
        let (mut depth, mut questions) = (0, 0);
        self.parts(Quoting::Arithmetic, &mut |byte| {
            match byte {
                b':' if questions > 0 => questions -= 1,
                _ if depth <= 0 && ends.contains(&byte) => return true,
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth -= 1,
                b'?' => questions += 1,
                _ => {}
            }
            false
        })
    }

    /// What stands between the brackets, if they are here.
    pub(super) fn subscript(&mut self) -> Result<Option<Word>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let mut depth = 1;
        let subscript = self.parts(Quoting::None, &mut |byte| {
            depth += i32::from(byte == b'[') - i32::from(byte == b']');
            depth == 0
        })?;
        if self.eat("]") { Ok(Some(subscript)) } else { Err(self.unclosed("]")) }
    }

    /// An optional subscript and then `=`, or with `true`, `+=`. Reads nothing unless it is that.
    fn assigning(&mut self, name_length: usize) -> Option<(Option<Word>, bool)> {
        let start = self.at;
        self.at += name_length;
        let found = self.subscript().ok().map(|subscript| (subscript, self.eat("+")));
        let found = found.filter(|_| self.eat("="));
        if found.is_none() {
            self.at = start;
        }
        found
    }

    pub(super) fn assignment(&mut self) -> Result<Option<Assignment>> {
        let name = self.rest()[..name_length(self.rest())].to_str_lossy().into_owned();
        let found = if name.is_empty() { None } else { self.assigning(name.len()) };
        let Some((subscript, appends)) = found else { return Ok(None) };
        let value = match self.looking_at("(") {
            true => Assigned::Array(self.array()?),
            false => Assigned::Word(self.rest_of_word()?),
        };
        Ok(Some(Assignment { name, subscript, appends, value }))
    }

    /// `(a b [key]=c)`.
    pub fn array(&mut self) -> Result<Vec<Element>> {
        self.expect("(")?;
        let mut elements = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat(")") {
                return Ok(elements);
            }
            let key = if self.looking_at("[") { self.assigning(0) } else { None };
            let key = key.and_then(|(subscript, appends)| Some((subscript?, appends)));
            let value = if key.is_some() { self.rest_of_word()? } else { self.word()? };
            elements.push(Element { key, value });
        }
    }

    /// All of `text` as one word, in which blanks are plain.
    pub fn whole_word(text: &[u8]) -> Result<Word> {
        Self::new(text.into(), 1).parts(Quoting::None, &mut |_| false)
    }

    /// All of `text` as a here-document's.
    pub fn whole_document(text: &[u8]) -> Result<Word> {
        Self::new(text.into(), 1).parts(Quoting::Document, &mut |_| false)
    }
}
