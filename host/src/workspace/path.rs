//! Paths as cells see them: absolute, UTF-8 and `/`-separated on every platform.

use std::path::Path;

/// Longer than any platform's own limit on one path.
pub const MAX_PATH_BYTES: usize = 4096;
/// The limit of nearly every file system, so a longer name could never be committed.
pub const MAX_NAME_BYTES: usize = 255;

pub fn join(folder: &str, name: &str) -> String {
    match (folder, name) {
        (_, "") => folder.to_owned(),
        ("/", _) => ["/", name].concat(),
        _ => [folder, "/", name].concat(),
    }
}

/// `typed` as it reads from `folder`. Its dots are left for the view, since a link changes what they mean.
pub fn absolute(folder: &str, typed: &str) -> String {
    if typed.starts_with('/') { typed.to_owned() } else { join(folder, typed) }
}

/// The folder and the last name. `/` is its own folder.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(parts) => parts,
        None => ("/", path),
    }
}

pub fn parent(path: &str) -> &str {
    split(path).0
}

/// What is left of `path` below `folder`; empty for the folder itself.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder.trim_end_matches('/'))? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_within(folder: &str, path: &str) -> bool {
    below(folder, path).is_some()
}

pub fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

/// `None` if it is not UTF-8, which WASI cannot name.
pub fn from_host(path: &Path) -> Option<String> {
    path.to_str().map(from_typed)
}

/// A path as this platform's users write it.
pub fn from_typed(path: &str) -> String {
    if cfg!(windows) { from_windows(path) } else { path.to_owned() }
}

/// `c:\a\b` is `/C:/a/b`.
fn from_windows(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.as_bytes() {
        [drive, b':', ..] if drive.is_ascii_alphabetic() => {
            format!("/{}{}", drive.to_ascii_uppercase() as char, &path[1..])
        }
        [b'/', b'/', ..] => format!("/UNC{}", &path[1..]),
        _ => path,
    }
}

/// Whether Windows would take `name` for another: a stream, a second separator, a dropped ending.
pub fn misleads_windows(name: &str) -> bool {
    name.contains(['\\', ':']) || name.ends_with(['.', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sibling_whose_name_starts_alike_is_not_below() {
        assert_eq!(below("/ws", "/ws/a/b"), Some("a/b"));
        assert_eq!(below("/ws", "/ws"), Some(""));
        assert_eq!(below("/", "/ws"), Some("ws"));
        assert_eq!(below("/ws", "/ws-private/a"), None);
    }

    #[test]
    fn windows_paths_get_one_spelling() {
        assert_eq!(from_windows(r"c:\Users\a"), "/C:/Users/a");
        assert_eq!(from_windows(r"\\server\share\a"), "/UNC/server/share/a");
        assert_eq!(from_windows(r"src\a.rs"), "src/a.rs");
        assert!([".env::$DATA", ".env.", ".env ", r"a\.env"].into_iter().all(misleads_windows));
        assert!(!misleads_windows(".env"));
    }
}
