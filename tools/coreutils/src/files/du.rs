//! `du`.

use std::io::Write;

use glob::Pattern;
use toolcell_sdk::attributes::{self, Kind};

use super::{join, names_in, show};
use crate::job::{Job, Outcome, Utility};

/// Sums the space that files take up, in blocks of 4 KiB.
#[derive(clap::Parser)]
pub struct Du {
    #[arg(short, long)]
    all: bool,
    #[arg(short, long)]
    summarize: bool,
    #[arg(short = 'd', long)]
    max_depth: Option<usize>,
    #[arg(short = 'c', long)]
    total: bool,
    #[arg(long)]
    apparent_size: bool,
    #[arg(short, long)]
    bytes: bool,
    #[arg(short, long)]
    human_readable: bool,
    #[arg(short, overrides_with_all = ["human_readable", "mebibytes"])]
    kibibytes: bool,
    #[arg(short, overrides_with = "human_readable")]
    mebibytes: bool,
    #[arg(long)]
    exclude: Vec<Pattern>,
    #[arg(default_value = ".")]
    paths: Vec<String>,
}

impl Utility for Du {
    fn run(self, job: &mut Job) -> Outcome {
        let mut total = 0;
        for path in &self.paths {
            total += self.measure(job, path, 0)?;
        }
        if self.total { self.print(job, total, "total") } else { Ok(()) }
    }
}

impl Du {
    fn measure(&self, job: &mut Job, path: &str, depth: usize) -> Outcome<u64> {
        let tails =
            || [path].into_iter().chain(path.match_indices('/').map(|at| &path[at.0 + 1..]));
        if self.exclude.iter().any(|pattern| tails().any(|tail| pattern.matches(tail))) {
            return Ok(0);
        }
        let status = attributes::stat(path, path.ends_with('/'));
        let Some(status) = job.check(status, format_args!("cannot access '{path}'")) else {
            return Ok(0);
        };
        let mut size =
            if self.apparent_size || self.bytes { status.size } else { show::space(&status) };
        if status.kind == Kind::Folder {
            let names = job.check(names_in(path), format_args!("cannot read directory '{path}'"));
            for name in names.unwrap_or_default() {
                size += self.measure(job, &join(path, &name), depth + 1)?;
            }
        }
        let deepest = if self.summarize { 0 } else { self.max_depth.unwrap_or(usize::MAX) };
        if depth == 0 || (depth <= deepest && (self.all || status.kind == Kind::Folder)) {
            self.print(job, size, path)?;
        }
        Ok(size)
    }

    fn print(&self, job: &mut Job, size: u64, path: &str) -> Outcome {
        let size = match self {
            Self { human_readable: true, .. } => show::human(size),
            Self { mebibytes: true, .. } => size.div_ceil(1 << 20).to_string(),
            Self { bytes: true, kibibytes: false, .. } => size.to_string(),
            _ => size.div_ceil(1 << 10).to_string(),
        };
        Ok(writeln!(job.out, "{size}\t{path}")?)
    }
}
