//! The requests that are owed a reply: which run, which wait, and how many of each may.
//!
//! Requests wait here, not in the pipe, so that a cancellation or the answer to a form can still
//! get past them.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use rmcp::model::{ClientRequest, JsonRpcRequest, RequestId};

use super::output::{Output, ReplyTo};
use crate::mcp::frame::Rejection;

/// Requests handled at once, for each cell. Each may add one reply to a full backlog.
const RUNNING_PER_CELL: u64 = 4;

/// With this many bytes of requests running, no other starts.
const RUNNING_BYTES: usize = 64 << 20;

/// With this many bytes of requests waiting, the input is no longer read.
const WAITING_BYTES: usize = 32 << 20;

/// Roughly the bytes that a parsed request takes beyond its text.
const OVERHEAD_BYTES: usize = 2 << 10;

pub enum Work {
    Request(Box<JsonRpcRequest<ClientRequest>>),
    /// It waits its turn too, so that a flood of bad lines cannot grow the backlog.
    Rejected(Rejection),
}

struct Debt {
    bytes: usize,
    reply_to: ReplyTo,
}

pub struct Ledger {
    output: Arc<Output>,
    cells: u64,
    waiting: VecDeque<(Work, Debt)>,
    waiting_bytes: usize,
    running: HashMap<RequestId, Debt>,
}

impl Ledger {
    pub fn new(output: Arc<Output>, cells: u64) -> Self {
        Self { output, cells, waiting: VecDeque::new(), waiting_bytes: 0, running: HashMap::new() }
    }

    pub fn has_room(&self) -> bool {
        self.waiting_bytes < WAITING_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    pub fn add(&mut self, work: Work, bytes: usize, reply_to: ReplyTo) {
        let bytes = bytes + OVERHEAD_BYTES;
        self.waiting_bytes += bytes;
        self.waiting.push_back((work, Debt { bytes, reply_to }));
    }

    /// The oldest waiting request, if it may start.
    pub fn start_next(&mut self) -> Option<JsonRpcRequest<ClientRequest>> {
        loop {
            let (work, _) = self.waiting.front()?;
            if self.output.is_full() || matches!(work, Work::Request(new) if !self.admits(&new.id))
            {
                return None;
            }
            match self.take_waiting(0)? {
                (Work::Rejected(why), debt) => debt.reply_to.send(why.to_json(), &self.output),
                (Work::Request(request), debt) => {
                    self.running.insert(request.id.clone(), debt);
                    return Some(*request);
                }
            }
        }
    }

    /// A request that repeats a running one's id waits for it: rmcp would lose one of the replies.
    fn admits(&self, id: &RequestId) -> bool {
        (self.running.len() as u64) < RUNNING_PER_CELL * self.cells
            && !self.running.contains_key(id)
            && self.running.values().map(|debt| debt.bytes).sum::<usize>() < RUNNING_BYTES
    }

    fn take_waiting(&mut self, index: usize) -> Option<(Work, Debt)> {
        self.waiting.remove(index).inspect(|(_, debt)| self.waiting_bytes -= debt.bytes)
    }

    /// Sends the reply to a running request.
    pub fn settle(&mut self, id: &RequestId, reply: Vec<u8>) {
        if let Some(debt) = self.running.remove(id) {
            debt.reply_to.send(reply, &self.output);
        }
    }

    /// Forgets a request, so that nothing is sent for it.
    pub fn cancel(&mut self, id: &RequestId) {
        let named = |(work, _): &(Work, Debt)| matches!(work, Work::Request(it) if it.id == *id);
        if self.running.remove(id).is_none()
            && let Some(index) = self.waiting.iter().position(named)
        {
            self.take_waiting(index);
        }
    }

    /// Answers every request with `error`, and gives the ids of those that were running.
    pub fn abandon(&mut self, error: impl Fn(RequestId) -> Rejection) -> Vec<RequestId> {
        let running: Vec<_> = self.running.keys().cloned().collect();
        for id in &running {
            self.settle(id, error(id.clone()).to_json());
        }
        while let Some((work, debt)) = self.take_waiting(0) {
            let rejection = match work {
                Work::Request(request) => error(request.id),
                Work::Rejected(rejection) => rejection,
            };
            debt.reply_to.send(rejection.to_json(), &self.output);
        }
        running
    }
}
