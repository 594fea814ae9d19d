//! `toolcell call`: one call from a terminal, through the same pipeline as a client's.

use std::io::{IsTerminal, Read, Write};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};

use super::options::SessionFlags;
use super::terminal::{self, AtTerminal};
use crate::approval::{Desk, Route};
use crate::call::{Call, Content, Outcome, Session};
use crate::text::{escape, escape_block};

/// Call one tool, under the same policy and sandbox as a client
///
/// Prints the reply. A refusal goes to standard error, with exit status 1.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  toolcell call read_file '{\"path\": \"README.md\", \"head\": 5}'"
)]
pub struct Args {
    tool: String,
    /// The arguments as a JSON object, or - to read them from standard input
    #[arg(default_value = "{}")]
    json: String,
    #[command(flatten)]
    session: SessionFlags,
}

pub fn run(Args { tool, mut json, session }: Args) -> Result<ExitCode> {
    if json == "-" {
        json.clear();
        std::io::stdin().read_to_string(&mut json).context("cannot read the arguments")?;
    }
    let arguments = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .context("the arguments are not a JSON object")?;
    call(&*session.session()?, tool, arguments)
}

pub fn call(session: &Session, tool: String, arguments: Map<String, Value>) -> Result<ExitCode> {
    let at_terminal =
        || Route::Live(Arc::new(AtTerminal::new(Desk::new(&session.pipeline.places))));
    let route = if terminal::is_interactive() { at_terminal() } else { Route::NoForms };
    let call = Call { tool, arguments, client: "terminal".to_owned(), route, progress: None };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let reply = match runtime.block_on(session.call(call)) {
        Outcome::Reply(reply) => reply,
        Outcome::Refused(refusal) => {
            anstream::eprintln!("{}", escape_block(&refusal.to_string()));
            return Ok(ExitCode::FAILURE);
        }
        Outcome::UnknownTool(message) => bail!(message.replace("tools/list", "`toolcell tools`")),
        Outcome::Question { .. } | Outcome::UnknownState(_) => {
            unreachable!("only the retry route has states")
        }
    };

    let (mut out, mut ends_line) = (std::io::stdout().lock(), true);
    let is_terminal = out.is_terminal();
    for block in reply.content {
        let text = match block {
            Content::Text(text) => text,
            Content::TextResource(resource) => resource.text,
            Content::Image(media) | Content::Audio(media) => {
                format!("[{}, {} bytes]", escape(&media.mime_type), media.data.len())
            }
            Content::BlobResource(resource) => {
                format!("[{}, {} bytes]", escape(&resource.uri), resource.data.len())
            }
        };
        // A pipe gets the exact text; a terminal must not be driven by it.
        let shown =
            if is_terminal { escape_block(&text.replace("\r\n", "\n")).into_owned() } else { text };
        write!(out, "{}{shown}", if ends_line { "" } else { "\n" })?;
        ends_line = shown.is_empty() || shown.ends_with('\n');
    }
    if is_terminal && !ends_line {
        writeln!(out)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
