//! The facts about a machine that decide where hosts keep their files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::variables::{self, Syntax};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    Mac,
    Windows,
}

impl Platform {
    pub const HERE: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Linux
    };
}

/// Plain data, so that a test on one platform can describe the other two.
#[derive(Debug)]
pub struct Machine {
    pub platform: Platform,
    pub home: PathBuf,
    pub variables: HashMap<String, String>,
}

impl Machine {
    pub fn here(home: &Path) -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self { platform: Platform::HERE, home: home.to_owned(), variables: variables.collect() }
    }

    /// A variable's value. An empty one counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        let value = match self.platform {
            Platform::Windows => return self.variable_in_any_case(name),
            _ => self.variables.get(name)?,
        };
        (!value.is_empty()).then_some(value)
    }

    /// As [`Self::variable`], where letter case does not matter. Lower case wins, as it does in npm.
    pub fn variable_in_any_case(&self, name: &str) -> Option<&str> {
        let set = self.variables.iter().filter(|(_, value)| !value.is_empty());
        set.filter(|(key, _)| key.eq_ignore_ascii_case(name)).max().map(|(_, value)| &**value)
    }

    /// The path that a template such as `${CODEX_HOME:-~/.codex}/config.toml` names here.
    pub fn path(&self, template: &str) -> PathBuf {
        let text = variables::expand(template, Syntax::Braces, |name| self.variable(name));
        let path = text.strip_prefix("~/").map_or_else(|| (&text).into(), |it| self.home.join(it));
        path.components().collect()
    }

    /// The paths that `template` names, below `base` if it is relative. A `*` lists its folder.
    pub fn paths(&self, base: &Path, template: &str) -> Vec<PathBuf> {
        let Some((before, after)) = template.split_once('*') else {
            return vec![base.join(self.path(template))];
        };
        let (folder, prefix) = before.rsplit_once('/').unwrap_or(("", before));
        let (suffix, below) = after.split_once('/').unwrap_or((after, ""));
        // A host that is not installed has no folder to list.
        let entries = base.join(self.path(folder)).read_dir().into_iter().flatten().flatten();
        let mut found: Vec<_> = entries
            .filter(|entry| {
                let name = entry.file_name();
                name.to_str().is_some_and(|name| name.starts_with(prefix) && name.ends_with(suffix))
            })
            .map(|entry| entry.path())
            .collect();
        found.sort();
        if below.is_empty() {
            return found;
        }
        found.iter().flat_map(|folder| self.paths(folder, below)).collect()
    }

    /// `path` for a person, with the home folder as `~`.
    pub fn show(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.home).map(|rest| Path::new("~").join(rest));
        short.as_deref().unwrap_or(path).display().to_string()
    }
}
