//! Quick ways to the lines that could match, for patterns on which the regex engine has none.

mod run;
mod words;

use grep_matcher::ByteSet;

use super::needles::Required;
use run::Run;
use words::Words;

/// In bytes. A shorter needle is on too many lines, which would then be searched twice.
const TELLING_NEEDLE: usize = 3;
/// In bytes. To look for a shorter run is slower than the engine's search for a needle of any length.
const TELLING_RUN: usize = 5;

pub enum Sieve {
    Words(Words),
    Run(Box<Run>),
}

impl Sieve {
    /// A match is `length` bytes or more, none of them among `stops`. None where the engine does as well.
    pub fn new(required: &Required, length: usize, stops: &ByteSet) -> Option<Self> {
        let needles = required.sets.first().map_or(&[][..], Vec::as_slice);
        match needles.iter().map(Vec::len).min() {
            Some(TELLING_NEEDLE..) => Words::new(needles, required.fold_case).map(Self::Words),
            Some(_) if length < TELLING_RUN => None,
            _ => Run::new(length, stops).map(|run| Self::Run(run.into())),
        }
    }

    /// A place in `text`, such that no line before its own can match.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Words(words) => words.find(text),
            Self::Run(run) => run.find(text),
        }
    }
}
