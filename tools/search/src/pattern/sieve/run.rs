//! Finds a run of the bytes that a match is made of, as long as the shortest match.
//!
//! This serves patterns with no text of their own, such as `[0-9a-f]{40}` or `\p{Han}`.

use grep_matcher::ByteSet;

/// In bytes: more than most lines have.
const LONG_LINE: usize = 80;
/// In bytes: more than most words have.
const LONG_WORD: usize = 12;

pub struct Run {
    length: usize,
    stops: [bool; 256],
}

impl Run {
    /// A match is `length` bytes or more, none of them among `stops`. None if ordinary text is full of such runs.
    pub fn new(length: usize, stops: &ByteSet) -> Option<Self> {
        let rare_from = match stops.contains(b' ') {
            false => LONG_LINE,
            true if (b'a'..=b'z').all(|letter| stops.contains(letter)) => 1,
            true => LONG_WORD,
        };
        let stops = std::array::from_fn(|byte| stops.contains(byte as u8));
        (length >= rare_from).then_some(Self { length, stops })
    }

    /// Tries each place from its far end, since no run there can start before a stop that is in it.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let mut start = 0;
        loop {
            let place = text.get(start..)?.get(..self.length)?;
            match place.iter().rposition(|&byte| self.stops[usize::from(byte)]) {
                Some(stop) => start += stop + 1,
                None => return Some(start),
            }
        }
    }
}
