//! A walk over bashkit's syntax tree.

use bashkit::parser::{
    AssignmentValue, Command, CompoundCommand, Redirect, RedirectKind, SimpleCommand, Word,
    WordPart,
};

/// Everything in a script, flattened.
#[derive(Default)]
pub struct Parts<'a> {
    /// Each command, and whether a pipe may be its input.
    pub commands: Vec<(&'a Command, bool)>,
    pub words: Vec<&'a Word>,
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

    fn command(&mut self, command: &'a Command, piped: bool) {
        self.commands.push((command, piped));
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
    }

    fn word(&mut self, word: &'a Word, piped: bool) {
        self.words.push(word);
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
    let mut words: Vec<&Word> = redirects(command).iter().map(|it| &it.target).collect();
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

fn redirects(command: &Command) -> &[Redirect] {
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
