//! `getopts`.

use std::rc::Rc;

use bstr::ByteSlice;

use super::MISUSE;
use crate::run::{Flow, Shell};
use crate::text::{Bytes, decimal, integer};

pub fn getopts(shell: &mut Shell, args: &[Bytes]) -> Flow {
    let [known, name, own @ ..] = args else {
        return Err(shell.fail(MISUSE, "usage: getopts optstring name [arg ...]"));
    };
    let args: Vec<Rc<Bytes>> = match own {
        [] => shell.state.positional.iter().cloned().collect(),
        _ => own.iter().cloned().map(Rc::new).collect(),
    };
    let index = shell.state.text("OPTIND").and_then(|index| integer(index)).unwrap_or(1);
    let (mut at, mut read) = (usize::try_from(index - 1).unwrap_or(0), shell.state.letters_read);
    let (is_silent, mut status) = (known.starts_with(b":"), 0);

    let letters = args.get(at).and_then(|arg| arg.strip_prefix(b"-")).unwrap_or_default();
    let (answer, value) = if let Some(&letter) = letters.get(read).filter(|_| letters != b"-") {
        let place = known.find_byte(letter).filter(|_| letter != b':');
        let (takes_value, rest) =
            (place.is_some_and(|it| known.get(it + 1) == Some(&b':')), &letters[read + 1..]);
        (at, read) = if rest.is_empty() || takes_value { (at + 1, 0) } else { (at, read + 1) };
        match (place, takes_value, args.get(at)) {
            (Some(_), false, _) => (letter, None),
            (_, true, _) if !rest.is_empty() => (letter, Some(rest.to_vec())),
            (_, true, Some(next)) => {
                at += 1;
                (letter, Some(next.to_vec()))
            }
            _ if is_silent => (if takes_value { b':' } else { b'?' }, Some(vec![letter])),
            _ => {
                let problem =
                    if takes_value { "option requires an argument" } else { "illegal option" };
                if shell.state.text("OPTERR").is_none_or(|wanted| **wanted != b"0") {
                    let zero = shell.state.zero.as_bstr();
                    shell.print_error(format_args!("{zero}: {problem} -- {}", char::from(letter)));
                }
                (b'?', None)
            }
        }
    } else {
        (at, read, status) = (at.min(args.len()) + usize::from(letters == b"-"), 0, 1);
        (b'?', None)
    };

    shell.set("OPTIND", decimal(at + 1))?;
    shell.state.letters_read = read;
    match value {
        Some(value) => shell.set("OPTARG", value)?,
        None => drop(shell.state.variables.replace("OPTARG", None)),
    }
    let place = shell.place_named(name)?;
    shell.assign(place, vec![answer], false).map(|()| status)
}
