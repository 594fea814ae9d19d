//! The shell's `jq`.

mod builtins;
mod compile;
mod dates;
mod eval;
mod filter;
mod inputs;
mod item;
mod paths;
mod read;
mod regex;
mod signal;
mod value;
mod write;

use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;

use utility::{Context, Error, Options, Result, bail, unsupported};

use eval::{Machine, Scope};
use filter::Filter;
use inputs::Inputs;
use item::Item;
use signal::Signal;
use value::Value;
use write::Style;

toolcell_command::export_commands! { "jq" => |args| utility::run(args, USAGE, main) }

// The exit statuses.
const FALSE: u8 = 1;
const USAGE: u8 = 2;
const BAD_PROGRAM: u8 = 3;
const NO_OUTPUT: u8 = 4;
const RUNTIME_ERROR: u8 = 5;

#[derive(Default)]
struct Settings {
    style: Style,
    raw_output: bool,
    terminator: &'static str,
    null_input: bool,
    exit_status: bool,
    unbuffered: bool,
}

fn main(mut options: Options) -> Result<u8> {
    let mut s = Settings { terminator: "\n", ..Settings::default() };
    s.style.indent = "  ".into();
    let (mut raw, mut slurp, mut from_file) = (false, false, false);
    let (mut variables, mut positional) = (Vec::new(), None);
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-r" | "--raw-output" => s.raw_output = true,
            "-j" | "--join-output" => (s.raw_output, s.terminator) = (true, ""),
            "--raw-output0" => (s.raw_output, s.terminator) = (true, "\0"),
            "-c" | "--compact-output" => s.style.indent.clear(),
            "--tab" => s.style.indent = "\t".into(),
            "--indent" => match options.number()? {
                width @ 0..=7 => s.style.indent = " ".repeat(width),
                _ => bail!("Cannot indent more than 7 characters"),
            },
            "-S" | "--sort-keys" => s.style.sort_keys = true,
            "-a" | "--ascii-output" => s.style.ascii = true,
            "-n" | "--null-input" => s.null_input = true,
            "-e" | "--exit-status" => s.exit_status = true,
            "-R" | "--raw-input" => raw = true,
            "-s" | "--slurp" => slurp = true,
            "-f" | "--from-file" => from_file = true,
            "--arg" | "--argjson" | "--slurpfile" | "--rawfile" => {
                variables.push((options.value()?, argument(&flag, options.value()?)?));
            }
            "--args" | "--jsonargs" => positional = Some((flag, options.operands.len().max(1))),
            "--unbuffered" => s.unbuffered = true,
            // There is never colour.
            "-M" | "--monochrome-output" => {}
            _ => unsupported!("{flag}"),
        }
    }
    let mut files = options.operands;
    let positional = positional.map_or(Ok(Vec::new()), |(flag, first)| {
        files
            .split_off(first.min(files.len()))
            .into_iter()
            .map(|word| argument(&flag, word))
            .collect()
    })?;
    let named =
        variables.iter().map(|(name, value)| (Rc::new(name.clone()), value.clone())).collect();
    variables.push((
        "ARGS".into(),
        Value::object([("positional", positional.into()), ("named", named)]),
    ));
    let mut source = if files.is_empty() { ".".into() } else { files.remove(0) };
    if from_file {
        source = String::from_utf8_lossy(&utility::read(&source)?).into_owned();
    }
    let (filter, functions) = match compile::compile(&source, &variables) {
        Ok(program) => program,
        Err(error) => return Ok(error.report("jq", BAD_PROGRAM)),
    };
    if files.is_empty() {
        files.push("-".into());
    }
    run(&s, &filter, &Machine { functions, inputs: RefCell::new(Inputs::of(files, raw, slurp)) })
}

/// The value that `flag` makes of `word`.
fn argument(flag: &str, word: String) -> Result<Value> {
    match flag {
        "--argjson" | "--jsonargs" => {
            read::single(&word).context(format_args!("invalid JSON text passed to {flag}"))
        }
        "--rawfile" | "--slurpfile" => {
            let mut inputs = Inputs::of(vec![word], flag == "--rawfile", true);
            Ok(inputs.next()?.filter(|_| !inputs.incomplete).ok_or("Bad file for a variable")?)
        }
        _ => Ok(word.into()),
    }
}

fn run(settings: &Settings, filter: &Filter, machine: &Machine) -> Result<u8> {
    let (mut out, mut last_was_true, mut failed) = (utility::stdout(), None, false);
    out.by_line = settings.unbuffered;
    let mut print = |Item { value, .. }| {
        last_was_true = Some(value.is_true());
        let text = match value {
            Value::String(text) if settings.raw_output && !settings.style.ascii => text,
            value => Rc::new(settings.style.render(&value)),
        };
        let written = out
            .write_all(text.as_bytes())
            .and_then(|()| out.write_all(settings.terminator.as_bytes()));
        written.map_err(|_| Signal::Fatal(Error::Closed))
    };
    let mut null = std::iter::once(Value::Null);
    loop {
        let input = match if settings.null_input { Ok(null.next()) } else { machine.next_input() } {
            Ok(Some(input)) => input,
            Ok(None) => break,
            Err(error) => return Ok(error.report("jq", NO_OUTPUT)),
        };
        failed = match machine.run(filter, &Scope::Root, input.into(), &mut print) {
            Ok(()) | Err(Signal::Break(_)) => false,
            Err(Signal::Halt(status)) => return Ok(status),
            Err(Signal::Fatal(error)) => return Err(error),
            Err(Signal::Error(error)) => {
                let note = if let Value::String(_) = error { "" } else { " (not a string)" };
                eprintln!(
                    "jq: error (at {}){note}: {}",
                    machine.inputs.borrow().position(),
                    error.to_text()
                );
                true
            }
        };
    }
    out.flush()?;
    Ok(match last_was_true {
        _ if machine.inputs.borrow().incomplete => USAGE,
        _ if failed => RUNTIME_ERROR,
        Some(false) if settings.exit_status => FALSE,
        None if settings.exit_status => NO_OUTPUT,
        _ => 0,
    })
}
