//! Changes a file that belongs to the user and to another program, or leaves it alone.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use toml_edit::DocumentMut;

use super::document;
use crate::places;

/// Puts `after` in the place of `before`, which is nothing for a new file, in one step.
pub fn replace(path: &Path, before: Option<&str>, after: &str) -> Result<()> {
    // A file that is a link into a repository of dotfiles must stay a link.
    let target = if path.is_symlink() { dunce::canonicalize(path)? } else { path.to_owned() };
    let new = places::draft_of(&target, after.as_bytes())?;
    if before.is_some() {
        let old = fs::metadata(&target)?;
        ensure!(!old.permissions().readonly(), "it is read-only");
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt as _, fchown};
            fchown(new.as_file(), Some(old.uid()), Some(old.gid()))
                .context("cannot keep its owner")?;
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    ensure_unchanged(&target, before)?;
    new.persist(&target)?;
    Ok(())
}

/// A running host saves its own file whenever it likes.
pub fn ensure_unchanged(path: &Path, before: Option<&str>) -> Result<()> {
    let unchanged = document::read(path)?.as_deref() == before;
    ensure!(unchanged, "another program has just changed it; run the command again");
    Ok(())
}

/// The line ending that `text` uses.
pub fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Edits TOML, keeping its comments, its byte order mark and its kind of line ending.
pub fn edit_toml(text: &str, edit: impl FnOnce(&mut DocumentMut)) -> Result<String> {
    let body = text.trim_start_matches('\u{feff}');
    // The parser's own error would quote the line, which may hold a secret.
    let mut toml = body.parse::<DocumentMut>().ok().context("it is not valid TOML")?;
    edit(&mut toml);
    let edited = toml.to_string().replace("\r\n", "\n").replace('\n', newline(text));
    Ok([&text[..text.len() - body.len()], &edited].concat())
}
