//! Finds where an edit applies, or says why it does not.

use toolcell_sdk::{Error, Result, anyhow, bail, ensure};

use super::{indent, nearest};

/// How many lines of a repeated text an error names. The rest would not help to tell them apart.
const MAX_LINES_NAMED: usize = 10;

/// How many characters of a line an error quotes. A minified file is all one line.
const MAX_QUOTE: usize = 200;

/// `text` takes the place of `length` bytes at each of `starts`, which is never empty.
pub struct Replacement {
    pub starts: Vec<usize>,
    pub length: usize,
    pub text: String,
}

pub fn replacement(view: &str, old: &str, new: &str, all: bool) -> Result<Replacement> {
    ensure!(
        !old.is_empty() || view.is_empty(),
        "oldText is empty. To insert, give the text beside that place and repeat it in newText."
    );
    let starts: Vec<usize> = match all {
        true => view.match_indices(old).map(|(start, _)| start).collect(),
        false => occurrences(view, old),
    };
    match starts.len() {
        0 => by_trimmed_lines(view, old, new),
        2.. if !all => bail!(
            "oldText occurs more than once, at lines {}. Add surrounding text to pick one, or set \
             replaceAll.",
            line_numbers(view, &starts)
        ),
        _ => Ok(Replacement { starts, length: old.len(), text: new.to_owned() }),
    }
}

/// The first few places where `needle` starts. Overlaps count: `aa` is twice in `aaa`.
fn occurrences(text: &str, needle: &str) -> Vec<usize> {
    let finder = memchr::memmem::Finder::new(needle);
    let from = |at: usize| Some(at + finder.find(text.as_bytes().get(at..)?)?);
    std::iter::successors(from(0), |start| from(start + 1)).take(MAX_LINES_NAMED + 1).collect()
}

fn line_number(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() + 1
}

fn line_numbers(text: &str, starts: &[usize]) -> String {
    let named = starts.iter().take(MAX_LINES_NAMED);
    let mut lines: Vec<_> = named.map(|&at| line_number(text, at).to_string()).collect();
    if starts.len() > MAX_LINES_NAMED {
        lines.push("more".into());
    }
    let last = lines.pop().unwrap_or_default();
    format!("{} and {last}", lines.join(", "))
}

/// Matches whole lines whatever the blanks around them, which models often get wrong.
fn by_trimmed_lines(view: &str, old: &str, new: &str) -> Result<Replacement> {
    let trimmed = |text: &str| {
        text.split('\n').fold(String::from("\n"), |all, line| all + line.trim_ascii() + "\n")
    };
    let body = view.strip_prefix('\u{feff}').unwrap_or(view);
    let old_lines = old.strip_suffix('\n').unwrap_or(old);
    let haystack = trimmed(body);
    let starts = occurrences(&haystack, &trimmed(old_lines));
    let line = match starts[..] {
        _ if starts.is_empty() || old.trim_ascii().is_empty() => return Err(not_found(view, old)),
        [only] => line_number(&haystack, only),
        _ => bail!(
            "oldText is not in the file as written, but is with other indentation at lines {}. \
             Copy it exactly, with enough around it to pick one.",
            line_numbers(&haystack, &starts)
        ),
    };

    let skipped: usize = body.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let start = view.len() - body.len() + skipped;
    let lines = view[start..].split_inclusive('\n').take(old_lines.split('\n').count());
    let mut real = &view[start..][..lines.map(str::len).sum()];
    if !old.ends_with('\n') {
        real = real.strip_suffix('\n').unwrap_or(real);
    }
    // A last line without its line end stays without.
    let new = match old.ends_with('\n') && !real.ends_with('\n') {
        true => new.strip_suffix('\n').unwrap_or(new),
        false => new,
    };
    let Some(text) = indent::adapt(real, old, new) else {
        bail!(
            "oldText is at line {line} with other indentation, and how to indent newText there is \
             unclear. Use the file's own in both; that line is {:?}.",
            quote(real)
        );
    };
    Ok(Replacement { starts: vec![start], length: real.len(), text })
}

fn not_found(view: &str, old: &str) -> Error {
    match nearest::line(view, old) {
        Some(start) => anyhow!(
            "oldText is not in the file. The nearest is line {}:\n{}\n\
             Read the file there, and copy its text exactly.",
            line_number(view, start),
            quote(&view[start..]),
        ),
        None => {
            anyhow!("oldText is not in the file, nor is any line like it. Read the file again.")
        }
    }
}

/// The first line of `text`, or the start of it.
fn quote(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    line.char_indices().nth(MAX_QUOTE).map_or(line, |(end, _)| &line[..end])
}
