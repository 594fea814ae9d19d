//! One hunk: where it fits in a file, and what it makes of the lines there.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::diff::print::first_and_count;

pub struct Line<'a> {
    /// 0 for a removed line, 1 for an added one, `None` for context.
    pub only: Option<usize>,
    pub text: Cow<'a, [u8]>,
}

impl Line<'_> {
    pub fn is_in(&self, side: usize) -> bool {
        self.only.is_none_or(|only| only == side)
    }
}

pub struct Hunk<'a> {
    /// How many lines come before it, in the old file and in the new.
    pub starts: [usize; 2],
    pub lines: Vec<Line<'a>>,
    /// What followed the second `@@`.
    pub title: &'a [u8],
}

/// A file part of the way through its hunks.
pub struct Target<'a> {
    pub lines: Vec<&'a [u8]>,
    /// How many of `lines` have been copied to `output` or dropped.
    pub done: usize,
    pub output: Vec<u8>,
    /// How far from its stated place the last hunk was found.
    pub offset: isize,
    pub ignore_blanks: bool,
}

impl Hunk<'_> {
    pub fn reverse(&mut self) {
        self.starts.reverse();
        self.lines.iter_mut().for_each(|line| line.only = line.only.map(|side| 1 - side));
        for run in self.lines.chunk_by_mut(|a, b| a.only.is_some() && b.only.is_some()) {
            run.sort_by_key(|line| line.only);
        }
    }

    pub fn side(&self, side: usize) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().filter(move |line| line.is_in(side)).map(|line| &*line.text)
    }

    /// How many lines of context lead and trail.
    pub fn context(&self) -> [usize; 2] {
        let is_context = |line: &&Line| line.only.is_none();
        let lines = self.lines.iter();
        [lines.clone().take_while(is_context).count(), lines.rev().take_while(is_context).count()]
    }

    /// Writes the hunk as a reject, `shift` lines from where it said it was.
    pub fn write(&self, out: &mut Vec<u8>, shift: isize) -> io::Result<()> {
        let [old, new] = [0, 1].map(|side| {
            let start = self.starts[side].saturating_add_signed(shift);
            first_and_count(&(start..start + self.side(side).count()))
        });
        write!(out, "@@ -{old} +{new} @@")?;
        out.extend([self.title, b"\n"].concat());
        for line in &self.lines {
            out.push(line.only.map_or(b' ', |side| b"-+"[side]));
            out.extend(&*line.text);
        }
        Ok(())
    }
}

impl Target<'_> {
    /// The nearest place where the hunk fits, if `fuzz` lines of context at each end need not.
    pub fn locate(&self, hunk: &Hunk, fuzz: usize) -> Option<usize> {
        let wanted: Vec<_> = hunk.side(0).collect();
        let guess = hunk.starts[0].saturating_add_signed(self.offset);
        if wanted.is_empty() {
            return Some(guess);
        }
        let [leading, trailing] = hunk.context();
        // An end with less context than the other was cut short by an end of the file.
        let [head, tail] =
            [leading, trailing].map(|own| (fuzz + own).checked_sub(leading.max(trailing)));
        let checked = head.unwrap_or(0)..wanted.len() - tail.unwrap_or(0);
        let fits = |&at: &usize| {
            let same = |index: usize| {
                self.lines.get(at + index).is_some_and(|line| self.same(line, wanted[index]))
            };
            at + leading >= self.done && checked.clone().all(same)
        };
        let last = self.lines.len().checked_sub(checked.end)?;
        match (head, tail) {
            (None, _) if hunk.starts[0] == 0 => Some(0).filter(fits),
            (_, None) => Some(last).filter(fits),
            _ => {
                let start = guess.min(last);
                let around = |distance| [Some(start + distance), start.checked_sub(distance)];
                let allowed = guess.min(self.done)..=last;
                (0..=last).flat_map(around).flatten().filter(|at| allowed.contains(at)).find(fits)
            }
        }
    }

    fn same(&self, a: &[u8], b: &[u8]) -> bool {
        let squeezed = |line: &[u8]| {
            let mut line: Vec<_> = crate::without_newline(line)
                .iter()
                .map(|&c| if c == b'\t' { b' ' } else { c })
                .collect();
            line.push(b' ');
            line.dedup_by(|a, b| (*a, *b) == (b' ', b' '));
            line
        };
        a == b || self.ignore_blanks && squeezed(a) == squeezed(b)
    }

    /// Context comes from the file, never from the hunk, so fuzz alters nothing.
    pub fn apply(&mut self, hunk: &Hunk, mut at: usize) {
        self.offset = at as isize - hunk.starts[0] as isize;
        for line in &hunk.lines {
            if line.only.is_some() {
                self.copy_to(at);
            }
            match line.only {
                Some(1) => push_line(&mut self.output, &line.text),
                Some(_) => (self.done, at) = (at + 1, at + 1),
                None => at += 1,
            }
        }
    }

    pub fn copy_to(&mut self, end: usize) {
        while self.done < end.min(self.lines.len()) {
            push_line(&mut self.output, self.lines[self.done]);
            self.done += 1;
        }
    }
}

/// A line that lacked its newline needs one once it is no longer the last.
fn push_line(output: &mut Vec<u8>, line: &[u8]) {
    if output.last().is_some_and(|&last| last != b'\n') {
        output.push(b'\n');
    }
    output.extend(line);
}
