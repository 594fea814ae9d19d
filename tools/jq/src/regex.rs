//! Regular expressions, in Oniguruma's syntax. Each function's arguments are a pattern and flags.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use fancy_regex::{Captures, Regex, RegexBuilder};
use toolcell_posix_regex::perl_class;
use utility::{Error, bail};

use crate::signal::{Outcome, Signal};
use crate::value::Value;

/// Patterns kept compiled. A program that makes one for each input must not keep them all.
const CACHED_REGEXES: usize = 256;

thread_local! {
    static CACHE: RefCell<BTreeMap<(String, String), Rc<Regex>>> = RefCell::default();
}

fn beyond_us(error: fancy_regex::Error) -> Signal {
    Error::Unsupported(format!("this regular expression ({error})")).into()
}

/// The regex to search `text` with, and whether every match is wanted.
fn compile(text: &str, args: &[Value]) -> Outcome<(Rc<Regex>, bool)> {
    let flags = if let Value::Null = args[1] { "" } else { args[1].string()? };
    if !flags.chars().all(|flag| "gixnspl".contains(flag)) {
        bail!("{flags} is not a valid modifier string");
    }
    let key = (translate(args[0].string()?, text.ends_with('\n')), flags.to_owned());
    CACHE.with_borrow_mut(|cache| {
        if !cache.contains_key(&key) {
            if cache.len() == CACHED_REGEXES {
                cache.clear();
            }
            let regex = RegexBuilder::new(&key.0)
                .oniguruma_mode(true)
                .case_insensitive(flags.contains('i'))
                .ignore_whitespace(flags.contains('x'))
                .find_not_empty(flags.contains('n'))
                .dot_matches_new_line(flags.contains('p'))
                .leftmost_longest(flags.contains('l'))
                .build();
            cache.insert(key.clone(), Rc::new(regex.map_err(beyond_us)?));
        }
        Ok((cache[&key].clone(), flags.contains('g')))
    })
}

/// Rewrites what fancy-regex reads otherwise. Oniguruma's `$` also matches before a last newline,
/// its named classes know every script, and in jq `\h` is a letter.
fn translate(mut rest: &str, before_newline: bool) -> String {
    let (mut out, mut in_class) = (String::new(), false);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        out.push_str(match first {
            '\\' => {
                length += rest[1..].chars().next().map_or(0, char::len_utf8);
                &rest[usize::from(rest[1..].starts_with(['h', 'H']))..length]
            }
            '$' if before_newline && !in_class => r"(?=\n?$)",
            '[' if in_class
                && let Some((name, _)) =
                    rest.strip_prefix("[:").and_then(|it| it.split_once(":]")) =>
            {
                length = name.len() + "[::]".len();
                perl_class(name).unwrap_or(&rest[..length])
            }
            _ => {
                in_class = first == '[' || in_class && first != ']';
                &rest[..length]
            }
        });
        rest = &rest[length..];
    }
    out
}

fn search<'t>(
    text: &'t str,
    (regex, global): &(Rc<Regex>, bool),
) -> Outcome<Vec<Captures<'t, str>>> {
    let found = regex.captures_iter(text).take(if *global { usize::MAX } else { 1 });
    found.collect::<Result<_, _>>().map_err(beyond_us)
}

pub fn test(input: &Value, args: &[Value]) -> Outcome<Value> {
    let text = input.string()?.as_str();
    Ok(compile(text, args)?.0.is_match(text).map_err(beyond_us)?.into())
}

/// What `match` gives, as an array.
pub fn matches(input: &Value, args: &[Value]) -> Outcome<Value> {
    let text = input.string()?.as_str();
    let regex = compile(text, args)?;
    // The byte and the character at which the last match started, to count on from.
    let mut mark = (0, 0);
    let describe = |groups: &Captures<str>| {
        let start = groups.get(0).map_or(0, |whole| whole.start());
        mark = (start, mark.1 + text[mark.0..start].chars().count());
        let fields = |index| match groups.get(index) {
            None => {
                [("offset", Value::from(-1.0)), ("string", Value::Null), ("length", 0.0.into())]
            }
            Some(group) => {
                let offset = match text.get(start..group.start()) {
                    Some(before) => mark.1 + before.chars().count(),
                    None => text[..group.start()].chars().count(),
                };
                let length = group.as_str().chars().count();
                [
                    ("offset", offset.into()),
                    ("length", length.into()),
                    ("string", group.as_str().into()),
                ]
            }
        };
        let object = |index, last| {
            let [a, b, c] = fields(index);
            Value::object([a, b, c, last])
        };
        let names = regex.0.capture_names().enumerate().skip(1);
        let captures = names
            .map(|(index, name)| object(index, ("name", name.map_or(Value::Null, Value::from))));
        object(0, ("captures", captures.collect()))
    };
    Ok(search(text, &regex)?.iter().map(describe).collect())
}

/// The texts before, between and after the matches.
pub fn between(input: &Value, args: &[Value]) -> Outcome<Value> {
    let text = input.string()?.as_str();
    let found = search(text, &compile(text, args)?)?;
    let spans = found.iter().filter_map(|groups| groups.get(0)).map(|whole| whole.range());
    let mut from = 0;
    let gap = |span: std::ops::Range<usize>| {
        Value::from(&text[std::mem::replace(&mut from, span.end)..span.start])
    };
    Ok(spans.chain(std::iter::once(text.len()..text.len())).map(gap).collect())
}
