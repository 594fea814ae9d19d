//! `ls`, as it writes to a pipe.

use std::cmp::Reverse;
use std::io::{self, Write};

use jiff::Timestamp;
use toolcell_sdk::attributes::{self, Instant, Kind, Status};
use wildcard::Wildcard;

use super::{join, show};
use crate::job::{Job, Outcome, Stop, Utility};

/// Seconds. An older file shows its year in place of its time of day.
const HALF_A_YEAR: i64 = 31_556_952 / 2;

/// Lists folders. Owners are shown as numbers.
#[derive(clap::Parser)]
pub struct Ls {
    #[arg(short, long)]
    all: bool,
    #[arg(short = 'A', long, overrides_with = "all")]
    almost_all: bool,
    #[arg(short, long)]
    directory: bool,
    #[arg(short = 'R', long)]
    recursive: bool,
    #[arg(short = 'I', long)]
    ignore: Vec<Wildcard>,
    #[arg(short = 'L', long)]
    dereference: bool,
    #[arg(short, short_alias = 'n')]
    long: bool,
    /// Like -l, without the owner.
    #[arg(short = 'g')]
    no_owner: bool,
    /// Like -l, without the group.
    #[arg(short = 'o')]
    no_group: bool,
    #[arg(short = '1')]
    _one_a_line: bool,
    #[arg(long = "color", num_args = 0..=1, require_equals = true, value_parser = ["never", "auto"])]
    _color: Option<String>,
    #[arg(short, long)]
    size: bool,
    #[arg(short, long)]
    human_readable: bool,
    #[arg(short = 'F', long)]
    classify: bool,
    /// Put a slash after folders.
    #[arg(short = 'p')]
    slash: bool,
    #[arg(long)]
    full_time: bool,
    /// long-iso, full-iso or +FORMAT.
    #[arg(long)]
    time_style: Option<String>,
    #[arg(short = 't', overrides_with_all = ["by_size", "by_extension", "by_version"])]
    by_time: bool,
    #[arg(short = 'S', overrides_with_all = ["by_extension", "by_version"])]
    by_size: bool,
    #[arg(short = 'X', overrides_with = "by_version")]
    by_extension: bool,
    #[arg(short = 'v')]
    by_version: bool,
    #[arg(short, long)]
    reverse: bool,
    #[arg(long)]
    group_directories_first: bool,
    #[arg(default_value = ".")]
    paths: Vec<String>,
}

struct Entry {
    name: String,
    path: String,
    status: Status,
}

impl Utility for Ls {
    fn run(mut self, job: &mut Job) -> Outcome {
        self.long |= self.no_owner || self.no_group || self.full_time;
        self.time_style = match self.time_style.as_deref() {
            None => self.full_time.then_some(show::FULL_TIME),
            Some("full-iso") => Some(show::FULL_TIME),
            Some("long-iso") => Some("%Y-%m-%d %H:%M"),
            Some(style) if style.starts_with('+') => Some(&style[1..]),
            Some(style) => return Err(Stop::Unsupported(format!("no time style '{style}'"))),
        }
        .map(str::to_owned);

        let follow = self.dereference || !(self.long || self.directory || self.classify);
        let mut named = Vec::new();
        for path in &self.paths {
            let status = attributes::stat(path, follow || path.ends_with('/'))
                .or_else(|_| attributes::stat(path, false));
            if let Some(status) = job.check(status, format_args!("cannot access '{path}'")) {
                named.push(Entry { name: path.clone(), path: path.clone(), status });
            }
        }
        let missing = job.status != 0;
        self.sort(&mut named);
        let is_listed = |entry: &&Entry| !self.directory && entry.status.kind == Kind::Folder;
        let mut first = named.iter().all(|entry| is_listed(&entry));
        self.print(job, &named, |entry| !is_listed(&entry))?;
        for folder in named.iter().filter(is_listed) {
            self.list(job, &folder.path, &mut first)?;
        }
        if missing {
            job.status = 2;
        }
        Ok(())
    }
}

