//! find's expressions, and what they make of a file.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;

use regex_automata::meta::Regex;
use toolcell_sdk::attributes::Status;
use utility::reason;
use walk::What;
use wildcard::Wildcard;

use super::Run;
use super::file::{Clock, File, unknown_type};
use super::printf::Format;

pub enum Expression {
    Constant(bool),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    /// The comma: each is evaluated, and the last counts.
    Each(Vec<Self>),

    Name(Wildcard),
    Path(Wildcard),
    PathRegex(Regex),
    Target(Wildcard),
    Type(String),
    TargetType(String),
    Empty,
    /// A number from the file's status lies in a range.
    Number(fn(&Status) -> u64, Range<i128>),
    /// Nanoseconds since 1970.
    Time(Clock, Range<i128>),
    Mode(Bits, u32),

    Print(u8),
    Printf(Format),
    /// An index into the command's list.
    Exec(usize),
    Delete,
    Prune,
    Quit,
}

#[derive(Clone, Copy)]
pub enum Bits {
    Exactly,
    All,
    Any,
}

impl Expression {
    pub fn holds(&self, file: &File, run: &mut Run) -> io::Result<bool> {
        Ok(match self {
            Self::Constant(value) => *value,
            Self::Not(inner) => !inner.holds(file, run)?,
            Self::All(parts) => until(parts, Some(false), file, run)?,
            Self::Any(parts) => until(parts, Some(true), file, run)?,
            Self::Each(parts) => until(parts, None, file, run)?,

            Self::Name(glob) => glob.matches(file.name()),
            Self::Path(glob) => glob.matches(&file.path),
            Self::PathRegex(regex) => regex.is_match(&*file.path),
            Self::Target(glob) => file.letter() == Some('l') && glob.matches(&file.target()?),
            Self::Type(letters) => is_one_of(file.letter(), letters)?,
            Self::TargetType(letters) => is_one_of(file.target_letter()?, letters)?,
            Self::Empty => match file.what {
                What::Folder => !file.known_to_hold && fs::read_dir(&*file.path)?.next().is_none(),
                What::File => file.status()?.size == 0,
                _ => false,
            },
            Self::Number(number, range) => range.contains(&number(&file.status()?).into()),
            Self::Time(clock, range) => range.contains(&clock.of(&file.status()?).into()),
            Self::Mode(bits, wanted) => {
                let mode = file.status()?.mode;
                match bits {
                    Bits::Exactly => mode == *wanted,
                    Bits::All => mode & wanted == *wanted,
                    Bits::Any => mode & wanted != 0 || *wanted == 0,
                }
            }

            Self::Print(end) => {
                run.out.write_all(file.path.as_bytes())?;
                run.out.write_all(&[*end])?;
                true
            }
            Self::Printf(format) => format.print(file, run.out).map(|()| true)?,
            Self::Exec(index) => run.command.execs[*index].take(file, run)?,
            Self::Delete => delete(file, run)?,
            Self::Prune => {
                run.pruned = true;
                true
            }
            Self::Quit => {
                run.quit = true;
                true
            }
        })
    }
}

/// Evaluates until one gives `decisive`, and gives the last value.
fn until(
    parts: &[Expression],
    decisive: Option<bool>,
    file: &File,
    run: &mut Run,
) -> io::Result<bool> {
    let mut value = true;
    for part in parts {
        value = part.holds(file, run)?;
        if Some(value) == decisive || run.quit {
            break;
        }
    }
    Ok(value)
}

fn is_one_of(letter: Option<char>, letters: &str) -> io::Result<bool> {
    match letter {
        Some(letter) => Ok(letters.contains(letter)),
        None if letters.contains(['b', 'c', 'p', 's']) => Err(unknown_type()),
        None => Ok(false),
    }
}

fn delete(file: &File, run: &mut Run) -> io::Result<bool> {
    let deleted = match &*file.path {
        "." => Ok(()),
        path if file.what == What::Folder => fs::remove_dir(path),
        path => fs::remove_file(path),
    };
    if let Err(error) = &deleted {
        run.complaints.add(&file.path, &format!("cannot delete: {}", reason(error)));
    }
    Ok(deleted.is_ok())
}
