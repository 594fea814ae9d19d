//! `toolcell diff`: what was committed.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::options::PolicyFlags;
use super::terminal::write_coloured;
use crate::call::{Caller, Session};
use crate::text::{count, escape, escape_block};
use crate::workspace::{Commit, History};

/// Show what tools have committed here: the latest commit, unless told otherwise
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// The net diff of all commits in the history
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// A line for each commit, newest first, and no diff
    #[arg(long, conflicts_with_all = ["id", "all"])]
    list: bool,
}

#[derive(clap::Args)]
pub struct Which {
    /// A commit's id, as `toolcell diff --list` and `toolcell log` give it
    pub id: Option<String>,
    /// A folder of the workspace [default: the current folder]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// The policy file that the server was given, if any
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
}

impl Which {
    /// The workspace that the commit was made in: the one with the id, or else the latest around the folder.
    pub fn session(&self, flags: PolicyFlags) -> Result<Arc<Session>> {
        let named = self.workspace.clone().unwrap_or_else(|| ".".into());
        let here = dunce::canonicalize(&named)
            .with_context(|| format!("cannot open the folder {}", named.display()))?;
        let pipeline = PolicyFlags { policy: self.policy.clone(), ..flags }.owner_pipeline()?;
        // Opening it settles a commit that a kill left unfinished, which may then be the latest.
        let session = pipeline.session(std::slice::from_ref(&here), Caller::local())?;
        let history = History::new(&pipeline.places);
        let commits = history.commits(|id| self.wants(id)).context("cannot read the history")?;
        let is_wanted = |folders: &Vec<PathBuf>| {
            self.id.is_some() || folders.iter().any(|root| here.starts_with(root))
        };
        match (commits.map(|commit| commit.folders()).find(is_wanted), &self.id) {
            (None, Some(id)) => {
                bail!("there is no commit {id}; `toolcell diff --list` gives the ids")
            }
            (Some(folders), _) if folders != [here.as_path()] => {
                pipeline.session(&folders, Caller::local())
            }
            _ => Ok(session),
        }
    }

    fn wants(&self, id: &str) -> bool {
        self.id.as_ref().is_none_or(|wanted| wanted == id)
    }
}

pub fn run(Args { which, all, list }: Args) -> Result<ExitCode> {
    let session = which.session(PolicyFlags::default())?;
    let (workspace, mut out) =
        (&session.workspace, anstream::AutoStream::auto(std::io::stdout().lock()));
    let commits = workspace.commits(|id| which.wants(id)).context("cannot read the history")?;
    let mut commits: Vec<Commit> = commits.take(if all || list { usize::MAX } else { 1 }).collect();
    if commits.is_empty() {
        anstream::eprintln!(
            "Nothing was committed in {} in the last 7 days.",
            escape(workspace.working_folder())
        );
    }
    for commit in &commits {
        let time = commit.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T");
        let undoes = commit.undoes.iter().flat_map(|id| [", undoes ", id]).collect::<String>();
        let changes = count(workspace.shown(commit, None).count(), "change");
        writeln!(
            out,
            "{}  {time}  {} by {}: {changes}{undoes}",
            commit.id,
            escape(&commit.tool),
            escape(&commit.identity)
        )?;
    }
    commits.reverse();
    for described in workspace.net_changes(if list { &[] } else { &commits }, None) {
        let described = described.context("cannot read the history")?;
        let text = format!("\n{}\n{}", described.summary, escape_block(&described.diff));
        text.lines().try_for_each(|line| write_coloured(&mut out, line))?;
    }
    Ok(ExitCode::SUCCESS)
}
