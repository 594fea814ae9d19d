//! Recognises credentials in an entry, to report them and to keep them out of all output.

use std::ops::Range;

use super::among;
use super::variables::{self, Syntax};

pub const MASK: &str = "***";

/// How the name of a credential ends, as in `PGPASSWORD` and `--api-key`.
const STRONG_WORDS: &str =
    "token secret password passwd passphrase apikey authorization cookie credential credentials";
/// Words that also name harmless things, so that a short value is not reported.
const WEAK_WORDS: &str = "key auth pass pwd pat sig signature bearer jwt";
/// Words that make a name describe a credential and not hold one.
const HARMLESS_WORDS: &str = "no file path dir url uri endpoint id name type mode method env var \
    limit max ttl header public project sort partition primary cache enabled sock";
/// How the tokens of widely used services start.
const TOKEN_PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_live_ sk_test_ \
    rk_live_ xoxb- xoxp- xoxa- xapp- AKIA ASIA AIza npm_ pypi- hf_ ntn_ sbp_ figd_ lin_api_ tvly- eyJ";

/// Characters in the shortest run that is taken for a token by its look alone.
const SHORTEST_TOKEN: usize = 20;
/// Characters in the shortest value that is reported under a weak name.
const SHORTEST_KEY: usize = 8;

/// A part of a word that is never shown.
#[derive(Debug)]
pub struct Secret {
    pub range: Range<usize>,
    /// Whether it is surely a credential. One that only might be is hidden but not reported.
    pub sure: bool,
}

#[derive(PartialEq)]
enum Name {
    Strong,
    Weak,
}

