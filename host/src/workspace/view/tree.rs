//! The staged tree laid over the disk. It takes paths with no link or dot in them, and holds no rule.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::{Inode, OpenFile};
use super::recent::Recent;
use crate::workspace::fault::{Fault, Result};
use crate::workspace::status::{Kind, Status};
use crate::workspace::{Workspace, path};

/// Something that the call has touched, or a folder above such a thing.
#[derive(Debug, Clone)]
pub struct Node {
    pub name: String,
    /// Where it is on the disk. A move keeps this, so it copies nothing.
    pub origin: Option<String>,
    pub inode: Arc<Inode>,
    /// By [`Workspace::key`]. `None` covers a name on the disk.
    pub children: BTreeMap<String, Option<Node>>,
}

impl Node {
    pub fn new(name: &str, origin: Option<String>, inode: Arc<Inode>) -> Self {
        Self { name: name.to_owned(), origin, inode, children: BTreeMap::new() }
    }

    pub fn kind(&self) -> Kind {
        self.inode.base.kind
    }
}

pub enum Spot<'a> {
    Staged(&'a Node),
    /// The call has touched nothing at or below it. Whether it exists is for the disk to say.
    Disk(String),
    Absent,
}

#[derive(Debug, Clone)]
pub struct Tree {
    pub workspace: Arc<Workspace>,
    /// One for each root that the call has touched, and for each scratch folder, named by their paths.
    pub(super) tops: Vec<Node>,
    pub(super) recent: Recent,
}

impl Tree {
    pub(super) fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, tops: Vec::new(), recent: Recent::default() }
    }

    /// The path of the top that `path` belongs to, and the rest of it.
    pub(super) fn top_of<'a, 'p>(
        workspace: &'a Workspace,
        path: &'p str,
    ) -> Option<(&'a str, &'p str)> {
        match workspace.disk.locate(path) {
            Some((root, rest)) => Some((&root.path, rest)),
            None => super::SCRATCH.into_iter().find_map(|top| Some((top, path::below(top, path)?))),
        }
    }

    pub fn spot(&self, path: &str) -> Spot<'_> {
        let Some((top, mut rest)) = Self::top_of(&self.workspace, path) else {
            return Spot::Absent;
        };
        let Some(mut node) = self.tops.iter().find(|node| node.name == top) else {
            return Spot::Disk(path.to_owned());
        };
        while !rest.is_empty() {
            let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
            node = match (node.children.get(&*self.workspace.key(path, name)), &node.origin) {
                (Some(Some(child)), _) => child,
                (None, Some(origin)) if node.kind() == Kind::Folder => {
                    return Spot::Disk(path::join(origin, rest));
                }
                _ => return Spot::Absent,
            };
            rest = after;
        }
        Spot::Staged(node)
    }

    pub fn status(&self, path: &str) -> Result<Status> {
        match self.spot(path) {
            Spot::Staged(node) => Ok(node.inode.status()),
            Spot::Disk(origin) => self.recent.status(&self.workspace.disk, &origin),
            Spot::Absent => Err(Fault::NotFound),
        }
    }

    pub fn read_link(&self, path: &str) -> Result<String> {
        match self.spot(path) {
            Spot::Staged(node) => self.target_of(node),
            Spot::Disk(origin) => self.workspace.disk.read_link(&origin),
            Spot::Absent => Err(Fault::NotFound),
        }
    }

    pub(super) fn target_of(&self, node: &Node) -> Result<String> {
        match &node.origin {
            Some(origin) => self.workspace.disk.read_link(origin),
            None => node.inode.staged.lock().target.clone().ok_or(Fault::Invalid),
        }
    }

    /// Opens a regular file to read.
    pub fn open(&self, path: &str) -> Result<OpenFile> {
        match self.spot(path) {
            Spot::Staged(node) => self.open_node(node),
            Spot::Disk(origin) => {
                let (file, status) = self.recent.open(&self.workspace.disk, &origin)?;
                Ok(OpenFile::new(Inode::new(status), Some(file)))
            }
            Spot::Absent => Err(Fault::NotFound),
        }
    }

    pub(super) fn open_node(&self, node: &Node) -> Result<OpenFile> {
        let on_disk = node.origin.as_ref().filter(|_| node.inode.staged.lock().content.is_none());
        let disk = on_disk.map(|origin| self.workspace.disk.open(origin)).transpose()?;
        Ok(OpenFile::new(node.inode.clone(), disk.map(|(file, _)| file)))
    }

    /// Every entry of a folder, hidden ones too, by name.
    pub fn entries(&self, path: &str) -> Result<Vec<(String, Kind)>> {
        let mut entries = match self.spot(path) {
            Spot::Staged(node) => {
                let mut entries = node
                    .origin
                    .as_ref()
                    .map_or(Ok(Vec::new()), |origin| self.workspace.disk.entries(origin))?;
                entries.retain(|(name, _)| {
                    !node.children.contains_key(&*self.workspace.key(path, name))
                });
                entries.extend(
                    node.children
                        .values()
                        .flatten()
                        .map(|child| (child.name.clone(), child.kind())),
                );
                entries
            }
            Spot::Disk(origin) => self.workspace.disk.entries(&origin)?,
            Spot::Absent => return Err(Fault::NotFound),
        };
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    /// Everything below a folder, each folder before what it holds.
    pub(super) fn descendants(&self, path: &str) -> Result<Vec<(String, Kind)>> {
        let (mut found, mut folders) = (Vec::new(), vec![path.to_owned()]);
        while let Some(folder) = folders.pop() {
            for (name, kind) in self.entries(&folder)? {
                let path = path::join(&folder, &name);
                folders.extend((kind == Kind::Folder).then(|| path.clone()));
                found.push((path, kind));
            }
        }
        Ok(found)
    }
}
