//! One call's private, copy-on-write view of the workspace. Every file access goes through here.

mod content;
mod file;
mod recent;
mod resolve;
mod revert;
mod seal;
mod stage;
mod tree;
mod write;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use parking_lot::Mutex;

pub use file::OpenFile;
pub use resolve::Follow;
pub(super) use tree::{Spot, Tree};

use super::fault::{Fault, Result};
use super::status::{Kind, Status};
use super::{Workspace, path};
use crate::policy::{Layer, Rule};
use crate::refusal::{Refusal, Word};
use content::Spool;
use file::Inode;
use resolve::{Resolved, Zone};
use tree::Node;

/// The folders that a shell has to itself.
const SCRATCH: [&str; 2] = ["/tmp", "/dev"];
const NULL: &str = "/dev/null";
/// Each may be a real descriptor, and all calls share the process's few thousand.
const MAX_OPEN_FILES: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    /// With the rule that forbids writing.
    Read(Rule),
    Write,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct OpenOptions {
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    /// Fail unless it is a folder.
    pub folder: bool,
}

#[derive(Debug)]
pub enum Opened {
    File(OpenFile),
    /// Its path, with no link in it.
    Folder(String),
}

/// Its methods take absolute paths as a tool typed them.
#[derive(Debug)]
pub struct View {
    tree: Arc<Tree>,
    access: Access,
    has_scratch: bool,
    spool: Arc<Mutex<Spool>>,
    /// The disk's files as the call first saw them, so that it cannot write over a later edit.
    seen: HashMap<String, Arc<Inode>>,
    /// The disk's entries that the call has removed or moved.
    vacated: BTreeMap<String, Status>,
    /// The real names in folders that ignore letter case, by their folded names.
    spellings: HashMap<String, HashMap<String, String>>,
    /// How many nodes the tree has.
    nodes: u64,
    /// The size on the disk of all that it has ever had a node for.
    touched_bytes: u64,
    max_paths: u64,
    made: u64,
    open_files: Arc<()>,
    undoes: Vec<String>,
    stumbled_on: Option<Refusal>,
}

impl View {
    pub fn new(workspace: Arc<Workspace>, access: Access) -> Self {
        let spool = Spool::new(workspace.spool_folder.clone(), workspace.limits.staged_bytes());
        Self {
            max_paths: workspace.limits.staged_paths,
            tree: Arc::new(Tree::new(workspace)),
            access,
            has_scratch: false,
            spool: Arc::new(Mutex::new(spool)),
            seen: HashMap::new(),
            vacated: BTreeMap::new(),
            spellings: HashMap::new(),
            nodes: 0,
            touched_bytes: 0,
            made: 0,
            open_files: Arc::new(()),
            undoes: Vec::new(),
            stumbled_on: None,
        }
    }

    /// Adds a `/tmp` and a `/dev`, with `/dev/null`, that vanish with the call.
    pub fn with_scratch(mut self) -> Self {
        self.has_scratch = true;
        for folder in SCRATCH {
            if self.workspace().disk.locate(folder).is_none() {
                let top = Node::new(folder, None, self.new_inode(Kind::Folder));
                Arc::make_mut(&mut self.tree).tops.push(top);
            }
        }
        self
    }

    /// The view as it is now, for any thread to resolve and list paths in.
    pub(super) fn frozen(&self) -> Self {
        let empty = Self::new(self.workspace().clone(), self.access.clone());
        Self { tree: self.tree.clone(), has_scratch: self.has_scratch, ..empty }
    }

    /// Closes the folder that it last looked in, before a wait in which someone may move that.
    pub fn let_go(&self) {
        self.tree.recent.close();
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.tree.workspace
    }

    /// The refusal that reading `typed` would meet, or else the rule that would stop a write.
    pub fn explain(&self, typed: &str) -> Result<Option<Rule>, Refusal> {
        let place = self.check_argument(typed)?;
        let checked = match self.resolve(typed, Follow::Yes) {
            Ok(resolved) => self.check_writable(
                &resolved,
                resolved.status.map_or(Kind::File, |status| status.kind),
            ),
            Err(Fault::Refused(refusal)) => return Err(refusal),
            Err(_) => return Ok(self.workspace().protected(&place, false)),
        };
        Ok(if let Err(Fault::Refused(refusal)) = checked { refusal.rule } else { None })
    }

    /// The hook's check of an argument: it names nothing hidden or outside. Gives the place that it means.
    pub fn check_argument(&self, typed: &str) -> Result<String, Refusal> {
        match self.resolve(typed, Follow::No) {
            Ok(Resolved { zone: Zone::Above, .. }) => Err(self.outside(typed)),
            Ok(resolved) => Ok(resolved.path),
            Err(Fault::Refused(refusal)) => Err(refusal),
            // The tool says best what is wrong with it.
            Err(_) => Ok(typed.to_owned()),
        }
    }

    pub fn stat(&mut self, typed: &str, follow: Follow) -> Result<Status> {
        let resolved = match self.resolve(typed, follow) {
            // A listing looks behind every link, and one that leads out must not end it.
            Err(Fault::Refused(refusal))
                if follow == Follow::Yes && self.resolve(typed, Follow::No).is_ok() =>
            {
                self.stumbled_on = Some(refusal);
                return Err(Fault::NotPermitted);
            }
            other => other?,
        };
        Ok(Self::identified(resolved.existing()?, &resolved.path))
    }

