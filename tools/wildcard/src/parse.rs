//! From the characters of a pattern to its tokens.

#[derive(Clone)]
pub enum Token {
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
pub enum Member {
    Range(u32, u32),
    Class(fn(char) -> bool),
}

/// The character at `at`, if it is ASCII.
fn sign(codes: &[u32], at: usize) -> Option<u8> {
    codes.get(at).and_then(|code| u8::try_from(*code).ok()).filter(u8::is_ascii)
}

/// Groups are read as such down to `nesting` levels.
pub fn tokens(mut codes: &[u32], nesting: u32) -> Vec<Token> {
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
