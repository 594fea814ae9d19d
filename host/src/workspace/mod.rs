//! The only code that opens workspace paths: the view, scans, commits and their history.

mod change;
mod commit;
mod diff;
mod disk;
mod fault;
mod history;
pub mod path;
pub mod scan;
mod status;
mod view;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use change::{Change, Changes, Side};
pub use commit::{Author, Committed};
pub use diff::Described;
pub use fault::Fault;
pub use history::{Commit, History};
pub use status::{Instant, Kind, Status, now};
pub use view::{Access, Follow, OpenFile, OpenOptions, Opened, View};

use crate::places::Places;
use crate::policy::{self, Layer, Limits, PathRules, Policy, Rule, fold};
use disk::{Disk, Root};
use fault::Optional;

/// The policy file that a workspace may hold.
const POLICY_NAME: &str = ".toolcell.toml";
/// Far above any real policy; a cloned repository chooses this file's size.
const MAX_POLICY_BYTES: u64 = 1 << 20;

/// Whether serving `folder` would hand over everything that the user has.
pub fn is_too_wide(folder: &Path, places: &Places) -> bool {
    let folder = real_path(folder);
    folder.parent().is_none() || real_path(&places.home).starts_with(folder)
}

/// The folders that tools work in, and the rules on their paths.
#[derive(Debug)]
pub struct Workspace {
    disk: Disk,
    /// A root as it was named, where that goes through a link, and the root itself.
    aliases: Vec<(String, String)>,
    /// The roots whose file system ignores letter case.
    caseless: Vec<String>,
    rules: PathRules,
    /// toolcell's own files that lie in the workspace, folded.
    own: Vec<String>,
    limits: Limits,
    /// The size of the whole history, which other workspaces share.
    history_cap: u64,
    /// Where large staged files wait.
    spool_folder: PathBuf,
    history: History,
    remembered: scan::Memory,
}

impl Workspace {
    /// Gives back `policy` with the floors that the folders hold.
    pub fn open(
        folders: &[PathBuf],
        mut policy: Policy,
        places: &Places,
    ) -> Result<(Self, Policy)> {
        let (mut roots, mut aliases) = (Vec::new(), Vec::new());
        for folder in folders {
            let named = std::path::absolute(expand_home(folder, &places.home))?;
            let host = dunce::canonicalize(&named)
                .with_context(|| format!("cannot open the folder {}", folder.display()))?;
            ensure!(host.is_dir(), "{} is not a folder", folder.display());
            let path = path::from_host(&host)
                .with_context(|| format!("the name {} is not UTF-8", host.display()))?;
            let alias = path::from_host(&named.components().collect::<PathBuf>());
            aliases.extend(
                alias
                    .filter(|alias| *alias != path && !path::is_within(alias, &path))
                    .map(|alias| (alias, path.clone())),
            );
            let root = Root { path, host };
            if !roots.contains(&root) {
                roots.push(root);
            }
        }
        let disk = Disk::new(roots);
        // Inside a root the link itself is there to follow, under the rules.
        aliases.retain(|(alias, _)| disk.locate(alias).is_none());

        // A policy file is often a link into a repository of dotfiles.
        let own = [&places.config, &places.state, &places.cache].map(PathBuf::as_path).into_iter();
        let own = own
            .chain(policy.files().map(|file| Path::new(&file.name)))
            .filter(|path| *path != Path::new(""));
        let own =
            own.flat_map(|own| [std::path::absolute(own).ok(), Some(real_path(own))]).flatten();
        let mut own: Vec<_> =
            own.filter_map(|own| Some(fold(&path::from_host(&own)?).into_owned())).collect();
        if let Some(root) = disk
            .roots()
            .iter()
            .find(|root| own.iter().any(|own| path::is_within(own, &fold(&root.path))))
        {
            bail!(
                "{} is one of toolcell's own folders, which no tool may see",
                root.host.display()
            );
        }
        own.retain(|own| disk.roots().iter().any(|root| path::is_within(&fold(&root.path), own)));

        for root in disk.roots() {
            policy = policy.with_floor(read_policy(&disk, root)?.into());
        }
        let limits = policy.limits();
        let workspace = Self {
            caseless: disk
                .roots()
                .iter()
                .filter(|root| disk.ignores_case(root))
                .map(|root| root.path.clone())
                .collect(),
            rules: policy.path_rules()?,
            spool_folder: places.state.clone(),
            history: History::new(places),
            history_cap: policy.machine_limits().history_bytes(),
            remembered: scan::Memory::default(),
            disk,
            aliases,
            own,
            limits,
        };
        Ok((workspace, policy))
    }

