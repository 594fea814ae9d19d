//! MCP on standard input and output, for the one client that started the server.

mod ledger;
mod lines;
mod output;
mod streams;
mod transport;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use rmcp::service::ServerInitializeError;
use tokio_util::sync::CancellationToken;

use super::handler::{Handler, Shared};
use super::roots::Workspace;
use crate::call::Pipeline;
use output::Output;
use transport::Transport;

/// Serves until the input ends. With no `folders`, the client's roots are the workspace.
pub fn serve(pipeline: Arc<Pipeline>, folders: &[PathBuf]) -> Result<()> {
    // One thread reads a request, runs its cell and writes the reply: a hop costs more than a read.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let workspace = Workspace::local(&pipeline, folders)?;
        let compiler = super::compile_in_background(&pipeline);
        let closing = CancellationToken::new();
        converse(Shared { pipeline: pipeline.clone(), workspace, turns: None, closing }, compiler)
            .await
    });
    super::end(runtime, &pipeline);
    served
}

async fn converse(shared: Shared, compiler: Option<JoinHandle<()>>) -> Result<()> {
    let (source, sink, _restore) =
        streams::open().context("cannot use standard input and output")?;
    let output = Output::new(sink);
    let transport = Transport::new(source, output.clone(), &shared, compiler);
    match rmcp::serve_server(Handler::new(Arc::new(shared)), transport).await {
        Ok(service) => drop(service.waiting().await?),
        // A client may only probe, or leave without a word.
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    output.flush().await;
    Ok(())
}
