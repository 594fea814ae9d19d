//! Finds the scripts in which two commands take turns on one input.
//!
//! bashkit's input is a string, and only a plain `read` takes anything off it. So in
//! `{ head -1; sort; } < file` both commands would get the whole file.

use bashkit::parser::{Command, CompoundCommand, SimpleCommand};

use crate::syntax::{self, Parts, literal};

/// Commands that read standard input whatever their arguments.
const ALWAYS: &[&str] = &["mapfile", "read", "readarray", "tee", "tr", "xargs"];
/// Commands that read it if their arguments are flags and numbers.
const FILTERS: &[&str] = &["cat", "cut", "head", "nl", "sort", "tac", "tail", "uniq", "wc"];
/// Commands that read it if they get a script or a pattern, and no more.
const SCRIPTED: &[&str] = &["awk", "grep", "jq", "sed"];

/// `fed` says that the script as a whole may have been given input.
pub fn check(script: &[Command], parts: &Parts, fed: bool) -> Result<(), String> {
    if fed {
        in_turn(script.iter().flat_map(|command| readers(command, parts)).collect())?;
    }
    for (command, piped) in &parts.commands {
        match command {
            Command::Compound(..) if *piped || syntax::redirects_input(command) => {
                in_turn(readers_inside(command, parts))?;
            }
            Command::Pipeline(pipeline) => {
                let mut stages = pipeline.commands.iter().skip(1);
                if stages
                    .any(|it| matches!(it, Command::Simple(_)) && substitution_reads(it, parts))
                {
                    return Err("a `$(…)` cannot read the pipe of its own command in this shell; \
                                put the command in `{ …; }`."
                        .to_owned());
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn in_turn(readers: Vec<&str>) -> Result<(), String> {
    match readers.windows(2).find(|pair| pair[0] != "read") {
        None => Ok(()),
        Some(pair) => Err(format!(
            "`{}` and then `{}` read from one input, which this shell cannot divide between them. \
             Save the input to a file in /tmp and name that file to each.",
            pair[0], pair[1]
        )),
    }
}

/// What surely reads the input that `command` inherits, in order.
fn readers<'a>(command: &'a Command, parts: &Parts) -> Vec<&'a str> {
    if syntax::redirects_input(command) { Vec::new() } else { readers_inside(command, parts) }
}

fn readers_inside<'a>(command: &'a Command, parts: &Parts) -> Vec<&'a str> {
    let children = syntax::children(command).into_iter().map(|child| readers(child, parts));
    match command {
        Command::Simple(simple) => {
            let substitution = substitution_reads(command, parts).then_some("$(…)");
            substitution.into_iter().chain(reader(simple, parts)).collect()
        }
        Command::Function(_) => Vec::new(),
        Command::Pipeline(_) => children.take(1).flatten().collect(),
        // Only one of their branches runs.
        Command::Compound(CompoundCommand::If(_) | CompoundCommand::Case(_), _) => {
            children.max_by_key(Vec::len).unwrap_or_default()
        }
        _ if syntax::is_loop(command) => children.flatten().collect::<Vec<_>>().repeat(2),
        _ => children.flatten().collect(),
    }
}

fn substitution_reads(command: &Command, parts: &Parts) -> bool {
    syntax::substitutions(command).any(|inner| !readers(inner, parts).is_empty())
}

fn reader<'a>(simple: &'a SimpleCommand, parts: &Parts) -> Option<&'a str> {
    let name = literal(&simple.name)?;
    let args = || simple.args.iter().map(|arg| literal(arg).unwrap_or("$"));
    let operands = || args().filter(|arg| !arg.starts_with('-') && arg.parse::<i64>().is_err());
    let has_flag = |letters: &[char]| args().any(|it| it.starts_with('-') && it.contains(letters));
    let reads = match (name, parts.function(name)) {
        // One level deep: what the function calls in its turn is not looked up.
        (_, Some(body)) => !readers(body, &Parts::default()).is_empty(),
        ("read" | "mapfile" | "readarray", _) if has_flag(&['u']) => false,
        ("grep", _) if has_flag(&['r', 'R']) => false,
        ("jq", _) if has_flag(&['n']) => false,
        ("awk", _) if args().any(|arg| arg.contains("BEGIN") || arg == "$") => false,
        _ if SCRIPTED.contains(&name) => operands().count() == 1 && !has_flag(&['e', 'f']),
        _ => ALWAYS.contains(&name) || (FILTERS.contains(&name) && operands().count() == 0),
    };
    reads.then_some(name)
}
