//! The sizes, ages, dates, modes, types and regexes that find's tests take.

use std::cmp::Ordering;
use std::ops::Range;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use utility::Error;

use super::expression::Bits;
use crate::shell::{number, unsupported};

const SECOND: f64 = 1e9;
const MINUTE: f64 = 60.0 * SECOND;
const DAY: f64 = 24.0 * 60.0 * MINUTE;

/// Splits `+n`, `-n` and `n`.
fn comparison(text: &str) -> (Ordering, &str) {
    match text.split_at_checked(1) {
        Some(("+", rest)) => (Ordering::Greater, rest),
        Some(("-", rest)) => (Ordering::Less, rest),
        _ => (Ordering::Equal, text),
    }
}

/// What lies below, in or above `exact`.
fn relative_to(exact: Range<i128>, side: Ordering) -> Range<i128> {
    match side {
        Ordering::Less => i128::MIN..exact.start,
        Ordering::Equal => exact,
        Ordering::Greater => exact.end..i128::MAX,
    }
}

/// The amounts that, rounded up to whole units, compare as asked.
pub fn count(text: &str, unit: i128) -> Result<Range<i128>, Error> {
    let (side, units) = comparison(text);
    let most = i128::from(number::<u64>(units)?) * unit;
    Ok(relative_to(most - unit + 1..most + 1, side))
}

pub fn size(text: &str) -> Result<Range<i128>, Error> {
    let units = [('c', 1), ('w', 2), ('b', 512), ('k', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let given = units.iter().find_map(|&(letter, unit)| Some((text.strip_suffix(letter)?, unit)));
    let (digits, unit) = given.unwrap_or((text, 512));
    count(digits, unit)
}

/// An age in days is rounded down.
pub fn days_ago(text: &str) -> Result<Range<i128>, Error> {
    ago(text, DAY, 1.0)
}

/// An age in minutes is rounded up, but `-n` still takes in all that is younger than n.
pub fn minutes_ago(text: &str) -> Result<Range<i128>, Error> {
    ago(text, MINUTE, if text.starts_with('-') { 1.0 } else { 0.0 })
}

fn ago(text: &str, unit: f64, extra: f64) -> Result<Range<i128>, Error> {
    let (side, units) = comparison(text);
    let age = (number::<f64>(units)? + extra) * unit;
    let oldest = Timestamp::now().as_nanosecond() - i128::from(age as i64);
    Ok(relative_to(oldest..oldest + unit as i128, side.reverse()))
}

/// In nanoseconds since 1970.
pub fn date(text: &str) -> Result<i128, Error> {
    utility::time::require_utc()?;
    let zone = TimeZone::UTC;
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let spelled = match text {
        "now" | "today" => "0 days",
        "yesterday" => "1 day ago",
        "tomorrow" => "1 day",
        other => other,
    };
    let seconds = || Timestamp::from_second(text.strip_prefix('@')?.parse().ok()?).ok();
    let civil = || Some(text.parse::<DateTime>().ok()?.to_zoned_datetime(zone).ok()?.timestamp());
    let relative = || Some(now.checked_add(spelled.parse::<Span>().ok()?).ok()?.timestamp());
    // GNU reads a lone letter after a number as a time zone, not as a unit.
    let worded =
        spelled.contains(' ') && spelled.split(' ').all(|word| word.len() > 1 || word < "A");
    let found = text.parse().ok().or_else(seconds).or_else(civil);
    let found = found.or_else(|| worded.then(relative)?).ok_or_else(|| {
        format!(
            "the date '{text}' is not supported; write 2024-01-31 12:00, @SECONDS or '2 days ago'"
        )
    })?;
    Ok(found.as_nanosecond())
}

pub fn mode(text: &str) -> Result<(Bits, u32), Error> {
    let (bits, mode) = match text.split_at_checked(1) {
        Some(("-", rest)) => (Bits::All, rest),
        Some(("/", rest)) => (Bits::Any, rest),
        _ => (Bits::Exactly, text),
    };
    let octal =
        u32::from_str_radix(mode, 8).ok().filter(|&n| n <= 0o7777 && !mode.starts_with('+'));
    let mode = octal.or_else(|| mode.split(',').try_fold(0, clause));
    Ok((bits, mode.ok_or_else(|| unsupported(format!("the mode '{text}'")))?))
}

/// Applies a clause such as `ug+rw`.
fn clause(mode: u32, text: &str) -> Option<u32> {
    let union = |letters: &str, table: &[(char, u32)]| {
        let bits = |letter| table.iter().find(|(known, _)| *known == letter).map(|(_, bits)| bits);
        letters.chars().try_fold(0, |all, letter| Some(all | bits(letter)?))
    };
    let (who, what) = text.split_at(text.find(['+', '-', '='])?);
    let who = if who.is_empty() { "a" } else { who };
    let who = union(who, &[('u', 0o4700), ('g', 0o2070), ('o', 0o1007), ('a', 0o7777)])?;
    let table = [('r', 0o444), ('w', 0o222), ('x', 0o111), ('s', 0o6000), ('t', 0o1000)];
    let bits = union(&what[1..], &table)? & who;
    Some(match &what[..1] {
        "+" => mode | bits,
        "-" => mode & !bits,
        _ => mode & !who | bits,
    })
}

pub fn types(text: String) -> Result<String, Error> {
    match text.split(',').all(|letter| letter.len() == 1 && "bcdflps".contains(letter)) {
        true => Ok(text),
        false => Err(format!("unknown argument to -type: {text}").into()),
    }
}

/// Matches whole texts. `regex` is in Rust's syntax.
pub fn whole_regex(regex: &str, ignore_case: bool) -> Result<Regex, String> {
    let syntax = syntax::Config::new().case_insensitive(ignore_case);
    // A path is too short to repay a DFA that is built ahead.
    let config = Regex::config().dfa(false).onepass(false);
    let regex = format!(r"\A(?s:{regex})\z");
    Regex::builder().syntax(syntax).configure(config).build(&regex).map_err(|it| it.to_string())
}
