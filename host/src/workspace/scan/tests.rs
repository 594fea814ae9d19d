//! The walk against a plain reading of the disk, and its limits.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::choice::MAX_GLOB_BYTES;
use super::files::{MAX_HANDED_OVER, MAX_SIFTED, WINDOW};
use super::ignores::MAX_IGNORE_FILE;
use super::memory::TEXT_PER_BYTE;
use super::needles::{BINARY_PROBE, MAX_NEEDLE, MAX_NEEDLES};
use super::queue::READ_AHEAD;
use super::{Options, Reading, Skip, Unstarted, Walk, What};
use crate::places::Places;
use crate::policy::{File, Layer, Policy};
use crate::workspace::{Access, View, Workspace};

struct Fixture {
    _folder: tempfile::TempDir,
    root: PathBuf,
    workspace: Arc<Workspace>,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| dunce::canonicalize(folder.path()).unwrap().join(name);
        let places = Places {
            home: at("home"),
            config: at("config"),
            state: at("state"),
            cache: at("cache"),
        };
        let root = at("ws");
        fs::create_dir(&root).unwrap();
        let empty = |layer| File::parse(layer, "", "").unwrap();
        let opened = Workspace::open(
            std::slice::from_ref(&root),
            Policy::new(empty(Layer::User), empty(Layer::Administrator)),
            &places,
        );
        Self { _folder: folder, root, workspace: opened.unwrap().0.into() }
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), bytes).unwrap();
    }

    fn start(&self, options: Options) -> Result<Walk, Unstarted> {
        let view = View::new(self.workspace.clone(), Access::Write);
        Walk::start(&view, self.workspace.working_folder(), options)
    }

    /// All but the folders.
    fn walk(&self, options: Options) -> Vec<(String, What)> {
        let mut walk = self.start(options).unwrap();
        let (mut found, mut path) = (Vec::new(), Vec::new());
        loop {
            let batch = walk.next(None);
            let mut names = &batch.names[..];
            for entry in &batch.entries {
                let (name, rest) = names.split_at(entry.name_length as usize);
                names = rest;
                path.truncate(entry.depth as usize - 1);
                path.push(name.to_owned());
                found.extend((entry.what != What::Folder).then(|| (path.join("/"), entry.what)));
            }
            if batch.last {
                return found;
            }
        }
    }

    fn holding(&self, needle: &str) -> Vec<String> {
        self.walk(searching(needle)).into_iter().map(|(path, _)| path).collect()
    }

    /// Whether this machine's temporary folder is one that the memory is used on.
    fn is_dependable(&self) -> bool {
        let folder = self.workspace.disk.folder(self.workspace.working_folder()).unwrap();
        super::memory::is_dependable(&folder)
    }

    /// Searches, and waits until the memory has learnt from that. Gives its size.
    fn learn(&self) -> u64 {
        self.holding("anything");
        // A helper may be the last to let go of the walk, and only then does the learner start.
        while Arc::strong_count(&self.workspace) > 1 {
            std::thread::sleep(Duration::from_millis(2));
        }
        let (bytes, text) = self.workspace.remembered.size();
        assert!(bytes * TEXT_PER_BYTE <= text, "{bytes} bytes for {text}");
        bytes
    }
}

fn searching(needle: &str) -> Options {
    let read = Reading { required: vec![vec![needle.into()]], skip_binary: true, ..<_>::default() };
    let skip = Skip { git_ignored: true, without_repository: true, ..Skip::default() };
    Options { read: Some(read), skip, ..Options::default() }
}

/// What a search should find, or with no needle a walk, where each `.gitignore` holds one plain name.
fn plainly(folder: &Path, prefix: &str, needle: &str, ignored: &[String]) -> Vec<String> {
    let mut ignored = ignored.to_vec();
    ignored.extend(fs::read_to_string(folder.join(".gitignore")));
    let names =
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !ignored.contains(name)).collect();
    names.sort();
    let found = names.iter().flat_map(|name| match fs::read_to_string(folder.join(name)) {
        Ok(text) if needle.is_empty() || (text.contains(needle) && !text.contains('\0')) => {
            vec![format!("{prefix}{name}")]
        }
        Ok(_) => Vec::new(),
        Err(_) => plainly(&folder.join(name), &format!("{prefix}{name}/"), needle, &ignored),
    });
    found.collect()
}

fn page(word: &str) -> String {
    format!("{word}\n{}", "all work and no play\n".repeat(300))
}

