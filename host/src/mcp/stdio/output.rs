//! Writes whole frames in order, never making the caller wait.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::streams::Sink;

/// With this many bytes unread by the client, no new request starts.
const BACKLOG_BYTES: usize = 4 << 20;

pub struct Output {
    sink: Sink,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    queued: Vec<u8>,
    /// Queued or being written. A task is at work for as long as this is not zero.
    unwritten: usize,
    broken: bool,
}

impl Output {
    pub fn new(sink: Sink) -> Arc<Self> {
        Arc::new(Self { sink, state: Mutex::default(), changed: Notify::new() })
    }

    pub fn send(self: &Arc<Self>, mut frame: Vec<u8>) {
        frame.push(b'\n');
        let mut state = self.state.lock();
        if state.broken {
            return;
        }
        if state.unwritten > 0 {
            state.unwritten += frame.len();
            return state.queued.append(&mut frame);
        }
        match self.sink.write_now(&frame) {
            Ok(written) if written == frame.len() => {}
            Ok(written) => {
                frame.drain(..written);
                state.unwritten = frame.len();
                tokio::spawn(self.clone().write_backlog(frame));
            }
            Err(_) => state.broken = true,
        }
    }

    async fn write_backlog(self: Arc<Self>, mut bytes: Vec<u8>) {
        while !bytes.is_empty() {
            let written = self.sink.write_all(&bytes).await;
            let mut state = self.state.lock();
            match written {
                Ok(()) => state.unwritten -= bytes.len(),
                Err(_) => *state = State { broken: true, ..State::default() },
            }
            bytes = std::mem::take(&mut state.queued);
            self.changed.notify_one();
        }
    }

    pub fn is_full(&self) -> bool {
        self.state.lock().unwritten >= BACKLOG_BYTES
    }

    /// Whether the client has closed its end.
    pub fn is_broken(&self) -> bool {
        self.state.lock().broken
    }

    /// Waits until the backlog shrinks or the output breaks.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    pub async fn flush(&self) {
        while self.state.lock().unwritten > 0 {
            self.changed().await;
        }
    }
}

/// Where a request's reply goes.
#[derive(Clone)]
pub enum ReplyTo {
    Line,
    Batch(Arc<Batch>),
}

impl ReplyTo {
    pub fn batch(output: &Arc<Output>) -> Self {
        Self::Batch(Arc::new(Batch { output: output.clone(), array: Mutex::default() }))
    }

    pub fn send(self, reply: Vec<u8>, output: &Arc<Output>) {
        match self {
            Self::Line => output.send(reply),
            Self::Batch(batch) => {
                let mut array = batch.array.lock();
                let separator = if array.is_empty() { b'[' } else { b',' };
                array.push(separator);
                array.extend(reply);
            }
        }
    }
}

/// The replies to one batch. They are sent when its last request is answered or cancelled.
pub struct Batch {
    output: Arc<Output>,
    array: Mutex<Vec<u8>>,
}

impl Drop for Batch {
    fn drop(&mut self) {
        let mut array = std::mem::take(self.array.get_mut());
        if !array.is_empty() {
            array.push(b']');
            self.output.send(array);
        }
    }
}
