//! Finds the lines that hold one of a few needles, in either case if need be.
//!
//! The regex engine has a vector search for several strings, but not on WebAssembly. A vector
//! search for each in turn is several times as quick as what it does without.

use std::cell::RefCell;

use memchr::memmem::Finder;

/// With more needles, one pass of the engine is as quick.
const MAX_NEEDLES: usize = 8;
/// In bytes. A window starts small and doubles, so that a near line costs little.
const FIRST_WINDOW: usize = 128;
/// In bytes. The passes over a window find it in the processor's nearest cache.
const MAX_WINDOW: usize = 8 << 10;

pub struct Words {
    finders: Vec<Finder<'static>>,
    /// The longest needle's length: one may lie across two windows.
    overlap: usize,
    /// For a window's copy in lower case.
    folded: Option<RefCell<Vec<u8>>>,
}

impl Words {
    /// None where the engine does as well by itself.
    pub fn new(needles: &[Vec<u8>], fold_case: bool) -> Option<Self> {
        let overlap = needles.iter().map(Vec::len).max()?;
        ((fold_case || needles.len() > 1) && needles.len() <= MAX_NEEDLES).then(|| Self {
            finders: needles.iter().map(|needle| Finder::new(needle).into_owned()).collect(),
            overlap,
            folded: fold_case.then(RefCell::default),
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let (mut start, mut size) = (0, FIRST_WINDOW);
        while start < text.len() {
            let window = &text[start..text.len().min(start + size + self.overlap)];
            if let Some(at) = self.first_in(window) {
                return Some(start + at);
            }
            (start, size) = (start + size, MAX_WINDOW.min(size * 2));
        }
        None
    }

    fn first_in(&self, window: &[u8]) -> Option<usize> {
        // Once one is found, another matters only if it ends before that: else it shares the line.
        let first = |text: &[u8]| {
            self.finders.iter().fold(None, |found, finder| {
                finder.find(&text[..found.unwrap_or(text.len())]).or(found)
            })
        };
        let Some(mut folded) = self.folded.as_ref().map(RefCell::borrow_mut) else {
            return first(window);
        };
        folded.clear();
        folded.extend(window.iter().map(u8::to_ascii_lowercase));
        first(&folded)
    }
}
