//! The command line: one file per subcommand, and the one place that prints an error.

mod options;
mod terminal;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::text;

mod add;
mod approve;
mod audit;
mod call;
mod completions;
mod demo;
mod diff;
mod install;
mod launch;
mod log;
mod new;
mod policy;
mod remove;
mod serve;
mod token;
mod tools;
mod undo;

/// Files, search and a shell for an agent, with every tool in a WebAssembly sandbox.
#[derive(Parser)]
#[command(name = "toolcell", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Args),
    Demo(demo::Args),
    Install(install::Args),
    Approve(approve::Args),
    Diff(diff::Args),
    Undo(undo::Args),
    Log(log::Args),
    Tools(tools::Args),
    Call(call::Args),
    Policy(policy::Args),
    New(new::Args),
    Add(add::Args),
    Remove(remove::Args),
    Audit(audit::Args),
    Launch(launch::Args),
    Token(token::Args),
    Completions(completions::Args),
}

/// The exit status of a command that could not do its job. 1 is for one that did, and says no.
const TROUBLE: u8 = 2;

pub fn main() -> ExitCode {
    let command = parse();
    // These print before they act, and talk to other programs over pipes and sockets of their own.
    let must_finish = matches!(command, Ok(Command::Install(_) | Command::Add(_)));
    match command.and_then(run) {
        Ok(status) => status,
        // Whoever was reading, such as `head`, has all that they want.
        Err(error) if is_broken_pipe(&error) && !must_finish => ExitCode::SUCCESS,
        Err(error) => {
            text::warn(format_args!("{error:#}"));
            ExitCode::from(TROUBLE)
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|it| it.kind() == std::io::ErrorKind::BrokenPipe)
}

/// A host shows one line of a server's error output, if any, so a bad flag gets one.
fn parse() -> anyhow::Result<Command> {
    match Cli::try_parse() {
        Ok(cli) => Ok(cli.command),
        Err(help)
            if !help.use_stderr()
                || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            help.exit()
        }
        Err(error) => {
            let message = error.to_string();
            let lines = message
                .lines()
                .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
            let words: Vec<_> = lines.flat_map(str::split_whitespace).skip(1).collect();
            anyhow::bail!("{} (see --help)", words.join(" "))
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Serve(args) => serve::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Install(args) => install::run(args),
        Command::Approve(args) => approve::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Undo(args) => undo::run(args),
        Command::Log(args) => log::run(args),
        Command::Tools(args) => tools::run(args),
        Command::Call(args) => call::run(args),
        Command::Policy(args) => policy::run(args),
        Command::New(args) => new::run(args),
        Command::Add(args) => add::run(args),
        Command::Remove(args) => remove::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Launch(args) => launch::run(args),
        Command::Token(args) => token::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
