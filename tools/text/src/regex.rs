//! POSIX regular expressions over bytes: of the matches that start first, the longest wins.

use std::cell::OnceCell;
use std::ops::Range;

use fancy_regex::BytesMode;
use memchr::memmem::Finder;
use regex_automata::{Anchored, Input, MatchKind, meta, util::syntax};
use toolcell_posix_regex::{self as posix, Escapes, Syntax};
use utility::{Error, Result, unsupported};

use crate::chars;

#[derive(Clone, Copy)]
pub enum Dialect {
    Sed { extended: bool },
    Awk,
    Grep,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Flags {
    pub ignore_case: bool,
    pub multiline: bool,
}

/// Compiling for Unicode takes ten times as long as compiling for bytes, so ASCII text up to this
/// length is searched as bytes. Checking a longer one at every search would cost more than it saves.
const SHORT_TEXT_BYTES: usize = 2048;

pub struct Regex {
    source: Vec<u8>,
    dialect: Dialect,
    flags: Flags,
    for_bytes: Engine,
    /// Compiled when it is first needed.
    for_unicode: OnceCell<Engine>,
    pub group_count: usize,
    /// It looks for the edge of a word.
    has_edges: bool,
}

enum Engine {
    /// Plain text, which needs no compiling.
    Literal(Box<Finder<'static>>),
    Automaton(Automaton),
    /// For back-references.
    Backtracking(Box<fancy_regex::Regex>),
}

struct Automaton {
    pattern: String,
    syntax: syntax::Config,
    /// Finds where a match starts, and where it ends unless the pattern is ambiguous.
    first: meta::Regex,
    /// For an ambiguous pattern: finds the longest match from a known start. Built when needed.
    longest: Option<OnceCell<meta::Regex>>,
}

fn beyond_us(error: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("this regular expression ({error})"))
}

fn build(pattern: &str, syntax: syntax::Config, kind: MatchKind) -> Result<meta::Regex> {
    // A full DFA costs more to build than a short input takes to search.
    let config = meta::Config::new().match_kind(kind).utf8_empty(false).dfa(false);
    meta::Builder::new().syntax(syntax).configure(config).build(pattern).map_err(beyond_us)
}

impl Automaton {
    fn exact(&self) -> Result<&meta::Regex> {
        let Some(longest) = &self.longest else { return Ok(&self.first) };
        if let Some(regex) = longest.get() {
            return Ok(regex);
        }
        let regex = build(&self.pattern, self.syntax, MatchKind::All)?;
        Ok(longest.get_or_init(|| regex))
    }
}

impl Engine {
    fn new(
        source: &[u8],
        dialect: Dialect,
        flags: Flags,
        bytes: bool,
    ) -> Result<(Self, usize, bool)> {
        if !flags.ignore_case && !source.iter().any(|byte| br"\.[*^$+?(){|".contains(byte)) {
            return Ok((Self::Literal(Finder::new(source).into_owned().into()), 0, false));
        }
        let (syntax, escapes) = match dialect {
            Dialect::Sed { extended: false } => (Syntax::Basic, Escapes::Sed),
            Dialect::Sed { extended: true } => (Syntax::Extended, Escapes::Sed),
            Dialect::Awk => (Syntax::Extended, Escapes::Awk),
            Dialect::Grep => (Syntax::Basic, Escapes::None),
        };
        let ignore_case = flags.ignore_case;
        let dialect = posix::Dialect { syntax, escapes, bytes, ignore_case, groups_before: 0 };
        let posix::Translation { mut pattern, groups, back_references, ambiguous, word_edges } =
            posix::translate(source, dialect).map_err(|error| error.0)?;
        if flags.multiline {
            pattern = pattern.replace("[^", r"[^\n");
        }
        let engine = if back_references {
            let regex = fancy_regex::RegexBuilder::new(&pattern)
                .bytes_mode(if bytes { BytesMode::Ascii } else { BytesMode::UnicodeBytes })
                .leftmost_longest(true)
                .case_insensitive(flags.ignore_case)
                .multi_line(flags.multiline)
                .dot_matches_new_line(!flags.multiline)
                .build();
            Engine::Backtracking(regex.map_err(beyond_us)?.into())
        } else {
            let syntax = syntax::Config::new()
                .utf8(false)
                .unicode(!bytes)
                .case_insensitive(flags.ignore_case)
                .multi_line(flags.multiline)
                .dot_matches_new_line(!flags.multiline);
            let first = build(&pattern, syntax, MatchKind::LeftmostFirst)?;
            Engine::Automaton(Automaton {
                pattern,
                syntax,
                first,
                longest: ambiguous.then(OnceCell::new),
            })
        };
        Ok((engine, groups, word_edges))
    }
}

impl Regex {
    pub fn new(source: &[u8], dialect: Dialect, flags: Flags) -> Result<Self> {
        let (for_bytes, group_count, word_edges) = Engine::new(source, dialect, flags, true)?;
        let has_edges = word_edges && !chars::are_bytes();
        let (source, for_unicode) = (source.to_vec(), OnceCell::new());
        Ok(Self { source, dialect, flags, for_bytes, for_unicode, group_count, has_edges })
    }

