//! Starts another command, and waits for it.

use std::io;
use std::time::Duration;

use crate::{Channel, Channels, NOT_FOUND, host, notice, words};

/// A command to start.
#[derive(Clone, Debug)]
pub struct Request {
    /// The first is the command's name.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: String,
    pub channels: Channels,
    /// After this long the command is ended, with status 124.
    pub time_limit: Option<Duration>,
}

/// A command that has started.
#[derive(Debug)]
pub struct Job {
    pub id: u32,
    name: String,
}

impl Request {
    /// A command with this one's environment, working directory and streams.
    /// Flush what you have buffered before it runs.
    pub fn new(args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            args: args.into_iter().map(Into::into).collect(),
            env: std::env::vars().collect(),
            cwd: std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
            channels: Channel::inherited(),
            time_limit: None,
        }
    }

    /// A line for the shell, as C's `system` and `popen` take.
    pub fn shell(line: &str) -> Self {
        Self::new(["sh", "-c", line])
    }

    /// With `channel` as its descriptor `number`.
    pub fn with(mut self, number: u32, channel: Channel) -> Self {
        self.channels.insert(number, channel);
        self
    }

    /// Gives none if there is no such command, and says so in the call's result.
    pub fn start(self) -> Option<Job> {
        let Self { args, env, cwd, channels, time_limit } = self;
        let name = args.first().cloned().unwrap_or_default();
        let request = host::Request { args, env, cwd, time_limit: time_limit.map(milliseconds) };
        let lent: Vec<_> =
            channels.iter().map(|(number, channel)| (*number, channel.host())).collect();
        let started = host::start(&request, &lent);
        if started.is_none() {
            notice(&words::not_found(&name));
        }
        started.map(|id| Job { id, name })
    }

    /// Runs it to its end, and gives its status.
    pub fn run(self) -> u8 {
        self.start().map_or(NOT_FOUND, Job::wait)
    }

    /// Runs it to its end, and gives its standard output and its status.
    pub fn output(self) -> io::Result<(Vec<u8>, u8)> {
        let (reader, writer) = Channel::buffer();
        let status = self.with(1, writer).run();
        Ok((reader.read_all()?, status))
    }
}

impl Job {
    /// Waits for its end, and gives its status.
    pub fn wait(self) -> u8 {
        Self::wait_for_one(&mut vec![self]).map_or(NOT_FOUND, |(_, status)| status)
    }

    /// Waits until one of `jobs` has ended, takes it out, and gives its number and status.
    /// If it was given a wrong flag, the call's result says so, wherever its standard error went.
    pub fn wait_for_one(jobs: &mut Vec<Self>) -> Option<(u32, u8)> {
        let ended = host::wait(&jobs.iter().map(|job| job.id).collect::<Vec<_>>())?;
        let job = jobs.remove(jobs.iter().position(|job| job.id == ended.job)?);
        if let Some(problem) = words::usage_error(&job.name, &ended.complaint) {
            notice(&problem);
        }
        Some((job.id, ended.status))
    }
}

pub(crate) fn milliseconds(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}
