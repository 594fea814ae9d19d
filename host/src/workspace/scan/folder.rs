//! Entering a folder: its entries, which of them are wanted, and the tasks that they make.

use std::ops::Range;
use std::sync::Arc;

use super::choice::Chosen;
use super::ignores::{Ignores, Verdict};
use super::listing::{Child, Listing};
use super::memory::{Record, Wish};
use super::queue::Work;
use super::{Batch, Links, Scan, What, files};
use crate::refusal::Word;
use crate::workspace::disk::Folder;
use crate::workspace::fault::{Fault, Result};
use crate::workspace::view::Spot;
use crate::workspace::{Follow, Kind, path};

/// Most deeper folders are opened anew for each task, so that no nesting uses up the descriptors.
const MAX_HELD_DEPTH: u32 = 24;
/// One in so many levels of those stays open, so that the way to the others stays short.
const HELD_EVERY: u32 = 64;
/// The entries of one task: enough to hide its cost, few enough to share out one large folder.
const PICKS_PER_TASK: usize = 48;

pub enum Task {
    Enter(Way),
    /// Some of a folder's picks, of which only the last is a folder to enter.
    Give(Arc<Visit>, Range<usize>),
}

/// How a walk got to a folder.
pub struct Way {
    /// With no link in it.
    pub path: String,
    /// The path through the links that were followed, if there were any.
    detour: Option<String>,
    /// Of its entries.
    pub depth: u32,
    from: Option<Arc<Visit>>,
}

/// A folder that a walk is in.
pub struct Visit {
    pub way: Way,
    /// Where it is on the disk, unless the call has touched something in it.
    origin: Option<String>,
    handle: Option<Folder>,
    pub listing: Arc<Listing>,
    /// What is remembered of it, which may be out of date.
    pub record: Option<Arc<Record>>,
    ignores: Ignores,
    pub picks: Vec<Pick>,
}

/// A wanted entry.
pub struct Pick {
    pub index: usize,
    pub what: What,
    /// Where a followed link leads.
    pub target: Option<String>,
}

impl Task {
    pub fn start(path: String) -> Self {
        Self::Enter(Way { path, detour: None, depth: 1, from: None })
    }
}

impl Work for Task {
    type Context = Scan;

    fn depth(&self) -> u32 {
        match self {
            Self::Enter(way) => way.depth,
            Self::Give(visit, _) => visit.way.depth,
        }
    }

    fn run(self, scan: &Scan, batch: &mut Batch, next: &mut Vec<Self>) {
        let depth = self.depth();
        match self {
            Self::Give(visit, picks) => match files::give(scan, &visit, picks.clone(), batch) {
                given if given < picks.end => next.push(Self::Give(visit, given..picks.end)),
                given => next.extend(visit.way_into(scan, given - 1).map(Self::Enter)),
            },
            Self::Enter(_) if scan.options.max_depth == Some(0) => {}
            Self::Enter(way) => match Visit::enter(scan, way) {
                Ok(visit) => visit.choose(scan, batch).share_out(scan, next),
                // A folder that has just been deleted is merely empty.
                Err(Fault::NotFound) => {}
                Err(fault) => scan.push(batch, fault.into(), depth, "", None),
            },
        }
    }
}

impl Way {
    fn shown(&self) -> &str {
        self.detour.as_ref().unwrap_or(&self.path)
    }

    /// The folders that it came through, the nearest first.
    fn passed(&self) -> impl Iterator<Item = &Visit> {
        std::iter::successors(self.from.as_deref(), |visit| visit.way.from.as_deref())
    }

    /// Opens the disk's folder at `origin`, from the nearest open one if it lies in there.
    fn open(&self, scan: &Scan, origin: &str) -> Result<Folder> {
        let nearest =
            self.passed().find_map(|visit| visit.handle.as_ref().zip(visit.origin.as_ref()));
        match nearest.and_then(|(handle, above)| Some((handle, path::below(above, origin)?))) {
            Some((handle, rest)) if !rest.is_empty() => handle.open_below(rest),
            _ => scan.tree.workspace.disk.folder(origin),
        }
    }
}

impl Visit {
    fn enter(scan: &Scan, way: Way) -> Result<Self> {
        let (workspace, path) = (&scan.tree.workspace, &way.path);
        if way.shown().len().max(path.len()) > path::MAX_PATH_BYTES {
            return Err(Fault::NameTooLong);
        }
        let visit = |way, origin, handle, listing, record| {
            let (ignores, picks) = Default::default();
            Ok(Self { way, origin, handle, listing, record, ignores, picks })
        };
        let Spot::Disk(origin) = scan.tree.spot(path) else {
            let mut entries = scan.view.list(path)?;
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            return visit(way, None, None, Listing::of(&entries).into(), None);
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
            return visit(way, Some(origin), None, listing, record);
        }
        let mut handle = match (parent, &record) {
            (Some(parent), None) => parent.open_folder_to_list(name)?,
            (Some(parent), Some(_)) => parent.open_folder(name)?,
            (None, _) => way.open(scan, &origin)?,
        };
        let listing = match record.as_ref().and_then(|it| it.listing_if_current(&handle, "")) {
            Some(listing) => listing,
            None => {
                let listing = Arc::new(Listing::read(workspace, &mut handle, path)?);
                if unmoved {
                    let wish = Wish { path: path.clone(), files: None };
                    scan.wishes.lock().push(wish);
                }
                listing
            }
        };
        let is_held = way.depth <= MAX_HELD_DEPTH || way.depth.is_multiple_of(HELD_EVERY);
        let handle = is_held.then_some(handle);
        visit(way, Some(origin), handle, listing, record)
    }

