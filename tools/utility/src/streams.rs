//! A command's inputs and its standard output.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Write};

use crate::{Context, Result};

/// Each read or write is a call to the host, so they are made this large.
pub const BUFFER_BYTES: usize = 64 * 1024;

/// Standard output, on which any failure means that the reader has gone.
pub struct Pipe;

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
        written.map(|()| bytes.len()).map_err(|_| ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Standard output, buffered.
pub struct Output {
    buffer: BufWriter<Pipe>,
    /// Each line goes out as it ends, for a reader that is waiting for it.
    pub by_line: bool,
}

pub fn stdout() -> Output {
    Output { buffer: BufWriter::with_capacity(BUFFER_BYTES, Pipe), by_line: false }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.buffer.write_all(bytes)?;
        if self.by_line && matches!(bytes.last(), Some(b'\n' | 0)) { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffer.flush()
    }
}

pub fn is_stdin(name: &str) -> bool {
    matches!(name, "-" | "/dev/stdin")
}

/// An input named on a command line.
pub fn open(name: &str) -> io::Result<Box<dyn Read>> {
    if is_stdin(name) {
        return Ok(Box::new(toolcell_command::stdin()?));
    }
    let file = File::open(name)?;
    if file.metadata()?.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { Ok(Box::new(file)) }
}

pub fn read(name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(name).and_then(|mut input| input.read_to_end(&mut bytes)).context(name)?;
    Ok(bytes)
}
