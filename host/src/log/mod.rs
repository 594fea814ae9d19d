//! The log: one JSON line for each call and each change of set-up. It holds no file contents.

mod read;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::places::{self, Places};
use crate::policy::{Rule, Verdict};
use crate::text;

pub use read::Reader;

const VERSION: u32 = 1;
/// About 30,000 lines a file.
const ROTATE_BYTES: u64 = 8 << 20;
/// Full files that are kept beside the current one.
const KEPT_FILES: u32 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    Call,
    Launch,
    Register,
    Add,
    Remove,
    Token,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub time: jiff::Timestamp,
    pub event: Event,
    /// The tool, server, component or token.
    pub name: String,
    /// `ok`, a refusal's word, or what else came of it.
    pub outcome: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// The paths that the arguments name, but for hidden ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The programs of a command line. The line itself may hold a file's contents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(flatten)]
    pub rule: Option<Rule>,
    /// Who approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub micros: Option<u64>,
    /// For events other than calls. Never a secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Entry {
    pub fn new(event: Event, name: impl Into<String>, outcome: impl Into<String>) -> Self {
        Self {
            v: VERSION,
            time: jiff::Timestamp::now(),
            event,
            name: name.into(),
            outcome: outcome.into(),
            identity: None,
            client: None,
            workspace: None,
            paths: Vec::new(),
            programs: Vec::new(),
            verdict: None,
            rule: None,
            route: None,
            commit: None,
            changed: Vec::new(),
            micros: None,
            detail: None,
        }
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

/// Shared by every toolcell process of the user: each line is one write to the end of the file.
pub struct Log {
    folder: PathBuf,
    open: Mutex<Option<File>>,
    warned: Once,
}

impl Log {
    /// Touches no file until there is a line to write.
    pub fn new(places: &Places) -> Self {
        Self { folder: places.state.join("log"), open: Mutex::new(None), warned: Once::new() }
    }

    /// Writes a line for what has already happened, so a failure can only be reported.
    pub fn record(&self, entry: &Entry) {
        if let Err(error) = self.append(entry) {
            let folder = self.folder.display();
            self.warned.call_once(|| {
                text::warn(format_args!("cannot write the log in {folder}: {error}"))
            });
        }
    }

    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        let mut line = Vec::with_capacity(512);
        serde_json::to_writer(&mut line, entry)?;
        line.push(b'\n');
        let mut open = self.open.lock();
        let mut file = match open.take() {
            Some(file) if has_room(&file.metadata()?) => file,
            _ => self.open_current()?,
        };
        file.write_all(&line)?;
        *open = Some(file);
        Ok(())
    }

    fn open_current(&self) -> io::Result<File> {
        places::create_private_folder(&self.folder)?;
        let lock =
            places::private_file().write(true).create(true).open(self.folder.join("lock"))?;
        lock.lock()?;
        let current = file_path(&self.folder, 0);
        if fs::metadata(&current).is_ok_and(|metadata| !has_room(&metadata)) {
            for age in (0..KEPT_FILES).rev().filter(|&age| file_path(&self.folder, age).exists()) {
                fs::rename(file_path(&self.folder, age), file_path(&self.folder, age + 1))?;
            }
        }
        let mut file = places::private_file().read(true).append(true).create(true).open(current)?;
        // A line that a full disk cut short must not swallow the next one.
        let mut last = [b'\n'];
        if io::Seek::seek(&mut file, io::SeekFrom::End(-1)).is_ok() {
            io::Read::read_exact(&mut file, &mut last)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        Ok(file)
    }
}

/// False too for a file that another process has rotated away, since that was full.
fn has_room(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(metadata) == 0 {
        return false;
    }
    metadata.len() < ROTATE_BYTES
}

fn file_path(folder: &Path, age: u32) -> PathBuf {
    folder.join(if age == 0 { "calls.jsonl".to_owned() } else { format!("calls.{age}.jsonl") })
}
