//! How tar names the members that it handles.

use std::io::{self, Write};

use tar::{EntryType, Header};
use utility::Result;

use super::Settings;

pub struct Listing {
    out: Box<dyn Write>,
    /// 0 for nothing, 1 for names, more for a line like `ls -l`'s.
    verbosity: u8,
    numeric_owner: bool,
    /// Owner and size share a column, which grows to fit the widest so far.
    width: usize,
}

impl Listing {
    pub fn new(settings: &Settings, verbosity: u8, stdout_is_taken: bool) -> Self {
        let out: Box<dyn Write> =
            if stdout_is_taken { Box::new(io::stderr()) } else { Box::new(utility::stdout()) };
        Self { out, verbosity, numeric_owner: settings.numeric_owner, width: 19 }
    }

    pub fn show(&mut self, header: &Header, name: &str, link: Option<&str>) -> Result {
        let name = name
            .replace('\\', r"\\")
            .replace('\n', r"\n")
            .replace('\t', r"\t")
            .replace('\r', r"\r");
        match self.verbosity {
            0 => return Ok(()),
            1 => return Ok(writeln!(self.out, "{name}")?),
            _ => {}
        }
        let (kind, arrow) = match header.entry_type() {
            EntryType::Directory => ('d', ""),
            EntryType::Symlink => ('l', " -> "),
            EntryType::Link => ('h', " link to "),
            EntryType::Fifo => ('p', ""),
            EntryType::Char => ('c', ""),
            EntryType::Block => ('b', ""),
            _ => ('-', ""),
        };
        let named = |name: Option<&[u8]>, id: io::Result<u64>| match name {
            Some(name @ [_, ..]) if !self.numeric_owner => {
                String::from_utf8_lossy(name).into_owned()
            }
            _ => id.unwrap_or(0).to_string(),
        };
        let owner = [
            named(header.username_bytes(), header.uid()),
            named(header.groupname_bytes(), header.gid()),
        ]
        .join("/");
        let (mode, size) = (utility::mode::letters(header.mode()?), header.size()?.to_string());
        self.width = self.width.max(owner.len() + 1 + size.len());
        let time = utility::time::format(b"%F %R", header.mtime()? as f64)?;
        let (width, link) = (self.width - owner.len(), link.unwrap_or_default());
        Ok(writeln!(self.out, "{kind}{mode} {owner}{size:>width$} {time} {name}{arrow}{link}")?)
    }

    pub fn finish(mut self) -> Result {
        Ok(self.out.flush()?)
    }
}
