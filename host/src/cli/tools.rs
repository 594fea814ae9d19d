//! `toolcell tools`: what a client would be offered.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::options::SessionFlags;
use crate::text::escape;

/// List the tools that policy offers, each with its verdict
#[derive(clap::Args)]
pub struct Args {
    /// Print each tool's description and schema as JSON
    #[arg(long)]
    json: bool,
    /// List the shell's commands instead
    #[arg(long, conflicts_with = "json")]
    commands: bool,
    #[command(flatten)]
    session: SessionFlags,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let session = args.session.session()?;
    let (catalog, tools, mut out) =
        (session.pipeline.catalog(), session.tools(), anstream::stdout().lock());
    let verdict = |name: &str| {
        catalog
            .tool(name)
            .and_then(|tool| session.explain(tool).ok())
            .map(|decision| decision.verdict)
    };
    if args.commands {
        catalog.commands.keys().try_for_each(|name| writeln!(out, "{name}"))?;
    } else if args.json {
        let described = tools.iter().map(|tool| {
            json!({
                "name": tool.name,
                "description": tool.description,
                "inputSchema": tool.input_schema,
                "readOnly": tool.read_only,
                "verdict": verdict(&tool.name),
            })
        });
        writeln!(out, "{:#}", described.collect::<serde_json::Value>())?;
    } else {
        let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
        for tool in &tools {
            let verdict =
                verdict(&tool.name).map(|verdict| verdict.to_string()).unwrap_or_default();
            let first_sentence =
                tool.description.split_inclusive(". ").next().unwrap_or_default().trim();
            let access = if tool.read_only { "reads" } else { "writes" };
            writeln!(
                out,
                "{:width$}  {access:6}  {verdict:6}  {}",
                tool.name,
                escape(first_sentence)
            )?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
