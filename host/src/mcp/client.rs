//! A real MCP client, for showing and checking a server from the command line.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationCapability, ErrorData, Implementation,
};
use rmcp::service::{RequestContext, RunningService};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::Child;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use tokio_util::io::InspectReader;

use super::wire::REFUSAL;

/// How long a server may take to start or to leave. Hosts allow about as much.
const HANDSHAKE: Duration = Duration::from_secs(15);

/// How long a request may take. A first call has to compile its component.
const REQUEST: Duration = Duration::from_secs(300);

/// Is shown a form's message, and says whether to approve.
pub type Approver = Box<dyn FnMut(&str) -> bool + Send>;

pub struct Client {
    service: RunningService<RoleClient, Host>,
    child: Child,
    frames: Arc<AtomicUsize>,
    /// Last, since the rest must be dropped while it lives.
    runtime: Runtime,
}

/// What a server said of itself in the handshake.
#[derive(Debug, PartialEq)]
pub struct Server {
    pub name: String,
    pub version: String,
    pub revision: String,
    pub has_tools: bool,
}

pub struct Tool {
    pub name: String,
    pub read_only: bool,
}

#[derive(Debug, PartialEq)]
pub enum Called {
    Passed(String),
    Refused { word: String, text: String },
    Error { code: i32, message: String },
}

impl Client {
    /// Starts a server and shakes hands, as a host that shows no forms.
    pub fn start(command: Command) -> Result<Self> {
        Self::start_as(command, "2025-11-25", None)
    }

    /// As [`Self::start`], at a chosen revision, and showing forms if there is an `approver`.
    pub fn start_as(command: Command, revision: &str, approver: Option<Approver>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut config = ClientConfig::default();
        config.protocol_version = serde_json::from_value(revision.into())?;
        config.client_info = Implementation::new("toolcell", env!("CARGO_PKG_VERSION"));
        config.capabilities.elicitation = approver.as_ref().map(|_| ElicitationCapability::new());
        let host = Host { config, approver: Mutex::new(approver) };
        let frames = Arc::new(AtomicUsize::new(0));
        let (service, child) = runtime.block_on(connect(command, host, frames.clone()))?;
        Ok(Self { service, child, frames, runtime })
    }

    pub fn server(&self) -> Server {
        let info = json!(self.service.peer_info());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Server {
            name: text(&info["serverInfo"]["name"]),
            version: text(&info["serverInfo"]["version"]),
            revision: text(&info["protocolVersion"]),
            has_tools: info["capabilities"]["tools"].is_object(),
        }
    }

    /// How many frames the server has sent.
    pub fn frames(&self) -> usize {
        self.frames.load(Ordering::Relaxed)
    }

    pub fn tools(&self) -> Result<Vec<Tool>> {
        let tools = self.wait(REQUEST, self.service.list_all_tools())??;
        let brief = |tool: rmcp::model::Tool| Tool {
            read_only: tool.annotations.is_some_and(|hints| hints.read_only_hint == Some(true)),
            name: tool.name.into_owned(),
        };
        Ok(tools.into_iter().map(brief).collect())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Result<Called> {
        let arguments = serde_json::from_value(arguments).context("arguments are a JSON object")?;
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = match self.wait(REQUEST, self.service.call_tool(request))? {
            Err(ServiceError::McpError(error)) => {
                return Ok(Called::Error { code: error.code.0, message: error.message.into() });
            }
            result => result?,
        };
        let blocks = result.content.iter().filter_map(|block| Some(&*block.as_text()?.text));
        let text = blocks.collect::<Vec<_>>().join("\n");
        if result.is_error != Some(true) {
            return Ok(Called::Passed(text));
        }
        let word = result.meta.as_ref().and_then(|meta| meta.get(REFUSAL)?.as_str());
        Ok(Called::Refused { word: word.unwrap_or("failed").to_owned(), text })
    }

    /// Ends the server's input, and fails unless it then exits cleanly.
    pub fn close(mut self) -> Result<()> {
        let leave = async {
            self.service.close().await?;
            anyhow::Ok(self.child.wait().await?)
        };
        let status = self.runtime.block_on(async { timeout(HANDSHAKE, leave).await });
        let status = status.context("the server did not exit at the end of its input")??;
        ensure!(status.success(), "the server ended with {status}");
        Ok(())
    }

    fn wait<T>(&self, limit: Duration, reply: impl Future<Output = T>) -> Result<T> {
        let reply = self.runtime.block_on(async { timeout(limit, reply).await });
        reply.context("the server did not answer")
    }
}

async fn connect(
    command: Command,
    host: Host,
    frames: Arc<AtomicUsize>,
) -> Result<(RunningService<RoleClient, Host>, Child)> {
    let program = command.get_program().display().to_string();
    let mut command = tokio::process::Command::from(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().with_context(|| format!("cannot start {program}"))?;
    let (Some(input), Some(output), Some(mut errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        bail!("cannot talk to {program}");
    };
    let complaints = tokio::spawn(async move {
        let mut bytes = Vec::new();
        errors.read_to_end(&mut bytes).await.map(|_| bytes)
    });
    let output = InspectReader::new(output, move |bytes: &[u8]| {
        frames.fetch_add(memchr::memchr_iter(b'\n', bytes).count(), Ordering::Relaxed);
    });
    let cause = match timeout(HANDSHAKE, rmcp::serve_client(host, (output, input))).await {
        Ok(Ok(service)) => return Ok((service, child)),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it did not answer".to_owned(),
    };
    // What the server said is nearer the cause than how the handshake broke.
    child.kill().await?;
    let said = timeout(HANDSHAKE, complaints).await.ok().and_then(|read| read.ok()?.ok());
    let said = String::from_utf8_lossy(said.unwrap_or_default().trim_ascii()).into_owned();
    Err(anyhow!("no handshake with {program}: {}", if said.is_empty() { cause } else { said }))
}

struct Host {
    config: ClientConfig,
    approver: Mutex<Option<Approver>>,
}

impl ClientHandler for Host {
    fn get_info(&self) -> ClientConfig {
        self.config.clone()
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        Ok(match (request, &mut *self.approver.lock()) {
            (ElicitRequestParams::FormElicitationParams { message, .. }, Some(approver)) => {
                let fields = json!({"approve": approver(&message)});
                ElicitResult::new(ElicitationAction::Accept).with_content(fields)
            }
            _ => ElicitResult::new(ElicitationAction::Decline),
        })
    }
}
