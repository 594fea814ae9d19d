//! The host's batches, as one entry after another.

use std::io;

use bindings::toolcell::tool::scan::Walk;
pub use bindings::toolcell::tool::scan::{Glob, Links, NameRule, Options, Reading, Skip, What};
use toolcell_sdk::attributes::Status;

mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "scanner",
        with: {
            "toolcell:tool/attributes@0.1.0": toolcell_sdk::bindings::toolcell::tool::attributes,
        },
    });
}

impl Skip {
    /// All that a repository's user does not want to see, or nothing.
    pub fn ignored(yes: bool) -> Self {
        Self {
            git_ignored: yes,
            without_repository: yes,
            dot_ignored: yes,
            ignored_above: yes,
            unless_start_ignored: yes,
            dot_files: false,
            git_folders: yes,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_depth: None,
            links: Links::Listed,
            with_status: false,
            skip: Skip::ignored(false),
            globs: Vec::new(),
            glob_prefix: String::new(),
            globs_override: false,
            file_names: Vec::new(),
            dropped_folders: Vec::new(),
            read: None,
        }
    }
}

pub struct Entry<'a> {
    pub what: What,
    /// The walk's prefix, then the path below its start.
    pub path: &'a str,
    /// Empty for a folder that could not be listed, whose own entry came just before.
    pub name: &'a str,
    pub depth: u32,
    /// The walk has already come upon something in this folder.
    pub known_to_hold: bool,
    pub status: Option<&'a Status>,
    pub contents: Option<&'a [u8]>,
}

impl Entry<'_> {
    /// Why the entry could not be listed, read or followed.
    pub fn problem(&self) -> Option<&'static str> {
        match self.what {
            What::NotPermitted => Some("Permission denied"),
            What::LinkBroken => Some("No such file or directory"),
            What::LinkLoop => Some("Too many levels of symbolic links"),
            What::LinkLeavesWorkspace => Some("the link leaves the workspace; not followed"),
            What::NameNotUtf8 => Some("the name is not UTF-8, so no tool can use it"),
            What::TooLarge => Some("the path is too long, or the ignore file too large"),
            What::Failed => Some("Input/output error"),
            _ => None,
        }
    }
}

pub enum Step {
    Continue,
    /// Leave out what comes next, for as long as it is deeper than this.
    SkipBelow(u32),
    Stop,
}

/// What a path below `folder` starts with.
pub fn prefix(folder: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') { folder.into() } else { format!("{folder}/") }
}

/// Visits all that is below `folder`, in path order, and counts what `options.skip` passed over.
pub fn walk<E: From<io::Error>>(
    folder: &str,
    prefix: &str,
    options: &Options,
    mut visit: impl FnMut(&Entry) -> Result<Step, E>,
) -> Result<u64, E> {
    let folder = std::path::absolute(folder)?;
    let walk = Walk::start(&folder.to_string_lossy(), options).map_err(io::Error::other)?;
    let mut path = prefix.to_owned();
    // Where the names at each depth start in `path`.
    let mut starts = vec![path.len()];
    let (mut skip_below, mut skipped) = (None, 0);
    loop {
        let batch = walk.next(skip_below);
        skipped += u64::from(batch.skipped);
        let (mut names, mut contents) = (&batch.names[..], batch.contents.iter());
        for (index, entry) in batch.entries.iter().enumerate() {
            let (what, depth) = (entry.what, entry.depth);
            let (name, later_names) = names.split_at(entry.name_length as usize);
            names = later_names;
            let contents = (what == What::FileRead).then(|| contents.next()).flatten();
            if skip_below.is_some_and(|below| depth > below) {
                continue;
            }
            starts.truncate(depth as usize);
            path.truncate(starts[depth as usize - 1]);
            path.push_str(name);
            let shown = match path.strip_suffix('/') {
                _ if path.is_empty() => ".",
                None | Some("") => &path,
                Some(folder) => folder,
            };
            let status = batch.statuses.get(index).and_then(Option::as_ref);
            let contents = contents.map(Vec::as_slice);
            let next = batch.entries.get(index + 1);
            let known_to_hold = next.is_some_and(|next| next.depth > depth && next.name_length > 0);
            let entry = Entry { what, path: shown, name, depth, known_to_hold, status, contents };
            skip_below = match visit(&entry)? {
                Step::Continue => None,
                Step::SkipBelow(depth) => Some(depth),
                Step::Stop => return Ok(skipped),
            };
            if what == What::Folder {
                path.push('/');
                starts.push(path.len());
            }
        }
        if batch.last {
            return Ok(skipped);
        }
    }
}
