//! Step 6: the call's line in the log, gathered as the call goes and written however it ends.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Call, Outcome, Session};
use crate::log::{Entry, Event, Log};
use crate::policy::Decision;
use crate::text::{count, head};
use crate::workspace::{Change, Changes, Workspace};

/// A line stays a line whatever a client sends. The history has every path of a commit.
const MAX_LISTED: usize = 1000;
const MAX_NAME_CHARACTERS: usize = 512;

#[derive(Clone)]
pub(super) struct Record(Arc<Line>);

struct Line {
    log: Arc<Log>,
    secrets: Arc<[String]>,
    started: Instant,
    entry: Mutex<Entry>,
}

fn short(name: &str) -> String {
    head(name, MAX_NAME_CHARACTERS).to_owned()
}

impl Record {
    /// A secret is masked before the name is cut, or its start could stay.
    fn list(&self, names: &mut Vec<String>, name: &str) {
        if names.len() < MAX_LISTED {
            let mask = |name: String, secret: &String| name.replace(secret, "[granted]");
            names.push(short(&self.0.secrets.iter().fold(name.to_owned(), mask)));
        }
    }

    pub fn begin(session: &Session, call: &Call) -> Self {
        let entry = Entry {
            identity: Some(session.identity.clone()),
            client: Some(short(&call.client)),
            workspace: session.workspace.roots().next().map(str::to_owned),
            ..Entry::new(Event::Call, short(&call.tool), "cancelled")
        };
        Self(Arc::new(Line {
            log: session.pipeline.log.clone(),
            secrets: session.pipeline.secrets.clone(),
            started: Instant::now(),
            entry: entry.into(),
        }))
    }

    pub fn decided(&self, decision: &Decision) {
        let mut entry = self.0.entry.lock();
        (entry.verdict, entry.rule) = (Some(decision.verdict), Some(decision.rule.clone()));
    }

    pub fn names(&self, path: &str) {
        self.list(&mut self.0.entry.lock().paths, path);
    }

    pub fn runs(&self, program: &str) {
        self.list(&mut self.0.entry.lock().programs, program);
    }

    pub fn approved(&self, route: &str) {
        self.0.entry.lock().route = Some(route.to_owned());
    }

    pub fn committed(&self, id: &str, changes: &Changes, workspace: &Workspace) {
        let mut entry = self.0.entry.lock();
        let mut paths: Vec<_> = changes
            .list
            .iter()
            .flat_map(Change::sides)
            .map(|side| workspace.display(&side.path))
            .collect();
        paths.sort_unstable();
        paths.dedup();
        paths.iter().for_each(|path| self.list(&mut entry.changed, path));
        entry.detail =
            (paths.len() > MAX_LISTED).then(|| format!("{} in all", count(paths.len(), "path")));
        entry.commit = Some(id.to_owned());
    }

    pub fn end(self, outcome: &Outcome) {
        let mut entry = self.0.entry.lock();
        let word = match outcome {
            Outcome::Reply(_) => "ok",
            Outcome::Question { .. } => "asked",
            Outcome::UnknownTool(_) => "unknown-tool",
            Outcome::UnknownState(_) => "unknown-state",
            Outcome::Refused(refusal) => {
                entry.rule = refusal.rule.clone().or(entry.rule.take());
                refusal.word.as_str()
            }
        };
        word.clone_into(&mut entry.outcome);
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let entry = self.entry.get_mut();
        entry.micros = self.started.elapsed().as_micros().try_into().ok();
        self.log.record(entry);
    }
}
