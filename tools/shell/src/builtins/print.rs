//! `echo` and `printf`.

use std::ops::ControlFlow;

use bstr::ByteSlice;

use super::MISUSE;
use super::numbers::{self, Layout};
use crate::run::{Flow, Shell};
use crate::state::{self, Switch};
use crate::text::{self, Bytes, Escapes, Quotes};

pub fn echo(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let (mut escapes, mut ends_line) = (shell.state.is_on(Switch::EchoEscapes), true);
    while let Some([b'-', letters @ ..]) = args.first().map(|arg| &arg[..])
        && !letters.is_empty()
        && letters.iter().all(|letter| b"neE".contains(letter))
    {
        ends_line &= !letters.contains(&b'n');
        escapes =
            letters.iter().rfind(|letter| **letter != b'n').map_or(escapes, |last| *last == b'e');
        args = &args[1..];
    }
    let mut line = Bytes::new();
    for (at, arg) in args.iter().enumerate() {
        line.extend((at > 0).then_some(b' '));
        let (text, stops) =
            if escapes { text::unescape(arg, Escapes::Echo) } else { (arg.clone(), false) };
        line.extend(text);
        if stops {
            return shell.print(line);
        }
    }
    line.extend(ends_line.then_some(b'\n'));
    shell.print(line)
}

pub fn printf(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "v:")?;
    let Some((format, args)) = args.split_first() else {
        return Err(shell.fail(MISUSE, "usage: printf [-v var] format [arguments]"));
    };
    let mut printer = Printer { shell, args, out: Bytes::new(), status: 0 };
    loop {
        let left = printer.args.len();
        if printer.pass(format)?.is_break() || printer.args.is_empty() || printer.args.len() == left
        {
            break;
        }
    }
    let Printer { mut out, status, .. } = printer;
    match flags.value(b'v') {
        Some(name) => {
            out.truncate(out.find_byte(0).unwrap_or(out.len()));
            let place = shell.place_named(name)?;
            shell.assign(place, out, false).map(|()| status)
        }
        None => shell.print(out).map(|_| status),
    }
}

struct Printer<'a> {
    shell: &'a Shell,
    args: &'a [Bytes],
    out: Bytes,
    status: u8,
}

fn take<'a>(rest: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    rest.split_off(..rest.find_not_byteset(set).unwrap_or(rest.len())).unwrap_or_default()
}

impl<'a> Printer<'a> {
    /// Goes through the format once.
    fn pass(&mut self, mut rest: &[u8]) -> Flow<ControlFlow<()>> {
        loop {
            let plain =
                rest.split_off(..rest.find_byte(b'%').unwrap_or(rest.len())).unwrap_or_default();
            self.out.extend(text::unescape(plain, Escapes::Format).0);
            rest = match rest {
                [b'%', b'%', after @ ..] => {
                    self.out.push(b'%');
                    after
                }
                [_, after @ ..] => match self.directive(after)? {
                    Some(after) => after,
                    None => return Ok(ControlFlow::Break(())),
                },
                [] => return Ok(ControlFlow::Continue(())),
            };
        }
    }

    fn argument(&mut self) -> &'a [u8] {
        self.args.split_off_first().map_or(&[], |arg| arg)
    }

    /// The next argument as a number. One that is partly none is reported, and used as far as it goes.
    fn number<T: numbers::Number>(&mut self) -> T {
        let text = self.argument();
        numbers::parse(text).unwrap_or_else(|partial| {
            self.shell.complain(format_args!("{}: invalid number", text.as_bstr()));
            self.status = 1;
            partial
        })
    }

    fn count(&mut self, rest: &mut &[u8]) -> i64 {
        match take(rest, b"*") {
            [] => text::integer(take(rest, b"0123456789")).unwrap_or(0),
            _ => self.number(),
        }
    }

    /// What follows a `%`. Gives the rest of the format, unless the printing is to stop.
    fn directive<'f>(&mut self, mut rest: &'f [u8]) -> Flow<Option<&'f [u8]>> {
        let (flags, width) = (take(&mut rest, b"-+ #0'"), self.count(&mut rest));
        let precision = if take(&mut rest, b".").is_empty() { -1 } else { self.count(&mut rest) };
        let layout = Layout::new(flags, width, precision);
        take(&mut rest, b"hlLjzt");
        let (text, stops) = match rest.split_off_first().copied() {
            Some(b's') => (self.argument().into(), false),
            Some(b'b') => text::unescape(self.argument(), Escapes::Argument),
            Some(b'c') => (vec![self.argument().first().copied().unwrap_or(0)], false),
            Some(b'q') => (text::quote(self.argument(), Quotes::Backslashes).into(), false),
            Some(b'(') if let Some((format, after)) = rest.split_once_str(")T") => {
                rest = after;
                (self.time(format)?.into(), false)
            }
            Some(letter) if b"diouxXeEfFgG".contains(&letter) => {
                let written = match letter {
                    b'd' | b'i' => layout.signed(self.number()),
                    b'o' | b'u' | b'x' | b'X' => layout.unsigned(letter, self.number()),
                    _ => layout.float(letter, self.number()),
                };
                self.out.extend(written.map_err(|error| self.shell.fail(1, error))?);
                return Ok(Some(rest));
            }
            Some(letter @ (b'a' | b'A' | b'n' | b'Q')) => {
                return Err(self.shell.lacks(format_args!("%{}", char::from(letter))));
            }
            other => {
                self.shell.complain(format_args!(
                    "`{}': invalid format character",
                    char::from(other.unwrap_or(b'%'))
                ));
                self.status = 1;
                return Ok(None);
            }
        };
        layout.pad(&mut self.out, &text);
        Ok((!stops).then_some(rest))
    }

    fn time(&mut self, format: &[u8]) -> Flow<String> {
        let seconds = match if self.args.is_empty() { -1 } else { self.number() } {
            -2 | -1 => state::now().as_secs() as i64,
            seconds => seconds,
        };
        let is_utc =
            self.shell.state.text("TZ").is_none_or(|zone| matches!(&zone[..], b"" | b"UTC"));
        let format = if format.is_empty() { b"%X" } else { format };
        let time = utility::time::format(format, seconds as f64).ok().filter(|_| is_utc);
        time.ok_or_else(|| self.shell.lacks("this time format or zone (try date)"))
    }
}
