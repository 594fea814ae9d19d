//! What earlier walks have shown: each folder's entries, and a small filter for each file.
//!
//! Nothing here is believed on its own. A walk uses a folder's entries, or a file's filter, only
//! if the disk has just shown it the stamp under which they were taken (`proof`).

mod filter;
mod learn;
mod proof;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub use filter::Probe;
pub use learn::{Wish, learn_later};
#[cfg(test)]
pub use proof::is_dependable;

use super::ignores::Verdict;
use super::listing::Listing;
use crate::workspace::disk::Folder;
use crate::workspace::{Kind, Status};
use proof::Stamp;

/// In bytes, for one workspace, however large.
const MAX_BYTES: u64 = 256 << 20;
/// The memory also stays within this fraction of the size of the files that it covers.
pub const TEXT_PER_BYTE: u64 = 10;

#[derive(Debug, Default)]
pub struct Memory {
    folders: RwLock<Folders>,
    learner: Mutex<learn::Learner>,
}

#[derive(Debug, Default)]
struct Folders {
    by_path: HashMap<String, Arc<Record>>,
    /// The sums of the records' own figures.
    bytes: u64,
    text: u64,
}

/// One folder, as it once was.
#[derive(Debug)]
pub struct Record {
    /// None if it was changing at the time.
    stamp: Option<Stamp>,
    listing: Arc<Listing>,
    /// It held no folder.
    pub is_leaf: bool,
    /// One for each entry, or none at all.
    files: Vec<FileRecord>,
    filters: Vec<u8>,
    /// For the last ignore files that it was walked under.
    verdicts: Mutex<Option<KeyedVerdicts>>,
    /// What the record takes, and the size of the folder's files.
    bytes: u64,
    text: u64,
}

type KeyedVerdicts = ([u8; 32], Arc<[Verdict]>);

#[derive(Debug, Clone, Copy)]
struct FileRecord {
    stamp: Stamp,
    /// Its filter runs from the end of the one before to here.
    end: u32,
    form: Option<Form>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Text(filter::Width),
    Binary,
    /// It has to be read every time.
    Opaque,
}

/// One file, as it once was.
#[derive(Clone, Copy)]
pub struct Digest<'a> {
    stamp: Stamp,
    form: Form,
    filter: &'a [u8],
}

impl Memory {
    pub(super) fn recall(&self, path: &str) -> Option<Arc<Record>> {
        self.folders.read().by_path.get(path).cloned()
    }

    /// Says whether there was room.
    fn keep(&self, path: &str, record: Record) -> bool {
        let mut folders = self.folders.write();
        let old = folders.remove(path);
        for (name, kind) in old.iter().flat_map(|old| old.listing.iter()) {
            if kind == Kind::Folder && record.listing.find(name).is_none_or(|(_, now)| now != kind)
            {
                folders.forget_tree(&format!("{path}/{name}"));
            }
        }
        let fits = folders.bytes + record.bytes <= MAX_BYTES;
        if fits {
            folders.bytes += record.bytes;
            folders.text += record.text;
            folders.by_path.insert(path.to_owned(), record.into());
        }
        fits
    }

    /// Forgets the folders that cost most for their text, until all is within its share. Says
    /// whether it was so already.
    fn trim(&self) -> bool {
        let within = |folders: &Folders| folders.bytes * TEXT_PER_BYTE <= folders.text;
        let mut costly: Vec<_> = {
            let folders = self.folders.read();
            if within(&folders) {
                return true;
            }
            let excess = |it: &Record| (it.bytes * TEXT_PER_BYTE).saturating_sub(it.text);
            folders.by_path.iter().map(|(path, record)| (excess(record), path.clone())).collect()
        };
        costly.sort_unstable();
        let mut folders = self.folders.write();
        while !within(&folders)
            && let Some((_, path)) = costly.pop()
        {
            folders.remove(&path);
        }
        false
    }

    /// What it takes and what it covers, in bytes.
    #[cfg(test)]
    pub(super) fn size(&self) -> (u64, u64) {
        let folders = self.folders.read();
        (folders.bytes, folders.text)
    }
}

impl Folders {
    fn remove(&mut self, path: &str) -> Option<Arc<Record>> {
        let record = self.by_path.remove(path)?;
        self.bytes -= record.bytes;
        self.text -= record.text;
        Some(record)
    }

    fn forget_tree(&mut self, path: &str) {
        let mut paths = vec![path.to_owned()];
        while let Some(path) = paths.pop() {
            let Some(record) = self.remove(&path) else { continue };
            let folders = record.listing.iter().filter(|(_, kind)| *kind == Kind::Folder);
            paths.extend(folders.map(|(name, _)| format!("{path}/{name}")));
        }
    }
}

impl Record {
    /// The entries, if they are still those of `name` in `folder`; an empty name means `folder`.
    pub fn listing_if_current(&self, folder: &Folder, name: &str) -> Option<Arc<Listing>> {
        (self.stamp? == Stamp::at(folder, name)?).then(|| self.listing.clone())
    }

    /// The verdicts on `listing` under the rules that `key` stands for.
    pub fn verdicts(
        &self,
        listing: &Arc<Listing>,
        key: [u8; 32],
        decide: impl FnOnce() -> Arc<[Verdict]>,
    ) -> Arc<[Verdict]> {
        if !Arc::ptr_eq(listing, &self.listing) {
            return decide();
        }
        match &mut *self.verdicts.lock() {
            Some((known, verdicts)) if *known == key => verdicts.clone(),
            slot => slot.insert((key, decide())).1.clone(),
        }
    }

    /// What is known of the file with the name that `listing` has at `index`.
    pub fn digest(&self, listing: &Listing, index: usize) -> Option<Digest<'_>> {
        let same = std::ptr::eq(listing, &*self.listing);
        let index = if same { index } else { self.listing.find(listing.name(index))?.0 };
        let FileRecord { stamp, end, form } = *self.files.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.files[before].end);
        Some(Digest { stamp, form: form?, filter: &self.filters[start as usize..end as usize] })
    }
}

impl Digest<'_> {
    pub fn is_current(&self, folder: &Folder, name: &str) -> bool {
        Some(self.stamp) == Stamp::at(folder, name)
    }

    pub fn is_of(&self, status: &Status) -> bool {
        self.stamp == Stamp::of(status)
    }

    /// Whether the file was a miss when it was digested.
    pub fn rules_out(&self, probe: &Probe, skip_binary: bool) -> bool {
        match self.form {
            Form::Text(width) => !probe.may_be_in(self.filter, width),
            Form::Binary => skip_binary,
            Form::Opaque => false,
        }
    }
}
