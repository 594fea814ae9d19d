//! The tools that list one folder.

use std::cmp::Reverse;
use std::path::PathBuf;

use toolcell_sdk::attributes::{self, Kind};
use toolcell_sdk::{Page, Result, data, ensure, tool};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::names;
use crate::problem::{self, Wanted};

#[data]
#[derive(PartialEq)]
pub enum Order {
    Name,
    Size,
}

struct Entry {
    name: String,
    is_folder: bool,
    size: Option<u64>,
}

impl Entry {
    fn tag(&self) -> &'static str {
        if self.is_folder { "[DIR]" } else { "[FILE]" }
    }
}

/// List a directory's entries, marked [FILE] or [DIR].
#[tool(access = read)]
pub fn list_directory(
    #[path] path: String,
    /// Entries to skip
    offset: Option<u32>,
) -> Result<String> {
    let (_, entries) = entries(&path)?;
    let line = |entry: &Entry| format!("{} {}", entry.tag(), names::on_one_line(&entry.name));
    paged(&entries, offset, line, "")
}

/// List a directory's entries with their sizes, and totals.
#[tool(access = read)]
pub fn list_directory_with_sizes(
    #[path] path: String,
    sort_by: Option<Order>,
    offset: Option<u32>,
) -> Result<String> {
    let (folder, mut entries) = entries(&path)?;
    for entry in &mut entries {
        // A link is not followed: one that leads outside would have the whole call refused.
        entry.size = attributes::stat(folder.join(&entry.name), false).ok().map(|found| found.size);
    }
    if sort_by == Some(Order::Size) {
        entries.sort_by_key(|entry| Reverse(entry.size));
    } else {
        entries.sort_by_cached_key(|entry| dictionary_key(&entry.name));
    }

    let files = || entries.iter().filter(|entry| !entry.is_folder);
    let mut totals = format!(
        "\nTotal: {} files, {} directories\nCombined size: {}",
        files().count(),
        entries.len() - files().count(),
        in_units(files().filter_map(|file| file.size).sum()),
    );
    if let unknown @ 1.. = files().filter(|file| file.size.is_none()).count() {
        totals += &format!(", without {unknown} that could not be read");
    }
    let line = |entry: &Entry| {
        let size = match entry.is_folder {
            true => String::new(),
            false => format!("{:>10}", entry.size.map_or("?".into(), in_units)),
        };
        format!("{} {:<30} {size}", entry.tag(), names::on_one_line(&entry.name))
    };
    paged(&entries, offset, line, &totals)
}

/// The folder that `path` means, and its entries in the order of their bytes.
fn entries(path: &str) -> Result<(PathBuf, Vec<Entry>)> {
    problem::read_at(path, Wanted::Folder, |folder| {
        let sizeless = |(name, kind)| Entry { name, is_folder: kind == Kind::Folder, size: None };
        let mut entries: Vec<_> = attributes::list(folder)?.into_iter().map(sizeless).collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    })
}

/// The lines that fit, after the first `offset`, and then `footer`, which every page has.
fn paged(
    entries: &[Entry],
    offset: Option<u32>,
    line: impl Fn(&Entry) -> String,
    footer: &str,
) -> Result<String> {
    let (skipped, total) = (offset.unwrap_or(0) as usize, entries.len());
    ensure!(
        skipped < total.max(1),
        "the folder's last entry is number {total}. Use a smaller offset."
    );
    let mut page = Page::with_limit(toolcell_sdk::text_limit().saturating_sub(footer.len() + 1));
    let shown = entries[skipped..].iter().take_while(|entry| page.push_line(&line(entry))).count();
    let mut text = match skipped + shown {
        last if last == total => page.finish(),
        last => page.finish_with(&format!(
            "Cut after entry {last} of {total}. For the rest, call again with offset={last}."
        )),
    };
    if !text.is_empty() && !footer.is_empty() {
        text.push('\n');
    }
    Ok(text + footer)
}

/// Orders names as a dictionary does: signs, digits, then letters; accents and case break ties.
fn dictionary_key(name: &str) -> (Vec<u32>, String, Reverse<String>) {
    /// ASCII's signs in the order of the Unicode collation algorithm.
    const SIGNS: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
    let lower: String = name.to_lowercase().nfd().collect();
    let rank = |letter| SIGNS.find(letter).map_or(u32::from(letter), |place| place as u32);
    let letters = lower.chars().filter(|&letter| !is_combining_mark(letter)).map(rank).collect();
    (letters, lower, Reverse(name.to_owned()))
}

fn in_units(bytes: u64) -> String {
    const UNITS: [&str; 5] = ["B", "KB", "MB", "GB", "TB"];
    let power = (bytes.max(1).ilog(1024) as usize).min(UNITS.len() - 1);
    if power == 0 {
        return format!("{bytes} B");
    }
    // In integers, because formatting a float rounds halves to even.
    let hundredths = (u128::from(bytes) * 200 / (1 << (10 * power))).div_ceil(2);
    format!("{}.{:02} {}", hundredths / 100, hundredths % 100, UNITS[power])
}
