//! Policy is pure: files in, verdicts out, each with the rule that decided.

mod commands;
mod file;
mod limits;
mod paths;
mod script;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use commands::{DeniedCommand, programs_in};
pub use file::{File, Grant, GrantedAccess, Server};
pub use limits::Limits;
pub use paths::{PathRules, fold};
pub use script::Script;

/// From least to most strict, so that `max` combines them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Run, and commit any changes.
    Allow,
    /// Run; ask only if something changed.
    Review,
    /// Ask before running, then review any changes.
    Ask,
    Deny,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Who made a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Default,
    User,
    Flag,
    Workspace,
    Administrator,
    Token,
    /// A person's `remember`, until the server exits.
    Remembered,
    /// What holds whatever policy says.
    Sandbox,
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The rule that decided, as a person would look for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub layer: Layer,
    #[serde(rename = "rule")]
    pub text: String,
}

impl Rule {
    pub fn new(layer: Layer, text: impl Into<String>) -> Self {
        Self { layer, text: text.into() }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rule: {}", self.layer, self.text)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    pub rule: Rule,
    /// The most lenient verdict that the floors leave room for.
    pub floor: Verdict,
}

/// What the command line or a token says beyond a file: which tools exist at all.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub read_only: bool,
    /// Empty for every tool.
    pub only: Vec<String>,
}

/// A layer that can only tighten.
#[derive(Debug, Clone)]
pub struct Floor {
    file: File,
    selection: Selection,
}

impl Floor {
    pub fn for_token(
        read_only: bool,
        tools: &[String],
        policy: Option<(&str, &str)>,
    ) -> Result<Self> {
        let (name, text) = policy.unwrap_or_default();
        let file = File::parse(Layer::Token, name, text)?;
        Ok(Self { file, selection: Selection { read_only, only: tools.to_vec() } })
    }

    /// Fails where opening a workspace under this floor would.
    pub fn check_patterns(&self) -> Result<()> {
        PathRules::new(&[], std::iter::once(&self.file)).map(drop)
    }

    /// What the file holds that has no effect.
    pub fn warnings(&self) -> &[String] {
        &self.file.warnings
    }
}

impl From<File> for Floor {
    fn from(file: File) -> Self {
        Self { file, selection: Selection::default() }
    }
}

#[derive(Debug, Clone)]
pub struct Policy {
    user: File,
    flags: BTreeMap<String, Verdict>,
    selection: Selection,
    /// The administrator's comes first.
    floors: Vec<Floor>,
}

impl Policy {
    pub fn new(user: File, administrator: File) -> Self {
        let floors = vec![administrator.into()];
        Self { user, flags: BTreeMap::new(), selection: Selection::default(), floors }
    }

    pub fn with_flags(
        mut self,
        verdicts: impl Iterator<Item = (String, Verdict)>,
        selection: Selection,
    ) -> Self {
        self.flags = file::strictest_by_name(verdicts);
        self.selection = selection;
        self
    }

    pub fn with_floor(mut self, floor: Floor) -> Self {
        self.floors.push(floor);
        self
    }

    pub fn user(&self) -> &File {
        &self.user
    }

    pub fn administrator(&self) -> &File {
        &self.floors[0].file
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        std::iter::once(&self.user).chain(self.floors.iter().map(|floor| &floor.file))
    }

    fn selections(&self) -> impl Iterator<Item = (Layer, &Selection)> {
        let floors = self.floors.iter().map(|floor| (floor.file.layer, &floor.selection));
        std::iter::once((Layer::Flag, &self.selection)).chain(floors)
    }

    /// The rule that forbids every write, if there is one.
    pub fn read_only(&self) -> Option<Rule> {
        let (layer, _) = self.selections().find(|(_, selection)| selection.read_only)?;
        Some(Rule::new(layer, "--read-only"))
    }

