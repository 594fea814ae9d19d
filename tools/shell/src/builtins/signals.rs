//! `trap`, `kill`, `wait` and `jobs`.

use std::rc::Rc;

use bstr::ByteSlice;
use toolcell_command::{NOT_FOUND, is_running};

use super::MISUSE;
use crate::run::{Flow, Shell, Stop};
use crate::state::Trap;
use crate::text::{Bytes, Quotes, descriptor, quote};

/// By their numbers on Linux, and then the shell's own.
#[rustfmt::skip]
const SIGNALS: [&str; 34] = [
    "EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU",
    "XFSZ", "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS", "ERR", "RETURN",
];
/// The signals that end a process, from `HUP` to `TERM`.
const ENDING: std::ops::RangeInclusive<usize> = 1..=15;

fn signal(shell: &Shell, written: &[u8]) -> Flow<usize> {
    let name = written.to_ascii_uppercase();
    let named =
        SIGNALS.iter().position(|it| it.as_bytes() == name.strip_prefix(b"SIG").unwrap_or(&name));
    match named.or(descriptor(written).map(|number| number as usize).filter(|number| *number < 32))
    {
        Some(number) => Ok(number),
        None if name == b"DEBUG" => Err(shell.refuse("DEBUG")),
        None => {
            Err(shell.fail(1, format_args!("{}: invalid signal specification", written.as_bstr())))
        }
    }
}

pub fn trap(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    if shell.flags(&mut args, "p")?.has(b'p') || args.is_empty() {
        let chosen = args.iter().map(|name| signal(shell, name)).collect::<Flow<Vec<_>>>()?;
        let shown = if args.is_empty() { (0..SIGNALS.len()).collect() } else { chosen };
        return shell.print_lines(shown.into_iter().filter_map(|number| {
            let name = SIGNALS[number];
            let action = quote(&shell.state.traps.get(name)?.action, Quotes::Code);
            Some(format!(
                "trap -- {action} {}{name}",
                if (1..32).contains(&number) { "SIG" } else { "" }
            ))
        }));
    }
    let resets = args.len() == 1 || descriptor(&args[0]).is_some();
    let action =
        if resets { None } else { args.split_off_first().filter(|action| *action != b"-") };
    shell.state.traps.retain(|_, trap| trap.active);
    shell.for_each(args, |shell, name| {
        let name = SIGNALS[signal(shell, name)?];
        match action {
            Some(action) => shell
                .state
                .traps
                .insert(name.into(), Trap { action: Rc::new(action.clone()), active: true }),
            None => shell.state.traps.remove(name),
        };
        Ok(0)
    })
}

/// The number that `%1`, `%%` or a number stands for.
fn job(shell: &Shell, written: &[u8], status: u8) -> Flow<u32> {
    let jobs = &shell.state.jobs;
    let found = match written {
        b"%" | b"%%" | b"%+" => jobs.last().copied(),
        [b'%', place @ ..] => {
            descriptor(place).and_then(|place| jobs.get((place as usize).checked_sub(1)?).copied())
        }
        number => descriptor(number),
    };
    found.ok_or_else(|| shell.fail(status, format_args!("{}: no such job", written.as_bstr())))
}

pub fn kill(shell: &mut Shell, args: &[Bytes]) -> Flow {
    let (name, args): (&[u8], _) = match args {
        [flag, name, rest @ ..] if flag == b"-s" || flag == b"-n" => (name, rest),
        [flag, rest @ ..] if flag.starts_with(b"-") && flag != b"-l" => (&flag[1..], rest),
        [flag, ..] if flag == b"-l" => return Err(shell.lacks("-l")),
        _ => (b"TERM", args),
    };
    let number = signal(shell, name)?;
    if number != 0 && !ENDING.contains(&number) {
        return Err(shell.lacks(SIGNALS[number]));
    }
    if args.is_empty() {
        return Err(shell.fail(MISUSE, "usage: kill [-s sigspec | -sigspec] pid | jobspec ..."));
    }
    shell.for_each(args, |shell, written| {
        let (job, status) = (job(shell, written, 1)?, 128 + number as u8);
        let is_own = job == shell.state.special.id;
        match number {
            _ if !is_own && !is_running(job) => {
                Err(shell.fail(1, format_args!("({job}) - No such process")))
            }
            0 => Ok(0),
            _ if is_own && shell.state.special.subshells > 0 => {
                Err(shell.refuse("a signal to a subshell's parent"))
            }
            _ if is_own && shell.state.traps.contains_key(SIGNALS[number]) => {
                shell.run_trap(SIGNALS[number]).map(|()| 0)
            }
            _ if is_own => Err(Stop::Exit(status)),
            _ => {
                toolcell_command::kill(job, status);
                Ok(0)
            }
        }
    })
}

pub fn wait(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    let flags = shell.flags(&mut args, "n")?;
    let named =
        args.iter().map(|written| job(shell, written, NOT_FOUND)).collect::<Flow<Vec<_>>>()?;
    if flags.has(b'n') {
        let among = if named.is_empty() { shell.state.jobs.clone() } else { named };
        return Ok(first_to_end(shell, &among).unwrap_or(NOT_FOUND));
    }
    if named.is_empty() {
        while shell.jobs.reap().is_some() {}
        shell.state.jobs.clear();
    }
    Ok(named.into_iter().fold(0, |_, job| {
        shell.jobs.running.extend(shell.jobs.lingering.extract_if(.., |it| it.id == job));
        first_to_end(shell, &[job]).unwrap_or_else(|| {
            shell.complain(format_args!("pid {job} is not a child of this shell"));
            NOT_FOUND
        })
    }))
}

fn first_to_end(shell: &mut Shell, among: &[u32]) -> Option<u8> {
    loop {
        if let Some((job, status)) =
            among.iter().find_map(|job| shell.jobs.ended.get_key_value(job))
        {
            shell.state.jobs.retain(|other| other != job);
            return Some(*status);
        }
        shell.jobs.running.iter().find(|job| among.contains(&job.id))?;
        shell.jobs.reap();
    }
}

pub fn jobs(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    if !shell.flags(&mut args, "pr")?.has(b'p') || !args.is_empty() {
        return Err(shell.lacks("any form but -p or -rp"));
    }
    shell.print_lines(shell.state.jobs.iter().filter(|job| is_running(**job)).map(u32::to_string))
}
