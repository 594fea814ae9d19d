//! Entering a folder: its entries, which of them are wanted, and the tasks that they make.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::choice::Chosen;
use super::ignores::{Ignores, Verdict};
use super::listing::{Child, Listing};
use super::memory::{Record, Wish};
use super::queue::{Piece, Work};
use super::{Batch, Links, Scan, What, files};
use crate::refusal::Word;
use crate::workspace::disk::Folder;
use crate::workspace::fault::{Fault, Result};
use crate::workspace::view::Spot;
use crate::workspace::{Follow, Kind, path};

/// Deeper folders are opened anew for each task, so that no nesting uses up the descriptors.
const MAX_HELD_DEPTH: u32 = 24;
/// The entries of one task: enough to hide its cost, few enough to share out one large folder.
const PICKS_PER_TASK: usize = 48;

pub enum Task {
    Enter(Way),
    Give(Arc<Visit>, Vec<Pick>),
}

/// How a walk got to a folder.
pub struct Way {
    pub scan: Arc<Scan>,
    /// With no link in it.
    pub path: String,
    /// Through the links that were followed.
    shown: String,
    /// Of its entries.
    pub depth: u32,
    from: Option<Arc<Visit>>,
    /// The rules of the folder above.
    ignores: Ignores,
}

/// A folder that a walk is in.
pub struct Visit {
    pub way: Way,
    /// Where it is on the disk, unless the call has touched something in it.
    origin: Option<String>,
    handle: Option<Arc<Folder>>,
    pub listing: Arc<Listing>,
    /// What is remembered of it, which may be out of date.
    pub record: Option<Arc<Record>>,
}

/// A wanted entry.
pub struct Pick {
    pub index: usize,
    pub what: What,
    /// Where a followed link leads.
    pub target: Option<String>,
}

impl Task {
    pub(super) fn start(scan: Scan, path: String, ignores: Ignores) -> Self {
        Self::Enter(Way {
            scan: scan.into(),
            shown: path.clone(),
            path,
            depth: 1,
            from: None,
            ignores,
        })
    }
}

impl Work for Task {
    fn depth(&self) -> u32 {
        match self {
            Self::Enter(way) => way.depth,
            Self::Give(visit, _) => visit.way.depth,
        }
    }

    fn run(self) -> Vec<Piece<Self>> {
        let way = match self {
            Self::Give(visit, picks) => return files::give(&visit, picks),
            Self::Enter(way) if way.scan.options.max_depth == Some(0) => return Vec::new(),
            Self::Enter(way) => way,
        };
        let (scan, depth) = (way.scan.clone(), way.depth);
        match Visit::enter(way) {
            Ok(visit) => Arc::new(visit).pieces(),
            Err(fault) => problem(&scan, depth, fault),
        }
    }
}

/// A folder that cannot be opened. One that has just been deleted is merely empty.
fn problem(scan: &Scan, depth: u32, fault: Fault) -> Vec<Piece<Task>> {
    let mut batch = Batch::default();
    if !matches!(fault, Fault::NotFound) {
        scan.push(&mut batch, fault.into(), depth, "", None);
    }
    vec![Piece::Ready(depth, batch)]
}

impl Visit {
    fn enter(way: Way) -> Result<Self> {
        let (scan, path) = (&way.scan, &way.path);
        let workspace = &scan.tree.workspace;
        if way.shown.len().max(path.len()) > path::MAX_PATH_BYTES {
            return Err(Fault::NameTooLong);
        }
        let Spot::Disk(origin) = scan.tree.spot(path) else {
            let mut entries = scan.view.list(path)?;
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            let listing = Listing::of(&entries).into();
            return Ok(Self { way, origin: None, handle: None, listing, record: None });
        };
        let (above, name) = path::split(&origin);
        let parent = way.from.as_ref().filter(|from| from.origin.as_deref() == Some(above));
        let parent = parent.and_then(|parent| parent.handle.as_ref());
        // The rules on what a moved folder holds are not those of the place that it came from.
        let unmoved = origin == *path;
        let record = unmoved.then(|| workspace.remembered.recall(path)).flatten();

        // A walk for names has no use for an open folder that holds no other.
        if !scan.options.looks_at_files()
            && let (Some(parent), Some(known)) = (parent, &record)
            && known.is_leaf
            && let Some(listing) = known.listing_if_current(parent, name)
        {
            return Ok(Self { way, origin: Some(origin), handle: None, listing, record });
        }
        let handle = match parent {
            Some(parent) => parent.open_folder(name)?,
            None => workspace.disk.folder(&origin)?,
        };
        let listing = match record.as_ref().and_then(|it| it.listing_if_current(&handle, "")) {
            Some(listing) => listing,
            None => {
                let listing = Arc::new(Listing::read(workspace, &handle, path)?);
                if unmoved {
                    let (path, listing) = (path.clone(), listing.clone());
                    scan.wishes.lock().push(Wish { path, listing, files: Vec::new() });
                }
                listing
            }
        };
        let handle = (way.depth <= MAX_HELD_DEPTH).then(|| handle.into());
        Ok(Self { way, origin: Some(origin), handle, listing, record })
    }

    /// The folder on the disk, if the call has touched nothing in it and it still opens.
    pub fn handle(&self) -> Option<Arc<Folder>> {
        let disk = &self.way.scan.tree.workspace.disk;
        self.handle.clone().or_else(|| Some(disk.folder(self.origin.as_ref()?).ok()?.into()))
    }

    pub fn is_as_on_disk(&self) -> bool {
        self.origin.as_ref() == Some(&self.way.path)
    }

