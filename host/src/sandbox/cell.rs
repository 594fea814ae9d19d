//! The cell: a fresh instance with the powers of one call, and nothing else.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::SetOnce;
use wasmtime::component::{Instance, ResourceTable};
use wasmtime::{Engine, ResourceLimiter, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::channel::{Channel, Complaint, Stream};
use super::engine::{MAX_INSTANCES, MAX_TABLE_ELEMENTS, Sandbox};
use super::given::Given;
use super::history::Ledger;
use super::http::{Http, Network};
use super::program::Program;
use super::spare::Blank;
use super::spawn::{Jobs, Shell};
use super::thread::{Ticking, leave_protocol_thread};
use crate::policy::{Layer, Limits, Rule};
use crate::refusal::{Refusal, Word};
use crate::workspace::{Fault, View};

/// Streams, folders and the like that one cell may hold at once. Each costs the host memory.
pub(super) const MAX_HANDLES: usize = 4096;
/// Per request for random bytes. Keys and seeds are far smaller.
const MAX_RANDOM_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

/// All the authority that a call has. The default is none.
#[derive(Default)]
pub struct Powers {
    pub view: Option<Mutex<View>>,
    /// The workspace's folders, to be told of.
    pub roots: Vec<String>,
    /// Variables that policy grants by name.
    pub env: Vec<(String, String)>,
    /// The hosts that policy grants.
    pub network: Network,
    /// To run command components.
    pub shell: Option<Shell>,
    pub history: Option<Ledger>,
    pub progress: Option<tokio::sync::mpsc::Sender<Progress>>,
}

/// What the cells of one call share: the tool's own, and those of the commands that it spawns.
pub(super) struct Scope {
    pub sandbox: Arc<Sandbox>,
    pub powers: Powers,
    pub limits: Limits,
    /// For the host to add to the result.
    pub notices: Mutex<Vec<String>>,
    pub jobs: Jobs,
    memory: AtomicU64,
    /// When the call began, moved on by the time that the host has spent compiling.
    began: Mutex<Instant>,
    halted: SetOnce<Refusal>,
}

impl Scope {
    pub fn new(sandbox: Arc<Sandbox>, powers: Powers, limits: Limits) -> Arc<Self> {
        Arc::new(Self {
            sandbox,
            powers,
            limits,
            notices: Mutex::default(),
            memory: AtomicU64::new(0),
            jobs: Jobs::default(),
            began: Mutex::new(Instant::now()),
            halted: SetOnce::new(),
        })
    }

    /// Ends the call, for a capability that has no way to trap. The first refusal holds.
    pub fn halt(&self, refusal: Refusal) {
        let _ = self.halted.set(refusal);
    }

    /// Waits until the call must end.
    pub async fn stopped(&self) -> Refusal {
        tokio::select! {
            refusal = self.halted.wait() => refusal.clone(),
            () = self.until(self.limits.time()) => Refusal::limit(
                "seconds",
                format_args!("the call ran for more than {} s", self.limits.seconds),
            ),
        }
    }

    /// The refusal that overrides whatever the guest went on to do.
    pub fn halted(&self) -> Option<&Refusal> {
        self.halted.get()
    }

    /// How long the call has run. The time that the host spends compiling is not the tool's.
    pub fn clock(&self) -> Duration {
        self.began.lock().elapsed()
    }

    /// Waits until [`Self::clock`] shows `time`.
    pub async fn until(&self, time: Duration) {
        while let Some(left) = time.checked_sub(self.clock()) {
            tokio::time::sleep(left).await;
        }
    }
}

/// Memory that counts against a call's limit until it is dropped.
pub(super) struct Charge {
    scope: Arc<Scope>,
    bytes: u64,
}

impl Charge {
    pub fn new(scope: &Arc<Scope>) -> Self {
        Self { scope: scope.clone(), bytes: 0 }
    }

    pub fn add(&mut self, bytes: usize) -> Result<(), Refusal> {
        let (bytes, limits) = (bytes as u64, &self.scope.limits);
        let grow =
            |used: u64| used.checked_add(bytes).filter(|&used| used <= limits.memory_bytes());
        if self.scope.memory.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).is_err() {
            return Err(Refusal::limit(
                "memory_mib",
                format_args!("the call needed more than {} MiB of memory", limits.memory_mib),
            ));
        }
        self.bytes += bytes;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.scope.memory.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// How one cell is started.
#[derive(Default)]
pub(super) struct Process {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<String>,
    /// By descriptor.
    pub channels: Vec<(u32, Arc<Channel>)>,
    pub job: u32,
    pub complaint: Option<Complaint>,
}

impl Process {
    pub fn channel(&self, descriptor: u32) -> Option<Arc<Channel>> {
        let found = self.channels.iter().find(|(number, _)| *number == descriptor);
        found.map(|(_, channel)| channel.clone())
    }
}

pub(super) struct Cell {
    pub scope: Arc<Scope>,
    pub table: ResourceTable,
    pub process: Process,
    /// Whether the guest has asked for its working folder, and so writes whole paths.
    pub knows_cwd: bool,
    pub given: Given,
    pub memory: Charge,
    pub http: Http,
    wasi: WasiCtx,
    /// None in a blank one.
    _ticking: Option<Ticking>,
}

impl Cell {
    /// The one function that gives a cell its powers.
    pub async fn start(
        scope: &Arc<Scope>,
        program: &Program,
        process: Process,
    ) -> wasmtime::Result<(Store<Self>, Instance)> {
        let linked = match program.if_linked() {
            Some(linked) => linked,
            None => {
                leave_protocol_thread().await;
                let start = Instant::now();
                let linked = program.link(&scope.sandbox);
                *scope.began.lock() += start.elapsed();
                linked.map_err(|error| {
                    Word::Failed
                        .because(format!("cannot load the component {}: {error:#}", program.name))
                })?
            }
        };
        let runtime = scope.sandbox.runtime().map_err(wasmtime::Error::from_anyhow)?;
        let mut cell = Self::new(scope, process, Some(runtime.ticker.keep_ticking()));
        let (mut store, made) = match scope.sandbox.spare.take(program) {
            Some((mut store, instance)) => {
                cell.memory.add(store.data().memory.bytes as usize)?;
                *store.data_mut() = cell;
                (store, Some(instance))
            }
            None => (cell.into_store(&runtime.engine), None),
        };
        store.set_hostcall_fuel(scope.limits.memory_bytes().try_into().unwrap_or(usize::MAX));
        store.epoch_deadline_async_yield_and_update(1);
        store.set_epoch_deadline(1);
        let instance = match made {
            Some(instance) => instance,
            None => linked.instantiate_async(&mut store).await?,
        };
        Ok((store, instance))
    }

    /// A cell for [`Self::start`] to take over. None if making it would run the component's code.
    pub async fn blank(sandbox: &Arc<Sandbox>, program: &Program) -> Option<Blank> {
        let linked = program.if_inert()?;
        let scope = Scope::new(sandbox.clone(), Powers::default(), Limits::DEFAULT);
        let mut store = Self::new(&scope, Process::default(), None).into_store(linked.engine());
        // The code that wasmtime writes to fill tables looks at the deadline too.
        store.set_epoch_deadline(u32::MAX.into());
        let instance = linked.instantiate_async(&mut store).await.ok()?;
        Some((store, instance))
    }

    fn new(scope: &Arc<Scope>, process: Process, _ticking: Option<Ticking>) -> Self {
        // Nothing is inherited. Files, variables and arguments come from our own capabilities, not from here.
        let mut wasi = WasiCtx::builder();
        wasi.allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .max_random_size(MAX_RANDOM_BYTES);
        let [stdin, stdout, stderr] = [0, 1, 2].map(|descriptor| {
            Stream::from(process.channel(descriptor).unwrap_or_else(|| Arc::new(Channel::Closed)))
        });
        let stderr = Stream { copy: process.complaint.clone(), ..stderr };
        wasi.stdin(stdin).stdout(stdout).stderr(stderr);
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self {
            scope: scope.clone(),
            table,
            given: Given::new(process.args.iter().skip(1).map(String::as_str)),
            process,
            knows_cwd: false,
            memory: Charge::new(scope),
            http: Http::new(scope),
            wasi: wasi.build(),
            _ticking,
        }
    }

    fn into_store(self, engine: &Engine) -> Store<Self> {
        let mut store = Store::new(engine, self);
        store.limiter(|cell| cell);
        store
    }

    pub fn view(&self) -> Result<MutexGuard<'_, View>, Fault> {
        Ok(self.scope.powers.view.as_ref().ok_or_else(|| not_granted("the workspace"))?.lock())
    }
}

/// For a component that uses an import that its call has no power for.
pub(super) fn not_granted(what: &str) -> Refusal {
    Word::Denied
        .because(format!("this tool has no access to {what}."))
        .by(Rule::new(Layer::Sandbox, format!("no access to {what}")))
}

impl WasiView for Cell {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl ResourceLimiter for Cell {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory.add(desired - current)?;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= MAX_TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        8
    }

    fn memories(&self) -> usize {
        4
    }
}
