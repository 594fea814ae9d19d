//! The flags that several subcommands share, and the policy files that they read.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::call::{Caller, Pipeline, Session, Settings};
use crate::places::{self, Places};
use crate::policy::{File, Layer, Policy, Selection, Verdict};
use crate::{text, workspace};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyFlags {
    /// Offer no tool that writes or has a network grant, and let the shell only read
    #[arg(long)]
    pub read_only: bool,
    /// Offer only this tool; may be repeated
    #[arg(long = "tool", value_name = "NAME")]
    pub tools: Vec<String>,
    /// Run this tool and commit its changes without asking ('*' for all)
    #[arg(long, value_name = "TOOL")]
    pub allow: Vec<String>,
    /// Run this tool, and ask only if it changed something
    #[arg(long, value_name = "TOOL")]
    pub review: Vec<String>,
    /// Ask before running this tool, then review its changes
    #[arg(long, value_name = "TOOL")]
    pub ask: Vec<String>,
    /// Never run this tool
    #[arg(long, value_name = "TOOL")]
    pub deny: Vec<String>,
    /// Read this file in place of the user's policy.toml
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
}

impl PolicyFlags {
    /// For a server.
    pub fn pipeline(&self) -> Result<Arc<Pipeline>> {
        self.build(false)
    }

    fn build(&self, for_owner: bool) -> Result<Arc<Pipeline>> {
        let places = Places::find()?;
        let verdicts = [
            (&self.allow, Verdict::Allow),
            (&self.review, Verdict::Review),
            (&self.ask, Verdict::Ask),
            (&self.deny, Verdict::Deny),
        ];
        let verdicts = verdicts
            .into_iter()
            .flat_map(|(names, verdict)| names.iter().map(move |name| (name.clone(), verdict)));
        let selection = Selection { read_only: self.read_only, only: self.tools.clone() };
        let policy = read_policy(&places, self.policy.as_deref())?.with_flags(verdicts, selection);
        policy.warnings().iter().for_each(text::warn);
        let approve_variable = std::env::var_os("MCP_APPROVE").is_some_and(|value| value == "1");
        let pipeline = Pipeline::new(Settings { places, policy, approve_variable, for_owner });

        // A slip in a flag that tightens would leave the real tool open.
        let catalog = pipeline.catalog();
        let is_known = |name: &str| catalog.tool(&name.to_ascii_lowercase()).is_some();
        let tightened =
            [&self.review, &self.ask, &self.deny].into_iter().flatten().filter(|name| *name != "*");
        for name in self.tools.iter().chain(tightened) {
            ensure!(is_known(name), no_such_tool(name));
        }
        let others = pipeline.policy.files().flat_map(|file| file.tools.keys()).chain(&self.allow);
        for name in others.filter(|name| *name != "*" && !is_known(name)) {
            text::warn(format_args!("policy names `{name}`, but no such tool is installed"));
        }
        Ok(pipeline)
    }

    /// For the user at their own terminal.
    pub fn owner_pipeline(&self) -> Result<Arc<Pipeline>> {
        self.build(true)
    }
}

pub fn no_such_tool(name: &str) -> String {
    format!("there is no tool named `{name}`; `toolcell tools` lists them")
}

/// For the subcommands that act as a client of their own.
#[derive(Debug, clap::Args)]
pub struct SessionFlags {
    /// The workspace; may be repeated [default: the current folder]
    #[arg(long = "workspace", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyFlags,
}

impl SessionFlags {
    pub fn session(&self) -> Result<Arc<Session>> {
        let (pipeline, mut folders) = (self.policy.owner_pipeline()?, self.folders.clone());
        if folders.is_empty() {
            let here = std::env::current_dir().context("cannot find the current folder")?;
            folders
                .extend(Some(here).filter(|here| !workspace::is_too_wide(here, &pipeline.places)));
        }
        pipeline.session(&folders, Caller::local())
    }
}

/// The user's policy, or `chosen` in its place, over the administrator's.
pub fn read_policy(places: &Places, chosen: Option<&Path>) -> Result<Policy> {
    let read = |layer, path: &Path, required: bool| {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !required => String::new(),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        File::parse(layer, &path.display().to_string(), &text)
    };
    let user = read(Layer::User, chosen.unwrap_or(&places.user_policy()), chosen.is_some())?;
    Ok(Policy::new(
        user,
        read(Layer::Administrator, Path::new(places::ADMINISTRATOR_POLICY), false)?,
    ))
}
