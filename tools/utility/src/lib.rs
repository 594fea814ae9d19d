//! What the text, JSON, archive and search commands share: options, streams, and errors in GNU's words.

mod error;
pub mod mode;
mod options;
mod streams;
pub mod time;

use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::io::Write;

pub use error::{Context, Error, Result, reason};
pub use options::Options;
pub use streams::{BUFFER_BYTES, Output, Pipe, is_stdin, open, read, stdout};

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
