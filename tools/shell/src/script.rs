//! Reads a script before it runs, to steer round what bashkit would get wrong without a word.

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, ParameterOp, Redirect, RedirectKind, WordPart,
    function_string,
};

use crate::syntax::{self, Parts, literal};
use crate::{faults, programs, respell, sharing};

/// Commands that run text or files that this walk cannot see.
const OPAQUE: &[&str] = &[".", "alias", "bash", "command", "eval", "exec", "sh", "source", "trap"];
/// While stages run side by side, bashkit hands the pipe to these and never takes it back.
const PIPE_TAKERS: &[&str] = &["cat", "grep", "tr"];

pub struct Script {
    /// The text to run, which means to bashkit what the original means to bash.
    pub text: String,
    /// Whether a pipeline's stages should run side by side, not each to its end in turn.
    pub concurrent: bool,
    /// Whether bashkit can open a command's redirections before it runs, and get them right.
    pub routed: bool,
    /// Whether the script has an expansion that goes wrong on a long value.
    pub trims_by_search: bool,
    /// See [`programs::Programs`].
    pub named: Vec<String>,
    pub runs_files: bool,
    /// A script that defines the functions that this one exports.
    pub functions: String,
}

impl Script {
    /// An error says what cannot be run faithfully. A syntax error is left for the interpreter.
    /// `fed` says that the script may be given standard input.
    pub fn read(text: &str, fed: bool) -> Result<Self, String> {
        let tree = syntax::parse(text);
        let parts = Parts::of(&tree);
        faults::check(&parts)?;
        sharing::check(&tree, &parts, fed)?;

        let names =
            || parts.simple_commands().map(|(simple, piped)| (literal(&simple.name), piped));
        let opaque = |name: Option<&str>| {
            name.is_none_or(|name| name.contains('/') || OPAQUE.contains(&name))
        };
        let loses_pipe = names().any(|(name, piped)| {
            piped && (opaque(name) || name.is_some_and(|name| PIPE_TAKERS.contains(&name)))
        });
        // In a piped loop, bashkit would go on to read the pipe once such a file has ended.
        let mixes_inputs = parts.commands.iter().any(|(command, piped)| {
            *piped && matches!(command, Command::Compound(..)) && syntax::redirects_input(command)
        });
        let runs_unseen = names().any(|(name, _)| opaque(name));
        // As in `git=/usr/bin/git; $git status`.
        let assigned = (parts.simple_commands().flat_map(|(simple, _)| &simple.assignments))
            .filter(|_| runs_unseen)
            .filter_map(|assignment| match &assignment.value {
                AssignmentValue::Scalar(word) => literal(word)?.split(' ').next(),
                AssignmentValue::Array(words) => literal(words.first()?),
            });
        Ok(Self {
            text: respell::respell(text)?,
            concurrent: !loses_pipe && !mixes_inputs && !runs_unseen && needs_concurrency(&parts),
            routed: !runs_unseen
                && !parts.commands.iter().any(|(command, _)| juggles_descriptors(command)),
            trims_by_search: parts.words.iter().flat_map(|word| &word.parts).any(trims_by_search),
            named: (names().filter_map(|(name, _)| name).chain(assigned))
                .filter_map(programs::in_program_folder)
                .map(str::to_owned)
                .collect(),
            runs_files: runs_unseen || text.contains("PATH"),
            functions: exported_functions(&parts),
        })
    }
}

/// Whether a stage of some pipeline may never end, or reads a line at a time.
fn needs_concurrency(parts: &Parts) -> bool {
    let is_open_loop = |(command, _): &(&Command, bool)| {
        use CompoundCommand::{Until, While};
        matches!(command, Command::Compound(While(_) | Until(_), _))
    };
    let may_not_end = |pair: &[Command]| {
        let names = (syntax::name(&pair[0]), syntax::name(&pair[1]));
        matches!(names, (Some("yes"), _) | (Some("seq"), Some("head")))
    };
    parts.commands.iter().any(|(command, _)| match command {
        Command::Pipeline(pipeline) if pipeline.commands.len() > 1 => {
            Parts::of(&pipeline.commands).commands.iter().any(is_open_loop)
                || pipeline.commands.windows(2).any(may_not_end)
        }
        _ => false,
    })
}

/// Whether a command does more with descriptors than join standard output and error.
fn juggles_descriptors(command: &Command) -> bool {
    let unusual = |it: &Redirect| {
        it.fd.is_some_and(|fd| fd > 2)
            || (it.kind == RedirectKind::DupOutput
                && !matches!(literal(&it.target), Some("1" | "2")))
    };
    syntax::name(command) == Some("exec") || syntax::redirects(command).iter().any(unusual)
}

/// Whether a part is like `${x%[0-9]*}`, for which bashkit tries each length in turn.
fn trims_by_search(part: &WordPart) -> bool {
    use ParameterOp::{RemovePrefixLong, RemovePrefixShort, RemoveSuffixLong, RemoveSuffixShort};
    let WordPart::ParameterExpansion { operator, operand, .. } = part else { return false };
    matches!(operator, RemovePrefixLong | RemovePrefixShort | RemoveSuffixLong | RemoveSuffixShort)
        && (operand.contains(['[', '?', '(']) || operand.matches('*').count() > 1)
}

fn exported_functions(parts: &Parts) -> String {
    let exported: Vec<_> = parts
        .simple_commands()
        .filter(|(simple, _)| literal(&simple.name) == Some("export"))
        .filter(|(simple, _)| simple.args.first().and_then(literal) == Some("-f"))
        .flat_map(|(simple, _)| simple.args.iter().filter_map(literal))
        .collect();
    let definitions = parts.commands.iter().filter_map(|(command, _)| match command {
        Command::Function(it) if exported.contains(&it.name.as_str()) => {
            Some(format!("{}\n", function_string(&it.name, &it.body)))
        }
        _ => None,
    });
    definitions.collect()
}
