//! What the text, JSON and archive commands share: options, streams, and errors in GNU's words.

mod error;
mod options;
pub mod time;

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, BufWriter, ErrorKind, Read, Write};

pub use error::{Context, Error, Result, reason};
pub use options::Options;

/// Each read or write is a call to the host, so they are made this large.
pub const BUFFER_BYTES: usize = 64 * 1024;

/// Runs a command and reports its error, for which `trouble` is the exit status.
pub fn run(mut args: Vec<String>, trouble: u8, main: fn(Options) -> Result<u8>) -> u8 {
    let name = args.remove(0);
    let outcome = if args == ["--version"] {
        let version = format!("{name} (toolcell) {}\n", env!("CARGO_PKG_VERSION"));
        Pipe.write_all(version.as_bytes()).map(|()| 0).map_err(Error::from)
    } else {
        main(Options::new(args))
    };
    outcome.unwrap_or_else(|error| error.report(&name, trouble))
}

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

pub type Output = BufWriter<Pipe>;

pub fn stdout() -> Output {
    BufWriter::with_capacity(BUFFER_BYTES, Pipe)
}

pub fn is_stdin(name: &str) -> bool {
    matches!(name, "-" | "/dev/stdin")
}

/// An input named on a command line.
pub fn open(name: &str) -> io::Result<Box<dyn Read>> {
    if is_stdin(name) {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(name)?;
    if file.metadata()?.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { Ok(Box::new(file)) }
}

pub fn read(name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(name).and_then(|mut input| input.read_to_end(&mut bytes)).context(name)?;
    Ok(bytes)
}

/// The names in a folder.
pub fn children(folder: &str) -> Result<BTreeSet<String>> {
    let name = |entry: DirEntry| Ok(utf8(entry.file_name().as_encoded_bytes())?.to_owned());
    fs::read_dir(folder)?.map(|entry| name(entry?)).collect()
}

/// A path or a command that came as bytes. WASI can only name those that are Unicode.
pub fn utf8(name: &[u8]) -> Result<&str> {
    let refuse = |_| Error::Unsupported(format!("`{}`, which is not UTF-8,", name.escape_ascii()));
    str::from_utf8(name).map_err(refuse)
}

/// A shell pattern in which `*` matches slashes too.
pub struct Wildcard(glob::Pattern);

impl Wildcard {
    pub fn new(pattern: &str) -> Result<Self> {
        let mut plain = pattern.replace("[^", "[!");
        while plain.contains("**") {
            plain = plain.replace("**", "*");
        }
        match glob::Pattern::new(&plain) {
            Ok(glob) if !plain.contains('\\') && !plain.contains("[:") => Ok(Self(glob)),
            _ => unsupported!("the pattern `{pattern}`"),
        }
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}
