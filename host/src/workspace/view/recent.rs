//! What a view last looked at. A guest's one `stat` or `open` is several looks at the same name.

use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::workspace::Status;
use crate::workspace::disk::{Disk, Folder};
use crate::workspace::fault::Result;

/// After this the disk is asked again. Any look can lose a race this short.
const TRUSTED_FOR: Duration = Duration::from_millis(1);

#[derive(Debug, Default)]
pub struct Recent {
    folder: Last<Arc<Folder>>,
    status: Last<Status>,
}

/// What was found at a path, and when the look began.
#[derive(Debug)]
struct Last<T>(Mutex<Option<(String, T, Instant)>>);

impl<T> Default for Last<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Last<T> {
    fn or_look(&self, path: &str, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let now = Instant::now();
        if let Some((known, found, then)) = &*self.0.lock()
            && known == path
            && now - *then < TRUSTED_FOR
        {
            return Ok(found.clone());
        }
        look().inspect(|found| *self.0.lock() = Some((path.to_owned(), found.clone(), now)))
    }

    fn forget(&self) {
        *self.0.lock() = None;
    }
}

impl Recent {
    /// As [`Disk::status`].
    pub fn status(&self, disk: &Disk, path: &str) -> Result<Status> {
        self.status.or_look(path, || {
            let (folder, name) = self.entry(disk, path)?;
            folder.status(name)
        })
    }

    /// As [`Disk::open`].
    pub fn open(&self, disk: &Disk, path: &str) -> Result<(File, Status)> {
        // No later status may be older than the bytes that are read.
        self.status.forget();
        let (folder, name) = self.entry(disk, path)?;
        folder.open_file(name)
    }

    fn entry<'a>(&self, disk: &Disk, path: &'a str) -> Result<(Arc<Folder>, &'a str)> {
        let (holder, name) = disk.holder(path)?;
        Ok((self.folder.or_look(holder, || disk.folder(holder).map(Arc::new))?, name))
    }

    /// Windows cannot move or delete a folder that is open.
    pub fn close(&self) {
        self.folder.forget();
        self.status.forget();
    }
}

impl Clone for Recent {
    fn clone(&self) -> Self {
        Self::default()
    }
}
