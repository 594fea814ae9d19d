//! Steps 3 to 5: run, ask and commit.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, mpsc};

use super::record::Record;
use super::session::{Offer, Session};
use super::{Outcome, Progress};
use crate::approval::{NotApproved, Request, Route, Subject};
use crate::catalog::grant::Granted;
use crate::policy::{Layer, Rule, Verdict};
use crate::refusal::Refusal;
use crate::sandbox::{Access, Ledger, Powers, Ran, Shell, off_thread, off_thread_in_two};
use crate::workspace::{self, Author, Changes, View};

pub(super) type Turn = Option<OwnedMutexGuard<()>>;

impl Session {
    pub(super) fn view(&self, offer: &Offer) -> View {
        let access = match (offer.access, self.policy.read_only()) {
            (Access::Write, _) => workspace::Access::Write,
            (_, rule) => workspace::Access::Read(
                rule.unwrap_or_else(|| Rule::new(Layer::Sandbox, "the tool's declared access")),
            ),
        };
        let view = View::new(self.workspace.clone(), access);
        if offer.tool.is_shell() { view.with_scratch() } else { view }
    }

    /// All that a tool gets.
    fn powers(
        &self,
        offer: &Offer,
        view: View,
        progress: Option<mpsc::Sender<Progress>>,
    ) -> Powers {
        let (tool, pipeline, has_workspace) =
            (&offer.tool, &self.pipeline, offer.access != Access::None);
        let granted = Granted::to(&tool.program.name, &self.policy);
        let ledger = || match pipeline.for_owner {
            true => Ledger::Owner,
            false => {
                Ledger::Client { identity: self.identity.clone(), made: pipeline.made.clone() }
            }
        };
        Powers {
            view: has_workspace.then(|| view.into()),
            roots: self
                .workspace
                .roots()
                .filter(|_| has_workspace || tool.program.is_built_in())
                .map(str::to_owned)
                .collect(),
            env: granted.variables(),
            network: granted.network(),
            shell: tool.is_shell().then(|| Shell {
                commands: pipeline.catalog().commands.clone(),
                policy: self.policy.clone(),
            }),
            history: tool.uses_history().then(ledger),
            progress,
        }
    }

    pub(super) async fn turn_to_write(&self, offer: &Offer) -> Turn {
        if offer.access == Access::Write {
            Some(self.pipeline.writers.clone().lock_owned().await)
        } else {
            None
        }
    }

    /// The changes that this same call staged earlier, unless nobody has approved them and the disk has moved on.
    pub(super) async fn resume(
        &self,
        offer: &Offer,
        subject: &Arc<Subject>,
        route: &Route,
    ) -> Option<Arc<Ran>> {
        let approvals = &self.pipeline.approvals;
        let ran = (offer.access == Access::Write).then(|| approvals.held.take(subject))??;
        if approvals.is_answered(&self.request(subject, Some(&ran), None), route) {
            return Some(ran);
        }
        off_thread(move || ran.changes.as_ref().is_some_and(Changes::are_current).then_some(ran))
            .await
    }

    pub(super) async fn run(
        &self,
        offer: &Offer,
        subject: &Subject,
        view: View,
        progress: Option<mpsc::Sender<Progress>>,
    ) -> Result<Arc<Ran>, Refusal> {
        let _cell = self.pipeline.cells.acquire().await;
        let (program, arguments) = (offer.tool.program.clone(), subject.arguments.to_string());
        let ran = self
            .pipeline
            .sandbox
            .run(
                program,
                subject.tool.clone(),
                arguments,
                self.powers(offer, view, progress),
                self.limits,
            )
            .await?;
        super::reply::check_size(&ran.reply, &self.limits)?;
        Ok(Arc::new(ran))
    }

    fn request(
        &self,
        subject: &Arc<Subject>,
        ran: Option<&Arc<Ran>>,
        remember: Option<String>,
    ) -> Request {
        Request {
            subject: subject.clone(),
            ran: ran.cloned(),
            remember,
            patience: Duration::from_secs(self.limits.approval_seconds),
        }
    }

    /// Asks to run the call or, given what it `ran` to, to commit that.
    pub(super) async fn ask(
        &self,
        offer: &Offer,
        subject: &Arc<Subject>,
        ran: Option<&Arc<Ran>>,
        route: &mut Route,
        record: &Record,
    ) -> Result<(), Outcome> {
        let (decision, tool, approvals) =
            (self.decide(offer), &subject.tool, &self.pipeline.approvals);
        let (lower, label) = match decision.verdict {
            Verdict::Ask => (
                Verdict::Review,
                format!("Until the server exits, ask about {tool} only when it changes files"),
            ),
            _ => (
                Verdict::Allow,
                format!("Until the server exits, let {tool} change files without asking"),
            ),
        };
        let can_lower = lower >= decision.floor;
        match approvals.obtain(&self.request(subject, ran, can_lower.then_some(label)), route).await
        {
            Ok(approval) => {
                record.approved(approval.route);
                if approval.remember && can_lower {
                    self.pipeline.remembered.lock().insert(self.memory_key(offer), lower);
                }
                Ok(())
            }
            Err(not_approved) => {
                if let Some(ran) = ran.filter(|_| !matches!(not_approved, NotApproved::Refused(_)))
                {
                    approvals.held.keep(subject, ran.clone());
                }
                Err(not_approved.into())
            }
        }
    }

    /// A commit that has begun ends, holds its turn and is logged, even if the call is cancelled meanwhile.
    pub(super) async fn commit(
        &self,
        subject: &Subject,
        ran: &Arc<Ran>,
        turn: Turn,
        record: &Record,
    ) -> Result<(), Refusal> {
        let author = Author { identity: subject.identity.clone(), tool: subject.tool.clone() };
        let (ran, record, workspace, made) =
            (ran.clone(), record.clone(), self.workspace.clone(), self.pipeline.made.clone());
        // The user's own commands commit once and exit.
        let next_in = (!self.pipeline.for_owner).then(|| workspace.clone());
        let commit = move || {
            let (_turn, Some(changes)) = (turn, &ran.changes) else { return Ok(None) };
            let committed = changes.commit(author)?;
            record.committed(&committed.id, changes, &workspace);
            made.lock().insert(committed.id.clone());
            Ok(Some(committed))
        };
        off_thread_in_two(move || {
            let committed: Result<_, Refusal> = commit();
            (committed.as_ref().map(drop).map_err(Refusal::clone), move || {
                if let (Ok(Some(_)), Some(workspace)) = (&committed, next_in) {
                    workspace.prepare_to_commit();
                }
            })
        })
        .await
    }
}
