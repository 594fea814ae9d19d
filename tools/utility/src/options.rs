//! A command line, read as GNU's getopt reads it.

use std::ffi::OsString;
use std::str::FromStr;

use lexopt::Arg;

use crate::{Error, Result};

pub struct Options {
    parser: lexopt::Parser,
    /// Every argument after the command's name.
    pub arguments: Vec<String>,
    /// Those passed so far: all of them, once `flag` has given `None`.
    pub operands: Vec<String>,
    /// Whether the first operand ends the options.
    pub in_order: bool,
}

impl From<lexopt::Error> for Error {
    fn from(error: lexopt::Error) -> Self {
        match error {
            lexopt::Error::UnexpectedOption(flag) => Self::Unsupported(flag),
            error => Self::Failed(error.to_string()),
        }
    }
}

/// Arguments were strings to begin with, so nothing is lost.
fn string(argument: OsString) -> String {
    argument.to_string_lossy().into_owned()
}

impl Options {
    pub fn new(arguments: Vec<String>) -> Self {
        let mut parser = lexopt::Parser::from_args(&arguments);
        // `awk -F=` splits at `=`.
        parser.set_short_equals(false);
        Self { parser, arguments, operands: Vec::new(), in_order: false }
    }

    /// The next flag, with its dashes.
    pub fn flag(&mut self) -> Result<Option<String>> {
        loop {
            match self.parser.next()? {
                None => return Ok(None),
                Some(Arg::Short(letter)) => return Ok(Some(format!("-{letter}"))),
                Some(Arg::Long(name)) => return Ok(Some(format!("--{name}"))),
                Some(Arg::Value(operand)) => self.operands.push(string(operand)),
            }
            if self.in_order {
                self.operands.extend(self.parser.raw_args()?.map(string));
            }
        }
    }

    pub fn value(&mut self) -> Result<String> {
        Ok(string(self.parser.value()?))
    }

    /// A value that is joined to its flag, as in `-i.bak`.
    pub fn optional_value(&mut self) -> Option<String> {
        self.parser.optional_value().map(string)
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let value = self.value()?;
        value.parse().map_err(|_| Error::Failed(format!("invalid number '{value}'")))
    }
}
