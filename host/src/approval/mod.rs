//! Pending requests, and the ways to answer them: a form, a terminal, the variable, or nobody.

mod desk;
mod held;
mod prompt;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use desk::{Desk, Key};
pub use held::Held;
pub use prompt::Subject;

use crate::refusal::{Refusal, Word};
use crate::sandbox::{Ran, off_thread};

/// How long a request, its staged changes and an approval of it are good for.
pub const LIFETIME: Duration = Duration::from_secs(600);
/// How often a waiting call or terminal looks for the other.
pub const POLL: Duration = Duration::from_millis(25);
/// How the log names the routes that a person answers by.
const BY_FORM: &str = "elicitation";
pub const BY_TERMINAL: &str = "terminal";
/// Forms that were sent and not yet returned. A client that never returns them must not grow the server.
const MAX_STATES: usize = 1024;

#[derive(Debug, Clone)]
pub struct Form {
    /// The request, on the desk.
    pub key: Key,
    pub message: String,
    /// The label of the `remember` field, if there is room to lower the verdict.
    pub remember: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes { remember: bool },
    No,
}

#[async_trait::async_trait]
pub trait Person: Send + Sync {
    /// The future is dropped if another route answers first, or at the timeout.
    async fn ask(&self, form: &Form) -> Answer;

    /// How the log names this route.
    fn route(&self) -> &'static str {
        BY_FORM
    }
}

/// How the caller can show a form.
#[derive(Clone)]
pub enum Route {
    NoForms,
    Live(Arc<dyn Person>),
    /// The call returns the form, and comes again with the answer.
    Retry(Option<Returned>),
}

#[derive(Debug, Clone)]
pub struct Returned {
    pub state: String,
    pub answer: Option<Answer>,
}

#[derive(Debug, Clone, Copy)]
pub struct Approval {
    pub route: &'static str,
    pub remember: bool,
}

#[derive(Debug)]
pub enum NotApproved {
    /// The request stays open for the terminal.
    Unanswered(Refusal),
    /// The request is over.
    Refused(Refusal),
    Question {
        form: Form,
        state: String,
    },
    /// The state is forged, used, expired, or for another call.
    UnknownState,
}

/// What is asked: to run a call, or to commit what it has staged.
#[derive(Clone)]
pub struct Request {
    pub subject: Arc<Subject>,
    pub ran: Option<Arc<Ran>>,
    pub remember: Option<String>,
    pub patience: Duration,
}

impl Request {
    /// Names the call and the exact changes, so an approval fits nothing else.
    pub fn key(&self) -> Key {
        let changes = self.ran.as_ref().and_then(|ran| ran.changes.as_ref());
        Key::of(&(self.subject.key(), changes.map(|changes| &changes.list)))
    }
}

pub struct Approvals {
    desk: Desk,
    /// `MCP_APPROVE=1`, where policy honours it.
    pub approves_all: bool,
    /// Each form that is out with a client, by its single-use state.
    states: Mutex<HashMap<String, (Key, Instant)>>,
    pub held: Held,
}

impl Approvals {
    pub fn new(desk: Desk, approves_all: bool) -> Self {
        Self { desk, approves_all, states: Mutex::default(), held: Held::default() }
    }

    /// Refuses a state that this server never gave out, before anything runs.
    pub fn check_state(&self, route: &Route) -> Result<(), NotApproved> {
        match route {
            Route::Retry(Some(returned)) if !self.states.lock().contains_key(&returned.state) => {
                Err(NotApproved::UnknownState)
            }
            _ => Ok(()),
        }
    }

    /// Whether this call brings an answer to `request`, or will find one waiting.
    pub fn is_answered(&self, request: &Request, route: &Route) -> bool {
        matches!(route, Route::Retry(Some(_))) || self.desk.has_answer(&request.key())
    }

