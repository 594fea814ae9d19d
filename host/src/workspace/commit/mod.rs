//! Puts changes on the disk: all or none, checked against what the tool saw, and kept for undo.

mod apply;
mod plan;
mod settle;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

pub use plan::is_slot_name;

use super::change::{Change, Changes, Side, buffered, conflict, trouble};
use super::diff::MAX_SHOWN_BYTES;
use super::fault::{Optional, Result};
use super::history::record::{Draft, Journal, Phase};
use super::history::{self, Blank, Commit};
use super::status::{Kind, Status};
use super::{Workspace, path};
use crate::refusal::{Refusal, Word};
use crate::text;
use apply::Applier;
use plan::Plan;

#[derive(Debug, Clone)]
pub struct Author {
    pub identity: String,
    pub tool: String,
}

/// A commit that stands. Its caller can be answered before this is dropped.
#[derive(Debug)]
pub struct Committed {
    pub id: String,
    /// Closing the file that was replaced frees its blocks, which can take as long as a sync.
    _replaced: Option<File>,
}

impl Changes {
    /// Blocks until the changes would survive a power cut.
    pub fn commit(&self, author: Author) -> Result<Committed, Refusal> {
        let (workspace, history) = (&self.workspace, &self.workspace.history);
        let size: u64 = self.list.iter().filter_map(replaced).map(|before| before.size).sum();
        if size > workspace.limits.history_bytes() {
            return Err(Refusal::limit(
                "history_mib",
                format_args!("undo would need {} MiB of old files kept", size.div_ceil(1 << 20)),
            ));
        }
        let _lock = history.lock().map_err(|error| self.unsaved(error))?;
        let blank = history.take_spare().map_or_else(|| self.fresh_record(), Ok)?;
        let mut commit = Commit {
            id: crate::random_id::<4>(),
            time: jiff::Timestamp::now(),
            identity: author.identity,
            tool: author.tool,
            undoes: self.undoes.clone(),
            changes: self.list.clone(),
            roots: workspace.disk.roots().to_vec(),
            file: blank.path.clone(),
        };
        // The record describes no step yet, so one that cannot be removed does no harm.
        let (mut journal, checked) =
            self.record(&mut commit).inspect_err(|_| drop(fs::remove_file(&commit.file)))?;

        let plan = Plan::new(&commit);
        let applier =
            Applier { plan: &plan, journal: &mut journal, blank: &blank, changes: self, checked };
        let replaced = applier.apply().map_err(|(path, fault)| {
            let cause = fault.to_string();
            match settle::roll_back(&plan, &mut journal) {
                Ok(()) => trouble(workspace.display(&path), fault),
                Err(second) => Word::Failed.because(format!(
                    "cannot change {} ({cause}), nor yet take back the steps before it ({second}). \
                     At its next start or commit toolcell leaves the files wholly old or wholly new; tell the user.",
                    workspace.display(&path)
                )),
            }
        })?;
        let added = journal.file.metadata().map_or(size, |metadata| metadata.len());
        drop(journal);
        // The commit stands either way, and the next one tidies up after it.
        if let Err(fault) = settle::finish(&plan, history)
            .and_then(|()| Ok(history.prune(added, workspace.history_cap)?))
        {
            text::warn(format_args!("cannot tidy up after commit {}: {fault}", commit.id));
        }
        Ok(Committed { id: commit.id, _replaced: replaced })
    }

    /// Whether a commit now would meet no conflict.
    pub fn are_current(&self) -> bool {
        let holds = |before: &Side| {
            Side::read(&self.workspace.disk, &before.path, &mut io::sink())
                .is_ok_and(|(now, _)| before.matches(&now))
        };
        self.check_room().is_ok() && self.list.iter().filter_map(Change::before).all(holds)
    }

    /// Ends whatever the journal holds, and makes a blank record there.
    fn fresh_record(&self) -> Result<Arc<Blank>, Refusal> {
        self.workspace
            .settle_all()
            .map_err(|error| Word::Failed.because(format!("{error:#}. Nothing was changed.")))?;
        self.workspace.history.make_blank().map_err(|error| self.unsaved(error))
    }

