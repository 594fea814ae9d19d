//! Stands in for the host outside a cell, so that `cargo test` can call tools as plain functions.
//!
//! Nothing is confined or staged here: a tool under test works on the real disk. Each thread, and
//! so each test, has settings of its own.

use std::cell::{Cell, RefCell};
use std::fs;
use std::io::{self, ErrorKind};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::attributes::{Instant, Kind, Status};
use crate::bindings::toolcell::tool::attributes::Problem;

/// The host's default, in characters.
const DEFAULT_TEXT_LIMIT: u32 = 40_000;

/// One call of [`progress`](crate::progress).
#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

thread_local! {
    static ROOTS: RefCell<Vec<String>> = RefCell::new(
        std::env::current_dir().iter().map(|folder| folder.display().to_string()).collect(),
    );
    static TEXT_LIMIT: Cell<u32> = const { Cell::new(DEFAULT_TEXT_LIMIT) };
    static REPORTS: RefCell<Vec<Progress>> = const { RefCell::new(Vec::new()) };
}

/// Sets what [`roots`](crate::roots) gives, in place of the current folder.
pub fn set_roots(roots: Vec<String>) {
    ROOTS.set(roots);
}

/// Sets what [`text_limit`](crate::text_limit) gives.
pub fn set_text_limit(characters: u32) {
    TEXT_LIMIT.set(characters);
}

/// The progress reported since this was last called.
pub fn take_progress() -> Vec<Progress> {
    REPORTS.take()
}

pub(crate) fn roots() -> Vec<String> {
    ROOTS.with_borrow(Vec::clone)
}

pub(crate) fn text_limit() -> u32 {
    TEXT_LIMIT.get()
}

pub(crate) fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    let report = Progress { done, total, message: message.map(Into::into) };
    REPORTS.with_borrow_mut(|reports| reports.push(report));
}

pub(crate) fn stat(path: &str, follow: bool) -> Result<Status, Problem> {
    let found = if follow { fs::metadata(path) } else { fs::symlink_metadata(path) };
    let found = found.map_err(problem)?;
    let kind = match found.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link,
        _ => Kind::Other,
    };
    #[cfg(unix)]
    let (mode, user, group, links) = {
        use std::os::unix::fs::MetadataExt;
        (found.mode() & 0o7777, found.uid(), found.gid(), found.nlink())
    };
    #[cfg(not(unix))]
    let (mode, user, group, links) =
        (if found.permissions().readonly() { 0o444 } else { 0o666 }, 0, 0, 1);
    let modified = instant(found.modified()).unwrap_or_default();
    Ok(Status {
        kind,
        size: found.len(),
        mode,
        user,
        group,
        links,
        created: instant(found.created()),
        modified,
        accessed: instant(found.accessed()).unwrap_or(modified),
        changed: modified,
    })
}

pub(crate) fn set_mode(path: &str, mode: u32) -> Result<(), Problem> {
    let mut permissions = fs::metadata(path).map_err(problem)?.permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(not(unix))]
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions).map_err(problem)
}

fn instant(time: io::Result<SystemTime>) -> Option<Instant> {
    time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}

fn problem(error: io::Error) -> Problem {
    match error.kind() {
        ErrorKind::NotFound => Problem::NotFound,
        ErrorKind::NotADirectory => Problem::NotAFolder,
        ErrorKind::PermissionDenied => Problem::NotPermitted,
        _ => Problem::Other,
    }
}

pub(crate) fn list(folder: &std::path::Path) -> io::Result<Vec<(String, Kind)>> {
    let describe = |entry: fs::DirEntry| {
        let kind = crate::attributes::stat(entry.path(), false)?.kind;
        Ok((entry.file_name().to_string_lossy().into_owned(), kind))
    };
    let mut entries =
        fs::read_dir(folder)?.map(|it| describe(it?)).collect::<io::Result<Vec<_>>>()?;
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}
