//! The command line: one file per subcommand, and the one place that prints an error.

mod audit;
mod demo;
mod install;
mod launch;
pub mod options;
mod serve;
mod token;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::text;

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
    Token(token::Args),
    Install(install::Args),
    Audit(audit::Args),
    Launch(launch::Args),
}

/// The exit status of a command that could not do its job. 1 is for one that did, and says no.
const TROUBLE: u8 = 2;

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Serve(args) => serve::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Token(args) => token::run(args),
        Command::Install(args) => install::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Launch(args) => launch::run(args),
    };
    outcome.unwrap_or_else(|error| {
        text::warn(format_args!("{error:#}"));
        ExitCode::from(TROUBLE)
    })
}
