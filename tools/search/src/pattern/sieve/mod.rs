//! Quick ways to the lines that could match, for patterns on which the regex engine is slower.

mod run;
mod words;

use grep_matcher::{LineMatchKind, Matcher};
use grep_regex::RegexMatcher;
use memchr::memmem::Finder;
use regex_syntax::hir::{Hir, HirKind};

use super::needles::Required;
use super::{Extent, Settings};
use run::Run;
use words::Words;

/// In bytes. A shorter needle is on too many lines, which would then be searched twice.
const TELLING_NEEDLE: usize = 3;
/// In bytes. To look for a shorter run is slower than the engine's search for a needle of any length.
const TELLING_RUN: usize = 5;

pub enum Sieve {
    /// The whole pattern is plain text: finding that costs less for each line that matches.
    Plain(Box<Finder<'static>>),
    Words(Words),
    Run(Box<Run>),
}

impl Sieve {
    /// None where `regex` does as well by itself.
    pub fn new(
        outline: &Hir,
        required: &Required,
        regex: &RegexMatcher,
        settings: Settings,
    ) -> Option<Self> {
        if let HirKind::Literal(text) = outline.kind()
            && settings.extent == Extent::Any
            && !settings.across_lines
        {
            return Some(Self::Plain(Finder::new(&text.0).into_owned().into()));
        }
        let length = outline.properties().minimum_len()?;
        let needles = required.sets.first().map_or(&[][..], Vec::as_slice);
        match needles.iter().map(Vec::len).min() {
            Some(TELLING_NEEDLE..) => Words::new(needles, required.fold_case).map(Self::Words),
            Some(_) if length < TELLING_RUN => None,
            _ => {
                let mut stops = regex.non_matching_bytes()?.clone();
                stops.add(settings.terminator.as_byte());
                Run::new(length, &stops).map(|run| Self::Run(run.into()))
            }
        }
    }

    /// A place in `text`, such that no line before its own can match.
    pub fn find(&self, text: &[u8]) -> Option<LineMatchKind> {
        match self {
            Self::Plain(finder) => finder.find(text).map(LineMatchKind::Confirmed),
            Self::Words(words) => words.find(text).map(LineMatchKind::Candidate),
            Self::Run(run) => run.find(text).map(LineMatchKind::Candidate),
        }
    }
}