    fn pieces(self: Arc<Self>) -> Vec<Piece<Task>> {
        let Way { scan, path, shown, depth, .. } = &self.way;
        let (options, listing) = (&scan.options, &self.listing);
        scan.seen.fetch_add(listing.len(), Ordering::Relaxed);
        let mut first = Batch::default();
        let has = |name: &str| listing.find(name).is_some();
        let unreadable = |name, what| scan.push(&mut first, what, *depth, name, None);
        let ignores =
            self.way.ignores.inside(&scan.view, &options.skip, path, shown, has, unreadable);
        let verdicts = self.verdicts(&ignores);
        let glob_folder = scan.choice.glob_folder(options, shown);

        let (mut pieces, mut picks) = (Vec::new(), Vec::new());
        for (index, (name, kind)) in listing.iter().enumerate() {
            let Some((what, target)) = self.identify(name, kind) else { continue };
            let folder = what == What::Folder;
            let verdict = match &verdicts {
                Some(_) if folder && kind == Kind::Link => {
                    ignores.verdict(&path::join(shown, name), true)
                }
                Some(verdicts) => verdicts[index],
                None => Verdict::Unnamed,
            };
            let chosen = scan.choice.of(options, &glob_folder, name, folder, verdict);
            first.skipped += u32::from(chosen == Chosen::Skipped);
            if chosen != Chosen::Yes {
                continue;
            }
            let below =
                (folder && options.max_depth.is_none_or(|most| *depth < most)).then(|| Way {
                    scan: scan.clone(),
                    path: target.clone().unwrap_or_else(|| path::join(path, name)),
                    shown: path::join(shown, name),
                    depth: depth + 1,
                    from: Some(self.clone()),
                    ignores: ignores.clone(),
                });
            picks.push(Pick { index, what, target });
            if below.is_some() || picks.len() == PICKS_PER_TASK {
                self.hand_on(std::mem::take(&mut picks), &mut pieces);
                pieces.extend(below.map(|way| Piece::Task(Task::Enter(way))));
            }
        }
        self.hand_on(picks, &mut pieces);
        if first.skipped > 0 || !first.entries.is_empty() {
            pieces.insert(0, Piece::Ready(*depth, first));
        }
        pieces
    }

    /// Entries that need no more from the disk are given at once.
    fn hand_on(self: &Arc<Self>, picks: Vec<Pick>, pieces: &mut Vec<Piece<Task>>) {
        let options = &self.way.scan.options;
        let reads = options.read.is_some() && picks.iter().any(|pick| pick.what == What::File);
        match picks.len() {
            0 => {}
            _ if reads || options.with_status => {
                pieces.push(Piece::Task(Task::Give(self.clone(), picks)))
            }
            _ => pieces.extend(files::give(self, picks)),
        }
    }

    /// What the ignore files say of each entry; none if there are no such files.
    fn verdicts(&self, ignores: &Ignores) -> Option<Arc<[Verdict]>> {
        let decide = || {
            let mut path = Child::of(&self.way.shown);
            let entries = self.listing.iter();
            entries
                .map(|(name, kind)| ignores.verdict(path.named(name), kind == Kind::Folder))
                .collect()
        };
        match &self.record {
            _ if ignores.is_empty() => None,
            Some(record) if self.way.shown == self.way.path => {
                Some(record.verdicts(&self.listing, ignores.key, decide))
            }
            _ => Some(decide()),
        }
    }

    /// What an entry is to this walk, and where it leads if it is a link to follow.
    fn identify(&self, name: &str, kind: Kind) -> Option<(What, Option<String>)> {
        let (scan, options) = (&self.way.scan, &self.way.scan.options);
        let place = || path::join(&self.way.path, name);
        // The disk lists such a name with this character in place of its stray bytes.
        if name.contains(char::REPLACEMENT_CHARACTER) && scan.tree.status(&place()).is_err() {
            return Some((What::NameNotUtf8, None));
        }
        let follows = options.links == Links::Followed;
        let (kind, target) = match kind {
            Kind::Link if options.links != Links::Listed => match scan
                .view
                .enter(&place(), Follow::Yes)
            {
                Ok((_, target, status)) if follows => (status.kind, Some(target)),
                Ok((.., status)) if status.kind == Kind::File => {
                    return Some((What::LinkToFile, None));
                }
                Ok((.., status)) if status.kind == Kind::Folder => {
                    return Some((What::LinkToFolder, None));
                }
                Err(Fault::NotFound | Fault::NotFolder) => return Some((What::LinkBroken, None)),
                Err(fault) if follows => return Some((unfollowed(fault)?, None)),
                _ => (Kind::Link, None),
            },
            kind => (kind, None),
        };
        let what = match kind {
            Kind::Folder if follows && self.is_below(&target.clone().unwrap_or_else(place)) => {
                What::LinkLoop
            }
            Kind::Folder => What::Folder,
            Kind::File => What::File,
            _ if options.read.is_some() => return None,
            Kind::Link => What::Link,
            Kind::Other => What::Special,
        };
        Some((what, target))
    }

    /// Whether the walk came here through the folder at `path`.
    fn is_below(&self, path: &str) -> bool {
        std::iter::successors(Some(self), |visit| visit.way.from.as_deref())
            .any(|visit| visit.way.path == path)
    }
}

/// None for a link to something hidden, which a walk passes over.
fn unfollowed(fault: Fault) -> Option<What> {
    match fault {
        Fault::Refused(refusal) => {
            (refusal.word == Word::OutsideWorkspace).then_some(What::LinkLeavesWorkspace)
        }
        Fault::LinkLoop => Some(What::LinkLoop),
        fault => Some(fault.into()),
    }
}
