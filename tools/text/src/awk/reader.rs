//! Cuts an input into records, holding little more than one of them.

use std::io::Read;
use std::ops::Range;
use std::rc::Rc;

use utility::{BUFFER_BYTES, Result};

use crate::regex::Regex;

/// What RS means.
pub enum Terminator {
    Byte(u8),
    BlankLines,
    Regex(Rc<Regex>),
}

pub struct Reader {
    source: Box<dyn Read>,
    buffer: Vec<u8>,
    /// Where the next record starts in `buffer`.
    start: usize,
    ended: bool,
}

impl Reader {
    pub fn new(source: impl Read + 'static) -> Self {
        Self { source: Box::new(source), buffer: Vec::new(), start: 0, ended: false }
    }

    /// The next record, and the text that ended it.
    pub fn next(&mut self, terminator: &Terminator) -> Result<Option<(&[u8], &[u8])>> {
        let end = loop {
            if let Terminator::BlankLines = terminator {
                self.start += newlines(&self.buffer[self.start..]);
            }
            let rest = &self.buffer[self.start..];
            match find(terminator, rest, self.ended)? {
                Some(end) if matches!(terminator, Terminator::Byte(_)) => break end,
                // Any other terminator that touches the buffer's end may go on beyond it.
                Some(end) if end.end < rest.len() || self.ended => break end,
                None if self.ended && rest.is_empty() => return Ok(None),
                None if self.ended => break rest.len()..rest.len(),
                _ => self.fill()?,
            }
        };
        let rest = &self.buffer[self.start..];
        self.start += end.end;
        Ok(Some((&rest[..end.start], &rest[end])))
    }

    /// Takes what a pipe has, without waiting for more. But a long record is doubled, so that
    /// searching it again stays linear.
    fn fill(&mut self) -> Result {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let held = self.buffer.len();
        if held < BUFFER_BYTES {
            self.buffer.resize(held + BUFFER_BYTES, 0);
            let count = self.source.read(&mut self.buffer[held..]);
            self.buffer.truncate(held + *count.as_ref().unwrap_or(&0));
            self.ended = count? == 0;
        } else {
            self.buffer.reserve(held);
            self.ended = (&mut self.source).take(held as u64).read_to_end(&mut self.buffer)? < held;
        }
        Ok(())
    }
}

fn newlines(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte == b'\n').count()
}

fn find(terminator: &Terminator, text: &[u8], ended: bool) -> Result<Option<Range<usize>>> {
    Ok(match terminator {
        Terminator::Byte(byte) => memchr::memchr(*byte, text).map(|at| at..at + 1),
        Terminator::BlankLines => memchr::memmem::find(text, b"\n\n")
            .or_else(|| (ended && text.ends_with(b"\n")).then(|| text.len() - 1))
            .map(|at| at..at + newlines(&text[at..])),
        Terminator::Regex(regex) => regex
            .matches(text)
            .find(|found| !found.as_ref().is_ok_and(Range::is_empty))
            .transpose()?,
    })
}
