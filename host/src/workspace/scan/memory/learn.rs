//! Fills the memory, on a thread of its own, after a walk that had to do without it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::proof::{self, FINE_TICK, Stamp};
use super::{FileRecord, Form, Record, filter};
use crate::workspace::disk::Folder;
use crate::workspace::scan::files::{MAX_SIFTED, fill};
use crate::workspace::scan::listing::Listing;
use crate::workspace::scan::needles::{BINARY_PROBE, Encoding};
use crate::workspace::{Kind, Workspace};

/// After a round that could not keep what it learnt, the next would mostly be wasted too.
const REST: Duration = Duration::from_secs(60);
/// In bytes: a record's allocations and its place in the map, beyond the contents that are counted.
const RECORD_OVERHEAD: usize = size_of::<Record>() + size_of::<Listing>() + 192;

/// A folder that a walk had to list, or some files in it that the walk had to read.
#[derive(Debug)]
pub struct Wish {
    pub path: String,
    /// A listing, and indices into it.
    pub files: Option<(Arc<Listing>, Vec<u32>)>,
}

#[derive(Debug, Default)]
pub(super) struct Learner {
    running: bool,
    /// Only the latest walk's: what an earlier one missed, a later one will ask for again.
    next_round: Vec<Wish>,
    resting_until: Option<Instant>,
}

pub fn learn_later(workspace: &Arc<Workspace>, wishes: Vec<Wish>) {
    let mut learner = workspace.remembered.learner.lock();
    if !cfg!(target_os = "linux") || learner.resting_until.is_some_and(|end| Instant::now() < end) {
        return;
    }
    learner.next_round = wishes;
    if !learner.running {
        let (workspace, thread) = (workspace.clone(), std::thread::Builder::new());
        learner.running = thread.name("learner".into()).spawn(move || learn(&workspace)).is_ok();
    }
}

fn learn(workspace: &Workspace) {
    let memory = &workspace.remembered;
    let mut buffer = vec![0; BINARY_PROBE];
    loop {
        // What changed just before the walk is too young to be stamped until now.
        std::thread::sleep(FINE_TICK);
        let mut wishes = std::mem::take(&mut memory.learner.lock().next_round);
        wishes.sort_by(|a, b| a.path.cmp(&b.path));
        let (mut kept, mut wasted) = (0, 0);
        for wishes in wishes.chunk_by(|a, b| a.path == b.path) {
            let path = &wishes[0].path;
            let Ok(mut folder) = workspace.disk.folder(path) else { continue };
            if !proof::is_dependable(&folder) {
                wasted += 1;
            } else if let Some(record) = study(workspace, &mut folder, wishes, &mut buffer) {
                *(if memory.keep(path, record) { &mut kept } else { &mut wasted }) += 1;
            }
        }
        let worthwhile = memory.trim() && kept >= wasted;
        let mut learner = memory.learner.lock();
        if !worthwhile {
            learner.resting_until = Some(Instant::now() + REST);
            learner.next_round = Vec::new();
        }
        if learner.next_round.is_empty() {
            learner.running = false;
            return;
        }
    }
}

/// Every stamp is taken before what it vouches for is read.
fn study(
    workspace: &Workspace,
    folder: &mut Folder,
    wishes: &[Wish],
    buffer: &mut [u8],
) -> Option<Record> {
    let path = &wishes[0].path;
    let status = proof::brief_status(folder, "")?;
    let stamp = Stamp::if_ripe(&status);
    let mut listing = Listing::read(workspace, folder, path).ok()?;
    let files = wishes.iter().filter_map(|wish| wish.files.as_ref());
    let names = files.flat_map(|(listing, all)| all.iter().map(|&at| listing.name(at as usize)));
    let wanted: HashSet<&str> = names.collect();
    let old = workspace.remembered.recall(path);

    let (mut files, mut filters, mut text) = (Vec::with_capacity(listing.len()), Vec::new(), 0);
    for (index, (name, kind)) in listing.iter().enumerate() {
        let mut file = None;
        if kind == Kind::File
            && let Ok(found) = folder.status(name)
        {
            text += found.size.min(MAX_SIFTED);
            let known = old.as_ref().and_then(|old| old.digest(&listing, index));
            if let Some(known) = known.filter(|known| known.is_of(&found)) {
                filters.extend_from_slice(known.filter);
                file = Some((known.stamp, known.form));
            } else if wanted.contains(name) && (filters.len() as u64) < super::MAX_BYTES {
                file = digest(folder, name, status.device, buffer, &mut filters);
            }
        }
        let (stamp, form) = file.unzip();
        files.push(FileRecord {
            stamp: stamp.unwrap_or_default(),
            end: filters.len() as u32,
            form,
        });
    }
    if files.iter().all(|file| file.form.is_none()) {
        files = Vec::new();
    }
    filters.shrink_to_fit();
    // Each entry may come to have a verdict, of one byte.
    let contents = listing.shrink() + listing.len() + size_of_val(&files[..]) + filters.len();
    let bytes = (RECORD_OVERHEAD + path.len() + contents) as u64;
    let is_leaf = listing.iter().all(|(_, kind)| kind != Kind::Folder);
    let (listing, verdicts) = (listing.into(), Mutex::default());
    Some(Record { stamp, listing, is_leaf, files, filters, verdicts, bytes, text })
}

/// Adds the file's filter, if it has one, to `filters`.
fn digest(
    folder: &Folder,
    name: &str,
    device: u64,
    buffer: &mut [u8],
    filters: &mut Vec<u8>,
) -> Option<(Stamp, Form)> {
    let (file, status) = folder.open_file(name).ok()?;
    let stamp = Stamp::if_ripe(&status)?;
    // A file can be mounted from another file system than its folder's.
    if status.size > MAX_SIFTED || status.device != device || !proof::settle(&file) {
        return Some((stamp, Form::Opaque));
    }
    let mut file = std::io::Read::take(file, status.size);
    let mut filled = fill(&mut file, buffer, usize::MAX).ok()?;
    let form = match Encoding::of(&buffer[..filled]) {
        Encoding::Binary => Form::Binary,
        Encoding::Utf16 => Form::Opaque,
        Encoding::Bytes => {
            let mut builder = filter::Builder::new(status.size);
            while filled > 0 {
                builder.add(&buffer[..filled]);
                filled = fill(&mut file, buffer, usize::MAX).ok()?;
            }
            filters.extend(builder.filter);
            Form::Text(builder.width)
        }
    };
    Some((stamp, form))
}