    /// The folder on the disk, if the call has touched nothing in it and it still opens.
    /// `opened` holds one that is too deep to be kept open.
    pub fn handle<'a>(&'a self, scan: &Scan, opened: &'a mut Option<Folder>) -> Option<&'a Folder> {
        let open = || self.way.open(scan, self.origin.as_ref()?).ok();
        self.handle.as_ref().or_else(|| Some(opened.insert(open()?)))
    }

    pub fn is_as_on_disk(&self) -> bool {
        self.origin.as_ref() == Some(&self.way.path)
    }

    /// Reads its ignore files and picks the wanted entries. Only problems go to `batch`.
    fn choose(mut self, scan: &Scan, batch: &mut Batch) -> Self {
        let (Way { path, depth, from, .. }, shown) = (&self.way, self.way.shown());
        let (options, listing) = (&scan.options, &self.listing);
        scan.count(listing.len());
        let has = |name: &str| listing.find(name).is_some();
        let unreadable = |name, what| scan.push(batch, what, *depth, name, None);
        let above = from.as_ref().map_or(&scan.ignores, |from| &from.ignores);
        self.ignores = above.inside(&scan.view, &options.skip, path, shown, has, unreadable);
        let verdicts = self.verdicts();
        let glob_folder = scan.choice.glob_folder(options, shown);

        self.picks.reserve(listing.len());
        for (index, (name, kind)) in listing.iter().enumerate() {
            let Some((what, target)) = self.identify(scan, name, kind) else { continue };
            let folder = what == What::Folder;
            let verdict = match &verdicts {
                Some(_) if folder && kind == Kind::Link => {
                    self.ignores.verdict(&path::join(shown, name), true)
                }
                Some(verdicts) => verdicts[index],
                None => Verdict::Unnamed,
            };
            match scan.choice.of(options, &glob_folder, name, folder, verdict) {
                Chosen::Yes => self.picks.push(Pick { index, what, target }),
                Chosen::Skipped => batch.skipped += 1,
                Chosen::No => {}
            }
        }
        self
    }

    /// Pushes the tasks that give its picks, the earliest last.
    fn share_out(self, scan: &Scan, next: &mut Vec<Task>) {
        let (visit, first, mut start) = (Arc::new(self), next.len(), 0);
        for run in visit.picks.split_inclusive(|pick| visit.enters(scan, pick)) {
            for picks in run.chunks(PICKS_PER_TASK) {
                next.push(Task::Give(visit.clone(), start..start + picks.len()));
                start += picks.len();
            }
        }
        next[first..].reverse();
    }

    fn enters(&self, scan: &Scan, pick: &Pick) -> bool {
        pick.what == What::Folder && scan.options.max_depth.is_none_or(|most| self.way.depth < most)
    }

    fn way_into(self: Arc<Self>, scan: &Scan, pick: usize) -> Option<Way> {
        let Pick { index, target, .. } =
            Some(&self.picks[pick]).filter(|it| self.enters(scan, it))?;
        let shown = path::join(self.way.shown(), self.listing.name(*index));
        let (path, detour) = match (target, &self.way.detour) {
            (Some(target), _) => (target.clone(), Some(shown)),
            (None, Some(_)) => (path::join(&self.way.path, self.listing.name(*index)), Some(shown)),
            (None, None) => (shown, None),
        };
        Some(Way { path, detour, depth: self.way.depth + 1, from: Some(self) })
    }

    /// What the ignore files say of each entry; none if there are no such files.
    fn verdicts(&self) -> Option<Arc<[Verdict]>> {
        let ignores = &self.ignores;
        let decide = || {
            let mut path = Child::of(self.way.shown());
            let entries = self.listing.iter();
            entries
                .map(|(name, kind)| ignores.verdict(path.named(name), kind == Kind::Folder))
                .collect()
        };
        match &self.record {
            _ if ignores.is_empty() => None,
            Some(record) if self.way.detour.is_none() => {
                Some(record.verdicts(&self.listing, ignores.key, decide))
            }
            _ => Some(decide()),
        }
    }

    /// What an entry is to this walk, and where it leads if it is a link to follow.
    fn identify(&self, scan: &Scan, name: &str, kind: Kind) -> Option<(What, Option<String>)> {
        let options = &scan.options;
        let place = || path::join(&self.way.path, name);
        // The disk lists such a name with this character in place of its stray bytes.
        if !name.is_ascii()
            && name.contains(char::REPLACEMENT_CHARACTER)
            && scan.tree.status(&place()).is_err()
        {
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
        self.way.path == path || self.way.passed().any(|visit| visit.way.path == path)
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
