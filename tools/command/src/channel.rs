//! Open files, devices and ends of pipes, which the host holds so that several cells can share them.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::rc::Rc;
use std::time::Duration;

use crate::host::{self, Problem};
pub use crate::host::{Capture, Kind, Mode};

/// By descriptor.
pub type Channels = BTreeMap<u32, Channel>;

/// Its clones share one position, and the last to be dropped closes it.
#[derive(Clone, Debug)]
pub struct Channel(Rc<Shared>);

#[derive(Debug)]
struct Shared {
    host: host::Channel,
    /// Bytes that this cell has read.
    taken: Cell<u64>,
}

thread_local! {
    static INHERITED: LazyCell<Channels> = const { LazyCell::new(|| {
        let inherited = host::Channel::inherited().into_iter();
        inherited.map(|(number, channel)| (number, Channel::new(channel))).collect()
    }) };
}

impl Channel {
    fn new(host: host::Channel) -> Self {
        Self(Rc::new(Shared { host, taken: Cell::new(0) }))
    }

    pub(crate) fn host(&self) -> &host::Channel {
        &self.0.host
    }

    /// A relative path starts at the folder in which this cell was started.
    pub fn open(path: &str, mode: Mode) -> io::Result<Self> {
        Ok(Self::new(host::Channel::open(path, mode)?))
    }

    /// The end to read, and the end to write, which waits when the reader is behind.
    pub fn pipe() -> (Self, Self) {
        Self::pair(true)
    }

    /// A pipe whose writer never waits, so that one cell can write it first and read it later.
    pub fn buffer() -> (Self, Self) {
        Self::pair(false)
    }

    fn pair(bounded: bool) -> (Self, Self) {
        let (reader, writer) = host::Channel::pipe(bounded);
        (Self::new(reader), Self::new(writer))
    }

    /// Gives `bytes` to its reader, and then ends.
    pub fn holding(bytes: &[u8]) -> Self {
        let (reader, writer) = Self::buffer();
        writer.host().write(bytes).expect("its reader is here");
        reader
    }

    /// What this cell was started with.
    pub fn inherited() -> Channels {
        INHERITED.with(|channels| Channels::clone(channels))
    }

    pub fn kind(&self) -> Kind {
        self.host().kind()
    }

    /// Whether no other clone keeps it open in this cell.
    pub fn is_last(&self) -> bool {
        Rc::strong_count(&self.0) == 1
    }

    /// Whether a read would answer at once, or comes to within `time`.
    pub fn is_ready(&self, time: Duration) -> bool {
        self.host().is_ready(crate::request::milliseconds(time))
    }

    /// Some bytes, and none past the first `delimiter`. At the end there are none.
    pub fn read_some(&self, most: u32, delimiter: Option<u8>) -> io::Result<Vec<u8>> {
        let bytes = self.host().read(most, delimiter)?;
        self.0.taken.update(|taken| taken + bytes.len() as u64);
        Ok(bytes)
    }

    /// All that is left.
    pub fn read_all(&self) -> io::Result<Vec<u8>> {
        let mut all = Vec::new();
        loop {
            match self.read_some(u32::MAX, None)? {
                bytes if bytes.is_empty() => return Ok(all),
                bytes if all.is_empty() => all = bytes,
                bytes => all.extend(bytes),
            }
        }
    }

    /// Steps back in a file, so that its next reader gets the bytes that this one had no use for.
    pub fn unread(&self, bytes: usize) {
        self.unread_from(self.0.taken.get().saturating_sub(bytes as u64));
    }

    /// The same, for all but the first `used` bytes that this cell has read.
    pub fn unread_from(&self, used: u64) {
        self.host().unread(self.0.taken.replace(used).saturating_sub(used));
    }

    /// What was written, if it is the call's own standard output or error.
    pub fn captured(&self) -> Option<Capture> {
        self.host().captured()
    }
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.read_some(buffer.len().try_into().unwrap_or(u32::MAX), None)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Write for &Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.host().write(bytes).map(|()| bytes.len())?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// This command's standard input, without std's buffer, which would take bytes that are the next command's.
pub fn stdin() -> io::Result<Channel> {
    INHERITED.with(|channels| Ok(channels.get(&0).ok_or(Problem::BadDescriptor)?.clone()))
}

/// Whether this command's standard output goes to the file at `path`: to read that would never end.
pub fn is_output(path: &str) -> bool {
    thread_local! {
        static FILE: Option<Channel> = INHERITED
            .with(|channels| channels.get(&1).filter(|out| out.kind() == Kind::File).cloned());
    }
    FILE.with(|file| file.as_ref().is_some_and(|file| file.host().is_file(path)))
}

impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        let (kind, words) = match problem {
            Problem::NotFound => (ErrorKind::NotFound, "No such file or directory"),
            Problem::Exists => (ErrorKind::AlreadyExists, "File exists"),
            Problem::NotAFolder => (ErrorKind::NotADirectory, "Not a directory"),
            Problem::IsAFolder => (ErrorKind::IsADirectory, "Is a directory"),
            Problem::LinkLoop => (ErrorKind::Other, "Too many levels of symbolic links"),
            Problem::NotPermitted => (ErrorKind::PermissionDenied, "Permission denied"),
            Problem::NameTooLong => (ErrorKind::InvalidFilename, "File name too long"),
            Problem::BadDescriptor => (ErrorKind::Other, "Bad file descriptor"),
            Problem::BrokenPipe => (ErrorKind::BrokenPipe, "Broken pipe"),
            Problem::Other => (ErrorKind::Other, "Input/output error"),
        };
        Self::new(kind, words)
    }
}
