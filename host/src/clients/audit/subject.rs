//! A server under audit: its entry with variables expanded, and what it would run.

use std::path::Path;

use serde_json::json;

use super::server::{Server, Transport};
use crate::clients::command::{self, Run};
use crate::clients::document::{self, Format, Unreadable};
use crate::clients::hosts::{CLAUDE_CODE, Scope};
use crate::clients::machine::Machine;
use crate::clients::shown::Shown;
use crate::clients::variables::{self, Syntax};
use crate::clients::{command_line, secrets};

pub struct Subject<'a> {
    pub server: &'a Server,
    pub machine: &'a Machine,
    /// The folder in which it would start.
    pub folder: std::path::PathBuf,
    /// Its command or address, expanded but for the variables that hold credentials.
    pub words: Vec<String>,
    pub run: Run,
    /// The names of all the variables that it sets.
    pub variables: Vec<String>,
    /// Why its `envFile` could not be read.
    pub unread: Option<Unreadable>,
    pub shown: Shown,
}

impl<'a> Subject<'a> {
    pub fn new(server: &'a Server, machine: &'a Machine, current: &Path, shown: Shown) -> Self {
        let expand = |text: &str| expand_public(server, machine, text);
        let words: Vec<_> = server.words().iter().map(|word| expand(word)).collect();
        let mut run = match (&server.transport, words.split_first()) {
            (Transport::Stdio(_), Some((program, arguments))) if holds_arguments(program) => {
                let run = Run::of(&[&command::words(program)[..], arguments].concat());
                Run { programs: vec![program.clone()], ..run }
            }
            (Transport::Stdio(_), _) => Run::of(&words),
            _ => Run::default(),
        };
        if let Some((key, script)) = server.helper() {
            run.add_script(key, &expand(script));
        }

        let base = server.origin.project.as_deref().unwrap_or(current);
        let path = |key: &str| Some(base.join(expand(server.entry[key].as_str()?)));
        let mut variables: Vec<_> = server.env.iter().map(|(name, _)| name.clone()).collect();
        variables.extend(run.variables.iter().cloned());
        let file = path("envFile").map_or(Ok(None), |path| document::read(&path));
        let lines = file.iter().flatten().flat_map(|text| text.lines());
        let names = lines.filter_map(|line| line.split_once('=')).map(|(name, _)| name);
        variables.extend(
            names.map(|it| it.trim_start_matches("export ").trim_matches([' ', '\u{feff}']).into()),
        );
        let folder = path("cwd").unwrap_or_else(|| base.to_owned());
        Self { server, machine, folder, words, run, variables, unread: file.err(), shown }
    }

    pub fn expand(&self, text: &str) -> String {
        expand_public(self.server, self.machine, text)
    }

    /// Its command or address as written, for output.
    pub fn shown_words(&self) -> Vec<String> {
        match &self.server.transport {
            Transport::Remote(url) => vec![self.shown.address(url)],
            _ => self.shown.command(self.server.words()),
        }
    }

    /// Whether `word` still holds a variable that the host would fill in.
    pub fn is_unresolved(&self, word: &str) -> bool {
        let syntax = self.server.origin.host.variables;
        variables::occur_in(word, if self.run.shell.is_some() { Syntax::Shell } else { syntax })
    }

    /// A fix that puts `new` in the place of `old`: the entry's arguments, ready to paste.
    pub fn replacing(&self, old: &str, new: &str) -> String {
        let arguments = serde_json::from_value::<Vec<String>>(self.server.entry["args"].clone());
        // Pasting a masked argument would lose its value.
        let is_whole = self.shown_words() == self.server.words();
        let mut arguments = arguments.ok().filter(|_| is_whole).unwrap_or_default();
        let at = arguments.iter().position(|word| word == old);
        match at.or_else(|| arguments.iter().position(|word| word.contains(old))) {
            Some(at) => {
                arguments[at] = arguments[at].replacen(old, new, 1);
                self.members(&[("args", json!(arguments))])
            }
            None => format!("write {new} in place of {}", secrets::mask_text(old)),
        }
    }

    /// A fix that sets the entry's whole command.
    pub fn running(&self, argv: &[String]) -> String {
        let masked = self.shown.command(argv);
        let (program, arguments) =
            masked.split_first().map_or(("", &[][..]), |(it, rest)| (it, rest));
        let members = self.members(&[("command", json!(program)), ("args", json!(arguments))]);
        if masked == argv { members } else { members + ", with your own values for the stars" }
    }

    /// Members of an entry, in the syntax of its file.
    pub fn members(&self, members: &[(&str, serde_json::Value)]) -> String {
        let format = Format::of(&self.server.origin.path);
        let written = members.iter().map(|(key, value)| match format {
            Format::Json => format!("\"{key}\": {value}"),
            Format::Toml => format!("{key} = {value}"),
        });
        written.collect::<Vec<_>>().join(if format == Format::Json { ", " } else { " and " })
    }

    /// A fix that takes the server away.
    pub fn removal(&self) -> String {
        let Server { origin, name, line, .. } = self.server;
        let by_command = matches!(origin.scope, Scope::User | Scope::Project | Scope::Local);
        if origin.host.id != CLAUDE_CODE || !by_command {
            return format!("delete the entry at line {line}");
        }
        let command =
            command_line(&["claude", "mcp", "remove", "--scope", origin.scope.name(), name]);
        let place = origin.project.as_ref().map(|it| format!(" in {}", self.machine.show(it)));
        format!("run `{command}`{}", place.unwrap_or_default())
    }
}

/// What is expanded here may be printed or sent to a registry, so credentials are not.
fn expand_public(server: &Server, machine: &Machine, text: &str) -> String {
    server.expand(text, machine, |name, value| {
        !secrets::is_named_by(name) && !secrets::occur_in(value)
    })
}

/// Whether a `command` is really a whole command line, as in `npx -y name`.
pub fn holds_arguments(program: &str) -> bool {
    program.split_once(' ').is_some_and(|(first, _)| command::is_followed(first))
}
