//! A file as find's tests and actions see it.

use std::borrow::Cow;
use std::io;

use toolcell_sdk::attributes::{self, Instant, Status};
use walk::What;

pub struct File<'p, 's> {
    pub path: Cow<'p, str>,
    /// The starting point that it was found under.
    pub start: &'s str,
    pub depth: u32,
    pub what: What,
    /// A folder that need not be listed to see that it is not empty.
    pub known_to_hold: bool,
    pub status: Option<Status>,
}

impl File<'_, '_> {
    /// The path up to its last name, and that name with any slashes after it.
    pub fn split(&self) -> (&str, &str) {
        let bare = self.path.trim_end_matches('/').as_bytes();
        self.path.split_at(bare.iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1))
    }

    pub fn name(&self) -> &str {
        self.split().1.trim_end_matches('/')
    }

    pub fn status(&self) -> io::Result<Status> {
        self.status.map_or_else(|| attributes::stat(&*self.path, false), Ok)
    }

    /// As `-type` spells it; none for a device, pipe or socket, which a cell cannot tell apart.
    pub fn letter(&self) -> Option<char> {
        match self.what {
            What::Folder => Some('d'),
            What::File => Some('f'),
            What::Special => None,
            _ => Some('l'),
        }
    }

    /// As `-xtype` spells it.
    pub fn target_letter(&self) -> io::Result<Option<char>> {
        match self.what {
            What::LinkToFile => Ok(Some('f')),
            What::LinkToFolder => Ok(Some('d')),
            What::Link => Err(io::Error::other("the link's target cannot be examined")),
            _ => Ok(self.letter()),
        }
    }

    /// Empty unless it is a link.
    pub fn target(&self) -> io::Result<String> {
        if self.letter() != Some('l') {
            return Ok(String::new());
        }
        Ok(std::fs::read_link(&*self.path)?.to_string_lossy().into_owned())
    }
}

pub fn unknown_type() -> io::Error {
    io::Error::other("the type of a special file is not known here")
}

/// One of a file's times.
#[derive(Clone, Copy)]
pub enum Clock {
    Accessed,
    Changed,
    Modified,
}

impl Clock {
    pub fn from_letter(letter: char) -> Option<Self> {
        match letter {
            'a' => Some(Self::Accessed),
            'c' => Some(Self::Changed),
            'm' => Some(Self::Modified),
            _ => None,
        }
    }

    pub fn of(self, status: &Status) -> Instant {
        match self {
            Self::Accessed => status.accessed,
            Self::Changed => status.changed,
            Self::Modified => status.modified,
        }
    }
}
