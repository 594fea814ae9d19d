//! The utilities that need modes, owners or link counts, which WASI does not have.

mod cp;
mod du;
mod ls;
mod modes;
mod show;
mod stat;

use std::io;

use toolcell_sdk::attributes;

pub use cp::Cp;
pub use du::Du;
pub use ls::Ls;
pub use modes::{Chmod, Mkdir};
pub use stat::Stat;

/// The usual one. A cell has none of its own.
const UMASK: u32 = 0o022;

/// The names in a folder, in byte order.
fn names_in(folder: &str) -> io::Result<Vec<String>> {
    Ok(attributes::list(folder)?.into_iter().map(|(name, _)| name).collect())
}

fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// Makes a folder and those above it, and calls `made` for each that is new.
fn make_folders(path: &str, made: &mut dyn FnMut(&str) -> io::Result<()>) -> io::Result<()> {
    if std::fs::metadata(path).is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    if let Some((parent, _)) = path.trim_end_matches('/').rsplit_once('/')
        && !parent.is_empty()
    {
        make_folders(parent, made)?;
    }
    match std::fs::create_dir(path) {
        Ok(()) => made(path),
        // As for `new/..`, which is there once `new` is.
        Err(_) if std::fs::metadata(path).is_ok_and(|found| found.is_dir()) => Ok(()),
        Err(error) => Err(error),
    }
}
