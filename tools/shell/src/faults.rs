//! Constructs that bashkit runs wrongly. A script that holds one is refused before it starts.

use bashkit::parser::{Command, CompoundCommand, Redirect, RedirectKind, Word, WordPart};

use crate::respell;
use crate::syntax::{self, Parts, literal};

/// bashkit drops the words of one brace expansion past this many.
const MAX_WORDS: u64 = 50_000;

/// An error names the construct, and another way to write it.
pub fn check(parts: &Parts) -> Result<(), &'static str> {
    for (command, _) in &parts.commands {
        check_outputs(command, parts)?;
        check_inputs(command)?;
        check_captured(command)?;
    }
    parts.words.iter().try_for_each(|word| check_braces(word))
}

fn check_outputs(command: &Command, parts: &Parts) -> Result<(), &'static str> {
    use RedirectKind::{Append, Clobber, Output, OutputBoth};
    let outputs = || {
        let all = syntax::redirects(command).iter();
        all.filter(|it| matches!(it.kind, Output | Append | Clobber | OutputBoth))
    };
    let is_relative = |it: &Redirect| !matches!(it.target.parts.first(), Some(WordPart::Literal(path)) if path.starts_with('/'));
    let is_command = |it: &Redirect| {
        matches!(it.target.parts.first(), Some(WordPart::ProcessSubstitution { .. }))
    };
    if outputs().filter(|it| it.fd.unwrap_or(1) == 1).count() > 1 {
        Err("this shell cannot redirect one output twice; use tee.")
    } else if syntax::name(command) == Some("exec") && outputs().any(is_command) {
        Err("this shell cannot `exec` into a process substitution; pipe a `{ …; }` group.")
    } else if outputs().any(is_relative) && changes_folder(command, parts) {
        Err("this shell would open the output file after the `cd`, in the wrong folder; put the \
             commands in `( … )`.")
    } else if outputs().any(|it| uses_own_output(command, it)) {
        Err("this shell cannot use a file while output is redirected to it; write to another file \
             and move it.")
    } else {
        Ok(())
    }
}

/// A group's output reaches the file only at its end, and `cat` cannot see where its own goes.
fn uses_own_output(command: &Command, output: &Redirect) -> bool {
    let Some(file) = literal(&output.target).filter(|file| !file.starts_with("/dev/")) else {
        return false;
    };
    let applies = matches!(command, Command::Compound(..))
        || (syntax::name(command) == Some("cat") && output.kind == RedirectKind::Append);
    applies && {
        let inside = Parts::of(std::slice::from_ref(command));
        let prints = |word: &Word| {
            let mut echoes = inside.simple_commands().map(|(simple, _)| simple);
            echoes.any(|it| {
                matches!(literal(&it.name), Some("echo" | "printf"))
                    && it.args.iter().any(|arg| std::ptr::eq(arg, word))
            })
        };
        let own = |word: &Word| {
            syntax::redirects(command).iter().any(|it| std::ptr::eq(&it.target, word))
        };
        inside.words.iter().any(|word| literal(word) == Some(file) && !own(word) && !prints(word))
    }
}

/// Inside `$(…)` or before a `|`, bashkit takes a copy of standard output for standard output.
fn check_captured(command: &Command) -> Result<(), &'static str> {
    let before_pipe = match command {
        Command::Pipeline(pipeline) => pipeline.commands.split_last().map_or(&[][..], |it| it.1),
        _ => &[],
    };
    if before_pipe.iter().chain(syntax::substitutions(command)).any(writes_to_number) {
        return Err("this shell cannot write to `>&3` from a pipeline or a `$(…)`; use a file.");
    }
    Ok(())
}

fn writes_to_number(command: &Command) -> bool {
    let redirects = syntax::redirects(command);
    let is_inherited = |fd: i32| fd > 2 && redirects.iter().all(|it| it.fd != Some(fd));
    let copies = redirects.iter().filter(|it| it.kind == RedirectKind::DupOutput);
    copies.filter_map(|it| literal(&it.target)?.parse().ok()).any(is_inherited)
        || syntax::children(command).into_iter().any(writes_to_number)
}

fn changes_folder(command: &Command, parts: &Parts) -> bool {
    match (command, syntax::name(command)) {
        (_, Some("cd" | "pushd" | "popd")) => true,
        (_, Some(name)) => {
            parts.function(name).is_some_and(|body| changes_folder(body, &Parts::default()))
        }
        (Command::Compound(CompoundCommand::Subshell(_), _) | Command::Function(_), _) => false,
        _ => syntax::children(command).into_iter().any(|child| changes_folder(child, parts)),
    }
}

fn check_inputs(command: &Command) -> Result<(), &'static str> {
    let inputs = || syntax::redirects(command).iter().filter(|it| it.kind == RedirectKind::Input);
    if matches!(command, Command::Compound(..))
        && inputs().any(|it| it.fd.unwrap_or(0) > 2)
        && (inputs().count() > 1 || duplicates_input(command))
    {
        return Err("this shell cannot open a numbered input for one loop or group; put \
                    `exec 3<FILE` before it.");
    }
    let is_null = |it: &Redirect| literal(&it.target) == Some("/dev/null");
    if syntax::name(command) == Some("rg") && inputs().any(is_null) {
        return Err("rg would search its empty input here; leave out `</dev/null`.");
    }
    Ok(())
}

/// `read -u 3` finds a loop's descriptor; `<&3` does not.
fn duplicates_input(command: &Command) -> bool {
    syntax::redirects(command).iter().any(|it| it.kind == RedirectKind::DupInput)
        || syntax::children(command).into_iter().any(duplicates_input)
}

/// One long range has been respelt; this is for ranges that multiply.
fn check_braces(word: &Word) -> Result<(), &'static str> {
    let text = literal(word).filter(|_| !word.quoted).unwrap_or_default();
    let ranges: Vec<_> = text.split('{').skip(1).filter_map(respell::range).collect();
    let words = ranges.iter().fold(1u64, |words, range| words.saturating_mul(range.count));
    if ranges.len() > 1 && words > MAX_WORDS {
        return Err("this shell cannot expand braces to more than 50,000 words; use loops.");
    }
    Ok(())
}
