//! How a command fails.

use std::fmt::Display;
use std::io::{self, ErrorKind};

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The real command would fail too.
    Failed(String),
    /// The real command could do this, and ours cannot.
    Unsupported(String),
    /// Nobody reads the output any more.
    Closed,
}

impl Error {
    /// Tells the user, and gives the exit status: `trouble` for an ordinary failure.
    pub fn report(self, command: &str, trouble: u8) -> u8 {
        match self {
            Self::Failed(message) => {
                eprintln!("{command}: {message}");
                trouble
            }
            Self::Unsupported(what) => {
                toolcell_command::unsupported(format_args!("{command}: {what} is not supported"))
            }
            Self::Closed => toolcell_command::BROKEN_PIPE,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::Closed,
            _ => Self::Failed(reason(&error)),
        }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Failed(message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::Failed(message.to_owned())
    }
}

/// The error as C's `strerror` words it.
pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::IsADirectory => "Is a directory".to_owned(),
        _ => toolcell_command::reason(error),
    }
}

pub trait Context<T> {
    /// Puts `subject` before the message of a failure.
    fn context(self, subject: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for std::result::Result<T, E> {
    fn context(self, subject: impl Display) -> Result<T> {
        self.map_err(|error| match error.into() {
            Error::Failed(message) => Error::Failed(format!("{subject}: {message}")),
            other => other,
        })
    }
}

/// Returns [`Error::Failed`].
#[macro_export]
macro_rules! bail {
    ($($format:tt)+) => { return Err($crate::Error::Failed(format!($($format)+)).into()) };
}

/// Returns [`Error::Unsupported`], naming what is not.
#[macro_export]
macro_rules! unsupported {
    ($($format:tt)+) => { return Err($crate::Error::Unsupported(format!($($format)+)).into()) };
}
