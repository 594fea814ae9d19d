//! Shell patterns. A match follows every place that it can have reached at once, so no pattern
//! makes it backtrack.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::{ByteSlice, ByteVec};

use crate::locale::{Locale, character};
use crate::parse::{Member, Token, tokens};

/// A byte that is not UTF-8 has a number of its own, beyond Unicode's.
const STRAY: u32 = 0x11_0000;
/// Groups inside one another. Deeper ones are plain text.
const MAX_NESTING: u32 = 50;

#[derive(Clone, Copy)]
pub struct Syntax {
    pub locale: Locale,
    /// `@(a|b)` and its like.
    pub extended: bool,
    pub ignores_case: bool,
}

#[derive(Clone)]
pub struct Pattern {
    tokens: Vec<Token>,
    syntax: Syntax,
}

/// Places in a text, in order.
type Places = Vec<usize>;

/// A text as patterns read it.
struct Subject {
    codes: Vec<u32>,
    /// Where each character starts, and where the last ends.
    offsets: Vec<usize>,
}

/// The number of one character.
fn code(bytes: &[u8]) -> u32 {
    character(bytes).map_or(STRAY + u32::from(bytes[0]), u32::from)
}

impl Subject {
    fn new(text: &[u8], locale: Locale) -> Self {
        let (mut codes, mut offsets, mut end) = (Vec::with_capacity(text.len()), vec![0], 0);
        for bytes in locale.characters(text) {
            codes.push(code(bytes));
            end += bytes.len();
            offsets.push(end);
        }
        Self { codes, offsets }
    }
}

impl Pattern {
    /// In `text`, a backslash quotes what follows.
    pub fn new(text: &[u8], syntax: Syntax) -> Self {
        let codes = Subject::new(text, syntax.locale).codes;
        Self { tokens: tokens(&codes, if syntax.extended { MAX_NESTING } else { 0 }), syntax }
    }