impl Ls {
    fn list(&self, job: &mut Job, folder: &str, first: &mut bool) -> Outcome {
        if self.recursive || self.paths.len() > 1 {
            writeln!(job.out, "{}{folder}:", if *first { "" } else { "\n" })?;
        }
        *first = false;
        let names =
            job.check(attributes::list(folder), format_args!("cannot open directory '{folder}'"));
        let mut names = names.unwrap_or_default();
        if self.all {
            names.extend([".", ".."].map(|name| (name.to_owned(), Kind::Folder)));
        }
        names.retain(|(name, _)| self.all || self.almost_all || !name.starts_with('.'));
        names.retain(|(name, _)| !self.ignore.iter().any(|pattern| pattern.matches(name)));

        let mut entries = Vec::new();
        let looks = self.long || self.size || self.by_time || self.by_size;
        let unseen =
            (!(looks || self.classify || self.dereference)).then(|| attributes::stat(folder, true));
        for (name, kind) in names {
            let path = join(folder, &name);
            if let Some(Ok(status)) = unseen {
                // Only its name and its kind will be used.
                entries.push(Entry { name, path, status: Status { kind, ..status } });
                continue;
            }
            // What is above the workspace must not even be asked about; its top stands in for it.
            let top = name == ".." && is_top(folder);
            let status =
                attributes::stat(if top { folder } else { &path }, top || self.dereference);
            if let Some(status) = job.check(status, format_args!("cannot access '{path}'")) {
                entries.push(Entry { name, path, status });
            }
        }
        self.sort(&mut entries);
        if self.long || self.size {
            let total = entries.iter().map(|entry| show::space(&entry.status)).sum();
            writeln!(job.out, "total {}", self.amount(total, 1024))?;
        }
        self.print(job, &entries, |_| true)?;
        for entry in entries.iter().filter(|_| self.recursive) {
            if entry.status.kind == Kind::Folder && entry.name != "." && entry.name != ".." {
                self.list(job, &entry.path, first)?;
            }
        }
        Ok(())
    }

    fn sort(&self, entries: &mut [Entry]) {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        if self.by_time {
            entries.sort_by_key(|entry| Reverse(entry.status.modified));
        } else if self.by_size {
            entries.sort_by_key(|entry| Reverse(entry.status.size));
        } else if self.by_extension {
            entries.sort_by_key(|it| it.name.rfind('.').map(|at| it.name[at..].to_owned()));
        } else if self.by_version {
            entries.sort_by(|a, b| {
                uucore::version_cmp::version_cmp(a.name.as_bytes(), b.name.as_bytes())
            });
        }
        if self.reverse {
            entries.reverse();
        }
        if self.group_directories_first {
            entries.sort_by_key(|entry| entry.status.kind != Kind::Folder);
        }
    }

    /// Prints the entries that are `wanted`, in columns wide enough for all.
    fn print(&self, job: &mut Job, entries: &[Entry], wanted: impl Fn(&Entry) -> bool) -> Outcome {
        let rows: Vec<_> = entries.iter().map(|entry| self.columns(&entry.status)).collect();
        let mut widths = vec![0; rows.first().map_or(0, Vec::len)];
        for row in &rows {
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.len().max(*width));
        }
        for (entry, row) in entries.iter().zip(&rows).filter(|(entry, _)| wanted(entry)) {
            for (cell, width) in row.iter().zip(&widths) {
                write!(job.out, "{cell:>width$} ")?;
            }
            if self.long {
                write!(job.out, "{} ", self.time(entry.status.modified)?)?;
            }
            writeln!(job.out, "{}{}", entry.name, self.suffix(entry)?)?;
        }
        Ok(())
    }

    fn columns(&self, status: &Status) -> Vec<String> {
        let mut row = Vec::new();
        row.extend(self.size.then(|| self.amount(show::space(status), 1024)));
        if self.long {
            row.extend([show::permissions(status), status.links.to_string()]);
            row.extend((!self.no_owner).then(|| status.user.to_string()));
            row.extend((!self.no_group).then(|| status.group.to_string()));
            row.push(self.amount(status.size, 1));
        }
        row
    }

    fn amount(&self, bytes: u64, unit: u64) -> String {
        if self.human_readable { show::human(bytes) } else { bytes.div_ceil(unit).to_string() }
    }

    fn time(&self, instant: Instant) -> Outcome<String> {
        let time = show::zoned(instant);
        let recent = (0..HALF_A_YEAR)
            .contains(&(Timestamp::now().as_second() - time.timestamp().as_second()));
        let usual = if recent { "%b %e %H:%M" } else { "%b %e  %Y" };
        jiff::fmt::strtime::format(self.time_style.as_deref().unwrap_or(usual), &time)
            .map_err(|error| Stop::Unsupported(error.to_string()))
    }

    fn suffix(&self, entry: &Entry) -> io::Result<String> {
        Ok(String::from(match entry.status.kind {
            Kind::Link if self.long => {
                return Ok(format!(" -> {}", std::fs::read_link(&entry.path)?.display()));
            }
            Kind::Folder if self.classify || self.slash => "/",
            Kind::Link if self.classify => "@",
            Kind::File if self.classify && entry.status.mode & 0o111 != 0 => "*",
            _ => "",
        }))
    }
}

fn is_top(folder: &str) -> bool {
    let folder = std::fs::canonicalize(folder).unwrap_or_default();
    let inside = |root: &String| folder.parent().is_some_and(|parent| parent.starts_with(root));
    !toolcell_sdk::roots().iter().any(inside)
}
