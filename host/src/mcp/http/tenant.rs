//! What the server keeps for each identity, from its first request until its token lapses.
//!
//! Each has an rmcp service of its own, so another's session id means nothing to it.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Response;
use super::gate::too_many;
use crate::call::{Caller, Pipeline};
use crate::identity::{RateLimit, Token, Tokens, Turns};
use crate::mcp::handler::{Handler, Shared};
use crate::mcp::request_bytes;
use crate::mcp::roots::Workspace;

/// The bytes that one identity's open requests may hold, beside one request of the largest size.
const OPEN_BYTES: usize = 192 << 20;

/// One identity's sessions at once. Only revisions with a handshake have sessions.
const SESSIONS: usize = 1024;

/// A session with no request and no open stream ends after this long.
const SESSION_IDLE: Duration = Duration::from_secs(30 * 60);

/// How often tokens are read again, to end the streams and calls of one that has lapsed.
const SWEEP: Duration = Duration::from_secs(1);

pub struct Tenants {
    pub tokens: Tokens,
    pipeline: Arc<Pipeline>,
    folders: Vec<PathBuf>,
    rate: NonZeroU32,
    closing: CancellationToken,
    known: Mutex<HashMap<String, Arc<Tenant>>>,
}

impl Tenants {
    pub fn start(
        pipeline: Arc<Pipeline>,
        folders: Vec<PathBuf>,
        tokens: Tokens,
        rate: NonZeroU32,
        closing: CancellationToken,
    ) -> Arc<Self> {
        let known = Mutex::default();
        let tenants = Arc::new(Self { tokens, pipeline, folders, rate, closing, known });
        tokio::spawn(tenants.clone().sweep());
        tenants
    }

    pub fn of(&self, token: Token) -> Result<Arc<Tenant>> {
        let mut known = self.known.lock();
        if let Some(tenant) = known.get(&token.name).filter(|tenant| tenant.token == token) {
            return Ok(tenant.clone());
        }
        let tenant = Arc::new(self.admit(token)?);
        if let Some(replaced) = known.insert(tenant.token.name.clone(), tenant.clone()) {
            replaced.evict();
        }
        Ok(tenant)
    }

    fn admit(&self, token: Token) -> Result<Tenant> {
        let caller = Caller { identity: token.name.clone(), floor: Some(token.floor()?) };
        let session = self.pipeline.session(&self.folders, caller)?;
        let request_bytes = request_bytes(&session);
        let shared = Arc::new(Shared {
            pipeline: self.pipeline.clone(),
            workspace: Workspace::fixed(session),
            turns: Some(Turns::new(self.pipeline.limits().calls)),
            closing: self.closing.child_token(),
        });
        // A call ends with its connection, so there is nothing to keep for a client to resume.
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.sse_retry = None;
        sessions.session_config.completed_cache_ttl = Duration::ZERO;
        sessions.session_config.keep_alive = Some(SESSION_IDLE);
        let sessions = Arc::new(sessions);
        let config = StreamableHttpServerConfig::default()
            .with_sse_retry(None)
            .with_json_response(true)
            .with_max_request_body_bytes(request_bytes)
            // The gate checks `Host` and `Origin`, before it looks at a token or reads a body.
            .disable_allowed_hosts();
        let handler = move || Ok(Handler::new(shared.clone()));
        Ok(Tenant {
            token,
            request_bytes,
            rate: RateLimit::new(self.rate, Instant::now()),
            memory: Arc::new(Semaphore::new(OPEN_BYTES + request_bytes)),
            service: StreamableHttpService::new(handler, sessions.clone(), config),
            sessions,
        })
    }

    async fn sweep(self: Arc<Self>) {
        loop {
            tokio::time::sleep(SWEEP).await;
            let mut known = self.known.lock();
            let lapsed = known.extract_if(|_, tenant| self.tokens.has_lapsed(&tenant.token));
            lapsed.for_each(|(_, tenant)| tenant.evict());
        }
    }
}

pub struct Tenant {
    token: Token,
    pub request_bytes: usize,
    pub rate: RateLimit,
    /// A permit for each byte that its open requests may hold.
    pub memory: Arc<Semaphore>,
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
}

impl Tenant {
    pub async fn answer(&self, head: http::request::Parts, body: Bytes) -> Response {
        let is_delete = head.method == Method::DELETE;
        let mut response = self.service.handle(Request::from_parts(head, Full::new(body))).await;
        // The Python client takes rmcp's 202 for a failure.
        if is_delete && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        // Only the response shows that a request has opened a session.
        if let Some(Ok(opened)) = response.headers().get(HEADER_SESSION_ID).map(|id| id.to_str())
            && self.sessions.sessions.read().await.len() > SESSIONS
        {
            // It fails only for a session that has ended already.
            let _ = self.sessions.close_session(&opened.into()).await;
            return too_many("this identity has too many sessions; end some with DELETE");
        }
        response.map(BodyExt::boxed_unsync)
    }

    /// Ends its sessions and streams, and with them its calls.
    fn evict(&self) {
        self.service.config.cancellation_token.cancel();
    }
}
