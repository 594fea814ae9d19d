//! `toolcell:tool/spawn`: runs a command component in a cell of its own, within the same call.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use wasmtime::Store;
use wasmtime::component::{HasSelf, Instance, Linker};
use wasmtime_wasi::I32Exit;

use super::cell::{Cell, Charge, Process, not_granted};
use super::output::Output;
use super::program::Program;
use crate::policy::{Layer, Policy, Rule};
use crate::refusal::{Refusal, Word};
use crate::text;
use spawner::toolcell::tool::spawn::{self, Finished, Request};

mod spawner {
    bindings!({
        world: "spawner",
        imports: { "toolcell:tool/spawn.run": async | trappable, default: trappable },
    });
}

mod command {
    bindings!({ world: "command", exports: { default: async } });
}

const COMMANDS_EXPORT: &str = "toolcell:tool/commands@0.1.0";
/// More distinct notices than this would crowd out the output.
const MAX_NOTICES: usize = 8;
const MAX_NOTICE_CHARACTERS: usize = 400;
/// The status that GNU's `timeout` gives.
const TIMED_OUT: u8 = 124;
/// Commands inside one another. With the shell's own cell, a call's share of the pool.
const MAX_DEPTH: u32 = 15;

tokio::task_local! {
    /// How many spawned commands the running one is inside, itself included.
    static DEPTH: u32;
}

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    spawn::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
}

/// The power to run commands.
pub struct Shell {
    pub commands: Arc<BTreeMap<String, Arc<Program>>>,
    /// For its deny list.
    pub policy: Arc<Policy>,
}

/// The commands that a component names, if it is a built-in one.
pub(super) async fn list(
    store: &mut Store<Cell>,
    instance: &Instance,
) -> wasmtime::Result<Vec<String>> {
    if instance.get_export_index(&mut *store, None, COMMANDS_EXPORT).is_none() {
        return Ok(Vec::new());
    }
    command::Command::new(&mut *store, instance)?
        .toolcell_tool_commands()
        .call_list_commands(store)
        .await
}

async fn run_to_status(store: &mut Store<Cell>, instance: &Instance) -> wasmtime::Result<u8> {
    let ended = if instance.get_export_index(&mut *store, None, COMMANDS_EXPORT).is_some() {
        command::Command::new(&mut *store, instance)?.toolcell_tool_commands().call_run(store).await
    } else {
        let program = wasmtime_wasi::p2::bindings::Command::new(&mut *store, instance)?;
        program.wasi_cli_run().call_run(store).await.map(|result| u8::from(result.is_err()))
    };
    ended.or_else(|error| error.downcast::<I32Exit>().map(|I32Exit(status)| status as u8))
}

impl Cell {
    fn shell(&self) -> Result<&Shell, Refusal> {
        self.scope.powers.shell.as_ref().ok_or_else(|| not_granted("commands"))
    }
}

impl spawn::Host for Cell {
    async fn run(
        &mut self,
        Request { mut args, env, cwd, stdin, stdout_limit, time_limit }: Request,
    ) -> wasmtime::Result<Option<Finished>> {
        let Some(name) = args.first() else { return Ok(None) };
        self.dispatch(name.clone())?;
        if name.contains('/') {
            // A script, or a path such as /bin/echo: the shell knows how to run those.
            args.splice(..0, ["sh", "-c", r#""$0" "$@""#].map(str::to_owned));
        }
        let Some(program) = self.shell()?.commands.get(&args[0]).cloned() else { return Ok(None) };

        let depth = DEPTH.try_get().unwrap_or(0) + 1;
        if depth > MAX_DEPTH {
            let reason = format!(
                "more than {MAX_DEPTH} commands were running inside one another. Nothing was changed."
            );
            return Err(Word::Limit.because(reason).by(Rule::new(Layer::Sandbox, "cells")).into());
        }

        let pipe = |room: Option<u64>| {
            Output::pipe(room.map_or(usize::MAX, |room| room as usize), Charge::new(&self.scope))
        };
        let (stdout, stderr) = (pipe(stdout_limit), pipe(None));
        let mut input = Charge::new(&self.scope);
        input.add(stdin.len())?;
        let process = Process {
            args,
            env,
            cwd: Some(self.absolute(&cwd)),
            stdin,
            stdout: stdout.clone(),
            stderr: stderr.clone(),
        };
        let (mut store, instance) = Cell::start(&self.scope, &program, process).await?;
        let running = DEPTH.scope(depth, run_to_status(&mut store, &instance));
        let status = match time_limit.map(Duration::from_millis) {
            Some(time) => tokio::time::timeout(time, running).await.unwrap_or(Ok(TIMED_OUT))?,
            None => running.await?,
        };
        Ok(Some(Finished { status, stdout: stdout.take(), stderr: stderr.take() }))
    }

    fn commands(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(self.shell()?.commands.keys().cloned().collect())
    }

    fn dispatch(&mut self, name: String) -> wasmtime::Result<()> {
        Ok(self.shell()?.policy.check_command(&name).map_err(Refusal::from)?)
    }

    fn notice(&mut self, message: String) -> wasmtime::Result<()> {
        self.shell()?;
        let (message, mut notices) =
            (text::head(&message, MAX_NOTICE_CHARACTERS), self.scope.notices.lock());
        if notices.len() < MAX_NOTICES && !notices.iter().any(|known| known == message) {
            notices.push(message.to_owned());
        }
        Ok(())
    }
}
