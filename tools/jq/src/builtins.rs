//! The built-in filters that make one value from their input and their arguments' values.

use std::fmt::Write;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use jaq_core::ops::Math;
use utility::{Context, bail};

use crate::signal::{Outcome, Signal};
use crate::value::Value::{self, Array, Null, Number, Object};
use crate::{dates, paths, read, regex};

pub type Pure = fn(Value, &[Value]) -> Outcome<Value>;

/// jq ignores the spare bits of a last digit.
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

pub fn environment() -> Value {
    std::env::vars().map(|(name, value)| (Rc::new(name), Value::from(value))).collect()
}

pub fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "null" => Null,
        "true" | "false" => (name == "true").into(),
        "nan" => f64::NAN.into(),
        "infinite" => f64::INFINITY.into(),
        "env" => environment(),
        _ => return None,
    })
}

/// The functions of one number that have the names of Rust's.
macro_rules! mathematics {
    ($name:expr; $($function:ident)*) => {
        match $name {
            $(stringify!($function) => |input, _| Ok(input.number()?.$function().into()),)*
            _ => return None,
        }
    };
}

pub fn pure(name: &str, arity: usize) -> Option<Pure> {
    Some(match (name, arity) {
        ("type", 0) => |input, _| Ok(input.kind().into()),
        ("not", 0) => |input, _| Ok((!input.is_true()).into()),
        ("length", 0) => |input, _| length(&input),
        ("utf8bytelength", 0) => |input, _| Ok(input.string()?.len().into()),
        ("keys_unsorted", 0) => |input, _| keys(&input),
        ("has", 1) => |input, args| has(&input, &args[0]),
        ("contains", 1) => |input, args| match input.kind() == args[0].kind() {
            true => Ok(contains(&input, &args[0]).into()),
            false => bail!(
                "{} and {} cannot have their containment checked",
                input.described(),
                args[0].described()
            ),
        },
        ("setpath", 2) => |mut input, args| {
            paths::update(&mut input, args[0].array()?, &mut |part| {
                *part = args[1].clone();
                Ok(())
            })?;
            Ok(input)
        },
        ("delpaths", 1) => |mut input, args| {
            paths::delete(
                &mut input,
                args[0].array()?.iter().map(Value::array).collect::<Outcome<_>>()?,
            )?;
            Ok(input)
        },
        ("sort", 0) => |input, _| {
            let mut items = input.array()?.to_vec();
            items.sort();
            Ok(items.into())
        },
        ("_group_by", 1) => |input, args| {
            let mut pairs: Vec<_> = args[0].array()?.iter().zip(input.array()?).collect();
            pairs.sort_by_key(|(key, _)| *key);
            let groups = pairs.chunk_by(|a, b| a.0 == b.0);
            Ok(groups
                .map(|group| group.iter().map(|pair| pair.1.clone()).collect::<Value>())
                .collect())
        },
        ("tostring" | "@text", 0) => |input, _| Ok(Value::String(input.to_text())),
        ("tojson" | "@json", 0) => |input, _| Ok(input.to_json().into()),
        ("fromjson", 0) => |input, _| Ok(read::single(input.string()?).context(input.described())?),
        ("tonumber", 0) => |input, _| match &input {
            Number(..) => Ok(input),
            Value::String(text) if let Some(number) = Value::parse_number(text.trim_ascii()) => {
                Ok(number)
            }
            _ => bail!("{} cannot be parsed as a number", input.described()),
        },
        ("explode", 0) => {
            |input, _| Ok(input.string()?.chars().map(|char| Value::from(char as usize)).collect())
        }
        ("implode", 0) => |input, _| {
            let char =
                |code: &Value| Ok(char::from_u32(code.number()? as u32).unwrap_or('\u{fffd}'));
            Ok(input.array()?.iter().map(char).collect::<Outcome<String>>()?.into())
        },
        ("ascii_downcase", 0) => |input, _| Ok(input.string()?.to_ascii_lowercase().into()),
        ("ascii_upcase", 0) => |input, _| Ok(input.string()?.to_ascii_uppercase().into()),
        ("ltrim", 0) => |input, _| Ok(input.string()?.trim_start().into()),
        ("rtrim", 0) => |input, _| Ok(input.string()?.trim_end().into()),
        ("startswith", 1) => {
            |input, args| Ok(input.string()?.starts_with(&**args[0].string()?).into())
        }
        ("endswith", 1) => |input, args| Ok(input.string()?.ends_with(&**args[0].string()?).into()),
        ("split", 1) => |input, args| {
            Value::String(input.string()?.clone()).calculate(Math::Div, args[0].clone())
        },
        ("test", 2) => |input, args| regex::test(&input, args),
        ("_matches", 2) => |input, args| regex::matches(&input, args),
        ("_between", 2) => |input, args| regex::between(&input, args),
        ("@csv", 0) => {
            |input, _| row(&input, ",", |text| format!("\"{}\"", text.replace('"', "\"\"")))
        }
        ("@tsv", 0) => |input, _| {
            row(&input, "\t", |text| escaped(text, "\\\t\n\r", &[r"\\", r"\t", r"\n", r"\r"]))
        },
        ("_shell_words", 0) => {
            |input, _| row(&input, " ", |text| format!("'{}'", text.replace('\'', r"'\''")))
        }
        ("@html", 0) => |input, _| {
            Ok(escaped(&input.to_text(), "<>&'\"", &["&lt;", "&gt;", "&amp;", "&apos;", "&quot;"])
                .into())
        },
        ("@uri", 0) => |input, _| Ok(uri(&input.to_text()).into()),
        ("@base64", 0) => |input, _| Ok(STANDARD.encode(&*input.to_text()).into()),
        ("@base64d", 0) => |input, _| match LENIENT_BASE64
            .decode(input.to_text().split('=').next().unwrap_or(""))
        {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned().into()),
            Err(_) => bail!("{} is not valid base64 data", input.described()),
        },
        ("now", 0) => |_, _| Ok(jiff::Timestamp::now().as_duration().as_secs_f64().into()),
        ("gmtime", 0) => |input, _| dates::broken_down(input.number()?),
        ("mktime", 0) => |input, _| Ok(dates::seconds(&input)?.into()),
        ("strftime", 1) => |input, args| dates::format(&input, args[0].string()?),
        ("strptime", 1) => |input, args| dates::parse(input.string()?, args[0].string()?),
        ("error", 0) => |input, _| Err(Signal::Error(input)),
        ("_halt", 0) => |input, _| Err(Signal::Halt(input.number()? as i64 as u8)),
        ("stderr", 0) => |input, _| {
            eprint!("{}", input.to_text());
            Ok(input)
        },
        ("_negate", 0) => |input, _| match input {
            Number(number, _) => Ok((-number).into()),
            _ => bail!("{} cannot be negated", input.described()),
        },
        ("isnan", 0) => |input, _| Ok(input.number()?.is_nan().into()),
        ("pow", 2) => |_, args| Ok(args[0].number()?.powf(args[1].number()?).into()),
        ("atan2", 2) => |_, args| Ok(args[0].number()?.atan2(args[1].number()?).into()),
        ("log", 0) => |input, _| Ok(input.number()?.ln().into()),
        ("fabs", 0) => |input, _| Ok(input.number()?.abs().into()),
        (_, 0) => {
            mathematics!(name; floor ceil round trunc sqrt cbrt exp exp2 log2 log10 sin cos tan asin acos atan)
        }
        _ => return None,
    })
}

