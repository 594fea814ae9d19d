//! Changes as a person reads them: a line for each path, and a unified diff of the real bytes.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Read;
use std::time::{Duration, Instant};

use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag};

use super::change::{Change, Changes, Side, trouble};
use super::fault::Result;
use super::history::Commit;
use super::status::Kind;
use super::{Workspace, path};
use crate::refusal::Refusal;
use crate::text::escape;

/// A larger file is described by its size: nobody reads such a diff, and making it takes much memory.
pub(super) const MAX_SHOWN_BYTES: u64 = 16 << 20;
/// After this the diff of one file is still right, but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);
const CONTEXT_LINES: usize = 3;

/// Names are escaped. The lines of the diff are the file's own, but for bytes that are not UTF-8.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Described {
    pub summary: String,
    pub diff: String,
}

impl Changes {
    /// One at a time, so that a large commit is never in memory whole.
    pub fn described(&self) -> impl Iterator<Item = Result<Described, Refusal>> {
        let workspace = &self.workspace;
        self.list.iter().map(move |change| {
            let old = |side: &Side| {
                let mut bytes = Vec::new();
                let (now, _) = Side::read(&workspace.disk, &side.path, &mut bytes)?;
                if side.matches(&now) { Ok(Some(bytes)) } else { Err(super::Fault::Exists) }
            };
            let new = |side: &Side| read_all(Some(self.content(side)?));
            workspace
                .describe(change, old, new)
                .map_err(|fault| trouble(workspace.display(change.path()), fault))
        })
    }
}

fn read_all(source: Option<impl Read>) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    Ok(source.map(|mut source| source.read_to_end(&mut bytes)).transpose()?.map(|_| bytes))
}

/// A change, perhaps several joined, and the commits that hold its old and its new bytes.
type Net<'a> = (Change, &'a Commit, &'a Commit);

