//! Finds the MCP servers that the user's hosts would start, and what is unsafe about each.
//!
//! It starts none of them and writes nothing.

mod address;
mod checks;
mod discover;
mod finding;
mod fleet;
mod inventory;
mod lookalike;
mod registry;
mod report;
mod server;
mod subject;

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::hosts::{ANY_FILE, ANY_HOST};
use super::machine::Machine;
use super::shown::Shown;
pub use fleet::Allowlist;
use fleet::Fleet;
pub use report::Report;
use report::{Policy, Row, Unread};
use subject::Subject;

/// Every path is absolute.
pub struct Options {
    /// Besides those that `~/.claude.json` names. The first stands for the current project.
    pub projects: Vec<PathBuf>,
    /// The one file whose servers to audit.
    pub config: Option<PathBuf>,
    /// The fleet policy, in place of the machine's own.
    pub managed: Option<PathBuf>,
    pub offline: bool,
    pub shown: Shown,
}

/// The report, and an allowlist of the servers that it finds clean.
pub fn audit(machine: &Machine, options: &Options) -> Result<(Report, Allowlist)> {
    let current = options.projects.first().context("there is no folder to audit")?;
    let inventory = discover::discover(machine, options);
    let servers = &inventory.servers;
    let subjects: Vec<_> =
        servers.iter().map(|it| Subject::new(it, machine, current, options.shown)).collect();
    let fleet = Fleet::new(machine, &inventory, current);
    let from_registries = if options.offline {
        vec![Vec::new(); subjects.len()]
    } else {
        registry::check(&subjects, machine)?
    };

    let rows = subjects.iter().zip(from_registries).map(|(subject, mut findings)| {
        let decision = fleet.as_ref().and_then(|fleet| fleet.decide(subject.server));
        findings.extend(checks::all(subject, &inventory));
        findings.extend(decision.as_ref().and_then(|decision| decision.finding(subject)));
        Row::new(subject, findings, decision)
    });
    let policy = fleet.as_ref().map(|fleet| Policy {
        models: fleet::MODELLED,
        files: fleet.files().into_iter().map(PathBuf::from).collect(),
        holes: fleet.holes(&subjects),
    });
    let unreadable = inventory
        .problems
        .iter()
        .map(|it| Unread { file: it.origin.path.clone(), why: it.why.clone() });

    let mut report = Report::new(rows.collect(), policy, unreadable.collect(), options.offline);
    report.mask_recurring(servers)?;
    let allowlist = fleet::allowlist(servers, &report.servers);
    Ok((report, allowlist))
}

/// The masked command or address of each server in a configuration, whose `name` gives its format.
/// It reads no file, so that it can be fuzzed.
pub fn servers_in(name: &str, text: &str) -> Vec<Vec<String>> {
    let origin =
        server::Origin { host: &ANY_HOST, path: name.into(), scope: ANY_FILE.scope, project: None };
    let mut inventory = inventory::Inventory::default();
    inventory.add(origin, &ANY_FILE, Ok(text));
    inventory.servers.iter().map(|server| super::secrets::mask_argv(server.words())).collect()
}