    /// The first is the working folder.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.disk.roots().iter().map(|root| root.path.as_str())
    }

    /// The roots, and the other names that they were given by.
    pub fn entrances(&self) -> impl Iterator<Item = &str> {
        self.roots().chain(self.aliases.iter().map(|(alias, _)| alias.as_str()))
    }

    pub fn working_folder(&self) -> &str {
        self.roots().next().unwrap_or("/")
    }

    /// `path` as a person reads it: relative to the working folder if it is in there.
    pub fn display<'a>(&self, path: &'a str) -> &'a str {
        match path::below(self.working_folder(), path) {
            Some("") => ".",
            rest => rest.unwrap_or(path),
        }
    }

    /// The rule that hides `path`. `folder` is true for anything but a regular file.
    pub fn hidden(&self, path: &str, folder: bool) -> Option<Rule> {
        if self.is_own(path) || path::names(&fold(path)).any(commit::is_slot_name) {
            return Some(Rule::new(Layer::Sandbox, "toolcell's own files"));
        }
        self.relative(path).find_map(|relative| self.rules.hidden(relative, folder))
    }

    /// As [`Self::hidden`], and quicker, for an entry of a folder that is not hidden.
    fn hides_entry(&self, folder: &str, name: &str, kind: Kind) -> bool {
        let folded = fold(name);
        let by_its_path = || {
            let path = path::join(folder, name);
            let hides = |relative| self.rules.hides_entry(relative, kind != Kind::File);
            self.is_own(&path) || self.relative(&path).any(hides)
        };
        commit::is_slot_name(&folded)
            || ((!self.own.is_empty() || self.rules.may_hide(&folded)) && by_its_path())
    }

    pub fn protected(&self, path: &str, folder: bool) -> Option<Rule> {
        self.relative(path).find_map(|relative| self.rules.protected(relative, folder))
    }

    /// `path` below each root that holds it; roots may nest.
    fn relative<'a>(&self, path: &'a str) -> impl Iterator<Item = &'a str> {
        self.roots().filter_map(move |root| path::below(root, path))
    }

    fn is_own(&self, path: &str) -> bool {
        self.own.iter().any(|own| path::is_within(own, &fold(path)))
    }

    fn ignores_case(&self, path: &str) -> bool {
        self.caseless.iter().any(|root| path::is_within(root, path))
    }

    /// The same for all spellings of `name` that the file system at `path` takes for one.
    fn key<'a>(&self, path: &str, name: &'a str) -> Cow<'a, str> {
        if self.ignores_case(path) { fold(name) } else { name.into() }
    }
}

fn read_policy(disk: &Disk, root: &Root) -> Result<policy::File> {
    let (path, name) =
        (path::join(&root.path, POLICY_NAME), root.host.join(POLICY_NAME).display().to_string());
    let mut text = String::new();
    if let Some(status) =
        disk.status(&path).optional().with_context(|| format!("cannot read {name}"))?
    {
        ensure!(status.kind == Kind::File, "{name} must be a regular file");
        ensure!(status.size <= MAX_POLICY_BYTES, "{name} is larger than {MAX_POLICY_BYTES} bytes");
        let read = disk.open(&path).and_then(|(mut file, _)| Ok(file.read_to_string(&mut text)?));
        read.with_context(|| format!("cannot read {name}"))?;
    }
    policy::File::parse(Layer::Workspace, &name, &text)
}

/// Hosts start a server with no shell to do this.
pub fn expand_home(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| home.join(rest))
}

/// `path` with no link in it, whether or not its end exists yet.
fn real_path(path: &Path) -> PathBuf {
    let resolve =
        |known: &Path| Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned()).components().collect()
}
