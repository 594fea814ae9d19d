//! Runs a sed script over its input.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use utility::Result;

use super::input::{Input, Space};
use super::output::Sink;
use super::script::{Action, Address, Command, Script, Substitution};
use super::{PANIC, Settings};
use crate::chars;
use crate::in_place::InPlace;
use crate::regex::Regex;

#[derive(Clone, Copy, PartialEq)]
enum RangeState {
    Waiting,
    /// With the line on which it opened.
    Open(u64),
    Closed,
}

/// What a command leads to.
enum Step {
    Next,
    Jump(usize),
    EndCycle { print: bool },
    Quit { print: bool, status: u8 },
}

/// What goes out at the end of the cycle.
enum Queued<'a> {
    Text(&'a [u8]),
    Line(Vec<u8>),
    File(&'a str),
}

struct Editor<'a> {
    script: &'a Script,
    settings: &'a Settings,
    input: Input<'a>,
    out: Sink,
    /// One for each of the script's outputs; `None` where that is `out`.
    files: Vec<Option<Sink>>,
    /// The files of `R`; `None` for one that does not open.
    readers: BTreeMap<&'a str, Option<BufReader<Box<dyn Read>>>>,
    pattern: Space,
    hold: Space,
    queue: Vec<Queued<'a>>,
    ranges: Vec<RangeState>,
    last_regex: Option<&'a Regex>,
    substituted: bool,
}

pub fn run(script: &Script, settings: &Settings, names: Vec<String>) -> Result<u8> {
    let open = |name: &String| {
        let is_out = name == "/dev/stdout" && settings.in_place.is_none();
        (!is_out).then(|| Sink::open(name, settings)).transpose()
    };
    let files = match script.outputs.iter().map(open).collect() {
        Ok(files) => files,
        Err(error) => return Ok(error.report("sed", PANIC)),
    };
    let mut editor = Editor {
        script,
        settings,
        input: Input::new(settings, names),
        out: Sink::open("/dev/stdout", settings)?,
        files,
        readers: BTreeMap::new(),
        pattern: Space::default(),
        hold: Space::default(),
        queue: Vec::new(),
        ranges: Vec::new(),
        last_regex: None,
        substituted: false,
    };
    let mut quit = None;
    while quit.is_none() && editor.input.advance() {
        quit = editor.stream()?;
        if let Err(error) = editor.out.finish_file() {
            quit = Some(error.report("sed", PANIC));
        }
    }
    editor.input.give_back()?;
    editor.files.iter_mut().flatten().chain([&mut editor.out]).try_for_each(Sink::flush)?;
    Ok(if editor.input.status == 0 { quit.unwrap_or(0) } else { editor.input.status })
}

/// A `*` in the suffix stands for the file's name.
fn backup_name(path: &str, suffix: &str) -> Option<String> {
    let backup =
        if suffix.contains('*') { suffix.replace('*', path) } else { [path, suffix].concat() };
    (!suffix.is_empty()).then_some(backup)
}

impl<'a> Editor<'a> {
    /// Edits one file if they are separate, else all. Gives the exit status if the script quit.
    fn stream(&mut self) -> Result<Option<u8>> {
        let opening = |command: &Command| match command.from {
            Some(Address::Line(0)) => RangeState::Open(0),
            _ => RangeState::Waiting,
        };
        self.ranges = self.script.commands.iter().map(opening).collect();
        self.input.line_number = 0;
        self.hold.text.clear();
        self.readers.clear();
        if let Some(suffix) = &self.settings.in_place {
            let mut path = self.input.name().to_owned();
            if self.settings.follow_links && Path::new(&path).is_symlink() {
                path = std::fs::canonicalize(&path)?.to_string_lossy().into_owned();
            }
            self.out.in_place = Some(InPlace::new(&path, backup_name(&path, suffix)));
        }
        while !self.input.is_last()? {
            self.pattern.text.clear();
            self.read()?;
            if let Some(status) = self.cycle()? {
                return Ok(Some(status));
            }
        }
        Ok(None)
    }

    fn read(&mut self) -> Result {
        self.dump_queue()?;
        self.substituted = false;
        self.input.read(&mut self.pattern)
    }

