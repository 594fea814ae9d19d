//! Writes the reply to an edit: a fenced unified diff, cut to the text limit.

use std::borrow::Cow;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use toolcell_sdk::{Page, ensure};

use super::document::Document;
use crate::names;

/// Unchanged lines shown on each side of a change.
const CONTEXT: u32 = 4;

/// Unchanged lines compared on each side of all changes: the context, and room for a change to
/// slide along repeated lines.
const MARGIN: usize = 100;

/// Characters kept free for the fences, and for the path and remarks in the notes.
const FRAME_ROOM: usize = 500;

pub struct Report {
    page: Page,
    dry_run: bool,
    /// How many characters of the diff the caller has had on earlier pages.
    offset: usize,
    /// How many have been shown or passed over.
    done: usize,
    changed: bool,
    /// The file, and the line of its new text, at which the diff was cut.
    cut: Option<(String, u32)>,
    remarks: Vec<String>,
}

impl Report {
    pub fn new(dry_run: bool, offset: usize) -> Self {
        let limit = toolcell_sdk::text_limit();
        let page = Page::with_limit(limit - FRAME_ROOM.min(limit / 2));
        Self { page, dry_run, offset, done: 0, changed: false, cut: None, remarks: Vec::new() }
    }

    pub fn add(&mut self, path: &str, header: &str, document: &Document, old: &[u8], new: &[u8]) {
        self.changed |= old != new;
        if self.cut.is_some() {
            return;
        }
        let written = self.put(1, &[header]).and_then(|()| match document.binary {
            true if old == new => Ok(()),
            true => self.put(1, &[&format!("Binary: {} bytes, now {}\n", old.len(), new.len())]),
            false => self.compare(document, old, new),
        });
        self.cut = written.err().map(|line| (names::on_one_line(path).into_owned(), line));
    }

    /// Like the methods below, it fails with the line of the new text at which the page filled.
    fn compare(&mut self, document: &Document, old: &[u8], new: &[u8]) -> Result<(), u32> {
        let (old, new) = (document.text(old), document.text(new));
        if matches!(old, Cow::Owned(_)) && !self.remarks.contains(&document.encoding.remark()) {
            self.remarks.push(document.encoding.remark());
        }
        let (front, back) = common_ends(old.as_bytes(), new.as_bytes());
        let skipped = memchr::memchr_iter(b'\n', &old.as_bytes()[..front]).count() as u32;
        let input =
            InternedInput::new(&old[front..old.len() - back], &new[front..new.len() - back]);
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        let changes: Vec<Hunk> = diff.hunks().collect();
        changes
            .chunk_by(|above, below| below.before.start - above.before.end <= 2 * CONTEXT)
            .try_for_each(|near| self.hunk(&input, near, skipped))
    }

    fn hunk(
        &mut self,
        input: &InternedInput<&str>,
        changes: &[Hunk],
        skipped: u32,
    ) -> Result<(), u32> {
        let (first, last) = (&changes[0], &changes[changes.len() - 1]);
        let above = CONTEXT.min(first.before.start);
        let below = CONTEXT.min(input.before.len() as u32 - last.before.end);
        let old = first.before.start - above..last.before.end + below;
        let new = first.after.start - above..last.after.end + below;
        let [from, to] = [&old, &new].map(|lines| position(lines, skipped));
        self.put(skipped + new.start + 1, &[&format!("@@ -{from} +{to} @@\n")])?;

        let mut next = new.start;
        let mut line = |sign, number: u32, token| {
            let text: &str = input.interner[token];
            let end = if text.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            self.put(skipped + number, &[sign, text, end])
        };
        let end = Hunk { before: old.end..old.end, after: new.end..new.end };
        for change in changes.iter().chain([&end]) {
            for index in next..change.after.start {
                line(" ", index + 1, input.after[index as usize])?;
            }
            for index in change.before.clone() {
                line("-", change.after.start + 1, input.before[index as usize])?;
            }
            for index in change.after.clone() {
                line("+", index + 1, input.after[index as usize])?;
            }
            next = change.after.end;
        }
        Ok(())
    }

    fn put(&mut self, line: u32, pieces: &[&str]) -> Result<(), u32> {
        let text = pieces.concat();
        let length = text.chars().count();
        let had = self.offset.saturating_sub(self.done).min(length);
        // Every page of a dry run must get further than the last, so a line may be split.
        let splits = self.dry_run && self.page.is_empty();
        let count = if splits { self.page.room().min(length - had) } else { length - had };
        if !self.page.push(&text.chars().skip(had).take(count).collect::<String>()) {
            return Err(line);
        }
        self.done += had + count;
        if had + count == length { Ok(()) } else { Err(line) }
    }

    pub fn finish(self) -> toolcell_sdk::Result<String> {
        let Self { dry_run, offset, done, .. } = self;
        ensure!(offset < done.max(1), "the diff has only {done} characters. Use a smaller offset.");
        let mut diff = self.page.finish();
        let inside = !diff.is_empty() && !diff.ends_with('\n');
        diff.extend(inside.then_some('\n'));
        let longest_run = diff.split(|character| character != '`').map(str::len).max();
        let fence = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);
        let mut notes = self.remarks;
        notes.extend(self.cut.map(|(path, line)| match dry_run {
            true => format!(
                "Cut {} line {line} of {path}. For the rest, call again with offset={done}.",
                if inside { "inside" } else { "at" }
            ),
            false => format!(
                "Cut at line {line} of {path}; every edit was made. For the rest, call \
                 show_changes, or read_text_file with offset={line}."
            ),
        }));
        if dry_run {
            notes.push("Dry run: nothing was written.".into());
        } else if !self.changed {
            notes.push("The edits change nothing, so nothing was written.".into());
        }
        let notes = if notes.is_empty() { String::new() } else { format!("[{}]", notes.join(" ")) };
        Ok(format!("{fence}diff\n{diff}{fence}\n\n{notes}"))
    }
}

/// The bytes at the front and the back that need no comparing, so that a small edit to a large
/// file stays cheap. Both are whole lines.
fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let front = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let backwards = old[front..].iter().rev().zip(new[front..].iter().rev());
    let back = backwards.take_while(|(a, b)| a == b).count();
    let above = memchr::memrchr_iter(b'\n', &old[..front]).nth(MARGIN);
    let below = memchr::memchr_iter(b'\n', &old[old.len() - back..]).nth(MARGIN);
    (above.map_or(0, |feed| feed + 1), below.map_or(0, |feed| back - feed - 1))
}

/// `START,LENGTH`, where an empty range is named by the line before it.
fn position(lines: &Range<u32>, skipped: u32) -> String {
    format!("{},{}", skipped + lines.start + u32::from(!lines.is_empty()), lines.len())
}
