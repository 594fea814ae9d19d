//! Cuts the input into lines, in bounded memory however long one is.

use std::io;

use bytes::{Buf, BytesMut};
use rmcp::model::RequestId;
use tokio_util::codec::Decoder;

use crate::mcp::frame::{self, Rejection};

/// The read buffer's usual size in bytes: what a pipe holds.
pub const BUFFER_BYTES: usize = 64 << 10;

/// How many bytes at each end of an oversized line are searched for its id.
const EDGE_BYTES: usize = 4 << 10;

pub enum Line {
    Whole(BytesMut),
    TooLong(Rejection),
}

pub struct Lines {
    /// The longest line, in bytes.
    limit: usize,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
    /// Set while an oversized line is passed over, with the id from its start.
    skipping: Option<Option<RequestId>>,
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { limit, searched: 0, skipping: None }
    }

    fn take(&mut self, buffer: &mut BytesMut, length: usize) -> Line {
        let line = buffer.split_to(length);
        buffer.advance(buffer.len().min(1));
        self.searched = 0;
        if length > BUFFER_BYTES {
            shrink(buffer);
        }
        let start = match self.skipping.take() {
            Some(id) => id,
            None if length > self.limit => frame::id_at_start(&line[..EDGE_BYTES]),
            None => return Line::Whole(line),
        };
        let id = start.or_else(|| frame::id_at_end(&line[length.saturating_sub(EDGE_BYTES)..]));
        Line::TooLong(Rejection::invalid(id, frame::too_large(self.limit)))
    }
}

/// Lets go of the memory that a long line needed.
fn shrink(buffer: &mut BytesMut) {
    let rest = std::mem::replace(buffer, BytesMut::with_capacity(BUFFER_BYTES));
    buffer.extend_from_slice(&rest);
}

impl Decoder for Lines {
    type Item = Line;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Line>> {
        if let Some(at) = memchr::memchr(b'\n', &buffer[self.searched..]) {
            return Ok(Some(self.take(buffer, self.searched + at)));
        }
        if buffer.len() > self.limit || self.skipping.is_some() {
            self.skipping.get_or_insert_with(|| frame::id_at_start(&buffer[..EDGE_BYTES]));
            buffer.advance(buffer.len() - EDGE_BYTES);
            shrink(buffer);
        }
        self.searched = buffer.len();
        Ok(None)
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Line>> {
        let line = self.decode(buffer)?;
        Ok(line.or_else(|| (!buffer.is_empty()).then(|| self.take(buffer, buffer.len()))))
    }
}
