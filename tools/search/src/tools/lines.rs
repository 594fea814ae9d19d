//! One file's lines in a `grep_files` reply. A page never ends between a match and its context.

use std::collections::VecDeque;
use std::fmt::Write as _;
use std::io;

use grep_matcher::Matcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkContextKind, SinkFinish, SinkMatch};

use super::Results;
use crate::pattern::Pattern;

/// In bytes. Of a longer line, such as a minified file's, only the part around the match is shown.
const MAX_LINE: usize = 1_000;
/// In bytes: how much of that part lies before the match.
const LEAD: usize = 200;

pub struct Lines<'a> {
    path: &'a str,
    pattern: &'a Pattern,
    context: u64,
    results: &'a mut Results,
    /// The lines not yet on the page, by number.
    block: VecDeque<(u64, String)>,
    /// The number of the match among them, once it has come.
    matched: Option<u64>,
    last_shown: Option<u64>,
    binary: bool,
}

impl<'a> Lines<'a> {
    pub fn new(
        path: &'a str,
        pattern: &'a Pattern,
        context: u64,
        results: &'a mut Results,
    ) -> Self {
        let block = VecDeque::new();
        Self {
            path,
            pattern,
            context,
            results,
            block,
            matched: None,
            last_shown: None,
            binary: false,
        }
    }

    /// Puts the waiting match on the page, and says whether there is room for more.
    fn flush(&mut self) -> bool {
        let Some(matched) = self.matched.take() else { return !self.results.cut };
        let mut block = std::mem::take(&mut self.block);
        // On a page of its own a match must fit, so the furthest context gives way.
        if self.results.page.is_empty() {
            let mut length: usize = block.iter().map(|(_, text)| text.len() + 1).sum();
            while length > self.results.page.room() && block.len() > 1 {
                let before = matched - block[0].0 > block[block.len() - 1].0 - matched;
                let dropped = if before { block.pop_front() } else { block.pop_back() };
                length -= dropped.map_or(0, |(_, text)| text.len() + 1);
            }
        }
        let (first, last) = (block[0].0, block[block.len() - 1].0);
        let apart = self.last_shown.replace(last).is_none_or(|shown| shown + 1 < first);
        let gap = (self.context > 0 && apart && !self.results.page.is_empty()).then_some("--");
        let lines = gap.into_iter().chain(block.iter().map(|(_, text)| text.as_str()));
        self.results.push(|| lines.collect::<Vec<_>>().join("\n"))
    }

    fn format(&self, number: u64, mark: char, line: &[u8]) -> String {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let path = &self.path;
        if line.len() <= MAX_LINE {
            return format!("{path}{mark}{number}{mark}{}", legible(line));
        }
        let found = self.pattern.find(line).unwrap_or_default().map_or(0, |found| found.start());
        // Never cuts inside a UTF-8 sequence, which has at most three bytes after its first.
        let whole = |at: usize| {
            let starts = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
            (at.saturating_sub(3)..=at).rev().find(starts).unwrap_or(at)
        };
        let start = whole(found.saturating_sub(LEAD).min(line.len() - MAX_LINE));
        let end = whole(start + MAX_LINE);
        let (part, from, length) = (legible(&line[start..end]), start + 1, line.len());
        format!("{path}{mark}{number}{mark}{part} [bytes {from}-{end} of {length}]")
    }
}

impl Sink for Lines<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if !self.flush() {
            return Ok(false);
        }
        if self.binary {
            self.results.push(|| format!("{}: binary file matches", self.path));
            return Ok(false);
        }
        if self.results.skipping() {
            return Ok(self.results.push(String::new));
        }
        let number = found.line_number().unwrap_or_default();
        // What followed a match on the page before may be too far from this one.
        self.block.retain(|(before, _)| number - before <= self.context);
        self.block.push_back((number, self.format(number, ':', found.bytes())));
        self.matched = Some(number);
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        if *context.kind() == SinkContextKind::Before && !self.flush() {
            return Ok(false);
        }
        if !self.results.skipping() && !self.binary {
            let number = context.line_number().unwrap_or_default();
            self.block.push_back((number, self.format(number, '-', context.bytes())));
        }
        Ok(true)
    }

    fn binary_data(&mut self, searcher: &Searcher, _: u64) -> io::Result<bool> {
        self.binary = searcher.binary_detection().convert_byte().is_some();
        Ok(true)
    }

    fn finish(&mut self, _: &Searcher, _: &SinkFinish) -> io::Result<()> {
        self.flush();
        Ok(())
    }
}

/// Bytes as text, where one that is not UTF-8 reads `\xE9`.
fn legible(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}
