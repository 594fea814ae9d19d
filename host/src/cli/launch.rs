//! `toolcell launch`: start, or register, a server that the user has reviewed.

use std::io::Write as _;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::options::read_policy;
use crate::clients::launch::{Launcher, Refusal};
use crate::log::{Event, Log};
use crate::places::Places;
use crate::policy::Server;
use crate::text;

/// As in a shell, for a program that was not run: a server's own statuses are lower.
const REFUSED: u8 = 126;

/// Start the stdio server that [servers.ID] defines in your policy or the administrator's
#[derive(clap::Args)]
#[command(override_usage = "toolcell launch <ID>\n       \
    toolcell launch --register <ID> [--env <NAME[=VALUE]>]... -- <PROGRAM> [ARGUMENT]...")]
pub struct Args {
    /// Add this id to your policy, with the program's digest, and start nothing
    #[arg(long, value_name = "ID")]
    register: Option<String>,
    /// A variable for the registered server; without a value, the one that it has now
    #[arg(long, value_name = "NAME[=VALUE]", requires = "register")]
    env: Vec<String>,
    /// The server's id; with --register, its program and arguments
    // Whatever follows the id is taken here, so that it is refused and logged, not read as a flag.
    #[arg(value_name = "ID", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let places = Places::find()?;
    let launcher = Launcher { places: &places, log: &Log::new(&places) };
    let event = if args.register.is_some() { Event::Register } else { Event::Launch };
    let id = args.register.as_ref().unwrap_or(&args.words[0]);
    let outcome = read_policy(&places, None).and_then(|policy| {
        if args.register.is_none() {
            return launcher.launch(&policy, id, &args.words[1..]);
        }
        let env = args.env.iter().map(|it| variable(it)).collect::<Result<_>>()?;
        announce(id, &launcher.register(&policy, id, &args.words, env)?, &places)
    });
    outcome.or_else(|error| {
        launcher.record_failure(event, id, &error);
        text::warn(error.downcast::<Refusal>()?);
        Ok(REFUSED.into())
    })
}

fn variable(argument: &str) -> Result<(String, String)> {
    if let Some((name, value)) = argument.split_once('=') {
        return Ok((name.to_owned(), value.to_owned()));
    }
    let value =
        std::env::var(argument).with_context(|| format!("--env {argument} has no value"))?;
    Ok((argument.to_owned(), value))
}

fn announce(id: &str, server: &Server, places: &Places) -> Result<ExitCode> {
    let entry = serde_json::json!({"command": std::env::current_exe()?, "args": ["launch", id]});
    let message = format!(
        "Registered `{id}` in {}.\nThe digest covers {} alone, not the files that it loads.\n\
         Give your host this entry:\n  {entry}",
        places.user_policy().display(),
        server.argv[0],
    );
    writeln!(std::io::stdout(), "{}", text::escape_block(&message))?;
    Ok(ExitCode::SUCCESS)
}
