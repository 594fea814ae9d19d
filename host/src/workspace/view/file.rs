//! One file as a call has it, under whatever name, and a handle on it.

use std::fs::File;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::content::{Content, Spool};
use crate::workspace::disk::read_at;
use crate::workspace::fault::{Fault, Result};
use crate::workspace::status::{Instant, Owner, Status, now};

#[derive(Debug)]
pub struct Inode {
    /// As the call first saw it on the disk, or as it made it.
    pub base: Status,
    pub staged: Mutex<Staged>,
}

/// What the call has done to it.
#[derive(Debug, Default)]
pub struct Staged {
    pub content: Option<Content>,
    /// A link's target, where the disk does not have it.
    pub target: Option<String>,
    pub mode: Option<u32>,
    pub owner: Option<Owner>,
    /// A time that the call asked for, which a commit keeps.
    pub modified: Option<Instant>,
    written: Option<Instant>,
}

impl Staged {
    pub fn replace_content(&mut self, content: Content) -> &mut Content {
        (self.modified, self.written) = (None, Some(now()));
        self.content.insert(content)
    }
}

impl Inode {
    pub fn new(base: Status) -> Arc<Self> {
        Arc::new(Self { base, staged: Mutex::default() })
    }

    pub fn status(&self) -> Status {
        let staged = self.staged.lock();
        Status {
            size: staged.content.as_ref().map_or(self.base.size, Content::length),
            mode: staged.mode.unwrap_or(self.base.mode),
            modified: staged.modified.or(staged.written).unwrap_or(self.base.modified),
            changed: staged.written.unwrap_or(self.base.changed),
            ..self.base
        }
    }
}

/// An open regular file. It sees the call's writes through any other handle.
#[derive(Debug)]
pub struct OpenFile {
    pub(super) inode: Arc<Inode>,
    /// Where the bytes are until the first write. `/dev/null` has neither this nor content.
    pub(super) disk: Option<File>,
    /// Present if the handle may write.
    pub(super) spool: Option<Arc<Mutex<Spool>>>,
    /// Counts towards the view's open files.
    pub(super) counted: Option<Arc<()>>,
}

impl OpenFile {
    pub(super) fn new(inode: Arc<Inode>, disk: Option<File>) -> Self {
        Self { inode, disk, spool: None, counted: None }
    }

    pub fn status(&self) -> Status {
        self.inode.status()
    }

    pub fn is_writable(&self) -> bool {
        self.spool.is_some()
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match (&self.inode.staged.lock().content, &self.disk) {
            (Some(content), _) => content.read(offset, buffer),
            (None, Some(file)) => read_at(file, buffer, offset),
            (None, None) => Ok(0),
        }
    }

    /// Reads from the start.
    pub fn reader(&self) -> impl io::Read {
        Reader { file: self, offset: 0 }
    }

    /// Writes at the end if there is no `offset`.
    pub fn write(&self, offset: Option<u64>, bytes: &[u8]) -> Result<()> {
        self.change(u64::MAX, |content| {
            Ok(content.write(offset.unwrap_or(content.length()), bytes)?)
        })
    }

    pub fn set_length(&self, length: u64) -> Result<()> {
        self.change(length, |content| Ok(content.set_length(length)?))
    }

    pub fn set_modified(&self, time: Instant) -> Result<()> {
        self.spool.as_ref().ok_or(Fault::BadHandle)?;
        self.inode.staged.lock().modified = Some(time);
        Ok(())
    }

    /// The first change copies up to `keep` bytes from the disk.
    fn change(&self, keep: u64, change: impl FnOnce(&mut Content) -> Result<()>) -> Result<()> {
        let spool = self.spool.as_ref().ok_or(Fault::BadHandle)?;
        let mut staged = self.inode.staged.lock();
        let content = match (staged.content.take(), &self.disk) {
            (Some(content), _) => content,
            (None, Some(file)) => {
                io::Seek::rewind(&mut &*file)?;
                Content::copy_of(spool, io::Read::take(file, keep))?
            }
            (None, None) => return Ok(()),
        };
        change(staged.replace_content(content))
    }
}

struct Reader<'a> {
    file: &'a OpenFile,
    offset: u64,
}

impl io::Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(self.offset, buffer)?;
        self.offset += read as u64;
        Ok(read)
    }
}
