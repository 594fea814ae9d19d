//! Takes a recorded commit's steps, forward.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};

use super::plan::{Plan, Step};
use crate::workspace::change::{Change, Changes, Side, buffered};
use crate::workspace::disk::{self, checkpoint};
use crate::workspace::fault::{Fault, Result};
use crate::workspace::history::Blank;
use crate::workspace::history::record::{Journal, Phase};
use crate::workspace::status::{Kind, Status, system_time};

/// How many new files are open at once, waiting to share one sync.
const SYNC_BATCH: usize = 32;
/// A file this small is written in so short a time that its slot need not wait for the record.
const SHARED_WAIT_BYTES: u64 = 256 << 10;

/// A fault, and the path that met it.
pub type Failure = (String, Fault);

pub struct Applier<'a> {
    pub plan: &'a Plan<'a>,
    pub journal: &'a mut Journal,
    pub blank: &'a Blank,
    pub changes: &'a Changes,
    /// The old entries as they were when their bytes were checked.
    pub checked: HashMap<String, Status>,
}

impl Applier<'_> {
    /// Returns once the commit stands and would survive a power cut. A commit of one file may
    /// give the file that it replaced, still open.
    pub fn apply(mut self) -> Result<Option<File>, Failure> {
        let plan = self.plan;
        let first = plan.steps.first().map_or("", |step| step.change.path());

        let mut replaced = None;
        match &plan.steps[..] {
            [only] if plan.is_one_rename() && only.change.side().size <= SHARED_WAIT_BYTES => {
                replaced = self.prepare_beside_record(only).map_err(at(first))?;
            }
            steps => {
                // A slot that no record names would stay for good.
                self.sync_record().map_err(at(first))?;
                each_synced(steps.iter(), |step| self.prepare(step))?;
            }
        }

        let leaving = plan.leaving();
        if !leaving.is_empty() {
            self.enter(Phase::Detaching).map_err(at(first))?;
        }
        for (step, before) in leaving {
            self.detach(step, before).map_err(at(&before.path))?;
        }
        self.enter(Phase::Attaching).map_err(at(first))?;
        for step in &plan.steps {
            self.attach(step).map_err(at(step.change.path()))?;
        }
        // Last, and from the leaves, since a folder's new mode may shut it.
        each_synced(plan.steps.iter().rev(), |step| self.adjust(step.change))?;
        self.enter(Phase::Done).map_err(at(first))?;
        Ok(replaced)
    }

    /// Sends the record and one small file to the disk together. Gives the file that it will replace.
    fn prepare_beside_record(&self, step: &Step<'_>) -> Result<Option<File>> {
        disk::start_writing_back(&self.journal.file);
        let replaced = self.open_replaced(step)?;
        let file = self.write(step, replaced.as_ref())?;
        self.sync_record()?;
        disk::sync(&file)?;
        // Elsewhere an open file may stop the rename, or stay in sight under a name such as `.nfs01`.
        Ok(replaced.filter(|file| disk::is_on_native_file_system(file)))
    }

    fn sync_record(&self) -> Result<()> {
        self.changes.workspace.history.sync_name(self.blank)?;
        Ok(self.journal.sync()?)
    }

    fn enter(&mut self, phase: Phase) -> Result<()> {
        let ordered = !self.plan.is_one_rename();
        if ordered || phase == Phase::Done {
            self.plan.sync_folders()?;
        }
        self.journal.enter(phase)?;
        Ok(if ordered { self.journal.sync() } else { Ok(()) }?)
    }

    /// Makes a new entry in its slot. Gives a file that is still to be synced.
    fn prepare(&self, step: &Step<'_>) -> Result<Option<File>> {
        let (Change::Create { after } | Change::Rewrite { after, .. }) = step.change else {
            return Ok(None);
        };
        let (folder, name) = self.plan.disk.entry(&step.slot)?;
        match (&after.target, after.kind) {
            (Some(target), _) => folder.create_link(name, target).map(|()| None),
            (_, Kind::Folder) => folder.create_folder(name).map(|()| None),
            _ => self.write(step, self.open_replaced(step)?.as_ref()).map(Some),
        }
    }

    fn open_replaced(&self, step: &Step<'_>) -> Result<Option<File>> {
        step.change.before().map(|before| Ok(self.plan.disk.open(&before.path)?.0)).transpose()
    }

    fn write(&self, step: &Step<'_>, replaced: Option<&File>) -> Result<File> {
        let after = step.change.side();
        write_slot(self.plan, &step.slot, after, self.changes.content(after)?, replaced)
    }

    fn detach(&self, step: &Step<'_>, before: &Side) -> Result<()> {
        self.check_untouched(&before.path, before)?;
        let deletes_folder =
            before.kind == Kind::Folder && matches!(step.change, Change::Delete { .. });
        if deletes_folder && !self.plan.disk.entries(&before.path)?.is_empty() {
            return Err(Fault::NotEmpty);
        }
        self.plan.rename(&before.path, &step.slot)
    }

    fn attach(&self, step: &Step<'_>) -> Result<()> {
        match step.change {
            Change::Create { after } | Change::Move { after, .. } => {
                self.plan.rename(&step.slot, &after.path)
            }
            Change::Rewrite { before, after } => {
                self.check_untouched(&after.path, before)?;
                self.plan.rename_over(&step.slot, &after.path)
            }
            Change::Delete { .. } | Change::Adjust { .. } => Ok(()),
        }
    }

    fn adjust(&self, change: &Change) -> Result<Option<File>> {
        match change {
            Change::Adjust { after, .. } => self.plan.adjust(&after.path, after),
            // An ordinary new folder keeps what it inherits from the one above.
            Change::Create { after }
                if after.kind == Kind::Folder && after.mode != Status::new(Kind::Folder).mode =>
            {
                self.plan.adjust(&after.path, after)
            }
            _ => Ok(None),
        }
    }

    /// The last look before an entry is replaced, as late as it can be.
    fn check_untouched(&self, path: &str, before: &Side) -> Result<()> {
        let now = self.plan.disk.status(path)?;
        // The commit's own renames change the status of a file that they move, or that shares its inode.
        let unchanged =
            self.checked.get(&before.path).is_some_and(|checked| now.is_unchanged(checked));
        if unchanged || self.plan.holds(path, before)? { Ok(()) } else { Err(Fault::Exists) }
    }
}

