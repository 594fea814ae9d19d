//! The side-by-side format.

use std::io::Write;

use unicode_width::UnicodeWidthChar;
use utility::{Output, Result};

use super::Settings;
use super::changes::Comparison;
use crate::chars;

const TAB: usize = 8;
/// The least room between the columns, for the mark.
const GUTTER: usize = 3;

struct Layout {
    column_width: usize,
    /// Where the right column starts.
    right: usize,
}

pub fn print(settings: &Settings, out: &mut Output, comparison: &Comparison) -> Result {
    let right = (settings.width + TAB + GUTTER) / (2 * TAB) * TAB;
    let column_width = right.saturating_sub(GUTTER).min(settings.width.saturating_sub(right));
    let layout =
        Layout { column_width, right: if column_width == 0 { settings.width } else { right } };
    let [old, new] = &comparison.lines;
    for [same, removed, added] in comparison.stretches()? {
        for (left, right) in old[same.clone()].iter().zip(&new[added.start - same.len()..]) {
            if !settings.suppress_common {
                out.write_all(&layout.row(left, b' ', right))?;
            }
        }
        for index in 0..removed.len().max(added.len()) {
            let row = match (old[removed.clone()].get(index), new[added.clone()].get(index)) {
                (Some(left), Some(right)) => {
                    match (left.ends_with(b"\n"), right.ends_with(b"\n")) {
                        (true, false) => layout.row(left, b'/', right),
                        (false, true) => layout.row(left, b'\\', right),
                        _ => layout.row(left, b'|', right),
                    }
                }
                (Some(left), None) => layout.row(left, b'<', b""),
                (None, right) => layout.row(b"", b'>', right.unwrap_or(&&[][..])),
            };
            out.write_all(&row)?;
        }
    }
    Ok(())
}

impl Layout {
    fn row(&self, left: &[u8], mark: u8, right: &[u8]) -> Vec<u8> {
        let mut row = Vec::new();
        let mut column = self.cell(&mut row, left, 0);
        if mark != b' ' {
            let middle = (self.column_width + self.right).saturating_sub(1) / 2;
            move_on(&mut row, column, middle);
            row.push(mark);
            column = middle + 1;
        }
        if !matches!(right, [] | [b'\n']) {
            move_on(&mut row, column, self.right);
            self.cell(&mut row, right, self.right);
        }
        if left.ends_with(b"\n") || right.ends_with(b"\n") {
            row.push(b'\n');
        }
        row
    }

    /// Writes as much of `line` as fits a column, and gives the width of that.
    fn cell(&self, row: &mut Vec<u8>, line: &[u8], indent: usize) -> usize {
        let (mut wanted, mut written) = (0, 0);
        for bytes in chars::split(crate::without_newline(line)) {
            if bytes == b"\r" {
                row.push(b'\r');
                move_on(row, 0, indent);
                (wanted, written) = (0, 0);
                continue;
            }
            let is_tab = bytes == b"\t";
            wanted += match is_tab {
                true => TAB - wanted % TAB,
                false => chars::first(bytes).and_then(UnicodeWidthChar::width).unwrap_or(0),
            };
            if wanted + usize::from(is_tab) <= self.column_width {
                row.extend(bytes);
                written = wanted;
            }
        }
        written
    }
}

fn move_on(row: &mut Vec<u8>, from: usize, to: usize) {
    let tabs = (to / TAB).saturating_sub(from / TAB);
    let spaces = if tabs > 0 { to % TAB } else { to.saturating_sub(from) };
    row.extend(std::iter::repeat_n(b'\t', tabs).chain(std::iter::repeat_n(b' ', spaces)));
}
