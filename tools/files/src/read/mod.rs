//! The tools that read text.

mod excerpt;
mod source;

use toolcell_sdk::{Page, Result, ensure, text_limit, tool};

use self::excerpt::{Excerpt, Span, Start};
use crate::names;

/// The least room, in characters, in which a further file is begun: a note and some lines.
const MIN_SHARE: usize = 1000;

/// Read a text file: all of it, its head or tail, or `limit` lines from `offset`. A long reply is
/// cut and says how to go on.
#[tool(access = read)]
pub fn read_text_file(
    /// Absolute, relative to the first allowed directory, or under ~
    #[path]
    path: String,
    /// Only the first N lines
    head: Option<u64>,
    /// Only the last N lines
    tail: Option<u64>,
    /// First line, from 1
    offset: Option<u64>,
    limit: Option<u64>,
    /// First character of that line, from 1
    column: Option<u64>,
) -> Result<String> {
    // Models fill in 0 for an argument that they do not mean to use.
    let [head, tail, offset, limit, column] =
        [head, tail, offset, limit, column].map(|number| number.filter(|&number| number > 0));
    ensure!(
        tail.is_none() || head.or(offset).or(limit).or(column).is_none(),
        "tail cannot go with head, offset, limit or column. Use one of them, or make two calls."
    );
    ensure!(head.and(limit).is_none(), "head and limit both count lines. Use one of them.");
    let start = match tail {
        Some(lines) => Start::FromEnd { lines },
        None => Start::At { line: offset.unwrap_or(1), column: column.unwrap_or(1) },
    };
    let span = Span { start, lines: head.or(limit), bare: head.or(tail).is_some() };
    Ok(excerpt::read(&path, span, text_limit())?.text)
}

/// The old name of read_text_file.
#[tool(access = read)]
pub fn read_file(
    #[path] path: String,
    head: Option<u64>,
    tail: Option<u64>,
    offset: Option<u64>,
    limit: Option<u64>,
    column: Option<u64>,
) -> Result<String> {
    read_text_file(path, head, tail, offset, limit, column)
}

/// Read several text files in one call. One that fails does not stop the others.
#[tool(access = read)]
pub fn read_multiple_files(#[path] paths: Vec<String>) -> Result<String> {
    ensure!(!paths.is_empty(), "paths is empty. Name at least one file.");
    let mut page = Page::new();
    let mut done = 0;
    for path in &paths {
        let label =
            format!("{}{}:", if done == 0 { "" } else { "\n---\n" }, names::on_one_line(path));
        let room = page.room().saturating_sub(label.chars().count() + "\n\n".len());
        let (section, cut) = match excerpt::read(path, Span::WHOLE, room) {
            Ok(Excerpt { text, cut }) => (format!("{label}\n{text}\n"), cut),
            Err(error) => (format!("{label} Error - {error:#}"), false),
        };
        if cut && done > 0 && room < MIN_SHARE || !page.push(&section) {
            break;
        }
        done += 1;
        if cut {
            break;
        }
    }
    ensure!(done > 0, "the first file does not fit in a reply. Read it with read_text_file.");
    Ok(match paths.len() - done {
        0 => page.finish(),
        left => page.finish_with(&format!(
            "Cut after {done} of {} files. For the rest, call again with the last {left} of paths.",
            paths.len()
        )),
    })
}
