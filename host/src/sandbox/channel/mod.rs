//! What a cell's descriptors lead to: an open file, a device, one end of a pipe, or a capture.

mod pipe;
mod streams;

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

pub(super) use streams::{Complaint, Stream};

use super::cell::{Cell, Charge, Scope};
use super::filesystem::read_some;
use crate::policy::Limits;
use crate::refusal::Refusal;
use crate::workspace::{Fault, Kind, OpenFile, Status};

/// Bytes in one read of a device: what a pipe holds.
const DEVICE_BYTES: usize = 64 << 10;
/// Bytes to look through at once for a delimiter. Most lines are far shorter.
const LINE_BYTES: usize = 512;

pub enum Channel {
    File(Position),
    Reader(pipe::Reader),
    Writer(pipe::Writer),
    Captured(Mutex<Capture>, Limits),
    Null,
    Zeros,
    Random,
    /// Stands in for a standard stream that the shell has closed.
    Closed,
}

pub struct Position {
    pub file: OpenFile,
    pub offset: Mutex<u64>,
    pub reads: bool,
    pub appends: bool,
}

/// The start of all that was written, and how much that was.
#[derive(Clone, Default)]
pub struct Capture {
    pub start: Vec<u8>,
    pub bytes: u64,
    breaks: u64,
    in_line: bool,
}

impl Capture {
    pub fn lines(&self) -> u64 {
        self.breaks + u64::from(self.in_line)
    }

    fn add(&mut self, bytes: &[u8], limits: &Limits) -> Result<(), Refusal> {
        let room = (limits.reply_characters as usize).saturating_mul(char::MAX.len_utf8());
        self.start.extend(&bytes[..bytes.len().min(room - self.start.len())]);
        self.bytes += bytes.len() as u64;
        self.breaks += memchr::memchr_iter(b'\n', bytes).count() as u64;
        self.in_line = bytes.last().map_or(self.in_line, |last| *last != b'\n');
        // Nobody will read it, so an endless flood need not run until its time is up.
        if self.bytes > limits.memory_bytes() {
            let reason = format_args!("the call printed more than {} MiB", limits.memory_mib);
            return Err(Refusal::limit("memory_mib", reason));
        }
        Ok(())
    }
}

impl Channel {
    pub(super) fn capturing(limits: Limits) -> Arc<Self> {
        Arc::new(Self::Captured(Mutex::default(), limits))
    }

    /// The end to read and the end to write.
    pub(super) fn pipe(scope: &Arc<Scope>, bounded: bool) -> (Self, Self) {
        let (reader, writer) = pipe::new(Charge::new(scope), bounded);
        (Self::Reader(reader), Self::Writer(writer))
    }

    pub(super) fn capture(&self) -> Option<Capture> {
        match self {
            Self::Captured(capture, _) => Some(capture.lock().clone()),
            _ => None,
        }
    }

    /// Whether a read has bytes or an end to give, or a write has room.
    pub(super) fn is_ready(&self) -> bool {
        match self {
            Self::Reader(reader) => reader.is_ready(),
            Self::Writer(writer) => writer.is_ready(),
            _ => true,
        }
    }

    pub(super) async fn ready(&self) {
        match self {
            Self::Reader(reader) => reader.ready().await,
            Self::Writer(writer) => writer.ready().await,
            _ => {}
        }
    }

    /// Takes no byte past the first `delimiter`. Once it is ready, no bytes mean the end.
    pub(super) fn read(&self, most: usize, delimiter: Option<u8>) -> Result<Vec<u8>, Fault> {
        let most = if delimiter.is_some() { most.min(LINE_BYTES) } else { most };
        let cut = |mut bytes: Vec<u8>| {
            bytes.truncate(through(delimiter, &bytes));
            bytes
        };
        Ok(match self {
            Self::File(Position { file, offset, reads: true, .. }) => {
                let mut offset = offset.lock();
                let bytes = cut(read_some(file, *offset, most as u64)?);
                *offset += bytes.len() as u64;
                bytes
            }
            Self::Reader(reader) => reader.read(most, delimiter),
            Self::Null => Vec::new(),
            Self::Zeros => cut(vec![0; most.min(DEVICE_BYTES)]),
            Self::Random => {
                let mut bytes = vec![0; most.min(DEVICE_BYTES)];
                getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
                cut(bytes)
            }
            _ => return Err(Fault::BadHandle),
        })
    }

    pub(super) fn unread(&self, bytes: u64) {
        if let Self::File(Position { offset, .. }) = self {
            let mut offset = offset.lock();
            *offset = offset.saturating_sub(bytes);
        }
    }

    /// Takes all of the bytes, ready or not: waiting is the caller's part.
    pub(super) fn write(&self, bytes: &[u8]) -> Result<(), Fault> {
        match self {
            Self::File(Position { file, appends: true, .. }) => file.write(None, bytes),
            Self::File(Position { file, offset, .. }) => {
                let mut offset = offset.lock();
                file.write(Some(*offset), bytes)?;
                *offset += bytes.len() as u64;
                Ok(())
            }
            Self::Writer(writer) => writer.write(bytes),
            Self::Captured(capture, limits) => Ok(capture.lock().add(bytes, limits)?),
            Self::Null | Self::Zeros | Self::Random => Ok(()),
            Self::Reader(_) | Self::Closed => Err(Fault::BadHandle),
        }
    }

    /// As it shows by a name such as `/dev/stdin`: never as a file, since nobody may seek in it.
    pub(super) fn status(self: &Arc<Self>) -> Status {
        Status { inode: Arc::as_ptr(self).addr() as u64, ..Status::new(Kind::Other) }
    }
}

/// How many of `bytes` there are up to and with the first `delimiter`.
fn through(delimiter: Option<u8>, bytes: &[u8]) -> usize {
    let found = delimiter.and_then(|delimiter| memchr::memchr(delimiter, bytes));
    found.map_or(bytes.len(), |at| at + 1)
}

impl Cell {
    /// What a name in the shell's `/dev` means to this cell. The view holds `/dev/null` and plain files.
    pub(super) fn device(&self, path: &str) -> Option<Arc<Channel>> {
        self.scope.powers.shell.as_ref()?;
        let descriptor = match path.strip_prefix("/dev/")? {
            "zero" => return Some(Arc::new(Channel::Zeros)),
            "random" | "urandom" => return Some(Arc::new(Channel::Random)),
            "stdin" => 0,
            "stdout" => 1,
            "stderr" => 2,
            other => other.strip_prefix("fd/")?.parse().ok()?,
        };
        self.process.channel(descriptor)
    }
}
