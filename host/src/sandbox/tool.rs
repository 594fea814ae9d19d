//! Asks a component what it offers, and runs one of its tools.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wasmtime::component::{HasSelf, Linker, ResourceTableError};
use wasmtime::{PoolConcurrencyLimitError, Trap};
use wasmtime_wasi::I32Exit;

use super::cell::{Cell, MAX_HANDLES, Powers, Process, Progress, Scope};
use super::channel::Channel;
use super::engine::Sandbox;
use super::program::Program;
use super::spawn::FIRST_JOB;
use super::thread::{drive, leave_protocol_thread};
use crate::policy::{Layer, Limits, Rule};
use crate::refusal::{Refusal, Word};
use crate::text;
use crate::workspace::Changes;
use bindings::exports::toolcell::tool::tools;
use bindings::toolcell::tool::call;
pub use tools::{BlobResource, Content, Media, TextResource};

pub(super) mod bindings {
    bindings!({
        world: "tool",
        imports: { default: trappable },
        exports: { default: async },
    });
}

pub(super) const TOOLS_EXPORT: &str = "toolcell:tool/tools@0.1.0";
/// A progress message is a line for a status bar.
const MAX_PROGRESS_CHARACTERS: usize = 1000;

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    call::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

/// What a component offers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolSpec>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
}

/// A tool as its component declares it; `wit/tool.wit` explains the fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub input_schema: Arc<Map<String, Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Arc<Map<String, Value>>>,
    pub access: Access,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command_lines: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    None,
    Read,
    Write,
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub content: Vec<Content>,
    pub structured: Option<Value>,
}

/// A call that has run, and has not yet touched the disk.
#[derive(Debug)]
pub struct Ran {
    pub reply: Reply,
    /// What the host adds to the reply.
    pub notices: Vec<String>,
    /// `None` if nothing differs from the disk.
    pub changes: Option<Changes>,
}

impl Sandbox {
    /// Asks the component, which gets no power at all.
    pub async fn describe(self: &Arc<Self>, program: Arc<Program>) -> Result<Manifest, Refusal> {
        self.in_cell(Powers::default(), Limits::DEFAULT, async move |scope, process| {
            let (mut store, instance) = Cell::start(&scope, &program, process).await?;
            let mut manifest = Manifest {
                tools: Vec::new(),
                commands: super::spawn::list(&mut store, &instance).await?,
            };
            if instance.get_export_index(&mut store, None, TOOLS_EXPORT).is_some() {
                let listed = bindings::Tool::new(&mut store, &instance)?
                    .toolcell_tool_tools()
                    .call_list_tools(&mut store)
                    .await?;
                manifest.tools =
                    listed.into_iter().map(ToolSpec::try_from).collect::<Result<_, _>>()?;
            }
            Ok(manifest)
        })
        .await
    }

    /// Runs a tool in a new cell. Dropping the future stops it.
    pub async fn run(
        self: &Arc<Self>,
        program: Arc<Program>,
        tool: String,
        arguments: String,
        powers: Powers,
        limits: Limits,
    ) -> Result<Ran, Refusal> {
        self.in_cell(powers, limits, async move |scope, process| {
            let view = scope.powers.view.as_ref();
            let (mut store, instance) = Cell::start(&scope, &program, process).await?;
            let answer = if instance.get_export_index(&mut store, None, TOOLS_EXPORT).is_some() {
                let exports = bindings::Tool::new(&mut store, &instance)?;
                exports.toolcell_tool_tools().call_call_tool(&mut store, &tool, &arguments).await?
            } else {
                let answer = super::plain::call(&mut store, &instance, &tool, &arguments).await?;
                answer.map(|text| tools::Reply { content: vec![text], structured: None })
            };
            scope.sandbox.renew(store, program);

            let stumbled_on = || view.and_then(|view| view.lock().stumbled_on());
            let reply = answer
                .map_err(|error| stumbled_on().unwrap_or_else(|| Word::Failed.because(error)))?;
            let structured =
                reply.structured.map(|json| parse_object(&json, "structured reply")).transpose()?;
            if view.is_some_and(|view| !view.lock().is_quick_to_seal()) {
                leave_protocol_thread().await;
            }
            let changes = view
                .map(|view| view.lock().seal())
                .transpose()?
                .filter(|changes| !changes.list.is_empty());
            let reply = Reply { content: reply.content, structured: structured.map(Value::Object) };
            Ok(Ran { reply, notices: std::mem::take(&mut scope.notices.lock()), changes })
        })
        .await
    }

