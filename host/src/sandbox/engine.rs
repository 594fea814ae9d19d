//! The engine, and the one linker that lists everything a component can import.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use wasmtime::component::Linker;
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::p2::bindings::{cli, random, sockets};
use wasmtime_wasi::random::{WasiRandom, WasiRandomView};
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsView};

use super::cell::Cell;
use super::http::Clients;
use super::spare::{self, Spare};
use super::thread::Ticker;
use super::{attributes, environment, filesystem, history, scan, spawn, tool};

/// A shell and the commands that it has running, side by side or inside one another.
pub(super) const CELLS_PER_CALL: u32 = 64;
/// Above this many cells a pool's address space is more than some machines have.
const MAX_POOLED_CELLS: u32 = 1024;
/// Python's component links this many modules.
pub(super) const MAX_INSTANCES: u32 = 64;
pub(super) const MAX_TABLE_ELEMENTS: usize = 100_000;
/// A parser in a guest recurses on this stack.
const WASM_STACK_BYTES: usize = 4 << 20;
/// What a used cell's memory may keep resident: clearing it is quicker than faulting it in again.
const RESIDENT_BYTES: usize = 1 << 20;

/// Starts its engine at the first call, so that listing tools needs none.
pub struct Sandbox {
    pub(super) cache: PathBuf,
    pub(super) clients: Clients,
    pub(super) spare: Spare,
    calls: u64,
    runtime: OnceLock<Result<Runtime, String>>,
}

pub(super) struct Runtime {
    pub engine: Engine,
    pub linker: Linker<Cell>,
    pub ticker: Ticker,
}

impl Sandbox {
    /// `calls` is how many may run at once.
    pub fn new(cache: PathBuf, calls: u64) -> Arc<Self> {
        let (clients, spare, runtime) = Default::default();
        Arc::new(Self { cache, clients, spare, calls, runtime })
    }

    pub(super) fn runtime(&self) -> Result<&Runtime> {
        let start = || -> wasmtime::Result<Runtime> {
            let cells =
                u32::try_from(self.calls).unwrap_or(u32::MAX).saturating_mul(CELLS_PER_CALL);
            let engine = Engine::new(&pooled(cells.min(MAX_POOLED_CELLS) + spare::CELLS))
                .or_else(|_| Engine::new(&compact()))?;
            Ok(Runtime { linker: linker(&engine)?, ticker: Ticker::start(&engine)?, engine })
        };
        let runtime = self.runtime.get_or_init(|| start().map_err(|error| format!("{error:#}")));
        runtime.as_ref().map_err(|error| anyhow!("cannot start the WebAssembly engine: {error}"))
    }
}

fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(WASM_STACK_BYTES)
        .async_stack_size(WASM_STACK_BYTES + (2 << 20));
    // No message shows a guest's backtrace, and these make every load slower and larger.
    config.wasm_backtrace_max_frames(None).generate_address_map(false);
    if !cfg!(windows) {
        config.native_unwind_info(false);
    }
    config
}

fn pooled(cells: u32) -> Config {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(cells).total_memories(cells).total_stacks(cells);
    pool.total_tables(cells * 4).total_core_instances(cells * MAX_INSTANCES);
    pool.max_tables_per_module(4).table_elements(MAX_TABLE_ELEMENTS).max_unused_warm_slots(16);
    pool.linear_memory_keep_resident(RESIDENT_BYTES)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    let mut config = config();
    config.allocation_strategy(InstanceAllocationStrategy::Pooling(pool));
    config
}

/// For a process with little address space: memories are checked in code and reserve only what they use.
fn compact() -> Config {
    let mut config = config();
    config
        .memory_reservation(0)
        .memory_reservation_for_growth(32 << 20)
        .memory_guard_size(64 << 10);
    config
}

/// Linking gives no authority: each capability asks the cell's [`super::Powers`] when it is used.
fn linker(engine: &Engine) -> wasmtime::Result<Linker<Cell>> {
    let mut linker = Linker::new(engine);
    let l = &mut linker;
    // Streams, clocks, random numbers and captured standard streams.
    wasmtime_wasi::p2::add_to_linker_proxy_interfaces_async(l)?;
    random::insecure::add_to_linker::<Cell, WasiRandom>(l, Cell::random)?;
    random::insecure_seed::add_to_linker::<Cell, WasiRandom>(l, Cell::random)?;
    cli::exit::add_to_linker::<Cell, WasiCli>(l, Cell::cli)?;
    cli::terminal_input::add_to_linker::<Cell, WasiCli>(l, Cell::cli)?;
    cli::terminal_output::add_to_linker::<Cell, WasiCli>(l, Cell::cli)?;
    cli::terminal_stdin::add_to_linker::<Cell, WasiCli>(l, Cell::cli)?;
    cli::terminal_stdout::add_to_linker::<Cell, WasiCli>(l, Cell::cli)?;
    cli::terminal_stderr::add_to_linker::<Cell, WasiCli>(l, Cell::cli)?;
    // Standard libraries import sockets whether or not a program uses them. Every cell has them turned off.
    sockets::network::add_to_linker::<Cell, WasiSockets>(l, &Default::default(), Cell::sockets)?;
    sockets::instance_network::add_to_linker::<Cell, WasiSockets>(l, Cell::sockets)?;
    sockets::ip_name_lookup::add_to_linker::<Cell, WasiSockets>(l, Cell::sockets)?;
    sockets::tcp::add_to_linker::<Cell, WasiSockets>(l, Cell::sockets)?;
    sockets::tcp_create_socket::add_to_linker::<Cell, WasiSockets>(l, Cell::sockets)?;
    sockets::udp::add_to_linker::<Cell, WasiSockets>(l, Cell::sockets)?;
    sockets::udp_create_socket::add_to_linker::<Cell, WasiSockets>(l, Cell::sockets)?;

    environment::link(l)?;
    super::config::link(l)?;
    super::http::link(l)?;
    filesystem::link(l)?;
    attributes::link(l)?;
    scan::link(l)?;
    tool::link(l)?;
    history::link(l)?;
    spawn::link(l)?;
    Ok(linker)
}