fn classify(name: &str) -> Option<Name> {
    let mut spaced = String::new();
    for (c, previous) in name.chars().zip(std::iter::once(' ').chain(name.chars())) {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    let strong = |word: &str| STRONG_WORDS.split_whitespace().any(|end| word.ends_with(end));
    let words: Vec<_> = spaced.split_whitespace().collect();
    if strong(&words.concat()) && words.first() != Some(&"no") {
        Some(Name::Strong)
    } else if words.iter().any(|word| among(HARMLESS_WORDS, word)) || name == "PWD" {
        None
    } else {
        words.iter().any(|word| strong(word) || among(WEAK_WORDS, word)).then_some(Name::Weak)
    }
}

/// Whether a variable or an option of this name may hold a credential.
pub fn is_named_by(name: &str) -> bool {
    classify(name).is_some()
}

pub fn occur_in(text: &str) -> bool {
    in_text(text).iter().any(|secret| secret.sure)
}

/// The secrets in the value of a variable, header or option.
pub fn in_value(name: &str, value: &str) -> Vec<Secret> {
    let mut found = in_text(value);
    found.extend(classify(name).and_then(|name| literal(&name, value, 0..value.len())));
    found
}

/// The secrets in each word of a command.
pub fn in_argv(argv: &[String]) -> impl Iterator<Item = Vec<Secret>> {
    let before = std::iter::once("").chain(argv.iter().map(String::as_str));
    argv.iter().zip(before).map(|(word, before)| {
        let is_value = before.starts_with('-') && !before.contains('=') && !word.starts_with('-');
        let mut found = in_value(if is_value { before } else { "" }, word);
        // A short option does not say what it takes; these often take a password.
        let plain = !word.contains(['/', '$']) && word.contains(char::is_alphabetic);
        let versioned =
            word.rsplit_once('@').is_some_and(|(_, it)| semver::Version::parse(it).is_ok());
        let login = among("-u --user", before) && word.contains(':');
        if is_value && plain && !versioned && (login || among("-p -P -k -a", before)) {
            found.push(Secret { range: 0..word.len(), sure: false });
        }
        found
    })
}

/// The secrets in a word, an address or a whole command line.
pub fn in_text(text: &str) -> Vec<Secret> {
    let mut found: Vec<_> = in_addresses(text).chain(by_look(text)).collect();
    let mut at = 0;
    while let Some(separator) = text[at..].find(['=', ':', ' ']).map(|next| at + next) {
        let named = named_value(text, at, separator);
        at = named.as_ref().map_or(separator + 1, |secret| secret.range.end.max(separator + 1));
        found.extend(named);
    }
    found
}

/// The value in `name=value`, `name: value`, `--name value` or `Bearer value`.
fn named_value(text: &str, from: usize, separator: usize) -> Option<Secret> {
    let before = text[from..separator].trim_end_matches(['"', '\'', '\\']);
    let name = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
    let lead = &before[..before.len() - name.len()];
    let after = &text[separator + 1..];
    let applies = match &text[separator..=separator] {
        " " => (name.starts_with("--") || name == "Bearer") && !after.starts_with('-'),
        // Not an image's tag, nor the colon of `${NAME:-default}`.
        ":" => !lead.ends_with(['/', '{', '@']),
        _ => true,
    };
    let kind = classify(name).filter(|_| applies)?;
    let value = after.trim_start_matches([' ', '\\']);
    let quote = value.chars().next().filter(|c| ['"', '\''].contains(c));
    let value = without_scheme(&value[usize::from(quote.is_some())..]);
    let start = text.len() - value.len();
    let whole_word = from == 0 && lead.is_empty();
    let length = match (quote, variables::reference(value, Syntax::Shell)) {
        (_, Some(reference)) => Some(reference.length),
        (Some(quote), _) => value.find(quote),
        _ if whole_word => None,
        _ if lead.ends_with(['?', '&']) => value.find([' ', '&', '"', '\'']),
        _ => value.find([' ', '"', '\'']),
    };
    literal(&kind, text, start..length.map_or(text.len(), |length| start + length))
}

fn without_scheme(value: &str) -> &str {
    let scheme =
        value.split_once(' ').filter(|(it, _)| among("bearer basic token", &it.to_lowercase()));
    scheme.map_or(value, |(_, rest)| rest)
}

/// The part of a credential's place that is written out, and not taken from a variable.
fn literal(name: &Name, text: &str, mut range: Range<usize>) -> Option<Secret> {
    range.start = range.end - without_scheme(&text[range.clone()]).len();
    let mut value = &text[range.clone()];
    if let Some(reference) = variables::reference(value, Syntax::Shell) {
        if reference.length < value.len() {
            return (!value[reference.length..].contains('$')).then_some(Secret {
                range: range.start + reference.length..range.end,
                sure: false,
            });
        }
        value = reference.default?;
        range = range.end - 1 - value.len()..range.end - 1;
    }
    let lower = value.to_lowercase();
    if value.is_empty() || value.starts_with("$(") || among("true false none 0 1", &lower) {
        return None;
    }
    let points_elsewhere =
        ["/", "~", "./", "op://", "<", "your"].iter().any(|it| lower.starts_with(it))
            || value.contains(":\\")
            || value.contains("${");
    let long_enough = *name == Name::Strong || value.len() >= SHORTEST_KEY;
    Some(Secret { range, sure: long_enough && !points_elsewhere })
}

/// The password in `scheme://user:password@host`, or a user that stands alone as a token does.
fn in_addresses(text: &str) -> impl Iterator<Item = Secret> {
    let mut start = 0;
    text.split("://").enumerate().filter_map(move |(index, part)| {
        let offset = start;
        start += part.len() + "://".len();
        let address = part.split([' ', '"', '\'']).next().filter(|_| index > 0)?;
        let (login, _) = address.rsplit_once('@')?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        // In `host:80/a@b` and `host/a@b` the `@` belongs to the path.
        let port = password.split_once('/').is_some_and(|(it, _)| it.parse::<u16>().is_ok());
        if user.contains('/') || port {
            return None;
        }
        let end = offset + login.len();
        if password.is_empty() {
            literal(&Name::Weak, text, offset..end).filter(|_| user.len() >= SHORTEST_TOKEN)
        } else {
            literal(&Name::Strong, text, end - password.len()..end)
        }
    })
}

/// Runs of characters that look like a token wherever they stand.
fn by_look(text: &str) -> impl Iterator<Item = Secret> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_+".contains(c));
    runs.filter(|run| run.len() >= SHORTEST_TOKEN).filter_map(move |run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        let before = &text[..start];
        // A digest or a commit id pins a package, and is public.
        if ["sha256:", "sha256=", "#", "@"].iter().any(|mark| before.ends_with(mark)) {
            return None;
        }
        let known = TOKEN_PREFIXES.split_whitespace().any(|prefix| run.starts_with(prefix));
        let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let changes = run.split(['-', '_']).flat_map(|it| it.as_bytes().windows(2));
        let jumbled =
            changes.filter(|pair| class(&pair[0]) != class(&pair[1])).count() * 4 > run.len();
        let has_digit = run.contains(|c: char| c.is_ascii_digit());
        let sure = known && (has_digit || run[4..].contains(char::is_uppercase));
        (sure || (jumbled && has_digit)).then_some(Secret { range: start..start + run.len(), sure })
    })
}

