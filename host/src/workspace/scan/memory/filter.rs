//! A Bloom filter of a file's runs of three or four bytes, with ASCII letters in lower case.
//!
//! It has one hash function: at these sizes about half the bits are set, and a needle of several
//! runs is as good as several functions.

/// A filter takes this fraction of its file's size, which leaves the rest of the memory's share
/// for names and stamps.
const TEXT_PER_FILTER_BYTE: u64 = 16;
/// In bytes. Below the first, a filter tells nothing; beyond the second, a text has few new runs.
const SIZES: std::ops::RangeInclusive<u64> = 8..=64 << 10;
/// In bytes. A larger file has most runs of three that a needle could have, but not most of four.
const WIDE_FROM: u64 = 16 << 10;
/// 2^32 divided by the golden ratio, which spreads near keys far apart.
const SPREAD: u32 = 0x9E37_79B1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Width {
    Three = 3,
    Four = 4,
}

/// The last few bytes.
struct Run {
    bytes: u32,
    /// Shifts the older ones out.
    multiplier: u32,
}

impl Run {
    fn new(width: Width) -> Self {
        Self { bytes: 0, multiplier: SPREAD << (32 - 8 * width as u32) }
    }

    fn hash_after(&mut self, byte: u8) -> u32 {
        self.bytes = self.bytes << 8 | u32::from(byte.to_ascii_lowercase());
        self.bytes.wrapping_mul(self.multiplier)
    }
}

/// The byte and the mask of a hash's bit, in a filter of `length` bytes.
fn place(hash: u32, length: usize) -> (usize, u8) {
    let bit = (u64::from(hash) * length as u64 * 8) >> 32;
    ((bit / 8) as usize, 1 << (bit % 8))
}

pub struct Builder {
    pub width: Width,
    pub filter: Vec<u8>,
    run: Run,
}

impl Builder {
    pub fn new(size: u64) -> Self {
        let width = if size < WIDE_FROM { Width::Three } else { Width::Four };
        let length = (size / TEXT_PER_FILTER_BYTE).clamp(*SIZES.start(), *SIZES.end());
        Self { width, filter: vec![0; length as usize], run: Run::new(width) }
    }

    pub fn add(&mut self, text: &[u8]) {
        for &byte in text {
            let (index, mask) = place(self.run.hash_after(byte), self.filter.len());
            self.filter[index] |= mask;
        }
    }
}

/// The hashes of a walk's needles, for either width.
pub struct Probe {
    three: Vec<Vec<Vec<u32>>>,
    four: Vec<Vec<Vec<u32>>>,
}

impl Probe {
    pub fn new(required: &[Vec<Vec<u8>>]) -> Self {
        let hashes = |needle: &Vec<u8>, width| {
            let mut run = Run::new(width);
            needle.iter().map(|&byte| run.hash_after(byte)).skip(width as usize - 1).collect()
        };
        let sets = |width| {
            let set = |set: &Vec<Vec<u8>>| set.iter().map(|needle| hashes(needle, width)).collect();
            required.iter().map(set).collect()
        };
        Self { three: sets(Width::Three), four: sets(Width::Four) }
    }

    /// False only if the filter's file lacks all the needles of some set.
    pub(super) fn may_be_in(&self, filter: &[u8], width: Width) -> bool {
        let is_set = |&hash: &u32| {
            let (index, mask) = place(hash, filter.len());
            filter[index] & mask != 0
        };
        let sets = if width == Width::Three { &self.three } else { &self.four };
        sets.iter().all(|set| set.iter().any(|needle| needle.iter().all(is_set)))
    }
}
