//! The grammar of redirections and here-documents.

use std::cell::RefCell;
use std::rc::Rc;

use bstr::ByteSlice;

use super::parser::{Parser, Result};
use super::words::Quoting;
use super::{Descriptor, Opening, Part, Redirect, Target, Word};
use crate::text::Bytes;

/// A here-document whose text is still to come.
pub struct Document {
    delimiter: Bytes,
    is_quoted: bool,
    strips_tabs: bool,
    text: Rc<RefCell<Word>>,
}

/// Each before any that it starts with.
const OPERATORS: [&str; 12] =
    ["&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">"];

impl Parser {
    pub(super) fn redirect(&mut self) -> Result<Option<Redirect>> {
        self.skip_blanks();
        let before = self.peek_word();
        let after = &self.rest()[before.len()..];
        let Some(operator) = OPERATORS.into_iter().find(|it| after.starts_with(it.as_bytes()))
        else {
            return Ok(None);
        };
        let descriptor = match (before, operator.as_bytes()[0]) {
            _ if after.starts_with(b"<(") || after.starts_with(b">(") => None,
            ([], b'&') => Some(Descriptor::Both),
            (_, b'&') => None,
            ([], sign) => Some(Descriptor::Number(u32::from(sign == b'>'))),
            ([b'{', name @ .., b'}'], _) => {
                super::name(name).map(|it| Descriptor::Variable(it.into()))
            }
            (digits, _) => crate::text::descriptor(digits).map(Descriptor::Number),
        };
        let Some(descriptor) = descriptor else { return Ok(None) };
        self.at += before.len() + operator.len();
        self.skip_blanks();
        let (start, word) = (self.at, self.word()?);
        let target = match operator {
            "<<<" => Target::Line(word),
            "<<" | "<<-" => Target::Document(self.expect_document(start, operator == "<<-")),
            "<&" | ">&" => Target::Copy(word),
            "<" => Target::File(Opening::Read, word),
            "<>" => Target::File(Opening::ReadWrite, word),
            ">|" => Target::File(Opening::Clobber, word),
            ">>" | "&>>" => Target::File(Opening::Append, word),
            _ => Target::File(Opening::Write, word),
        };
        Ok(Some(Redirect { descriptor, target }))
    }

    /// The delimiter has just been read, from `start`.
    fn expect_document(&mut self, start: usize, strips_tabs: bool) -> Rc<RefCell<Word>> {
        let written = &self.text[start..self.at];
        let (mut delimiter, mut quote, mut bytes) =
            (Bytes::new(), None, written.iter().copied().peekable());
        while let Some(byte) = bytes.next() {
            match byte {
                _ if quote == Some(byte) => quote = None,
                b'\'' | b'"' if quote.is_none() => quote = Some(byte),
                b'\\' if quote != Some(b'\'') => {
                    let escaped = bytes.next_if(|next| quote.is_none() || b"$`\\\"".contains(next));
                    delimiter.push(escaped.unwrap_or(byte));
                }
                _ => delimiter.push(byte),
            }
        }
        let (is_quoted, text) = (delimiter != written, Rc::<RefCell<Word>>::default());
        self.pending.push(Document { delimiter, is_quoted, strips_tabs, text: text.clone() });
        text
    }

    pub(super) fn read_documents(&mut self) -> Result<()> {
        for document in std::mem::take(&mut self.pending) {
            let mut text = Bytes::new();
            while let Some(line) = self.document_line(&document) {
                text.extend(line);
                text.push(b'\n');
            }
            *document.text.borrow_mut() = match document.is_quoted {
                true => vec![Part::Quoted(text)],
                false => {
                    self.within(text, |inner| inner.parts(Quoting::Document, &mut |_| false))?
                }
            };
        }
        Ok(())
    }

    /// None at its delimiter, or at the end of the text.
    fn document_line(&mut self, document: &Document) -> Option<Bytes> {
        self.peek()?;
        while document.strips_tabs && self.eat("\t") {}
        let mut line = Bytes::new();
        loop {
            let length = self.rest().find_byte(b'\n').unwrap_or(self.rest().len());
            line.extend(self.take(length));
            let backslashes = line.iter().rev().take_while(|byte| **byte == b'\\').count();
            if !self.eat("\n") || document.is_quoted || backslashes % 2 == 0 {
                return (line != document.delimiter).then_some(line);
            }
            line.pop();
        }
    }
}
