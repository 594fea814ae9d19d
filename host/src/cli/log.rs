//! `toolcell log`: the log, for a person or a program.

use std::fmt::Write as _;
use std::io::{BufWriter, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;

use crate::log::{Entry, Event, Log};
use crate::places::Places;
use crate::text::{self, count, escape};

const FOLLOW_EVERY: Duration = Duration::from_millis(100);
/// Of a line's paths, for a person. `--json` has them all.
const MAX_SHOWN: usize = 5;

/// Show who called what, which rule decided, who approved and which paths changed
#[derive(clap::Args)]
pub struct Args {
    /// Keep printing lines as they come
    #[arg(long, short)]
    follow: bool,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
    /// Only what did not pass
    #[arg(long, alias = "refused")]
    refusals: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut reader = Log::new(&Places::find()?).reader().context("cannot read the log")?;
    let (mut out, zone) = (BufWriter::new(std::io::stdout().lock()), TimeZone::system());
    loop {
        while let Some(entry) = reader.next_entry().context("cannot read the log")? {
            if !args.refusals || !["ok", "asked", "cancelled"].contains(&entry.outcome.as_str()) {
                let line = if args.json {
                    serde_json::to_string(&entry)?
                } else {
                    escape(&describe(&entry, &zone)).into_owned()
                };
                writeln!(out, "{line}")?;
            }
        }
        out.flush()?;
        if reader.damaged > 0 {
            text::warn(format_args!(
                "passed over {} in the log",
                count(std::mem::take(&mut reader.damaged), "damaged line")
            ));
        }
        if !args.follow {
            return Ok(ExitCode::SUCCESS);
        }
        std::thread::sleep(FOLLOW_EVERY);
    }
}

fn describe(entry: &Entry, zone: &TimeZone) -> String {
    let few = |names: &[String]| match names.len().checked_sub(MAX_SHOWN) {
        Some(more @ 1..) => format!("{} and {more} more", names[..MAX_SHOWN].join(" ")),
        _ => names.join(" "),
    };
    let mut line = format!(
        "{}  {:17} ",
        entry.time.to_zoned_datetime(zone.clone()).strftime("%F %T"),
        entry.outcome
    );
    if entry.event != Event::Call {
        line += &format!("{:?} ", entry.event).to_lowercase();
    }
    line += [entry.name.as_str(), &few(&entry.programs), &few(&entry.paths)]
        .iter()
        .filter(|part| !part.is_empty())
        .copied()
        .collect::<Vec<_>>()
        .join(" ")
        .as_str();
    let mut add =
        |label: &str, value: Option<String>| value.map(|value| write!(line, "; {label}{value}"));
    add(
        "by ",
        entry
            .identity
            .clone()
            .zip(entry.client.clone())
            .map(|(identity, client)| format!("{identity} ({client})")),
    );
    add("", entry.rule.as_ref().map(ToString::to_string));
    add("approved by ", entry.route.clone());
    add("commit ", entry.commit.as_ref().map(|id| format!("{id} changed {}", few(&entry.changed))));
    add("", entry.detail.clone());
    line
}
