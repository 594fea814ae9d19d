//! The only code that knows MCP: one handler, served over stdio or HTTP, and a client.

pub mod client;
mod forms;
pub mod frame;
mod handler;
pub mod http;
mod progress;
mod roots;
pub mod stdio;
mod wire;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crate::call::{Pipeline, Session};

/// How long the exit waits for stopped cells to leave their threads. It does not wait out a compiler.
const LAST_WORK: Duration = Duration::from_millis(250);

/// Stops every call that is left, but lets a commit that has begun finish.
fn end(runtime: tokio::runtime::Runtime, pipeline: &Pipeline) {
    runtime.shutdown_timeout(LAST_WORK);
    futures::executor::block_on(pipeline.settled());
}

/// Compiles what the cache lacks, while the server already answers.
fn compile_in_background(pipeline: &Arc<Pipeline>) -> Option<JoinHandle<()>> {
    let pipeline = pipeline.clone();
    pipeline.is_cold().then(|| {
        // A call that needs the component meets the same error, and has someone to tell.
        std::thread::spawn(move || drop(pipeline.warm()))
    })
}

/// The largest request that policy allows in `session`, in bytes.
fn request_bytes(session: &Session) -> usize {
    session.limits.request_bytes().try_into().unwrap_or(usize::MAX)
}
