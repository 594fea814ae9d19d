//! How a file operation fails.

use std::io::{self, ErrorKind};

use crate::refusal::Refusal;

/// All but `Refused` are for the tool to handle, as an errno would be.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("no such file or folder")]
    NotFound,
    #[error("it exists already")]
    Exists,
    #[error("not a folder")]
    NotFolder,
    #[error("it is a folder")]
    IsFolder,
    #[error("the folder is not empty")]
    NotEmpty,
    #[error("too many symbolic links")]
    LinkLoop,
    #[error("permission denied")]
    NotPermitted,
    #[error("invalid argument")]
    Invalid,
    #[error("the name is too long")]
    NameTooLong,
    #[error("not a regular file or a folder")]
    Special,
    #[error("the file is not open for that")]
    BadHandle,
    #[error(transparent)]
    Io(io::Error),
    /// Ends the whole call.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        #[cfg(unix)]
        if error.raw_os_error() == Some(libc::ELOOP) {
            return Self::LinkLoop;
        }
        match error.kind() {
            ErrorKind::NotFound => Self::NotFound,
            ErrorKind::AlreadyExists => Self::Exists,
            ErrorKind::NotADirectory => Self::NotFolder,
            ErrorKind::IsADirectory => Self::IsFolder,
            ErrorKind::DirectoryNotEmpty => Self::NotEmpty,
            ErrorKind::PermissionDenied => Self::NotPermitted,
            ErrorKind::InvalidFilename => Self::NameTooLong,
            _ => Self::Io(error),
        }
    }
}

/// Turns "nothing is there" into `None`.
pub trait Optional<T> {
    fn optional(self) -> Result<Option<T>>;
}

impl<T> Optional<T> for Result<T> {
    fn optional(self) -> Result<Option<T>> {
        match self {
            // The disk follows no link, so one on the way shows as a loop or as not a folder.
            Err(Fault::NotFound | Fault::NotFolder | Fault::LinkLoop) => Ok(None),
            other => other.map(Some),
        }
    }
}
