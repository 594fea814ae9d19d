//! One policy file, as written and as its layer lets it count.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::limits::ChosenLimits;
use super::{Layer, Verdict};
use crate::text::pasted_near;

/// The format that a file with no `version` has.
const VERSION: u32 = 1;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(skip, default = "user")]
    pub layer: Layer,
    /// Its path, for messages.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub(super) warnings: Vec<String>,
    #[serde(skip)]
    present: bool,
    version: Option<u32>,
    #[serde(default)]
    pub tools: BTreeMap<String, Verdict>,
    #[serde(default)]
    pub(super) commands: Commands,
    #[serde(default)]
    pub(super) paths: Paths,
    #[serde(default)]
    pub(super) limits: ChosenLimits,
    #[serde(default)]
    pub grants: BTreeMap<String, Grant>,
    #[serde(default)]
    pub servers: BTreeMap<String, Server>,
    #[serde(default)]
    pub admin: Admin,
}

fn user() -> Layer {
    Layer::User
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Commands {
    pub deny: Vec<String>,
    pub permit: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Paths {
    pub hide: Vec<String>,
    pub protect: Vec<String>,
    pub permit: Vec<String>,
}

/// What a component gets beyond the workspace.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grant {
    pub hosts: Vec<String>,
    pub env: Vec<String>,
    pub workspace: Option<GrantedAccess>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GrantedAccess {
    None,
    Read,
    Write,
}

/// A stdio server for `toolcell launch`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub argv: Vec<String>,
    pub sha256: Option<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// Settings that only the administrator's file has.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Admin {
    pub mcp_approve: bool,
    pub only_own_servers: bool,
}

impl Default for Admin {
    fn default() -> Self {
        Self { mcp_approve: true, only_own_servers: false }
    }
}

impl File {
    /// An error names the file and the line. An absent file is an empty `text`.
    pub fn parse(layer: Layer, name: &str, text: &str) -> Result<Self> {
        let mut file: Self = toml::from_str(text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1;
            anyhow!("{name}:{line}: {}{}", error.message().trim(), pasted_near(text, offset))
        })?;
        let version = file.version.unwrap_or(VERSION);
        ensure!(version == VERSION, "{name}: format version {version} needs a newer toolcell");
        file.layer = layer;
        file.present = !text.is_empty();
        file.name = name.to_owned();
        file.tools = strictest_by_name(std::mem::take(&mut file.tools).into_iter());
        file.drop_what_would_loosen();
        file.warn_of_idle_rules();
        Ok(file)
    }

    pub fn is_present(&self) -> bool {
        self.present
    }

    /// A cloned repository or a token must gain nothing from its file.
    fn drop_what_would_loosen(&mut self) {
        let mut ignored = Vec::new();
        let mut note = |what, present: bool| ignored.extend(present.then_some(what));
        if self.layer != Layer::Administrator {
            note("[admin]", std::mem::take(&mut self.admin) != Admin::default());
        }
        if self.layer != Layer::User {
            note("commands.permit", !std::mem::take(&mut self.commands.permit).is_empty());
            note("paths.permit", !std::mem::take(&mut self.paths.permit).is_empty());
        }
        if matches!(self.layer, Layer::Workspace | Layer::Token) {
            note("[grants]", !std::mem::take(&mut self.grants).is_empty());
            note("[servers]", !std::mem::take(&mut self.servers).is_empty());
            for patterns in [&mut self.paths.hide, &mut self.paths.protect] {
                note(
                    "a `!` pattern",
                    patterns.extract_if(.., |pattern| pattern.starts_with('!')).count() > 0,
                );
            }
        }
        let (name, layer) = (&self.name, self.layer);
        self.warnings = ignored
            .iter()
            .map(|what| format!("{name}: {what} is ignored in the {layer} layer"))
            .collect();
    }

    /// A rule that matches nothing guards nothing, while its author believes that it does.
    fn warn_of_idle_rules(&mut self) {
        let programs = self
            .commands
            .deny
            .iter()
            .filter(|it| it.contains(|c: char| c.is_whitespace() || "*,".contains(c)));
        let programs = programs.map(|entry| (entry, "commands.deny takes one program's name"));
        let patterns = self.paths.hide.iter().chain(&self.paths.protect);
        let patterns = patterns.filter_map(|pattern| Some((pattern, slip_in(pattern)?)));
        self.warnings.extend(programs.chain(patterns).map(|(rule, why)| {
            format!("{}: `{rule}` is unlikely to match anything: {why}", self.name)
        }));
    }
}

fn slip_in(pattern: &str) -> Option<&'static str> {
    let is_separator =
        |(at, _)| !pattern[at + 1..].starts_with(['*', '?', '[', ']', '{', '}', '!', '#', ' ']);
    let is_from_the_top =
        ["~/", "../", "/home/", "/Users/"].iter().any(|it| pattern.starts_with(it));
    if is_from_the_top || matches!(pattern.as_bytes(), [_, b':', b'/' | b'\\', ..]) {
        Some("a pattern starts at the workspace's root")
    } else if pattern.match_indices('\\').any(is_separator) {
        Some("a pattern has `/` between folders on every platform")
    } else {
        pattern.starts_with(char::is_whitespace).then_some("it starts with a space")
    }
}

/// Tool names have no letter case, and a name given twice keeps its stricter verdict.
pub(super) fn strictest_by_name(
    verdicts: impl Iterator<Item = (String, Verdict)>,
) -> BTreeMap<String, Verdict> {
    let mut by_name = BTreeMap::new();
    for (name, verdict) in verdicts {
        let kept = by_name.entry(name.to_ascii_lowercase()).or_insert(verdict);
        *kept = verdict.max(*kept);
    }
    by_name
}
