//! Respells the two things that bashkit would misread: `$'\xe9'` and `{1..100000}`.
//!
//! The syntax tree has no positions for words. So to learn whether a place in the text is shell
//! syntax, and not quoted or in a here-document, a probe is put there and looked for in the tree.

use std::ops::Range;

use bashkit::parser::{Word, WordPart};

use crate::escapes::{self, Octal};
use crate::syntax::{self, Parts};

/// bashkit leaves a brace range of more items than this unexpanded.
const MAX_RANGE: u64 = 10_000;
/// No script holds this: `bytes::encode` has taken it apart.
const PROBE: &str = "\u{100000}";
const ESCAPED_PROBE: &str = r"\U00100000";

pub fn respell(original: &str) -> Result<String, String> {
    let mut text = original.to_owned();
    // From the end, so that the places still to come do not move.
    for (at, _) in original.rmatch_indices(['\'', '{']) {
        if original[..=at].ends_with("$'") {
            respell_bytes(&mut text, at + 1);
        } else if original[at..].starts_with('{') {
            respell_range(&mut text, at)?;
        }
    }
    Ok(text)
}

/// `start` is just inside a `$'`.
fn respell_bytes(text: &mut String, start: usize) {
    let mut escaped = false;
    let length = text[start..].find(|c| {
        let ends = c == '\'' && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    });
    let inside = start..start + length.unwrap_or(0);
    let protected = escapes::protect(&text[inside.clone()], Octal::Bare);
    if protected != text[inside.clone()] && probe(text, start..start, ESCAPED_PROBE).is_some() {
        text.replace_range(inside, &protected);
    }
}

pub struct BraceRange<'a> {
    inside: &'a str,
    first: i64,
    last: i64,
    pub count: u64,
}

/// The numeric range that `text` starts with, just after a `{`.
pub fn range(text: &str) -> Option<BraceRange<'_>> {
    let (inside, after) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | '.' | '-'))?);
    let numbers: Vec<i64> = inside.split("..").map(str::parse).collect::<Result<_, _>>().ok()?;
    let (first, last, step) = match numbers[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.unsigned_abs().max(1)),
        _ => return None,
    };
    let count = (first.abs_diff(last) / step).saturating_add(1);
    after.starts_with('}').then_some(BraceRange { inside, first, last, count })
}

/// `start` is at a `{`.
fn respell_range(text: &mut String, start: usize) -> Result<(), String> {
    let long = range(&text[start + 1..]).filter(|range| range.count > MAX_RANGE);
    let Some(BraceRange { inside, first, last, .. }) = long else { return Ok(()) };
    let place = start..start + inside.len() + "{}".len();
    let Some((word, false)) = probe(text, place.clone(), PROBE) else { return Ok(()) };
    if syntax::literal(&word) != Some(PROBE) || first > last || inside != format!("{first}..{last}")
    {
        return Err(format!("`{{{inside}}}` has more than {MAX_RANGE} items; use seq."));
    }
    text.replace_range(place, &format!("$(seq {first} {last})"));
    Ok(())
}

/// The word in which the probe turns up when `spelling` is put at `place`, and whether it is quoted.
fn probe(text: &str, place: Range<usize>, spelling: &str) -> Option<(Word, bool)> {
    let mut text = text.to_owned();
    text.replace_range(place, spelling);
    let tree = syntax::parse(&text);
    Parts::of(&tree).words.into_iter().find_map(|word| {
        let holds = |part: &WordPart| matches!(part, WordPart::Literal(it) if it.contains(PROBE));
        let at = word.parts.iter().position(holds)?;
        Some((word.clone(), word.quoted || word.part_quoted.get(at) == Some(&true)))
    })
}
