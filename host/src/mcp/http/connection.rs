//! One client's connection: TLS, HTTP/1.1, and an end for one that stalls.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::path::Path;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use futures::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::gate::Gate;

/// The most that a connection buffers, in bytes, and so the longest head of a request.
const BUFFER_BYTES: usize = 64 << 10;

pub fn tls(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    crate::net::install_tls();
    let no_chain = || format!("cannot read a PEM certificate from {}", chain.display());
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect);
    let certificates: Vec<_> = certificates.with_context(no_chain)?;
    ensure!(!certificates.is_empty(), no_chain());
    let secret = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("cannot read a PEM private key from {}", key.display()))?;
    let provider = CryptoProvider::get_default().context("TLS is not set up")?;
    let config = rustls::ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(certificates, secret)
        .with_context(|| format!("cannot use {} with {}", chain.display(), key.display()))?;
    Ok(Arc::new(config).into())
}

/// A connection's errors are its client's affair, so none is reported.
pub async fn serve(stream: TcpStream, tls: Option<TlsAcceptor>, gate: Arc<Gate>) {
    // A stream of events is many small writes, and none should wait for an acknowledgement.
    let _ = stream.set_nodelay(true);
    let stream = Impatient { stream, patience: gate.patience, stalled: None };
    match tls {
        None => converse(stream, &gate).await,
        Some(tls) => {
            let handshake = timeout(gate.patience, tls.accept(stream));
            if let Some(Ok(Ok(stream))) = gate.closing.run_until_cancelled(handshake).await {
                converse(stream, &gate).await;
            }
        }
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, gate: &Gate) {
    let service = service_fn(|request| gate.answer(request).map(Ok::<_, Infallible>));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(gate.patience)
        .max_buf_size(BUFFER_BYTES)
        .max_header_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection);
    if gate.closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

/// A stream whose writes fail once the client has taken nothing for too long. hyper has no such limit.
struct Impatient {
    stream: TcpStream,
    patience: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

type Polled<T> = Poll<io::Result<T>>;

impl AsyncRead for Impatient {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: &mut ReadBuf) -> Polled<()> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Polled<usize> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Polled<usize> {
        let Self { stream, patience, stalled } = self.get_mut();
        let written = Pin::new(stream).poll_write_vectored(cx, slices);
        if written.is_ready() {
            *stalled = None;
            return written;
        }
        ready!(stalled.get_or_insert_with(|| Box::pin(sleep(*patience))).poll_unpin(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled<()> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
