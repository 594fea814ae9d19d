//! What is searched: bytes that a walk handed over, or a stream.

use std::fs::File;
use std::io::{self, Cursor, Read};

use grep_searcher::{Searcher, Sink};

use crate::pattern::Pattern;
use crate::walk::{Entry, What};

/// GNU grep's first read, in bytes. A NUL in it makes all of a file binary.
const HEAD: usize = 96 * 1024;

pub struct Input<'a> {
    head: std::borrow::Cow<'a, [u8]>,
    rest: Option<Box<dyn Read>>,
}

impl<'a> Input<'a> {
    pub fn stdin() -> io::Result<Self> {
        Self::stream(Box::new(io::stdin().lock()))
    }

    /// A file named in a command, where `-` is standard input.
    pub fn operand(path: &str) -> io::Result<Self> {
        if is_stdin(path) { Self::stdin() } else { Self::file(path) }
    }

    pub fn file(path: &str) -> io::Result<Self> {
        Self::stream(Box::new(File::open(path)?))
    }

    /// A miss is empty: nothing in it could match.
    pub fn entry(entry: &Entry<'a>) -> io::Result<Self> {
        match entry.what {
            What::File => Self::file(entry.path),
            _ => Ok(Self { head: entry.contents.unwrap_or_default().into(), rest: None }),
        }
    }

    fn stream(mut stream: Box<dyn Read>) -> io::Result<Self> {
        let mut head = Vec::with_capacity(HEAD);
        stream.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        Ok(Self { rest: (head.len() == HEAD).then_some(stream), head: head.into() })
    }

    pub fn is_empty(&self) -> bool {
        self.head.is_empty()
    }

    pub fn starts_binary(&self) -> bool {
        memchr::memchr(0, &self.head[..self.head.len().min(HEAD)]).is_some()
    }

    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        let mut bytes = self.head.into_owned();
        if let Some(mut rest) = self.rest {
            rest.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    pub fn search(
        self,
        searcher: &mut Searcher,
        pattern: &Pattern,
        sink: impl Sink<Error = io::Error>,
    ) -> io::Result<()> {
        match self.rest {
            Some(rest) => searcher.search_reader(pattern, Cursor::new(self.head).chain(rest), sink),
            // Only a reader's bytes are all checked for NUL, and can be changed in place.
            None if memchr::memchr(0, &self.head).is_some() => {
                searcher.search_reader(pattern, &*self.head, sink)
            }
            None => searcher.search_slice(pattern, &self.head, sink),
        }
    }
}

pub fn is_stdin(path: &str) -> bool {
    path == "-" || path == "/dev/stdin"
}

pub fn is_folder(path: &str) -> bool {
    !is_stdin(path) && std::fs::metadata(path).is_ok_and(|found| found.is_dir())
}
