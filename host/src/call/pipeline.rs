//! What all calls of one process share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use crate::approval::{Approvals, Desk};
use crate::catalog::{Catalog, LiveCatalog, Store, grant};
use crate::log::Log;
use crate::places::Places;
use crate::policy::{Limits, Policy, Verdict};
use crate::sandbox::{Program, Sandbox};

pub struct Settings {
    pub places: Places,
    pub policy: Policy,
    /// Whether `MCP_APPROVE=1` is set.
    pub approve_variable: bool,
    /// The caller is the user at their own terminal, whose history is all of the workspace's.
    pub for_owner: bool,
}

pub struct Pipeline {
    pub places: Places,
    /// Before any workspace's or token's floor.
    pub policy: Policy,
    pub log: Arc<Log>,
    pub sandbox: Arc<Sandbox>,
    pub(super) for_owner: bool,
    pub(super) catalog: Arc<LiveCatalog>,
    /// Granted values, which the log must not show.
    pub(super) secrets: Arc<[String]>,
    pub(super) approvals: Approvals,
    /// Calls that can write hold this in turn, in the order that they came, so parallel edits all land.
    pub(super) writers: Arc<tokio::sync::Mutex<()>>,
    pub(super) cells: Semaphore,
    /// The ids of the commits that this process has made.
    pub(super) made: Arc<Mutex<HashSet<String>>>,
    /// Verdicts that a person has lowered, by identity, tool and component.
    pub(super) remembered: Mutex<HashMap<[String; 3], Verdict>>,
}

impl Pipeline {
    pub fn new(Settings { places, policy, approve_variable, for_owner }: Settings) -> Arc<Self> {
        // A subcommand makes one call, and the engine's start grows with the room that it reserves.
        let calls = if for_owner { 1 } else { policy.limits().calls };
        let catalog = LiveCatalog::new(Store::new(&places));
        grant::warn_of_slips(&policy, |name| {
            catalog.now().programs.iter().any(|program| program.name == name)
        });
        Arc::new(Self {
            log: Arc::new(Log::new(&places)),
            sandbox: Sandbox::new(places.compiled_code(), calls),
            for_owner,
            catalog,
            secrets: grant::secrets(&policy).into(),
            approvals: Approvals::new(
                Desk::new(&places),
                approve_variable && policy.honours_approve_variable(),
            ),
            writers: Arc::default(),
            cells: Semaphore::new(calls as usize),
            made: Arc::default(),
            remembered: Mutex::default(),
            places,
            policy,
        })
    }

    pub fn limits(&self) -> Limits {
        self.policy.limits()
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.now()
    }

    /// Fires when a component is added or removed.
    pub fn tools_changed(&self) -> watch::Receiver<()> {
        self.catalog.changes()
    }

    /// Waits for the commit under way, if any: one that has begun outlives its call.
    pub async fn settled(&self) {
        drop(self.writers.lock().await);
    }

    /// Whether some first call would have to wait for the compiler. `add` compiles ahead, so only
    /// an upgrade or an emptied cache leaves an added component cold, and those show in the built-in ones.
    pub fn is_cold(&self) -> bool {
        let catalog = self.catalog();
        let programs = catalog.programs.iter().map(Arc::as_ref);
        !self.sandbox.are_compiled(programs.filter(|program| program.is_built_in()))
    }

    /// Compiles what the cache lacks, those with tools first. Blocks for seconds.
    pub fn warm(&self) -> Result<()> {
        let catalog = self.catalog();
        let programs = catalog.tools.iter().map(|tool| &tool.program).chain(&catalog.programs);
        let mut done = HashSet::new();
        let compile = |program: &Arc<Program>| {
            self.sandbox
                .compile(program)
                .with_context(|| format!("cannot compile {}", program.name))
        };
        // One that fails does not stop the rest.
        programs.filter(|program| done.insert(program.pin())).map(compile).fold(Ok(()), Result::and)
    }
}
