//! A walk over bashkit's syntax tree.

use std::collections::HashMap;

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, Parser, Redirect, RedirectKind, SimpleCommand, Word,
    WordPart,
};

/// The parser's own ceiling on nesting.
const MAX_DEPTH: usize = 100;

/// The commands before the first syntax error, if there is one: those are what will run.
pub fn parse(text: &str) -> Vec<Command> {
    Parser::with_limits(text, MAX_DEPTH, usize::MAX).parse_recovering().0.commands
}

/// Everything in a script, flattened.
#[derive(Default)]
pub struct Parts<'a> {
    /// Each command, and whether a pipe may be its input.
    pub commands: Vec<(&'a Command, bool)>,
    /// All but the here-documents.
    pub words: Vec<&'a Word>,
    functions: HashMap<&'a str, &'a Command>,
}

impl<'a> Parts<'a> {
    pub fn of(commands: &'a [Command]) -> Self {
        let mut parts = Self::default();
        commands.iter().for_each(|command| parts.command(command, false));
        parts
    }

    pub fn simple_commands(&self) -> impl Iterator<Item = (&'a SimpleCommand, bool)> {
        self.commands.iter().filter_map(|(command, piped)| match command {
            Command::Simple(simple) => Some((simple, *piped)),
            _ => None,
        })
    }

    /// The body of a function that the script defines.
    pub fn function(&self, name: &str) -> Option<&'a Command> {
        self.functions.get(name).copied()
    }

    fn command(&mut self, command: &'a Command, piped: bool) {
        self.commands.push((command, piped));
        if let Command::Function(function) = command {
            self.functions.insert(&function.name, &function.body);
        }
        for (index, child) in children(command).into_iter().enumerate() {
            let fed = match command {
                Command::Pipeline(_) => index > 0,
                // It may be called from anywhere.
                Command::Function(_) => true,
                _ => false,
            };
            self.command(child, piped || fed);
        }
        words(command).into_iter().for_each(|word| self.word(word, piped));
        for redirect in redirects(command) {
            match redirect.kind {
                RedirectKind::HereDoc | RedirectKind::HereDocStrip => {
                    self.inside(&redirect.target, piped);
                }
                _ => self.word(&redirect.target, piped),
            }
        }
    }

    fn word(&mut self, word: &'a Word, piped: bool) {
        self.words.push(word);
        self.inside(word, piped);
    }

    fn inside(&mut self, word: &'a Word, piped: bool) {
        for part in &word.parts {
            match part {
                WordPart::CommandSubstitution(commands)
                | WordPart::ProcessSubstitution { commands, .. } => {
                    commands.iter().for_each(|command| self.command(command, piped));
                }
                WordPart::CompoundAssignment { elements, .. } => {
                    elements.iter().for_each(|word| self.word(word, piped));
                }
                _ => {}
            }
        }
    }
}

/// The commands directly inside one, in the order of the text.
pub fn children(command: &Command) -> Vec<&Command> {
    match command {
        Command::Simple(_) => Vec::new(),
        Command::Pipeline(pipeline) => pipeline.commands.iter().collect(),
        Command::List(list) => {
            [&*list.first].into_iter().chain(list.rest.iter().map(|(_, next)| next)).collect()
        }
        Command::Function(function) => vec![&function.body],
        Command::Compound(compound, _) => match compound {
            CompoundCommand::If(it) => (it.condition.iter().chain(&it.then_branch))
                .chain(it.elif_branches.iter().flat_map(|(test, body)| test.iter().chain(body)))
                .chain(it.else_branch.iter().flatten())
                .collect(),
            CompoundCommand::For(it) => it.body.iter().collect(),
            CompoundCommand::ArithmeticFor(it) => it.body.iter().collect(),
            CompoundCommand::While(it) => it.condition.iter().chain(&it.body).collect(),
            CompoundCommand::Until(it) => it.condition.iter().chain(&it.body).collect(),
            CompoundCommand::Case(it) => it.cases.iter().flat_map(|case| &case.commands).collect(),
            CompoundCommand::Select(it) => it.body.iter().collect(),
            CompoundCommand::Subshell(body) | CompoundCommand::BraceGroup(body) => {
                body.iter().collect()
            }
            CompoundCommand::Time(it) => it.command.as_deref().into_iter().collect(),
            CompoundCommand::Coproc(it) => vec![&it.body],
            CompoundCommand::Arithmetic(_) | CompoundCommand::Conditional(_) => Vec::new(),
        },
    }
}

fn words(command: &Command) -> Vec<&Word> {
    let mut words: Vec<&Word> = Vec::new();
    match command {
        Command::Simple(simple) => {
            words.push(&simple.name);
            words.extend(&simple.args);
            for assignment in &simple.assignments {
                match &assignment.value {
                    AssignmentValue::Scalar(word) => words.push(word),
                    AssignmentValue::Array(elements) => words.extend(elements),
                }
            }
        }
        Command::Compound(CompoundCommand::For(it), _) => words.extend(it.words.iter().flatten()),
        Command::Compound(CompoundCommand::Conditional(test), _) => words.extend(test),
        Command::Compound(CompoundCommand::Case(it), _) => {
            words.push(&it.word);
            words.extend(it.cases.iter().flat_map(|case| &case.patterns));
        }
        _ => {}
    }
    words
}

/// The commands of the `$(…)` in a command's own words.
pub fn substitutions(command: &Command) -> impl Iterator<Item = &Command> {
    words(command).into_iter().flat_map(|word| &word.parts).flat_map(|part| match part {
        WordPart::CommandSubstitution(commands) => commands.as_slice(),
        _ => &[],
    })
}

pub fn is_loop(command: &Command) -> bool {
    use CompoundCommand::{ArithmeticFor, For, Until, While};
    matches!(command, Command::Compound(For(_) | ArithmeticFor(_) | While(_) | Until(_), _))
}

/// The name of a simple command, if it is written out.
pub fn name(command: &Command) -> Option<&str> {
    match command {
        Command::Simple(simple) => literal(&simple.name),
        _ => None,
    }
}

pub fn redirects(command: &Command) -> &[Redirect] {
    match command {
        Command::Simple(simple) => &simple.redirects,
        Command::Compound(_, redirects) => redirects,
        _ => &[],
    }
}

/// Whether a command has a redirection for its standard input.
pub fn redirects_input(command: &Command) -> bool {
    use RedirectKind::{DupInput, HereDoc, HereDocStrip, HereString, Input, ReadWrite};
    redirects(command).iter().any(|redirect| {
        redirect.fd.unwrap_or(0) == 0
            && matches!(
                redirect.kind,
                Input | HereDoc | HereDocStrip | HereString | DupInput | ReadWrite
            )
    })
}

/// A word's text, if it has no expansion in it.
pub fn literal(word: &Word) -> Option<&str> {
    match word.parts.as_slice() {
        [] => Some(""),
        [WordPart::Literal(text)] => Some(text),
        _ => None,
    }
}
