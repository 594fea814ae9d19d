//! `directory_tree`: as many whole levels as fit, so that a cut reply still shows the layout.

use serde_json::{Value, json};
use toolcell_sdk::{Error, Page, Result, ensure, tool};
use walk::{Step, What};

use super::{Unreadable, ignored_note, locate_folder, options};

/// The characters of a file's JSON, but for its name and indentation; then a folder's.
const FILE_COST: usize = "{\n  \"name\": ,\n  \"type\": \"file\"\n},\n".len();
const FOLDER_COST: usize =
    "{\n  \"name\": ,\n  \"type\": \"directory\",\n  \"children\": [\n  ]\n},\n".len();
/// In characters: the JSON around a closing note, and what the note has beyond a page's own room.
const NOTE_COST: usize = 200;

struct Node {
    name: String,
    depth: u32,
    folder: bool,
    /// Its entries could be listed.
    open: bool,
}

impl Node {
    /// At least the characters that it adds to the reply.
    fn cost(&self) -> usize {
        let (text, lines) = if self.folder { (FOLDER_COST, 6) } else { (FILE_COST, 4) };
        let indent = self.depth as usize * 4 - 2;
        text + lines * indent + json!(self.name).to_string().chars().count()
    }
}

/// Gives a folder's tree as JSON [{name, type, children?}]. Skips .git and what .gitignore
/// ignores. A directory without `children` was not opened: call again on it.
#[tool(access = read)]
pub fn directory_tree(
    #[path] path: String,
    /// Globs to skip.
    exclude_patterns: Option<Vec<String>>,
    /// Levels to show; default: all that fit.
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    include_ignored: Option<bool>,
) -> Result<String> {
    ensure!(depth != Some(0), "depth must be 1 or more");
    let folder = locate_folder(&path)?;
    let options = walk::Options { max_depth: depth, ..options(exclude_patterns, include_ignored) };
    let room = Page::new().room().saturating_sub(NOTE_COST);
    let (mut nodes, mut cost) = (Vec::<Node>::new(), 0);
    let (mut levels, mut cut_top) = (depth.unwrap_or(u32::MAX), false);
    let mut unreadable = Unreadable::default();

    let skipped = walk::walk(&folder, &walk::prefix(&folder), &options, |entry| {
        if unreadable.about(entry) {
            nodes.last_mut().into_iter().for_each(|folder| folder.open &= !entry.name.is_empty());
            return Ok::<_, Error>(Step::SkipBelow(levels));
        }
        let folder = entry.what == What::Folder;
        let node = Node { name: entry.name.into(), depth: entry.depth, folder, open: true };
        cost += node.cost();
        nodes.push(node);
        while cost > room {
            let deepest = nodes.iter().map(|node| node.depth).max().unwrap_or(1);
            if deepest == 1 {
                nodes.pop();
                (levels, cut_top) = (1, true);
                return Ok(Step::Stop);
            }
            levels = deepest - 1;
            nodes.retain(|node| node.depth <= levels);
            cost = nodes.iter().map(Node::cost).sum();
        }
        Ok(Step::SkipBelow(levels))
    })?;

    let mut notes = Vec::from_iter(if cut_top {
        let shown = nodes.len();
        Some(format!("Cut. search_files with pattern=\"./*\" and offset={shown} gives the rest."))
    } else if levels < depth.unwrap_or(u32::MAX) {
        Some(format!("Cut to depth {levels}. Call again on a directory that has no children."))
    } else {
        ignored_note(skipped).filter(|_| nodes.is_empty())
    });
    notes.extend(unreadable.note());
    let mut top = nest(&mut nodes.into_iter().peekable(), 1, levels);
    if !notes.is_empty() {
        top.push(json!({"name": notes.join(" "), "type": "note"}));
    }
    Ok(serde_json::to_string_pretty(&top)?)
}

fn nest(
    nodes: &mut std::iter::Peekable<impl Iterator<Item = Node>>,
    depth: u32,
    levels: u32,
) -> Vec<Value> {
    let mut entries = Vec::new();
    while let Some(Node { name, folder, open, .. }) = nodes.next_if(|node| node.depth == depth) {
        let mut entry = json!({"name": name, "type": if folder { "directory" } else { "file" }});
        if folder && open && depth < levels {
            entry["children"] = nest(nodes, depth + 1, levels).into();
        }
        entries.push(entry);
    }
    entries
}