    fn cycle(&mut self) -> Result<Option<u8>> {
        let mut index = 0;
        let (print, quit) = loop {
            let Some(command) = self.script.commands.get(index) else { break (true, None) };
            let step = match &command.action {
                action if self.selects(command, index)? != command.negated => {
                    self.act(action, index)?
                }
                Action::Block(end) => Step::Jump(*end),
                _ => Step::Next,
            };
            match step {
                Step::Next => index += 1,
                Step::Jump(target) => index = target,
                Step::EndCycle { print } => break (print, None),
                Step::Quit { print: false, status } => return Ok(Some(status)),
                Step::Quit { print, status } => break (print, Some(status)),
            }
        };
        if print && !self.settings.quiet {
            self.print(None, false)?;
        }
        if quit.is_some() {
            self.out.raw(b"")?;
        }
        self.dump_queue()?;
        Ok(quit)
    }

    fn dump_queue(&mut self) -> Result {
        for queued in self.queue.drain(..) {
            match queued {
                Queued::Text(text) => self.out.raw(text)?,
                Queued::Line(line) => self.out.raw(&line)?,
                // A file that cannot be read is as an empty one, by POSIX.
                Queued::File(name) => self.out.raw(&utility::read(name).unwrap_or_default())?,
            }
        }
        Ok(())
    }

    fn selects(&mut self, command: &'a Command, index: usize) -> Result<bool> {
        let line = self.input.line_number;
        let Some(from) = &command.from else { return Ok(true) };
        let Some(to) = &command.to else { return self.is_at(from) };
        let (start, just_opened) = match (self.ranges[index], from) {
            (RangeState::Open(start), _) => (start, false),
            // The line itself may have gone by unseen, under `n` or `d`.
            (RangeState::Waiting, Address::Line(first)) if line >= *first => (line, true),
            _ if self.is_at(from)? => (line, true),
            _ => return Ok(false),
        };
        let ends = match *to {
            Address::Line(last) => line >= last,
            Address::Following(count) => line - start >= count,
            Address::Multiple(count) => {
                line >= (start + 1).checked_next_multiple_of(count).unwrap_or(0)
            }
            Address::Matching(_) if just_opened => false,
            _ => self.is_at(to)?,
        };
        self.ranges[index] = if ends { RangeState::Closed } else { RangeState::Open(start) };
        Ok(match (from, to) {
            (Address::Line(first), Address::Line(last)) if just_opened => line <= *first.max(last),
            (_, Address::Line(last)) => just_opened || line <= *last,
            _ => true,
        })
    }

    fn is_at(&mut self, address: &'a Address) -> Result<bool> {
        let line = self.input.line_number;
        Ok(match *address {
            Address::Line(wanted) => line == wanted.max(1),
            Address::Last => self.input.is_last()?,
            Address::Matching(ref regex) => self.regex(regex)?.is_match(&self.pattern.text)?,
            Address::Every(first, step) => line >= first && (line - first).is_multiple_of(step),
            Address::Following(_) | Address::Multiple(_) => false,
        })
    }

