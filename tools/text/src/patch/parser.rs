//! Reads unified, git and normal diffs out of whatever text surrounds them.

use std::borrow::Cow;

use utility::{Result, bail, unsupported};

use super::hunk::{Hunk, Line};
use crate::escape;

/// Editors trim blank lines from the end of a file, so a last hunk may lack this many.
const TRIMMED_LINES: usize = 3;

/// What a patch says of a file before or after.
#[derive(Clone, Default)]
pub struct Version {
    pub name: Option<String>,
    /// What followed the name, with its tab.
    pub stamp: String,
    pub absent: bool,
    pub mode: Option<u32>,
}

#[derive(Default)]
pub struct FilePatch<'a> {
    pub versions: [Version; 2],
    pub git: bool,
    pub renamed: bool,
    pub copied: bool,
    /// The patch itself has CRLF line ends, which are not the file's.
    pub strips_cr: bool,
    /// The text before the first hunk.
    pub preamble: &'a [&'a [u8]],
    /// The number of the line after that.
    pub line_number: usize,
    pub is_normal: bool,
}

pub struct Parser<'a> {
    pub lines: &'a [&'a [u8]],
    pub at: usize,
    pub keep_cr: bool,
}

impl<'a> Parser<'a> {
    /// Moves to the next file's hunks, and gives what its header said.
    pub fn header(&mut self) -> Result<Option<FilePatch<'a>>> {
        let (start, mut patch) = (self.at, FilePatch::default());
        let mut changes_metadata = false;
        while let Some(raw) = self.lines.get(self.at) {
            let text = String::from_utf8_lossy(raw);
            let line = text.trim_end_matches(['\r', '\n']);
            let next = self.lines.get(self.at + 1).copied().unwrap_or_default();
            patch.is_normal =
                normal_ranges(line).is_some() && matches!(next, [b'<' | b'>', b' ', ..]);
            if line.starts_with("@@ -") || patch.is_normal {
                patch.strips_cr |= patch.is_normal && raw.ends_with(b"\r\n") && !self.keep_cr;
                break;
            }
            if let Some(names) = line.strip_prefix("diff --git ") {
                if changes_metadata {
                    break;
                }
                patch = FilePatch { git: true, ..FilePatch::default() };
                let (old, new) = git_names(names)?.unzip();
                (patch.versions[0].name, patch.versions[1].name) = (old, new);
            } else if let Some(side) =
                ["--- ", "+++ "].iter().position(|mark| line.starts_with(mark))
            {
                let mode = patch.versions[side].mode;
                patch.versions[side] = Version { mode, ..version(utility::utf8(&raw[4..])?)? };
                patch.strips_cr = raw.ends_with(b"\r\n") && !self.keep_cr;
            } else if line.starts_with("********") && next.starts_with(b"*** ") {
                unsupported!("a context diff (use diff -u)");
            } else if line.trim_start().starts_with("@@ -") {
                unsupported!("an indented patch");
            } else if patch.git {
                changes_metadata |= git_header(&mut patch, line)?;
            }
            self.at += 1;
        }
        (patch.preamble, patch.line_number) = (&self.lines[start..self.at], self.at + 1);
        Ok((self.at < self.lines.len() || changes_metadata).then_some(patch))
    }

    pub fn hunks(&mut self, patch: &FilePatch) -> Result<Vec<Hunk<'a>>> {
        let mut hunks = Vec::new();
        while let Some(&header) = self.lines.get(self.at) {
            let text = String::from_utf8_lossy(header);
            let (ranges, marks) = match patch.is_normal {
                true if let Some(ranges) = normal_ranges(text.trim_end()) => (Some(ranges), *b"<>"),
                false if text.starts_with("@@ -") => (unified_ranges(&text), *b"-+"),
                _ => break,
            };
            self.at += 1;
            let Some([old, new]) = ranges else { return self.malformed() };
            let lines = self.body([old.1, new.1], marks, patch.strips_cr)?;
            let title =
                memchr::memmem::find(&header[2..], b"@@").map_or(&[][..], |at| &header[at + 4..]);
            hunks.push(Hunk { starts: [old.0, new.0], lines, title: title.trim_ascii_end() });
        }
        Ok(hunks)
    }

    fn malformed<T>(&self) -> Result<T> {
        let line = String::from_utf8_lossy(self.lines[self.at - 1]);
        bail!("**** malformed patch at line {}: {}", self.at, line.trim_end())
    }

    fn body(
        &mut self,
        mut left: [usize; 2],
        marks: [u8; 2],
        strip_cr: bool,
    ) -> Result<Vec<Line<'a>>> {
        let (mut lines, is_normal) = (Vec::new(), marks[0] == b'<');
        while left != [0, 0] {
            let raw = match self.lines.get(self.at) {
                Some(raw) if raw.ends_with(b"\n") => {
                    self.at += 1;
                    *raw
                }
                Some(_) => bail!("**** patch unexpectedly ends in middle of line"),
                None if left[0] == left[1] && left[0] <= TRIMMED_LINES => b"\n",
                None => bail!("**** unexpected end of file in patch"),
            };
            let (only, text) = match raw {
                [b'-', b'-', b'-', ..] if is_normal => continue,
                [mark, b' ', text @ ..] if is_normal && marks.contains(mark) => {
                    (Some(usize::from(*mark == b'>')), text)
                }
                _ if is_normal => return self.malformed(),
                [mark @ (b'-' | b'+'), text @ ..] => (Some(usize::from(*mark == b'+')), text),
                [b' ', text @ ..] => (None, text),
                [b'\n' | b'\t', ..] => (None, raw),
                b"\r\n" if strip_cr => (None, raw),
                _ => return self.malformed(),
            };
            let mut line = Line { only, text: Cow::Borrowed(text) };
            for side in [0, 1].into_iter().filter(|&side| line.is_in(side)) {
                let Some(fewer) = left[side].checked_sub(1) else { return self.malformed() };
                left[side] = fewer;
            }
            if strip_cr {
                line.text = crate::strip_crs(text).into();
            }
            if self.lines.get(self.at).is_some_and(|next| next.starts_with(b"\\")) {
                line.text.to_mut().pop();
                self.at += 1;
            }
            lines.push(line);
        }
        if lines.iter().all(|line| line.only.is_none()) { self.malformed() } else { Ok(lines) }
    }
}

