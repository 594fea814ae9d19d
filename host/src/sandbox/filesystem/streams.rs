//! An open file as a WASI stream. Files are always ready, so each call does its work inline.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{FsError, InputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::workspace::{Fault, OpenFile};

/// The most that one read gives, which bounds the host's buffer and the time between yields.
const READ_BYTES: u64 = 1 << 20;
/// How much a guest may write to a stream at once.
pub const WRITE_BYTES: usize = 1 << 20;

pub fn read_some(file: &OpenFile, offset: u64, wanted: u64) -> Result<Vec<u8>, Fault> {
    // Guests ask for far more than a small file has. One byte past its size shows whether it has grown.
    let expected =
        file.status().size.checked_sub(offset).map_or(READ_BYTES, |left| left.saturating_add(1));
    let mut bytes = vec![0; wanted.min(expected).min(READ_BYTES) as usize];
    let length = file.read_at(offset, &mut bytes)?;
    bytes.truncate(length);
    Ok(bytes)
}

pub struct FileStream {
    pub file: Arc<OpenFile>,
    /// `None` to append.
    pub offset: Option<u64>,
}

impl FileStream {
    fn advance(&mut self, bytes: usize) {
        self.offset = self.offset.map(|offset| offset.saturating_add(bytes as u64));
    }
}

pub fn stream_error(fault: Fault) -> StreamError {
    FsError::from(fault)
        .downcast()
        .map_or_else(StreamError::Trap, |code| StreamError::LastOperationFailed(code.into()))
}

impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes =
            read_some(&self.file, self.offset.unwrap_or(0), size as u64).map_err(stream_error)?;
        self.advance(bytes.len());
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for FileStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write(self.offset, &bytes).map_err(stream_error)?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[async_trait::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}
