//! Giving a folder's chosen entries: their status, and the bytes of the files that can match.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;

use super::folder::{Pick, Visit};
use super::memory::Wish;
use super::needles::{BINARY_PROBE, Encoding, MAX_NEEDLE, Needles};
use super::{Batch, Reading, Scan, What};
use crate::workspace::disk::Folder;
use crate::workspace::fault::{Fault, Result};
use crate::workspace::{Status, path};

/// In bytes. The caller opens a larger file itself, and reads it as a stream.
pub const MAX_HANDED_OVER: usize = 1 << 20;
/// In bytes. A larger file is not looked through first: that could not be interrupted, and the
/// caller would have to read it again.
pub const MAX_SIFTED: u64 = 64 << 20;
/// In bytes: a larger file is looked through in parts that stay in the processor's cache.
pub const WINDOW: usize = 128 << 10;
/// In bytes. A task that has read this much leaves its other files to a new task.
const TASK_BYTES: u64 = 1 << 20;

thread_local! {
    /// For a file's bytes, and for their copy in lower case.
    static BUFFERS: RefCell<(Vec<u8>, Vec<u8>)> = const { RefCell::new((Vec::new(), Vec::new())) };
}

enum Sifted {
    Whole(Vec<u8>),
    Large,
    Miss,
}

struct Giver<'a> {
    scan: &'a Scan,
    visit: &'a Visit,
    handle: Option<&'a Folder>,
    bytes_read: u64,
    /// The files that the memory does not know as they are now.
    unknown: Vec<u32>,
}

/// Gives the first of `picks` and as many more as one task should, and says where it stopped.
pub fn give(scan: &Scan, visit: &Visit, mut picks: Range<usize>, batch: &mut Batch) -> usize {
    let (depth, mut opened) = (visit.way.depth, None);
    let handle = scan.options.looks_at_files().then(|| visit.handle(scan, &mut opened)).flatten();
    let mut giver = Giver { scan, visit, handle, bytes_read: 0, unknown: Vec::new() };
    while giver.bytes_read < TASK_BYTES
        && let Some(pick) = picks.next().map(|at| &visit.picks[at])
    {
        let name = visit.listing.name(pick.index);
        match giver.look(pick, name, &mut batch.contents) {
            Ok(Some((what, status))) => scan.push(batch, what, depth, name, status),
            // A folder's entries are still to come, and need it before them.
            Err(_) if pick.what == What::Folder => scan.push(batch, pick.what, depth, name, None),
            Ok(None) | Err(Fault::NotFound) => {}
            Err(fault) => scan.push(batch, fault.into(), depth, name, None),
        }
    }
    if !giver.unknown.is_empty() && visit.is_as_on_disk() {
        let (path, files) = (visit.way.path.clone(), Some((visit.listing.clone(), giver.unknown)));
        scan.wishes.lock().push(Wish { path, files });
    }
    picks.start
}