pub fn mask(text: &str, mut secrets: Vec<Secret>) -> String {
    secrets.sort_by_key(|secret| secret.range.start);
    let (mut out, mut at) = (String::new(), 0);
    for Secret { range, .. } in secrets {
        if range.start >= at {
            out.extend([&text[at..range.start], MASK]);
        }
        at = at.max(range.end);
    }
    out + &text[at..]
}

pub fn mask_text(text: &str) -> String {
    mask(text, in_text(text))
}

pub fn mask_argv(argv: &[String]) -> Vec<String> {
    argv.iter().zip(in_argv(argv)).map(|(word, secrets)| mask(word, secrets)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clients::command::words;

    fn judge(line: &str) -> (String, bool) {
        let argv = words(line);
        (mask_argv(&argv).join(" "), in_argv(&argv).flatten().any(|secret| secret.sure))
    }

    #[test]
    fn a_credential_is_reported_and_masked() {
        for (line, shown) in [
            ("--token abc", "--token ***"),
            ("--apiKey=abc x", "--apiKey=*** x"),
            ("--key abcdefgh", "--key ***"),
            ("-e 'PGPASSWORD=a b'", "-e PGPASSWORD=***"),
            ("-H 'Authorization: Bearer abc'", "-H Authorization: Bearer ***"),
            ("'x --password \"a b\" y'", "x --password \"***\" y"),
            (r#"'{"clientSecret":"abc","a":1}'"#, r#"{"clientSecret":"***","a":1}"#),
            ("postgres://u:p@ss/w@db/x", "postgres://u:***@db/x"),
            ("'https://h/?a=1&token=abc&b=2'", "https://h/?a=1&token=***&b=2"),
            ("'Server=h;Password=abc'", "Server=h;Password=***"),
            ("--token ${T:-abc}", "--token ${T:-***}"),
            ("ghp_aaaaaaaaaaaaaaa1", "***"),
        ] {
            assert_eq!(judge(line), (shown.to_owned(), true), "{line}");
        }
    }

    #[test]
    fn what_only_might_be_one_is_masked_and_not_reported() {
        for (line, shown) in [
            ("--key abcdefg", "--key ***"),
            ("-p hunter2", "-p ***"),
            ("--token <yours>", "--token ***"),
            ("https://h/s/a1B2c3D4e5F6g7H8i9J0/mcp", "https://h/s/***/mcp"),
        ] {
            assert_eq!(judge(line), (shown.to_owned(), false), "{line}");
        }
    }

    #[test]
    fn references_and_ordinary_arguments_are_left_alone() {
        for line in [
            "--token ${TOKEN} --key=${env:K} --secret $S --password %PASSWORD%",
            "--token-file /run/t --max-tokens 100 --no-auth dir -p 80:80",
            "postgres://u:${PASSWORD}@db https://h:80/@scope/a git+ssh://git@h/a@main",
            "@modelcontextprotocol/server-sequential-thinking@2025.7.1 example/token:1.0.0",
            "a#0a1b2c3d4e5f0a1b2c3d4e5f0a1b2c3d4e5f0a1b ghp_aaaaaaaaaaaaaa1",
        ] {
            assert_eq!(judge(line), (line.to_owned(), false));
        }
    }

    #[test]
    fn any_text_can_be_masked() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces =
            ["token", "=", ":", " ", "\"", "\\", "é", "://", "@", "${", "}", ":-", "Bearer ", "--"];
        for _ in 0..5000 {
            let text: String = (0..10).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(mask_text(&text) == text, in_text(&text).is_empty(), "{text}");
        }
    }
}
