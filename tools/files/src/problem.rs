//! Turns a failed file call into an error that names the cause and what to do next.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use toolcell_sdk::attributes::{self, Kind, LINK_LOOP};
use toolcell_sdk::{Error, Result, anyhow, ensure};

use crate::names::{self, Likeness};

/// How many look-alike names an error offers. More than a few would not help to choose.
const MAX_OFFERS: usize = 5;

/// What a tool needed at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    File,
    Folder,
    Either,
}

/// Refuses an empty path, which wasi-libc would take for the working directory.
pub fn named(path: &str) -> Result<&Path> {
    ensure!(!path.is_empty(), "the path is empty. Give a name, or . for the first root.");
    Ok(Path::new(path))
}

/// Runs `read` on `path` or, if that does not exist, on the only path that looks the same.
pub fn read_at<T>(
    path: &str,
    wanted: Wanted,
    read: impl Fn(&Path) -> io::Result<T>,
) -> Result<(PathBuf, T)> {
    let mut path = named(path)?.to_owned();
    let mut outcome = read(&path);
    if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        && let Some(real) = names::only_look_alike(&path, Likeness::Visual)
    {
        outcome = read(&real);
        path = real;
    }
    let value = outcome.map_err(explain(&path, wanted))?;
    Ok((path, value))
}

/// For `map_err`. It looks at the disk again, since one errno has several causes.
pub fn explain(path: &Path, wanted: Wanted) -> impl Fn(io::Error) -> Error {
    move |error| {
        let cause = cause(path, wanted, &error);
        anyhow!("{} {cause}", names::on_one_line(&path.to_string_lossy()))
    }
}

fn cause(path: &Path, wanted: Wanted, error: &io::Error) -> String {
    let status = attributes::stat(path, true);
    let kind = status.as_ref().ok().map(|status| status.kind);
    let advice = match (kind, error.kind()) {
        (Some(Kind::Folder), _) if wanted == Wanted::File => {
            "is a folder, not a file. Name a file in it; list_directory shows them."
        }
        (Some(Kind::File), _) if wanted == Wanted::Folder => {
            "is a file, not a folder. Name a folder, or read it with read_text_file."
        }
        (Some(Kind::Other), _) => {
            "is a pipe, socket or device. Only regular files and folders open; name one of those."
        }
        (None, ErrorKind::NotFound) => return missing(path),
        (_, ErrorKind::NotADirectory) => {
            "treats a file as a folder. Check each part of the path with list_directory."
        }
        (_, ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => match status {
            Ok(status) if status.mode & 0o600 == 0o400 => {
                "is read-only. Leave it, or ask the user to make it writable."
            }
            _ => "is closed by its permissions, or its folder's. Ask the user to change them.",
        },
        (_, ErrorKind::InvalidFilename) => "is too long a name. Use a shorter one.",
        _ if error.raw_os_error() == Some(LINK_LOOP) => {
            "leads into a loop of symbolic links. Name the real file instead."
        }
        _ => return format!("cannot be used: {error}. Check the path with get_file_info."),
    };
    advice.to_owned()
}

fn missing(path: &Path) -> String {
    if path.is_symlink() {
        return "is a symbolic link to nothing. Name the real file instead.".into();
    }
    let offers = names::look_alikes(path, Likeness::Caseless);
    if offers.is_empty() {
        return "does not exist. Find the name with list_directory or search_files.".into();
    }
    let offers = offers.iter().take(MAX_OFFERS).map(|real| names::quoted(&real.to_string_lossy()));
    format!("does not exist. Did you mean {}?", offers.collect::<Vec<_>>().join(" or "))
}
