//! Shell patterns. A match follows every place that it can have reached at once, so no pattern
//! makes it backtrack.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::{ByteSlice, ByteVec};

use crate::text::{self, Bytes, Locale};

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

pub struct Pattern {
    tokens: Vec<Token>,
    syntax: Syntax,
}

#[derive(Clone)]
enum Token {
    One(u32),
    Any,
    Star,
    Set {
        negated: bool,
        members: Vec<Member>,
    },
    /// `?`, `*`, `+`, `@` or `!`, and the alternatives.
    Group(u8, Vec<Vec<Token>>),
}

#[derive(Clone)]
enum Member {
    Range(u32, u32),
    Class(fn(char) -> bool),
}

/// Places in a text, in order.
type Places = Vec<usize>;

/// A text as patterns read it.
struct Subject {
    codes: Vec<u32>,
    /// Where each character starts, and where the last ends.
    offsets: Vec<usize>,
}

impl Subject {
    fn new(text: &[u8], locale: Locale) -> Self {
        let (mut codes, mut offsets, mut end) = (Vec::with_capacity(text.len()), vec![0], 0);
        for bytes in locale.characters(text) {
            codes.push(text::character(bytes).map_or(STRAY + u32::from(bytes[0]), u32::from));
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
    pub fn literal(&self) -> Option<Bytes> {
        let mut text = Bytes::new();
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
        let subject = Subject::new(text, self.syntax.locale);
        self.follow(&self.tokens, &subject.codes, vec![0]).pop() == Some(subject.codes.len())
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

    fn takes(&self, token: &Token, code: u32) -> bool {
        let fold = |code| match char::from_u32(code).filter(|_| self.syntax.ignores_case) {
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

/// The character at `at`, if it is ASCII.
fn sign(codes: &[u32], at: usize) -> Option<u8> {
    codes.get(at).and_then(|code| u8::try_from(*code).ok()).filter(u8::is_ascii)
}

fn tokens(mut codes: &[u32], nesting: u32) -> Vec<Token> {
    let mut found = Vec::new();
    while let Some(&first) = codes.first() {
        let (token, length) = match (sign(codes, 0), sign(codes, 1)) {
            (Some(b'?' | b'*' | b'+' | b'@' | b'!'), Some(b'('))
                if nesting > 0
                    && let Some(group) = group(codes, nesting - 1) =>
            {
                group
            }
            (Some(b'\\'), _) if codes.len() > 1 => (Token::One(codes[1]), 2),
            (Some(b'?'), _) => (Token::Any, 1),
            (Some(b'*'), _) => (Token::Star, 1),
            (Some(b'['), _) if let Some(set) = set(codes) => set,
            _ => (Token::One(first), 1),
        };
        found.push(token);
        codes = &codes[length..];
    }
    found
}

/// With its length. None if it does not close.
fn group(codes: &[u32], nesting: u32) -> Option<(Token, usize)> {
    let (mut all, mut start, mut at, mut depth) = (Vec::new(), 2, 2, 0);
    while at < codes.len() {
        match sign(codes, at) {
            Some(b'\\') => at += 1,
            Some(b'[') => at += set(&codes[at..]).map_or(0, |(_, length)| length - 1),
            Some(b'(') => depth += 1,
            Some(b')') if depth > 0 => depth -= 1,
            Some(end @ (b'|' | b')')) if depth == 0 => {
                all.push(tokens(&codes[start..at], nesting));
                start = at + 1;
                if end == b')' {
                    return Some((Token::Group(sign(codes, 0)?, all), start));
                }
            }
            _ => {}
        }
        at += 1;
    }
    None
}

/// With its length. None if it does not close.
fn set(codes: &[u32]) -> Option<(Token, usize)> {
    let negated = matches!(sign(codes, 1), Some(b'!' | b'^'));
    let (mut members, mut at) = (Vec::new(), 1 + usize::from(negated));
    let one = |at: &mut usize| {
        *at += 1 + usize::from(sign(codes, *at) == Some(b'\\'));
        codes.get(*at - 1).copied()
    };
    while members.is_empty() || sign(codes, at) != Some(b']') {
        if let Some((member, length)) = named_member(codes.get(at..)?) {
            members.push(member);
            at += length;
            continue;
        }
        let low = one(&mut at)?;
        let is_range = sign(codes, at) == Some(b'-') && sign(codes, at + 1) != Some(b']');
        at += usize::from(is_range);
        members.push(Member::Range(low, if is_range { one(&mut at)? } else { low }));
    }
    Some((Token::Set { negated, members }, at + 1))
}

/// `[:alpha:]`, `[=a=]` or `[.a.]`, with its length.
fn named_member(codes: &[u32]) -> Option<(Member, usize)> {
    let kind =
        sign(codes, 1).filter(|kind| sign(codes, 0) == Some(b'[') && b":=.".contains(kind))?;
    let end = codes.windows(2).skip(2).position(|pair| pair == [kind, b']'].map(u32::from))? + 2;
    let name: String = codes[2..end].iter().filter_map(|code| char::from_u32(*code)).collect();
    let is_in: fn(char) -> bool = match name.as_str() {
        _ if kind != b':' => return Some((Member::Range(codes[2], codes[end - 1]), end + 2)),
        "alnum" => char::is_alphanumeric,
        "alpha" => char::is_alphabetic,
        "ascii" => |it| it.is_ascii(),
        "blank" => |it| matches!(it, ' ' | '\t'),
        "cntrl" => char::is_control,
        "digit" => |it| it.is_ascii_digit(),
        "graph" => |it| !it.is_control() && !is_space(it),
        "lower" => char::is_lowercase,
        "print" => |it| !it.is_control(),
        "punct" => |it| !it.is_control() && !is_space(it) && !it.is_alphanumeric(),
        "space" => is_space,
        "upper" => char::is_uppercase,
        "word" => |it| it.is_alphanumeric() || it == '_',
        "xdigit" => |it| it.is_ascii_hexdigit(),
        _ => |_| false,
    };
    Some((Member::Class(is_in), end + 2))
}

/// The C library leaves out the spaces that do not break.
fn is_space(character: char) -> bool {
    character.is_whitespace() && !matches!(character, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}')
}
