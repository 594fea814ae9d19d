//! The transport that rmcp reads and writes: lines in, frames out, and a tidy end.

use std::collections::VecDeque;
use std::future::ready;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use futures::StreamExt;
use rmcp::RoleServer;
use rmcp::model::{
    CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage, ClientNotification,
    ErrorData, JsonRpcMessage, ProtocolVersion, ServerJsonRpcMessage, ServerNotification,
    ServerResult,
};
use tokio::time::{Instant, sleep_until};
use tokio_util::codec::FramedRead;
use tokio_util::sync::CancellationToken;

use super::ledger::{Ledger, Work};
use super::lines::{BUFFER_BYTES, Line, Lines};
use super::output::{Output, ReplyTo};
use super::streams::Source;
use crate::mcp::frame::{self, Frame, Rejection};
use crate::mcp::handler::Shared;
use crate::mcp::request_bytes;

/// After the input ends, how long the server waits for each next reply before it stops the rest.
/// A script that pipes requests in gets its answers; a host that is quitting is not kept waiting.
const GRACE: Duration = Duration::from_secs(3);

/// Most replies fit in this many bytes, so their buffer never has to grow.
const REPLY_BYTES: usize = 8 << 10;

pub struct Transport {
    lines: FramedRead<Source, Lines>,
    output: Arc<Output>,
    ledger: Ledger,
    /// Notifications and responses, which pass the requests that wait.
    urgent: VecDeque<ClientJsonRpcMessage>,
    allows_batches: bool,
    /// Whether the server has sent a request. Before that, a response would end rmcp's handshake.
    has_asked: bool,
    closing: CancellationToken,
    /// The thread that compiles components at a first start. Its time is not held against a call.
    compiler: Option<JoinHandle<()>>,
    grace: Option<Grace>,
}

#[derive(Clone, Copy)]
struct Grace {
    until: Instant,
    renewable: bool,
}

impl Transport {
    pub fn new(
        source: Source,
        output: Arc<Output>,
        shared: &Shared,
        compiler: Option<JoinHandle<()>>,
    ) -> Self {
        let lines = Lines::new(request_bytes(&shared.workspace.default));
        Self {
            lines: FramedRead::with_capacity(source, lines, BUFFER_BYTES),
            ledger: Ledger::new(output.clone(), shared.pipeline.limits().calls),
            output,
            urgent: VecDeque::new(),
            allows_batches: false,
            has_asked: false,
            closing: shared.closing.clone(),
            compiler,
            grace: None,
        }
    }

    fn read_line(&mut self, line: Line) {
        let line = match line {
            Line::Whole(line) => line,
            Line::TooLong(rejection) => return self.reject(rejection, ReplyTo::Line),
        };
        match frame::trim(&line) {
            [] => {}
            text @ [b'[', ..] => match frame::batch(text, self.allows_batches) {
                Ok(messages) => {
                    let batch = ReplyTo::batch(&self.output);
                    for message in messages {
                        self.read_frame(message.get().as_bytes(), batch.clone());
                    }
                }
                Err(rejection) => self.reject(rejection, ReplyTo::Line),
            },
            text => self.read_frame(text, ReplyTo::Line),
        }
    }

    fn read_frame(&mut self, text: &[u8], reply_to: ReplyTo) {
        let message = match frame::parse(text) {
            Frame::Message(message) => *message,
            Frame::Rejected(rejection) => return self.reject(rejection, reply_to),
            Frame::Ignored => return,
        };
        match message {
            JsonRpcMessage::Request(request) => {
                self.ledger.add(Work::Request(Box::new(request)), text.len(), reply_to);
            }
            JsonRpcMessage::Notification(ref it) => {
                if let ClientNotification::CancelledNotification(cancelled) = &it.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.ledger.cancel(id);
                }
                self.urgent.push_back(message);
            }
            _ if self.has_asked => self.urgent.push_back(message),
            _ => {}
        }
    }

    fn reject(&mut self, rejection: Rejection, reply_to: ReplyTo) {
        let bytes = rejection.to_json().len();
        self.ledger.add(Work::Rejected(rejection), bytes, reply_to);
    }

    /// Nothing more will be read, so nobody can answer a form. The wait for replies starts anew.
    fn start_grace(&mut self) {
        self.closing.cancel();
        let compiling = self.compiler.as_ref().is_some_and(|thread| !thread.is_finished());
        let renewable = compiling || self.output.is_full();
        self.grace = Some(Grace { until: Instant::now() + GRACE, renewable });
    }

    /// Stops every call, as if the client had cancelled it.
    fn abandon(&mut self) {
        let error = ErrorData::internal_error("stopped, because the server's input ended", None);
        for id in self.ledger.abandon(|id| Rejection::new(Some(id), error.clone())) {
            let stop = CancelledNotification::new(CancelledNotificationParam::new(Some(id), None));
            self.urgent.push_back(JsonRpcMessage::notification(stop.into()));
        }
    }

    fn write(&mut self, message: &ServerJsonRpcMessage) -> serde_json::Result<()> {
        let answered = match message {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::InitializeResult(agreed) = &response.result {
                    self.allows_batches = agreed.protocol_version == ProtocolVersion::V_2025_03_26;
                }
                Some(&response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) => {
                self.has_asked = true;
                None
            }
            JsonRpcMessage::Notification(it) => match it.notification {
                ServerNotification::ProgressNotification(_) if self.output.is_full() => {
                    return Ok(());
                }
                _ => None,
            },
        };
        let mut frame = Vec::with_capacity(REPLY_BYTES);
        serde_json::to_writer(&mut frame, message)?;
        let Some(id) = answered else {
            self.output.send(frame);
            return Ok(());
        };
        self.ledger.settle(id, frame);
        if self.grace.is_some() {
            self.start_grace();
        }
        Ok(())
    }
}

impl rmcp::transport::Transport<RoleServer> for Transport {
    type Error = serde_json::Error;

    /// Writes before it returns, so that a reply does not wait for rmcp to schedule the future.
    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = serde_json::Result<()>> + Send + 'static {
        ready(self.write(&message))
    }

    /// rmcp drops this future whenever it has something to send, and then calls again. So all
    /// state is in `self`, and a reply that makes room in the ledger needs no signal.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.output.is_broken() {
                self.start_grace();
                self.abandon();
            }
            let next = self.urgent.pop_front();
            let next = next.or_else(|| self.ledger.start_next().map(JsonRpcMessage::Request));
            if next.is_some() {
                return next;
            }
            match self.grace {
                None => tokio::select! {
                    biased;
                    line = self.lines.next(), if self.ledger.has_room() => match line {
                        Some(Ok(line)) => self.read_line(line),
                        Some(Err(_)) | None => self.start_grace(),
                    },
                    () = self.output.changed() => {}
                },
                Some(_) if self.ledger.is_empty() => return None,
                Some(grace) => tokio::select! {
                    () = self.output.changed() => self.start_grace(),
                    () = sleep_until(grace.until) => {
                        if grace.renewable { self.start_grace() } else { self.abandon() }
                    }
                },
            }
        }
    }

    async fn close(&mut self) -> serde_json::Result<()> {
        Ok(())
    }
}
