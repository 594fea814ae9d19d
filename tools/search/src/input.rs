//! What is searched: bytes that a walk handed over, or a stream.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};

use grep_searcher::{Searcher, Sink};
use utility::is_stdin;
use walk::{Entry, What};

use crate::pattern::Pattern;

/// GNU grep's first read, in bytes. A NUL in it makes all of a file binary.
const HEAD: usize = 96 * 1024;
/// In bytes. In a smaller file, no line is long enough to matter.
const LARGE: u64 = 8 << 20;

pub struct Input<'a> {
    head: Cow<'a, [u8]>,
    rest: Option<Box<dyn Read>>,
}

impl<'a> Input<'a> {
    pub fn stdin() -> io::Result<Self> {
        Self::stream(Box::new(toolcell_command::stdin()?))
    }

    /// A file named in a command, where `-` is standard input.
    pub fn operand(path: &str) -> io::Result<Self> {
        if is_stdin(path) { Self::stdin() } else { Self::file(path) }
    }

    pub fn file(path: &str) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let status = file.metadata()?;
        let size = status.len();
        if !status.is_file() {
            return Self::stream(Box::new(file));
        }
        // The searcher triples its buffer to fit a line, which costs more than such a file does.
        let whole = size > LARGE && is_largely_one_line(&mut file, size)?;
        let wanted = if whole { size + 1 } else { HEAD as u64 };
        let mut head = Vec::new();
        head.try_reserve_exact(usize::try_from(wanted).unwrap_or(usize::MAX))?;
        let ended = ((&file).take(wanted).read_to_end(&mut head)? as u64) < wanted;
        Ok(Self { head: head.into(), rest: (!ended).then(|| Box::new(file) as _) })
    }

    /// A miss is empty: nothing in it could match.
    pub fn entry(entry: &Entry<'a>) -> io::Result<Self> {
        match entry.what {
            What::File => Self::file(entry.path),
            _ => Ok(Self { head: entry.contents.unwrap_or_default().into(), rest: None }),
        }
    }

    /// Starts with what a pipe has, since its writer may be waiting for our answer to that.
    fn stream(mut stream: Box<dyn Read>) -> io::Result<Self> {
        let mut head = vec![0; HEAD];
        let count = stream.read(&mut head)?;
        head.truncate(count);
        Ok(Self { rest: (count > 0).then_some(stream), head: head.into() })
    }

    pub fn starts_binary(&self) -> bool {
        memchr::memchr(0, &self.head[..self.head.len().min(HEAD)]).is_some()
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

/// A line that is half of a file covers all of its second quarter or its third. Rewinds the file.
fn is_largely_one_line(file: &mut File, size: u64) -> io::Result<bool> {
    let mut unbroken = |start| -> io::Result<bool> {
        file.seek(SeekFrom::Start(start))?;
        let mut quarter = BufReader::with_capacity(HEAD, file.take(size / 4));
        loop {
            match quarter.fill_buf()? {
                [] => return Ok(true),
                // A NUL ends a line too, in a file that is searched as binary.
                bytes if memchr::memchr2(b'\n', 0, bytes).is_some() => return Ok(false),
                bytes => {
                    let count = bytes.len();
                    quarter.consume(count);
                }
            }
        }
    };
    let found = unbroken(size / 4)? || unbroken(size / 2)?;
    file.rewind().map(|()| found)
}

pub fn is_folder(path: &str) -> bool {
    !is_stdin(path) && std::fs::metadata(path).is_ok_and(|found| found.is_dir())
}
