//! Turns what a call staged into the changes that are shown and committed.

use std::collections::{BTreeMap, HashSet};

use super::tree::{Node, Tree};
use super::write::SET_ID_BITS;
use super::{OpenFile, View};
use crate::refusal::Refusal;
use crate::workspace::change::{Change, Changes, Side, conflict, digest, trouble};
use crate::workspace::fault::{Fault, Optional, Result};
use crate::workspace::path;
use crate::workspace::status::{Kind, Status};

/// Sealing reads and hashes what was touched. This much takes well under a millisecond.
const QUICK_BYTES: u64 = 256 << 10;
const QUICK_PATHS: u64 = 32;

impl View {
    pub fn is_quick_to_seal(&self) -> bool {
        self.nodes + self.vacated.len() as u64 <= QUICK_PATHS
            && self.touched_bytes.saturating_add(self.spool.lock().used()) <= QUICK_BYTES
    }

    /// Only what differs from the disk counts: writing the same bytes, or moving a file and back, is no change.
    pub fn seal(&mut self) -> Result<Changes, Refusal> {
        self.tree.recent.close();
        let tops = || self.tree.tops.iter().filter(|top| top.origin.is_some());
        let mut gone = std::mem::take(&mut self.vacated);
        let left = gone.keys().cloned().collect();
        tops().for_each(|top| keep_moved(top, &mut gone));

        let changes = Changes::new(self.workspace().clone(), std::mem::take(&mut self.undoes));
        let mut sealer = Sealer { tree: &self.tree, gone, left, changes };
        for top in tops() {
            sealer.node(top, &top.name, top.origin.as_deref())?;
        }
        let Sealer { gone, mut changes, .. } = sealer;
        for (origin, seen) in gone {
            let before = before(&self.tree, &origin, &seen)
                .map_err(|fault| trouble(self.workspace().display(&origin), fault))?;
            changes.list.push(Change::Delete { before });
        }
        if changes.list.len() as u64 > self.max_paths {
            return Err(self.too_many_paths());
        }
        changes.list.sort_by(|a, b| {
            a.path().cmp(b.path()).then(a.after().is_some().cmp(&b.after().is_some()))
        });
        Ok(changes)
    }
}

fn keep_moved(node: &Node, gone: &mut BTreeMap<String, Status>) {
    if let Some(origin) = &node.origin {
        gone.remove(origin);
    }
    node.children.values().flatten().for_each(|child| keep_moved(child, gone));
}

/// An entry of the disk, which must still be what the call saw.
fn before(tree: &Tree, origin: &str, seen: &Status) -> Result<Side> {
    let workspace = &tree.workspace;
    match Side::read(&workspace.disk, origin, &mut std::io::sink()).optional()? {
        Some((side, status)) if status.is_unchanged(seen) => Ok(side),
        _ => Err(conflict(workspace.display(origin)).into()),
    }
}

struct Sealer<'a> {
    tree: &'a Tree,
    /// The disk's entries that are nowhere in the tree: deleted, unless something new takes their place.
    gone: BTreeMap<String, Status>,
    /// The disk's places that the call emptied.
    left: HashSet<String>,
    changes: Changes,
}

impl Sealer<'_> {
    /// `home` is the place on the disk that `path` stands for, if its folder is there.
    fn node(&mut self, node: &Node, path: &str, home: Option<&str>) -> Result<(), Refusal> {
        let origin = self
            .entry(node, path, home)
            .map_err(|fault: Fault| trouble(self.tree.workspace.display(path), fault))?;
        for child in node.children.values().flatten() {
            let home = origin.as_ref().map(|origin| path::join(origin, &child.name));
            self.node(child, &path::join(path, &child.name), home.as_deref())?;
        }
        Ok(())
    }

    /// Adds the changes of one node, and gives the entry of the disk that it continues.
    fn entry(&mut self, node: &Node, path: &str, home: Option<&str>) -> Result<Option<String>> {
        let kind = node.kind();
        let moved = node.origin.as_deref().is_some_and(|origin| Some(origin) != home);
        let replaces = |home: &&str| {
            kind != Kind::Link && self.gone.get(*home).is_some_and(|seen| seen.kind == kind)
        };
        let continued = match &node.origin {
            Some(origin) => Some((origin.clone(), node.inode.base)),
            None => home.filter(replaces).and_then(|home| self.gone.remove_entry(home)),
        };
        if moved || continued.is_none() {
            let emptied =
                |home: &&str| self.left.contains(*home) || self.tree.workspace.ignores_case(home);
            self.changes.claimed.extend(home.filter(|home| !emptied(home)).map(str::to_owned));
        }
        let (mut after, written) = self.after(node, path)?;
        let Some((origin, seen)) = continued else {
            self.limit_set_id(&mut after, None);
            self.changes.list.push(Change::Create { after });
            return Ok(None);
        };
        if !moved && !written && after.mode == seen.mode && after.modified.is_none() {
            return Ok(Some(origin));
        }

        let mut before = before(self.tree, &origin, &seen)?;
        let unchanged = Side { path: path.to_owned(), ..before.clone() };
        if moved {
            self.changes
                .list
                .push(Change::Move { before: before.clone(), after: unchanged.clone() });
        }
        after.owner = before.owner;
        let rewritten = written && after.digest != before.digest;
        self.limit_set_id(&mut after, (!rewritten).then_some(before.mode));
        if rewritten {
            if seen.links > 1 {
                self.changes.unlinked.push(path.to_owned());
            }
            self.changes.list.push(Change::Rewrite { before, after });
        } else if after.mode != before.mode
            || after.modified.is_some_and(|time| time != seen.modified)
        {
            before.modified = after.modified.map(|_| seen.modified);
            let after = Side { mode: after.mode, modified: after.modified, ..unchanged };
            self.changes.list.push(Change::Adjust { before, after });
        }
        Ok(Some(origin))
    }

    /// A file keeps a set-id bit only with the bytes that `had` it. An undo brings both back.
    fn limit_set_id(&self, after: &mut Side, had: Option<u32>) {
        if after.kind == Kind::File && self.changes.undoes.is_empty() {
            after.mode &= !SET_ID_BITS | had.unwrap_or(0);
        }
    }

    /// A node as it will be, and whether the call gave it bytes.
    fn after(&mut self, node: &Node, path: &str) -> Result<(Side, bool)> {
        let mut side = Side::of(path, &node.inode.status());
        let staged = node.inode.staged.lock();
        // A folder's time follows its entries, so a commit leaves that to the file system.
        side.modified = staged.modified.filter(|_| side.kind == Kind::File);
        (side.owner, side.target) = (staged.owner, staged.target.clone());
        let written = staged.content.is_some();
        drop(staged);
        if written {
            let file = OpenFile::new(node.inode.clone(), None);
            side.digest = Some(digest(file.reader(), &mut std::io::sink())?);
            self.changes.contents.insert(path.to_owned(), file);
        }
        Ok((side, written))
    }
}
