//! The bytes of a staged file: in memory while they are few, then in one nameless file.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::places;
use crate::refusal::{Refusal, Word};
use crate::workspace::disk::{read_at, write_at};
use crate::workspace::fault::Result;

const CHUNK_BYTES: usize = 64 << 10;
/// What one call's staged files may hold in memory before the rest goes to disk.
const MEMORY_BYTES: usize = 16 << 20;

/// The store and the quota that all files of one view share.
#[derive(Debug)]
pub struct Spool {
    folder: PathBuf,
    quota: u64,
    used: u64,
    in_memory: usize,
    /// One descriptor however many files are staged, and nothing left behind after a kill.
    file: Option<File>,
    end: u64,
    free: Vec<u64>,
}

impl Spool {
    pub fn new(folder: PathBuf, quota: u64) -> Self {
        Self { folder, quota, used: 0, in_memory: 0, file: None, end: 0, free: Vec::new() }
    }

    pub fn used(&self) -> u64 {
        self.used
    }

    pub fn lift_quota(&mut self) {
        self.quota = u64::MAX;
    }

    fn charge(&mut self, old_length: u64, new_length: u64) -> Result<(), Refusal> {
        match (self.used - old_length).checked_add(new_length).filter(|&used| used <= self.quota) {
            Some(used) => self.used = used,
            None => {
                return Err(Refusal::limit(
                    "staged_mib",
                    format_args!("the call wrote more than {} MiB", self.quota >> 20),
                ));
            }
        }
        Ok(())
    }

    fn file(&mut self) -> io::Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => places::create_private_folder(&self.folder)
                .and_then(|()| tempfile::tempfile_in(&self.folder))?,
        };
        Ok(self.file.insert(file))
    }

    fn write(&mut self, chunk: &mut Chunk, at: usize, bytes: &[u8]) -> io::Result<()> {
        let end = at + bytes.len();
        if let Chunk::Memory(held) = chunk
            && self.in_memory + end.saturating_sub(held.len()) > MEMORY_BYTES
        {
            let offset = self.free.pop().unwrap_or(self.end);
            self.end = self.end.max(offset + CHUNK_BYTES as u64);
            write_at(self.file()?, held, offset)?;
            self.in_memory -= held.len();
            *chunk = Chunk::Spilled { offset, length: held.len() };
        }
        match chunk {
            Chunk::Memory(held) => {
                self.in_memory += end.saturating_sub(held.len());
                held.resize(end.max(held.len()), 0);
                held[at..end].copy_from_slice(bytes);
            }
            Chunk::Spilled { offset, length } => {
                // The place may have been another chunk's.
                write_at(
                    self.file()?,
                    &vec![0; at.saturating_sub(*length)],
                    *offset + *length as u64,
                )?;
                write_at(self.file()?, bytes, *offset + at as u64)?;
                *length = end.max(*length);
            }
        }
        Ok(())
    }

    fn read(&mut self, chunk: &Chunk, at: usize, buffer: &mut [u8]) -> io::Result<()> {
        let (stored, zeros) =
            buffer.split_at_mut(chunk.length().saturating_sub(at).min(buffer.len()));
        zeros.fill(0);
        match chunk {
            _ if stored.is_empty() => {}
            Chunk::Memory(held) => stored.copy_from_slice(&held[at..at + stored.len()]),
            Chunk::Spilled { offset, .. } => {
                if read_at(self.file()?, stored, offset + at as u64)? != stored.len() {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            }
        }
        Ok(())
    }

    fn truncate(&mut self, chunk: &mut Chunk, keep: usize) {
        match chunk {
            Chunk::Memory(held) => {
                self.in_memory -= held.len().saturating_sub(keep);
                held.truncate(keep);
                held.shrink_to_fit();
            }
            Chunk::Spilled { offset, .. } if keep == 0 => {
                self.free.push(*offset);
                *chunk = Chunk::default();
            }
            Chunk::Spilled { length, .. } => *length = keep.min(*length),
        }
    }

    fn trouble(&self, error: io::Error) -> Refusal {
        Word::Failed.because(format!(
            "cannot stage changes in {}: {error}. Nothing was changed.",
            self.folder.display()
        ))
    }
}