    /// The one text that it matches, if it has no wildcard.
    pub fn literal(&self) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        for token in &self.tokens {
            let Token::One(code) = *token else { return None };
            match char::from_u32(code) {
                Some(character) => text.push_char(character),
                None => text.push((code - STRAY) as u8),
            }
        }
        Some(text)
    }

    pub fn starts_with_dot(&self) -> bool {
        fn starts(tokens: &[Token]) -> bool {
            match tokens.first() {
                Some(Token::One(code)) => *code == u32::from(b'.'),
                Some(Token::Group(kind, all)) => *kind != b'!' && all.iter().any(|it| starts(it)),
                _ => false,
            }
        }
        starts(&self.tokens)
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        if text.is_ascii() && !self.tokens.iter().any(|token| matches!(token, Token::Group(..))) {
            return self.matches_plainly(text);
        }
        let subject = Subject::new(text, self.syntax.locale);
        self.follow(&self.tokens, &subject.codes, vec![0]).pop() == Some(subject.codes.len())
    }

    /// With no allocation, since a walk asks about every name. The runs between stars each have one
    /// length, so each may take the first place where it fits.
    fn matches_plainly(&self, ascii: &[u8]) -> bool {
        let fits = |run: &[Token], text: &[u8]| {
            run.iter().zip(text).all(|(token, byte)| self.takes(token, (*byte).into()))
        };
        let mut runs = self.tokens.split(|token| matches!(token, Token::Star));
        let (first, last) = (runs.next().unwrap_or_default(), runs.next_back());
        let Some(last) = last else { return ascii.len() == first.len() && fits(first, ascii) };
        let Some(spare) = ascii.len().checked_sub(first.len() + last.len()) else { return false };
        let (mut middle, end) = ascii[first.len()..].split_at(spare);
        let is_next = |run: &[Token]| {
            let found = middle.windows(run.len()).position(|window| fits(run, window));
            found.inspect(|at| middle = &middle[at + run.len()..]).is_some()
        };
        fits(first, ascii) && fits(last, end) && runs.filter(|run| !run.is_empty()).all(is_next)
    }

    /// The bytes of the first `most` matches, each as long as it can be.
    pub fn find(&self, text: &[u8], most: usize) -> Vec<Range<usize>> {
        match self.literal() {
            Some(literal) if literal.is_empty() => return Vec::new(),
            Some(literal) if !self.syntax.ignores_case => {
                return text
                    .find_iter(&literal)
                    .take(most)
                    .map(|at| at..at + literal.len())
                    .collect();
            }
            _ => {}
        }
        let Subject { codes, offsets } = Subject::new(text, self.syntax.locale);
        // Read backwards from everywhere, the pattern ends just where a match starts.
        let backwards: Vec<u32> = codes.iter().rev().copied().collect();
        let starts = self.follow(&reversed(&self.tokens), &backwards, (0..=codes.len()).collect());
        let (mut found, mut done) = (Vec::new(), 0);
        for start in starts.into_iter().rev().map(|place| codes.len() - place) {
            if start >= done && found.len() < most && start < codes.len().max(1) {
                done = self.follow(&self.tokens, &codes, vec![start]).pop().unwrap_or(start);
                found.push(offsets[start]..offsets[done]);
            }
        }
        found
    }

    /// How many bytes match at the start of `text`, or at its end.
    pub fn affix(&self, text: &[u8], at_end: bool, longest: bool) -> Option<usize> {
        let Subject { mut codes, offsets } = Subject::new(text, self.syntax.locale);
        let ends = if at_end {
            codes.reverse();
            self.follow(&reversed(&self.tokens), &codes, vec![0])
        } else {
            self.follow(&self.tokens, &codes, vec![0])
        };
        let count = *if longest { ends.last() } else { ends.first() }?;
        Some(if at_end { text.len() - offsets[codes.len() - count] } else { offsets[count] })
    }

    /// Where `tokens` can end if they start at any of `places`.
    fn follow(&self, tokens: &[Token], codes: &[u32], mut places: Places) -> Places {
        for token in tokens {
            let Some(&first) = places.first() else { break };
            match token {
                Token::Star => places = (first..=codes.len()).collect(),
                Token::Group(kind, all) => places = self.follow_group(*kind, all, codes, places),
                _ => places.retain_mut(|place| {
                    *place += 1;
                    codes.get(*place - 1).is_some_and(|code| self.takes(token, *code))
                }),
            }
        }
        places
    }

    fn follow_group(&self, kind: u8, all: &[Vec<Token>], codes: &[u32], from: Places) -> Places {
        let once = |from: &[usize]| {
            sorted(all.iter().flat_map(|tokens| self.follow(tokens, codes, from.into())).collect())
        };
        match kind {
            b'@' => once(&from),
            b'?' => sorted([once(&from), from].concat()),
            b'!' => {
                let mut reached = BTreeSet::new();
                for start in from {
                    let matched = once(&[start]);
                    let others =
                        (start..=codes.len()).filter(|it| matched.binary_search(it).is_err());
                    reached.extend(others);
                }
                reached.into_iter().collect()
            }
            _ => {
                let mut fresh = if kind == b'*' { from } else { once(&from) };
                let mut reached: BTreeSet<_> = fresh.iter().copied().collect();
                while !fresh.is_empty() {
                    fresh = once(&fresh);
                    fresh.retain(|place| reached.insert(*place));
                }
                reached.into_iter().collect()
            }
        }
    }

    #[inline]
    fn takes(&self, token: &Token, code: u32) -> bool {
        match token {
            Token::One(wanted) if !self.syntax.ignores_case => *wanted == code,
            _ => self.takes_folded(token, code),
        }
    }

    fn takes_folded(&self, token: &Token, code: u32) -> bool {
        let fold = |code| match char::from_u32(code).filter(|_| self.syntax.ignores_case) {
            Some(ascii) if ascii.is_ascii() => ascii.to_ascii_lowercase().into(),
            Some(character) => character.to_lowercase().next().map_or(code, u32::from),
            None => code,
        };
        let has = |member: &Member| match member {
            Member::Range(low, high) => (fold(*low)..=fold(*high)).contains(&fold(code)),
            Member::Class(is_in) => char::from_u32(code).is_some_and(is_in),
        };
        match token {
            Token::One(wanted) => fold(*wanted) == fold(code),
            Token::Set { negated, members } => members.iter().any(has) != *negated,
            _ => true,
        }
    }
}

fn sorted(mut places: Places) -> Places {
    places.sort_unstable();
    places.dedup();
    places
}

fn reversed(tokens: &[Token]) -> Vec<Token> {
    let reverse = |token: &Token| match token {
        Token::Group(kind, all) => Token::Group(*kind, all.iter().map(|it| reversed(it)).collect()),
        other => other.clone(),
    };
    tokens.iter().rev().map(reverse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every text of up to `most` of these.
    fn texts(pieces: &[&str], most: usize) -> Vec<String> {
        let longer = |texts: &Vec<String>| {
            Some(
                texts
                    .iter()
                    .flat_map(|text| pieces.iter().map(move |it| text.clone() + it))
                    .collect(),
            )
        };
        std::iter::successors(Some(vec![String::new()]), longer).take(most + 1).flatten().collect()
    }

    #[test]
    fn the_plain_way_agrees_with_following_every_place() {
        let subjects = texts(&["a", "b", "A"], 4);
        for ignores_case in [false, true] {
            for text in texts(&["a", "b", "*", "?", "[!a]"], 5) {
                let syntax = Syntax { locale: Locale::Utf8, extended: false, ignores_case };
                let pattern = Pattern::new(text.as_bytes(), syntax);
                for subject in &subjects {
                    let followed =
                        pattern.affix(subject.as_bytes(), false, true) == Some(subject.len());
                    assert_eq!(
                        pattern.matches(subject.as_bytes()),
                        followed,
                        "{text} on {subject}"
                    );
                }
            }
        }
    }
}
