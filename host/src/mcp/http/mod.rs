//! MCP over Streamable HTTP, for callers that each have a token.

mod batch;
mod connection;
mod gate;
mod site;
mod tenant;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::call::{Caller, Pipeline};
use crate::identity::Tokens;
use crate::text;
pub use connection::tls;
use gate::Gate;
use site::Site;
pub use site::{host_name, origin};
use tenant::Tenants;

/// Connections open at once. More wait in the listener's queue.
const CONNECTIONS: usize = 4096;

/// How long a stop waits for calls under way: within the 30 s that Kubernetes allows by default.
const DRAIN: Duration = Duration::from_secs(25);

/// The pause after a failed accept, which mostly means that no descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

type Response = http::Response<UnsyncBoxBody<Bytes, Infallible>>;

pub struct Options {
    pub address: SocketAddr,
    pub tls: Option<TlsAcceptor>,
    /// Names to accept in `Host`, beside the server's addresses and `localhost`.
    pub hosts: Vec<String>,
    pub origins: Vec<url::Origin>,
    /// Requests a second for each identity.
    pub rate: NonZeroU32,
    /// How long a connection may be idle or stalled.
    pub patience: Duration,
}

/// Serves until SIGTERM or Ctrl-C, and then finishes the calls under way.
pub fn serve(pipeline: Arc<Pipeline>, folders: Vec<PathBuf>, options: Options) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(listen(pipeline.clone(), folders, options));
    super::end(runtime, &pipeline);
    served
}

async fn listen(pipeline: Arc<Pipeline>, folders: Vec<PathBuf>, options: Options) -> Result<()> {
    let Options { address, tls, hosts, origins, rate, patience } = options;
    // A missing folder or a bad policy file stops the start, not the first request.
    let _checked = pipeline.session(&folders, Caller::local())?;
    let tokens = Tokens::new(&pipeline.places);
    let has_tokens = !tokens.list()?.is_empty();
    let mut stop = std::pin::pin!(stop_signal()?);
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    text::warn(format_args!("listening on {scheme}://{}/mcp", listener.local_addr()?));
    if !has_tokens {
        text::warn("nobody can call yet; `toolcell token create NAME` makes a token");
    }

    super::compile_in_background(&pipeline);
    let closing = CancellationToken::new();
    let tenants = Tenants::start(pipeline, folders, tokens, rate, closing.clone());
    let site = Site { is_loopback: address.ip().is_loopback(), hosts, origins };
    let gate = Arc::new(Gate { site, tenants, patience, closing: closing.clone() });
    let (connections, room) = (TaskTracker::new(), Arc::new(Semaphore::new(CONNECTIONS)));
    loop {
        let accept = async { (room.clone().acquire_owned().await, listener.accept().await) };
        match tokio::select! { accepted = accept => accepted, () = &mut stop => break } {
            (place, Ok((stream, _))) => {
                let served = connection::serve(stream, tls.clone(), gate.clone());
                connections.spawn(async move { (served.await, place) });
            }
            (_, Err(_)) => tokio::time::sleep(ACCEPT_PAUSE).await,
        }
    }

    drop(listener);
    closing.cancel();
    connections.close();
    let drained = tokio::time::timeout(DRAIN, connections.wait());
    if tokio::select! { drained = drained => drained.is_err(), () = stop_signal()? => true } {
        text::warn("stopping the calls that are still under way");
    }
    Ok(())
}

/// Listens from the moment it is called, not from when it is first awaited.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
