//! A channel as a WASI stream.

use std::io::ErrorKind;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::cli::{IsTerminal, StdinStream, StdoutStream};
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::Channel;
use crate::sandbox::filesystem::{WRITE_BYTES, stream_error};
use crate::workspace::Fault;

/// 128 plus SIGPIPE.
const BROKEN_PIPE: i32 = 141;
/// Bytes. A utility's complaint about its flags is shorter.
const MAX_COMPLAINT: usize = 1024;

/// A copy of the start of a command's standard error.
pub type Complaint = Arc<Mutex<Vec<u8>>>;

#[derive(Clone)]
pub struct Stream {
    pub channel: Arc<Channel>,
    pub copy: Option<Complaint>,
}

impl From<Arc<Channel>> for Stream {
    fn from(channel: Arc<Channel>) -> Self {
        Self { channel, copy: None }
    }
}

impl InputStream for Stream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        if size == 0 || !self.channel.is_ready() {
            return Ok(Bytes::new());
        }
        let bytes = self.channel.read(size, None).map_err(stream_error)?;
        if bytes.is_empty() { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if let Some(mut copy) = self.copy.as_ref().map(|copy| copy.lock()) {
            let room = MAX_COMPLAINT - copy.len();
            copy.extend(&bytes[..bytes.len().min(room)]);
        }
        self.channel.write(&bytes).map_err(|fault| match fault {
            Fault::Io(error) if error.kind() == ErrorKind::BrokenPipe => {
                StreamError::Trap(I32Exit(BROKEN_PIPE).into())
            }
            fault => stream_error(fault),
        })
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(if self.channel.is_ready() { WRITE_BYTES } else { 0 })
    }
}

#[async_trait::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {
        self.channel.ready().await;
    }
}

impl IsTerminal for Stream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdinStream for Stream {
    fn p2_stream(&self) -> Box<dyn InputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncRead + Send + Sync> {
        unreachable!("only WASI 0.3 asks for this, and it is not linked")
    }
}

impl StdoutStream for Stream {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        unreachable!("only WASI 0.3 asks for this, and it is not linked")
    }
}
