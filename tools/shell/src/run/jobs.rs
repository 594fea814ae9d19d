//! Subshells, and commands that run side by side.
//!
//! A subshell that this one waits for is a copy of the state, in the same cell. One that must run
//! beside it is *forked*: the state and the command are sent to a new cell.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use toolcell_command::{Channel, Channels, Job, NOT_FOUND, Request, UNSUPPORTED};

use super::{Flow, Shell, Stop};
use crate::builtins;
use crate::state::{State, Switch};
use crate::syntax::{Command, Form, List, Opening, Redirect, Target, only_command};
use crate::text::Bytes;

/// The command that takes up a fork, and the descriptor from which it reads what to do.
pub const FORK: &str = "(subshell)";
const FORK_DESCRIPTOR: u32 = u32::MAX;
/// Past this many, `&` first waits for one to end. Each takes one or more of the call's cells.
const MAX_BACKGROUND: usize = 8;
/// bash gives process substitutions the descriptors from here down.
const FIRST_SUBSTITUTION: u32 = 63;
/// Built-in commands that read nothing and end at once.
const BRIEF: [&[u8]; 5] = [b"echo", b"printf", b"true", b"false", b":"];

#[derive(Default)]
pub struct Jobs {
    /// Those in the background.
    pub running: Vec<Job>,
    /// Process substitutions that outlast their command.
    pub lingering: Vec<Job>,
    /// The statuses that `wait` can still give.
    pub ended: BTreeMap<u32, u8>,
    /// The process substitutions of the commands that are running, with their descriptors.
    substitutions: Vec<(u32, Ending)>,
}

impl Jobs {
    pub(super) fn substitutions(&self) -> usize {
        self.substitutions.len()
    }

    /// Waits for any one, and gives its number.
    pub fn reap(&mut self) -> Option<u32> {
        let (job, status) = Job::wait_for_one(&mut self.running)?;
        self.ended.insert(job, status);
        Some(job)
    }
}

/// How a shell has ended.
pub enum Ending {
    Status(u8),
    /// It goes on as this job.
    Job(Job),
}

impl Ending {
    pub fn wait(self) -> u8 {
        match self {
            Self::Status(status) => status,
            Self::Job(job) => job.wait(),
        }
    }
}

/// The cheapest way to run a command beside this shell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// It is a program, which has a cell of its own anyway.
    Program,
    /// It can run first, if its output has room.
    Brief,
    Fork,
}

impl Shell {
    pub(super) fn subshell(&self, files: Channels) -> Box<Self> {
        let mut subshell = Self::with(self.state.inherited(), files);
        subshell.depth = self.depth;
        subshell
    }

    /// Runs `work` and then the `EXIT` trap, and closes the shell's files.
    pub fn run_to_end(mut self: Box<Self>, work: impl FnOnce(&mut Self) -> Flow) -> Ending {
        let ending = |flow| match flow {
            Ok(status) | Err(Stop::Exit(status) | Stop::Return(status) | Stop::Error(status)) => {
                Ending::Status(status)
            }
            Err(Stop::Break(_) | Stop::Continue(_)) => Ending::Status(0),
            Err(Stop::Replaced(job)) => Ending::Job(job),
        };
        match ending(work(&mut self)) {
            Ending::Status(status) => {
                (self.state.status, self.state.tested, self.interrupted) = (status, false, None);
                ending(self.run_trap("EXIT").map(|()| status))
            }
            replaced => replaced,
        }
    }

    pub(super) fn way(&self, command: &Command) -> Way {
        let Form::Simple(simple) = &command.form else { return Way::Fork };
        match simple.literal_name().filter(|_| !simple.substitutes) {
            Some(name) if self.state.functions.contains_key(&*name.to_str_lossy()) => Way::Fork,
            Some(name) if BRIEF.contains(&name) => Way::Brief,
            Some(name) if builtins::find(name).is_none() => Way::Program,
            _ => Way::Fork,
        }
    }

    /// Starts `command` in a subshell, and does not wait for it.
    pub(super) fn launch(&self, command: &Command, way: Way, files: Channels) -> Ending {
        if way != Way::Fork {
            let mut subshell = self.subshell(files);
            subshell.is_replaceable = true;
            return subshell.run_to_end(|shell| Ok(shell.run_command(command)?.0));
        }
        let work = postcard::to_allocvec(&(self.state.inherited(), command));
        let work = work.expect("they hold nothing that cannot be written");
        let (args, env, cwd) = (vec![FORK.into()], Vec::new(), "/".into());
        let request = Request { args, env, cwd, channels: files, time_limit: None };
        let job = request.with(FORK_DESCRIPTOR, Channel::holding(&work)).start();
        job.map_or(Ending::Status(NOT_FOUND), Ending::Job)
    }