/// Takes in a line of git's extended header, and says whether it asks for a change.
fn git_header(patch: &mut FilePatch, line: &str) -> Result<bool> {
    let (key, value) = line.split_once(" mode ").unwrap_or_default();
    let side = match key {
        "old" | "deleted file" => 0,
        "new" | "new file" => 1,
        _ if line.starts_with("GIT binary patch") || line.starts_with("Binary files ") => {
            unsupported!("a binary patch")
        }
        _ => {
            patch.renamed |= line.starts_with("rename ");
            patch.copied |= line.starts_with("copy ");
            return Ok(patch.renamed || patch.copied);
        }
    };
    let Some(Ok(mode)) = value.strip_prefix("100").map(|bits| u32::from_str_radix(bits, 8)) else {
        unsupported!("a patch for a link or a submodule");
    };
    patch.versions[side].mode = Some(mode);
    patch.versions[1 - side].absent |= key.ends_with("file");
    Ok(true)
}

/// The name that opens `text`, and the rest. An unquoted name ends at `end`.
fn name(text: &str, end: char) -> Result<(String, &str)> {
    let Some(quoted) = text.strip_prefix('"') else {
        let (name, rest) = text.split_at(text.find(end).unwrap_or(text.len()));
        return Ok((name.trim_end().to_owned(), rest));
    };
    let mut escaped = false;
    let closes = |c| {
        !std::mem::replace(&mut escaped, false) && {
            escaped = c == '\\';
            c == '"'
        }
    };
    let (raw, rest) = quoted.split_once(closes).unwrap_or((quoted, ""));
    Ok((utility::utf8(&escape::apply(raw.as_bytes(), escape::c))?.to_owned(), rest))
}

fn git_names(text: &str) -> Result<Option<(String, String)>> {
    let (old, rest) = name(text, ' ')?;
    let (new, rest) = name(rest.trim_start(), ' ')?;
    Ok(rest.is_empty().then_some((old, new)))
}

fn version(text: &str) -> Result<Version> {
    let text = text.trim_start().trim_end_matches(['\r', '\n']);
    let (name, stamp) = name(text, if text.contains('\t') { '\t' } else { ' ' })?;
    let name = Some(name).filter(|name| name != "/dev/null");
    // `diff -N` dates a missing file at the epoch, in its own time zone.
    let absent = name.is_none() || stamp.contains("1970-01-01") || stamp.contains("1969-12-31");
    Ok(Version { name, stamp: stamp.to_owned(), absent, mode: None })
}

/// For each side, how many lines come before a hunk and how many it has.
type Ranges = [(usize, usize); 2];

fn pair(text: &str) -> Option<(usize, Option<usize>)> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|&n| n < 1 << 30).map(|n| n as usize);
    match text.split_once(',') {
        Some((first, second)) => Some((number(first)?, Some(number(second)?))),
        None => Some((number(text)?, None)),
    }
}

fn unified_ranges(line: &str) -> Option<Ranges> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once('@')?.0.split_once('+')?;
    let range = |text: &str| match pair(text.trim())? {
        (before, Some(0)) => Some((before, 0)),
        (first, count) => Some((first.saturating_sub(1), count.unwrap_or(1))),
    };
    Some([range(old)?, range(new)?])
}

fn normal_ranges(line: &str) -> Option<Ranges> {
    let (old, new) = line.split_once(['a', 'c', 'd'])?;
    let range = |text, empty| match pair(text)? {
        (before, _) if line.contains(empty) => Some((before, 0)),
        (first, last) => {
            Some((first.checked_sub(1)?, (last.unwrap_or(first) + 1).checked_sub(first)?))
        }
    };
    Some([range(old, 'a')?, range(new, 'd')?])
}
