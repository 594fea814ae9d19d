//! One matcher for every syntax: ripgrep's engine, or a backtracking one where a pattern needs it.

mod backtracking;
mod needles;
mod perl;
mod posix;
mod sieve;

use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher};
use grep_regex::{RegexCaptures, RegexMatcher, RegexMatcherBuilder};
use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::Hir;
use walk::Reading;

use backtracking::Backtracking;
use needles::Required;
pub use perl::Digits;
use sieve::Sieve;

/// The cache of a pattern's DFA, in bytes: ample for long word lists, small beside a cell's memory.
const DFA_CACHE: usize = 64 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Case {
    #[default]
    Sensitive,
    Insensitive,
    /// Insensitive, unless the pattern has a capital.
    Smart,
}

/// What a match has to cover.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    #[default]
    Any,
    Word,
    Line,
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub case: Case,
    pub extent: Extent,
    pub terminator: LineTerminator,
    /// A match may span lines.
    pub across_lines: bool,
    pub dot_matches_newline: bool,
    /// `^` and `$` do not match at a line break inside a record.
    pub anchors_at_ends_only: bool,
    pub ascii: bool,
}

pub struct Pattern {
    engine: Engine,
    required: Required,
    /// Not for the backtracking engine, which must be spared every line that it can be.
    sieve: Option<Sieve>,
    /// For POSIX: anchored at a match's start, it finds the longest match there.
    longest: Option<Regex>,
    /// For POSIX in a UTF-8 locale: it looks for the edge of a word.
    word_edges: bool,
    /// Records end in NUL, and no match spans two.
    by_record: bool,
}

enum Engine {
    Linear(RegexMatcher),
    Backtracking(Backtracking),
}

impl Pattern {
    fn new(engine: Engine, required: Required) -> Self {
        Self { engine, required, sieve: None, longest: None, word_edges: false, by_record: false }
    }

    /// ripgrep's syntax.
    pub fn rust(patterns: &[String], settings: Settings) -> Result<Self, String> {
        let regex = linear(patterns, settings)?;
        let outline = outline(&either(patterns), settings);
        let required = outline.as_ref().map(needles::required).unwrap_or_default();
        let sieve = outline.and_then(|outline| Sieve::new(&outline, &required, &regex, settings));
        let by_record = settings.terminator.as_byte() == 0 && !settings.across_lines;
        Ok(Self { sieve, by_record, ..Self::new(Engine::Linear(regex), required) })
    }

    pub fn perl(patterns: &[String], settings: Settings, digits: Digits) -> Result<Self, String> {
        let patterns =
            patterns.iter().map(|pattern| perl::translate(pattern, digits, settings.ascii));
        Self::backtracking(&either(&patterns.collect::<Result<Vec<_>, _>>()?), settings, false)
    }

    fn backtracking(pattern: &str, settings: Settings, longest: bool) -> Result<Self, String> {
        let (engine, outline) = Backtracking::new(pattern, settings, longest)?;
        Ok(Self::new(
            Engine::Backtracking(engine),
            outline.as_ref().map(needles::required).unwrap_or_default(),
        ))
    }

    /// What lets the host pass over files that cannot match. An inverted search needs them all.
    pub fn reading(&self, inverted: bool) -> Reading {
        let required = if inverted { Vec::new() } else { self.required.sets.clone() };
        let fold_case = self.required.fold_case;
        Reading { required, fold_case, skip_binary: false, list_misses: false }
    }
}

/// Joins alternatives. With none, nothing matches.
fn either(patterns: &[String]) -> String {
    if patterns.is_empty() { r"[^\s\S]".into() } else { format!("(?:{})", patterns.join(")|(?:")) }
}

fn linear(patterns: &[String], settings: Settings) -> Result<RegexMatcher, String> {
    let mut builder = RegexMatcherBuilder::new();
    builder
        .case_insensitive(settings.case == Case::Insensitive)
        .case_smart(settings.case == Case::Smart)
        .word(settings.extent == Extent::Word)
        .whole_line(settings.extent == Extent::Line)
        .multi_line(!settings.anchors_at_ends_only)
        .dot_matches_new_line(settings.dot_matches_newline)
        .unicode(!settings.ascii)
        .dfa_size_limit(DFA_CACHE)
        .crlf(settings.terminator.is_crlf());
    if settings.across_lines {
        builder.line_terminator(None);
    } else if !settings.terminator.is_crlf() {
        builder.line_terminator(Some(settings.terminator.as_byte()));
    }
    builder.build_many(patterns).map_err(|error| error.to_string())
}

