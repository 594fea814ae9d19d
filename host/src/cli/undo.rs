//! `toolcell undo`: a call of `undo_changes`, by the user.

use std::process::ExitCode;

use anyhow::Result;

use super::diff::Which;
use super::options::PolicyFlags;

const TOOL: &str = "undo_changes";

/// Take back a commit, byte for byte: the latest that still stands, unless told otherwise
///
/// Shows the diff and asks first. It refuses if a file has changed since.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Take back every commit in the history that still stands
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub fn run(Args { which, all, yes }: Args) -> Result<ExitCode> {
    let mut flags = PolicyFlags::default();
    if yes { &mut flags.allow } else { &mut flags.review }.push(TOOL.to_owned());
    let arguments = [("id".to_owned(), which.id.clone().into()), ("all".to_owned(), all.into())];
    super::call::call(&*which.session(flags)?, TOOL.to_owned(), arguments.into_iter().collect())
}
