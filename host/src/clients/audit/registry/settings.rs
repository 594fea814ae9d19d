//! Finds the registries that the user's own package managers would ask.
//!
//! No project's file is read here, and a package manager is run far from any project.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::process::{Command, Stdio};

use crate::clients::document;
use crate::clients::hosts::CONFIG;
use crate::clients::machine::Machine;
use crate::clients::package::Source;
use crate::clients::variables::{self, Syntax};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Registry {
    pub url: String,
    pub token: Option<String>,
}

type Lazy<'a, T> = LazyCell<T, Box<dyn FnOnce() -> T + 'a>>;
type Table = HashMap<String, String>;

/// Each part is read when a package first needs it.
pub struct Settings<'a> {
    machine: &'a Machine,
    npmrc: Lazy<'a, Result<Table, String>>,
    npm_reported: Lazy<'a, Option<Table>>,
    uv: Lazy<'a, Result<Indexes, String>>,
    pip: Lazy<'a, Result<Indexes, String>>,
    pip_default: Lazy<'a, Option<String>>,
}

#[derive(Default, Clone)]
struct Indexes {
    main: Option<String>,
    extra: Vec<String>,
}

impl<'a> Settings<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        fn lazy<'a, T: 'a>(machine: &'a Machine, read: fn(&Machine) -> T) -> Lazy<'a, T> {
            LazyCell::new(Box::new(move || read(machine)))
        }
        Self {
            machine,
            npmrc: lazy(machine, npmrc),
            npm_reported: lazy(machine, npm_reported),
            uv: lazy(machine, uv),
            pip: lazy(machine, pip),
            pip_default: lazy(machine, pip_default),
        }
    }

    /// Where to look for `name`, in order, or why that is not known.
    pub fn registries(&self, source: Source, name: &str) -> Result<Vec<Registry>, String> {
        if source == Source::Npm {
            return Ok(vec![self.npm(name)?]);
        }
        let mut indexes = if source == Source::Uv { self.uv.clone()? } else { Indexes::default() };
        // uv does not read pip's settings, but an index named there is where the user wants names to go.
        if indexes.main.is_none() {
            let pip = self.pip.clone()?;
            indexes.main = pip.main.or_else(|| self.pip_default.clone());
            indexes.extra.extend(pip.extra);
        }
        let main = indexes.main.ok_or("no index is set, and pip names none; set PIP_INDEX_URL")?;
        // Private indexes come first, so that a name found there goes no further.
        Ok(indexes
            .extra
            .into_iter()
            .chain([main])
            .map(|url| Registry { url, token: None })
            .collect())
    }

    fn npm(&self, name: &str) -> Result<Registry, String> {
        let npmrc = self.npmrc.as_ref()?;
        let set = |key: &str| {
            let variable = self.machine.variable_in_any_case(&format!("npm_config_{key}"));
            variable.map(str::to_owned).or_else(|| npmrc.get(key).cloned())
        };
        let reported = |key: &str| self.npm_reported.as_ref()?.get(key).cloned();
        let scoped = name.split_once('/').map(|(scope, _)| format!("{scope}:registry"));
        // A scope's registry comes first, even when only the machine's own npmrc names it.
        let url = scoped
            .as_deref()
            .into_iter()
            .chain(["registry"])
            .find_map(|key| set(key).or_else(|| reported(key)));
        let url = url.ok_or("no registry is set, and npm names none; set npm_config_registry")?;
        // A private package is "not found" to a stranger. As in npm, a token goes only to its own address.
        let place =
            format!("//{}/", url.split_once("//").map_or("", |(_, it)| it.trim_end_matches('/')));
        let mut prefixes =
            place.rmatch_indices('/').map(|(at, _)| &place[..=at]).filter(|it| it.len() > 2);
        let token = prefixes.find_map(|prefix| npmrc.get(&format!("{prefix}:_authToken")).cloned());
        Ok(Registry { url, token })
    }
}

/// A settings file that cannot be read might have named a private registry, so nothing is asked.
fn read(machine: &Machine, template: &str) -> Result<String, String> {
    let path = machine.path(template);
    let text = document::read(&path).map_err(|why| format!("{}: {why}", machine.show(&path)))?;
    Ok(text.unwrap_or_default())
}

/// The values of an INI file, as `section.key`, or `key` above the first section.
fn ini(text: &str, separators: &[char]) -> Table {
    let (mut table, mut section, mut last) = (Table::new(), String::new(), String::new());
    for line in text.trim_start_matches('\u{feff}').lines() {
        let trimmed = line.trim();
        if trimmed.starts_with(['#', ';']) {
        } else if let Some(name) = trimmed.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            section = format!("{name}.");
            last.clear();
        } else if let Some(value) =
            table.get_mut(&last).filter(|_| !section.is_empty() && line.starts_with([' ', '\t']))
        {
            value.extend([" ", trimmed]);
        } else if let Some((key, value)) = trimmed.split_once(separators) {
            last = format!("{section}{}", key.trim());
            table.insert(last.clone(), value.trim().trim_matches(['"', '\'']).to_owned());
        }
    }
    table
}

fn npmrc(machine: &Machine) -> Result<Table, String> {
    let path = machine.variable_in_any_case("npm_config_userconfig").unwrap_or("~/.npmrc");
    let text = variables::expand(&read(machine, path)?, Syntax::Braces, |it| machine.variable(it));
    let mut table = ini(&text, &['=']);
    for value in table.values_mut() {
        // npm ends a value at a comment.
        *value = value.split([';', '#']).next().unwrap_or_default().trim().to_owned();
    }
    Ok(table)
}

