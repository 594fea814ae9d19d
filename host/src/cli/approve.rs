//! `toolcell approve`: answers requests from the user's own terminal.

use std::io::{BufReader, ErrorKind};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::terminal::{self, Keyboard};
use crate::approval::{Desk, Key};
use crate::places::Places;

/// Review and answer what servers are asking
///
/// With no id it keeps running, and shows each request as it comes. While it runs, a call from a
/// client that shows no forms waits for your answer.
#[derive(clap::Args)]
pub struct Args {
    /// The id that a refusal or a form gave
    id: Option<String>,
}

pub fn run(Args { id }: Args) -> Result<ExitCode> {
    ensure!(
        terminal::is_interactive(),
        "approve needs a terminal, so that a person sees what they approve"
    );
    let (desk, keyboard) = (Desk::new(&Places::find()?), Keyboard::listen());
    if let Some(id) = id {
        let mut matching =
            desk.open_requests().into_iter().filter(|key| key.id().eq_ignore_ascii_case(&id));
        let (Some(key), None) = (matching.next(), matching.next()) else {
            bail!(
                "no one request has the id {id}: it may be answered or expired. `toolcell approve` shows all that are open"
            );
        };
        let approved = answer(&desk, &keyboard, &key).context("no answer was given")?;
        return Ok(if approved { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let _watching =
        desk.watch().with_context(|| format!("cannot use {}", desk.folder().display()))?;
    anstream::eprintln!("Waiting for requests. Ctrl-C stops.");
    loop {
        let answered = keyboard.forget().and_then(|()| {
            desk.open_requests().first().map(|key| answer(&desk, &keyboard, key)).transpose()
        });
        match answered {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(ExitCode::SUCCESS),
            other => other?,
        };
    }
}

/// Gives whether the request is now approved.
fn answer(desk: &Desk, keyboard: &Keyboard, key: &Key) -> std::io::Result<bool> {
    anstream::eprintln!("\nRequest {}", key.id());
    let decided = desk
        .prompt(key)
        .and_then(|prompt| keyboard.decide(BufReader::new(prompt), || desk.is_posted(key)));
    let given = decided.and_then(|decided| {
        decided.map(|approved| desk.answer(key, approved).map(|()| approved)).transpose()
    });
    let given = given
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })?;
    anstream::eprintln!(
        "{}",
        match given {
            Some(true) => "Approved. If the call was already refused, repeating it now succeeds.",
            Some(false) => "Refused.",
            None => "This request has ended: it was answered elsewhere, cancelled or expired.",
        }
    );
    Ok(given == Some(true))
}
