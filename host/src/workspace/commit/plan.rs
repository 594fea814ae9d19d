//! The order of a commit's steps, and the hidden name where each entry waits.
//!
//! Every step is one rename between an entry's place and its *slot*. Whether the slot exists says
//! whether the step was taken, so recovery needs only the record and its phase.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;

use crate::workspace::change::{Change, Side};
use crate::workspace::disk::Disk;
use crate::workspace::fault::{Optional, Result};
use crate::workspace::history::Commit;
use crate::workspace::path;
use crate::workspace::status::Kind;

pub const SLOT_PREFIX: &str = ".toolcell-slot-";

pub fn is_slot_name(name: &str) -> bool {
    name.starts_with(SLOT_PREFIX)
}

pub struct Step<'a> {
    pub change: &'a Change,
    /// In the nearest folder that the commit neither makes, moves nor deletes.
    pub slot: String,
}

pub struct Plan<'a> {
    pub disk: Disk,
    pub commit: &'a Commit,
    /// In the order of the commit's changes, which has each folder before what it holds.
    pub steps: Vec<Step<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(commit: &'a Commit) -> Self {
        let shifting =
            commit.changes.iter().filter(|change| !matches!(change, Change::Adjust { .. }));
        let shifting = shifting.flat_map(Change::sides).filter(|side| side.kind == Kind::Folder);
        let shifting: HashSet<&str> = shifting.map(|side| side.path.as_str()).collect();
        let step = |(number, change): (usize, &'a Change)| {
            let path = change.path();
            let topmost = path
                .match_indices('/')
                .map(|(at, _)| &path[..at])
                .find(|folder| shifting.contains(folder));
            let name = format!("{SLOT_PREFIX}{}-{number}", commit.id);
            Step { change, slot: path::join(path::parent(topmost.unwrap_or(path)), &name) }
        };
        Self {
            disk: Disk::new(commit.roots.clone()),
            commit,
            steps: commit.changes.iter().enumerate().map(step).collect(),
        }
    }

    /// Whether the commit is a single rename, which needs no phase to be whole.
    pub fn is_one_rename(&self) -> bool {
        matches!(&self.commit.changes[..], [Change::Create { after } | Change::Rewrite { after, .. }] if after.kind == Kind::File)
    }

    /// The entries that leave their places, each before the folder that holds it.
    pub fn leaving(&self) -> Vec<(&Step<'a>, &'a Side)> {
        let leaves = |step: &Step<'a>| match step.change {
            Change::Delete { before } | Change::Move { before, .. } => Some(before),
            _ => None,
        };
        let mut leaving: Vec<_> =
            self.steps.iter().filter_map(|step| Some((step, leaves(step)?))).collect();
        leaving.sort_by(|a, b| b.1.path.cmp(&a.1.path));
        leaving
    }

    pub fn exists(&self, path: &str) -> Result<bool> {
        Ok(self.disk.status(path).optional()?.is_some())
    }

    /// Whether what is at `path` has the contents of `side`. The mode of a new file is the file system's to choose.
    pub fn holds(&self, path: &str, side: &Side) -> Result<bool> {
        Ok(Side::read(&self.disk, path, &mut std::io::sink())
            .optional()?
            .is_some_and(|(now, _)| side.has_contents_of(&now)))
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let ((from, name), (to, new_name)) = (self.disk.entry(from)?, self.disk.entry(to)?);
        from.rename(name, &to, new_name)
    }

    pub fn rename_over(&self, from: &str, to: &str) -> Result<()> {
        let ((from, name), (to, new_name)) = (self.disk.entry(from)?, self.disk.entry(to)?);
        from.rename_over(name, &to, new_name)
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        self.disk.entry(path).optional()?.map_or(Ok(()), |(folder, name)| folder.remove(name))
    }

    /// Gives the entry at `path` the mode and the time of `side`. Gives it open, still to be synced:
    /// a sync of its folder does not cover them.
    pub fn adjust(&self, path: &str, side: &Side) -> Result<Option<File>> {
        let (folder, name) = self.disk.entry(path)?;
        // Either mode may shut it.
        let open = folder.open_to_sync(name)?;
        if !side.has_mode(folder.status(name)?.mode) {
            folder.set_mode(name, side.mode)?;
        }
        side.modified.map_or(Ok(()), |time| folder.set_modified(name, time))?;
        if open.is_some() { Ok(open) } else { folder.open_to_sync(name) }
    }

    /// Makes the steps so far survive a power cut.
    pub fn sync_folders(&self) -> Result<()> {
        let places = self
            .steps
            .iter()
            .flat_map(|step| step.change.sides().map(|side| &side.path).chain([&step.slot]));
        for folder in places.map(|place| path::parent(place)).collect::<BTreeSet<_>>() {
            self.disk.folder(folder).optional()?.map_or(Ok(()), |folder| folder.sync())?;
        }
        Ok(())
    }
}
