//! Replacing a file's content.

use std::fs;
use std::io::{self, Write};

use toolcell_sdk::attributes;
use utility::{Context, Result};

/// New content for a file that is still being read. It goes into the same file at the end, so the
/// mode stays, and an error on the way changes nothing.
pub struct InPlace {
    path: String,
    backup: Option<String>,
    content: Vec<u8>,
}

impl InPlace {
    pub fn new(path: &str, backup: Option<String>) -> Self {
        Self { path: path.to_owned(), backup, content: Vec::new() }
    }

    pub fn finish(self) -> Result {
        if let Some(backup) = self.backup.filter(|backup| *backup != self.path) {
            copy(&self.path, &backup)?;
        }
        fs::write(&self.path, self.content).context(format_args!("couldn't edit {}", self.path))
    }
}

impl Write for InPlace {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.content.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Copies a file with its mode, which WASI's own copy would lose.
pub fn copy(from: &str, to: &str) -> Result {
    fs::write(to, fs::read(from).context(from)?).context(to)?;
    attributes::set_mode(to, attributes::stat(from, true)?.mode).context(to)
}
