//! The folder that a view last opened. A guest's one `stat` or `open` is several looks at the same folder.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::workspace::disk::{Disk, Folder};
use crate::workspace::fault::Result;

/// After this the folder is looked up by its name again. Any look can lose a race this short.
const TRUSTED_FOR: Duration = Duration::from_millis(1);

#[derive(Debug, Default)]
pub struct Recent(Mutex<Option<(String, Arc<Folder>, Instant)>>);

impl Recent {
    /// As [`Disk::entry`].
    pub fn entry<'a>(&self, disk: &Disk, path: &'a str) -> Result<(Arc<Folder>, &'a str)> {
        let (holder, name) = disk.holder(path)?;
        if let Some((known, folder, opened)) = &*self.0.lock()
            && known == holder
            && opened.elapsed() < TRUSTED_FOR
        {
            return Ok((folder.clone(), name));
        }
        let (opened, folder) = (Instant::now(), Arc::new(disk.folder(holder)?));
        *self.0.lock() = Some((holder.to_owned(), folder.clone(), opened));
        Ok((folder, name))
    }

    /// Windows cannot move or delete a folder that is open.
    pub fn close(&self) {
        *self.0.lock() = None;
    }
}

impl Clone for Recent {
    fn clone(&self) -> Self {
        Self::default()
    }
}
