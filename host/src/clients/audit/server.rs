//! One server's entry, in the same shape whichever host it came from.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;

use crate::clients::hosts::{Host, Scope};
use crate::clients::machine::Machine;
use crate::clients::secrets::{self, Secret};
use crate::clients::{among, command, variables};

/// Where an entry or a setting was found.
#[derive(Debug, Clone)]
pub struct Origin {
    pub host: &'static Host,
    pub path: PathBuf,
    pub scope: Scope,
    pub project: Option<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub enum Transport {
    Stdio(Vec<String>),
    Remote(String),
    /// The entry only tunes a server that an extension or another file defines.
    Elsewhere,
}

#[derive(Debug)]
pub struct Server {
    pub origin: Rc<Origin>,
    pub name: String,
    pub line: usize,
    pub transport: Transport,
    pub env: Vec<(String, String)>,
    /// Headers, and whatever else the entry holds by name.
    pub other: Vec<(String, String)>,
    pub entry: Value,
}

/// The keys of an entry that has neither command nor address, and is whole all the same.
const TUNING_KEYS: &str = "settings source enabled enabled_tools disabled_tools identity";

impl Server {
    pub fn read(
        origin: Rc<Origin>,
        name: String,
        line: usize,
        entry: Value,
    ) -> Result<Self, String> {
        let fields = entry.as_object().ok_or("is not an object that can be read")?;
        // Zed's older form nests the program, its arguments and its variables.
        let nested = entry["command"].is_object();
        let holder = if nested { &entry["command"] } else { &entry };
        let program = &holder[if nested { "path" } else { "command" }];
        let url = ["httpUrl", "serverUrl", "url"].iter().find_map(|key| entry[key].as_str());
        let says_remote =
            entry["type"].as_str().is_some_and(|it| it.contains("http") || it == "sse");
        let tunes = fields.keys().any(|key| among(TUNING_KEYS, key));
        let transport = match (program, url) {
            (Value::String(program), _)
                if !(program.is_empty() || says_remote && url.is_some()) =>
            {
                Transport::Stdio(argv(origin.host, program, &holder["args"])?)
            }
            (Value::Null | Value::String(_), Some(url)) => Transport::Remote(url.to_owned()),
            (Value::Null, None) if tunes && !fields.contains_key("args") => Transport::Elsewhere,
            (Value::Null | Value::String(_), _) => {
                return Err("has no `command` and no `url`".into());
            }
            _ => return Err("has a `command` that is not a string".into()),
        };
        if !matches!(holder["env"], Value::Null | Value::Object(_)) {
            return Err("has an `env` that is not an object".into());
        }
        let sections = ["headers", "http_headers", "oauth", "auth", "settings"];
        let mut other: Vec<_> = sections.iter().flat_map(|key| pairs(&entry[key])).collect();
        other.extend(
            pairs(&entry).filter(|(key, _)| secrets::is_named_by(key) && entry[key].is_string()),
        );
        let env = pairs(&holder["env"]).collect();
        Ok(Self { origin, name, line, transport, env, other, entry })
    }

    pub fn is_disabled(&self) -> bool {
        self.entry["disabled"] == true || self.entry["enabled"] == false
    }

    /// The command or the address, as written.
    pub fn words(&self) -> &[String] {
        match &self.transport {
            Transport::Stdio(argv) => argv,
            Transport::Remote(url) => std::slice::from_ref(url),
            Transport::Elsewhere => &[],
        }
    }

    /// A command line that the host runs in a shell to get headers, and the key that holds it.
    pub fn helper(&self) -> Option<(&'static str, &str)> {
        let keys = ["headersHelper", "http_headers_helper"];
        keys.into_iter().find_map(|key| Some((key, self.entry[key].as_str()?)))
    }

    /// Each secret, with where it is and the text that it is a part of.
    pub fn secrets(&self) -> Vec<(String, &str, Secret)> {
        let mut found = Vec::new();
        for (kind, pairs) in [("variable ", &self.env), ("", &self.other)] {
            for (name, value) in pairs {
                let place = |secret| (format!("{kind}`{name}`"), value.as_str(), secret);
                found.extend(secrets::in_value(name, value).into_iter().map(place));
            }
        }
        for (index, secrets) in secrets::in_argv(self.words()).enumerate() {
            let place = match (&self.transport, index) {
                (Transport::Remote(_), _) => "the URL".to_owned(),
                (_, 0) => "the command".to_owned(),
                _ => format!("argument {index}"),
            };
            found.extend(secrets.into_iter().map(|it| (place.clone(), &*self.words()[index], it)));
        }
        if let Some((key, script)) = self.helper() {
            found.extend(
                secrets::in_text(script).into_iter().map(|it| (format!("`{key}`"), script, it)),
            );
        }
        found
    }

    /// `text` as the host would expand it, with the variables that `wanted` lets through.
    pub fn expand(&self, text: &str, machine: &Machine, wanted: fn(&str, &str) -> bool) -> String {
        let Origin { host, path, project, .. } = &*self.origin;
        let beside = path.parent();
        variables::expand(text, host.variables, |name| match name {
            "userHome" => machine.home.to_str(),
            "workspaceFolder" | "workspacePath" | "CLAUDE_PROJECT_DIR" => {
                project.as_deref()?.to_str()
            }
            "extensionPath" | "CLAUDE_PLUGIN_ROOT" => plugin_root(beside?).to_str(),
            "/" | "pathSeparator" => Some(std::path::MAIN_SEPARATOR_STR),
            _ => machine.variable(name).filter(|value| wanted(name, value)),
        })
    }
}

/// The root of the plugin that has a file in `folder`.
pub fn plugin_root(folder: &Path) -> &Path {
    folder.parent().filter(|_| folder.ends_with(".claude-plugin")).unwrap_or(folder)
}

fn argv(host: &Host, program: &str, arguments: &Value) -> Result<Vec<String>, &'static str> {
    let split = host.splits_command && !Path::new(program).is_absolute();
    let mut argv = if split { command::words(program) } else { vec![program.to_owned()] };
    if !arguments.is_null() {
        let words =
            arguments.as_array().and_then(|all| all.iter().map(scalar).collect::<Option<Vec<_>>>());
        argv.extend(words.ok_or("has `args` that are not a list of strings")?);
    }
    Ok(argv)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn pairs(object: &Value) -> impl Iterator<Item = (String, String)> {
    let members = object.as_object().into_iter().flatten();
    members.filter_map(|(name, value)| Some((name.clone(), scalar(value)?)))
}
