//! The three tools, and what they share: what they pass over, and how a reply ends.

mod grep;
mod lines;
mod names;
mod tree;

pub use grep::grep_files;
pub use names::search_files;
use toolcell_sdk::{Page, Result, anyhow, bail};
pub use tree::directory_tree;
use utility::reason;
use walk::{Entry, Glob, Options, Skip};

const NO_MATCHES: &str = "No matches found";
/// In characters: a path in a note must leave room for the rest of the note.
const MAX_NOTED_PATH: usize = 80;

fn options(excluded: Option<Vec<String>>, include_ignored: Option<bool>) -> Options {
    let skip = Skip::ignored(include_ignored != Some(true));
    let excluded = excluded.into_iter().flatten().filter(|pattern| !pattern.is_empty());
    Options { skip, globs: excluded.map(|pattern| glob("!", &pattern)).collect(), ..<_>::default() }
}

fn glob(sign: &str, pattern: &str) -> Glob {
    let pattern = match pattern.strip_prefix("./") {
        Some(anchored) => format!("{sign}/{anchored}"),
        None if pattern.starts_with('#') => format!("{sign}\\{pattern}"),
        None => format!("{sign}{pattern}"),
    };
    Glob { pattern, ignore_case: false }
}

/// The absolute form of a path that exists, and whether it is a folder.
fn locate(path: &str) -> Result<(String, bool)> {
    let path = if path.is_empty() { "." } else { path };
    let found = std::fs::metadata(path).map_err(|error| {
        anyhow!("{path}: {}. Check the path with list_directory.", reason(&error))
    })?;
    let mut absolute = std::path::absolute(path)?;
    if absolute.components().any(|part| part == std::path::Component::ParentDir) {
        absolute = absolute.canonicalize()?;
    }
    let absolute: std::path::PathBuf = absolute.components().collect();
    Ok((absolute.to_string_lossy().into_owned(), found.is_dir()))
}

fn locate_folder(path: &str) -> Result<String> {
    match locate(path)? {
        (folder, true) => Ok(folder),
        _ => bail!("{path} is a file. Give the folder that holds it, or use read_text_file."),
    }
}

/// A path on one line, so that a name cannot pass for another result.
fn legible_path(path: &str) -> String {
    if !path.contains(char::is_control) {
        return path.into();
    }
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    path.chars().map(escape).collect()
}

/// What a walk could not read.
#[derive(Default)]
struct Unreadable {
    count: u64,
    first: String,
}

impl Unreadable {
    fn add(&mut self, path: &str, why: &str) {
        self.count += 1;
        if self.count == 1 {
            let path: String = legible_path(path).chars().take(MAX_NOTED_PATH).collect();
            self.first = format!("{path}: {why}");
        }
    }

    /// Counts an entry if it is a problem, and says whether it was.
    fn about(&mut self, entry: &Entry) -> bool {
        entry.problem().inspect(|why| self.add(entry.path, why)).is_some()
    }

    fn note(&self) -> Option<String> {
        let Self { count, first } = self;
        match count {
            0 => None,
            1 => Some(format!("1 entry could not be read ({first}).")),
            _ => Some(format!("{count} entries could not be read (first {first}).")),
        }
    }
}

fn ignored_note(skipped: u64) -> Option<String> {
    let note =
        "What .gitignore ignores, and .git, were skipped; includeIgnored=true takes them in.";
    (skipped > 0).then(|| note.into())
}

/// A page of results, from the caller's offset on.
struct Results {
    page: Page,
    offset: u64,
    /// How many came before the next one, whether shown or not.
    seen: u64,
    cut: bool,
    unreadable: Unreadable,
}

impl Results {
    fn new(offset: Option<u64>) -> Self {
        let offset = offset.unwrap_or(0);
        Self { page: Page::new(), offset, seen: 0, cut: false, unreadable: Unreadable::default() }
    }

    /// Whether the next result is one that the caller has had.
    fn skipping(&self) -> bool {
        self.seen < self.offset
    }

    /// Takes a result, and says whether there is room for more.
    fn push(&mut self, text: impl FnOnce() -> String) -> bool {
        if !self.skipping() && !self.cut {
            let text = text();
            self.cut = !self.page.push_line(&text);
            // Every page must get further than the last, however low the limit.
            if self.cut && self.page.is_empty() {
                let room = self.page.room().saturating_sub(1);
                let clipped: String = text.chars().take(room).chain(['…']).collect();
                self.cut = !self.page.push(&clipped);
            }
        }
        self.seen += u64::from(!self.cut);
        !self.cut
    }

    fn finish(mut self, skipped: u64) -> String {
        let Self { seen, offset, .. } = self;
        let mut notes = Vec::new();
        if self.cut {
            notes.push(format!("Cut. Repeat with offset={seen} for more, or narrow the search."));
        } else if self.page.is_empty() {
            let _ = self.page.push(NO_MATCHES);
            notes.extend(match seen {
                0 => ignored_note(skipped),
                _ => Some(format!("offset={offset} is past the end: there are {seen} results.")),
            });
        }
        notes.extend(self.unreadable.note());
        if notes.is_empty() { self.page.finish() } else { self.page.finish_with(&notes.join(" ")) }
    }
}
