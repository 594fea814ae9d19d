//! A pipe between two cells of one call. Each end closes when its last holder drops it.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::through;
use crate::sandbox::cell::Charge;
use crate::workspace::Fault;

/// Bytes past which a bounded pipe's writer waits, as on Linux.
const CAPACITY: usize = 64 << 10;

struct Pipe {
    state: Mutex<State>,
    changed: Notify,
    bounded: bool,
}

struct State {
    bytes: VecDeque<u8>,
    /// The most bytes that it has held, which count as the call's memory.
    most: usize,
    memory: Charge,
    /// One end or the other is gone.
    closed: bool,
}

pub struct Reader(Arc<Pipe>);
pub struct Writer(Arc<Pipe>);

pub(super) fn new(memory: Charge, bounded: bool) -> (Reader, Writer) {
    let state = Mutex::new(State { bytes: VecDeque::new(), most: 0, memory, closed: false });
    let pipe = Arc::new(Pipe { state, changed: Notify::new(), bounded });
    (Reader(pipe.clone()), Writer(pipe))
}

impl Pipe {
    async fn until(&self, holds: impl Fn() -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds() {
                return;
            }
            changed.await;
        }
    }

    fn close(&self) {
        self.state.lock().closed = true;
        self.changed.notify_waiters();
    }
}

impl Reader {
    pub(super) fn is_ready(&self) -> bool {
        let state = self.0.state.lock();
        state.closed || !state.bytes.is_empty()
    }

    pub(super) async fn ready(&self) {
        self.0.until(|| self.is_ready()).await;
    }

    pub(super) fn read(&self, most: usize, delimiter: Option<u8>) -> Vec<u8> {
        let bytes = &mut self.0.state.lock().bytes;
        let (front, _) = bytes.as_slices();
        let front = &front[..front.len().min(most)];
        let taken = front[..through(delimiter, front)].to_vec();
        bytes.drain(..taken.len());
        self.0.changed.notify_waiters();
        taken
    }
}

impl Writer {
    pub(super) fn is_ready(&self) -> bool {
        let state = self.0.state.lock();
        state.closed || !self.0.bounded || state.bytes.len() < CAPACITY
    }

    pub(super) async fn ready(&self) {
        self.0.until(|| self.is_ready()).await;
    }

    pub(super) fn write(&self, bytes: &[u8]) -> Result<(), Fault> {
        let state = &mut *self.0.state.lock();
        if state.closed {
            return Err(Fault::Io(ErrorKind::BrokenPipe.into()));
        }
        let more = (state.bytes.len() + bytes.len()).saturating_sub(state.most);
        state.memory.add(more)?;
        state.most += more;
        state.bytes.extend(bytes);
        self.0.changed.notify_waiters();
        Ok(())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.close();
    }
}