    /// Whether `file`, which is open for writing, is the one at `typed`.
    pub fn is_open_as(&self, typed: &str, file: &OpenFile) -> Result<bool> {
        let resolved = self.resolve(typed, Follow::Yes)?;
        let spot = self.tree.spot(&resolved.path);
        Ok(matches!(spot, Spot::Staged(node) if Arc::ptr_eq(&node.inode, &file.inode)))
    }

    /// The refusal behind the last link that `stat` would not follow: the cause, if the tool then fails.
    pub fn stumbled_on(&mut self) -> Option<Refusal> {
        self.stumbled_on.take()
    }

    pub fn read_link(&self, typed: &str) -> Result<String> {
        let resolved = self.resolve(typed, Follow::No)?;
        match resolved.existing()?.kind {
            Kind::Link => {
                self.tree.read_link(&resolved.path).map(|target| path::from_typed(&target))
            }
            _ => Err(Fault::Invalid),
        }
    }

    /// The entries of a folder that are not hidden, by name.
    pub fn list(&self, typed: &str) -> Result<Vec<(String, Kind)>> {
        let (tree, folder, status) = self.enter(typed, Follow::Yes)?;
        if status.kind != Kind::Folder {
            return Err(Fault::NotFolder);
        }
        let mut entries = tree.entries(&folder)?;
        entries.retain(|(name, kind)| !tree.workspace.hides_entry(&folder, name, *kind));
        if tree.workspace.disk.locate(&folder).is_none() {
            let roots =
                tree.workspace.roots().map(path::split).filter(|(parent, _)| *parent == folder);
            entries.extend(roots.map(|(_, name)| (name.to_owned(), Kind::Folder)));
        }
        Ok(entries)
    }

    /// Where a walk starts: the tree as it is now, for any thread, and the place that `typed` means in it.
    /// The walker passes over each entry that [`Workspace::hides_entry`] names.
    pub(super) fn enter(&self, typed: &str, follow: Follow) -> Result<(Arc<Tree>, String, Status)> {
        let resolved = self.resolve(typed, follow)?;
        let status = resolved.existing()?;
        match resolved.zone {
            Zone::Above => Err(self.outside(typed).into()),
            _ => Ok((self.tree.clone(), resolved.path, status)),
        }
    }

    pub fn open(&mut self, typed: &str, follow: Follow, options: OpenOptions) -> Result<Opened> {
        let exclusive = options.create && options.exclusive;
        let resolved = self.resolve(typed, if exclusive { Follow::No } else { follow })?;
        let writes = options.write || options.truncate;
        if Arc::strong_count(&self.open_files) > MAX_OPEN_FILES {
            let reason = format!(
                "the call holds {MAX_OPEN_FILES} files open. Close some before opening more."
            );
            return Err(Word::Limit
                .because(reason)
                .by(Rule::new(Layer::Sandbox, "open files"))
                .into());
        }
        let mut file = match resolved.status {
            None if !options.create => return Err(Fault::NotFound),
            None if resolved.wants_folder || options.folder => return Err(Fault::IsFolder),
            None => self.create_file(&resolved)?,
            Some(_) if exclusive => return Err(Fault::Exists),
            Some(Status { kind: Kind::Folder, .. }) if writes || options.create => {
                return Err(Fault::IsFolder);
            }
            Some(Status { kind: Kind::Folder, .. }) => {
                return Ok(Opened::Folder(self.enter(typed, follow)?.1));
            }
            Some(Status { kind: Kind::Link, .. }) => return Err(Fault::LinkLoop),
            Some(_) if options.folder => return Err(Fault::NotFolder),
            Some(status) if resolved.zone == Zone::Null => OpenFile::new(Inode::new(status), None),
            Some(Status { kind: Kind::Other, .. }) => return Err(Fault::Special),
            Some(_) if writes => self.open_to_write(&resolved, options.truncate)?,
            Some(_) => self.open_to_read(&resolved.path)?,
        };
        file.spool = options.write.then(|| self.spool.clone());
        file.counted = Some(self.open_files.clone());
        Ok(Opened::File(file))
    }

    fn open_to_read(&mut self, path: &str) -> Result<OpenFile> {
        let mut file = self.tree.open(path)?;
        if self.access == Access::Write
            && let Spot::Disk(origin) = self.tree.spot(path)
        {
            let key = self.workspace().key(&origin, &origin).into_owned();
            let first = self.seen.entry(key).or_insert_with(|| file.inode.clone());
            if file.inode.base.is_unchanged(&first.base) {
                file.inode = first.clone();
            }
        }
        Ok(file)
    }

    fn new_inode(&mut self, kind: Kind) -> Arc<Inode> {
        self.made += 1;
        // Counting down keeps clear of the disk's own numbers.
        Inode::new(Status { inode: u64::MAX - self.made, ..Status::new(kind) })
    }

    /// Gives a number to what the platform does not number, so that two names can be told apart.
    fn identified(status: Status, path: &str) -> Status {
        let by_name =
            || BuildHasherDefault::<DefaultHasher>::new().hash_one(crate::policy::fold(path));
        Status { inode: if status.inode == 0 { by_name() } else { status.inode }, ..status }
    }
}
