//! Where toolcell keeps its own files.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

/// No flag or variable moves it.
pub const ADMINISTRATOR_POLICY: &str = if cfg!(windows) {
    r"C:\Program Files\toolcell\policy.toml"
} else {
    "/etc/toolcell/policy.toml"
};

/// The user's folders, by the platform's conventions. No tool can see into the last three.
#[derive(Debug, Clone)]
pub struct Places {
    pub home: PathBuf,
    /// The policy file.
    pub config: PathBuf,
    /// History, log, pending requests, installed components and tokens.
    pub state: PathBuf,
    /// Compiled code. Safe to delete.
    pub cache: PathBuf,
}

impl Places {
    pub fn find() -> Result<Self> {
        let base = etcetera::choose_base_strategy().context("cannot find the home folder")?;
        // Windows has no place for state; there it goes beside the cache, which does not roam.
        let state =
            std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let state = state.or_else(|| base.state_dir()).map(|folder| folder.join("toolcell"));
        Ok(Self {
            home: base.home_dir().to_owned(),
            config: base.config_dir().join("toolcell"),
            state: state.unwrap_or_else(|| base.cache_dir().join("toolcell-state")),
            cache: base.cache_dir().join("toolcell"),
        })
    }

    pub fn user_policy(&self) -> PathBuf {
        self.config.join("policy.toml")
    }

    pub fn compiled_code(&self) -> PathBuf {
        self.cache.join("code")
    }
}

/// Makes a folder, and any that is missing above it, for the user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A private file beside `path` that holds `bytes`, ready to take its place in one step.
pub fn draft_of(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_private_folder(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(bytes).map(|()| draft)
}

/// Writes one of toolcell's own files so that no reader sees half of it. It is not synced.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(draft_of(path, bytes)?.persist(path).map(drop)?)
}

/// Options under which a new file is for the user alone.
pub fn private_file() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "Windows inherits the folder's access list"))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
