//! `awk`, with gawk's everyday extensions.

mod array;
mod builtins;
mod eval;
mod format;
mod grammar;
mod input;
mod lexer;
mod machine;
mod parser;
mod reader;
mod record;
mod streams;
mod syntax;
mod value;

use std::cell::RefCell;
use std::rc::Rc;

use utility::{Options, Result, bail, unsupported};

use machine::Machine;
use value::Value;

pub fn main(mut options: Options) -> Result<u8> {
    let (mut sources, mut assignments, mut in_place) = (Vec::new(), Vec::new(), false);
    options.in_order = true;
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-F" | "--field-separator" => assignments.push(format!("FS={}", options.value()?)),
            "-v" | "--assign" => assignments.push(options.value()?),
            "-f" | "--file" => sources.push(utility::read(&options.value()?)?),
            "-e" | "--source" => sources.push(options.value()?.into_bytes()),
            "-i" | "--include" => match &*options.value()? {
                "inplace" => in_place = true,
                library => unsupported!("-i {library}"),
            },
            // Intervals are always on.
            "--re-interval" => {}
            _ => unsupported!("{flag}"),
        }
    }
    let mut operands = options.operands;
    if sources.is_empty() {
        if operands.is_empty() {
            bail!("usage: awk [-F fs] [-v var=value] 'program' [file ...]");
        }
        sources.push(operands.remove(0).into_bytes());
    }
    if assignments.iter().chain(&operands).any(|text| text.starts_with("inplace::")) {
        unsupported!("a setting of `inplace`");
    }
    let program = match parser::parse(&sources.join(&b'\n')) {
        Ok(program) => program,
        Err(error) => return Ok(error.report("awk", 1)),
    };
    let mut machine = match Machine::new(&program) {
        Ok(machine) => machine,
        Err(error) => return Ok(error.report("awk", 1)),
    };
    operands.insert(0, "awk".into());
    machine.input.in_place = in_place;
    machine.globals[syntax::ARGC] = operands.len().into();
    machine.globals[syntax::ARGV] = table((0..).map(|n: usize| n.to_string()).zip(operands));
    machine.globals[syntax::ENVIRON] = table(std::env::vars());
    for assignment in assignments {
        if !machine.assign_argument(assignment.as_bytes())? {
            bail!("`{assignment}' argument to `-v' not in `var=value' form");
        }
    }
    let status = machine.run_program();
    machine.streams.finish().and(status)
}

fn table(entries: impl Iterator<Item = (String, String)>) -> Value {
    let entry = |(key, value): (String, String)| {
        (Rc::new(key.into_bytes()).into(), Value::input(value.as_ref()))
    };
    Value::Array(Rc::new(RefCell::new(entries.map(entry).collect())))
}
