//! The outcome of an audit. It holds no secret, so no format can print one.

mod sarif;
mod table;

use std::path::PathBuf;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Serialize;

use super::finding::{Finding, Flag};
use super::fleet::{Decision, Hole};
use super::server::{Server, Transport};
use super::subject::Subject;
use crate::clients::document::Unreadable;
use crate::clients::secrets;
use crate::text;

/// Of the JSON form.
const VERSION: u32 = 1;
/// Bytes in the shortest credential that is masked wherever it recurs. A shorter one may be a
/// common word, and masking that everywhere would spell it out.
const SHORTEST_RECURRING: usize = 12;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    pub servers: Vec<Row>,
    policy: Option<Policy>,
    pub unreadable: Vec<Unread>,
    /// Whether no registry was asked.
    offline: bool,
    summary: Summary,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    host: &'static str,
    #[serde(skip)]
    host_name: &'static str,
    pub file: PathBuf,
    line: usize,
    scope: &'static str,
    project: Option<PathBuf>,
    command: Option<Vec<String>>,
    url: Option<String>,
    disabled: bool,
    flags: Vec<Flag>,
    findings: Vec<Finding>,
    policy: Option<Decision>,
}

#[derive(Serialize)]
pub struct Policy {
    pub models: &'static str,
    pub files: Vec<PathBuf>,
    pub holes: Vec<Hole>,
}

#[derive(Serialize)]
pub struct Unread {
    pub file: PathBuf,
    #[serde(flatten)]
    pub why: Unreadable,
}

#[derive(Serialize)]
struct Summary {
    servers: usize,
    stdio: usize,
    with_findings: usize,
    policy_holes: usize,
    unreadable_files: usize,
}

impl Row {
    pub fn new(subject: &Subject, mut findings: Vec<Finding>, policy: Option<Decision>) -> Self {
        findings.sort();
        findings.dedup();
        let mut flags: Vec<_> = findings.iter().map(|finding| finding.flag).collect();
        flags.dedup();
        let (server, words) = (subject.server, subject.shown_words());
        let origin = &server.origin;
        Self {
            name: server.name.clone(),
            host: origin.host.id,
            host_name: origin.host.name,
            file: origin.path.clone(),
            line: server.line,
            scope: origin.scope.name(),
            project: origin.project.clone(),
            url: words
                .first()
                .filter(|_| matches!(server.transport, Transport::Remote(_)))
                .cloned(),
            command: matches!(server.transport, Transport::Stdio(_)).then_some(words),
            disabled: server.is_disabled(),
            flags,
            findings,
            policy,
        }
    }

    pub fn has_finding(&self) -> bool {
        self.flags.iter().any(|&flag| flag != Flag::Stdio)
    }

    pub fn flag_line(&self) -> String {
        self.flags.iter().map(Flag::to_string).collect::<Vec<_>>().join(" ")
    }

    /// The command or the address, masked.
    pub fn words(&self) -> &[String] {
        self.command.as_deref().unwrap_or(self.url.as_slice())
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let words = self.command.iter_mut().flatten().chain(&mut self.url);
        let reason = self.policy.iter_mut().map(|decision| &mut decision.reason);
        words.chain([&mut self.name]).chain(reason).chain(self.findings.iter_mut().flat_map(texts))
    }
}

fn texts(finding: &mut Finding) -> impl Iterator<Item = &mut String> {
    finding.fix.iter_mut().chain([&mut finding.message])
}

impl Report {
    pub fn new(
        servers: Vec<Row>,
        policy: Option<Policy>,
        unreadable: Vec<Unread>,
        offline: bool,
    ) -> Self {
        let files: std::collections::HashSet<_> = unreadable.iter().map(|it| &it.file).collect();
        let summary = Summary {
            servers: servers.len(),
            stdio: servers.iter().filter(|row| row.command.is_some()).count(),
            with_findings: servers.iter().filter(|row| row.has_finding()).count(),
            policy_holes: policy.as_ref().map_or(0, |policy| policy.holes.len()),
            unreadable_files: files.len(),
        };
        Self { version: VERSION, servers, policy, unreadable, offline, summary }
    }

    /// Masks each credential that was recognised in one place, in the places where it was not.
    pub fn mask_recurring(&mut self, servers: &[Server]) -> anyhow::Result<()> {
        let secrets = servers.iter().flat_map(Server::secrets).filter(|(.., secret)| secret.sure);
        let values = secrets.map(|(_, text, secret)| &text[secret.range]);
        let values = values.filter(|value| value.len() >= SHORTEST_RECURRING);
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values)?;
        let holes = self.policy.iter_mut().flat_map(|policy| &mut policy.holes);
        let holes = holes.flat_map(|hole| texts(&mut hole.finding));
        for text in self.servers.iter_mut().flat_map(Row::texts).chain(holes) {
            let found = finder
                .find_iter(text.as_str())
                .map(|it| secrets::Secret { range: it.range(), sure: true });
            *text = secrets::mask(text, found.collect());
        }
        Ok(())
    }

    pub fn has_findings(&self) -> bool {
        self.summary.with_findings + self.summary.policy_holes > 0
    }

    fn count_line(&self) -> String {
        let Summary { servers, stdio, with_findings, policy_holes, unreadable_files } =
            self.summary;
        let mut parts = Vec::new();
        // "0 servers" would read as a clean result.
        if servers > 0 || unreadable_files == 0 {
            let servers = text::count(servers, "server");
            parts.push(format!(
                "{servers}, {stdio} stdio, {with_findings} with a finding beyond STDIO"
            ));
        }
        if policy_holes > 0 {
            parts.push(format!("{} in the policy", text::count(policy_holes, "hole")));
        }
        if unreadable_files > 0 {
            let files = text::count(unreadable_files, "file");
            parts.push(format!("{files} could not be read in full, so the audit is incomplete"));
        }
        parts.join("; ")
    }
}

impl std::fmt::Display for Unread {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "cannot read {}: {}", self.file.display(), self.why)
    }
}
