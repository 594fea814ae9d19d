//! Puts a shell pattern in the syntax of the host's name rules.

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

/// There, braces and `**` are special.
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
