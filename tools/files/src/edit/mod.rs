//! The tools that replace text in files and leave every other byte alone.

mod diff;
mod document;
mod find;
mod indent;
mod nearest;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use toolcell_sdk::{Context, Result, bail, data, ensure, tool};

use self::diff::Report;
pub use self::document::Document;
use crate::media::read_up_to;
use crate::names;
use crate::problem::{Wanted, explain, named};

/// The largest file to edit, in MiB. An edit holds several copies of it in the cell's memory.
const MAX_MIB: u64 = 64;

#[data]
pub struct Edit {
    pub old_text: String,
    pub new_text: String,
    pub replace_all: Option<bool>,
}

#[data]
pub struct FileEdits {
    path: String,
    edits: Vec<Edit>,
}

/// Replace text in a file and return the diff. Edits apply in order, all or none. Each oldText
/// must occur exactly once, unless replaceAll. Line ends and encoding are kept.
#[tool(access = write)]
pub fn edit_file(
    #[path] path: String,
    edits: Vec<Edit>,
    /// Only show the diff
    dry_run: Option<bool>,
    /// After a cut dry run
    offset: Option<u32>,
) -> Result<String> {
    let mut session = Session::new(dry_run, offset)?;
    let absolute = std::path::absolute(named(&path)?)?;
    let name = absolute.to_string_lossy();
    let name = names::on_one_line(&name);
    let header =
        format!("Index: {name}\n{:=<67}\n--- {name}\toriginal\n+++ {name}\tmodified\n", "");
    session.edit(&path, &edits, &header)?;
    session.report.finish()
}

/// Like edit_file, for several files at once: one diff, and all change or none. Use it to rename
/// across files.
#[tool(access = write)]
pub fn edit_files(
    #[path("*/path")] files: Vec<FileEdits>,
    dry_run: Option<bool>,
    offset: Option<u32>,
) -> Result<String> {
    ensure!(!files.is_empty(), "files is empty. Name at least one file and its edits.");
    let mut session = Session::new(dry_run, offset)?;
    for FileEdits { path, edits } in &files {
        let name = names::on_one_line(path);
        session.edit(path, edits, &format!("--- {name}\n+++ {name}\n"))?;
    }
    session.report.finish()
}

struct Session {
    dry_run: bool,
    /// What a dry run would have written, for a file that is named again.
    unwritten: BTreeMap<PathBuf, Vec<u8>>,
    report: Report,
}

impl Session {
    fn new(dry_run: Option<bool>, offset: Option<u32>) -> Result<Self> {
        let (dry_run, offset) = (dry_run == Some(true), offset.unwrap_or(0) as usize);
        ensure!(dry_run || offset == 0, "offset pages a dry run. Leave it out to make the edits.");
        Ok(Self { dry_run, unwritten: BTreeMap::new(), report: Report::new(dry_run, offset) })
    }

    fn edit(&mut self, path: &str, edits: &[Edit], header: &str) -> Result<()> {
        let file = names::as_on_disk(named(path)?);
        let key = std::path::absolute(&file)?;
        let before = self.unwritten.remove(&key).map_or_else(|| load(&file), Ok)?;
        let document = Document::of(&before);

        let mut after = Cow::from(&before);
        for (index, edit) in edits.iter().enumerate() {
            let which = || format!("nothing was changed, because of edit {} of {path}", index + 1);
            after = document.apply(&after, edit).with_context(which)?.into();
        }
        self.report.add(path, header, &document, &before, &after);

        if self.dry_run {
            self.unwritten.insert(key, after.into_owned());
        } else if *after != *before {
            fs::write(&file, after).map_err(explain(&file, Wanted::File))?;
        }
        Ok(())
    }
}

fn load(file: &Path) -> Result<Vec<u8>> {
    match read_up_to(file, MAX_MIB).map_err(explain(file, Wanted::File))? {
        Some(bytes) => Ok(bytes),
        None => bail!("{} is over {MAX_MIB} MiB. Edit it with sed in run_command.", file.display()),
    }
}
