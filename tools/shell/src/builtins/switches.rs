//! `set` and `shopt`.

use bstr::ByteSlice;

use super::declare::written;
use crate::run::{Flow, Shell};
use crate::state::{SET_SWITCHES, SHOPT_SWITCHES, Switch, Switches, Variable};
use crate::text::{Bytes, Letters, Quotes};

type Table = &'static [(Switch, &'static str, Option<u8>)];

fn named(shell: &Shell, table: Table, name: &[u8]) -> Flow<Switch> {
    let found = table.iter().find(|(_, known, _)| known.as_bytes() == name);
    found.map(|(switch, ..)| *switch).ok_or_else(|| shell.lacks(name.as_bstr()))
}

/// Applies flags such as `-eu -o pipefail +x`. Gives which of `own` were among them, and the rest
/// of the arguments; a `--` is left out.
pub fn apply_switches<'a>(
    shell: &mut Shell,
    mut args: &'a [Bytes],
    own: &[u8],
) -> Flow<(Letters, &'a [Bytes])> {
    let mut given = Letters::default();
    while let Some([sign @ (b'-' | b'+'), letters @ ..]) = args.first().map(|arg| &arg[..]) {
        args = &args[1..];
        if matches!(letters, [] | [b'-']) {
            break;
        }
        for &letter in letters {
            let table = if letter == b'o' { SET_SWITCHES } else { SHOPT_SWITCHES };
            let switch = match SET_SWITCHES.iter().find(|(.., known)| *known == Some(letter)) {
                Some((switch, ..)) => *switch,
                None if own.contains(&letter) => {
                    given.set(letter, true);
                    continue;
                }
                None if letter == b'o' || (letter == b'O' && !own.is_empty()) => match args
                    .split_off_first()
                {
                    Some(name) => named(shell, table, name)?,
                    None => return show(shell, table, &[], *sign == b'+').map(|_| (given, args)),
                },
                None => return Err(shell.lacks(format_args!("-{}", char::from(letter)))),
            };
            shell.state.switches.set(switch, *sign == b'-');
        }
    }
    Ok((given, args))
}

pub fn set(shell: &mut Shell, args: &[Bytes]) -> Flow {
    if args.is_empty() {
        let all = shell.state.variables.iter();
        return shell.print_lines(
            all.filter_map(|(name, it)| Some(format!("{name}={}", written(it, Quotes::IfNeeded)?))),
        );
    }
    let (_, operands) = apply_switches(shell, args, b"")?;
    if !operands.is_empty() || args.ends_with(&[b"--".into()]) {
        shell.state.set_positional(operands);
    }
    Ok(0)
}

pub fn shopt(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "opqsu")?;
    let table = if flags.has(b'o') { SET_SWITCHES } else { SHOPT_SWITCHES };
    let sets = flags.has(b's') || flags.has(b'u');
    if args.is_empty() && sets {
        return Err(shell.lacks("-s or -u with no name"));
    }
    let status = shell.for_each(args, |shell, name| {
        let switch = named(shell, table, name)?;
        if sets {
            shell.state.switches.set(switch, flags.has(b's'));
        }
        Ok(u8::from(!sets && !shell.state.is_on(switch)))
    })?;
    if !sets && !flags.has(b'q') {
        show(shell, table, args, flags.has(b'p'))?;
    }
    Ok(status)
}

/// Lists the switches that `names` has, or all.
fn show(shell: &Shell, table: Table, names: &[Bytes], as_commands: bool) -> Flow {
    let chosen = table
        .iter()
        .filter(|(_, name, _)| names.is_empty() || names.iter().any(|it| it == name.as_bytes()));
    shell.print_lines(chosen.map(|(switch, name, _)| {
        let pick = |on, off| if shell.state.is_on(*switch) { on } else { off };
        match (as_commands, table.len() == SET_SWITCHES.len()) {
            (false, _) => format!("{name:15}\t{}", pick("on", "off")),
            (true, true) => format!("set {}o {name}", pick("-", "+")),
            (true, false) => format!("shopt -{} {name}", pick("s", "u")),
        }
    }))
}

/// What `local -` keeps: the names of those that are on.
pub fn saved_switches(switches: Switches) -> Variable {
    let on = SET_SWITCHES.iter().filter(|(switch, ..)| switches.has(*switch));
    Variable::list(on.map(|(_, name, _)| Bytes::from(*name)))
}

pub fn restore_switches(switches: &mut Switches, saved: &Variable) {
    let on = saved.entries();
    for (switch, name, _) in SET_SWITCHES {
        switches.set(*switch, on.iter().any(|(_, saved)| **saved == name.as_bytes()));
    }
}