    pub async fn obtain(
        &self,
        request: &Request,
        route: &mut Route,
    ) -> Result<Approval, NotApproved> {
        if self.approves_all {
            return Ok(Approval { route: "MCP_APPROVE", remember: false });
        }
        let key = request.key();
        let returned = if let Route::Retry(returned) = route { returned.take() } else { None };
        let returned = returned.map(|returned| self.redeem(returned, &key)).transpose()?.flatten();
        if let Some(approved) = self.desk.take_answer(&key) {
            return terminal_said(approved);
        }
        if let Some(answer) = returned {
            return self.form_said(answer, BY_FORM, &key);
        }

        let (desk, posted) = (self.desk.clone(), request.clone());
        let form =
            off_thread(move || prompt::post(&desk, &posted)).await.map_err(NotApproved::Refused)?;
        let person = match route {
            Route::Live(person) => Some(person.clone()),
            Route::NoForms if self.desk.is_watched() => None,
            Route::NoForms => {
                return Err(self.unanswered(
                    "this needs the user's approval, and this client shows no form",
                    &key,
                ));
            }
            Route::Retry(_) => return Err(NotApproved::Question { form, state: self.issue(key) }),
        };
        let by_form = async {
            let Some(person) = person else { return std::future::pending().await };
            (person.ask(&form).await, person.route())
        };
        // A cancelled call takes its request with it.
        let withdraw = self.desk.withdraw_on_drop(key);
        let outcome = tokio::select! {
            (answer, route) = by_form => match self.desk.take_answer(&key) {
                Some(approved) => terminal_said(approved),
                None => self.form_said(answer, route, &key),
            },
            approved = self.desk.answer_to(&key) => terminal_said(approved),
            () = tokio::time::sleep(request.patience) => {
                Err(self.unanswered(&format!("nobody answered within {} s", request.patience.as_secs()), &key))
            }
        };
        withdraw.disarm();
        outcome
    }

    fn form_said(
        &self,
        answer: Answer,
        route: &'static str,
        key: &Key,
    ) -> Result<Approval, NotApproved> {
        match answer {
            Answer::Yes { remember } => {
                self.desk.withdraw(key);
                Ok(Approval { route, remember })
            }
            Answer::No if route == BY_TERMINAL => {
                self.desk.withdraw(key);
                terminal_said(false)
            }
            // Some clients decline without showing the form, so this does not say that a person did.
            Answer::No => Err(self.unanswered(
                "the client did not approve this, and may not have shown the form",
                key,
            )),
        }
    }

    fn unanswered(&self, why: &str, key: &Key) -> NotApproved {
        let next = if self.desk.is_posted(key) {
            format!(
                "To allow it, the user runs `toolcell approve {}` in a terminal within {} minutes; then repeat this call unchanged.",
                key.id(),
                LIFETIME.as_secs() / 60
            )
        } else {
            format!(
                "The request could not be kept for `toolcell approve`: tell the user that {} is not writable.",
                self.desk.folder().display()
            )
        };
        NotApproved::Unanswered(
            Word::Unapproved.because(format!("{why}. Nothing was changed. {next}")),
        )
    }

    fn issue(&self, key: Key) -> String {
        let (state, mut states) = (crate::random_id::<16>(), self.states.lock());
        if states.len() >= MAX_STATES {
            let oldest = states.values().map(|(_, issued)| *issued).min();
            states.retain(|_, (_, issued)| Some(*issued) != oldest);
        }
        states.insert(state.clone(), (key, Instant::now()));
        state
    }

    fn redeem(&self, returned: Returned, key: &Key) -> Result<Option<Answer>, NotApproved> {
        let mut states = self.states.lock();
        // Someone else's state is left for its owner.
        if states
            .get(&returned.state)
            .is_some_and(|(asked, issued)| asked == key && issued.elapsed() < LIFETIME)
        {
            states.remove(&returned.state);
            return Ok(returned.answer);
        }
        Err(NotApproved::UnknownState)
    }
}

fn terminal_said(approved: bool) -> Result<Approval, NotApproved> {
    if approved {
        return Ok(Approval { route: BY_TERMINAL, remember: false });
    }
    let reason = "the user refused this in the terminal. Nothing was changed. Ask them what they want instead.";
    Err(NotApproved::Refused(Word::Unapproved.because(reason)))
}
