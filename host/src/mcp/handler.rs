//! Answers MCP requests, whatever carries them, by handing each call to the pipeline.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ErrorData, Implementation, InitializeRequestParams,
    InitializeResult, InputRequest, InputRequiredResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{Peer, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::progress::Reporter;
use super::roots::{Roots, Workspace};
use super::{forms, wire};
use crate::call::{Call, Listing, Outcome, Pipeline, Session};
use crate::identity::Turns;
use crate::refusal::Word;

/// What all of one identity's connections share.
pub struct Shared {
    pub pipeline: Arc<Pipeline>,
    pub workspace: Workspace,
    /// Absent where there is only one identity.
    pub turns: Option<Turns>,
    /// Fires when the client can no longer answer: its input has ended, or the server is stopping.
    pub closing: CancellationToken,
}

/// Fires when the HTTP request that carries a call is gone, and the reply with it.
#[derive(Clone)]
pub struct Abandoned(pub CancellationToken);

pub struct Handler {
    shared: Arc<Shared>,
    announcer: OnceLock<AbortOnDropHandle<()>>,
}

type Context = RequestContext<RoleServer>;

impl Handler {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, announcer: OnceLock::new() }
    }

    async fn call(
        &self,
        mut request: CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let Shared { workspace, closing, .. } = &*self.shared;
        let revision = revision(context);
        let capabilities = context.client_capabilities().unwrap_or_default();
        let roots = workspace.roots.as_ref().filter(|_| capabilities.roots.is_some());
        let session = match roots {
            None => Ok(workspace.default.clone()),
            Some(roots) if revision.has_initialize() => roots.ask(&context.peer, closing).await,
            Some(roots) => match roots.returned(request.input_responses.as_ref()) {
                Some(session) => session,
                None => return Ok(input_required([Roots::input_request()], request.request_state)),
            },
        };

        let (route, live) = forms::route(&mut request, context, &revision, &capabilities, closing);
        let (progress, reporter) = context.meta.get_progress_token().map(Reporter::new).unzip();
        let call = Call {
            tool: request.name.into_owned(),
            arguments: request.arguments.unwrap_or_default(),
            client: context.client_info().map(|client| client.name).unwrap_or_default(),
            route,
            progress,
        };
        let outcome = match session {
            Ok(session) => {
                let outcome = std::pin::pin!(self.in_turn(&session, call));
                match reporter {
                    Some(reporter) => reporter.during(outcome, &context.peer).await,
                    None => outcome.await,
                }
            }
            Err(why) => Outcome::Refused(Word::Failed.because(format!("{why:#}"))),
        };
        if let Some(live) = live {
            live.withdrawn().await;
        }

        match outcome {
            Outcome::Reply(reply) => Ok(wire::reply(reply, &revision).into()),
            Outcome::Refused(refusal) => wire::refusal(&refusal, &revision).map(Into::into),
            Outcome::UnknownTool(message) | Outcome::UnknownState(message) => {
                Err(ErrorData::invalid_params(message, None))
            }
            Outcome::Question { form, state } => {
                // A retry stands alone, so it must bring the roots once more.
                let roots = roots.map(|_| Roots::input_request());
                Ok(input_required(
                    roots.into_iter().chain([forms::input_request(&form)]),
                    Some(state),
                ))
            }
        }
    }

    async fn in_turn(&self, session: &Session, call: Call) -> Outcome {
        let _turn = match &self.shared.turns {
            Some(turns) => {
                let writes = self.listing(&call.tool).is_some_and(|tool| !tool.read_only);
                Some(turns.take(writes).await)
            }
            None => None,
        };
        session.call(call).await
    }

    fn listing(&self, name: &str) -> Option<Listing> {
        self.shared.workspace.default.tool(name)
    }

    /// Asks ahead of the next call, which would otherwise have to.
    async fn fetch_roots(&self, peer: &Peer<RoleServer>) {
        if let Some(roots) = &self.shared.workspace.roots
            && !roots.is_being_asked()
            && peer.peer_info().is_some_and(|client| client.capabilities.roots.is_some())
        {
            // A call meets the same error, and has someone to tell.
            let _ = roots.ask(peer, &self.shared.closing).await;
        }
    }
}

fn revision(context: &Context) -> ProtocolVersion {
    context.protocol_version().unwrap_or_default()
}

fn input_required(
    questions: impl IntoIterator<Item = (String, InputRequest)>,
    state: Option<String>,
) -> CallToolResponse {
    InputRequiredResult::new(Some(questions.into_iter().collect()), state).into()
}

async fn abandoned(context: &Context) {
    let request = context.extensions.get::<http::request::Parts>();
    match request.and_then(|request| request.extensions.get::<Abandoned>()) {
        Some(Abandoned(token)) => token.cancelled().await,
        None => std::future::pending().await,
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("toolcell", env!("CARGO_PKG_VERSION")))
    }

    /// rmcp's own would keep the revision that a repeated `initialize` names, agreed or not.
    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        let agreed = self.negotiate_initialize(&request)?;
        request.protocol_version = agreed.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(agreed)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if context.peer.peer_info().is_none() {
            // There was no handshake: such a client hears only what it subscribes to.
            return;
        }
        self.announcer.get_or_init(|| {
            let (mut changes, peer) = (self.shared.pipeline.tools_changed(), context.peer.clone());
            AbortOnDropHandle::new(tokio::spawn(async move {
                while changes.changed().await.is_ok()
                    && peer.notify_tool_list_changed().await.is_ok()
                {}
            }))
        });
        self.fetch_roots(&context.peer).await;
    }

    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        self.shared.workspace.roots.iter().for_each(Roots::expire);
        self.fetch_roots(&context.peer).await;
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.shared.pipeline.tools_changed();
        loop {
            tokio::select! {
                // The sink itself turns this down if the client did not subscribe to it.
                Ok(()) = changes.changed() => drop(subscription.sink().notify_tool_list_changed().await),
                () = subscription.cancelled() => return Ok(()),
                () = self.shared.closing.cancelled() => return Ok(()),
            }
        }
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("unknown cursor: the list has one page", None));
        }
        let revision = revision(&context);
        let tools = self.shared.workspace.default.tools().into_iter();
        Ok(ListToolsResult::with_all_items(tools.map(|tool| wire::tool(tool, &revision)).collect()))
    }

    /// rmcp checks `Mcp-Param-*` headers against this.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.listing(name).map(|tool| wire::tool(tool, &ProtocolVersion::LATEST))
    }

    /// Dropping the call's future is what stops its cell.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        tokio::select! {
            biased;
            () = context.ct.cancelled() => {}
            () = abandoned(&context) => {}
            // Boxed, because rmcp moves this future several times.
            response = Box::pin(self.call(request, &context)) => return response,
        }
        Err(ErrorData::internal_error("the call was cancelled", None))
    }
}
