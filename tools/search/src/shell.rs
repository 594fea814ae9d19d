//! What the commands share: their output, their arguments and their ways to fail.

use std::fmt::Display;
use std::io::{self, Write};
use std::str::FromStr;

use utility::{Error, Output, reason};
use walk::{Entry, What};

pub fn unsupported(what: impl Display) -> Error {
    Error::Unsupported(what.to_string())
}

/// Runs a command's body. A failure reaches the call's result wherever standard error goes.
pub fn run(name: &str, failed: u8, body: impl FnOnce(&mut Output) -> Result<u8, Error>) -> u8 {
    let mut out = utility::stdout();
    let message = match body(&mut out).and_then(|status| Ok(out.flush().map(|()| status)?)) {
        Ok(status) => return status,
        Err(Error::Closed) => return toolcell_command::BROKEN_PIPE,
        Err(Error::Unsupported(what)) => format!("{what} is not supported"),
        Err(Error::Failed(message)) => message,
    };
    toolcell_command::notice(&format!("{name}: {message}"));
    failed
}

pub fn version(name: &str, out: &mut Output) -> Result<u8, Error> {
    writeln!(out, "{name} (toolcell) {}", env!("CARGO_PKG_VERSION"))?;
    Ok(0)
}

/// The paths that a command could not read, which do not stop it.
pub struct Complaints {
    command: &'static str,
    silent: bool,
    pub any: bool,
}

impl Complaints {
    pub fn new(command: &'static str, silent: bool) -> Self {
        Self { command, silent, any: false }
    }

    fn message(&self, path: &str, reason: &str) -> String {
        match self.command {
            "find" => format!("find: ‘{path}’: {reason}"),
            command => format!("{command}: {path}: {reason}"),
        }
    }

    pub fn add(&mut self, path: &str, reason: &str) {
        self.any = true;
        if !self.silent {
            eprintln!("{}", self.message(path, reason));
        }
    }

    /// Like [`add`](Self::add), for what the real command would have done: it cannot be silenced.
    pub fn insist(&mut self, path: &str, reason: &str) {
        self.any = true;
        toolcell_command::notice(&self.message(path, reason));
    }

    /// Reports an entry if it is a problem, and says whether it was.
    pub fn about(&mut self, entry: &Entry) -> bool {
        let Some(reason) = entry.problem() else { return false };
        match entry.what {
            What::NotPermitted | What::LinkBroken | What::LinkLoop => self.add(entry.path, reason),
            _ => self.insist(entry.path, reason),
        }
        true
    }

    /// Reports a failure to read `path`. A failure to write is passed on.
    pub fn check(&mut self, path: &str, result: io::Result<()>) -> io::Result<()> {
        match result {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Err(error),
            Err(error) if error.kind() == io::ErrorKind::Other => {
                self.insist(path, &reason(&error))
            }
            Err(error) => self.add(path, &reason(&error)),
            Ok(()) => {}
        }
        Ok(())
    }
}

/// The value of the flag that was just read.
pub fn value(parser: &mut lexopt::Parser) -> Result<String, Error> {
    Ok(parser.value()?.to_string_lossy().into_owned())
}

pub fn number<T: FromStr>(text: &str) -> Result<T, Error> {
    text.parse().map_err(|_| format!("invalid number '{text}'").into())
}

/// The lines of a file that a flag names.
pub fn lines_of(path: &str) -> Result<Vec<Vec<u8>>, Error> {
    let bytes = utility::read(path)?;
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    Ok(lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line).to_vec()).collect())
}