    /// As [`Self::launch`], for a command that must be a job with a number.
    fn launch_job(&mut self, command: &Command, files: Channels) -> Ending {
        let way = Some(self.way(command)).filter(|way| *way == Way::Program);
        let ending = self.launch(command, way.unwrap_or(Way::Fork), files);
        self.state.special.last_job = Some(match &ending {
            Ending::Job(job) => job.id,
            // It could not start, so the host has no number for it.
            Ending::Status(status) => {
                let job = u32::MAX / 2 - self.jobs.ended.len() as u32;
                self.jobs.ended.insert(job, *status);
                job
            }
        });
        ending
    }

    pub(super) fn run_in_background(&mut self, command: &Command) -> Flow {
        if self.jobs.running.len() == MAX_BACKGROUND {
            self.jobs.reap();
        }
        let mut files = self.files.clone();
        files.extend(self.open(b"/dev/null", Opening::Read).map(|null| (0, null)));
        if let Ending::Job(job) = self.launch_job(command, files) {
            self.jobs.running.push(job);
        }
        self.state.jobs.extend(self.state.special.last_job);
        Ok(0)
    }

    /// `<(…)` or, if `reads`, `>(…)`. Gives the name of this shell's end of the pipe.
    pub fn substitute_process(&mut self, reads: bool, command: &Command) -> Flow<Bytes> {
        let free = (3..=FIRST_SUBSTITUTION).rfind(|number| !self.files.contains_key(number));
        let descriptor = free.ok_or_else(|| self.fail(1, "too many open files"))?;
        let (reader, writer) = Channel::pipe();
        let (theirs, ours) = if reads { ((0, reader), writer) } else { ((1, writer), reader) };
        let mut files = self.files.clone();
        files.extend([theirs]);
        let ending = self.launch_job(command, files);
        self.jobs.substitutions.push((descriptor, ending));
        self.files.insert(descriptor, ours);
        Ok(format!("/dev/fd/{descriptor}").into())
    }

    /// Closes all but the first `kept`. One that nobody else has open is waited for, so that the
    /// next command finds its work done.
    pub(super) fn close_substitutions(&mut self, kept: usize, is_replaced: bool) {
        let mut closed = Vec::new();
        for (descriptor, ending) in self.jobs.substitutions.split_off(kept) {
            let is_last = self.files.remove(&descriptor).is_some_and(|channel| channel.is_last());
            match ending {
                Ending::Job(job) if is_last && !is_replaced => closed.push(job),
                Ending::Job(job) => self.jobs.lingering.push(job),
                Ending::Status(_) => {}
            }
        }
        self.jobs.ended.extend(closed.into_iter().map(|job| (job.id, job.wait())));
    }

    /// `$(…)`.
    pub fn substitute_output(&mut self, list: &List) -> Flow<Bytes> {
        let (reader, writer) = Channel::buffer();
        let mut subshell = self.subshell(self.files.clone());
        subshell.files.insert(1, writer);
        if !self.state.is_on(Switch::InheritErrExit) {
            subshell.state.switches.set(Switch::ErrExit, false);
        }
        let ending = subshell.run_to_end(|shell| match only_redirect(list) {
            Some(redirects) => shell.redirected(redirects, |shell| {
                shell.print(shell.channel(0)?.read_all().map_err(|it| shell.fail_on("stdin", &it))?)
            }),
            None => shell.run_list(list),
        });
        self.state.status = ending.wait();
        self.substituted = Some(self.state.status);
        let mut output = reader.read_all().map_err(|error| self.fail_on("a pipe", &error))?;
        if output.contains(&0) {
            self.complain("warning: command substitution: ignored null byte in input");
            output.retain(|byte| *byte != 0);
        }
        output.truncate(output.rfind_not_byteset(b"\n").map_or(0, |last| last + 1));
        Ok(output)
    }
}

/// The redirection of `$(< file)`.
fn only_redirect(list: &List) -> Option<&[Redirect]> {
    let Command { form: Form::Simple(simple), redirects, .. } = only_command(list)? else {
        return None;
    };
    let reads = matches!(redirects[..], [Redirect { target: Target::File(Opening::Read, _), .. }]);
    (reads && simple.arguments.is_empty() && simple.assignments.is_empty()).then_some(redirects)
}

/// The other side of a fork.
pub fn resume_fork(_: Vec<String>) -> u8 {
    let mut files = Channel::inherited();
    let work = files.remove(&FORK_DESCRIPTOR).and_then(|channel| channel.read_all().ok());
    let work = work.and_then(|work| postcard::from_bytes::<(State, Command)>(&work).ok());
    let Some((state, command)) = work else { return UNSUPPORTED };
    Shell::with(state, files).run_to_end(|shell| Ok(shell.run_command(&command)?.0)).wait()
}
