//! Outgoing `wasi:http`, to the hosts that policy grants. A request to any other ends the call.

mod connect;
mod hosts;

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use url::Url;
use wasmtime::component::Linker;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

pub(super) use connect::Clients;
pub use hosts::HostRule;

use super::cell::{Cell, Scope};
use super::thread::off_thread;
use crate::policy::{Layer, Rule};
use crate::refusal::{Refusal, Word};
use crate::text::head;
use connect::NotPublic;

/// In one call. Each may hold a socket.
const MAX_REQUESTS: u64 = 100;
/// Of one set of headers, and of a body's buffer. A cell can hold thousands of each outside its own memory.
const MAX_BUFFER_BYTES: usize = 64 << 10;
/// The longest that a host's name can be.
const MAX_HOST_CHARACTERS: usize = 253;

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

/// The power to make requests. The default reaches nothing.
#[derive(Default)]
pub struct Network {
    /// Whose grant it is, for messages.
    component: String,
    hosts: Vec<HostRule>,
    requests: AtomicU64,
    bytes: AtomicU64,
}

impl Network {
    pub fn new(component: &str, hosts: Vec<HostRule>) -> Self {
        Self { component: component.to_owned(), hosts, ..Self::default() }
    }

    fn admit(&self, url: &Url) -> Result<(), Refusal> {
        if !self.hosts.iter().any(|rule| rule.admits(url)) {
            let host = head(url.host_str().unwrap_or_default(), MAX_HOST_CHARACTERS);
            let port = url.port_or_known_default().unwrap_or_default();
            return Err(self.denied(format!("this tool may not connect to {host}:{port}")));
        }
        if self.requests.fetch_add(1, Ordering::Relaxed) >= MAX_REQUESTS {
            let reason =
                format!("the tool made more than {MAX_REQUESTS} requests. Nothing was changed.");
            return Err(Word::Limit.because(reason).by(Rule::new(Layer::Sandbox, "requests")));
        }
        Ok(())
    }

    /// The rule goes to the log, so it names no host: a tool could spell a granted secret in one.
    fn denied(&self, what: String) -> Refusal {
        let key = format!("grants.{}.hosts", self.component);
        let reason = match self.component.as_str() {
            "" => format!("{what}."),
            _ => {
                format!("{what}. Do without it, or ask the user to add it to {key} in the policy.")
            }
        };
        Word::Denied.because(reason).by(Rule::new(Layer::Sandbox, key))
    }
}

/// A cell's share of `wasi:http`.
pub(super) struct Http {
    context: WasiHttpCtx,
    sender: Sender,
}

impl Http {
    pub fn new(scope: &Arc<Scope>) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(MAX_BUFFER_BYTES);
        Self { context, sender: Sender(scope.clone()) }
    }
}

impl WasiHttpView for Cell {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let Http { context, sender } = &mut self.http;
        WasiHttpCtxView { hooks: sender, table: &mut self.table, ctx: context }
    }
}

#[derive(Clone)]
struct Sender(Arc<Scope>);

type Later<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Sender {
    /// It comes from the URL that was checked.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        MAX_BUFFER_BYTES
    }

    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Later<()>,
    ) -> Later<(http::Response<WasiBody>, Later<()>)> {
        // Checked now, so that the call is refused even if the guest never waits for the answer.
        let (checked, sender) = (self.check(request), self.clone());
        let RequestOptions { connect_timeout, first_byte_timeout, between_bytes_timeout } =
            options.unwrap_or_default();
        Box::new(async move {
            let sent = sender.send(checked?, between_bytes_timeout);
            let response = match first_byte_timeout {
                // The shared clients do not tell when they have connected, so the two waits are one.
                Some(wait) => {
                    let wait = wait.saturating_add(connect_timeout.unwrap_or_default());
                    tokio::time::timeout(wait, sent)
                        .await
                        .map_err(|_| Error::HttpResponseTimeout)?
                }
                None => sent.await,
            };
            Ok((response?, Box::new(async { Ok(()) }) as Later<()>))
        })
    }
}

impl Sender {
    fn network(&self) -> &Network {
        &self.0.powers.network
    }

    fn halt(&self, refusal: Refusal) -> Error {
        self.0.halt(refusal);
        Error::HttpRequestDenied
    }

    fn check(&self, request: http::Request<WasiBody>) -> Result<reqwest::Request, Error> {
        let (parts, body) = request.into_parts();
        let url = Url::parse(&parts.uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        self.network().admit(&url).map_err(|refusal| self.halt(refusal))?;
        // A tunnel would lead on from the granted host to any other.
        if parts.method == http::Method::CONNECT {
            return Err(Error::HttpRequestMethodInvalid);
        }
        let mut request = reqwest::Request::new(parts.method, url);
        *request.headers_mut() = parts.headers;
        *request.body_mut() = (!body.is_end_stream())
            .then(|| reqwest::Body::wrap_stream(self.clone().metered(body.into_data_stream())));
        Ok(request)
    }

    async fn send(
        self,
        request: reqwest::Request,
        longest_pause: Option<Duration>,
    ) -> Result<http::Response<WasiBody>, Error> {
        let url = request.url().clone();
        let named = self.network().hosts.iter().filter_map(|rule| rule.address_for(&url)).collect();
        let sandbox = self.0.sandbox.clone();
        let client = off_thread(move || sandbox.clients.reaching(named)).await;
        let response = client.map_err(describe)?.execute(request).await.map_err(|error| {
            let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
            match causes.find_map(|cause| cause.downcast_ref()) {
                Some(NotPublic(address)) => self.halt(self.network().denied(format!(
                    "{} leads to {address}, a private address that the grant does not name",
                    url.host_str().unwrap_or_default()
                ))),
                None => describe(error),
            }
        })?;
        Ok(http::Response::from(response).map(|body: reqwest::Body| {
            let data = self.metered(impatient(body, longest_pause));
            StreamBody::new(data.map_ok(Frame::data)).boxed_unsync()
        }))
    }

    /// All the bodies of one call, sent and received, share one limit.
    fn metered(
        self,
        body: impl Stream<Item = Result<Bytes, Error>>,
    ) -> impl Stream<Item = Result<Bytes, Error>> {
        body.map(move |chunk| {
            let (chunk, limits) = (chunk?, &self.0.limits);
            let length = chunk.len() as u64;
            if self.network().bytes.fetch_add(length, Ordering::Relaxed) + length
                > limits.request_bytes()
            {
                let what =
                    format_args!("the tool sent and received more than {} MiB", limits.request_mib);
                return Err(self.halt(Refusal::limit("request_mib", what)));
            }
            Ok(chunk)
        })
    }
}

/// A response's data, which ends in an error where the server pauses for longer than the guest allows.
fn impatient(
    body: reqwest::Body,
    pause: Option<Duration>,
) -> impl Stream<Item = Result<Bytes, Error>> {
    futures::stream::try_unfold(body.into_data_stream(), move |mut data| async move {
        let next = tokio::time::timeout(pause.unwrap_or(Duration::MAX), data.try_next()).await;
        let chunk = next.map_err(|_| Error::ConnectionReadTimeout)?.map_err(describe)?;
        Ok(chunk.map(|chunk| (chunk, data)))
    })
}

/// Without the URL, whose query may hold a granted key that the guest would pass on to the model.
fn describe(error: reqwest::Error) -> Error {
    Error::InternalError(Some(format!("{:#}", anyhow::Error::from(error.without_url()))))
}
