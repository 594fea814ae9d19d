//! Finds the file that a path was meant to name, when the two differ only in ways hard to see.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// How close a name on disk must be to the one asked for.
#[derive(Clone, Copy)]
pub enum Likeness {
    /// The same characters, composed or not. Close enough to change the file.
    Canonical,
    /// Also other spaces, quotes and dashes, as in a macOS screenshot's name. Enough to read it.
    Visual,
    /// Also another letter case. Enough to suggest it.
    Caseless,
}

impl Likeness {
    fn key(self, name: &str) -> String {
        let plain = |character| match character {
            '‘' | '’' | 'ʼ' => Some('\''),
            '“' | '”' => Some('"'),
            '‐'..='―' | '−' => Some('-'),
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => None,
            _ if char::is_whitespace(character) => Some(' '),
            _ => Some(character),
        };
        match self {
            Self::Canonical => name.nfd().collect(),
            Self::Visual => name.nfd().filter_map(plain).collect(),
            Self::Caseless => Self::Visual.key(name).trim().to_lowercase(),
        }
    }
}

/// The existing paths that are like `path`: itself alone, if it exists.
pub fn look_alikes(path: &Path, likeness: Likeness) -> Vec<PathBuf> {
    // This never climbs out of the workspace, because a root exists.
    if or_here(path).symlink_metadata().is_ok() {
        return vec![path.to_owned()];
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Vec::new() };
    let wanted = likeness.key(&name.to_string_lossy());
    let mut found = Vec::new();
    for folder in look_alikes(parent, likeness) {
        let names = names_in(&folder).filter(|name| likeness.key(name) == wanted);
        found.extend(names.map(|name| folder.join(name)));
    }
    found.sort();
    found
}

/// The one existing path that is like `path`.
pub fn only_look_alike(path: &Path, likeness: Likeness) -> Option<PathBuf> {
    <[PathBuf; 1]>::try_from(look_alikes(path, likeness)).ok().map(|[only]| only)
}

/// `path`, spelt as on disk as far as it exists, so that a change makes no twin of a name.
pub fn as_on_disk(path: &Path) -> PathBuf {
    if path.as_os_str().is_ascii() {
        return path.to_owned();
    }
    only_look_alike(path, Likeness::Canonical).unwrap_or_else(|| {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => as_on_disk(parent).join(name),
            _ => path.to_owned(),
        }
    })
}

/// The names in a folder; none if it cannot be read.
pub fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    toolcell_sdk::attributes::list(or_here(folder)).into_iter().flatten().map(|(name, _)| name)
}

/// The parent of a bare name is empty, which no file call accepts.
pub fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// A name that cannot break a reply into false lines: as it is, or else [`quoted`].
pub fn on_one_line(name: &str) -> Cow<'_, str> {
    if name.contains(char::is_control) { quoted(name).into() } else { name.into() }
}

/// A JSON string in ASCII, which shows every difference and can be sent back as it is.
pub fn quoted(name: &str) -> String {
    let mut json = String::new();
    for unit in toolcell_sdk::serde_json::Value::from(name).to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7F) => json.push(byte.into()),
            _ => _ = write!(json, "\\u{unit:04x}"),
        }
    }
    json
}
