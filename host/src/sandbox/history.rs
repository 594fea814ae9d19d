//! `toolcell:tool/history`: what the caller has committed, for the built-in history tools.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use wasmtime::component::{HasSelf, Linker};

use super::cell::{Cell, not_granted};
use super::thread::leave_protocol_thread;
use crate::workspace::{Commit, Workspace};
use bindings::toolcell::tool::history;

mod bindings {
    bindings!({
        world: "historian",
        imports: { default: async | trappable },
    });
}

/// The tool pages through a diff that it holds whole.
const MAX_DIFF_BYTES: usize = 64 << 20;

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    history::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

/// Which commits are the caller's to see and undo.
#[derive(Debug, Clone)]
pub enum Ledger {
    /// A client's: those of its identity. It is told only of those that this server `made`.
    Client { identity: String, made: Arc<Mutex<HashSet<String>>> },
    /// The user at their own terminal: all.
    Owner,
}

impl Ledger {
    /// Oldest first.
    fn commits(
        &self,
        workspace: &Workspace,
        ids: Option<&[String]>,
    ) -> Result<Vec<Commit>, String> {
        let named: Option<HashSet<&str>> = ids.map(|ids| ids.iter().map(String::as_str).collect());
        let wanted = |id: &str| match (&named, self) {
            (Some(named), _) => named.contains(id),
            (None, Self::Client { made, .. }) => made.lock().contains(id),
            (None, Self::Owner) => true,
        };
        let is_callers = |commit: &Commit| !matches!(self, Self::Client { identity, .. } if *identity != commit.identity);
        let found = workspace
            .commits(wanted)
            .map_err(|error| format!("cannot read the history: {error}"))?;
        let mut commits: Vec<_> = found.filter(is_callers).collect();
        commits.reverse();
        let found: HashSet<&str> = commits.iter().map(|commit| commit.id.as_str()).collect();
        match ids.into_iter().flatten().find(|id| !found.contains(id.as_str())) {
            Some(id) => Err(format!(
                "you have no commit {id} in this workspace; show_changes lists the ids"
            )),
            None => Ok(commits),
        }
    }
}

impl Cell {
    async fn read_history(
        &mut self,
        ids: Option<&[String]>,
    ) -> wasmtime::Result<(Arc<Workspace>, Result<Vec<Commit>, String>)> {
        leave_protocol_thread().await;
        let ledger =
            self.scope.powers.history.as_ref().ok_or_else(|| not_granted("the history"))?;
        let workspace = self.view()?.workspace().clone();
        let commits = ledger.commits(&workspace, ids);
        Ok((workspace, commits))
    }

    fn place(&self, path: Option<String>) -> wasmtime::Result<Option<String>> {
        path.map(|path| Ok(self.view()?.check_argument(&self.absolute(&path))?)).transpose()
    }
}

impl history::Host for Cell {
    async fn commits(
        &mut self,
        under: Option<String>,
    ) -> wasmtime::Result<Result<Vec<history::Commit>, String>> {
        let ((workspace, commits), under) = (self.read_history(None).await?, self.place(under)?);
        let listed = |commit: Commit| history::Commit {
            changes: workspace
                .shown(&commit, under.as_deref())
                .map(|change| workspace.headline(change))
                .collect(),
            time: format!("{:.0}", commit.time),
            id: commit.id,
            tool: commit.tool,
            undoes: commit.undoes,
        };
        Ok(commits.map(|commits| commits.into_iter().map(listed).collect()))
    }

    async fn diff(
        &mut self,
        ids: Vec<String>,
        under: Option<String>,
    ) -> wasmtime::Result<Result<String, String>> {
        let ((workspace, commits), under) =
            (self.read_history(Some(&ids)).await?, self.place(under)?);
        Ok(commits.and_then(|commits| {
            let mut text = String::new();
            for described in workspace.net_changes(&commits, under.as_deref()) {
                let described =
                    described.map_err(|fault| format!("cannot read the history: {fault}"))?;
                text.extend([&described.summary, "\n", &described.diff]);
                if text.len() > MAX_DIFF_BYTES {
                    return Err(
                        "the diff is too large to show at once; give a path or an id".to_owned()
                    );
                }
            }
            Ok(text)
        }))
    }

    async fn undo(&mut self, ids: Vec<String>) -> wasmtime::Result<Result<(), String>> {
        let commits = match self.read_history(Some(&ids)).await?.1 {
            Ok(commits) => commits,
            Err(unknown) => return Ok(Err(unknown)),
        };
        for commit in commits.iter().rev() {
            self.view()?.revert(commit)?;
        }
        Ok(Ok(()))
    }
}
