//! The components that the user has added: for each, its WebAssembly and a small record that pins it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::places::{self, Places};
use crate::sandbox::{Manifest, Program, Source};

const VERSION: u32 = 1;

/// `NAME.json`. Start-up reads these and no WebAssembly.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    v: u32,
    pub sha256: String,
    /// Where it came from, for a person.
    pub origin: String,
    /// The stored file's, when it was known to match the pin.
    stamp: Stamp,
    pub manifest: Manifest,
}

/// What any write to a file changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: SystemTime,
    /// Unlike `modified`, no program can set it back.
    changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        Ok(Self { size: metadata.len(), modified: metadata.modified()?, changed })
    }
}

#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
    /// Writers lock it, and make it a byte longer with each change.
    changes: PathBuf,
}

/// The sole right to change the store.
pub struct Writer<'a> {
    store: &'a Store,
    changes: File,
}

impl Store {
    pub fn new(places: &Places) -> Self {
        let folder = places.state.join("components");
        Self { changes: folder.join("changes"), folder }
    }

    /// Differs after every change, and costs one system call.
    pub fn edition(&self) -> Option<Stamp> {
        Stamp::of(&self.changes).ok()
    }

    /// In order, whether or not each is sound.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names: Vec<_> = self
            .files()
            .with_context(|| format!("cannot read {}", self.folder.display()))?
            .iter()
            .filter_map(|file| file.strip_suffix(".json").map(str::to_owned))
            .collect();
        names.sort();
        Ok(names)
    }

    pub fn record(&self, name: &str) -> Result<Record> {
        #[derive(Deserialize)]
        struct Format {
            v: u32,
        }
        let path = self.record_path(name);
        let read = || -> Result<Record> {
            let json = fs::read(&path)?;
            let Format { v } = serde_json::from_slice(&json)?;
            ensure!(v == VERSION, "format version {v} needs a newer toolcell");
            let record: Record = serde_json::from_slice(&json)?;
            super::rules::check_digest(&record.sha256)?;
            Ok(record)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// The pin, if the component is there and its record can be read.
    pub fn digest(&self, name: &str) -> Option<String> {
        self.record(name).ok().map(|record| record.sha256)
    }

    /// Reads the WebAssembly only if the file has been touched. Its first use checks the pin in any case.
    pub fn program(&self, name: &str, record: &Record) -> Result<std::sync::Arc<Program>> {
        let path = self.wasm_path(name, &record.sha256);
        let is_untouched = Stamp::of(&path).is_ok_and(|stamp| stamp == record.stamp);
        let program = Program::new(name, &record.sha256, Source::File(path));
        if !is_untouched {
            program.check_pin()?;
        }
        Ok(program)
    }

    pub fn lock(&self) -> Result<Writer<'_>> {
        let lock = || {
            places::create_private_folder(&self.folder)?;
            let changes =
                places::private_file().read(true).append(true).create(true).open(&self.changes)?;
            changes.lock().map(|()| Writer { store: self, changes })
        };
        lock().with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    fn files(&self) -> io::Result<Vec<String>> {
        match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?
                .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
                .collect(),
        }
    }

    fn record_path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    /// The digest in the name lets a record move from one build to the next in a single rename.
    fn wasm_path(&self, name: &str, sha256: &str) -> PathBuf {
        self.folder.join(format!("{name}.{sha256}.wasm"))
    }
}

impl Writer<'_> {
    /// Adds the component, or replaces the one of that name.
    pub fn put(self, program: &Program, origin: String, manifest: Manifest) -> Result<()> {
        let (name, sha256) = (&program.name, program.digest.clone());
        let wasm = self.store.wasm_path(name, &sha256);
        write_durably(&wasm, &program.wasm()?)?;
        let record = Record { v: VERSION, sha256, origin, stamp: Stamp::of(&wasm)?, manifest };
        write_durably(&self.store.record_path(name), &serde_json::to_vec(&record)?)?;
        self.finish(name, Some(&wasm))
    }

    pub fn remove(self, name: &str) -> Result<()> {
        fs::remove_file(self.store.record_path(name))?;
        self.finish(name, None)
    }

    /// Tells running servers, then deletes the builds of `name` that are no longer pinned.
    fn finish(mut self, name: &str, pinned: Option<&Path>) -> Result<()> {
        self.changes.write_all(b"\n")?;
        for file in self.store.files()? {
            let path = self.store.folder.join(&file);
            let is_build = file.starts_with(&format!("{name}.")) && file.ends_with(".wasm");
            if is_build && Some(&*path) != pinned {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}

fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let draft = places::draft_of(path, bytes)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
