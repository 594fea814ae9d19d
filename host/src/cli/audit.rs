//! `toolcell audit`: what is unsafe about the servers that this machine's hosts would start.

use std::io::{self, BufWriter, Write};
use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::clients::audit::{self, Options};
use crate::clients::machine::Machine;
use crate::clients::shown::Shown;
use crate::places::Places;
use crate::text;

/// Find unsafe MCP servers in the configuration of every host, without starting any
///
/// Exits with 0 when clean, 1 with findings, and 2 when a file could not be read.
#[derive(clap::Args)]
pub struct Args {
    /// Projects to audit, besides those that ~/.claude.json names
    #[arg(value_name = "DIR", default_value = ".")]
    projects: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Do not ask any registry whether packages exist
    #[arg(long)]
    offline: bool,
    /// Audit the servers of this one file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Apply these managed settings in place of the machine's own
    #[arg(long, value_name = "FILE")]
    managed: Option<PathBuf>,
    /// Print managed settings that allow only the servers with no finding
    #[arg(long, conflicts_with = "format")]
    emit_policy: bool,
    /// Print every argument and URL, but for what is recognised as a credential
    #[arg(long)]
    show_arguments: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Sarif,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let machine = Machine::here(&Places::find()?.home);
    let folder = |path: &PathBuf| {
        let folder =
            dunce::canonicalize(path).with_context(|| format!("cannot open {}", path.display()))?;
        ensure!(folder.is_dir(), "{} is not a folder; name a file with --config", path.display());
        Ok(folder)
    };
    let options = Options {
        projects: args.projects.iter().map(folder).collect::<Result<_>>()?,
        config: args.config.map(path::absolute).transpose()?,
        managed: args.managed.map(path::absolute).transpose()?,
        offline: args.offline,
        // An allowlist is made of exact commands.
        shown: if args.show_arguments || args.emit_policy {
            Shown::Unrecognised
        } else {
            Shown::Harmless
        },
    };
    let (report, allowlist) = audit::audit(&machine, &options)?;

    let mut out = BufWriter::new(anstream::stdout().lock());
    let written = match args.format {
        _ if args.emit_policy => {
            allowlist.left_out.iter().for_each(text::warn);
            report.unreadable.iter().for_each(text::warn);
            write_json(&mut out, &allowlist.settings)
        }
        Format::Table => report.write_table(&mut out, &machine),
        Format::Json => write_json(&mut out, &report),
        Format::Sarif => write_json(&mut out, &report.sarif(&options.projects[0])),
    };
    // A reader that stops early, as `head` does, does not change the verdict.
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ if !report.unreadable.is_empty() => Ok(super::TROUBLE.into()),
        _ => Ok(u8::from(report.has_findings() && !args.emit_policy).into()),
    }
}

fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
