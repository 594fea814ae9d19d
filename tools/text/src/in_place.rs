//! Replacing a file's content.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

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
        let Self { path, backup, content } = self;
        let backup = backup.filter(|backup| *backup != path);
        let edited = if Path::new(&path).is_symlink() {
            replace_link(&path, backup, &content)
        } else {
            backup.map_or(Ok(()), |backup| copy(&path, &backup))?;
            fs::write(&path, content)
        };
        edited.context(format_args!("couldn't edit {path}"))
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

/// As with GNU's tools, a file takes the link's place, and the link's target stays as it was.
fn replace_link(path: &str, backup: Option<String>, content: &[u8]) -> io::Result<()> {
    let mode = attributes::stat(path, true)?.mode;
    backup.map_or_else(|| fs::remove_file(path), |backup| fs::rename(path, backup))?;
    fs::write(path, content)?;
    attributes::set_mode(path, mode)
}

/// Copies a file with its mode, which WASI's own copy would lose.
pub fn copy(from: &str, to: &str) -> Result {
    fs::write(to, fs::read(from).context(from)?).context(to)?;
    attributes::set_mode(to, attributes::stat(from, true)?.mode).context(to)
}
