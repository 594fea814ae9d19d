//! GNU grep's output.

use std::io::{self, Write};

use grep_matcher::Matcher;
use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};
use utility::Output;

use super::options::{Binary, Options, Report};
use crate::pattern::Pattern;

pub struct Printer<'a> {
    options: &'a Options,
    pattern: &'a Pattern,
    out: &'a mut Output,
    /// Some group of lines has been printed, of any file.
    used: bool,
    file: File,
}

#[derive(Default)]
struct File {
    name: String,
    named: bool,
    count: u64,
    has_nul: bool,
    /// A selected line was kept back for not being text.
    withheld: bool,
    /// The offset just after the last line printed.
    printed_to: Option<u64>,
    /// How many lines of context may still follow the last selected line.
    trailing: usize,
    /// The offset just after the last selected line.
    selected_to: u64,
}

struct Line<'a> {
    bytes: &'a [u8],
    number: Option<u64>,
    offset: u64,
    selected: bool,
}

impl<'a> Printer<'a> {
    pub fn new(options: &'a Options, pattern: &'a Pattern, out: &'a mut Output) -> Self {
        Self { options, pattern, out, used: false, file: File::default() }
    }

    pub fn begin(&mut self, name: &str, several: bool, has_nul: bool) {
        let named = self.options.with_name.unwrap_or(several);
        self.file = File { name: name.into(), named, has_nul, ..File::default() };
    }

    /// Prints what is said of a file as a whole, and says whether a line was selected.
    pub fn end(&mut self) -> io::Result<bool> {
        let count = if self.skips() { 0 } else { self.file.count };
        match self.options.report {
            Report::Lines if self.file.withheld && self.options.binary == Binary::Announce => {
                eprintln!("grep: {}: binary file matches", self.file.name);
            }
            Report::Count => {
                if self.file.named {
                    self.name(b':')?;
                }
                writeln!(self.out, "{count}")?;
            }
            Report::FilesWithMatch if count > 0 => self.name(b'\n')?,
            Report::FilesWithoutMatch if count == 0 => self.name(b'\n')?,
            _ => {}
        }
        Ok(count > 0)
    }

    /// After a line that it withholds, GNU's prints lines from elsewhere as the context.
    pub fn check_context(&self) -> io::Result<()> {
        let has_context = self.options.before.or(self.options.after).is_some();
        if has_context && self.file.withheld && !self.file.has_nul {
            return Err(io::Error::other(
                "context around a line that is not UTF-8 is not supported (add -a)",
            ));
        }
        Ok(())
    }

    fn number(&mut self, number: u64, mark: u8) -> io::Result<()> {
        self.out.write_all(itoa::Buffer::new().format(number).as_bytes())?;
        self.out.write_all(&[mark])
    }

    fn skips(&self) -> bool {
        self.file.has_nul && self.options.binary == Binary::Skip
    }

    fn full(&self) -> bool {
        self.options.max_count.is_some_and(|most| self.file.count >= most)
    }

    /// How much of the file was needed, if `-m` stopped it.
    pub fn stopped_at(&self) -> Option<u64> {
        self.full().then_some(self.file.selected_to)
    }

    fn wants_more(&self) -> bool {
        !self.full() || self.file.trailing > 0
    }

    fn name(&mut self, then: u8) -> io::Result<()> {
        self.out.write_all(self.file.name.as_bytes())?;
        self.out.write_all(&[if self.options.null_after_name { 0 } else { then }])
    }

    fn context(&mut self, line: &Line) -> io::Result<bool> {
        // An inverted search offers context once more after it was told to stop.
        if !self.wants_more() {
            return Ok(false);
        }
        self.file.trailing = self.file.trailing.saturating_sub(1);
        if !self.file.has_nul {
            self.line(line)?;
        }
        Ok(self.wants_more())
    }

    fn line(&mut self, line: &Line) -> io::Result<()> {
        let end = line.offset + line.bytes.len() as u64;
        let adjacent = self.file.printed_to.replace(end) == Some(line.offset);
        if std::mem::replace(&mut self.used, true)
            && !adjacent
            && let Some(separator) = &self.options.separator
        {
            writeln!(self.out, "{separator}")?;
        }
        let terminator = self.options.settings.terminator.as_byte();
        let text = line.bytes.strip_suffix(&[terminator]).unwrap_or(line.bytes);
        if !self.options.only_matching {
            return self.text(line, 0, text);
        }
        if line.selected == self.options.invert {
            return Ok(());
        }
        let pattern = self.pattern;
        let printed = pattern.try_find_iter(text, |found| match found.is_empty() {
            true => Ok(true),
            false => self.text(line, found.start(), &text[found]).map(|()| true),
        });
        printed.map_err(io::Error::other)?
    }

    fn text(&mut self, line: &Line, start: usize, text: &[u8]) -> io::Result<()> {
        let any_bytes = self.options.binary == Binary::Text || self.options.settings.ascii;
        if !any_bytes && !text.is_ascii() && str::from_utf8(text).is_err() {
            self.file.withheld = true;
            return Ok(());
        }
        let mark = if line.selected { b':' } else { b'-' };
        if self.file.named {
            self.name(mark)?;
        }
        if let Some(number) = line.number {
            self.number(number, mark)?;
        }
        if self.options.byte_offset {
            self.number(line.offset + start as u64, mark)?;
        }
        self.out.write_all(text)?;
        self.out.write_all(&[self.options.settings.terminator.as_byte()])
    }
}

impl Sink for Printer<'_> {
    type Error = io::Error;

    fn begin(&mut self, _: &Searcher) -> io::Result<bool> {
        Ok(!self.skips() && !self.full())
    }

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let (bytes, offset) = (found.bytes(), found.absolute_byte_offset());
        let line = Line { bytes, number: found.line_number(), offset, selected: !self.full() };
        if !line.selected {
            return Printer::context(self, &line);
        }
        if !self.file.has_nul {
            self.pattern.check_edges(bytes)?;
        }
        self.file.count += 1;
        self.file.selected_to = offset + bytes.len() as u64;
        match self.options.report {
            Report::Lines if self.file.has_nul => {
                (self.file.withheld, self.used) = (true, true);
                Ok(false)
            }
            Report::Lines => {
                self.file.trailing = self.options.after.unwrap_or(0);
                self.line(&line)?;
                Ok(self.wants_more())
            }
            Report::Count => Ok(!self.full()),
            _ => Ok(false),
        }
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> io::Result<bool> {
        let (bytes, offset) = (context.bytes(), context.absolute_byte_offset());
        let line = Line { bytes, number: context.line_number(), offset, selected: false };
        Printer::context(self, &line)
    }

    fn binary_data(&mut self, _: &Searcher, _: u64) -> io::Result<bool> {
        self.file.has_nul = true;
        Ok(!self.skips())
    }
}
