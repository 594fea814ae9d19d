//! `toolcell:tool/spawn`: runs command components in cells of their own, within the same call.

mod channels;
mod jobs;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use wasmtime::Store;
use wasmtime::component::{HasSelf, Instance, Linker, Resource};
use wasmtime_wasi::I32Exit;

pub(super) use jobs::{FIRST_JOB, Jobs};

use super::cell::{Cell, Process, not_granted};
use super::program::Program;
use crate::policy::Policy;
use crate::refusal::{Refusal, Word};
use crate::text;
use spawner::toolcell::tool::spawn::{self as wit, Ended, Request};

mod spawner {
    bindings!({
        world: "spawner",
        imports: {
            "toolcell:tool/spawn.wait": async | trappable,
            "toolcell:tool/spawn.wait-for-all": async | trappable,
            "toolcell:tool/spawn.[static]channel.open": async | trappable,
            "toolcell:tool/spawn.[method]channel.is-ready": async | trappable,
            "toolcell:tool/spawn.[method]channel.read": async | trappable,
            "toolcell:tool/spawn.[method]channel.write": async | trappable,
            default: trappable,
        },
        with: { "toolcell:tool/spawn.channel": super::channels::Shared },
    });
}

mod command {
    bindings!({ world: "command", exports: { default: async } });
}

const COMMANDS_EXPORT: &str = "toolcell:tool/commands@0.1.0";
/// More distinct notices than this would crowd out the output.
const MAX_NOTICES: usize = 8;
const MAX_NOTICE_CHARACTERS: usize = 400;

pub fn link(linker: &mut Linker<Cell>) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<_>>(linker, |cell| cell)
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

impl wit::Host for Cell {
    fn start(
        &mut self,
        Request { mut args, env, cwd, time_limit }: Request,
        channels: Vec<(u32, Resource<channels::Shared>)>,
    ) -> wasmtime::Result<Option<u32>> {
        let Some(name) = args.first() else { return Ok(None) };
        self.dispatch(name.clone())?;
        if name.contains('/') {
            // A script, or a path such as /bin/echo: the shell knows how to run those.
            args.splice(..0, ["sh", "-c", r#""$0" "$@""#].map(str::to_owned));
        }
        let Some(program) = self.shell()?.commands.get(&args[0]).cloned() else { return Ok(None) };
        let channels = channels
            .iter()
            .map(|(number, handle)| Ok((*number, self.table.get(handle)?.clone())))
            .collect::<wasmtime::Result<_>>()?;
        let process =
            Process { args, env, cwd: Some(self.absolute(&cwd)), channels, ..Process::default() };
        Ok(Some(Jobs::start(self, program, process, time_limit.map(Duration::from_millis))?))
    }

    async fn wait(&mut self, jobs: Vec<u32>) -> wasmtime::Result<Option<Ended>> {
        Ok(self.scope.jobs.wait(&jobs).await)
    }

    async fn wait_for_all(&mut self) -> wasmtime::Result<()> {
        self.scope.jobs.wait_for_all().await;
        Ok(())
    }

    fn is_running(&mut self, job: u32) -> wasmtime::Result<bool> {
        Ok(self.scope.jobs.is_running(job))
    }

    fn kill(&mut self, job: u32, status: u8) -> wasmtime::Result<()> {
        self.scope.jobs.kill(job, status);
        Ok(())
    }

    fn this_job(&mut self) -> wasmtime::Result<u32> {
        Ok(self.process.job)
    }

    fn commands(&mut self) -> wasmtime::Result<Vec<String>> {
        Ok(self.shell()?.commands.keys().cloned().collect())
    }

    fn dispatch(&mut self, name: String) -> wasmtime::Result<()> {
        Ok(self.shell()?.policy.check_command(&name).map_err(Refusal::from)?)
    }

    fn give_up(&mut self, reason: String) -> wasmtime::Result<()> {
        let reason = text::head(&reason, MAX_NOTICE_CHARACTERS);
        Err(Word::Failed.because(format!("{reason}. Nothing was changed.")).into())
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
