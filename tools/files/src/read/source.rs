//! Moves through a text file a chunk at a time, so that memory does not grow with its size.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::encoding::{Encoding, SAMPLE};

/// The largest read, in bytes. Reads start at [`SAMPLE`] and double, so a small file stays cheap.
const MAX_CHUNK: usize = 1 << 20;

pub struct Source {
    file: File,
    pub encoding: Encoding,
    /// Whether some text so far was not UTF-8.
    pub converted: bool,
    /// Where the text starts in the file: after a byte order mark.
    origin: u64,
    buffer: Vec<u8>,
    /// How much of `buffer` has been passed. Always at a unit.
    used: usize,
    chunk: usize,
    ended: bool,
}

impl Source {
    /// `None` is a binary file.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        let mut source = Self {
            file: File::open(path)?,
            encoding: Encoding::Narrow,
            converted: false,
            origin: 0,
            buffer: Vec::new(),
            used: 0,
            chunk: SAMPLE,
            ended: false,
        };
        source.refill()?;
        Ok(Encoding::detect(&source.buffer).map(|encoding| {
            let mark = encoding.mark(&source.buffer);
            Self { encoding, origin: mark as u64, used: mark, ..source }
        }))
    }

    fn refill(&mut self) -> io::Result<()> {
        self.buffer.drain(..self.used);
        self.used = 0;
        self.buffer.reserve(self.chunk);
        let read = (&self.file).take(self.chunk as u64).read_to_end(&mut self.buffer)?;
        self.ended = read < self.chunk;
        self.chunk = MAX_CHUNK.min(self.chunk * 2);
        Ok(())
    }

    /// The next bytes, in whole characters, without passing them. Empty at the end.
    fn peek(&mut self) -> io::Result<&[u8]> {
        if !self.ended && self.encoding.whole(&self.buffer[self.used..]) == 0 {
            self.refill()?;
        }
        let rest = &self.buffer[self.used..];
        Ok(if self.ended { rest } else { &rest[..self.encoding.whole(rest)] })
    }

    fn seek(&mut self, position: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(position))?;
        self.buffer.clear();
        (self.used, self.ended) = (0, false);
        Ok(())
    }

    pub fn at_end(&mut self) -> io::Result<bool> {
        Ok(self.peek()?.is_empty())
    }

    /// The next piece of text; empty at the end.
    pub fn next_text(&mut self) -> io::Result<Cow<'_, str>> {
        let length = self.peek()?.len();
        self.used += length;
        let text = self.encoding.decode(&self.buffer[self.used - length..self.used]);
        self.converted |= matches!(text, Cow::Owned(_));
        Ok(text)
    }

    /// Passes up to `lines` lines, and says how many there were. The last may lack its line feed.
    pub fn skip_lines(&mut self, lines: u64) -> io::Result<u64> {
        let (encoding, mut passed, mut mid_line) = (self.encoding, 0, false);
        while passed < lines {
            let bytes = self.peek()?;
            if bytes.is_empty() {
                return Ok(passed + u64::from(mid_line));
            }
            let found = encoding.count_lines(bytes) as u64;
            if found >= lines - passed {
                let end = encoding.line_ends(bytes).nth((lines - passed - 1) as usize);
                self.used += end.unwrap_or(bytes.len());
                break;
            }
            mid_line = encoding.line_ends(bytes).next_back() != Some(bytes.len());
            self.used += bytes.len();
            passed += found;
        }
        Ok(lines)
    }

    /// Passes up to `characters` characters of this line, and says how many it had.
    pub fn skip_characters(&mut self, characters: u64) -> io::Result<u64> {
        let (encoding, mut passed) = (self.encoding, 0);
        while passed < characters {
            let bytes = self.peek()?;
            let end = encoding.line_ends(bytes).next();
            let line = &bytes[..end.map_or(bytes.len(), |end| end - encoding.unit())];
            if line.is_empty() {
                break;
            }
            let found = encoding.decode(line).chars().count() as u64;
            let taken = found.min(characters - passed);
            self.used += match taken == found {
                true => line.len(),
                false => (0..taken).fold(0, |at, _| at + encoding.first(&line[at..]).1),
            };
            passed += taken;
        }
        Ok(passed)
    }

    /// Goes to the start of the last `lines` lines, reading backwards, and gives that position.
    pub fn seek_tail(&mut self, mut lines: u64) -> io::Result<u64> {
        let size = self.file.metadata()?.len();
        let (mut end, mut start) = (size - size % self.encoding.unit() as u64, self.origin);
        'chunks: while end > self.origin {
            let from = end.saturating_sub(self.chunk as u64).max(self.origin);
            self.seek(from)?;
            self.refill()?;
            self.buffer.truncate((end - from) as usize);
            let line_starts = self.encoding.line_ends(&self.buffer).map(|at| from + at as u64);
            // A line feed at the very end starts no line.
            for line_start in line_starts.rev().filter(|&at| at < size) {
                lines -= 1;
                if lines == 0 {
                    start = line_start;
                    break 'chunks;
                }
            }
            end = from;
        }
        self.seek(start)?;
        Ok(start)
    }

    /// The number, from 1, of the line that starts at `position`. It reads all that lies before.
    pub fn line_at(&mut self, position: u64) -> io::Result<u64> {
        let (encoding, mut left, mut line) = (self.encoding, position - self.origin, 1);
        self.seek(self.origin)?;
        while left > 0 && !self.at_end()? {
            let bytes = self.peek()?;
            let length = left.min(bytes.len() as u64) as usize;
            line += encoding.count_lines(&bytes[..length]) as u64;
            self.used += length;
            left -= length as u64;
        }
        Ok(line)
    }
}
