//! Ignore files, with ripgrep's precedence. They are read through the view, at every walk.

use std::io::Read;
use std::sync::{Arc, OnceLock};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Skip, What};
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::{Follow, Kind, View, path};

/// In bytes. Far above any real ignore file; a cloned repository chooses the size.
pub const MAX_IGNORE_FILE: u64 = 1 << 20;

/// The strongest first: a rule in one of these beats any rule in a later one, however near.
const FILES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git/info/exclude"];

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Verdict {
    #[default]
    Unnamed,
    Ignored,
    /// By a line with `!`.
    Kept,
}

/// The rules in force in a folder.
#[derive(Clone, Default)]
pub struct Ignores {
    /// The nearest last.
    files: Arc<[Arc<File>]>,
    in_repository: bool,
    /// The same for two sets of rules only if they give the same verdicts.
    pub key: [u8; 32],
}

struct File {
    /// An index into [`FILES`].
    rank: usize,
    folder: String,
    text: Vec<u8>,
    /// A walk that remembers its verdicts never needs this.
    compiled: OnceLock<Gitignore>,
}

fn is_gits(rank: usize) -> bool {
    FILES[rank].starts_with(".git")
}

/// The rules that the folders above `start` lay down. Turns ignore files off in `skip` if they
/// are not to be obeyed there.
pub fn above(view: &View, start: &str, skip: &mut Skip) -> Ignores {
    if !skip.git_ignored && !skip.dot_ignored {
        return Ignores::default();
    }
    let root = view.workspace().disk.locate(start).map(|(root, _)| root);
    // All that is learnt about the outside is whether the workspace lies in a repository.
    let mut outside = root.iter().flat_map(|root| root.host.ancestors().skip(1));
    let in_repository = skip.without_repository || outside.any(|at| at.join(".git").exists());
    let mut ignores = Ignores { in_repository, ..Ignores::default() };

    let mut folder = root.map_or(path::parent(start), |root| &root.path).to_owned();
    for name in path::names(path::below(&folder.clone(), start).unwrap_or_default()) {
        let exists = |name: &str| view.enter(&path::join(&folder, name), Follow::No).is_ok();
        ignores = ignores.inside(view, skip, &folder, &folder, exists, |_, _| {});
        folder = path::join(&folder, name);
        let ignored = || name == ".git" || ignores.verdict(&folder, true) == Verdict::Ignored;
        if skip.unless_start_ignored && ignored() {
            (skip.git_ignored, skip.dot_ignored) = (false, false);
            return Ignores::default();
        }
    }
    if skip.ignored_above { ignores } else { Ignores::of(Vec::new(), ignores.in_repository) }
}

impl Ignores {
    fn of(files: Vec<Arc<File>>, in_repository: bool) -> Self {
        let mut key = blake3::Hasher::new();
        for file in &files {
            for part in [FILES[file.rank].as_bytes(), file.folder.as_bytes(), &file.text] {
                key.update(&part.len().to_le_bytes()).update(part);
            }
        }
        Self { files: files.into(), in_repository, key: key.finalize().into() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The rules in a folder just below: `real` is its place, and `shown` the way that led there.
    pub fn inside(
        &self,
        view: &View,
        skip: &Skip,
        real: &str,
        shown: &str,
        has: impl Fn(&str) -> bool,
        mut unreadable: impl FnMut(&'static str, What),
    ) -> Self {
        let is_repository = skip.git_ignored && has(".git");
        let in_repository = self.in_repository || is_repository;
        let mut own = Vec::new();
        for (rank, name) in FILES.into_iter().enumerate() {
            let obeyed =
                if is_gits(rank) { skip.git_ignored && in_repository } else { skip.dot_ignored };
            if !obeyed || !path::names(name).next().is_some_and(&has) {
                continue;
            }
            match read(view, &path::join(real, name)).optional() {
                Ok(Some(Ok(text))) => {
                    let (folder, compiled) = (shown.to_owned(), OnceLock::new());
                    own.push(Arc::new(File { rank, folder, text, compiled }));
                }
                Ok(None) | Err(Fault::Refused(_)) => {}
                Ok(Some(Err(what))) => unreadable(name, what),
                Err(fault) => unreadable(name, fault.into()),
            }
        }
        if own.is_empty() && !is_repository {
            return self.clone();
        }
        // One repository's rules do not reach into another.
        let outer = self.files.iter().filter(|file| !(is_repository && is_gits(file.rank)));
        let mut files: Vec<_> = outer.cloned().chain(own).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.rank));
        Self::of(files, in_repository)
    }

    pub fn verdict(&self, shown: &str, folder: bool) -> Verdict {
        let decide = |file: &Arc<File>| {
            let rules = file.compiled.get_or_init(|| compile(&file.text));
            match rules.matched(path::below(&file.folder, shown)?, folder) {
                Match::None => None,
                Match::Ignore(_) => Some(Verdict::Ignored),
                Match::Whitelist(_) => Some(Verdict::Kept),
            }
        };
        self.files.iter().rev().find_map(decide).unwrap_or_default()
    }
}

fn read(view: &View, typed: &str) -> Result<Result<Vec<u8>, What>> {
    let (tree, path, status) = view.enter(typed, Follow::Yes)?;
    if status.kind != Kind::File {
        return Err(Fault::NotFound);
    }
    let mut text = Vec::with_capacity(status.size.min(MAX_IGNORE_FILE) as usize + 1);
    tree.open(&path)?.reader().take(MAX_IGNORE_FILE + 1).read_to_end(&mut text)?;
    Ok(if text.len() as u64 > MAX_IGNORE_FILE { Err(What::TooLarge) } else { Ok(text) })
}

/// As in git, a line that is no valid glob matches nothing.
fn compile(text: &[u8]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in String::from_utf8_lossy(text).trim_start_matches('\u{feff}').lines() {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