fn populated() -> Fixture {
    let fixture = Fixture::new();
    for index in 0..160 {
        let word = format!("word{:04}", index % 5);
        fixture.write(&format!("d{}/s{}/f{}", index / 40, index / 20 % 2, index % 20), page(&word));
    }
    fixture
}

#[test]
fn a_search_is_never_stale() {
    let (fixture, mut random) = (populated(), fastrand::Rng::with_seed(9));
    let at = |path: &str| fixture.root.join(path);
    let swap = |a: &str, b: &str| {
        for (from, to) in [(a, "spare"), (b, a), ("spare", b)] {
            let _ = fs::rename(at(from), at(to));
        }
    };
    for round in 0..200 {
        // In the other rounds, changes race with the learner and with the clock's tick.
        if round % 8 == 0 {
            assert_eq!(fixture.learn() > 0, fixture.is_dependable());
        }
        let mut place = || {
            let folder = format!("d{}/s{}", random.u8(..4), random.u8(..2));
            (format!("{folder}/f{}", random.u8(..22)), folder)
        };
        let ((file, folder), (other_file, other_folder)) = (place(), place());
        let word = format!("word{:04}", random.u8(..12));
        let (target, bytes) = match random.u8(..8) {
            0 => (format!("{}/.gitignore", &folder[..2]), format!("f{}", random.u8(..10))),
            1 => (file.clone(), page("binary\0\0")),
            _ => (file.clone(), page(&word)),
        };
        let times = [&target, &folder]
            .map(|path| (path, fs::metadata(at(path)).and_then(|it| it.modified())));
        match random.u8(..8) {
            0 if folder != other_folder => swap(&folder, &other_folder),
            1 => swap(&file, &other_file),
            2 => drop(fs::remove_file(at(&target))),
            3 => drop(fs::hard_link(at(&other_file), at(&file))),
            _ => fixture.write(&target, bytes),
        }
        for (path, time) in times {
            let _ = time.and_then(|time| fs::File::open(at(path))?.set_modified(time));
        }
        assert_eq!(fixture.holding(&word), plainly(&fixture.root, "", &word, &[]), "round {round}");
        let names = fixture.walk(Options { read: None, ..searching("") });
        let names: Vec<_> = names.into_iter().map(|(path, _)| path).collect();
        assert_eq!(names, plainly(&fixture.root, "", "", &[]), "round {round}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[expect(unsafe_code, reason = "a memory map is what is under test")]
fn a_store_through_a_map_that_was_dirty_already_is_found() {
    use std::os::fd::AsRawFd;
    let fixture = populated();
    let file =
        fs::File::options().read(true).write(true).open(fixture.root.join("d0/s0/f0")).unwrap();
    let (access, shared) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED);
    // SAFETY: the file is this test's own and longer than the map, which is never unmapped.
    let map = unsafe {
        let start = libc::mmap(std::ptr::null_mut(), 8, access, shared, file.as_raw_fd(), 0);
        assert_ne!(start, libc::MAP_FAILED);
        std::slice::from_raw_parts_mut(start.cast::<u8>(), 8)
    };
    map.copy_from_slice(b"dirtying");
    fixture.learn();
    map.copy_from_slice(b"unseen!!");
    assert_eq!(fixture.holding("unseen!!"), ["d0/s0/f0"]);
}

#[test]
fn a_remembered_file_is_not_read_again() {
    let fixture = populated();
    assert_eq!(fixture.learn() > 0, fixture.is_dependable());
    let folder = format!("{}/d0/s0", fixture.workspace.working_folder());
    let Some(record) = fixture.workspace.remembered.recall(&folder) else { return };
    let listing =
        record.listing_if_current(&fixture.workspace.disk.folder(&folder).unwrap(), "").unwrap();
    let ruled_out = |needle: &str| {
        let probe = super::memory::Probe::new(&[vec![needle.into()]]);
        record.digest(&listing, 0).unwrap().rules_out(&probe, false)
    };
    assert_eq!(["word0000", "NO PLAY", "absent"].map(ruled_out), [false, false, true]);
}

#[test]
fn files_too_small_to_pay_for_their_memory_are_not_remembered() {
    let fixture = Fixture::new();
    (0..200).for_each(|index| fixture.write(&format!("f{index}"), "tiny"));
    assert_eq!(fixture.learn(), 0);
}

#[test]
fn a_needle_is_found_on_both_sides_of_each_size_limit() {
    let fixture = Fixture::new();
    let with_needle_at =
        |at: usize, size: usize| ".".repeat(at) + "needle" + &".".repeat(size - at - 6);
    fixture.write("a", with_needle_at(MAX_HANDED_OVER - 6, MAX_HANDED_OVER));
    fixture.write("b", with_needle_at(MAX_HANDED_OVER - 5, MAX_HANDED_OVER + 1));
    fixture.write("c", with_needle_at(BINARY_PROBE - 3, 2 * MAX_HANDED_OVER));
    fixture.write("d", with_needle_at(BINARY_PROBE + WINDOW - MAX_NEEDLE - 3, 2 * MAX_HANDED_OVER));
    fixture.write("e", with_needle_at(0, BINARY_PROBE) + "\0");
    fixture.write("f", with_needle_at(0, BINARY_PROBE - 1) + "\0");
    for (name, size) in [("g", MAX_SIFTED), ("h", MAX_SIFTED + 1)] {
        fixture.write(name, ".".repeat(BINARY_PROBE));
        fs::File::options()
            .write(true)
            .open(fixture.root.join(name))
            .unwrap()
            .set_len(size)
            .unwrap();
    }
    let (read, large) = (What::FileRead, What::File);
    let expected =
        [("a", read), ("b", large), ("c", large), ("d", large), ("e", read), ("h", large)];
    assert_eq!(
        fixture.walk(searching("needle")),
        expected.map(|(name, what)| (name.to_owned(), what))
    );
}

#[test]
fn a_walk_reads_only_a_little_ahead() {
    let fixture = Fixture::new();
    (0..400).for_each(|index| fixture.write(&format!("d{index}/f"), "x".repeat(READ_AHEAD / 64)));
    let mut walk = fixture.start(searching("x")).unwrap();
    (0..10).for_each(|_| assert!(!walk.next(None).last));
    assert!(walk.0.held_once_idle() < 2 * READ_AHEAD);
}

#[test]
fn skipping_drops_only_what_is_deeper_however_the_work_was_shared() {
    let (fixture, mut random) = (Fixture::new(), fastrand::Rng::with_seed(4));
    for _ in 0..3000 {
        let folders: String =
            (0..random.u8(..6)).map(|_| format!("d{}/", random.u8(..4))).collect();
        fixture.write(&format!("{folders}f{}", random.u8(..40)), "");
    }
    let mut depths = |skips: bool, whole: &[u32]| {
        let (mut walk, mut given, mut at) = (fixture.start(Options::default()).unwrap(), vec![], 0);
        loop {
            let skip_below = (skips && at > 0).then(|| random.u32(2..5));
            let is_deeper = |depth: &u32| skip_below.is_some_and(|most| *depth > most);
            at += whole.iter().skip(at).take_while(|depth| is_deeper(depth)).count();
            let batch = walk.next(skip_below);
            for entry in &batch.entries {
                assert!(!skips || entry.depth == whole[at], "entry {at}");
                given.push(entry.depth);
                at += 1;
            }
            if batch.last {
                assert!(!skips || at == whole.len());
                return given;
            }
        }
    };
    let whole = depths(false, &[]);
    assert!((0..30).filter(|_| depths(true, &whole).len() < whole.len()).count() > 0);
}

#[test]
fn deep_nesting_is_walked_to_its_end() {
    let fixture = Fixture::new();
    (1..=150).for_each(|depth| fixture.write(&("d/".repeat(depth) + "f"), "x"));
    assert_eq!(fixture.holding("x"), plainly(&fixture.root, "", "x", &[]));
}

#[test]
fn an_ignore_file_past_the_limit_is_a_problem() {
    let fixture = Fixture::new();
    fixture.write("a", "x");
    let padded = |size| "a\n".to_owned() + &"#".repeat(size as usize - 2);
    fixture.write(".gitignore", padded(MAX_IGNORE_FILE));
    assert_eq!(fixture.walk(searching("x")), []);
    fixture.write(".gitignore", padded(MAX_IGNORE_FILE + 1));
    let expected = [(".gitignore".to_owned(), What::TooLarge), ("a".to_owned(), What::FileRead)];
    assert_eq!(fixture.walk(searching("x")), expected);
}

#[test]
fn globs_and_needles_past_their_limits_are_refused() {
    let fixture = Fixture::new();
    for (excess, starts) in [(0, true), (1, false)] {
        let glob_prefix = "x".repeat(MAX_GLOB_BYTES - 1 + excess);
        let required = vec![vec![vec![b'x']; MAX_NEEDLES - 1 + excess]];
        for options in [
            Options { glob_prefix, ..Options::default() },
            Options {
                read: Some(Reading { required, ..Reading::default() }),
                ..Options::default()
            },
            searching(&"x".repeat(MAX_NEEDLE + excess)),
        ] {
            assert_eq!(fixture.start(options).is_ok(), starts);
        }
    }
}