fn length(input: &Value) -> Outcome<Value> {
    Ok(match input {
        Null => 0.0.into(),
        Value::Bool(_) => bail!("{} has no length", input.described()),
        Number(number, _) => number.abs().into(),
        Value::String(text) => text.chars().count().into(),
        Array(items) => items.len().into(),
        Object(map) => map.len().into(),
    })
}

fn keys(input: &Value) -> Outcome<Value> {
    match input {
        Object(map) => Ok(map.keys().cloned().map(Value::String).collect()),
        Array(items) => Ok((0..items.len()).map(Value::from).collect()),
        _ => bail!("{} has no keys", input.described()),
    }
}

fn has(input: &Value, key: &Value) -> Outcome<Value> {
    Ok(Value::Bool(match (input, key) {
        (Object(map), Value::String(key)) => map.contains_key(key),
        (Array(items), Number(index, _)) => (0.0..items.len() as f64).contains(index),
        (Null, _) => false,
        _ => bail!("Cannot check whether {} has a {} key", input.kind(), key.kind()),
    }))
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Object(whole), Object(part)) => {
            part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| contains(whole, part)))
        }
        (Array(whole), Array(part)) => {
            part.iter().all(|part| whole.iter().any(|whole| contains(whole, part)))
        }
        (Value::String(whole), Value::String(part)) => whole.contains(&**part),
        _ => whole == part,
    }
}

/// An array of scalars on one line. Only the shell's words spell out a null.
fn row(input: &Value, separator: &str, quote: fn(&str) -> String) -> Outcome<Value> {
    let cells = input.array()?.iter().map(|cell| match cell {
        Array(_) | Object(_) => bail!("{} is not valid in a row", cell.described()),
        Value::String(text) => Ok(quote(text)),
        Null if separator != " " => Ok(String::new()),
        _ => Ok(cell.to_json()),
    });
    Ok(cells.collect::<Outcome<Vec<_>>>()?.join(separator).into())
}

fn escaped(text: &str, specials: &str, replacements: &[&str]) -> String {
    let mut out = String::with_capacity(text.len());
    for char in text.chars() {
        match specials.find(char) {
            Some(index) => out.push_str(replacements[index]),
            None => out.push(char),
        }
    }
    out
}

fn uri(text: &str) -> String {
    text.bytes().fold(String::new(), |mut out, byte| {
        let _ = match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            true => out.write_char(byte.into()),
            false => write!(out, "%{byte:02X}"),
        };
        out
    })
}