    /// The `--tool` list that leaves this tool out, if there is one.
    pub fn omits(&self, tool: &str) -> Option<Rule> {
        let omits = |only: &[String]| {
            !only.is_empty() && !only.iter().any(|name| name.eq_ignore_ascii_case(tool))
        };
        let (layer, _) = self.selections().find(|(_, selection)| omits(&selection.only))?;
        Some(Rule::new(layer, "--tool"))
    }

    /// The verdict on a tool whose built-in default is `default`.
    pub fn decide(&self, tool: &str, default: Verdict) -> Decision {
        let tool = &tool.to_ascii_lowercase();
        let entry = |layer, verdicts: &BTreeMap<String, Verdict>, key: &str| {
            verdicts
                .get(key)
                .map(|&verdict| (verdict, Rule::new(layer, format!("{key} = {verdict}"))))
        };
        let user = |key| entry(Layer::User, &self.user.tools, key);
        let flag = |key| entry(Layer::Flag, &self.flags, key);
        // A flag overrides the file and a name beats `*`. Where those two disagree, the stricter holds.
        let mut decided = flag(tool)
            .or_else(|| user(tool).into_iter().chain(flag("*")).max_by_key(|(verdict, _)| *verdict))
            .or_else(|| user("*"))
            .unwrap_or_else(|| (default, Rule::new(Layer::Default, format!("{tool} = {default}"))));

        let mut floor = Verdict::Allow;
        for Floor { file, .. } in &self.floors {
            let found = entry(file.layer, &file.tools, tool)
                .or_else(|| entry(file.layer, &file.tools, "*"));
            let Some(found) = found else { continue };
            floor = floor.max(found.0);
            if found.0 > decided.0 {
                decided = found;
            }
        }
        Decision { verdict: decided.0, rule: decided.1, floor }
    }

    /// Whether the shell may run `program`, however its path is spelt.
    pub fn check_command(&self, program: &str) -> Result<(), DeniedCommand> {
        commands::check(program, &self.user.commands.permit, self.files())
    }

    pub fn path_rules(&self) -> Result<PathRules> {
        PathRules::new(&self.user.paths.permit, self.files())
    }

    pub fn limits(&self) -> Limits {
        self.limits_under(&self.floors)
    }

    /// For what all of the user's workspaces share, in which no repository or token has a say.
    pub fn machine_limits(&self) -> Limits {
        self.limits_under(&self.floors[..1])
    }

    fn limits_under(&self, floors: &[Floor]) -> Limits {
        let own = Limits::DEFAULT.with(&self.user.limits, |_, chosen| chosen);
        floors.iter().fold(own, |limits, floor| limits.with(&floor.file.limits, u64::min))
    }

    /// The administrator's grant to a component, else the user's.
    pub fn grant(&self, component: &str) -> Option<&Grant> {
        self.administrator().grants.get(component).or_else(|| self.user.grants.get(component))
    }

    /// The servers that `toolcell launch` may start, and who defined each.
    pub fn servers(&self) -> BTreeMap<&str, (Layer, &Server)> {
        let administrator = self.administrator();
        let user = (!administrator.admin.only_own_servers).then_some(&self.user);
        let files = user.into_iter().chain([administrator]);
        files
            .flat_map(|file| {
                file.servers.iter().map(|(id, server)| (id.as_str(), (file.layer, server)))
            })
            .collect()
    }

    /// Whether `MCP_APPROVE=1` counts.
    pub fn honours_approve_variable(&self) -> bool {
        self.administrator().admin.mcp_approve
    }

    /// What the files hold that has no effect.
    pub fn warnings(&self) -> Vec<String> {
        let limits = self.limits();
        let raised =
            self.floors.iter().filter(|floor| floor.file.layer == Layer::Workspace).filter_map(
                |floor| {
                    let File { name, limits: wanted, .. } = &floor.file;
                    (limits.with(wanted, u64::max) != limits)
                        .then(|| format!("{name}: a higher limit is ignored here"))
                },
            );
        self.files().flat_map(|file| file.warnings.clone()).chain(raised).collect()
    }
}

#[cfg(test)]
mod tests;
