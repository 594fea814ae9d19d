//! Asks for approval through the client: by a request of the server's own through 2025-11-25, and
//! by an `input_required` result that the client answers in a retry from 2026-07-28.

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::model::{
    CallToolRequestParams, CancelledNotificationParam, ClientCapabilities, ClientResult,
    ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    InputRequest, ProtocolVersion, RequestId,
};
use rmcp::service::{OriginatingRequestId, PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::approval::{Answer, Form, Person, Returned, Route};

/// The form's name in `inputRequests` and `inputResponses`.
const KEY: &str = "approval";

/// How this call can reach a person. [`Live::withdrawn`] must be awaited before the reply.
pub fn route(
    request: &mut CallToolRequestParams,
    context: &RequestContext<RoleServer>,
    revision: &ProtocolVersion,
    capabilities: &ClientCapabilities,
    closing: &CancellationToken,
) -> (Route, Option<Arc<Live>>) {
    let shows_forms = capabilities.elicitation.as_ref().is_some_and(|it| it.supports_form());
    if !shows_forms || *revision < ProtocolVersion::V_2025_06_18 {
        return (Route::NoForms, None);
    }
    if !revision.has_initialize() {
        let response = request.input_responses.as_ref().and_then(|responses| responses.get(KEY));
        let answer = response.map(|it| ElicitResult::deserialize(it).map_or(Answer::No, answer));
        let returned = request.request_state.take().map(|state| Returned { state, answer });
        return (Route::Retry(returned), None);
    }
    let live = Arc::new(Live {
        peer: context.peer.clone(),
        call: context.id.clone(),
        closing: closing.clone(),
        withdrawals: TaskTracker::new(),
    });
    (Route::Live(live.clone()), Some(live))
}

/// The form as an entry of `inputRequests`.
pub fn input_request(form: &Form) -> (String, InputRequest) {
    (KEY.to_owned(), InputRequest::Elicitation(elicitation(form)))
}

/// `approve` is required and has no default, since some hosts accept an empty form by themselves
/// and others fill defaults in.
fn elicitation(form: &Form) -> ElicitRequest {
    let mut fields =
        ElicitationSchema::builder().required_bool_property("approve", |it| it.title("Approve"));
    if let Some(label) = &form.remember {
        fields = fields.bool_property("remember", |it| it.title(label.clone()).with_default(false));
    }
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: form.message.clone(),
        requested_schema: fields.build_unchecked(),
    })
}

fn answer(result: ElicitResult) -> Answer {
    match (result.action, result.content) {
        (ElicitationAction::Accept, Some(fields)) if fields["approve"] == true => {
            Answer::Yes { remember: fields["remember"] == true }
        }
        _ => Answer::No,
    }
}

/// The person behind a client that takes requests.
pub struct Live {
    peer: Peer<RoleServer>,
    call: RequestId,
    closing: CancellationToken,
    withdrawals: TaskTracker,
}

impl Live {
    /// Waits until the client has been told of every form that is no longer wanted.
    pub async fn withdrawn(&self) {
        self.withdrawals.close();
        self.withdrawals.wait().await;
    }
}

#[async_trait]
impl Person for Live {
    async fn ask(&self, form: &Form) -> Answer {
        if self.closing.is_cancelled() {
            return Answer::No;
        }
        let mut request = elicitation(form);
        // Over HTTP this puts the form on the call's own stream.
        request.extensions.insert(OriginatingRequestId(self.call.clone()));
        let options = PeerRequestOptions::no_options();
        let Ok(sent) = self.peer.send_cancellable_request(request.into(), options).await else {
            return Answer::No;
        };
        let mut open = OpenForm { live: self, id: Some(sent.id.clone()) };
        let response = tokio::select! {
            biased;
            response = sent.await_response() => response,
            () = self.closing.cancelled() => return Answer::No,
        };
        open.id = None;
        match response {
            Ok(ClientResult::ElicitResult(result)) => answer(result),
            _ => Answer::No,
        }
    }
}

/// Takes a form off the client's screen if nobody waits for its answer any more.
struct OpenForm<'a> {
    live: &'a Live,
    id: Option<RequestId>,
}

impl Drop for OpenForm<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.live.peer.clone();
            let notice = CancelledNotificationParam::new(Some(id), Some("no longer needed".into()));
            self.live
                .withdrawals
                .spawn_on(async move { peer.notify_cancelled(notice).await }, &runtime);
        }
    }
}
