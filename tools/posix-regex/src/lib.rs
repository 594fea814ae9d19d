//! GNU's regular expressions, as a UTF-8 locale reads them, in the syntax of Rust's regex crates.
//!
//! `^`, `$` and `.` are left as they are, so the caller's flags decide what they make of a line
//! break. Groups keep their numbers. Those crates prefer the first alternative where POSIX prefers
//! the longest, which only matters to a caller that needs a match's extent: see
//! [`Translation::ambiguous`].

mod bracket;
mod case;
mod source;
#[cfg(test)]
mod tests;
mod translator;

use std::fmt;
use std::ops::Range;

use source::{Source, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// `grep` and `sed`.
    #[default]
    Basic,
    /// `grep -E`, `sed -E` and `awk`.
    Extended,
    /// `find -regex`: basic, but with bare `+` and `?`, and no intervals.
    Emacs,
    /// `grep -F`: no character is special.
    Fixed,
}

/// Which escapes stand for characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Escapes {
    /// `\n` is the letter n.
    #[default]
    None,
    /// `\n`, `\t`, `\r`, `\a`, `\f`, `\v`, `\cX`, `\xHH`, `\oNNN` and `\dNNN`, in brackets too.
    Sed,
    /// `\n` and its like, `\b`, `\xHH` and `\NNN`. A backslash quotes in brackets too, `\y` is a
    /// word boundary, and there are no back-references.
    Awk,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub syntax: Syntax,
    pub escapes: Escapes,
    /// Added to each back-reference, for a caller that joins several patterns into one.
    pub groups_before: usize,
    /// The C locale: every byte is a character. The translation needs a regex without Unicode.
    pub bytes: bool,
    /// The caller will have its engine ignore case.
    pub ignore_case: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Translation {
    /// For `regex::bytes`, or for `fancy_regex` in its `UnicodeBytes` mode.
    pub pattern: String,
    pub groups: usize,
    /// Only `fancy_regex` can run the pattern.
    pub back_references: bool,
    /// It has alternatives, or a repeated group, so the first match at a place may not be the
    /// longest. `fancy_regex`'s `leftmost_longest` finds that one.
    pub ambiguous: bool,
    /// It looks for the edge of a word: see [`touches_stray_letter`].
    pub word_edges: bool,
}

/// What is wrong with a pattern, in the C library's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub &'static str);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Error {}

pub fn translate(pattern: &[u8], dialect: Dialect) -> Result<Translation, Error> {
    translator::Translator::new(pattern, dialect).run()
}

/// Whether a match has a byte beside it that is not UTF-8, but may be a Latin-1 letter. To the C
/// library that is no word's edge; to the regex crates it is.
pub fn touches_stray_letter(text: &[u8], found: Range<usize>) -> bool {
    [found.start.wrapping_sub(1), found.end]
        .into_iter()
        .filter_map(|at| text.get(at..))
        .any(|rest| matches!(Source { rest, bytes: false }.next(), Some(Unit::Byte(0xC0..))))
}

/// What a command refuses for [`touches_stray_letter`].
pub const STRAY_EDGE: &str = "a word's edge beside a byte that is not UTF-8 (set LC_ALL=C)";

/// The members of `[:name:]` to PCRE and Oniguruma, where the regex crates' would be only ASCII.
pub fn perl_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => r"\p{L}\p{Nd}",
        "alpha" => r"\p{L}",
        "blank" => r"\t\p{Zs}",
        "cntrl" => r"\p{Cc}",
        "digit" => r"\p{Nd}",
        "graph" => r"[^\s\p{Cc}\p{Cn}]",
        "lower" => r"\p{Ll}",
        "print" => r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]",
        "punct" => r"\p{P}[:punct:]",
        "space" => r"\s",
        "upper" => r"\p{Lu}",
        "word" => r"\w",
        _ => return None,
    })
}

/// Whether the environment asks for the C locale, and so for [`Dialect::bytes`].
pub fn in_c_locale() -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(std::env::var_os);
    settings.find(|locale| !locale.is_empty()).is_some_and(|it| it == "C" || it == "POSIX")
}
