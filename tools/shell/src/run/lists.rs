//! Lists, chains and pipelines, and what a failure in them sets off.

use std::time::Instant;

use super::{Flow, Shell, Stop};
use crate::state::Switch;
use crate::syntax::{Chain, Command, Item, Pipeline};

impl Shell {
    pub fn run_list(&mut self, list: &[Item]) -> Flow {
        let mut status = 0;
        for item in list {
            if self.state.is_on(Switch::NoExec) {
                break;
            }
            status = match item {
                Item::Chain(chain) => self.run_chain(chain)?,
                Item::Background(command) => self.run_in_background(command)?,
            };
            self.state.status = status;
        }
        Ok(status)
    }

    /// Runs `work` with its status under test, if `is_tested`.
    pub fn testing(&mut self, is_tested: bool, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let was_tested = self.state.tested;
        self.state.tested |= is_tested;
        let flow = work(self);
        self.state.tested = was_tested;
        flow
    }

    fn run_chain(&mut self, Chain { first, rest }: &Chain) -> Flow {
        let mut status = self.testing(!rest.is_empty(), |shell| shell.run_pipeline(first))?;
        for (at, (on_success, pipeline)) in rest.iter().enumerate() {
            if *on_success == (status == 0) {
                status = self.testing(at + 1 < rest.len(), |shell| shell.run_pipeline(pipeline))?;
            }
        }
        Ok(status)
    }

    fn run_pipeline(&mut self, Pipeline { negated, timed, stages }: &Pipeline) -> Flow {
        let began = timed.then(Instant::now);
        let status = self.testing(*negated, |shell| match &stages[..] {
            [command] => shell.run_alone(command),
            _ => {
                let statuses = shell.run_stages(stages)?;
                let counts = |status: &u8| *status != 0 || !shell.state.is_on(Switch::PipeFail);
                let status = statuses.iter().copied().rfind(counts).unwrap_or(0);
                shell.state.special.statuses = statuses;
                shell.settle(status)
            }
        })?;
        if let Some(seconds) = began.map(|began| began.elapsed().as_secs_f64()) {
            self.print_error(format_args!(
                "\nreal\t{}m{:.3}s",
                seconds as u64 / 60,
                seconds % 60.0
            ));
        }
        self.state.status = if *negated { u8::from(status == 0) } else { status };
        Ok(self.state.status)
    }

    pub(super) fn run_alone(&mut self, command: &Command) -> Flow {
        let (status, has_run) = self.run_command(command)?;
        // Any other command's status is that of one inside it, which has been dealt with.
        if has_run && command.source.is_none() {
            return Ok(status);
        }
        self.state.special.statuses.clear();
        self.state.special.statuses.push(status);
        self.state.line = command.line;
        self.settle(status)
    }

    /// A failure that nothing tests runs the `ERR` trap, and under `set -e` ends the shell.
    fn settle(&mut self, status: u8) -> Flow {
        self.state.status = status;
        if status != 0 && !self.state.tested {
            self.run_trap("ERR")?;
            if self.state.is_on(Switch::ErrExit) {
                return Err(Stop::Exit(status));
            }
        }
        Ok(status)
    }
}
