//! One identity at work in one workspace, and the tools that policy offers it there.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Map, Value};

use super::{Outcome, Pipeline};
use crate::catalog::Tool;
use crate::catalog::grant::Granted;
use crate::policy::{Decision, Floor, Layer, Limits, Policy, Rule, Verdict};
use crate::sandbox::Access;
use crate::text;
use crate::workspace::Workspace;

/// A name that no tool has is quoted only this far.
const MAX_NAME_CHARACTERS: usize = 128;

#[derive(Debug, Clone)]
pub struct Caller {
    pub identity: String,
    pub floor: Option<Floor>,
}

impl Caller {
    /// Whoever started the process.
    pub fn local() -> Self {
        Self { identity: "local".to_owned(), floor: None }
    }
}

pub struct Session {
    pub pipeline: Arc<Pipeline>,
    pub identity: String,
    pub workspace: Arc<Workspace>,
    /// With every floor.
    pub policy: Arc<Policy>,
    pub limits: Limits,
}

/// A tool as `tools/list` shows it. The annotations come from what the host enforces.
#[derive(Debug, Clone, PartialEq)]
pub struct Listing {
    pub name: String,
    pub description: String,
    pub input_schema: Arc<Map<String, Value>>,
    pub output_schema: Option<Arc<Map<String, Value>>>,
    pub read_only: bool,
    pub open_world: bool,
}

/// A tool, with the most that this session gives it.
pub(super) struct Offer {
    pub tool: Arc<Tool>,
    pub access: Access,
    pub has_network: bool,
}

impl From<Offer> for Listing {
    fn from(Offer { tool, access, has_network }: Offer) -> Self {
        Self {
            name: tool.spec.name.clone(),
            description: tool.spec.description.clone(),
            input_schema: tool.spec.input_schema.clone(),
            output_schema: tool.spec.output_schema.clone(),
            // A request can change what is at its other end.
            read_only: access != Access::Write && !has_network,
            open_world: has_network,
        }
    }
}

impl Pipeline {
    pub fn session(self: &Arc<Self>, folders: &[PathBuf], caller: Caller) -> Result<Arc<Session>> {
        let policy = caller.floor.into_iter().fold(self.policy.clone(), Policy::with_floor);
        let (workspace, policy) = Workspace::open(folders, policy, &self.places)?;
        let known = self.policy.warnings();
        policy.warnings().iter().filter(|warning| !known.contains(warning)).for_each(text::warn);
        // Reads still work, and a commit tries again and refuses if it cannot.
        workspace.recover().unwrap_or_else(|error| text::warn(format_args!("{error:#}")));
        let (workspace, limits) = (Arc::new(workspace), policy.limits());
        Ok(Arc::new(Session {
            pipeline: self.clone(),
            identity: caller.identity,
            workspace,
            policy: Arc::new(policy),
            limits,
        }))
    }
}

impl Session {
    pub fn tools(&self) -> Vec<Listing> {
        let catalog = self.pipeline.catalog();
        catalog
            .tools
            .iter()
            .filter_map(|tool| self.offer_of(tool).ok())
            .map(Listing::from)
            .collect()
    }

    pub fn tool(&self, name: &str) -> Option<Listing> {
        self.offer(name).ok().map(Listing::from)
    }

    /// The verdict on a tool, or the rule that takes it off the list.
    pub fn explain(&self, tool: &Arc<Tool>) -> Result<Decision, Rule> {
        self.offer_of(tool).map(|offer| self.decide(&offer))
    }

    pub(super) fn offer(&self, name: &str) -> Result<Offer, Outcome> {
        let unknown = |why: &str| {
            let name = text::escape(text::head(name, MAX_NAME_CHARACTERS));
            Outcome::UnknownTool(format!("unknown tool `{name}`{why}; tools/list gives the names"))
        };
        self.offer_of(&self.pipeline.catalog.tool(name).ok_or_else(|| unknown(""))?)
            .map_err(|rule| unknown(&format!(" ({rule})")))
    }

    fn offer_of(&self, tool: &Arc<Tool>) -> Result<Offer, Rule> {
        self.policy.omits(&tool.spec.name).map_or(Ok(()), Err)?;
        let granted = Granted::to(&tool.program.name, &self.policy);
        let has_network = granted.has_network();
        let access = match (granted.access(tool.spec.access), self.policy.read_only()) {
            (_, Some(rule)) if has_network => return Err(rule),
            (Access::Write, Some(_)) if tool.is_shell() => Access::Read,
            (Access::Write, Some(rule)) => return Err(rule),
            (access, _) => access,
        };
        Ok(Offer { tool: tool.clone(), access, has_network })
    }

    pub(super) fn decide(&self, offer: &Offer) -> Decision {
        let name = &offer.tool.spec.name;
        let decision = self.policy.decide(
            name,
            if offer.tool.is_shell() || offer.has_network { Verdict::Ask } else { Verdict::Review },
        );
        let remembered = self.pipeline.remembered.lock();
        let lowered =
            (!remembered.is_empty()).then(|| remembered.get(&self.memory_key(offer))).flatten();
        match lowered.map(|&lowered| lowered.max(decision.floor)) {
            Some(verdict) if verdict < decision.verdict && decision.verdict != Verdict::Deny => {
                Decision {
                    verdict,
                    rule: Rule::new(Layer::Remembered, format!("{name} = {verdict}")),
                    ..decision
                }
            }
            _ => decision,
        }
    }

    pub(super) fn memory_key(&self, offer: &Offer) -> [String; 3] {
        [&self.identity, &offer.tool.spec.name, &offer.tool.program.digest].map(String::clone)
    }
}
