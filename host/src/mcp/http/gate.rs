//! Every check that an HTTP request passes before MCP sees it, in the order they are made.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode};
use http_body::Body;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::Incoming;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::site::Site;
use super::tenant::{Tenant, Tenants};
use super::{Response, batch};
use crate::mcp::frame;
use crate::mcp::handler::Abandoned;
use crate::text;

/// What an open request is charged beside its body, in bytes. It makes about a thousand the most
/// that one identity can have.
const OPEN_REQUEST_BYTES: usize = 256 << 10;

/// A body must arrive at this many bytes a second, so that a trickle cannot hold a connection.
const SLOWEST_UPLOAD: f64 = 16_384.0;

pub struct Gate {
    pub site: Site,
    pub tenants: Arc<Tenants>,
    pub patience: Duration,
    pub closing: CancellationToken,
}

/// Boxed, as a response is large and a refusal rare.
type Checked<T> = Result<T, Box<Response>>;

impl Gate {
    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        match request.uri().path() {
            // A probe knows no token, and names the server by whatever address it has.
            "/health" | "/healthz" => plain(StatusCode::OK, "ok"),
            "/mcp" | "/mcp/" => self.mcp(request).await.unwrap_or_else(|refusal| *refusal),
            _ => plain(StatusCode::NOT_FOUND, "MCP is served at /mcp"),
        }
    }

    async fn mcp(&self, request: Request<Incoming>) -> Checked<Response> {
        let (mut head, mut body) = request.into_parts();
        let admitted = async {
            let tenant = self.admit(&head.headers)?;
            let mut charge = charge(&tenant, OPEN_REQUEST_BYTES)?;
            let bytes = self.read(&mut body, &tenant, &mut charge).await?;
            Checked::Ok((tenant, charge, bytes))
        };
        let (tenant, charge, bytes) = admitted.await.inspect_err(|_| self.discard(body))?;

        let abandoned = CancellationToken::new();
        head.extensions.insert(Abandoned(abandoned.clone()));
        let held = (abandoned.drop_guard(), charge);
        let (is_post, is_get) = (head.method == Method::POST, head.method == Method::GET);
        let bytes = bytes.slice_ref(frame::trim(&bytes));
        let mut response = if is_post && bytes.starts_with(b"[") {
            batch::answer(&tenant, head, bytes).await
        } else {
            tenant.answer(head, bytes).await
        };
        if is_get {
            // A session's own stream has no end, and a stop should not wait for one.
            let stop = self.closing.clone().cancelled_owned();
            response = response
                .map(|body| StreamBody::new(BodyStream::new(body).take_until(stop)).boxed_unsync());
        }
        Ok(response.map(|body| Holding { body, _held: held }.boxed_unsync()))
    }

    fn admit(&self, headers: &HeaderMap) -> Checked<Arc<Tenant>> {
        if let Some(fault) = self.site.fault(header(headers, &HOST), header(headers, &ORIGIN)) {
            return Err(plain(StatusCode::FORBIDDEN, fault).into());
        }
        let credentials = header(headers, &AUTHORIZATION).and_then(|value| value.split_once(' '));
        let Some((_, secret)) = credentials.filter(|(kind, _)| kind.eq_ignore_ascii_case("bearer"))
        else {
            let advice = "send `Authorization: Bearer TOKEN`; `toolcell token create` makes one";
            return Err(unauthorized("Bearer", advice).into());
        };
        let Some(token) = self.tenants.tokens.verify(secret.trim()) else {
            let reason = "the token is unknown, expired or revoked";
            return Err(unauthorized("Bearer error=\"invalid_token\"", reason).into());
        };
        let tenant = self.tenants.of(token).map_err(|error| {
            text::warn(format_args!("{error:#}"));
            plain(StatusCode::INTERNAL_SERVER_ERROR, "the workspace cannot be opened")
        })?;
        count(&tenant)?;
        Ok(tenant)
    }

    async fn read(
        &self,
        body: &mut Incoming,
        tenant: &Tenant,
        charged: &mut OwnedSemaphorePermit,
    ) -> Checked<Bytes> {
        let mut bytes = Vec::new();
        let mut deadline = Instant::now() + self.patience;
        loop {
            // The hint is what `Content-Length` still promises.
            if body.size_hint().lower().saturating_add(bytes.len() as u64)
                > tenant.request_bytes as u64
            {
                let reason = frame::too_large(tenant.request_bytes);
                return Err(plain(StatusCode::PAYLOAD_TOO_LARGE, &reason).into());
            }
            let part = match timeout_at(deadline, body.frame()).await {
                Ok(None) => return Ok(bytes.into()),
                Ok(Some(Ok(part))) => part.into_data().unwrap_or_default(),
                Ok(Some(Err(_))) => Err(plain(StatusCode::BAD_REQUEST, "the body is broken off"))?,
                Err(_) => Err(plain(StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))?,
            };
            charged.merge(charge(tenant, part.len())?);
            bytes.extend_from_slice(&part);
            let earned = Duration::from_secs_f64(part.len() as f64 / SLOWEST_UPLOAD);
            deadline = (deadline + earned).min(Instant::now() + self.patience);
        }
    }

    /// Reads the rest of a refused body, for a while. Closing on unread bytes would reset the
    /// connection, and a client that is still sending would never see why.
    fn discard(&self, mut body: Incoming) {
        let rest = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(self.patience, rest));
    }
}

/// A header's text. One that is repeated or is not text reads as empty, which passes no check.
fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    let text = values.next()?.to_str().ok().filter(|_| values.next().is_none());
    Some(text.unwrap_or_default())
}

/// Counts one request against the rate limit.
pub fn count(tenant: &Tenant) -> Checked<()> {
    let admitted = tenant.rate.admits(std::time::Instant::now());
    admitted.then_some(()).ok_or_else(|| too_many("this identity is over its rate limit").into())
}

fn charge(tenant: &Tenant, bytes: usize) -> Checked<OwnedSemaphorePermit> {
    let permit = tenant.memory.clone().try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
    permit.map_err(|_| too_many("this identity has too many requests open").into())
}

pub fn respond(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()).boxed_unsync());
    *response.status_mut() = status;
    with(response, CONTENT_TYPE, kind)
}

fn plain(status: StatusCode, text: &str) -> Response {
    respond(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn unauthorized(challenge: &'static str, reason: &str) -> Response {
    with(plain(StatusCode::UNAUTHORIZED, reason), WWW_AUTHENTICATE, challenge)
}

pub fn too_many(reason: &str) -> Response {
    with(plain(StatusCode::TOO_MANY_REQUESTS, reason), RETRY_AFTER, "1")
}

fn with(mut response: Response, name: HeaderName, value: &'static str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
    response
}

/// A body that keeps something alive until it has been sent, or its connection has gone.
struct Holding<B, T> {
    body: B,
    _held: T,
}

impl<B: Body + Unpin, T: Unpin> Body for Holding<B, T> {
    type Data = B::Data;
    type Error = B::Error;

    fn poll_frame(
        mut self: std::pin::Pin<&mut Self>,
        cx: &mut std::task::Context,
    ) -> std::task::Poll<Option<Result<http_body::Frame<B::Data>, B::Error>>> {
        std::pin::Pin::new(&mut self.body).poll_frame(cx)
    }

    fn size_hint(&self) -> http_body::SizeHint {
        self.body.size_hint()
    }
}
