//! Errors, and the other ways for a filter to stop early.

use utility::Error;

use crate::value::Value;

pub enum Signal {
    /// What `try` catches.
    Error(Value),
    /// On its way to the label or the filter that has this address.
    Break(*const ()),
    Halt(u8),
    Fatal(Error),
}

pub type Outcome<T = ()> = Result<T, Signal>;

impl From<Error> for Signal {
    fn from(error: Error) -> Self {
        match error {
            Error::Failed(message) => Self::Error(message.into()),
            error => Self::Fatal(error),
        }
    }
}
