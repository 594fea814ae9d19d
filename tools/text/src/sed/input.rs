//! sed's input: the lines of its files, with enough foresight to know the last.

use std::io::{BufRead, BufReader, ErrorKind, Read};

use utility::{BUFFER_BYTES, Result};

use super::{PANIC, Settings};

/// The pattern space or the hold space.
#[derive(Clone, Default)]
pub struct Space {
    pub text: Vec<u8>,
    /// The line that it came from had no newline, so it is written without one.
    pub unterminated: bool,
}

type File = (String, BufReader<Box<dyn Read>>);

pub struct Input<'a> {
    settings: &'a Settings,
    names: std::vec::IntoIter<String>,
    current: Option<File>,
    /// The next file, if looking for the last line has opened it.
    upcoming: Option<File>,
    pub line_number: u64,
    /// What the exit status must be, since a file could not be read.
    pub status: u8,
}

impl<'a> Input<'a> {
    pub fn new(settings: &'a Settings, names: Vec<String>) -> Self {
        let names = names.into_iter();
        Self { settings, names, current: None, upcoming: None, line_number: 0, status: 0 }
    }

    pub fn name(&self) -> &str {
        self.current.as_ref().map_or("-", |(name, _)| name)
    }

    /// Moves to the next file, if there is one.
    pub fn advance(&mut self) -> bool {
        self.current = self.upcoming.take().or_else(|| self.open());
        self.current.is_some()
    }

    /// Leaves what it has read ahead on standard input to the next command, as POSIX asks.
    pub fn give_back(&self) -> Result {
        let open = [&self.current, &self.upcoming].into_iter().flatten();
        for (_, reader) in open.filter(|(name, _)| name == "-") {
            toolcell_command::stdin()?.unread(reader.buffer().len());
        }
        Ok(())
    }

    fn open(&mut self) -> Option<File> {
        for name in self.names.by_ref() {
            match utility::open(&name) {
                Ok(file) if self.settings.unbuffered && utility::is_stdin(&name) => {
                    return Some((name, BufReader::with_capacity(1, file)));
                }
                Ok(file) => return Some((name, BufReader::with_capacity(BUFFER_BYTES, file))),
                Err(error) => {
                    eprintln!("sed: can't read {name}: {}", utility::reason(&error));
                    self.status = if error.kind() == ErrorKind::IsADirectory { PANIC } else { 2 };
                    if self.status == PANIC && self.settings.in_place.is_some() {
                        break;
                    }
                }
            }
        }
        None
    }

    /// Whether no line follows: in this file if files are separate, else in any.
    pub fn is_last(&mut self) -> Result<bool> {
        if has_more(&mut self.current)? {
            return Ok(false);
        }
        while !self.settings.separate && !has_more(&mut self.upcoming)? {
            self.upcoming = self.open();
            if self.upcoming.is_none() {
                break;
            }
        }
        Ok(self.upcoming.is_none())
    }

    /// Adds the next line to `space`. There must be one: see `is_last`.
    pub fn read(&mut self, space: &mut Space) -> Result {
        if self.upcoming.is_some() {
            self.advance();
        }
        if let Some((_, reader)) = &mut self.current {
            reader.read_until(self.settings.newline, &mut space.text)?;
            space.unterminated = space.text.pop_if(|last| *last == self.settings.newline).is_none();
            self.line_number += 1;
        }
        Ok(())
    }
}

fn has_more(file: &mut Option<File>) -> Result<bool> {
    let Some((_, reader)) = file else { return Ok(false) };
    Ok(!reader.fill_buf()?.is_empty())
}
