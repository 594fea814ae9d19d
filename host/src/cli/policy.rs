//! `toolcell policy`: checks the files, and says which rule decides.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::options::{SessionFlags, no_such_tool};
use crate::call::Session;
use crate::policy::programs_in;
use crate::text::escape;
use crate::workspace::{Access, View, expand_home, path};

/// Check the policy files, or explain which rule decides a tool, a command or a path
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolcell policy\n  toolcell policy tool run_command\n  \
    toolcell policy command 'rm -rf build'\n  toolcell policy path .env")]
pub struct Args {
    #[arg(requires = "name")]
    kind: Option<Kind>,
    /// The tool's name, the command line or the path
    name: Option<String>,
    #[command(flatten)]
    session: SessionFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Tool,
    Command,
    Path,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let session = args.session.session()?;
    let lines = match args.kind.zip(args.name) {
        None => overview(&session)?,
        Some((Kind::Tool, name)) => vec![tool(&session, &name.to_ascii_lowercase())?],
        Some((Kind::Command, line)) => {
            programs_in(&line).iter().map(|program| command(&session, program)).collect()
        }
        Some((Kind::Path, typed)) => vec![format!("{typed}: {}", place(&session, &typed))],
    };
    let mut out = anstream::stdout().lock();
    lines.iter().try_for_each(|line| writeln!(out, "{}", escape(line)))?;
    Ok(ExitCode::SUCCESS)
}

fn overview(session: &Session) -> Result<Vec<String>> {
    let mut lines = vec!["Files".to_owned()];
    for file in session.policy.files() {
        lines.push(format!(
            "  {}: {} ({})",
            file.layer,
            file.name,
            if file.is_present() { "valid" } else { "absent or empty" }
        ));
    }
    lines.push("Tools".to_owned());
    for known in &session.pipeline.catalog().tools {
        lines.push(format!("  {}", tool(session, &known.spec.name)?));
    }
    lines.push("Limits".to_owned());
    lines.extend(session.limits.entries().iter().map(|(key, value)| format!("  {key} = {value}")));
    Ok(lines)
}

fn tool(session: &Session, name: &str) -> Result<String> {
    let catalog = session.pipeline.catalog();
    let tool = catalog.tool(name).with_context(|| no_such_tool(name))?;
    Ok(match session.explain(tool) {
        Ok(decision) => format!("{name}: {} ({})", decision.verdict, decision.rule),
        Err(rule) => format!("{name}: not offered ({rule})"),
    })
}

fn command(session: &Session, program: &str) -> String {
    match session.policy.check_command(program) {
        Ok(()) => format!("{program}: not on the deny list"),
        Err(denied) => format!("{program}: denied ({})", denied.rule),
    }
}

fn place(session: &Session, typed: &str) -> String {
    let (workspace, expanded) =
        (&session.workspace, expand_home(Path::new(typed), &session.pipeline.places.home));
    let typed =
        path::absolute(workspace.working_folder(), &path::from_typed(&expanded.to_string_lossy()));
    let access = session.policy.read_only().map_or(Access::Write, Access::Read);
    match View::new(workspace.clone(), access).explain(&typed) {
        Err(refusal) => {
            refusal.rule.map_or(refusal.reason, |rule| format!("{} ({rule})", refusal.word))
        }
        Ok(Some(rule)) => format!("can be read but not written ({rule})"),
        Ok(None) => "can be read and written".to_owned(),
    }
}
