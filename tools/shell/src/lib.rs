//! `run_command`: bashkit speaks the shell's language, and the host runs its utilities.

mod bytes;
mod devices;
mod escapes;
mod faults;
mod files;
mod programs;
mod report;
mod respell;
mod script;
mod session;
mod sharing;
mod spawned;
mod syntax;

use std::io::{Read, Write};

use toolcell_sdk::{Context, Error, Result, tool};

use report::Output;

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
    let limit = toolcell_sdk::text_limit();
    Ok(session::run_line(&cmd, limit).map_err(Error::msg)?.render(limit))
}

toolcell_sdk::export!(run_command);

// What the shell has built in, for `xargs`, `find -exec` and their like to run.
toolcell_command::export_commands! {
    "[" => builtin,
    "bash" => builtin,
    "echo" => builtin,
    "false" => builtin,
    "help" => help,
    "printf" => builtin,
    "pwd" => builtin,
    "sh" => builtin,
    "test" => builtin,
    "true" => builtin,
    "which" => builtin,
}

/// Lists every command.
fn help(args: Vec<String>) -> u8 {
    if args.len() > 1 {
        return toolcell_command::unsupported("help: it only lists the commands; try NAME --help");
    }
    let mut names = toolcell_command::commands();
    names.extend(programs::BUILTINS.iter().map(|name| name.to_string()));
    names.sort();
    names.dedup();
    println!("{}", names.join(" "));
    0
}

fn builtin(args: Vec<String>) -> u8 {
    let relay = || -> std::io::Result<u8> {
        let mut stdin = Vec::new();
        std::io::stdin().read_to_end(&mut stdin)?;
        let Output { stdout, stderr, status } = match session::run_words(&args, stdin) {
            Ok(output) => output,
            Err(reason) => return Ok(toolcell_command::unsupported(reason)),
        };
        std::io::stderr().write_all(&stderr)?;
        std::io::stdout().write_all(&stdout)?;
        Ok(status)
    };
    relay().unwrap_or(toolcell_command::BROKEN_PIPE)
}
