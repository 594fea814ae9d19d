//! Whether Claude Code's allow and deny lists would load a server, and which entry decides.

mod emit;
mod holes;
mod lists;

use std::mem::discriminant;
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::finding::{Finding, Flag};
use super::inventory::{Inventory, Setting};
use super::server::{Origin, Server, Transport};
use super::subject::Subject;
use crate::clients::hosts::{CLAUDE_CODE, MANAGED_MCP, Scope};
use crate::clients::machine::Machine;
use crate::clients::variables::{self, Syntax};
pub use emit::{Allowlist, allowlist};
pub use holes::Hole;
use lists::{Entry, List, Match, Rule};

/// The version whose rules these are.
pub const MODELLED: &str = "Claude Code 2.1.358";

const ALLOWED: &str = "allowedMcpServers";
const DENIED: &str = "deniedMcpServers";
const MANAGED_ONLY: &str = "allowManagedMcpServersOnly";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allowed,
    Blocked,
    Undetermined,
}

#[derive(Debug, Clone, Serialize)]
pub struct Decision {
    pub verdict: Verdict,
    /// Names the entry that decides.
    pub reason: String,
}

pub struct Fleet<'a> {
    machine: &'a Machine,
    inventory: &'a Inventory,
    /// The project whose settings hold for servers that belong to none.
    current: &'a Path,
    /// The managed ones come first.
    lists: Vec<List<'a>>,
    managed_only: bool,
    /// `managed-mcp.json`, if there is one.
    exclusive: Option<&'a Path>,
}

fn is_managed(origin: &Origin) -> bool {
    origin.host.id == CLAUDE_CODE && origin.scope == Scope::Managed
}

impl<'a> Fleet<'a> {
    /// Nothing, if no file has a say in which servers load.
    pub fn new(machine: &'a Machine, inventory: &'a Inventory, current: &'a Path) -> Option<Self> {
        let managed = |name| inventory.settings_for(name, None).filter(|it| is_managed(&it.origin));
        let variable = |name: &str| {
            let set = managed("env").filter_map(|env| env.value[name].as_str()).last();
            set.or_else(|| machine.variable(name))
        };
        let is_list = |setting: &&Setting| {
            // `~/.claude.json` is Claude Code's state, and its lists there count for nothing.
            [ALLOWED, DENIED].contains(&&*setting.name)
                && !setting.origin.path.ends_with(".claude.json")
        };
        let lists = inventory.settings.iter().filter(is_list).map(|it| List::read(it, variable));
        let mut files = inventory.files.iter().filter(|origin| is_managed(origin));
        let any_managed = files.clone().next().is_some();
        let fleet = Self {
            machine,
            inventory,
            current,
            lists: lists.collect(),
            managed_only: managed(MANAGED_ONLY).last().is_some_and(|it| it.value != false),
            exclusive: files.find(|it| it.path.ends_with(MANAGED_MCP.path)).map(|it| &*it.path),
        };
        (any_managed || !fleet.lists.is_empty()).then_some(fleet)
    }