/// Past its length, a chunk reads as zeros.
#[derive(Debug)]
enum Chunk {
    Memory(Vec<u8>),
    Spilled { offset: u64, length: usize },
}

impl Default for Chunk {
    fn default() -> Self {
        Self::Memory(Vec::new())
    }
}

impl Chunk {
    fn length(&self) -> usize {
        match self {
            Self::Memory(held) => held.len(),
            Self::Spilled { length, .. } => *length,
        }
    }
}

#[derive(Debug)]
pub struct Content {
    spool: Arc<Mutex<Spool>>,
    chunks: Vec<Chunk>,
    length: u64,
}

impl Content {
    pub fn new(spool: &Arc<Mutex<Spool>>) -> Self {
        Self { spool: spool.clone(), chunks: Vec::new(), length: 0 }
    }

    pub fn copy_of(spool: &Arc<Mutex<Spool>>, mut source: impl io::Read) -> Result<Self> {
        let (mut content, mut buffer) = (Self::new(spool), vec![0; CHUNK_BYTES]);
        while let read @ 1.. = source.read(&mut buffer)? {
            content.write(content.length, &buffer[..read])?;
        }
        Ok(content)
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn set_length(&mut self, length: u64) -> Result<(), Refusal> {
        let mut spool = self.spool.lock();
        spool.charge(self.length, length)?;
        if length < self.length {
            let (index, keep) = position(length);
            for (later, chunk) in self.chunks.iter_mut().skip(index).enumerate() {
                spool.truncate(chunk, if later == 0 { keep } else { 0 });
            }
        }
        self.chunks.resize_with(length.div_ceil(CHUNK_BYTES as u64) as usize, Chunk::default);
        self.length = length;
        Ok(())
    }

    pub fn write(&mut self, mut offset: u64, mut bytes: &[u8]) -> Result<(), Refusal> {
        if !bytes.is_empty() {
            self.set_length(self.length.max(offset.saturating_add(bytes.len() as u64)))?;
        }
        let mut spool = self.spool.lock();
        while !bytes.is_empty() {
            let (index, at) = position(offset);
            let (part, rest) = bytes.split_at(bytes.len().min(CHUNK_BYTES - at));
            spool.write(&mut self.chunks[index], at, part).map_err(|error| spool.trouble(error))?;
            (offset, bytes) = (offset + part.len() as u64, rest);
        }
        Ok(())
    }

    /// Fills `buffer` as far as the file goes.
    pub fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.length.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let (mut spool, mut done) = (self.spool.lock(), 0);
        while done < wanted {
            let (index, at) = position(offset + done as u64);
            let end = wanted.min(done + CHUNK_BYTES - at);
            spool.read(&self.chunks[index], at, &mut buffer[done..end])?;
            done = end;
        }
        Ok(wanted)
    }
}

impl Drop for Content {
    fn drop(&mut self) {
        self.set_length(0).expect("giving bytes back is within any quota");
    }
}

fn position(offset: u64) -> (usize, usize) {
    ((offset / CHUNK_BYTES as u64) as usize, (offset % CHUNK_BYTES as u64) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spilled_content_behaves_as_a_vector_does() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Arc::new(Mutex::new(Spool::new(folder.path().to_owned(), u64::MAX)));
        let _ballast =
            Content::copy_of(&spool, io::Read::take(io::repeat(1), MEMORY_BYTES as u64 - 100_000))
                .unwrap();
        let (mut random, mut content, mut model) =
            (fastrand::Rng::with_seed(7), Content::new(&spool), Vec::new());
        for round in 0..300_u32 {
            let at = random.usize(..300_000);
            if random.u8(..3) == 0 {
                content.set_length(at as u64).unwrap();
                model.resize(at, 0);
            } else {
                let bytes = vec![round as u8 | 1; random.usize(1..90_000)];
                content.write(at as u64, &bytes).unwrap();
                model.resize(model.len().max(at + bytes.len()), 0);
                model[at..at + bytes.len()].copy_from_slice(&bytes);
            }
            let mut all = vec![9; model.len() + 5];
            assert_eq!(content.read(0, &mut all).unwrap(), model.len());
            assert!(all[..model.len()] == model, "round {round}");
        }
        assert!(spool.lock().file.is_some());
    }
}
