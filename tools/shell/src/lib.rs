//! `run_command`: bash's language, on bytes. The host runs its utilities and holds its pipes.
//!
//! Text becomes a tree in [`syntax`], words become arguments in [`expand`], and [`run`] walks the tree.

mod arithmetic;
mod builtins;
mod condition;
mod expand;
mod invocation;
mod report;
mod run;
mod state;
mod syntax;
mod text;

use toolcell_command::Channel;
use toolcell_sdk::{Context, Result, tool};

/// Runs a bash command line in the workspace, with coreutils, grep, rg, find, sed, awk, jq, diff,
/// patch, tar and xargs (`help` lists all). It cannot run native programs (git, cargo, npm, python) or reach the
/// network. Each call starts fresh, with its own /tmp. Gives stdout, then stderr and a non-zero
/// exit status if any.
#[tool(access = write)]
fn run_command(
    /// The command line, or a whole script.
    #[command_line]
    cmd: String,
    /// The folder to start in. Default: the first workspace folder.
    #[path]
    cwd: Option<String>,
) -> Result<String> {
    if let Some(cwd) = cwd {
        std::fs::canonicalize(&cwd)
            .and_then(std::env::set_current_dir)
            .with_context(|| format!("cannot work in {cwd}"))?;
    }
    let status = invocation::line(cmd);
    toolcell_command::wait_for_all();
    let channels = Channel::inherited();
    let captured = |number| channels.get(&number).and_then(Channel::captured);
    let (stdout, stderr) = captured(1).zip(captured(2)).context("the output was not captured")?;
    Ok(report::render(&stdout, &stderr, status, toolcell_sdk::text_limit()))
}

toolcell_sdk::export!(run_command);

// The shell itself, and what it has built in, for `xargs`, `find -exec` and their like to run.
toolcell_command::export_commands! {
    "(subshell)" => run::resume_fork,
    "[" => invocation::builtin,
    "bash" => invocation::shell,
    "echo" => invocation::builtin,
    "false" => invocation::builtin,
    "printf" => invocation::builtin,
    "pwd" => invocation::builtin,
    "sh" => invocation::shell,
    "test" => invocation::builtin,
    "true" => invocation::builtin,
    "which" => invocation::builtin,
}
