//! Reads a script before it runs, to steer round what bashkit would get wrong without a word.

use bashkit::parser::{Command, CompoundCommand, Parser, SimpleCommand};

use crate::escapes::{self, Octal};
use crate::programs;
use crate::syntax::{self, Parts, literal};

/// bashkit leaves a brace range of more items than this unexpanded.
const MAX_RANGE: u64 = 10_000;
/// The parser's own ceiling on nesting.
const MAX_DEPTH: usize = 100;

/// Commands that run text or files that this walk cannot see.
const OPAQUE: &[&str] = &[".", "alias", "bash", "command", "eval", "exec", "sh", "source", "trap"];
/// While stages run side by side, bashkit hands the pipe to these and never takes it back.
const PIPE_TAKERS: &[&str] = &["cat", "grep", "tr"];
/// Commands that use up standard input if all their arguments are flags and numbers.
const FILTERS: &[&str] = &["cat", "cut", "head", "nl", "sort", "tac", "tail", "uniq", "wc"];

pub struct Script {
    /// The text to run, which means to bashkit what the original means to bash.
    pub text: String,
    /// Whether a pipeline's stages should run side by side, not each to its end in turn.
    pub concurrent: bool,
    /// See [`programs::Programs`].
    pub named: Vec<String>,
    pub runs_files: bool,
}

impl Script {
    /// An error says what cannot be run faithfully. A syntax error is left for the interpreter.
    pub fn read(text: &str) -> Result<Self, String> {
        let (tree, _) = Parser::with_limits(text, MAX_DEPTH, usize::MAX).parse_recovering();
        let parts = Parts::of(&tree.commands);
        check_shared_input(&parts)?;

        let names =
            || parts.simple_commands().map(|(simple, piped)| (literal(&simple.name), piped));
        let opaque = |name: Option<&str>| {
            name.is_none_or(|name| name.contains('/') || OPAQUE.contains(&name))
        };
        let loses_pipe = names().any(|(name, piped)| {
            piped && (opaque(name) || name.is_some_and(|name| PIPE_TAKERS.contains(&name)))
        });
        let runs_unseen = names().any(|(name, _)| opaque(name));
        Ok(Self {
            text: rewrite(text, &parts)?,
            concurrent: !loses_pipe && !runs_unseen && needs_concurrency(&parts),
            named: names()
                .filter_map(|(name, _)| programs::in_program_folder(name?))
                .map(str::to_owned)
                .collect(),
            runs_files: runs_unseen || text.contains("PATH"),
        })
    }
}

/// Whether a stage of some pipeline may never end, or reads a line at a time.
fn needs_concurrency(parts: &Parts) -> bool {
    let is_loop = |command: &Command| {
        matches!(
            command,
            Command::Compound(CompoundCommand::While(_) | CompoundCommand::Until(_), _)
        )
    };
    let is = |command: &Command, name| matches!(command, Command::Simple(simple) if literal(&simple.name) == Some(name));
    parts.commands.iter().any(|(command, _)| match command {
        Command::Pipeline(pipeline) if pipeline.commands.len() > 1 => {
            Parts::of(&pipeline.commands).commands.iter().any(|(inner, _)| is_loop(inner))
                || pipeline.commands.windows(2).any(|pair| {
                    is(&pair[0], "yes") || (is(&pair[0], "seq") && is(&pair[1], "head"))
                })
        }
        _ => false,
    })
}

/// In `{ head -1; sort; } < file`, bashkit would give the whole input to both commands.
fn check_shared_input(parts: &Parts) -> Result<(), String> {
    for (command, piped) in &parts.commands {
        if !matches!(command, Command::Compound(..))
            || !(*piped || syntax::redirects_input(command))
        {
            continue;
        }
        let mut readers = Vec::new();
        find_readers(command, &mut readers);
        if let Some(pair) = readers.windows(2).find(|pair| pair[0] != "read") {
            return Err(format!(
                "`{}` and then `{}` read from one input, which this shell cannot divide between \
                 them. Save the input to a file in /tmp and name that file to each.",
                pair[0], pair[1]
            ));
        }
    }
    Ok(())
}

/// The commands inside `command` that surely read its input, one after another.
fn find_readers<'a>(command: &'a Command, readers: &mut Vec<&'a str>) {
    let mut children = syntax::children(command);
    match command {
        Command::Simple(simple) => readers.extend(reader(simple)),
        Command::Pipeline(_) => children.truncate(1),
        // Only one of their branches runs.
        Command::Compound(CompoundCommand::If(_) | CompoundCommand::Case(_), _)
        | Command::Function(_) => children.clear(),
        _ => {}
    }
    for child in children.into_iter().filter(|child| !syntax::redirects_input(child)) {
        find_readers(child, readers);
    }
}

fn reader(simple: &SimpleCommand) -> Option<&str> {
    let name = literal(&simple.name)?;
    let names_no_file = simple.args.iter().all(|arg| {
        literal(arg).is_some_and(|arg| arg.starts_with('-') || arg.parse::<i64>().is_ok())
    });
    (name == "read" || (FILTERS.contains(&name) && names_no_file)).then_some(name)
}

/// Respells the words that bashkit would misread.
fn rewrite(original: &str, parts: &Parts) -> Result<String, String> {
    let mut text = original.to_owned();
    let spellings = || parts.words.iter().filter_map(|word| word.raw.as_deref());
    for raw in spellings().filter(|raw| raw.contains("$'") || raw.contains("..")) {
        let Some(better) = respell(raw)? else { continue };
        // The tree has no positions for words, so each place in the text must be such a word.
        if original.matches(raw).count() != spellings().filter(|other| *other == raw).count() {
            return Err(format!("`{raw}` cannot be expanded here; assign it to a variable first."));
        }
        text = text.replace(raw, &better);
    }
    Ok(text)
}

fn respell(raw: &str) -> Result<Option<String>, String> {
    if let Some((before, rest)) = raw.split_once("$'")
        && !before.contains(['\'', '"', '(', '`'])
        && let Some((inside, after)) = rest.split_once('\'')
    {
        let protected = escapes::protect(inside, Octal::Bare);
        return Ok((protected != inside).then(|| format!("{before}$'{protected}'{after}")));
    }
    let range = || {
        let (before, rest) = raw.split_once('{')?;
        let (inside, after) = rest.split_once('}')?;
        let numbers: Vec<i64> =
            inside.split("..").map(str::parse).collect::<Result<_, _>>().ok()?;
        let (first, last, step) = match numbers[..] {
            [first, last] => (first, last, 1),
            [first, last, step] => (first, last, step.unsigned_abs().max(1)),
            _ => return None,
        };
        let quoted = before.contains(['\'', '"', '$', '\\', '`']);
        let plain = before.is_empty() && after.is_empty() && inside == format!("{first}..{last}");
        (!quoted && first.abs_diff(last) / step >= MAX_RANGE).then_some((first, last, plain))
    };
    match range() {
        None => Ok(None),
        Some((first, last, true)) if first < last => Ok(Some(format!("$(seq {first} {last})"))),
        Some(_) => Err(format!("`{raw}` has more than {MAX_RANGE} items; use seq.")),
    }
}
