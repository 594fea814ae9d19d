//! Where servers and `toolcell approve` meet: a private folder with a file for each open request.
//!
//! `KEY.ask` holds the whole prompt. The terminal answers by renaming it to `KEY.yes` or `KEY.no`,
//! and a server uses the answer by removing that file, so each counts once among all processes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use tempfile::NamedTempFile;

use super::{LIFETIME, POLL};
use crate::places::{self, Places};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Key([u8; 32]);

impl Key {
    pub(super) fn of(value: &impl Serialize) -> Self {
        let mut hasher = io::BufWriter::new(blake3::Hasher::new());
        let hashed =
            serde_json::to_writer(&mut hasher, value).ok().and_then(|()| hasher.into_inner().ok());
        Self(*hashed.expect("hashing JSON in memory cannot fail").finalize().as_bytes())
    }

    /// Short enough to type. An answer is for the whole key.
    pub fn id(&self) -> String {
        hex::encode(&self.0[..4])
    }
}

#[derive(Debug, Clone)]
pub struct Desk {
    folder: PathBuf,
}

impl Desk {
    pub fn new(places: &Places) -> Self {
        Self { folder: places.state.join("pending-1") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn file(&self, key: &Key, state: &str) -> PathBuf {
        self.folder.join(format!("{}.{state}", hex::encode(key.0)))
    }

    pub(super) fn draft(&self) -> io::Result<NamedTempFile> {
        places::create_private_folder(&self.folder)?;
        self.open_requests();
        NamedTempFile::new_in(&self.folder)
    }

    pub(super) fn post(&self, key: &Key, prompt: NamedTempFile) -> io::Result<()> {
        Ok(prompt.persist(self.file(key, "ask")).map(drop)?)
    }

    pub fn is_posted(&self, key: &Key) -> bool {
        age_if_fresh(&self.file(key, "ask")).is_some()
    }

    pub(super) fn withdraw(&self, key: &Key) {
        for state in ["ask", "yes", "no"] {
            // At most one of them is there.
            let _ = fs::remove_file(self.file(key, state));
        }
    }

    pub(super) fn withdraw_on_drop(&self, key: Key) -> Withdraw<'_> {
        Withdraw(self, Some(key))
    }

    pub(super) fn has_answer(&self, key: &Key) -> bool {
        ["yes", "no"].iter().any(|state| age_if_fresh(&self.file(key, state)).is_some())
    }

    /// Whether the terminal said yes, if it has answered.
    pub(super) fn take_answer(&self, key: &Key) -> Option<bool> {
        let take = |state| {
            let file = self.file(key, state);
            age_if_fresh(&file).is_some() && fs::remove_file(file).is_ok()
        };
        if take("no") { Some(false) } else { take("yes").then_some(true) }
    }

    pub(super) async fn answer_to(&self, key: &Key) -> bool {
        loop {
            tokio::time::sleep(POLL).await;
            if let Some(approved) = self.take_answer(key) {
                return approved;
            }
        }
    }

    fn watch_file(&self) -> io::Result<File> {
        places::create_private_folder(&self.folder)?;
        places::private_file()
            .read(true)
            .write(true)
            .create(true)
            .open(self.folder.join("watchers"))
    }

    /// Tells servers that someone is at a terminal, for as long as the file is open.
    pub fn watch(&self) -> io::Result<File> {
        let file = self.watch_file()?;
        file.lock_shared().map(|()| file)
    }

    pub(super) fn is_watched(&self) -> bool {
        // Another server that is looking holds the lock too, but only for a moment.
        let is_locked = |_| {
            self.watch_file()
                .is_ok_and(|file| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)))
        };
        (0..3).all(is_locked)
    }

    /// The requests that await an answer, oldest first. Removes whatever has expired.
    pub fn open_requests(&self) -> Vec<Key> {
        let mut open = Vec::new();
        for path in
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            let mut key = Key([0; 32]);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            match age_if_fresh(&path) {
                Some(age)
                    if name
                        .strip_suffix(".ask")
                        .is_some_and(|hex| hex::decode_to_slice(hex, &mut key.0).is_ok()) =>
                {
                    open.push((age, key))
                }
                None if name != "watchers" => drop(fs::remove_file(&path)),
                _ => {}
            }
        }
        open.sort_by_key(|(age, _)| std::cmp::Reverse(*age));
        open.into_iter().map(|(_, key)| key).collect()
    }

    pub fn prompt(&self, key: &Key) -> io::Result<File> {
        File::open(self.file(key, "ask"))
    }

    /// Fails if the request has been answered or withdrawn, or has expired.
    pub fn answer(&self, key: &Key, approved: bool) -> io::Result<()> {
        let (asked, answered) =
            (self.file(key, "ask"), self.file(key, if approved { "yes" } else { "no" }));
        age_if_fresh(&asked).ok_or(io::ErrorKind::NotFound)?;
        File::options().write(true).open(&asked)?.set_modified(SystemTime::now())?;
        fs::rename(asked, answered)
    }
}

fn age_if_fresh(path: &Path) -> Option<std::time::Duration> {
    // A file from the future, after the clock was set back, must expire too.
    let age = fs::metadata(path)
        .ok()?
        .modified()
        .ok()?
        .elapsed()
        .unwrap_or_else(|early| early.duration());
    (age < LIFETIME).then_some(age)
}

pub(super) struct Withdraw<'a>(&'a Desk, Option<Key>);

impl Withdraw<'_> {
    pub fn disarm(mut self) {
        self.1 = None;
    }
}

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|key| self.0.withdraw(key));
    }
}
