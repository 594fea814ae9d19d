//! The utilities that run other commands, and their companions.

mod xargs;

use std::io::Write;
use std::time::Duration;

use toolcell_command::Request;

pub use xargs::Xargs;

use crate::job::{Job, Outcome, Stop, Utility};

/// Runs a command in another environment, or prints the environment.
#[derive(clap::Parser)]
pub struct Env {
    #[arg(short, long)]
    ignore_environment: bool,
    #[arg(short, long)]
    unset: Vec<String>,
    #[arg(short = 'C', long)]
    chdir: Option<String>,
    /// Any NAME=VALUE, then the command.
    #[arg(trailing_var_arg = true)]
    words: Vec<String>,
}

impl Utility for Env {
    fn run(self, job: &mut Job) -> Outcome {
        let assigned = self.words.iter().map_while(|word| word.split_once('='));
        let mut request = Request::new(&self.words[assigned.clone().count()..]);
        request.env.retain(|(name, _)| !self.ignore_environment && !self.unset.contains(name));
        for (name, value) in assigned {
            request.env.retain(|(other, _)| other != name);
            request.env.push((name.to_owned(), value.to_owned()));
        }
        if request.args.is_empty() {
            return print_environment(job, request.env);
        }
        if let Some(folder) = self.chdir {
            request.cwd = std::fs::canonicalize(folder)?.to_string_lossy().into_owned();
        }
        job.status = request.run();
        Ok(())
    }
}

fn print_environment(job: &mut Job, variables: Vec<(String, String)>) -> Outcome {
    Ok(variables.iter().try_for_each(|(name, value)| writeln!(job.out, "{name}={value}"))?)
}

/// Prints exported variables.
#[derive(clap::Parser)]
pub struct Printenv {
    names: Vec<String>,
}

impl Utility for Printenv {
    fn run(self, job: &mut Job) -> Outcome {
        if self.names.is_empty() {
            return print_environment(job, std::env::vars().collect());
        }
        for name in self.names {
            match std::env::var(name) {
                Ok(value) => writeln!(job.out, "{value}")?,
                Err(_) => job.status = 1,
            }
        }
        Ok(())
    }
}

/// Waits for the sum of the times.
#[derive(clap::Parser)]
pub struct Sleep {
    #[arg(required = true)]
    times: Vec<String>,
}

impl Utility for Sleep {
    fn run(self, _: &mut Job) -> Outcome {
        let times = self.times.iter().map(|time| duration(time)).collect::<Outcome<Vec<_>>>()?;
        times.into_iter().for_each(std::thread::sleep);
        Ok(())
    }
}

/// Runs a command, and ends it with status 124 if it takes too long.
#[derive(clap::Parser)]
pub struct Timeout {
    /// Never needed: a command cannot outlast its time.
    #[arg(short = 'k', long = "kill-after")]
    _kill_after: Option<String>,
    time: String,
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<String>,
}

impl Utility for Timeout {
    fn run(self, job: &mut Job) -> Outcome {
        let time_limit = Some(duration(&self.time)?).filter(|time| !time.is_zero());
        job.status = Request { time_limit, ..Request::new(self.command) }.run();
        Ok(())
    }
}

fn duration(text: &str) -> Outcome<Duration> {
    uucore::parser::parse_time::from_str(text, true).map_err(Stop::Failed)
}