    /// Checks that the disk is as the tool saw it, while saving what undo and diff will need.
    fn record(&self, commit: &mut Commit) -> Result<(Journal, HashMap<String, Status>), Refusal> {
        let (workspace, disk) = (&self.workspace, &self.workspace.disk);
        let at = |path: &str, fault| trouble(workspace.display(path), fault);
        self.check_room().map_err(|path| conflict(workspace.display(path)))?;

        let mut draft = Draft::begin(&commit.file).map_err(|error| self.unsaved(error))?;
        let mut checked = HashMap::new();
        for change in &mut commit.changes {
            let saved = replaced(change).is_some();
            let start = draft.length();
            if let Some(before) = change.before() {
                let copy: &mut dyn io::Write = if saved { &mut draft } else { &mut io::sink() };
                match Side::read(disk, &before.path, copy)
                    .map_err(|fault| at(&before.path, fault))?
                {
                    (now, status) if before.matches(&now) => checked.insert(now.path, status),
                    _ => return Err(conflict(workspace.display(&before.path))),
                };
            }
            if let Change::Delete { before } | Change::Rewrite { before, .. } = change {
                before.saved_at = saved.then_some(start);
            }
            if let Change::Create { after } | Change::Rewrite { after, .. } = change
                && after.kind == Kind::File
                && after.size <= MAX_SHOWN_BYTES
            {
                after.saved_at = Some(draft.length());
                let mut bytes =
                    buffered(self.content(after).map_err(|fault| at(&after.path, fault))?);
                io::copy(&mut bytes, &mut draft).map_err(|error| self.unsaved(error))?;
            }
        }
        Ok((draft.finish(commit).map_err(|error| self.unsaved(error))?, checked))
    }

    /// Gives the path of anything that has appeared where a new entry goes, or in a folder that goes.
    fn check_room(&self) -> Result<(), &str> {
        let disk = &self.workspace.disk;
        if let Some(taken) =
            self.claimed.iter().find(|path| matches!(disk.status(path).optional(), Ok(Some(_))))
        {
            return Err(taken);
        }
        let leaving: HashSet<&str> = self
            .list
            .iter()
            .filter_map(Change::before)
            .map(|before| before.path.as_str())
            .collect();
        for change in &self.list {
            if let Change::Delete { before: Side { kind: Kind::Folder, path: folder, .. } } = change
                && disk.entries(folder).is_ok_and(|entries| {
                    entries.iter().any(|(name, _)| !leaving.contains(&*path::join(folder, name)))
                })
            {
                return Err(folder);
            }
        }
        Ok(())
    }

    fn unsaved(&self, error: io::Error) -> Refusal {
        let folder = self.workspace.history.journal.display();
        Word::Failed.because(format!(
            "cannot save the commit for undo in {folder}: {error}. Nothing was changed."
        ))
    }
}

/// The file whose bytes a change destroys.
fn replaced(change: &Change) -> Option<&Side> {
    match change {
        Change::Delete { before } | Change::Rewrite { before, .. } if before.kind == Kind::File => {
            Some(before)
        }
        _ => None,
    }
}

impl Workspace {
    /// Does the part of the next commit that does not depend on it.
    pub fn prepare_to_commit(&self) {
        // That commit would meet the same error, and has someone to tell.
        let _ = self.history.make_spare();
    }

    /// Ends any commit here that a dead process left part-way. Takes no lock unless there is one.
    pub fn recover(&self) -> anyhow::Result<()> {
        if history::files(&self.history.journal).is_ok_and(|files| !files.is_empty()) {
            let _lock = self.history.lock()?;
            self.settle_all()?;
        }
        Ok(())
    }

    /// With the lock held, whatever is in the journal has no living owner.
    fn settle_all(&self) -> anyhow::Result<()> {
        use anyhow::Context;
        for file in history::files(&self.history.journal)? {
            self.settle(&file)
                .with_context(|| format!("cannot recover the commit in {}", file.display()))?;
        }
        Ok(())
    }

    fn settle(&self, file: &Path) -> Result<()> {
        let (mut journal, commit) = match (Journal::open(file), Commit::load(file)) {
            (Ok(journal), Ok(commit)) => (journal, commit),
            // It may be whole, and hold the only copy of the old bytes.
            (Err(error), _) | (_, Err(error)) if error.raw_os_error().is_some() => {
                return Err(error.into());
            }
            // It was cut short before it described any step.
            (Ok(Journal { phase: Phase::Preparing, .. }), _) => return Ok(fs::remove_file(file)?),
            (Err(error), _) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Ok(fs::remove_file(file)?);
            }
            (Err(error), _) | (_, Err(error)) => {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let aside = file.with_file_name(format!("damaged-{name}"));
                text::warn(format_args!(
                    "an unfinished commit is damaged ({error}); it is kept as {}",
                    aside.display()
                ));
                return Ok(fs::rename(file, aside)?);
            }
        };
        let overlaps = |root: &str| {
            self.roots().any(|ours| path::is_within(ours, root) || path::is_within(root, ours))
        };
        if !commit.roots.iter().any(|root| overlaps(&root.path)) {
            return Ok(());
        }
        let plan = Plan::new(&commit);
        let only = commit.changes[0].side();
        if journal.phase == Phase::Done
            || (plan.is_one_rename()
                && plan.holds(&only.path, only)?
                && !plan.exists(&plan.steps[0].slot)?)
        {
            settle::finish(&plan, &self.history)
        } else {
            text::warn(format_args!(
                "taking back commit {} by {}, which did not finish",
                commit.id, commit.tool
            ));
            settle::roll_back(&plan, &mut journal)
        }
    }
}
