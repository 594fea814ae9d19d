//! Walks and reads many files at once, on the same view as every other file access.
//!
//! A walk is a queue of pieces in path order (`queue`). Entering a folder (`folder`) lists it and
//! chooses among its entries (`choice`, `ignores`); reading them (`files`) keeps those that hold
//! the caller's strings (`needles`). `memory` lets a later walk leave out most of that work.

mod choice;
mod files;
mod folder;
mod ignores;
mod listing;
mod memory;
mod needles;
mod queue;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

pub(super) use memory::Memory;
pub use queue::READ_AHEAD;

use super::fault::{Fault, Result};
use super::view::Tree;
use super::{Follow, Kind, Status, View};
use choice::Choice;
use folder::Task;
use ignores::Ignores;
use needles::Needles;
use queue::Queue;

/// A walk of fewer entries takes less time than starting the thread that would remember it.
const WORTH_REMEMBERING: usize = 100;

/// `wit/scan.wit` says what each part means, here and below.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub max_depth: Option<u32>,
    pub links: Links,
    pub with_status: bool,
    pub skip: Skip,
    /// Each with whether it ignores case.
    pub globs: Vec<(String, bool)>,
    pub glob_prefix: String,
    pub globs_override: bool,
    /// Each with whether it keeps.
    pub file_names: Vec<(String, bool)>,
    pub dropped_folders: Vec<String>,
    pub read: Option<Reading>,
}

impl Options {
    fn looks_at_files(&self) -> bool {
        self.with_status || self.read.is_some()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Links {
    #[default]
    Listed,
    Examined,
    Followed,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Skip {
    pub git_ignored: bool,
    pub without_repository: bool,
    pub dot_ignored: bool,
    pub ignored_above: bool,
    pub unless_start_ignored: bool,
    pub dot_files: bool,
    pub git_folders: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Reading {
    pub required: Vec<Vec<Vec<u8>>>,
    pub fold_case: bool,
    pub skip_binary: bool,
    pub list_misses: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum What {
    Folder,
    Link,
    LinkToFile,
    LinkToFolder,
    Special,
    File,
    FileRead,
    FileMissed,
    NotPermitted,
    LinkBroken,
    LinkLoop,
    LinkLeavesWorkspace,
    NameNotUtf8,
    TooLarge,
    Failed,
}

impl From<Fault> for What {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::NotPermitted => Self::NotPermitted,
            Fault::NameTooLong => Self::TooLarge,
            _ => Self::Failed,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub what: What,
    pub depth: u32,
    pub name_length: u32,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub entries: Vec<Entry>,
    pub names: String,
    pub contents: Vec<Vec<u8>>,
    pub statuses: Vec<Option<Status>>,
    pub skipped: u32,
    pub last: bool,
}

/// Why a walk cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Unstarted {
    #[error(transparent)]
    Folder(#[from] Fault),
    #[error("{0}")]
    Options(String),
}

/// Dropping it stops its threads as soon as each has finished the few files in hand.
pub struct Walk(Queue<Task>);

impl Walk {
    pub fn start(view: &View, typed: &str, mut options: Options) -> Result<Self, Unstarted> {
        let (tree, path, status) = view.enter(typed, Follow::Yes)?;
        if status.kind != Kind::Folder {
            return Err(Fault::NotFolder.into());
        }
        let choice = Choice::new(&options, &path).map_err(Unstarted::Options)?;
        let needles = options.read.as_ref().map(Needles::new).transpose();
        let needles = needles.map_err(Unstarted::Options)?;
        let ignores = ignores::above(view, &path, &mut options.skip);
        let (view, wishes, seen) = (view.frozen(), Mutex::default(), AtomicUsize::new(0));
        let scan = Scan { view, tree, options, choice, ignores, needles, wishes, seen };
        Ok(Self(Queue::new(scan, Task::start(path))))
    }

    /// Takes a few milliseconds at most, unless one folder or one read takes longer.
    pub fn next(&mut self, skip_below: Option<u32>) -> Batch {
        self.0.next(skip_below)
    }
}

/// What all the tasks of one walk share.
pub struct Scan {
    view: View,
    tree: Arc<Tree>,
    options: Options,
    choice: Choice,
    /// The rules that the folders above the start lay down.
    ignores: Ignores,
    needles: Option<Needles>,
    /// What the memory could not answer.
    wishes: Mutex<Vec<memory::Wish>>,
    /// How many entries have been listed, as far as [`WORTH_REMEMBERING`].
    seen: AtomicUsize,
}

impl Scan {
    fn count(&self, entries: usize) {
        // A count that every thread kept writing to would slow them all.
        if self.seen.load(Ordering::Relaxed) < WORTH_REMEMBERING {
            self.seen.fetch_add(entries, Ordering::Relaxed);
        }
    }

    fn push(&self, batch: &mut Batch, what: What, depth: u32, name: &str, status: Option<Status>) {
        batch.entries.push(Entry { what, depth, name_length: name.len() as u32 });
        batch.names.push_str(name);
        if self.options.with_status {
            batch.statuses.push(status);
        }
    }
}

impl Drop for Scan {
    fn drop(&mut self) {
        let wishes = std::mem::take(self.wishes.get_mut());
        if !wishes.is_empty() && self.seen.load(Ordering::Relaxed) >= WORTH_REMEMBERING {
            memory::learn_later(&self.tree.workspace, wishes);
        }
    }
}
