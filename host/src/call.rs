//! The life of a call. Every tool, by every way in, goes through [`Session::call`].

mod hook;
mod pipeline;
mod record;
mod reply;
mod session;
mod steps;

use serde_json::{Map, Value};

pub use crate::sandbox::{BlobResource, Content, Media, Progress, Reply, TextResource};
pub use pipeline::{Pipeline, Settings};
pub use session::{Caller, Listing, Session};

use crate::approval::{Form, NotApproved, Route};
use crate::policy::Verdict;
use crate::refusal::Refusal;
use crate::sandbox::Access;
use record::Record;

pub struct Call {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// The client's name for itself, for the log.
    pub client: String,
    pub route: Route,
    pub progress: Option<tokio::sync::mpsc::Sender<Progress>>,
}

#[derive(Debug)]
pub enum Outcome {
    Reply(Reply),
    Refused(Refusal),
    UnknownTool(String),
    /// The call came with a state that is not good for it.
    UnknownState(String),
    /// The client is to show the form, and call again with the answer and the state.
    Question {
        form: Form,
        state: String,
    },
}

impl Session {
    /// Dropping the future cancels the call: its cell stops, and nothing is committed that was not already.
    pub async fn call(&self, call: Call) -> Outcome {
        // 6. One log line, whatever the outcome: it is written when `record` is dropped.
        let record = Record::begin(self, &call);
        let outcome = self.steps(call, &record).await.map_or_else(|ended| ended, Outcome::Reply);
        record.end(&outcome);
        reply::within_limit(outcome, &self.limits)
    }

    async fn steps(
        &self,
        Call { tool, arguments, mut route, progress, .. }: Call,
        record: &Record,
    ) -> Result<Reply, Outcome> {
        // 1. Validate.
        let offer = self.offer(&tool)?;
        let arguments = offer.tool.validate(arguments)?;
        self.pipeline.approvals.check_state(&route)?;

        // 2. The hook, before any tool code runs.
        let view = self.view(&offer);
        let (subject, verdict) = self.hook(&offer, &view, arguments, record)?;
        if offer.access == Access::Write || verdict == Verdict::Ask {
            view.let_go();
        }
        let turn = self.turn_to_write(&offer).await;

        // 3. Run in a fresh cell on a private view, unless this call has run and waits for an answer.
        let ran = match self.resume(&offer, &subject, &route).await {
            Some(ran) => ran,
            None => {
                if verdict == Verdict::Ask {
                    self.ask(&offer, &subject, None, &mut route, record).await?;
                }
                self.run(&offer, &subject, view, progress).await?
            }
        };

        if ran.changes.is_some() {
            // 4. Review the changes.
            if verdict != Verdict::Allow {
                self.ask(&offer, &subject, Some(&ran), &mut route, record).await?;
            }
            // 5. Commit all of them or none.
            self.commit(&subject, &ran, turn, record).await?;
        }
        Ok(reply::finish(ran, &self.workspace, &self.limits))
    }
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<NotApproved> for Outcome {
    fn from(not_approved: NotApproved) -> Self {
        match not_approved {
            NotApproved::Unanswered(refusal) | NotApproved::Refused(refusal) => Self::Refused(refusal),
            NotApproved::Question { form, state } => Self::Question { form, state },
            NotApproved::UnknownState => Self::UnknownState(
                "that requestState is unknown, used, expired or for another call; nothing was changed. Call again without it".to_owned(),
            ),
        }
    }
}