    fn engine(&self, text: &[u8]) -> Result<&Engine> {
        if let Some(engine) = self.for_unicode.get() {
            return Ok(engine);
        }
        if chars::are_bytes()
            || text.len() <= SHORT_TEXT_BYTES && text.is_ascii() && self.source.is_ascii()
        {
            return Ok(&self.for_bytes);
        }
        let (engine, ..) = Engine::new(&self.source, self.dialect, self.flags, false)?;
        Ok(self.for_unicode.get_or_init(|| engine))
    }

    pub fn is_match(&self, text: &[u8]) -> Result<bool> {
        match self.engine(text)? {
            Engine::Automaton(automaton) if !self.has_edges => Ok(automaton.first.is_match(text)),
            _ => Ok(self.find(text, 0)?.is_some()),
        }
    }

    fn find(&self, text: &[u8], from: usize) -> Result<Option<Range<usize>>> {
        let found = self.search(text, from)?;
        if self.has_edges && found.clone().is_some_and(|it| posix::touches_stray_letter(text, it)) {
            unsupported!("{}", posix::STRAY_EDGE);
        }
        Ok(found)
    }

    fn search(&self, text: &[u8], from: usize) -> Result<Option<Range<usize>>> {
        Ok(match self.engine(text)? {
            Engine::Literal(finder) => {
                finder.find(&text[from..]).map(|at| from + at..from + at + finder.needle().len())
            }
            Engine::Automaton(automaton) => {
                match automaton.first.search(&Input::new(text).range(from..)) {
                    Some(found) if automaton.longest.is_some() => {
                        let input = Input::new(text).range(found.start()..).anchored(Anchored::Yes);
                        automaton
                            .exact()?
                            .search_half(&input)
                            .map(|end| found.start()..end.offset())
                    }
                    found => found.map(|found| found.range()),
                }
            }
            Engine::Backtracking(regex) => {
                regex.find_from_pos(text, from).map_err(beyond_us)?.map(|found| found.range())
            }
        })
    }

    /// Every match in turn. An empty one does not count where another has just ended.
    pub fn matches(&self, text: &[u8]) -> impl Iterator<Item = Result<Range<usize>>> {
        let (mut from, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            while from <= text.len() {
                let found = match self.find(text, from).transpose()? {
                    Ok(found) => found,
                    error => return Some(error),
                };
                from = found.end;
                if found.is_empty() {
                    from += chars::width(&text[from..]).max(1);
                }
                if last_end.replace(found.end) != Some(found.end) {
                    return Some(Ok(found));
                }
            }
            None
        })
    }

    /// The groups of a match that `matches` gave, starting with the whole of it.
    pub fn groups(&self, text: &[u8], found: Range<usize>) -> Result<Vec<Option<Range<usize>>>> {
        Ok(match self.engine(text)? {
            Engine::Automaton(automaton) if self.group_count > 0 => {
                // The ordinary engine is the faster, and is right if it takes the same text.
                let input = Input::new(text).range(found.clone()).anchored(Anchored::Yes);
                let mut groups = automaton.first.create_captures();
                automaton.first.search_captures(&input, &mut groups);
                if groups.get_match().is_none_or(|first| first.range() != found) {
                    automaton.exact()?.search_captures(&input, &mut groups);
                }
                groups.iter().map(|span| span.map(|span| span.range())).collect()
            }
            Engine::Backtracking(regex) => {
                let groups = regex.captures_from_pos(text, found.start).map_err(beyond_us)?;
                let groups = groups.iter().flat_map(|groups| groups.iter());
                groups.map(|group| group.map(|group| group.range())).collect()
            }
            _ => vec![Some(found)],
        })
    }

    /// `text` with match number `first` replaced, and all later ones too if `global`; and how many
    /// were. The text is empty if none was.
    pub fn replace(
        &self,
        text: &[u8],
        first: usize,
        global: bool,
        mut replacement: impl FnMut(&mut Vec<u8>, Range<usize>) -> Result,
    ) -> Result<(Vec<u8>, usize)> {
        let (mut out, mut copied, mut count) = (Vec::new(), 0, 0);
        for (number, found) in (1..).zip(self.matches(text)) {
            let found = found?;
            if number < first {
                continue;
            }
            out.reserve(text.len() - copied);
            out.extend(&text[copied..found.start]);
            (copied, count) = (found.end, count + 1);
            replacement(&mut out, found)?;
            if !global {
                break;
            }
        }
        if count > 0 {
            out.extend(&text[copied..]);
        }
        Ok((out, count))
    }
}
