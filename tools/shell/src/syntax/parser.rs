//! The parser's place in its text, and the small steps that all of the grammar takes.

use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::ByteSlice;

use super::redirects::Document;
use crate::text::Bytes;

/// Constructs inside one another. Real scripts reach ten or so, and each level takes stack.
const MAX_NESTING: u32 = 200;

pub type Aliases = Rc<BTreeMap<Bytes, Bytes>>;
pub(super) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    Syntax {
        line: u32,
        message: String,
    },
    /// bash has it and this shell does not.
    Unsupported(String),
}

/// Gives one line's commands at a time, since running them can change how the next is read.
pub struct Parser {
    pub aliases: Option<Aliases>,
    pub extglob: bool,
    pub(super) text: Bytes,
    pub(super) at: usize,
    /// Here-documents whose text starts at the next line.
    pub(super) pending: Vec<Document>,
    /// How many command and process substitutions it has read.
    pub(super) substitutions: u32,
    /// The aliases that are being read, each with the place where its text ends.
    expanding: Vec<(Bytes, usize)>,
    /// A place and its line, to count on from.
    counted: (usize, u32),
    depth: u32,
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl Parser {
    pub fn new(text: Bytes, first_line: u32) -> Self {
        Self {
            aliases: None,
            extglob: false,
            text,
            at: 0,
            pending: Vec::new(),
            substitutions: 0,
            expanding: Vec::new(),
            counted: (0, first_line),
            depth: 0,
        }
    }

    /// Reads text that had to be cut out and unescaped first, as part of this one.
    pub(super) fn within<T>(
        &mut self,
        text: Bytes,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (aliases, extglob, depth) = (self.aliases.clone(), self.extglob, self.depth);
        Self { aliases, extglob, depth, ..Self::new(text, self.line()) }.nested(read)
    }

    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(Error::Unsupported(format!("nesting more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        read
    }

    pub(super) fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub(super) fn take(&mut self, length: usize) -> &[u8] {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    pub(super) fn looking_at(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.looking_at(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub(super) fn eat_one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        self.peek().filter(|byte| bytes.contains(byte)).inspect(|_| self.at += 1)
    }

    /// What comes next, up to a blank or an operator. It may be a keyword.
    pub(super) fn peek_word(&self) -> &[u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|byte| ends_word(*byte)).unwrap_or(rest.len())]
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.peek_word() == keyword.as_bytes() && self.eat(keyword)
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub(super) fn expect(&mut self, operator: &str) -> Result<()> {
        self.skip_blanks();
        if self.eat(operator) { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Blanks, continued lines and a comment.
    pub(super) fn skip_blanks(&mut self) {
        while self.eat_one_of(b" \t").is_some() || self.eat("\\\n") {}
        if self.looking_at("#") {
            self.at += self.rest().find_byte(b'\n').unwrap_or(self.rest().len());
        }
    }

    pub(super) fn eat_line_break(&mut self) -> Result<bool> {
        self.skip_blanks();
        let found = self.eat("\n");
        if found {
            self.read_documents()?;
        }
        Ok(found)
    }

    pub(super) fn skip_lines(&mut self) -> Result<()> {
        while self.eat_line_break()? {}
        Ok(())
    }

    /// Puts an alias's text in the place of its name. Gives the end of a text that ends in a blank,
    /// after which another alias may come.
    pub(super) fn expand_alias(&mut self) -> Option<usize> {
        let aliases = self.aliases.clone()?;
        let mut open_end = None;
        loop {
            self.skip_blanks();
            self.expanding.retain(|(_, end)| *end > self.at);
            let found = aliases.get_key_value(self.peek_word());
            let is_new = |name: &Bytes| self.expanding.iter().all(|(open, _)| open != name);
            let Some((name, text)) = found.filter(|(name, _)| is_new(name)) else {
                return open_end;
            };
            self.text.splice(self.at..self.at + name.len(), text.iter().copied());
            for end in self.expanding.iter_mut().map(|(_, end)| end).chain(&mut open_end) {
                *end = (*end + text.len()).saturating_sub(name.len());
            }
            self.expanding.push((name.clone(), self.at + text.len()));
            open_end = open_end.or(text.ends_with(b" ").then_some(self.at + text.len()));
        }
    }

    pub(super) fn line(&mut self) -> u32 {
        let breaks = |text: &[u8]| text.iter().filter(|byte| **byte == b'\n').count() as u32;
        let (place, line) = self.counted;
        let line = match self.text.get(place..self.at) {
            Some(passed) => line + breaks(passed),
            None => line.saturating_sub(breaks(&self.text[self.at..place.min(self.text.len())])),
        };
        self.counted = (self.at, line);
        line
    }

    pub(super) fn error(&mut self, message: impl Into<String>) -> Error {
        Error::Syntax { line: self.line(), message: message.into() }
    }

    pub(super) fn unexpected(&mut self) -> Error {
        let operators = [";;", "&&", "||", ">>", "<<"].into_iter();
        let token = match (self.peek_word(), operators.clone().any(|it| self.looking_at(it))) {
            _ if self.rest().is_empty() => {
                return self.error("syntax error: unexpected end of file");
            }
            _ if self.looking_at("\n") => b"newline",
            (_, true) => &self.rest()[..2],
            (b"", _) => &self.rest()[..1],
            (word, _) => word,
        };
        self.error(format!("syntax error near unexpected token `{}'", token.as_bstr()))
    }

    pub(super) fn unclosed(&mut self, closer: &str) -> Error {
        self.error(format!("syntax error: unexpected EOF while looking for matching `{closer}'"))
    }
}
