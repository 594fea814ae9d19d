//! The three edits of the staged tree that every write is made of: reach a node, take it, put it.

use std::sync::Arc;

use super::View;
use super::content::Content;
use super::file::Inode;
use super::tree::{Node, Spot, Tree};
use crate::policy::fold;
use crate::refusal::Refusal;
use crate::workspace::change::conflict;
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::path;
use crate::workspace::status::Kind;

/// Far deeper than real trees, and shallow enough to walk by recursion.
pub(super) const MAX_DEPTH: usize = 256;

impl View {
    /// The node for something that exists, brought in from the disk with the folders above it.
    pub(super) fn node(&mut self, path: &str) -> Result<&mut Node> {
        let workspace = self.workspace().clone();
        let (top, rest) = Tree::top_of(&workspace, path).ok_or(Fault::NotFound)?;
        // A change may need a node for its old place, its new one and a folder, so this bounds
        // memory without refusing a call whose changes are within the limit.
        if self.nodes + self.vacated.len() as u64
            > self.max_paths.saturating_mul(3).saturating_add(MAX_DEPTH as u64)
        {
            return Err(self.too_many_paths().into());
        }
        let tops = &mut Arc::make_mut(&mut self.tree).tops;
        if !tops.iter().any(|node| node.name == top) {
            tops.push(Node::new(
                top,
                Some(top.to_owned()),
                Inode::new(workspace.disk.status(top)?),
            ));
        }
        let mut node = tops.iter_mut().find(|node| node.name == top).ok_or(Fault::NotFound)?;
        for name in path::names(rest) {
            let key = workspace.key(path, name);
            if !node.children.contains_key(&*key) {
                let folder = node.origin.as_ref().ok_or(Fault::NotFound)?;
                let mut name = name;
                if workspace.ignores_case(folder) {
                    if !self.spellings.contains_key(folder) {
                        let names = workspace.disk.entries(folder)?.into_iter();
                        self.spellings.insert(
                            folder.clone(),
                            names.map(|(name, _)| (fold(&name).into_owned(), name)).collect(),
                        );
                    }
                    name = self.spellings[folder].get(&*key).map_or(name, String::as_str);
                }
                let origin = path::join(folder, name);
                let status = workspace.disk.status(&origin)?;
                let inode = self
                    .seen
                    .remove(&*workspace.key(&origin, &origin))
                    .unwrap_or_else(|| Inode::new(status));
                if !status.is_unchanged(&inode.base) {
                    return Err(conflict(workspace.display(&origin)).into());
                }
                node.children.insert(key.to_string(), Some(Node::new(name, Some(origin), inode)));
                self.nodes += 1;
                self.touched_bytes = self.touched_bytes.saturating_add(status.size);
            }
            node = node.children.get_mut(&*key).and_then(Option::as_mut).ok_or(Fault::NotFound)?;
        }
        Ok(node)
    }

    /// Takes something out of the tree, with all below it.
    pub(super) fn take(&mut self, path: &str) -> Result<Node> {
        self.node(path)?;
        let (folder, name) = path::split(path);
        let (workspace, key) =
            (self.workspace().clone(), self.workspace().key(path, name).into_owned());
        let parent = self.node(folder)?;
        let node = parent.children.remove(&key).flatten().ok_or(Fault::NotFound)?;
        let home = parent.origin.as_ref().map(|origin| path::join(origin, name));
        if home.map(|home| workspace.disk.status(&home).optional()).transpose()?.flatten().is_some()
        {
            parent.children.insert(key, None);
        }
        if let Some(origin) = &node.origin {
            self.vacated.insert(origin.clone(), node.inode.base);
        }
        self.nodes -= 1;
        Ok(node)
    }

    /// Puts a node where nothing is.
    pub(super) fn put(&mut self, path: &str, mut node: Node) -> Result<&mut Node> {
        let (folder, name) = path::split(path);
        let key = self.workspace().key(path, name).into_owned();
        // The tool saw a file here, and someone has deleted it since.
        if let Spot::Disk(home) = self.tree.spot(path)
            && self.seen.contains_key(&*self.workspace().key(&home, &home))
        {
            return Err(conflict(self.workspace().display(&home)).into());
        }
        name.clone_into(&mut node.name);
        self.nodes += 1;
        Ok(self.node(folder)?.children.entry(key).or_default().insert(node))
    }

    pub(super) fn put_new(&mut self, path: &str, kind: Kind) -> Result<Arc<Inode>> {
        let inode = self.new_inode(kind);
        inode.staged.lock().content = (kind == Kind::File).then(|| Content::new(&self.spool));
        self.put(path, Node::new("", None, inode.clone()))?;
        Ok(inode)
    }

    /// Cuts something loose from the disk by staging a copy, for a move that no rename could commit.
    pub(super) fn copy_in(&mut self, path: &str) -> Result<()> {
        let node = self.node(path)?;
        let Some(origin) = node.origin.clone() else { return Ok(()) };
        let (node, status) =
            (Node::new("", Some(origin.clone()), node.inode.clone()), node.inode.status());
        let (content, target) = match status.kind {
            Kind::File if node.inode.staged.lock().content.is_some() => (None, None),
            Kind::File => {
                (Some(Content::copy_of(&self.spool, self.tree.open_node(&node)?.reader())?), None)
            }
            Kind::Link => (None, Some(self.tree.target_of(&node)?)),
            Kind::Folder => (None, None),
            Kind::Other => return Err(Fault::Special),
        };
        let mut staged = node.inode.staged.lock();
        staged.content = staged.content.take().or(content);
        (staged.target, staged.mode) = (target, Some(status.mode));
        staged.modified = (status.kind == Kind::File).then_some(status.modified);
        drop(staged);
        self.vacated.insert(origin, node.inode.base);
        self.node(path)?.origin = None;
        Ok(())
    }

    pub(super) fn too_many_paths(&self) -> Refusal {
        Refusal::limit(
            "staged_paths",
            format_args!("the call changed more than {} paths", self.max_paths),
        )
    }
}
