//! A cell's standard output or error, captured.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use super::cell::Charge;

/// How much a guest may write to a stream at once.
pub(super) const WRITE_BYTES: usize = 1 << 20;
/// 128 plus SIGPIPE.
const BROKEN_PIPE: i32 = 141;

/// The default keeps nothing.
#[derive(Clone, Default)]
pub(super) struct Output(Arc<Mutex<Captured>>);

#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    room: usize,
    /// Present for a pipe, whose bytes count as the call's memory and which closes when it is full.
    charge: Option<Charge>,
}

impl Output {
    /// Keeps the first `room` bytes, for a message, and lets the rest go.
    pub fn start_only(room: usize) -> Self {
        Self(Arc::new(Mutex::new(Captured { room, ..Captured::default() })))
    }

    /// Loses nothing: past `room`, a write ends the command as SIGPIPE would.
    pub fn pipe(room: usize, charge: Charge) -> Self {
        Self(Arc::new(Mutex::new(Captured { bytes: Vec::new(), room, charge: Some(charge) })))
    }

    pub fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock().bytes)
    }
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let captured = &mut *self.0.lock();
        let kept = &bytes[..bytes.len().min(captured.room)];
        if let Some(charge) = &mut captured.charge {
            charge.add(kept.len()).map_err(|refusal| StreamError::Trap(refusal.into()))?;
        }
        captured.bytes.extend_from_slice(kept);
        captured.room -= kept.len();
        if captured.charge.is_some() && kept.len() < bytes.len() {
            Err(StreamError::Trap(I32Exit(BROKEN_PIPE).into()))
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        unreachable!("only WASI 0.3 asks for this, and it is not linked")
    }
}