    /// Runs `work` within the limits, and turns whatever stops it into a refusal.
    async fn in_cell<
        T: Send + 'static,
        F: Future<Output = wasmtime::Result<T>> + Send + 'static,
    >(
        self: &Arc<Self>,
        powers: Powers,
        limits: Limits,
        work: impl FnOnce(Arc<Scope>, Process) -> F,
    ) -> Result<T, Refusal> {
        let [stdout, stderr] = [(); 2].map(|()| Channel::capturing(limits));
        let cwd = powers.roots.first().filter(|_| powers.view.is_some()).cloned();
        let process = Process {
            env: powers.env.clone(),
            cwd,
            channels: vec![(0, Arc::new(Channel::Null)), (1, stdout.clone()), (2, stderr.clone())],
            job: FIRST_JOB,
            ..Process::default()
        };
        let scope = Scope::new(self.clone(), powers, limits);
        // Unboxed, each future that it passes through would hold and move a copy.
        let work = Box::pin(work(scope.clone(), process));
        let (shared, watched) = (scope.clone(), scope.clone());
        let work = async move { shared.jobs.beside(work).await };
        let ended = drive(work, async move { Err(watched.stopped().await.into()) }).await;
        let mut refusal = match (ended, scope.halted()) {
            (_, Some(refusal)) => refusal.clone(),
            (Ok(done), None) => return Ok(done),
            (Err(error), None) => refusal_for(error),
        };
        for (name, output) in [("output", stdout), ("error output", stderr)] {
            let output = output.capture().unwrap_or_default().start;
            if !output.is_empty() && matches!(refusal.word, Word::Limit | Word::Failed) {
                let output = String::from_utf8_lossy(&output);
                let output = text::head(&output, limits.reply_characters as usize);
                refusal.reason += &format!("\n[{name} so far]\n{output}");
            }
        }
        Err(refusal)
    }
}

fn refusal_for(error: wasmtime::Error) -> Refusal {
    let limit =
        |what: &str, reason| Word::Limit.because(reason).by(Rule::new(Layer::Sandbox, what));
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        refusal.clone()
    } else if let Some(ResourceTableError::Full) = error.downcast_ref() {
        limit(
            "handles",
            format!("the tool held more than {MAX_HANDLES} handles. Nothing was changed."),
        )
    } else if error.is::<PoolConcurrencyLimitError>() {
        limit("cells", "too many commands are running at once. Nothing was changed.".to_owned())
    } else {
        let cause = match (error.downcast_ref::<I32Exit>(), error.downcast_ref::<Trap>()) {
            (Some(I32Exit(status)), _) => {
                format!("exited with status {status} instead of answering")
            }
            (_, Some(Trap::StackOverflow)) => "recursed too deeply".to_owned(),
            // A guest has a second stack in its own memory, which may run out first.
            (_, Some(Trap::MemoryOutOfBounds)) => {
                "recursed too deeply, or otherwise went outside its memory".to_owned()
            }
            _ => format!("stopped: {}", error.root_cause()),
        };
        Word::Failed.because(format!("the tool {cause}. Nothing was changed."))
    }
}

fn parse_object(json: &str, what: &str) -> Result<Map<String, Value>, Refusal> {
    serde_json::from_str(json)
        .map_err(|error| Word::Failed.because(format!("the {what} is not a JSON object: {error}")))
}

impl TryFrom<tools::Tool> for ToolSpec {
    type Error = Refusal;

    fn try_from(tool: tools::Tool) -> Result<Self, Refusal> {
        let schema =
            |json: &str| parse_object(json, &format!("schema of {}", tool.name)).map(Arc::new);
        Ok(Self {
            input_schema: schema(&tool.input_schema)?,
            output_schema: tool.output_schema.as_deref().map(schema).transpose()?,
            access: match tool.access {
                tools::Access::None => Access::None,
                tools::Access::Read => Access::Read,
                tools::Access::Write => Access::Write,
            },
            name: tool.name,
            description: tool.description,
            paths: tool.paths,
            command_lines: tool.command_lines,
        })
    }
}

impl call::Host for Cell {
    fn roots(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(self.scope.powers.roots.clone())
    }

    fn text_limit(&mut self) -> wasmtime::Result<u32> {
        Ok(self.scope.limits.reply_characters.try_into().unwrap_or(u32::MAX))
    }

    fn progress(
        &mut self,
        done: f64,
        total: Option<f64>,
        message: Option<String>,
    ) -> wasmtime::Result<()> {
        let message =
            message.map(|message| text::head(&message, MAX_PROGRESS_CHARACTERS).to_owned());
        if let Some(reports) = self.scope.powers.progress.as_ref().filter(|_| done.is_finite()) {
            // A client that is behind misses a report rather than stalling the tool.
            let _ = reports.try_send(Progress {
                done,
                total: total.filter(|total| total.is_finite()),
                message,
            });
        }
        Ok(())
    }
}
