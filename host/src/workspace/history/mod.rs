//! The user's commits, one file each: in `journal/` while one is applied, then in `history/`.

pub(super) mod record;

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use record::Commit;

use super::disk::{checkpoint, sync_own_folder};
use super::{Change, Workspace};
use crate::places::{self, Places};
use crate::text;

const KEPT_FOR: jiff::SignedDuration = jiff::SignedDuration::from_hours(7 * 24);
/// Longer than the largest commit takes. A process that holds the lock longer is stopped or stuck.
const LOCK_PATIENCE: Duration = Duration::from_secs(45);
/// Pruning lists the whole history, so a busy server does it now and then.
const PRUNE_EVERY: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct History {
    pub(super) journal: PathBuf,
    pub(super) kept: PathBuf,
    lock: PathBuf,
    /// When this process last pruned, and how many bytes it may add before it must again.
    pruned: Mutex<Option<(Instant, u64)>>,
    /// A blank record that this process made ahead of its next commit.
    spare: Mutex<Option<Arc<Blank>>>,
}

/// The file for a record. A commit may fill it while its name is still on the way to the disk.
#[derive(Debug)]
pub(super) struct Blank {
    pub path: PathBuf,
    is_synced: Mutex<bool>,
}

impl History {
    pub fn new(places: &Places) -> Self {
        let [journal, kept, lock] =
            ["journal", "history", "commit.lock"].map(|name| places.state.join(name));
        Self { journal, kept, lock, pruned: Mutex::new(None), spare: Mutex::new(None) }
    }

    /// One commit at a time among all of the user's processes, since their workspaces may overlap.
    pub(super) fn lock(&self) -> io::Result<File> {
        if !(self.journal.is_dir() && self.kept.is_dir()) {
            places::create_private_folder(&self.journal)?;
            places::create_private_folder(&self.kept)?;
            for folder in self.journal.ancestors().skip(1).take(2) {
                sync_own_folder(folder)?;
            }
        }
        let file = places::private_file().write(true).create(true).open(&self.lock)?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(io::Error::other("another toolcell process holds its lock"));
                }
                other => return other.map(|()| file).map_err(io::Error::from),
            }
        }
    }

    /// Makes an empty file in the journal. It describes no step, so whoever settles the journal simply removes it.
    pub(super) fn make_blank(&self) -> io::Result<Arc<Blank>> {
        let path = self.journal.join(file_name(jiff::Timestamp::now(), &crate::random_id::<4>()));
        checkpoint()?;
        places::private_file().write(true).create_new(true).open(&path)?;
        Ok(Arc::new(Blank { path, is_synced: Mutex::new(false) }))
    }

    /// Makes its name survive a power cut, or waits for the thread that is doing so.
    pub(super) fn sync_name(&self, blank: &Blank) -> io::Result<()> {
        let mut is_synced = blank.is_synced.lock();
        if !*is_synced {
            // The last record must be safe in the history before the journal is known to be without it.
            sync_own_folder(&self.kept)?;
            sync_own_folder(&self.journal)?;
            *is_synced = true;
        }
        Ok(())
    }

    /// Takes no lock against other processes: the worst that one can do is remove the spare.
    pub(super) fn make_spare(&self) -> io::Result<()> {
        let mut spare = self.spare.lock();
        let blank = spare.insert(self.make_blank()?).clone();
        drop(spare);
        self.sync_name(&blank)
    }

    /// The spare, if the journal holds that and nothing to settle. The caller has the lock.
    pub(super) fn take_spare(&self) -> Option<Arc<Blank>> {
        let spare = self.spare.lock().take()?;
        (files(&self.journal).ok()? == [spare.path.as_path()]).then_some(spare)
    }

    /// Moves a finished commit's record out of the journal.
    pub(super) fn keep(&self, commit: &Commit) -> io::Result<()> {
        checkpoint()?;
        fs::rename(&commit.file, self.kept.join(file_name(commit.time, &commit.id)))
    }

    /// Drops what is too old, then the oldest of the rest until they fit in `cap`. The newest always stays.
    pub(super) fn prune(&self, added: u64, cap: u64) -> io::Result<()> {
        let mut pruned = self.pruned.lock();
        if let Some((when, room)) = &mut *pruned
            && when.elapsed() < PRUNE_EVERY
            && added <= *room
        {
            *room -= added;
            return Ok(());
        }
        // Making a little more room than is needed keeps a full history from being listed at each commit.
        let (mut total, mut full) = (0, false);
        for (age, path) in files(&self.kept)?.iter().rev().enumerate() {
            let size = fs::metadata(path)?.len();
            full = full || (age > 0 && (is_expired(path) || total + size > cap - cap / 16));
            if full { fs::remove_file(path)? } else { total += size }
        }
        *pruned = Some((Instant::now(), cap.saturating_sub(total)));
        Ok(())
    }

    /// The commits that pass `wanted` by their id, newest first. One that cannot be read is reported and passed over.
    pub fn commits(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> io::Result<impl Iterator<Item = Commit>> {
        let id = |path: &Path| Some(path.file_name()?.to_str()?.split_once('-')?.1.to_owned());
        let mut paths = files(&self.kept)?;
        paths.retain(|path| !is_expired(path) && id(path).is_some_and(|id| wanted(&id)));
        let load = |path: PathBuf| {
            Commit::load(&path)
                .inspect_err(|error| {
                    text::warn(format_args!("cannot read {}: {error}", path.display()))
                })
                .ok()
        };
        Ok(paths.into_iter().rev().filter_map(load))
    }
}

impl Workspace {
    /// As [`History::commits`], for those that lie wholly in this workspace.
    pub fn commits(
        &self,
        wanted: impl Fn(&str) -> bool,
    ) -> io::Result<impl Iterator<Item = Commit>> {
        let is_ours = |commit: &Commit| {
            commit
                .changes
                .iter()
                .flat_map(Change::sides)
                .all(|side| self.disk.locate(&side.path).is_some())
        };
        Ok(self.history.commits(wanted)?.filter(is_ours))
    }
}

/// The files of a folder that may not exist, oldest first.
pub(super) fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        other => other?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| time_of(path).is_some());
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(paths)
}

/// A name that sorts by time.
fn file_name(time: jiff::Timestamp, id: &str) -> String {
    format!("{:020}-{id}", time.as_microsecond())
}

fn time_of(path: &Path) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_microsecond(path.file_name()?.to_str()?.split_once('-')?.0.parse().ok()?)
        .ok()
}

fn is_expired(path: &Path) -> bool {
    time_of(path).is_some_and(|time| jiff::Timestamp::now().duration_since(time) > KEPT_FOR)
}
