//! `-printf`.

use std::io::{self, Write};
use std::iter::Peekable;
use std::str::Chars;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use utility::mode;
use utility::{Error, Output};

use super::file::{Clock, File, unknown_type};
use crate::shell::unsupported;

/// Directives that need no more than the walk's entry.
const OF_NAME: &str = "pPfhHdyl";
const OF_STATUS: &str = "smMnUG";
/// GNU prints seconds with ten decimals.
const SECONDS: &str = "%S.%9f0";

pub struct Format(Vec<Piece>);

enum Piece {
    Text(Vec<u8>),
    Field { value: Value, left: bool, width: usize, precision: Option<usize> },
}

enum Value {
    Letter(char),
    /// With a format for `strftime`.
    Time(Clock, String),
}

impl Format {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (mut pieces, mut chars) = (Vec::new(), text.chars().peekable());
        while let Some(c) = chars.next() {
            pieces.push(match c {
                '\\' if chars.next_if_eq(&'c').is_some() => break,
                '\\' => Piece::Text(vec![escape(&mut chars)?]),
                '%' if chars.next_if_eq(&'%').is_none() => field(&mut chars)?,
                c => Piece::Text(c.to_string().into()),
            });
        }
        Ok(Self(pieces))
    }

    pub fn needs_status(&self) -> bool {
        self.0.iter().any(|piece| match piece {
            Piece::Field { value: Value::Letter(letter), .. } => OF_STATUS.contains(*letter),
            Piece::Field { .. } => true,
            Piece::Text(_) => false,
        })
    }

    pub fn print(&self, file: &File, out: &mut Output) -> io::Result<()> {
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => out.write_all(text)?,
                Piece::Field { value, left, width, precision } => {
                    let mut text = value.of(file)?.into_bytes();
                    text.truncate(precision.unwrap_or(usize::MAX));
                    let padding = vec![b' '; width.saturating_sub(text.len())];
                    out.write_all(&if *left { [text, padding] } else { [padding, text] }.concat())?;
                }
            }
        }
        Ok(())
    }
}

fn digits(chars: &mut Peekable<Chars>, radix: u32, most: usize) -> usize {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    digits.take(most).fold(0, |value, digit| value * radix as usize + digit as usize)
}

fn escape(chars: &mut Peekable<Chars>) -> Result<u8, Error> {
    if chars.peek().is_some_and(|c| c.is_digit(8)) {
        return Ok(digits(chars, 8, 3).to_le_bytes()[0]);
    }
    let letter = chars.next().unwrap_or(' ');
    let known = "abfnrtv\\".find(letter).map(|at| b"\x07\x08\x0C\n\r\t\x0B\\"[at]);
    known.ok_or_else(|| unsupported(format!("\\{letter} in -printf")))
}

fn field(chars: &mut Peekable<Chars>) -> Result<Piece, Error> {
    /// More digits than these are left over, and so refused.
    const WIDTH_DIGITS: usize = 4;
    let left = chars.next_if_eq(&'-').is_some();
    let zeros = chars.peek() == Some(&'0');
    let width = digits(chars, 10, WIDTH_DIGITS);
    let precision = chars.next_if_eq(&'.').map(|_| digits(chars, 10, WIDTH_DIGITS));
    let letter = chars.next().unwrap_or(' ');
    let refuse = |more: &str| unsupported(format!("%{letter}{more} in -printf"));
    let clock = match letter.to_ascii_lowercase() {
        't' => Some(Clock::Modified),
        'a' => Some(Clock::Accessed),
        'c' => Some(Clock::Changed),
        _ => None,
    };
    let value = match clock {
        Some(clock) => {
            utility::time::require_utc()?;
            let format = match letter.is_uppercase().then(|| chars.next().unwrap_or(' ')) {
                None => format!("%a %b %e %H:%M:{SECONDS} %Y"),
                Some('@') => "%s.%9f0".into(),
                Some('+') => format!("%F+%H:%M:{SECONDS}"),
                Some('S') => SECONDS.into(),
                Some('T' | 'X') => format!("%H:%M:{SECONDS}"),
                Some('x') => "%D".into(),
                Some('c') => "%a %b %e %T %Y".into(),
                Some(part) if "aAbBdDeFhHIjklmMpRsUwWyYzZ".contains(part) => format!("%{part}"),
                Some(part) => return Err(refuse(&part.to_string())),
            };
            Value::Time(clock, format)
        }
        // Only these two are printed as numbers, for which zeros and a precision mean padding.
        None if "dm".contains(letter) && (zeros || precision.is_some()) => {
            return Err(refuse(" with zeros"));
        }
        None if OF_NAME.contains(letter) || OF_STATUS.contains(letter) => Value::Letter(letter),
        None => return Err(refuse("")),
    };
    Ok(Piece::Field { value, left, width, precision })
}

impl Value {
    fn of(&self, file: &File) -> io::Result<String> {
        let letter = match self {
            Self::Letter(letter) => letter,
            Self::Time(clock, format) => {
                let time = Timestamp::from_nanosecond(clock.of(&file.status()?).into());
                let time = time.map_err(io::Error::other)?.to_zoned_datetime(TimeZone::UTC);
                return Ok(time.strftime(format).to_string());
            }
        };
        let kind = || file.letter().ok_or_else(unknown_type);
        Ok(match letter {
            'p' => file.path.to_string(),
            'P' => {
                let below = &file.path[file.start.len()..];
                below.strip_prefix('/').unwrap_or(below).into()
            }
            'f' => file.split().1.into(),
            'h' => file.split().0.strip_suffix('/').unwrap_or(".").into(),
            'H' => file.start.into(),
            'l' => file.target()?,
            'd' => file.depth.to_string(),
            'y' => kind()?.to_string(),
            's' => file.status()?.size.to_string(),
            'm' => format!("{:o}", file.status()?.mode),
            'M' => kind()?.to_string().replace('f', "-") + &mode::letters(file.status()?.mode),
            'n' => file.status()?.links.to_string(),
            'U' => file.status()?.user.to_string(),
            _ => file.status()?.group.to_string(),
        })
    }
}
