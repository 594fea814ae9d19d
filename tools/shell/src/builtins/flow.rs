//! The commands that decide what runs next.

use std::rc::Rc;

use bstr::ByteSlice;

use super::MISUSE;
use crate::run::{Flow, Shell, Stop};
use crate::text::Bytes;

/// The one number that a command may have.
fn count(shell: &Shell, args: &[Bytes]) -> Flow<usize> {
    match args {
        [] => Ok(1),
        [count] => shell.number(count, 1),
        _ => Err(shell.refuse("more than one count")),
    }
}

pub fn leave_loop(shell: &mut Shell, args: &[Bytes], stop: fn(u32) -> Stop) -> Flow {
    if shell.state.loops == 0 {
        return Err(shell.fail(0, "only meaningful in a `for', `while', or `until' loop"));
    }
    match count(shell, args) {
        Ok(count @ 1..) => Err(stop(count.min(shell.state.loops as usize) as u32)),
        _ => Err(shell.refuse("a count that is not a number above 0")),
    }
}

fn status(shell: &Shell, args: &[Bytes], otherwise: u8) -> u8 {
    match args.strip_prefix(&[b"--".into()]).unwrap_or(args) {
        [] => otherwise,
        [number] => shell.number::<i64>(number, MISUSE).map_or(MISUSE, |number| number as u8),
        _ => {
            shell.complain("too many arguments");
            1
        }
    }
}

pub fn exit(shell: &mut Shell, args: &[Bytes]) -> Flow {
    Err(Stop::Exit(status(shell, args, shell.interrupted.unwrap_or(shell.state.status))))
}

pub fn return_(shell: &mut Shell, args: &[Bytes]) -> Flow {
    // A script's own frame was called from no line.
    if shell.state.calls.last().is_none_or(|call| call.line == 0) {
        return Err(shell.fail(MISUSE, "can only `return' from a function or sourced script"));
    }
    Err(Stop::Return(status(shell, args, shell.state.status)))
}

pub fn shift(shell: &mut Shell, args: &[Bytes]) -> Flow {
    let count = count(shell, args)?;
    if count > shell.state.positional.len() {
        return Ok(1);
    }
    Rc::make_mut(&mut shell.state.positional).drain(..count);
    Ok(0)
}

pub fn eval(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    shell.flags(&mut args, "")?;
    shell.deeper(|shell| shell.run_text(args.join(&b' '), shell.state.line))
}

pub fn source(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    shell.flags(&mut args, "")?;
    let Some((file, args)) = args.split_first() else {
        return Err(shell.fail(MISUSE, "filename argument required"));
    };
    if args.is_empty() {
        return shell.source(file);
    }
    let positional = shell.state.positional.clone();
    shell.state.set_positional(args);
    let flow = shell.source(file);
    shell.state.positional = positional;
    flow
}

/// With a command. Without one it only redirects, which the interpreter sees to.
pub fn exec(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    shell.flags(&mut args, "")?;
    if args.is_empty() {
        return Err(shell.refuse("redirecting by way of another command"));
    }
    shell.is_replaceable = true;
    shell.run_program(args).and_then(|status| Err(Stop::Exit(status)))
}

pub fn let_(shell: &mut Shell, args: &[Bytes]) -> Flow {
    let last = args.iter().try_fold(0, |_, expression| shell.calculate(expression))?;
    Ok(u8::from(last == 0))
}

pub fn caller(shell: &mut Shell, args: &[Bytes]) -> Flow {
    let back: Option<usize> = args.first().map(|back| shell.number(back, MISUSE)).transpose()?;
    let mut calls = shell.state.calls.iter().rev().skip(back.unwrap_or(0));
    let Some(call) = calls.next() else { return Ok(1) };
    let file = call.file.as_ref().map_or("NULL".into(), |file| file.as_bstr());
    match (back, calls.next()) {
        (None, _) => shell.print(format!("{} {file}\n", call.line)),
        (_, Some(outer)) => shell.print(format!("{} {} {file}\n", call.line, outer.name.as_bstr())),
        (_, None) => Ok(1),
    }
}