impl Giver<'_> {
    fn look(
        &mut self,
        pick: &Pick,
        name: &str,
        contents: &mut Vec<Vec<u8>>,
    ) -> Result<Option<(What, Option<Status>)>> {
        let scan = self.scan;
        let Some((reading, needles)) = (scan.options.read.as_ref())
            .zip(scan.needles.as_ref())
            .filter(|_| pick.what == What::File)
        else {
            let wanted = scan.options.with_status && pick.what != What::NameNotUtf8;
            return Ok(Some((pick.what, wanted.then(|| self.status(pick, name)).transpose()?)));
        };
        let (sifted, status) = self.read(pick, name, reading, needles)?;
        let what = match sifted {
            Sifted::Whole(bytes) => {
                contents.push(bytes);
                What::FileRead
            }
            Sifted::Large => What::File,
            Sifted::Miss if reading.list_misses => What::FileMissed,
            Sifted::Miss => return Ok(None),
        };
        Ok(Some((what, status)))
    }

    /// The open folder that holds the entry, unless it has to be reached through the view.
    fn holder(&self, pick: &Pick) -> Option<&Folder> {
        self.handle.filter(|_| pick.target.is_none())
    }

    fn place(&self, pick: &Pick, name: &str) -> String {
        pick.target.clone().unwrap_or_else(|| path::join(&self.visit.way.path, name))
    }

    fn status(&self, pick: &Pick, name: &str) -> Result<Status> {
        match self.holder(pick) {
            Some(folder) => folder.status(name),
            None => self.scan.tree.status(&self.place(pick, name)),
        }
    }

    fn read(
        &mut self,
        pick: &Pick,
        name: &str,
        reading: &Reading,
        needles: &Needles,
    ) -> Result<(Sifted, Option<Status>)> {
        let visit = self.visit;
        let Some(folder) = self.holder(pick) else {
            let file = self.scan.tree.open(&self.place(pick, name))?;
            let status = file.status();
            self.bytes_read += status.size;
            return Ok((sift(file.reader(), status.size, reading, needles)?, Some(status)));
        };
        let known = visit.record.as_ref().and_then(|it| it.digest(&visit.listing, pick.index));
        if let Some(digest) = known
            && digest.rules_out(&needles.probe, reading.skip_binary)
            && digest.is_current(folder, name)
        {
            let wanted = reading.list_misses && self.scan.options.with_status;
            return Ok((Sifted::Miss, wanted.then(|| folder.status(name)).transpose()?));
        }
        let (file, status) = folder.open_file(name)?;
        self.bytes_read += status.size;
        if !known.is_some_and(|digest| digest.is_of(&status)) {
            self.unknown.push(pick.index as u32);
        }
        Ok((sift(file, status.size, reading, needles)?, Some(status)))
    }
}

/// Reads until `buffer` is full, the file ends, or exactly the `expected` bytes have come, which
/// saves asking a file whether it has ended.
pub(super) fn fill(file: &mut impl Read, buffer: &mut [u8], expected: usize) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..])? {
            0 => break,
            read => filled += read,
        }
        if filled == expected {
            break;
        }
    }
    Ok(filled)
}

fn sift(
    mut file: impl Read,
    size: u64,
    reading: &Reading,
    needles: &Needles,
) -> io::Result<Sifted> {
    BUFFERS.with_borrow_mut(|(buffer, scratch)| {
        let whole = size <= MAX_HANDED_OVER as u64;
        // One byte more than expected shows a file that has grown.
        let room = if whole { size as usize + 1 } else { BINARY_PROBE };
        if buffer.len() < room.max(WINDOW) {
            buffer.resize(room.max(WINDOW), 0);
        }
        let mut filled = fill(&mut file, &mut buffer[..room], size as usize)?;
        let encoding = Encoding::of(&buffer[..filled]);
        if encoding == Encoding::Binary && reading.skip_binary {
            return Ok(Sifted::Miss);
        }
        let unsifted = encoding == Encoding::Utf16 || needles.is_empty();
        if filled < room {
            let text = &buffer[..filled];
            let wanted = unsifted || needles.all_in(text, scratch);
            return Ok(if wanted { Sifted::Whole(text.into()) } else { Sifted::Miss });
        }
        if unsifted || whole || size > MAX_SIFTED {
            return Ok(Sifted::Large);
        }
        let mut file = file.take(MAX_SIFTED);
        while !needles.first_in(&buffer[..filled], scratch) {
            // A needle may lie across two windows.
            let kept = filled.min(MAX_NEEDLE);
            buffer.copy_within(filled - kept..filled, 0);
            match fill(&mut file, &mut buffer[kept..WINDOW], usize::MAX)? {
                0 if file.limit() > 0 => return Ok(Sifted::Miss),
                0 => break,
                read => filled = kept + read,
            }
        }
        Ok(Sifted::Large)
    })
}
