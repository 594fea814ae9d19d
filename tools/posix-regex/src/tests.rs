//! Each expectation is what GNU grep, sed or awk makes of the pattern.

use crate::Syntax::{Basic, Emacs, Extended, Fixed};
use crate::translator::MAX_REPEATS;
use crate::{Dialect, Escapes, Syntax, translate};

fn text(syntax: Syntax, escapes: Escapes, pattern: &[u8]) -> Result<String, &'static str> {
    let dialect = Dialect { syntax, escapes, ..Dialect::default() };
    translate(pattern, dialect).map(|done| done.pattern).map_err(|error| error.0)
}

#[test]
fn an_operator_is_text_where_it_cannot_operate() {
    for (syntax, pattern, expected) in [
        (Basic, r"*a^b$c$", r"\*a\^b\$c$"),
        (Basic, r"^*\(^a$\|b\)\{2,\}+", r"^\*(^a$|b){2,}\+"),
        (Basic, r"\{1\}\d", r"\{1\}d"),
        (Extended, "*a{1)", r"a\{1\)"),
        (Extended, "a+?b{,2}", "(?:a+)?b{0,2}"),
        (Extended, r"[]a\&&-][^^]", r"[\]a\\\&\&\-][^\^]"),
        (Emacs, r"\(a+\)\{2\}", r"(a+)\{2\}"),
        (Fixed, r"a.\(", r"a\.\\\("),
    ] {
        assert_eq!(text(syntax, Escapes::None, pattern.as_bytes()).unwrap(), expected);
    }
}

#[test]
fn escapes_follow_the_dialect() {
    let pattern = br"\t[\n\]]\b\xE9";
    assert_eq!(text(Extended, Escapes::None, pattern).unwrap(), r"t[\\n\\]\]\bxE9");
    assert_eq!(text(Extended, Escapes::Sed, pattern).unwrap(), r"\x09[\x0A\\]\]\b(?-u:\xE9)");
    assert_eq!(text(Extended, Escapes::Awk, pattern).unwrap(), r"\x09[\x0A\]]\x08(?-u:\xE9)");
}

#[test]
fn back_references_are_renumbered_and_reported() {
    let done = translate(br"\(a\)\10", Dialect { groups_before: 2, ..Dialect::default() }).unwrap();
    assert_eq!((&*done.pattern, done.groups, done.back_references), (r"(a)(?:\3)0", 1, true));
}

#[test]
fn a_bad_pattern_is_refused_in_the_c_librarys_words() {
    for (pattern, expected) in [
        (r"a\)", r"Unmatched ) or \)"),
        (r"\(a", r"Unmatched ( or \("),
        (r"a\{1", r"Unmatched \{"),
        (r"a\{2,1\}", r"Invalid content of \{\}"),
        (r"\(a\1\)", "Invalid back reference"),
        ("[z-a]", "Invalid range end"),
        ("[a-c-e]", "Invalid range end"),
        ("[]", "Unmatched [, [^, [:, [., or [="),
        ("[[:word:]]", "Invalid character class name"),
        ("[:alpha:]", "character class syntax is [[:space:]], not [:space:]"),
        ("a\\", "Trailing backslash"),
    ] {
        assert_eq!(text(Basic, Escapes::None, pattern.as_bytes()), Err(expected), "{pattern}");
    }
}

#[test]
fn an_interval_may_count_up_to_the_limit() {
    let repeat = |count| text(Extended, Escapes::None, format!("a{{{count}}}").as_bytes());
    assert!(repeat(MAX_REPEATS).is_ok());
    assert_eq!(repeat(MAX_REPEATS + 1), Err("Regular expression too big"));
}

#[test]
fn only_sed_refuses_a_misplaced_operator() {
    for (syntax, pattern, expected) in [
        (Extended, "(?:a)", "Invalid preceding regular expression"),
        (Basic, r"\{1\}", "Invalid preceding regular expression"),
        (Extended, "f() {", r"Unmatched \{"),
        (Extended, "a)", r"Unmatched ) or \)"),
    ] {
        assert_eq!(text(syntax, Escapes::Sed, pattern.as_bytes()), Err(expected), "{pattern}");
        assert!(text(syntax, Escapes::None, pattern.as_bytes()).is_ok(), "{pattern}");
    }
}

#[test]
fn in_the_c_locale_every_byte_is_a_character() {
    let dialect = Dialect { bytes: true, ..Dialect::default() };
    let done = translate(r"[^é[:alpha:]]\s".as_bytes(), dialect).unwrap();
    assert_eq!(done.pattern, r"[^[:alpha:]\xC3-\xC3\xA9-\xA9]\s");
}
