//! The tools that write, create, move and delete whole files and folders.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use toolcell_sdk::{Result, bail, ensure, roots, tool};

use crate::names::{self, as_on_disk};
use crate::problem::{Wanted, explain, named};

/// Create a file, and any missing directories, or replace all of its content. To change part of
/// a file, use edit_file.
#[tool(access = write)]
pub fn write_file(#[path] path: String, content: String) -> Result<String> {
    ensure!(!path.ends_with('/'), "{path} names a folder. Name a file, or use create_directory.");
    let file = as_on_disk(named(&path)?);
    let written = fs::write(&file, &content).or_else(|error| match file.parent() {
        Some(folder) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| fs::write(&file, &content))
        }
        _ => Err(error),
    });
    written.map_err(explain(&file, Wanted::File))?;
    Ok(format!("Successfully wrote to {path}"))
}

/// Create a directory and any missing parents. It may already exist.
#[tool(access = write)]
pub fn create_directory(#[path] path: String) -> Result<String> {
    let folder = as_on_disk(named(&path)?);
    if !folder.is_dir() {
        fs::create_dir_all(&folder).map_err(explain(&folder, Wanted::Folder))?;
    }
    Ok(format!("Successfully created directory {path}"))
}

/// Move or rename a file or directory. Never overwrites.
#[tool(access = write)]
pub fn move_file(#[path] source: String, #[path] destination: String) -> Result<String> {
    let (from, to) = (entry(&source)?, as_on_disk(named(&destination)?));
    let moved = from.symlink_metadata().map_err(explain(&from, Wanted::Either))?;
    match to.symlink_metadata() {
        Ok(_) if only_changes_case(&from, &to) => {}
        Ok(found) if found.is_dir() => bail!(
            "{destination} already exists, as a folder. To move into it, add the new name to \
             destination."
        ),
        Ok(_) => {
            bail!("{destination} already exists. Choose another name, or delete_path it first.")
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(explain(&to, Wanted::Either)(error)),
    }
    ensure!(
        moved.is_dir() || !destination.ends_with('/'),
        "{destination} names a folder. Add the file's new name to it."
    );
    let folder = names::or_here(to.parent().unwrap_or(&to));
    ensure!(
        folder.is_dir(),
        "the folder {} does not exist. Make it with create_directory first.",
        folder.display()
    );
    fs::rename(&from, &to).map_err(|error| match error.kind() {
        ErrorKind::InvalidInput => {
            toolcell_sdk::anyhow!("{source} cannot move into itself. Choose a place outside it.")
        }
        _ => explain(&from, Wanted::Either)(error),
    })?;
    Ok(format!("Successfully moved {source} to {destination}"))
}

/// Where letter case does not count, `to` seems to exist although it is only `from`.
fn only_changes_case(from: &Path, to: &Path) -> bool {
    let (Some(folder), Some(name)) = (to.parent(), to.file_name()) else { return false };
    from.to_string_lossy().to_lowercase() == to.to_string_lossy().to_lowercase()
        && !names::names_in(folder).any(|real| *real == *name)
}

/// Delete a file, link or directory. undo_changes can bring it back.
#[tool(access = write)]
pub fn delete_path(
    #[path] path: String,
    /// Needed for a directory that is not empty
    recursive: Option<bool>,
) -> Result<String> {
    let target = entry(&path)?;
    let found = target.symlink_metadata().map_err(explain(&target, Wanted::Either))?;
    if !found.is_dir() {
        fs::remove_file(&target).map_err(explain(&target, Wanted::Either))?;
        return Ok(format!("Deleted {} {path}", if found.is_symlink() { "link" } else { "file" }));
    }
    ensure!(
        recursive == Some(true) || names::names_in(&target).next().is_none(),
        "{path} is a folder that is not empty. Pass recursive=true to delete all that it holds."
    );
    Ok(match delete_tree(target)? {
        (0, 0) => format!("Deleted directory {path}"),
        (files, folders) => {
            format!("Deleted directory {path} (files: {files}, directories: {folders})")
        }
    })
}

/// Gives the number of files and of folders that were below `top`. Links are not followed.
fn delete_tree(top: PathBuf) -> Result<(usize, usize)> {
    let (mut files, mut folders) = (0, vec![top]);
    let mut next = 0;
    while let Some(folder) = folders.get(next).cloned() {
        let entries = fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        for entry in entries.map_err(explain(&folder, Wanted::Folder))? {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else {
                fs::remove_file(&path).map_err(explain(&path, Wanted::Either))?;
                files += 1;
            }
        }
        next += 1;
    }
    for folder in folders.iter().rev() {
        fs::remove_dir(folder).map_err(explain(folder, Wanted::Folder))?;
    }
    Ok((files, folders.len() - 1))
}

/// The entry that a move or deletion takes away: a link itself even if written `link/`, and
/// never a root.
fn entry(path: &str) -> Result<PathBuf> {
    let entry: PathBuf = named(path)?.components().collect();
    ensure!(
        entry.file_name().is_some(),
        "{path:?} does not end in a name. Give the entry's own name."
    );
    let absolute = std::path::absolute(&entry)?;
    ensure!(
        !roots().iter().any(|root| absolute == Path::new(root)),
        "{path} is a root of the workspace, which has to stay. Name something inside it."
    );
    Ok(as_on_disk(&entry))
}