fn at(path: &str) -> impl FnOnce(Fault) -> Failure {
    move |fault| (path.to_owned(), fault)
}

/// Takes each step, and syncs the files that they give.
fn each_synced<'a>(
    steps: impl Iterator<Item = &'a Step<'a>>,
    take: impl Fn(&Step<'_>) -> Result<Option<File>>,
) -> Result<(), Failure> {
    for batch in steps.collect::<Vec<_>>().chunks(SYNC_BATCH) {
        let mut files = Vec::new();
        for step in batch {
            let path = step.change.path();
            files.extend(take(step).map_err(at(path))?.map(|file| (path, file)));
        }
        for (path, file) in files {
            disk::sync(&file).map_err(at(path))?;
        }
    }
    Ok(())
}

/// Writes a file into a slot, as `side` describes it and with what else the file that it replaces has.
pub fn write_slot(
    plan: &Plan<'_>,
    slot: &str,
    side: &Side,
    bytes: impl Read,
    replaced: Option<&File>,
) -> Result<File> {
    let (folder, name) = plan.disk.entry(slot)?;
    // An ordinary new file gets what its folder gives, as any program's would.
    let is_ordinary = replaced.is_none() && side.mode == Status::new(Kind::File).mode;
    let mut file = folder.create_file(name, if is_ordinary { 0o666 } else { 0o600 })?;
    checkpoint()?;
    io::copy(&mut buffered(bytes), &mut file)?;
    let owned = side.owner.map_or(Ok(()), |owner| disk::set_owner(&file, owner));
    // A replacement must not change hands. A deleted file is better back with a new owner than not at all.
    if let Some(replaced) = replaced {
        owned.map_err(|error| {
            Fault::Io(io::Error::other(format!("its owner could not be kept ({error})")))
        })?;
        disk::keep_extended_attributes(replaced, &file);
    }
    if !is_ordinary {
        checkpoint()?;
        disk::set_mode(&file, side.mode)?;
    }
    side.modified.map_or(Ok(()), |time| file.set_modified(system_time(time)))?;
    disk::start_writing_back(&file);
    Ok(file)
}