fn npm_reported(machine: &Machine) -> Option<Table> {
    let listing = ask(machine, "npm", &["config", "list", "--json", "--no-update-notifier"])?;
    let settings: HashMap<String, serde_json::Value> = serde_json::from_str(&listing).ok()?;
    Some(
        settings.into_iter().filter_map(|(key, it)| Some((key, it.as_str()?.to_owned()))).collect(),
    )
}

fn uv(machine: &Machine) -> Result<Indexes, String> {
    let mut indexes = Indexes::default();
    let set = |names: [&str; 2]| {
        names.into_iter().filter_map(|it| machine.variable(it)).collect::<Vec<_>>()
    };
    // An index may be given as `name=url`.
    let unnamed = |it: &str| {
        it.split_once('=').filter(|(name, _)| !name.contains(':')).map_or(it, |it| it.1).to_owned()
    };
    indexes.main = set(["UV_DEFAULT_INDEX", "UV_INDEX_URL"]).into_iter().next().map(unnamed);
    let extra = set(["UV_INDEX", "UV_EXTRA_INDEX_URL"]).into_iter().flat_map(str::split_whitespace);
    indexes.extra.extend(extra.map(unnamed));

    let users = format!("{}/uv/uv.toml", CONFIG.on(machine.platform));
    let usual = vec![&*users, "/etc/uv/uv.toml", "${PROGRAMDATA:-/nonexistent}/uv/uv.toml"];
    for file in machine.variable("UV_CONFIG_FILE").map_or(usual, |chosen| vec![chosen]) {
        let text = read(machine, file)?;
        let settings = document::Document::parse(&text, document::Format::Toml);
        let settings = settings.map_err(|why| format!("uv.toml: {why}"))?;
        let settings = settings.root().map(document::Node::value).unwrap_or_default();
        let list = |key| settings[key].as_array().into_iter().flatten();
        let url = |value: &serde_json::Value| value.as_str().map(str::to_owned);
        let default = list("index").find(|it| it["default"] == true).map(|it| &it["url"]);
        indexes.main = indexes.main.or_else(|| url(default.unwrap_or(&settings["index-url"])));
        let others = list("index").filter(|it| it["default"] != true && it["explicit"] != true);
        indexes
            .extra
            .extend(others.map(|it| &it["url"]).chain(list("extra-index-url")).filter_map(url));
    }
    Ok(indexes)
}

/// Later ones override earlier ones. Those of other platforms do not exist; the defaults keep
/// an unset variable from making a path relative to the project.
const PIP_FILES: &[&str] = &[
    "/etc/xdg/pip/pip.conf",
    "/etc/pip.conf",
    "/Library/Application Support/pip/pip.conf",
    "${PROGRAMDATA:-/nonexistent}/pip/pip.ini",
    "~/.pip/pip.conf",
    "~/pip/pip.ini",
    "${XDG_CONFIG_HOME:-~/.config}/pip/pip.conf",
    "~/Library/Application Support/pip/pip.conf",
    "${APPDATA:-/nonexistent}/pip/pip.ini",
];

fn pip(machine: &Machine) -> Result<Indexes, String> {
    let mut settings = Table::new();
    // pip documents the null device as the way to have no settings files.
    let chosen = machine.variable("PIP_CONFIG_FILE");
    if !matches!(chosen, Some("/dev/null" | "nul")) {
        for file in PIP_FILES.iter().copied().chain(chosen) {
            let table = ini(&read(machine, file)?, &['=', ':']);
            settings.extend(table.into_iter().map(|(key, value)| (key.replace('_', "-"), value)));
        }
    }
    let set = |variable, key| {
        let mut sections = ["install", "global"].iter();
        let in_files = sections.find_map(|section| settings.get(&format!("{section}.{key}")));
        machine.variable(variable).or(in_files.map(|it| it.trim()))
    };
    let extra = set("PIP_EXTRA_INDEX_URL", "extra-index-url").unwrap_or_default();
    Ok(Indexes {
        main: set("PIP_INDEX_URL", "index-url").map(str::to_owned),
        extra: extra.split_whitespace().map(str::to_owned).collect(),
    })
}

/// pip tells its default only in its help.
fn pip_default(machine: &Machine) -> Option<String> {
    let help = ["pip3", "pip"].iter().find_map(|pip| ask(machine, pip, &["install", "--help"]))?;
    let help: String = help.split_once("--index-url <")?.1.split_whitespace().collect();
    Some(help.split_once("(default")?.1.split_once(')')?.0.to_owned())
}

/// What a package manager prints about its own settings.
fn ask(machine: &Machine, program: &str, arguments: &[&str]) -> Option<String> {
    // A relative entry of the search path would let the project under audit supply the program.
    let folders = std::env::split_paths(machine.variable("PATH")?).filter(|it| it.is_absolute());
    let path = std::env::join_paths(folders).ok()?;
    let root = machine.home.ancestors().last()?;
    // npm writes a log on every run.
    let cache = tempfile::tempdir().ok()?;
    let mut command = Command::new(which::which_in(program, Some(&path), root).ok()?);
    command.args(arguments).current_dir(root).stdin(Stdio::null());
    let output = command.env("PATH", path).env("npm_config_cache", cache.path()).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}