    /// The files that make up the policy.
    pub fn files(&self) -> Vec<&'a Path> {
        let has_list =
            |origin: &Origin| self.lists.iter().any(|it| it.setting.origin.path == origin.path);
        let files = self.inventory.files.iter().filter(|it| is_managed(it) || has_list(it));
        files.map(|origin| &*origin.path).collect()
    }

    /// Nothing, if the lists do not govern this server.
    pub fn decide(&self, server: &Server) -> Option<Decision> {
        let (verdict, reason) = self.weigh(server, &self.identity(server)?);
        let broken = self.inventory.problems.iter().find(|it| is_managed(&it.origin));
        Some(match broken {
            Some(problem) => {
                let file = self.machine.show(&problem.origin.path);
                Decision {
                    verdict: Verdict::Undetermined,
                    reason: format!("{file} cannot be read"),
                }
            }
            None => Decision { verdict, reason },
        })
    }

    /// The rule that would match exactly this server.
    fn identity(&self, server: &Server) -> Option<Rule> {
        let expand = |text: &String| server.expand(text, self.machine, |_, _| true);
        match &server.transport {
            _ if !server.origin.host.governed => None,
            Transport::Stdio(argv) => Some(Rule::Command(argv.iter().map(expand).collect())),
            Transport::Remote(url) => Some(Rule::Url(expand(url))),
            Transport::Elsewhere => None,
        }
    }

    fn weigh(&self, server: &Server, identity: &Rule) -> (Verdict, String) {
        let name = Rule::Name(server.name.clone());
        let provided = is_managed(&server.origin);
        if let Some(file) = self.exclusive.filter(|_| !provided && reads_settings(server)) {
            return (
                Verdict::Blocked,
                format!("only the servers of {} load", self.machine.show(file)),
            );
        }
        let denials = self.lists_for(server, DENIED).flat_map(|list| &list.entries);
        let denial =
            best(denials, |rule| rule.covers(identity, true).max(rule.covers(&name, true)));
        if let Some((Match::Yes, entry)) = denial {
            return (Verdict::Blocked, format!("denied by {}", self.cite(entry)));
        }
        let allowance = if provided { self.weigh_provided(server) } else { None };
        match (allowance.unwrap_or_else(|| self.weigh_allowlists(server, identity, &name)), denial)
        {
            ((Verdict::Allowed, _), Some((_, entry))) => self.undetermined(entry),
            (allowance, _) => allowance,
        }
    }

    /// The verdict on a server that the organisation provides, unless the allowlist has a say.
    fn weigh_provided(&self, server: &Server) -> Option<(Verdict, String)> {
        let mut texts = server.words().iter().chain(server.other.iter().map(|(_, value)| value));
        let has_variables = texts.any(|text| variables::occur_in(text, Syntax::Braces));
        let in_settings = self.exclusive != Some(&server.origin.path);
        if in_settings && (has_variables || matches!(server.transport, Transport::Stdio(_))) {
            return Some((
                Verdict::Blocked,
                "managedMcpServers takes only URLs without variables".into(),
            ));
        }
        (!has_variables).then(|| (Verdict::Allowed, "the organisation provides it".into()))
    }

    fn weigh_allowlists(&self, server: &Server, identity: &Rule, name: &Rule) -> (Verdict, String) {
        let lists: Vec<_> = self.lists_for(server, ALLOWED).collect();
        let Some(first) = lists.first() else {
            return (Verdict::Allowed, "there is no allowlist, and no entry denies it".into());
        };
        let entries = || lists.iter().flat_map(|list| &list.entries);
        // One entry of the server's own kind, and names no longer count for that kind.
        let by_kind =
            entries().any(|entry| discriminant(&entry.expanded) == discriminant(identity));
        match best(entries(), |rule| rule.covers(if by_kind { identity } else { name }, false)) {
            Some((Match::Yes, entry)) => {
                let widens =
                    is_managed(&first.setting.origin) && !is_managed(&entry.setting.origin);
                let remark = if widens { ", which widens the managed allowlist" } else { "" };
                (Verdict::Allowed, format!("allowed by {}{remark}", self.cite(entry)))
            }
            Some((_, entry)) => self.undetermined(entry),
            None => (
                Verdict::Blocked,
                format!("no entry of {ALLOWED} ({}) matches", self.place(first.setting)),
            ),
        }
    }

    fn lists_for<'s>(
        &'s self,
        server: &'s Server,
        name: &'s str,
    ) -> impl Iterator<Item = &'s List<'a>> {
        let project = server.origin.project.as_deref().unwrap_or(self.current);
        self.lists.iter().filter(move |List { setting, .. }| {
            let counts = match setting.origin.project.as_deref() {
                _ if is_managed(&setting.origin) => true,
                _ if !reads_settings(server) || (name == ALLOWED && self.managed_only) => false,
                // A project cannot block a server that the organisation provides.
                Some(theirs) => theirs == project && !is_managed(&server.origin),
                None => true,
            };
            setting.name == name && counts
        })
    }

    fn undetermined(&self, entry: &Entry) -> (Verdict, String) {
        (Verdict::Undetermined, format!("a variable that is not set decides {}", self.cite(entry)))
    }

    fn cite(&self, entry: &Entry) -> String {
        format!("{} ({})", entry.written, self.place(entry.setting))
    }

    fn place(&self, setting: &Setting) -> String {
        format!("{}, line {}", self.machine.show(&setting.origin.path), setting.line)
    }
}

/// Claude Desktop obeys the managed lists, and reads none of Claude Code's other files.
fn reads_settings(server: &Server) -> bool {
    !server.origin.host.managed_lists_only
}

/// The first of the entries that match best, if any may match.
fn best<'e, 'a>(
    entries: impl Iterator<Item = &'e Entry<'a>>,
    judge: impl Fn(&Rule) -> Match,
) -> Option<(Match, &'e Entry<'a>)> {
    let judged = entries.map(|entry| (judge(&entry.expanded), entry));
    judged
        .filter(|(found, _)| *found != Match::No)
        .min_by_key(|(found, _)| std::cmp::Reverse(*found))
}

impl Decision {
    pub fn finding(&self, subject: &Subject) -> Option<Finding> {
        let words = subject.shown_words();
        let entry = emit::entry(&subject.server.transport, &words).unwrap_or(json!({}));
        let fix = if self.reason.contains(ALLOWED) {
            format!("{}, or have {entry} added to {ALLOWED}", subject.removal())
        } else {
            subject.removal()
        };
        match self.verdict {
            Verdict::Allowed => None,
            Verdict::Blocked => Some(Flag::Blocked.with(&self.reason, fix)),
            Verdict::Undetermined => Some(Flag::Unknown.with(
                format!("cannot determine whether the fleet policy loads it: {}", self.reason),
                "mend that and run `toolcell audit` again",
            )),
        }
    }
}
