//! The C library's `fnmatch`, which find, tree and grep use for names.

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use toolcell_posix_regex::{Dialect, Syntax, translate};

enum Part<'a> {
    AnyText,
    AnyCharacter,
    /// What stands between the brackets, after the sign of negation.
    Class {
        negated: bool,
        members: &'a str,
    },
    Literal(char),
}

fn parts(mut glob: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let mut rest = glob.chars();
        let part = match rest.next()? {
            '*' => Part::AnyText,
            '?' => Part::AnyCharacter,
            '\\' => Part::Literal(rest.next().unwrap_or('\\')),
            '[' => class(rest.as_str()).map_or(Part::Literal('['), |(class, after)| {
                rest = after.chars();
                class
            }),
            c => Part::Literal(c),
        };
        glob = rest.as_str();
        Some(part)
    })
}

/// From just after an opening bracket; none if it never closes.
fn class(text: &str) -> Option<(Part<'_>, &str)> {
    let body = text.strip_prefix(['!', '^']).unwrap_or(text);
    let mut end = body.chars().next().filter(|&c| c == ']').map_or(0, char::len_utf8);
    while !body[end..].starts_with(']') {
        let named = body[end..].strip_prefix("[:").and_then(|name| name.find(":]"));
        end += match named {
            Some(length) => length + "[::]".len(),
            None => body[end..].chars().next()?.len_utf8(),
        };
    }
    Some((
        Part::Class { negated: body.len() < text.len(), members: &body[..end] },
        &body[end + 1..],
    ))
}

/// Matches whole texts. `*` and `?` match `/` and a leading dot too.
pub enum Whole {
    /// Plain text, where each end may have a star: most globs, and they need no compiling.
    Text {
        open_start: bool,
        text: String,
        open_end: bool,
    },
    Regex(Regex),
}

impl Whole {
    pub fn glob(glob: &str, ignore_case: bool) -> Result<Self, String> {
        let text = glob.trim_matches('*');
        if !ignore_case && !text.contains(['*', '?', '[', '\\']) {
            let (open_start, open_end) = (glob.starts_with('*'), glob.ends_with('*'));
            return Ok(Self::Text { open_start, text: text.into(), open_end });
        }
        let posix = |text: &str, syntax| {
            let done = translate(text.as_bytes(), Dialect { syntax, ..Dialect::default() });
            done.map(|done| done.pattern).map_err(|error| format!("{glob}: {error}"))
        };
        let mut regex = String::new();
        for part in parts(glob) {
            regex += &match part {
                Part::AnyText => ".*".into(),
                Part::AnyCharacter => ".".into(),
                Part::Class { members, .. } if members.contains('\\') => {
                    return Err(format!("{glob}: a backslash in brackets is not supported"));
                }
                Part::Class { negated, members } => {
                    posix(&format!("[{}{members}]", if negated { "^" } else { "" }), Syntax::Basic)?
                }
                Part::Literal(c) => posix(&c.to_string(), Syntax::Fixed)?,
            };
        }
        Self::regex(&regex, ignore_case)
    }

    /// `regex` is in Rust's syntax.
    pub fn regex(regex: &str, ignore_case: bool) -> Result<Self, String> {
        let syntax = syntax::Config::new().case_insensitive(ignore_case);
        // A name is too short to repay a DFA that is built ahead.
        let config = Regex::config().dfa(false).onepass(false);
        let regex = format!(r"\A(?s:{regex})\z");
        let built = Regex::builder().syntax(syntax).configure(config).build(&regex);
        built.map(Self::Regex).map_err(|error| error.to_string())
    }

    pub fn matches(&self, whole: &str) -> bool {
        match self {
            Self::Text { open_start, text, open_end } => match (open_start, open_end) {
                (false, false) => whole == text,
                (true, false) => whole.ends_with(text),
                (false, true) => whole.starts_with(text),
                (true, true) => whole.contains(text),
            },
            Self::Regex(regex) => regex.is_match(whole),
        }
    }
}

/// The same glob in the syntax of the host's name rules, where braces and `**` are special.
pub fn for_host(glob: &str) -> Result<String, String> {
    let mut out = String::new();
    let mut after_star = false;
    for part in parts(glob) {
        let repeated = std::mem::replace(&mut after_star, matches!(part, Part::AnyText));
        match part {
            Part::AnyText if repeated => {}
            Part::AnyText => out.push('*'),
            Part::AnyCharacter => out.push('?'),
            Part::Class { members, .. } if members.contains("[:") || members.contains('\\') => {
                return Err(format!("{glob}: this kind of bracket is not supported"));
            }
            Part::Class { negated, members } => {
                out.extend(["[", if negated { "!" } else { "" }, members, "]"]);
            }
            Part::Literal(c) if c.is_ascii_punctuation() => out.extend(['\\', c]),
            Part::Literal(c) => out.push(c),
        }
    }
    Ok(out)
}
