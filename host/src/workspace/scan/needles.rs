//! Tells whether a file holds the strings that every match needs.

use aho_corasick::{AhoCorasick, BuildError, packed};
use memchr::memmem::Finder;

use super::Reading;
use super::memory::Probe;

/// In bytes. Needles are compiled outside the cell's limits on memory and time.
pub const MAX_NEEDLE: usize = 64;
/// For the same reason. A set counts as one more.
pub const MAX_NEEDLES: usize = 2_048;
/// In bytes. Both grep and ripgrep look at least this far before they search a file.
pub const BINARY_PROBE: usize = 32 << 10;

pub struct Needles {
    sets: Vec<Set>,
    fold_case: bool,
    pub probe: Probe,
}

enum Set {
    Few(Vec<Finder<'static>>),
    Several(packed::Searcher),
    Many(AhoCorasick),
}

impl Needles {
    pub fn new(reading: &Reading) -> Result<Self, String> {
        let count: usize = reading.required.iter().map(|set| set.len() + 1).sum();
        let too_long = |needle: &Vec<u8>| needle.len() > MAX_NEEDLE;
        if count > MAX_NEEDLES || reading.required.iter().flatten().any(too_long) {
            return Err(format!("a walk takes {MAX_NEEDLES} needles of {MAX_NEEDLE} bytes"));
        }
        let sets = reading.required.iter().map(|set| Set::new(set));
        let sets = sets.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(Self { sets, fold_case: reading.fold_case, probe: Probe::new(&reading.required) })
    }

    pub fn is_empty(&self) -> bool {
        self.sets.is_empty()
    }

    /// Whether `text` holds one of each set. `scratch` is for a copy in lower case.
    pub fn all_in(&self, text: &[u8], scratch: &mut Vec<u8>) -> bool {
        let text = self.folded(text, scratch);
        self.sets.iter().all(|set| set.is_in(text))
    }

    /// Whether `text` holds one of the first set, for a file that is read a part at a time.
    pub fn first_in(&self, text: &[u8], scratch: &mut Vec<u8>) -> bool {
        self.sets.first().is_none_or(|set| set.is_in(self.folded(text, scratch)))
    }

    fn folded<'a>(&self, text: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
        if !self.fold_case {
            return text;
        }
        scratch.clear();
        scratch.extend(text.iter().map(u8::to_ascii_lowercase));
        scratch
    }
}

impl Set {
    fn new(needles: &[Vec<u8>]) -> Result<Self, BuildError> {
        /// Up to this many, a pass for each is quicker than one for all.
        const FEW: usize = 2;
        if needles.len() <= FEW {
            return Ok(Self::Few(needles.iter().map(|it| Finder::new(it).into_owned()).collect()));
        }
        // Left to itself, the automaton looks for the needles' first bytes, however common.
        match packed::Searcher::new(needles) {
            Some(searcher) => Ok(Self::Several(searcher)),
            None => AhoCorasick::new(needles).map(Self::Many),
        }
    }

    fn is_in(&self, text: &[u8]) -> bool {
        match self {
            Self::Few(finders) => finders.iter().any(|finder| finder.find(text).is_some()),
            Self::Several(searcher) => searcher.find(text).is_some(),
            Self::Many(finder) => finder.is_match(text),
        }
    }
}

/// What a file's first bytes say of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    Bytes,
    /// It has a NUL near its start.
    Binary,
    /// Its bytes are not those that a search will see.
    Utf16,
}

impl Encoding {
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Utf16,
            _ if memchr::memchr(0, &start[..start.len().min(BINARY_PROBE)]).is_some() => {
                Self::Binary
            }
            _ => Self::Bytes,
        }
    }
}
