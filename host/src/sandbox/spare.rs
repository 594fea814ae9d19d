//! The next call's cell, made ahead while the client reads the last reply.
//!
//! A spare is as fresh as any cell: none of its component's code has run, and it has no power.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use wasmtime::Store;
use wasmtime::component::Instance;

use super::cell::Cell;
use super::engine::Sandbox;
use super::program::Program;
use super::thread::is_on_protocol_thread;

/// What this takes of the pool: a spent cell that waits to be wiped, and the spare.
pub(super) const CELLS: u32 = 2;

pub(super) type Blank = (Store<Cell>, Instance);

pub(super) struct Spare {
    cell: Mutex<Option<(Arc<Program>, Blank)>>,
    /// One spent cell waits at a time, so that a flood of calls cannot pile them up.
    renewing: Arc<Semaphore>,
}

impl Default for Spare {
    fn default() -> Self {
        Self { cell: Mutex::default(), renewing: Semaphore::new(1).into() }
    }
}

impl Spare {
    pub fn take(&self, program: &Program) -> Option<Blank> {
        let taken = self.cell.lock().take_if(|(of, _)| std::ptr::eq(&**of, program));
        taken.map(|(_, blank)| blank)
    }
}

impl Sandbox {
    /// Wiping a cell and making one are a third of a short call's time, and the client need wait for
    /// neither. After any other call, `spent` is wiped now.
    pub(super) fn renew(self: &Arc<Self>, spent: Store<Cell>, program: Arc<Program>) {
        if is_on_protocol_thread()
            && let Ok(turn) = self.spare.renewing.clone().try_acquire_owned()
        {
            let sandbox = self.clone();
            tokio::spawn(async move {
                // This resumes once no other task is ready, such as the one that sends the reply.
                tokio::task::yield_now().await;
                let unused = sandbox.spare.cell.lock().take();
                drop((spent, unused));
                if let Some(blank) = Cell::blank(&sandbox, &program).await {
                    *sandbox.spare.cell.lock() = Some((program, blank));
                }
                drop(turn);
            });
        }
    }
}
