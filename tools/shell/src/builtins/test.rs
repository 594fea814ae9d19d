//! `test` and `[`.

use bstr::ByteSlice;

use super::MISUSE;
use crate::condition::numeric;
use crate::run::{Flow, Shell};
use crate::syntax::{is_binary_test, is_unary_test};
use crate::text::{Bytes, integer};

pub fn bracket(shell: &mut Shell, args: &[Bytes]) -> Flow {
    match args.split_last() {
        Some((last, args)) if last == b"]" => test(shell, args),
        _ => Err(shell.fail(MISUSE, "missing `]'")),
    }
}

pub fn test(shell: &mut Shell, args: &[Bytes]) -> Flow {
    let args: Vec<&[u8]> = args.iter().map(|arg| &arg[..]).collect();
    by_count(shell, &args).map(|holds| u8::from(!holds))
}

/// POSIX gives up to four arguments a meaning by their number, whatever they look like.
fn by_count(shell: &mut Shell, mut args: &[&[u8]]) -> Flow<bool> {
    match *args {
        [] => Ok(false),
        [only] => Ok(!only.is_empty()),
        [left, operator, right] if is_binary_test(operator) => binary(shell, left, operator, right),
        [left, b"-a", right] => Ok(!left.is_empty() && !right.is_empty()),
        [left, b"-o", right] => Ok(!left.is_empty() || !right.is_empty()),
        [b"!", ref rest @ ..] if rest.len() < 4 => Ok(!by_count(shell, rest)?),
        [b"(", ref inner @ .., b")"] if (1..3).contains(&inner.len()) => by_count(shell, inner),
        _ => match (any(shell, &mut args)?, args) {
            (holds, []) => Ok(holds),
            (_, [next, ..]) => {
                Err(shell.fail(MISUSE, format_args!("{}: operator expected", next.as_bstr())))
            }
        },
    }
}

fn eat(args: &mut &[&[u8]], word: &[u8]) -> bool {
    args.first() == Some(&word) && args.split_off_first().is_some()
}

fn any(shell: &mut Shell, args: &mut &[&[u8]]) -> Flow<bool> {
    let mut holds = false;
    loop {
        let mut all = term(shell, args)?;
        while eat(args, b"-a") {
            all &= term(shell, args)?;
        }
        holds |= all;
        if !eat(args, b"-o") {
            return Ok(holds);
        }
    }
}

fn term(shell: &mut Shell, args: &mut &[&[u8]]) -> Flow<bool> {
    if eat(args, b"!") {
        return Ok(!term(shell, args)?);
    }
    if eat(args, b"(") {
        let holds = any(shell, args)?;
        return if eat(args, b")") { Ok(holds) } else { Err(shell.fail(MISUSE, "`)' expected")) };
    }
    let (holds, length) = match **args {
        [] => return Err(shell.fail(MISUSE, "argument expected")),
        [left, operator, right, ..] if is_binary_test(operator) => {
            (binary(shell, left, operator, right)?, 3)
        }
        [operator, operand, ..] if let Some(letter) = is_unary_test(operator) => {
            (shell.test_unary(letter, operand)?, 2)
        }
        [word, ..] => (!word.is_empty(), 1),
    };
    *args = &args[length..];
    Ok(holds)
}

fn binary(shell: &Shell, left: &[u8], operator: &[u8], right: &[u8]) -> Flow<bool> {
    let number = |text: &[u8]| {
        // A carriage return is no blank to bash, and makes the usual error in a CRLF file's numbers.
        let number = integer(text).filter(|_| !matches!(text, [.., b'\r' | b'\n']));
        number.ok_or_else(|| {
            shell.fail(MISUSE, format_args!("{}: integer expression expected", text.as_bstr()))
        })
    };
    match numeric(operator) {
        Some(holds) => Ok(holds(&number(left)?, &number(right)?)),
        None => Ok(shell.test_binary(left, operator, right)),
    }
}
