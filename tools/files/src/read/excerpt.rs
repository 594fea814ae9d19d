//! Takes the lines that a call asks for, as far as they fit, and works out how to go on.

use std::io;

use toolcell_sdk::{Page, Result, bail, ensure};

use super::source::Source;
use crate::problem::{self, Wanted};

/// Which part of a file to read. Lines and columns count from 1.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Start,
    /// How many lines; `None` is all.
    pub lines: Option<u64>,
    /// Whether the last line loses its line end, as with `head` and `tail`.
    pub bare: bool,
}

#[derive(Clone, Copy)]
pub enum Start {
    At { line: u64, column: u64 },
    FromEnd { lines: u64 },
}

impl Span {
    pub const WHOLE: Self =
        Self { start: Start::At { line: 1, column: 1 }, lines: None, bare: false };
}

pub struct Excerpt {
    pub text: String,
    pub cut: bool,
}

/// Reads `span` of a file into at most `limit` characters, notes included.
pub fn read(path: &str, span: Span, limit: usize) -> Result<Excerpt> {
    let (real, source) = problem::read_at(path, Wanted::File, Source::open)?;
    let Some(mut source) = source else {
        bail!("{path} is a binary file, not text. read_media_file returns its bytes.");
    };
    let explain = problem::explain(&real, Wanted::File);

    let mut position = 0;
    match span.start {
        Start::FromEnd { lines } => position = source.seek_tail(lines).map_err(&explain)?,
        Start::At { line, column } => {
            let lines = source.skip_lines(line - 1).map_err(&explain)?;
            ensure!(
                line == 1 || !source.at_end().map_err(&explain)?,
                "{path} ends at line {lines}. Use a smaller offset, or tail."
            );
            let columns = source.skip_characters(column - 1).map_err(&explain)?;
            ensure!(
                columns == column - 1,
                "line {line} of {path} ends at column {columns}. Use a smaller column."
            );
        }
    }

    let (mut text, complete) = gather(&mut source, span.lines, limit).map_err(&explain)?;
    if complete && span.bare && text.ends_with('\n') {
        text.truncate(text.len() - if text.ends_with("\r\n") { 2 } else { 1 });
    }
    if complete && !source.converted && (text.len() <= limit || text.chars().count() <= limit) {
        return Ok(Excerpt { text, cut: false });
    }

    let mut notes = Vec::from_iter(source.converted.then(|| source.encoding.remark()));
    let mut page = Page::with_limit(limit);
    let cut = !(complete && page.push(&text));
    if cut {
        let shown = fitting(&text, page.room());
        _ = page.push(shown);
        let start = match span.start {
            Start::At { line, column } => (line, column),
            Start::FromEnd { .. } => (source.line_at(position).map_err(&explain)?, 1),
        };
        notes.push(how_to_go_on(shown, start, span.lines));
    }
    Ok(Excerpt { text: page.finish_with(&notes.join(" ")), cut })
}

/// The next `lines` lines and `true`, or `false` and a start of them that is well over `limit`.
fn gather(source: &mut Source, mut lines: Option<u64>, limit: usize) -> io::Result<(String, bool)> {
    let (mut text, mut characters) = (String::new(), 0);
    // A line end that is dropped later may take two more.
    while characters <= limit.saturating_add(2) {
        let piece = source.next_text()?;
        if piece.is_empty() {
            return Ok((text, true));
        }
        if let Some(lines) = &mut lines {
            for end in memchr::memchr_iter(b'\n', piece.as_bytes()) {
                *lines -= 1;
                if *lines == 0 {
                    return Ok((text + &piece[..=end], true));
                }
            }
        }
        characters += piece.chars().count();
        text.push_str(&piece);
    }
    Ok((text, false))
}

/// The whole lines within `room` characters, or a part of the first if it alone is longer.
fn fitting(text: &str, room: usize) -> &str {
    let text = &text[..text.char_indices().nth(room).map_or(text.len(), |(at, _)| at)];
    text.rfind('\n').map_or(text, |end| &text[..=end])
}

fn how_to_go_on(shown: &str, (line, column): (u64, u64), lines: Option<u64>) -> String {
    let whole_lines = shown.matches('\n').count() as u64;
    let next = line + whole_lines;
    let limit = lines.map(|lines| format!(" limit={}", lines - whole_lines)).unwrap_or_default();
    let (place, column) = match whole_lines {
        0 => (format!("inside line {line}"), format!(" column={}", column + length(shown))),
        _ => (format!("after line {}", next - 1), String::new()),
    };
    format!("Cut {place}. For the rest, call read_text_file with offset={next}{column}{limit}.")
}

fn length(text: &str) -> u64 {
    text.chars().count() as u64
}
