//! The real files. Nothing here follows a symlink, so a path means what the rules were checked on,
//! even if a folder is swapped for a link in between.

mod checkpoint;
mod folder;
mod platform;

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use checkpoint::checkpoint;
pub use folder::Folder;
pub use platform::{
    is_on_native_file_system, keep_extended_attributes, read_at, set_mode, set_owner,
    start_writing_back, write_at,
};

use super::fault::{Fault, Result};
use super::path;
use super::status::{Kind, Status};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Root {
    /// As cells see it.
    pub path: String,
    /// With no link in it.
    pub host: PathBuf,
}

/// Holds no handle, so a root that is moved or made anew is found where its name is.
#[derive(Debug, Clone)]
pub struct Disk {
    roots: Vec<Root>,
}

impl Disk {
    pub fn new(roots: Vec<Root>) -> Self {
        Self { roots }
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    /// The outermost root that holds `path`, and the rest of the path.
    pub fn locate<'a>(&self, path: &'a str) -> Option<(&Root, &'a str)> {
        let holding =
            self.roots.iter().filter_map(|root| Some((root, path::below(&root.path, path)?)));
        holding.min_by_key(|(root, _)| root.path.len())
    }

    pub fn folder(&self, path: &str) -> Result<Folder> {
        let (root, rest) = self.locate(path).ok_or(Fault::NotFound)?;
        Folder::open(&root.host, rest)
    }

    /// The folder that holds `path`, and its name there. A root is `.` in itself.
    pub fn holder<'a>(&self, path: &'a str) -> Result<(&'a str, &'a str)> {
        let (_, rest) = self.locate(path).ok_or(Fault::NotFound)?;
        Ok(if rest.is_empty() { (path, ".") } else { path::split(path) })
    }

    /// The same, with the folder open.
    pub fn entry<'a>(&self, path: &'a str) -> Result<(Folder, &'a str)> {
        let (holder, name) = self.holder(path)?;
        Ok((self.folder(holder)?, name))
    }

    pub fn status(&self, path: &str) -> Result<Status> {
        let (folder, name) = self.entry(path)?;
        folder.status(name)
    }

    pub fn open(&self, path: &str) -> Result<(File, Status)> {
        let (folder, name) = self.entry(path)?;
        folder.open_file(name)
    }

    pub fn read_link(&self, path: &str) -> Result<String> {
        let (folder, name) = self.entry(path)?;
        folder.read_link(name)
    }

    pub fn entries(&self, path: &str) -> Result<Vec<(String, Kind)>> {
        self.folder(path)?.entries()
    }

    /// Whether the root's file system takes `a` and `A` for one name.
    pub fn ignores_case(&self, root: &Root) -> bool {
        let swap = |c: char| {
            if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() }
        };
        let probe = || {
            let folder = self.folder(&root.path).ok()?;
            let name = folder.any_name(|name| name.contains(|c: char| c.is_ascii_alphabetic()))?;
            let other: String = name.chars().map(swap).collect();
            Some(folder.status(&other).is_ok() && folder.any_name(|name| name == other).is_none())
        };
        probe().unwrap_or(cfg!(any(windows, target_os = "macos")))
    }
}

/// Makes a file's bytes, mode and times survive a power cut.
pub fn sync(file: &File) -> Result<()> {
    checkpoint()?;
    Ok(file.sync_all()?)
}

/// Makes the names in one of toolcell's own folders survive a power cut.
pub fn sync_own_folder(folder: &Path) -> std::io::Result<()> {
    checkpoint()?;
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}
