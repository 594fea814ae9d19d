//! A change to the workspace, in the one form that is shown, committed, kept and undone.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Workspace;
use super::disk::Disk;
use super::fault::{Fault, Result};
use super::status::{Instant, Kind, Owner, Status};
use super::view::OpenFile;
use crate::refusal::{Refusal, Word};

/// An entry before or after a change. A `before` path is of the old tree, an `after` path of the new.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Side {
    pub path: String,
    pub kind: Kind,
    pub mode: u32,
    pub size: u64,
    /// `None` for whoever commits it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// Only where the call set the time on purpose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified: Option<Instant>,
    /// BLAKE3, of a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Of a link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Where a file's bytes are in the commit's record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved_at: Option<u64>,
}

impl Side {
    pub(super) fn of(path: &str, status: &Status) -> Self {
        Self {
            path: path.to_owned(),
            kind: status.kind,
            mode: status.mode,
            size: if status.kind == Kind::File { status.size } else { 0 },
            owner: Some(status.owner),
            modified: None,
            digest: None,
            target: None,
            saved_at: None,
        }
    }

    /// What is at `path` now, with a file's bytes sent to `copy`, and its status once they were read.
    pub(super) fn read(disk: &Disk, path: &str, copy: &mut dyn Write) -> Result<(Self, Status)> {
        let (folder, name) = disk.entry(path)?;
        let status = folder.status(name)?;
        let mut side = Self::of(path, &status);
        match status.kind {
            Kind::File => side.digest = Some(digest(folder.open_file(name)?.0, copy)?),
            Kind::Link => side.target = Some(folder.read_link(name)?),
            Kind::Folder | Kind::Other => {}
        }
        // A file that changed under the read is nothing that anyone saw.
        if !folder.status(name)?.is_unchanged(&status) {
            side.digest = None;
        }
        Ok((side, status))
    }

    /// Whether `now` is this entry still, wherever it is.
    pub(super) fn matches(&self, now: &Self) -> bool {
        self.has_contents_of(now) && (self.kind != Kind::File || self.has_mode(now.mode))
    }

    pub(super) fn has_contents_of(&self, now: &Self) -> bool {
        (self.kind, &self.digest, &self.target) == (now.kind, &now.digest, &now.target)
    }

    /// Windows keeps only whether a file may be written.
    pub(super) fn has_mode(&self, mode: u32) -> bool {
        if cfg!(unix) { self.mode == mode } else { (self.mode & 0o222 == 0) == (mode & 0o222 == 0) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Change {
    Create {
        after: Side,
    },
    Delete {
        before: Side,
    },
    /// A folder takes along whatever has no change of its own.
    Move {
        before: Side,
        after: Side,
    },
    /// New bytes for a file.
    Rewrite {
        before: Side,
        after: Side,
    },
    /// A new mode or time.
    Adjust {
        before: Side,
        after: Side,
    },
}

impl Change {
    pub fn before(&self) -> Option<&Side> {
        match self {
            Self::Create { .. } => None,
            Self::Delete { before }
            | Self::Move { before, .. }
            | Self::Rewrite { before, .. }
            | Self::Adjust { before, .. } => Some(before),
        }
    }

    pub fn after(&self) -> Option<&Side> {
        match self {
            Self::Delete { .. } => None,
            Self::Create { after }
            | Self::Move { after, .. }
            | Self::Rewrite { after, .. }
            | Self::Adjust { after, .. } => Some(after),
        }
    }

    /// The side that names the change: the new one, if there is one.
    pub fn side(&self) -> &Side {
        match self {
            Self::Delete { before: side }
            | Self::Create { after: side }
            | Self::Move { after: side, .. }
            | Self::Rewrite { after: side, .. }
            | Self::Adjust { after: side, .. } => side,
        }
    }

    pub fn path(&self) -> &str {
        &self.side().path
    }

    pub fn sides(&self) -> impl Iterator<Item = &Side> {
        self.before().into_iter().chain(self.after())
    }
}

/// All that one call changed, with the new bytes, ready to commit.
#[derive(Debug)]
pub struct Changes {
    /// By path; for one path, in the order that they apply.
    pub list: Vec<Change>,
    /// Rewritten files that have other hard links, which keep the old bytes.
    pub unlinked: Vec<String>,
    pub(super) workspace: Arc<Workspace>,
    /// By `after` path.
    pub(super) contents: HashMap<String, OpenFile>,
    /// Places on the disk that were free and must still be.
    pub(super) claimed: Vec<String>,
    pub(super) undoes: Vec<String>,
}

impl Changes {
    pub(super) fn new(workspace: Arc<Workspace>, undoes: Vec<String>) -> Self {
        Self {
            list: Vec::new(),
            unlinked: Vec::new(),
            workspace,
            contents: HashMap::new(),
            claimed: Vec::new(),
            undoes,
        }
    }

    pub(super) fn content(&self, after: &Side) -> Result<impl Read> {
        Ok(self.contents.get(&after.path).ok_or(Fault::NotFound)?.reader())
    }
}

/// Hashes all of `source` while copying it.
pub(super) fn digest(source: impl Read, copy: &mut dyn Write) -> io::Result<String> {
    struct Both<'a>(blake3::Hasher, &'a mut dyn Write);
    impl Write for Both<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.update(bytes);
            self.1.write_all(bytes).map(|()| bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            self.1.flush()
        }
    }
    let mut both = Both(blake3::Hasher::new(), copy);
    io::copy(&mut buffered(source), &mut both)?;
    Ok(both.0.finalize().to_hex().to_string())
}

/// Makes `io::copy` move large blocks.
pub(super) fn buffered<R: Read>(source: R) -> io::BufReader<R> {
    io::BufReader::with_capacity(64 << 10, source)
}

pub(super) fn conflict(path: &str) -> Refusal {
    Word::Conflict.because(format!("{path} was changed by someone else meanwhile. Nothing was changed. Read it again and redo the call."))
}

/// The refusal for a fault that no tool is there to handle.
pub(super) fn trouble(path: &str, fault: Fault) -> Refusal {
    match fault {
        Fault::Refused(refusal) => refusal,
        Fault::NotFound | Fault::Exists | Fault::NotFolder | Fault::NotEmpty | Fault::LinkLoop => {
            conflict(path)
        }
        fault => {
            Word::Failed.because(format!("cannot change {path}: {fault}. Nothing was changed."))
        }
    }
}
