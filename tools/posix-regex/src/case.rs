//! The few letters whose case the C library folds otherwise than Unicode does.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

/// Each group has one capital by `towupper`. The Kelvin, Ångström and Ohm signs stand alone.
const GROUPS: [&str; 11] =
    ["kK", "\u{212A}", "åÅ", "\u{212B}", "ωΩ", "\u{2126}", "ß", "ẞ", "θϑΘ", "ϴ", "iıI"];

/// What matches `letter` in either case, if the engine's own folding would not do.
pub(crate) fn letter(letter: char) -> Option<String> {
    GROUPS.iter().find(|group| group.contains(letter)).map(|group| format!("(?-i:[{group}])"))
}

/// The same for a class of `members`.
pub(crate) fn class(members: &str, negated: bool) -> Option<String> {
    let of = |text: &str| ClassUnicode::new(text.chars().map(|c| ClassUnicodeRange::new(c, c)));
    let written = match regex_syntax::parse(&format!("[{members}]")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => class,
        HirKind::Literal(literal) => of(str::from_utf8(&literal.0).ok()?),
        _ => return None,
    };
    let mut unicode = written.clone();
    unicode.case_fold_simple();
    let mut folded = unicode.clone();
    for group in GROUPS.map(of) {
        let mut shared = group.clone();
        shared.intersect(&written);
        if shared.ranges().is_empty() { folded.difference(&group) } else { folded.union(&group) }
    }
    if folded == unicode {
        return None;
    }
    let spell = |range: &ClassUnicodeRange| {
        format!(r"\x{{{:X}}}-\x{{{:X}}}", u32::from(range.start()), u32::from(range.end()))
    };
    let members: String = folded.iter().map(spell).collect();
    Some(format!("(?-i:[{}{members}])", if negated { "^" } else { "" }))
}