impl Workspace {
    /// The changes of a commit that may be shown, at or below `under`.
    pub fn shown<'a>(
        &self,
        commit: &'a Commit,
        under: Option<&str>,
    ) -> impl Iterator<Item = &'a Change> {
        commit.changes.iter().filter(move |change| {
            change.sides().all(|side| self.hidden(&side.path, side.kind != Kind::File).is_none())
                && change
                    .sides()
                    .any(|side| under.is_none_or(|under| path::is_within(under, &side.path)))
        })
    }

    /// What `commits`, oldest first, changed in all.
    pub fn net_changes<'a>(
        &'a self,
        commits: &'a [Commit],
        under: Option<&str>,
    ) -> impl Iterator<Item = Result<Described>> + use<'a> {
        let (mut closed, mut open) = (Vec::<Net<'a>>::new(), BTreeMap::<&str, Net<'a>>::new());
        for commit in commits {
            for change in self.shown(commit, under) {
                if matches!(change, Change::Move { .. }) {
                    // What is known under either name is no longer the same file.
                    for side in change.sides() {
                        let alike = open
                            .range(side.path.as_str()..)
                            .map(|(key, _)| *key)
                            .take_while(|key| key.starts_with(&side.path));
                        let keys: Vec<_> =
                            alike.filter(|key| path::is_within(&side.path, key)).collect();
                        closed.extend(keys.into_iter().filter_map(|key| open.remove(key)));
                    }
                    closed.push((change.clone(), commit, commit));
                    continue;
                }
                let net = match open.remove(change.path()) {
                    Some((earlier, first, _)) if follows(&earlier, change) => {
                        join(&earlier, change).map(|net| (net, first, commit))
                    }
                    earlier => {
                        closed.extend(earlier);
                        Some((change.clone(), commit, commit))
                    }
                };
                open.extend(net.map(|net| (change.path(), net)));
            }
        }
        closed.into_iter().chain(open.into_values()).map(|(change, first, last)| {
            self.describe(
                &change,
                |side| read_all(first.saved(side)?),
                |side| read_all(last.saved(side)?),
            )
        })
    }

    /// A change in a few words, without reading a file.
    pub fn headline(&self, change: &Change) -> String {
        let name = |side: &Side| {
            format!(
                "{}{}",
                escape(self.display(&side.path)),
                if side.kind == Kind::Folder { "/" } else { "" }
            )
        };
        match change {
            Change::Create { after } => format!("create {}", name(after)),
            Change::Delete { before } => format!("delete {}", name(before)),
            Change::Move { before, after } => format!("move   {} -> {}", name(before), name(after)),
            Change::Rewrite { after, .. } | Change::Adjust { after, .. } => {
                format!("modify {}", name(after))
            }
        }
    }

    fn describe(
        &self,
        change: &Change,
        old: impl FnOnce(&Side) -> Result<Option<Vec<u8>>>,
        new: impl FnOnce(&Side) -> Result<Option<Vec<u8>>>,
    ) -> Result<Described> {
        let (before, after, side) = (change.before(), change.after(), change.side());
        let (mut notes, mut diff) = (Vec::new(), String::new());
        if side.kind == Kind::File && !matches!(change, Change::Move { .. } | Change::Adjust { .. })
        {
            let sizes =
                change.sides().map(|side| side.size.to_string()).collect::<Vec<_>>().join(" -> ");
            let bytes = if change.sides().all(|side| side.size <= MAX_SHOWN_BYTES) {
                let absent = || Ok(Some(Vec::new()));
                before.map_or_else(absent, old)?.zip(after.map_or_else(absent, new)?)
            } else {
                None
            };
            notes.push(match bytes {
                None => format!("too large to show, {sizes} bytes"),
                Some((old, new)) if old.contains(&0) || new.contains(&0) => {
                    format!("binary, {sizes} bytes")
                }
                Some((old, new)) => {
                    let label = |prefix, side: Option<&Side>| {
                        side.map_or("/dev/null".to_owned(), |side| {
                            format!(
                                "{prefix}/{}",
                                escape(self.display(&side.path).trim_start_matches('/'))
                            )
                        })
                    };
                    diff = format!("--- {}\n+++ {}\n", label("a", before), label("b", after));
                    let (added, removed) = write_hunks(&mut diff, &old, &new);
                    format!("+{added} -{removed}")
                }
            });
        }
        notes.extend(side.target.as_ref().map(|target| format!("link to {}", escape(target))));
        match (before, after) {
            (Some(before), Some(after)) if before.mode != after.mode => {
                notes.push(format!("mode {:o} -> {:o}", before.mode, after.mode))
            }
            (None, Some(after)) if after.mode != super::Status::new(after.kind).mode => {
                notes.push(format!("mode {:o}", after.mode))
            }
            _ => {}
        }
        if matches!(change, Change::Adjust { after, .. } if after.modified.is_some()) {
            notes.push("modification time".to_owned());
        }
        let notes =
            if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        Ok(Described { summary: self.headline(change) + &notes, diff })
    }
}

/// Whether `later` starts from what `earlier` left, with nobody else's edit in between.
fn follows(earlier: &Change, later: &Change) -> bool {
    let adjusts = [earlier, later].iter().any(|change| matches!(change, Change::Adjust { .. }));
    match (earlier.after(), later.before()) {
        (Some(left), Some(found)) => !adjusts && left.matches(found),
        (None, None) => earlier.side().kind == later.side().kind && later.side().kind != Kind::Link,
        _ => false,
    }
}

fn join(earlier: &Change, later: &Change) -> Option<Change> {
    match (earlier.before().cloned(), later.after().cloned()) {
        (Some(before), Some(after)) => {
            (!before.matches(&after)).then_some(Change::Rewrite { before, after })
        }
        (Some(before), None) => Some(Change::Delete { before }),
        (None, after) => after.map(|after| Change::Create { after }),
    }
}

/// Gives how many lines were added and removed. Only `\n` ends a line.
fn write_hunks(out: &mut String, old: &[u8], new: &[u8]) -> (usize, usize) {
    let [old, new] =
        [old, new].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let operations = similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        &old,
        &new,
        Some(Instant::now() + DIFF_TIME),
    );
    let (mut added, mut removed) = (0, 0);
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        let _ = writeln!(out, "{}", UnifiedHunkHeader::new(&hunk));
        for line in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            added += usize::from(line.tag() == ChangeTag::Insert);
            removed += usize::from(line.tag() == ChangeTag::Delete);
            let _ = write!(out, "{}", line.tag());
            for chunk in line.value().utf8_chunks() {
                let _ = write!(out, "{}{}", chunk.valid(), chunk.invalid().escape_ascii());
            }
            if !out.ends_with('\n') {
                out.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    (added, removed)
}
