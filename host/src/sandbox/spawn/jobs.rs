//! The commands that a call has running. They take turns with its own cell on one thread: each runs
//! until it must wait for a pipe or a clock, or for one tick.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};

use super::{Ended, run_to_status};
use crate::policy::{Layer, Rule};
use crate::refusal::{Refusal, Word};
use crate::sandbox::cell::{Cell, Process, Scope};
use crate::sandbox::channel::{Channel, Complaint};
use crate::sandbox::engine::CELLS_PER_CALL;
use crate::sandbox::program::Program;

/// The number of the call's own cell. Commands count on from it.
pub const FIRST_JOB: u32 = 1;
/// With the call's own cell, its share of the pool.
const MAX_RUNNING: usize = CELLS_PER_CALL as usize - 1;
/// The status that GNU's `timeout` gives.
const TIMED_OUT: u8 = 124;

#[derive(Default)]
pub struct Jobs {
    table: Mutex<Table>,
    one_ended: Notify,
}

#[derive(Default)]
struct Table {
    started: u32,
    /// Not yet polled. They hold the scope, so [`Jobs::beside`] takes them before it ever returns.
    fresh: Vec<BoxFuture<'static, wasmtime::Result<()>>>,
    running: HashMap<u32, Running>,
    ended: HashMap<u32, Ended>,
}

struct Running {
    parent: u32,
    kill: Option<oneshot::Sender<u8>>,
}

impl Running {
    fn kill(&mut self, status: u8) {
        if let Some(kill) = self.kill.take() {
            // It may have just ended by itself.
            let _ = kill.send(status);
        }
    }
}

impl Jobs {
    /// Runs `work`, and the commands that it starts. What stops one of them stops all.
    pub async fn beside<T>(
        &self,
        work: impl Future<Output = wasmtime::Result<T>>,
    ) -> wasmtime::Result<T> {
        let (mut work, mut commands) = (pin!(work), None::<FuturesUnordered<_>>);
        poll_fn(|context| {
            let mut result = work.as_mut().poll(context);
            let mut has_polled = false;
            loop {
                let fresh = std::mem::take(&mut self.table.lock().fresh);
                if result.is_ready() || (has_polled && fresh.is_empty()) {
                    return result;
                }
                let commands = commands.get_or_insert_default();
                commands.extend(fresh);
                match commands.poll_next_unpin(context) {
                    Poll::Ready(Some(Err(error))) => result = Poll::Ready(Err(error)),
                    polled => has_polled = !matches!(polled, Poll::Ready(Some(_))),
                }
            }
        })
        .await
    }

    pub(super) fn start(
        parent: &Cell,
        program: Arc<Program>,
        mut process: Process,
        time_limit: Option<Duration>,
    ) -> Result<u32, Refusal> {
        let scope = parent.scope.clone();
        let mut table = parent.scope.jobs.table.lock();
        if table.running.len() == MAX_RUNNING {
            let reason = format!(
                "more than {MAX_RUNNING} commands were running at once. Nothing was changed."
            );
            return Err(Word::Limit.because(reason).by(Rule::new(Layer::Sandbox, "cells")));
        }
        table.started += 1;
        let (job, complaint) = (FIRST_JOB + table.started, Complaint::default());
        let is_shown = matches!(process.channel(2).as_deref(), Some(Channel::Captured(..)));
        (process.job, process.complaint) = (job, (!is_shown).then(|| complaint.clone()));
        let (kill, killed) = oneshot::channel();
        table.running.insert(job, Running { parent: parent.process.job, kill: Some(kill) });
        table.fresh.push(Box::pin(async move {
            let status = run(&scope, job, &program, process, time_limit, killed).await?;
            let mut table = scope.jobs.table.lock();
            let complaint = std::mem::take(&mut *complaint.lock());
            table.running.remove(&job);
            table.ended.insert(job, Ended { job, status, complaint });
            scope.jobs.one_ended.notify_waiters();
            Ok(())
        }));
        Ok(job)
    }

    pub(super) async fn wait(&self, jobs: &[u32]) -> Option<Ended> {
        self.until(|table| match jobs.iter().find_map(|job| table.ended.remove(job)) {
            None if jobs.iter().any(|job| table.running.contains_key(job)) => None,
            ended => Some(ended),
        })
        .await
    }

    pub(super) async fn wait_for_all(&self) {
        self.until(|table| table.running.is_empty().then_some(())).await;
    }

    async fn until<T>(&self, answer: impl Fn(&mut Table) -> Option<T>) -> T {
        loop {
            let one_ended = self.one_ended.notified();
            if let Some(answer) = answer(&mut self.table.lock()) {
                return answer;
            }
            one_ended.await;
        }
    }

    pub(super) fn is_running(&self, job: u32) -> bool {
        self.table.lock().running.get(&job).is_some_and(|running| running.kill.is_some())
    }

    pub(super) fn kill(&self, job: u32, status: u8) {
        if let Some(running) = self.table.lock().running.get_mut(&job) {
            running.kill(status);
        }
    }
}

/// Runs a command until it ends or is ended. In that case those that it started go with it.
async fn run(
    scope: &Arc<Scope>,
    job: u32,
    program: &Program,
    process: Process,
    time_limit: Option<Duration>,
    killed: oneshot::Receiver<u8>,
) -> wasmtime::Result<u8> {
    let whole = async {
        let (mut store, instance) = Cell::start(scope, program, process).await?;
        run_to_status(&mut store, &instance).await
    };
    let deadline = scope.clock().saturating_add(time_limit.unwrap_or_default());
    let status = tokio::select! {
        biased;
        Ok(status) = killed => status,
        status = whole => return status,
        () = scope.until(deadline), if time_limit.is_some() => TIMED_OUT,
    };
    let mut table = scope.jobs.table.lock();
    let children = table.running.values_mut().filter(|running| running.parent == job);
    children.for_each(|child| child.kill(status));
    Ok(status)
}
