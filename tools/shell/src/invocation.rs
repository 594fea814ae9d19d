//! The ways in which a shell starts: for a call's line, as `bash`, or for one built-in command.

use std::rc::Rc;

use crate::builtins;
use crate::run::{Flow, Shell};
use crate::state::{PATH, Switch};
use crate::text::Bytes;

/// The home folder lies outside the workspace. With this one, `~` is refused in so many words.
const HOME: &str = "/no-home-folder";

pub fn line(line: String) -> u8 {
    let env =
        [("HOME", HOME), ("LANG", "C.UTF-8"), ("PATH", PATH), ("TMPDIR", "/tmp"), ("TZ", "UTC")];
    let shell = Shell::new("bash", env.map(|(name, value)| (name.into(), value.into())));
    shell.run_to_end(|shell| shell.run_string(line.into())).wait()
}

pub fn builtin(args: Vec<String>) -> u8 {
    let args: Vec<Bytes> = args.into_iter().map(Into::into).collect();
    let shell = Shell::new("bash", std::env::vars());
    shell.run_to_end(|shell| shell.run_builtin_or_program(&args)).wait()
}

/// `bash` and `sh`.
pub fn shell(mut args: Vec<String>) -> u8 {
    let name = args.remove(0);
    let mut shell = Shell::new(&name, std::env::vars());
    // As in dash, and in the `sh` of macOS.
    shell.state.switches.set(Switch::EchoEscapes, name == "sh");
    let args: Vec<Bytes> = args.into_iter().map(Into::into).collect();
    shell.run_to_end(|shell| start(shell, &args)).wait()
}

fn start(shell: &mut Shell, mut args: &[Bytes]) -> Flow {
    while let Some(long) = args.first().filter(|arg| arg.starts_with(b"--") && arg.len() > 2) {
        match &long[..] {
            b"--login" | b"--noprofile" | b"--norc" => args = &args[1..],
            b"--version" => {
                return shell.print(b"toolcell's shell, with the language of bash 5.2\n");
            }
            _ => return Err(shell.lacks(long.escape_ascii())),
        }
    }
    let (own, mut operands) = builtins::apply_switches(shell, args, b"cls")?;
    let first = if own.has(b's') { None } else { operands.split_off_first() };
    let zero = if own.has(b'c') { operands.split_off_first() } else { first };
    if let Some(zero) = zero {
        shell.state.zero = Rc::new(zero.clone());
    }
    shell.state.set_positional(operands);
    match first {
        Some(text) if own.has(b'c') => shell.run_string(text.clone()),
        None if own.has(b'c') => Err(shell.fail(2, "-c: option requires an argument")),
        Some(file) => shell.run_script(file),
        None => {
            let text = shell.channel(0)?.read_all().map_err(|error| shell.fail_on("stdin", &error));
            shell.run_text(text?, 1)
        }
    }
}
