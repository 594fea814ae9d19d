//! A tool that edits files. It uses plain `std::fs`: the host stages each write, shows the diff and can undo it.

use std::fs;

use toolcell_sdk::{Context, Result, Structured, data, ensure, progress, tool};

#[data]
struct Replaced {
    /// How many files held the text.
    files: usize,
    /// How many times it was replaced in all.
    times: usize,
}

/// Replaces a text wherever it occurs in the given files. If one cannot be read, none is changed.
#[tool(access = write)]
fn replace_in_files(
    /// The files to change.
    #[path]
    paths: Vec<String>,
    /// The exact text to look for.
    old: String,
    /// What to put in its place.
    new: String,
) -> Result<Structured<Replaced>> {
    ensure!(!old.is_empty(), "`old` is empty");
    let mut replaced = Replaced { files: 0, times: 0 };
    for (done, path) in paths.iter().enumerate() {
        progress(done as f64, Some(paths.len() as f64), Some(path));
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
        let times = text.matches(&old).count();
        if times > 0 {
            fs::write(path, text.replace(&old, &new))?;
            replaced.files += 1;
            replaced.times += times;
        }
    }
    Ok(Structured(replaced))
}

toolcell_sdk::export!(replace_in_files);
