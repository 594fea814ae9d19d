//! `du`.

use std::collections::HashSet;
use std::io::Write;

use toolcell_sdk::attributes::{self, Kind, Status};
use walk::Step;
use wildcard::Wildcard;

use super::{join, show};
use crate::job::{Job, Outcome, Stop, Utility};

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
    exclude: Vec<Wildcard>,
    #[arg(default_value = ".")]
    paths: Vec<String>,
}

impl Utility for Du {
    fn run(self, job: &mut Job) -> Outcome {
        let named = self.paths.iter().map(|path| last_name(path)).collect();
        let (open, counted) = Default::default();
        let mut tally = Tally { du: &self, job, open, named, counted, total: 0 };
        self.paths.iter().try_for_each(|path| tally.measure(path))?;
        if self.total { self.print(tally.job, tally.total, "total") } else { Ok(()) }
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

struct Tally<'a> {
    du: &'a Du,
    job: &'a mut Job,
    /// The folders whose entries are being added up, from the top, with their sizes so far.
    open: Vec<(String, u64)>,
    /// The last name of each operand.
    named: HashSet<&'a str>,
    /// The inodes that could be met again: nothing counts twice.
    counted: HashSet<u64>,
    total: u64,
}

impl Tally<'_> {
    fn measure(&mut self, top: &str) -> Outcome {
        let status = attributes::stat(top, top.ends_with('/'));
        let Some(status) = self.job.check(status, format_args!("cannot access '{top}'")) else {
            return Ok(());
        };
        if !self.add(top, &status)? {
            return Ok(());
        }
        let options = walk::Options { with_status: true, ..walk::Options::default() };
        let walked = walk::walk(top, &join(top, ""), &options, |entry| {
            self.close_below(entry.depth as usize)?;
            let (path, problem) = (entry.path, entry.problem().unwrap_or("Permission denied"));
            match entry.status {
                Some(status) if self.add(path, status)? => return Ok(Step::Continue),
                Some(_) => {}
                None if entry.name.is_empty() => {
                    self.job.complain(format_args!("cannot read directory '{path}': {problem}"));
                }
                None => self.job.complain(format_args!("cannot access '{path}': {problem}")),
            }
            Ok::<_, Stop>(Step::SkipBelow(entry.depth))
        });
        walked.and_then(|_| self.close_below(0))
    }

    /// Says whether it is a folder whose entries count.
    fn add(&mut self, path: &str, status: &Status) -> Outcome<bool> {
        if self.du.exclude.iter().any(|pattern| pattern.matches_a_tail(path))
            || self.is_counted(path, status)
        {
            return Ok(false);
        }
        let apparent = self.du.apparent_size || self.du.bytes;
        let size = if apparent { status.size } else { show::space(status) };
        match status.kind {
            Kind::Folder => self.open.push((path.to_owned(), size)),
            _ => self.finish(path, size, self.du.all)?,
        }
        Ok(status.kind == Kind::Folder)
    }

    /// A file with several names, or what several operands hold, is counted where it is first met.
    fn is_counted(&mut self, path: &str, status: &Status) -> bool {
        let may_recur = match status.kind {
            Kind::Folder => self.du.paths.len() > 1,
            _ => status.links > 1 || self.named.contains(last_name(path)),
        };
        may_recur && rustix::fs::lstat(path).is_ok_and(|found| !self.counted.insert(found.st_ino))
    }

    fn close_below(&mut self, depth: usize) -> Outcome {
        while self.open.len() > depth
            && let Some((path, size)) = self.open.pop()
        {
            self.finish(&path, size, true)?;
        }
        Ok(())
    }

    fn finish(&mut self, path: &str, size: u64, is_listed: bool) -> Outcome {
        *self.open.last_mut().map_or(&mut self.total, |(_, above)| above) += size;
        let (du, depth) = (self.du, self.open.len());
        let deepest = if du.summarize { 0 } else { du.max_depth.unwrap_or(usize::MAX) };
        if depth == 0 || (depth <= deepest && is_listed) {
            du.print(self.job, size, path)?;
        }
        Ok(())
    }
}

impl Du {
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
