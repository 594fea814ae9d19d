//! One commit on disk. The same file is the journal while it is applied and the history afterwards.
//!
//! Format 1: the line `toolcell commit 1`, one byte for the phase, eight little-endian bytes for
//! where the description starts, the saved files' bytes, and the description as JSON.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::workspace::change::{Change, Side, buffered, digest};
use crate::workspace::disk::{Root, checkpoint, write_at};
use crate::workspace::path;

const MAGIC: &[u8] = b"toolcell commit 1\n";
const HEADER_BYTES: usize = MAGIC.len() + 1 + 8;

/// How far a commit has come. Each is on the disk before any step that needs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Phase {
    /// New entries are being made beside their places. The workspace is as it was.
    Preparing = b'p',
    /// Entries that go or move are being taken out.
    Detaching = b'd',
    /// Entries are being put in.
    Attaching = b'a',
    /// The commit stands, and only what it took out is left to remove.
    Done = b'!',
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    pub time: jiff::Timestamp,
    pub identity: String,
    pub tool: String,
    /// The commits that this one reverses.
    pub undoes: Vec<String>,
    pub changes: Vec<Change>,
    pub(in crate::workspace) roots: Vec<Root>,
    #[serde(skip)]
    pub(in crate::workspace) file: PathBuf,
}

impl Commit {
    /// The workspace that it was made in.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.roots.iter().map(|root| root.host.clone()).collect()
    }

    pub(in crate::workspace) fn load(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let (_, start) = read_header(&mut file)?;
        // The system would refuse a wild offset, and that would pass for a fault of the disk.
        file.seek(SeekFrom::Start(start.min(file.metadata()?.len())))?;
        let commit = Self { file: path.to_owned(), ..serde_json::from_reader(buffered(file))? };
        if !commit.is_sound() {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "it describes no possible commit",
            ));
        }
        Ok(commit)
    }

    /// Recovery acts on these paths with no view in between.
    fn is_sound(&self) -> bool {
        let is_plain = |side: &Side| {
            let within = self.roots.iter().any(|root| path::is_within(&root.path, &side.path));
            within && side.path.split('/').skip(1).all(|name| !["", ".", ".."].contains(&name))
        };
        !self.changes.is_empty()
            && !self.id.contains('/')
            && self.changes.iter().flat_map(Change::sides).all(is_plain)
    }

    /// The bytes of one side, if they were saved, once they are known to be whole.
    pub(in crate::workspace) fn saved(&self, side: &Side) -> io::Result<Option<impl Read + use<>>> {
        let Some(start) = side.saved_at else { return Ok(None) };
        let mut file = File::open(&self.file).map_err(io::Error::other)?;
        file.seek(SeekFrom::Start(start))?;
        if Some(digest((&file).take(side.size), &mut io::sink())?) != side.digest {
            return Err(io::Error::other(format!(
                "the saved copy in {} is damaged",
                self.file.display()
            )));
        }
        file.seek(SeekFrom::Start(start))?;
        Ok(Some(file.take(side.size)))
    }
}

fn read_header(file: &mut File) -> io::Result<(Phase, u64)> {
    let mut header = [0; HEADER_BYTES];
    file.read_exact(&mut header)?;
    let phases = [Phase::Preparing, Phase::Detaching, Phase::Attaching, Phase::Done];
    let parsed = header.strip_prefix(MAGIC).and_then(|rest| {
        Some((
            phases.into_iter().find(|&phase| phase as u8 == rest[0])?,
            u64::from_le_bytes(*rest.last_chunk()?),
        ))
    });
    parsed.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "not a commit of format 1"))
}

/// A record that is being written.
pub struct Draft {
    out: BufWriter<File>,
    length: u64,
}

impl Draft {
    pub fn begin(blank: &Path) -> io::Result<Self> {
        let file = File::options().write(true).open(blank)?;
        let mut draft = Self { out: BufWriter::with_capacity(64 << 10, file), length: 0 };
        draft.write_all(&[MAGIC, &[Phase::Preparing as u8], &[0; 8]].concat())?;
        Ok(draft)
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn finish(mut self, commit: &Commit) -> io::Result<Journal> {
        checkpoint()?;
        serde_json::to_writer(&mut self.out, commit)?;
        let file = self.out.into_inner()?;
        checkpoint()?;
        write_at(&file, &self.length.to_le_bytes(), MAGIC.len() as u64 + 1)?;
        Ok(Journal { file, phase: Phase::Preparing })
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&written| self.length += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A whole record, whose phase can move.
pub struct Journal {
    pub file: File,
    pub phase: Phase,
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).open(path)?;
        Ok(Self { phase: read_header(&mut file)?.0, file })
    }

    /// Overwrites one byte, which needs no room on a full disk.
    pub fn enter(&mut self, phase: Phase) -> io::Result<()> {
        checkpoint()?;
        write_at(&self.file, &[phase as u8], MAGIC.len() as u64)?;
        self.phase = phase;
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        checkpoint()?;
        self.file.sync_data()
    }
}