    fn regex(&mut self, regex: &'a Option<Regex>) -> Result<&'a Regex> {
        self.last_regex = regex.as_ref().or(self.last_regex);
        Ok(self.last_regex.ok_or("no previous regular expression")?)
    }

    fn first_newline(&self) -> Option<usize> {
        memchr::memchr(self.settings.newline, &self.pattern.text)
    }

    /// Writes the pattern space, or its first line, to one of the script's outputs or the main one.
    fn print(&mut self, output: Option<usize>, first_line: bool) -> Result {
        let end = first_line.then(|| self.first_newline()).flatten();
        let sink = output.and_then(|index| self.files[index].as_mut()).unwrap_or(&mut self.out);
        match end {
            Some(end) => sink.line(&self.pattern.text[..end], false),
            None => sink.line(&self.pattern.text, self.pattern.unterminated),
        }
    }

    /// The text of `i` or `c`, whose own newline gives way to the output's.
    fn insert(&mut self, text: &[u8]) -> Result {
        text.split_last().map_or(Ok(()), |(_, text)| self.out.line(text, false))
    }

    fn act(&mut self, action: &'a Action, index: usize) -> Result<Step> {
        match action {
            Action::Plain(letter) => return self.plain(*letter),
            Action::Block(_) => {}
            Action::Branch { when, target } => {
                if when.is_none_or(|wanted| wanted == std::mem::take(&mut self.substituted)) {
                    return Ok(Step::Jump(*target));
                }
            }
            Action::Append(text) => self.queue.push(Queued::Text(text)),
            Action::Insert(text) => self.insert(text)?,
            Action::Change(text) => {
                if !matches!(self.ranges[index], RangeState::Open(_)) {
                    self.insert(text)?;
                }
                return Ok(Step::EndCycle { print: false });
            }
            Action::ReadFile(name) => {
                self.queue.push(Queued::File(name));
                if let Some(Address::Line(0)) = self.script.commands[index].from {
                    self.dump_queue()?;
                }
            }
            Action::ReadLine(name) => {
                let open = || utility::open(name).ok().map(BufReader::new);
                let mut line = Vec::new();
                if let Some(reader) = self.readers.entry(name).or_insert_with(open)
                    && reader.read_until(self.settings.newline, &mut line)? > 0
                {
                    self.queue.push(Queued::Line(line));
                }
            }
            Action::Write { output, first_line } => self.print(Some(*output), *first_line)?,
            &Action::Quit { print, status } => return Ok(Step::Quit { print, status }),
            Action::List(length) => {
                self.out.list(&self.pattern.text, length.unwrap_or(self.settings.line_length))?;
            }
            Action::Execute(command) if command.is_empty() => self.execute_pattern()?,
            Action::Execute(command) => self.out.raw(&crate::shell(command)?.output()?.0)?,
            Action::Substitute(substitution) => self.substitute(substitution)?,
            Action::Transliterate(pairs) => {
                let mut text = Vec::with_capacity(self.pattern.text.len());
                for old in chars::split(&self.pattern.text) {
                    text.extend(
                        pairs.iter().find(|(from, _)| from == old).map_or(old, |(_, to)| to),
                    );
                }
                self.pattern.text = text;
            }
        }
        Ok(Step::Next)
    }

    fn plain(&mut self, letter: u8) -> Result<Step> {
        let newline = self.settings.newline;
        let append = |to: &mut Space, from: &Space| {
            to.text.push(newline);
            to.text.extend(&from.text);
            to.unterminated = from.unterminated;
        };
        match letter {
            b'=' => self.out.line(self.input.line_number.to_string().as_bytes(), false)?,
            b'F' => self.out.line(self.input.name().as_bytes(), false)?,
            b'D' if let Some(end) = self.first_newline() => {
                self.pattern.text.drain(..=end);
                return Ok(Step::Jump(0));
            }
            b'd' | b'D' => return Ok(Step::EndCycle { print: false }),
            b'g' => self.pattern.clone_from(&self.hold),
            b'G' => append(&mut self.pattern, &self.hold),
            b'h' => self.hold.clone_from(&self.pattern),
            b'H' => append(&mut self.hold, &self.pattern),
            b'x' => std::mem::swap(&mut self.pattern, &mut self.hold),
            b'n' | b'N' if self.input.is_last()? => return Ok(Step::EndCycle { print: true }),
            b'n' => {
                if !self.settings.quiet {
                    self.print(None, false)?;
                }
                self.pattern.text.clear();
                self.read()?;
            }
            b'N' => {
                self.pattern.text.push(newline);
                self.read()?;
            }
            b'p' | b'P' => self.print(None, letter == b'P')?,
            _z => self.pattern.text.clear(),
        }
        Ok(Step::Next)
    }

    fn execute_pattern(&mut self) -> Result {
        self.pattern.text = crate::shell(&self.pattern.text)?.output()?.0;
        self.pattern.text.pop_if(|last| *last == self.settings.newline);
        Ok(())
    }

    fn substitute(&mut self, s: &'a Substitution) -> Result {
        let (regex, old) = (self.regex(&s.regex)?, &self.pattern.text);
        let expand = |out: &mut Vec<u8>, found: Range<usize>| {
            match s.replacement.highest_group {
                0 => s.replacement.expand(out, old, &[Some(found)]),
                _ => s.replacement.expand(out, old, &regex.groups(old, found)?),
            }
            Ok(())
        };
        let (new, count) = regex.replace(old, s.occurrence.unwrap_or(1), s.global, expand)?;
        if count == 0 {
            return Ok(());
        }
        (self.pattern.text, self.substituted) = (new, true);
        if s.execute {
            self.execute_pattern()?;
        }
        if s.print {
            self.print(None, false)?;
        }
        s.output.map_or(Ok(()), |output| self.print(Some(output), false))
    }
}
