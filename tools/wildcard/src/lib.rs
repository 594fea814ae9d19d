//! Shell patterns, for the shell itself and for the commands that take one.

mod locale;
mod parse;
mod pattern;

pub use locale::{Locale, character};
pub use pattern::{Pattern, Syntax};

/// A pattern as the C library's `fnmatch` reads it: `*` and `?` match `/` and a leading dot too.
#[derive(Clone)]
pub struct Wildcard(Pattern);

impl Wildcard {
    pub fn new(pattern: &str, ignores_case: bool) -> Self {
        let syntax = Syntax { locale: Locale::Utf8, extended: false, ignores_case };
        Self(Pattern::new(pattern.as_bytes(), syntax))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text.as_bytes())
    }

    /// As GNU's `--exclude` has it: the whole path, or what follows any of its slashes.
    pub fn matches_a_tail(&self, path: &str) -> bool {
        let mut tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]).chain([path]);
        tails.any(|tail| self.matches(tail))
    }
}

impl From<&str> for Wildcard {
    fn from(pattern: &str) -> Self {
        Self::new(pattern, false)
    }
}
