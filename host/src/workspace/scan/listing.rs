//! A folder's entries that are not hidden, sorted, in two allocations.

use std::ops::Range;

use crate::workspace::disk::Folder;
use crate::workspace::fault::Result;
use crate::workspace::{Kind, Workspace};

/// Most folders have no more entries, and so are listed without growing a buffer.
const USUAL: usize = 16;

#[derive(Debug, Default)]
pub struct Listing {
    names: String,
    items: Vec<Item>,
}

#[derive(Debug, Clone, Copy)]
struct Item {
    start: u32,
    length: u16,
    kind: Kind,
}

impl Item {
    fn span(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }
}

impl Listing {
    /// Lists `folder`, which the view has at `path`.
    pub fn read(workspace: &Workspace, folder: &mut Folder, path: &str) -> Result<Self> {
        let (names, items) = (String::with_capacity(16 * USUAL), Vec::with_capacity(USUAL));
        let mut listing = Self { names, items };
        folder.each_entry(|name, kind| {
            if !workspace.hides_entry(path, name, kind) {
                listing.push(name, kind);
            }
        })?;
        let names = listing.names.as_bytes();
        listing.items.sort_unstable_by_key(|item| &names[item.span()]);
        Ok(listing)
    }

    /// From entries that are sorted and visible already.
    pub fn of(entries: &[(String, Kind)]) -> Self {
        let mut listing = Self::default();
        entries.iter().for_each(|(name, kind)| listing.push(name, *kind));
        listing
    }

    fn push(&mut self, name: &str, kind: Kind) {
        self.items.push(Item { start: self.names.len() as u32, length: name.len() as u16, kind });
        self.names.push_str(name);
    }

    fn text(&self, item: &Item) -> &str {
        &self.names[item.span()]
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn name(&self, index: usize) -> &str {
        self.text(&self.items[index])
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.items.iter().map(|item| (self.text(item), item.kind))
    }

    pub fn find(&self, name: &str) -> Option<(usize, Kind)> {
        let index = self.items.binary_search_by_key(&name, |item| self.text(item)).ok()?;
        Some((index, self.items[index].kind))
    }

    /// Gives back what growing left over, and says how many bytes remain.
    pub fn shrink(&mut self) -> usize {
        self.names.shrink_to_fit();
        self.items.shrink_to_fit();
        self.names.len() + size_of_val(&self.items[..])
    }
}

/// Spells the paths of a folder's entries, one after another, in one buffer.
pub struct Child {
    path: String,
    start: usize,
}

impl Child {
    pub fn of(folder: &str) -> Self {
        let path = [folder.trim_end_matches('/'), "/"].concat();
        Self { start: path.len(), path }
    }

    pub fn named(&mut self, name: &str) -> &str {
        self.path.truncate(self.start);
        self.path.push_str(name);
        &self.path
    }
}