/// Matches at least what the pattern's engine does.
fn outline(pattern: &str, settings: Settings) -> Option<Hir> {
    let parse = |insensitive| {
        let mut parser = regex_syntax::ParserBuilder::new();
        parser.utf8(false).unicode(!settings.ascii).case_insensitive(insensitive);
        parser.multi_line(!settings.anchors_at_ends_only);
        parser.dot_matches_new_line(settings.dot_matches_newline).build().parse(pattern).ok()
    };
    match settings.case {
        Case::Smart => Some(Hir::alternation(vec![parse(true)?, parse(false)?])),
        case => parse(case == Case::Insensitive),
    }
}

pub enum Captures {
    Linear(RegexCaptures),
    Backtracking(Vec<Option<Match>>),
}

impl grep_matcher::Captures for Captures {
    fn len(&self) -> usize {
        match self {
            Self::Linear(captures) => captures.len(),
            Self::Backtracking(groups) => groups.len(),
        }
    }

    fn get(&self, index: usize) -> Option<Match> {
        match self {
            Self::Linear(captures) => captures.get(index),
            Self::Backtracking(groups) => *groups.get(index)?,
        }
    }
}

impl Matcher for Pattern {
    type Captures = Captures;
    type Error = String;

    fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>, String> {
        let found = match &self.engine {
            Engine::Linear(regex) => regex.find_at(haystack, at).unwrap_or_default(),
            Engine::Backtracking(regex) => regex.find_at(haystack, at)?,
        };
        let longest = found.zip(self.longest.as_ref()).and_then(|(found, longest)| {
            let input = Input::new(haystack).range(found.start()..).anchored(Anchored::Yes);
            Some(found.with_end(longest.search_half(&input)?.offset()))
        });
        Ok(longest.or(found))
    }

    fn shortest_match_at(&self, haystack: &[u8], at: usize) -> Result<Option<usize>, String> {
        Ok(match &self.engine {
            Engine::Linear(regex) => regex.shortest_match_at(haystack, at).unwrap_or_default(),
            Engine::Backtracking(regex) => regex.find_at(haystack, at)?.map(|found| found.end()),
        })
    }

    fn new_captures(&self) -> Result<Captures, String> {
        Ok(match &self.engine {
            Engine::Linear(regex) => {
                Captures::Linear(regex.new_captures().map_err(|error| error.to_string())?)
            }
            Engine::Backtracking(_) => Captures::Backtracking(Vec::new()),
        })
    }

    fn captures_at(&self, haystack: &[u8], at: usize, into: &mut Captures) -> Result<bool, String> {
        match (&self.engine, into) {
            (Engine::Linear(regex), Captures::Linear(into)) => {
                Ok(regex.captures_at(haystack, at, into).unwrap_or_default())
            }
            (Engine::Backtracking(regex), Captures::Backtracking(into)) => {
                *into = regex.groups_at(haystack, at)?;
                Ok(!into.is_empty())
            }
            _ => Err("the captures belong to another pattern".into()),
        }
    }

    fn capture_count(&self) -> usize {
        match &self.engine {
            Engine::Linear(regex) => regex.capture_count(),
            Engine::Backtracking(engine) => engine.regex.captures_len(),
        }
    }

    fn capture_index(&self, name: &str) -> Option<usize> {
        match &self.engine {
            Engine::Linear(regex) => regex.capture_index(name),
            Engine::Backtracking(engine) => {
                engine.regex.capture_names().position(|known| known == Some(name))
            }
        }
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        match &self.engine {
            // Told that no match holds a NUL, the searcher would give many records at once, and
            // an anchor would match only at the ends of them all.
            Engine::Linear(_) if self.by_record => None,
            Engine::Linear(regex) => regex.non_matching_bytes(),
            Engine::Backtracking(_) => None,
        }
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        match &self.engine {
            Engine::Linear(regex) => regex.line_terminator(),
            Engine::Backtracking(engine) => engine.candidates.as_ref()?.line_terminator(),
        }
    }

    fn find_candidate_line(&self, haystack: &[u8]) -> Result<Option<LineMatchKind>, String> {
        Ok(match &self.engine {
            _ if let Some(sieve) = &self.sieve => sieve.find(haystack),
            Engine::Linear(regex) => regex.find_candidate_line(haystack).unwrap_or_default(),
            Engine::Backtracking(engine) => {
                engine.candidate(haystack).map(LineMatchKind::Candidate)
            }
        })
    }
}
