//! `cp`, with modes.

use std::collections::BTreeSet;
use std::fs::{self, File, FileTimes};
use std::io::{self, Read, Write};

use toolcell_command::unsupported;
use toolcell_sdk::attributes::{self, Kind, Status};

use super::{UMASK, join, make_folders, names_in};
use crate::job::{Job, Outcome, Stop, Utility};

/// Copies files and folders.
#[derive(clap::Parser)]
pub struct Cp {
    #[arg(short, long)]
    archive: bool,
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    /// Keep modes and times.
    #[arg(short, long)]
    preserve: bool,
    #[arg(short, long)]
    force: bool,
    #[arg(short, long)]
    no_clobber: bool,
    #[arg(short, long)]
    update: bool,
    /// Keep what is replaced, as NAME~.
    #[arg(short, long)]
    backup: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short = 'L', long)]
    dereference: bool,
    #[arg(short = 'P', short_alias = 'd', long)]
    no_dereference: bool,
    #[arg(long)]
    parents: bool,
    #[arg(short, long)]
    target_directory: Option<String>,
    #[arg(short = 'T', long, conflicts_with = "target_directory")]
    no_target_directory: bool,
    #[arg(required = true)]
    paths: Vec<String>,
}

impl Utility for Cp {
    fn run(mut self, job: &mut Job) -> Outcome {
        self.recursive |= self.archive;
        self.preserve |= self.archive;
        let named = self.target_directory.is_some();
        let target = self.target_directory.take().or_else(|| self.paths.pop()).unwrap_or_default();
        if self.paths.is_empty() {
            return Err(Stop::Failed(format!("missing destination file operand after '{target}'")));
        }
        let into = !self.no_target_directory && fs::metadata(&target).is_ok_and(|it| it.is_dir());
        if !into && (named || self.parents || self.paths.len() > 1) {
            return Err(Stop::Failed(format!("target '{target}' is not a directory")));
        }
        let mut written = BTreeSet::new();
        for from in &self.paths {
            let trimmed = from.trim_end_matches('/');
            let (folder, name) = trimmed.rsplit_once('/').unwrap_or(("", trimmed));
            let to = if self.parents {
                make_folders(&join(&target, folder), &mut |_| Ok(()))?;
                join(&target, trimmed.trim_start_matches('/'))
            } else if into {
                join(&target, if name == ".." { "." } else { name })
            } else {
                target.clone()
            };
            if written.contains(&to) && fs::metadata(&to).is_ok_and(|it| it.is_file()) {
                job.complain(format_args!("will not overwrite just-created '{to}' with '{from}'"));
            } else if let Some(problem) = overlap(from, &to) {
                job.complain(problem);
            } else {
                self.copy(job, from, &to, 0)?;
                written.insert(to);
            }
        }
        Ok(())
    }
}

/// How much of a file is in memory at once.
const BUFFER_BYTES: u64 = 1 << 20;
/// The least that is read at once, for a source such as a pipe, whose size is not known.
const PIPE_BYTES: usize = 16 << 10;
/// Only a loop of links, under `-L`, goes deeper than a path can be long.
const MAX_DEPTH: usize = 256;

/// Why a copy would eat its own source, if it would.
fn overlap(from: &str, to: &str) -> Option<String> {
    let source = fs::canonicalize(from).ok()?;
    let parent = to.trim_end_matches('/').rsplit_once('/').map_or(".", |(parent, _)| parent);
    match fs::canonicalize(to) {
        Ok(target) if target == source => Some(format!("'{from}' and '{to}' are the same file")),
        target => (source.is_dir()
            && target.or_else(|_| fs::canonicalize(parent)).ok()?.starts_with(&source))
        .then(|| format!("cannot copy a directory, '{from}', into itself, '{to}'")),
    }
}

impl Cp {
    fn copy(&self, job: &mut Job, from: &str, to: &str, depth: usize) -> Outcome {
        if depth > MAX_DEPTH {
            return Err(Stop::Failed(format!("cannot copy cyclic symbolic link '{from}'")));
        }
        let follow = self.dereference || !(self.recursive || self.no_dereference);
        let source = attributes::stat(from, follow);
        let Some(source) = job.check(source, format_args!("cannot stat '{from}'")) else {
            return Ok(());
        };
        let existing = attributes::stat(to, true).ok();
        let onto_folder = existing.map(|existing| existing.kind == Kind::Folder);
        match (source.kind, onto_folder) {
            (Kind::Link, _) => {
                job.status = unsupported(format_args!(
                    "cp: '{from}' is a link, and tools cannot make links; -L copies what it leads to"
                ));
            }
            (Kind::Folder, _) if !self.recursive => {
                job.complain(format_args!("-r not specified; omitting directory '{from}'"));
            }
            (Kind::Folder, Some(false)) => job.complain(format_args!(
                "cannot overwrite non-directory '{to}' with directory '{from}'"
            )),
            (Kind::Folder, _) => {
                if existing.is_none() {
                    let made = fs::create_dir(to);
                    if job.check(made, format_args!("cannot create directory '{to}'")).is_none() {
                        return Ok(());
                    }
                    self.announce(job, from, to)?;
                }
                let names = job.check(names_in(from), format_args!("cannot access '{from}'"));
                for name in names.unwrap_or_default() {
                    self.copy(job, &join(from, &name), &join(to, &name), depth + 1)?;
                }
                let kept = self.keep_attributes(&source, from, to, existing.is_none());
                job.check(kept, format_args!("preserving attributes of '{to}'"));
            }
            (_, Some(true)) => {
                job.complain(format_args!("cannot overwrite directory '{to}' with non-directory"));
            }
            _ if existing.is_some_and(|existing| {
                self.no_clobber || (self.update && existing.modified >= source.modified)
            }) => {}
            _ => {
                let copied = self.copy_file(&source, existing, from, to);
                if job.check(copied, format_args!("cannot create regular file '{to}'")).is_some() {
                    self.announce(job, from, to)?;
                }
            }
        }
        Ok(())
    }

    fn copy_file(
        &self,
        source: &Status,
        old: Option<Status>,
        from: &str,
        to: &str,
    ) -> io::Result<()> {
        // Two spellings may be one file, which must then be read whole before it is emptied.
        let may_be_target = old.is_some_and(|old| old == *source);
        let room = if may_be_target { source.size } else { source.size.min(BUFFER_BYTES) };
        let (mut file, mut start) = (File::open(from)?, Vec::new());
        (&mut file).take(room).read_to_end(&mut start)?;
        let mut new = old.is_none();
        if !new && self.backup {
            fs::rename(to, format!("{to}~"))?;
            new = true;
        } else if self.force && old.is_some_and(|old| old.mode & 0o200 == 0) {
            fs::remove_file(to)?;
            new = true;
        }
        let mut copy = File::create(to)?;
        copy.write_all(&start)?;
        io::copy(&mut io::BufReader::with_capacity(start.len().max(PIPE_BYTES), file), &mut copy)?;
        self.keep_attributes(source, from, to, new)
    }

    fn keep_attributes(&self, source: &Status, from: &str, to: &str, new: bool) -> io::Result<()> {
        if self.preserve {
            let times = fs::metadata(from)?;
            let times =
                FileTimes::new().set_modified(times.modified()?).set_accessed(times.accessed()?);
            File::open(to)?.set_times(times)?;
            attributes::set_mode(to, source.mode)
        } else if new && source.kind != Kind::Other {
            attributes::set_mode(to, source.mode & 0o777 & !UMASK)
        } else {
            Ok(())
        }
    }

    fn announce(&self, job: &mut Job, from: &str, to: &str) -> io::Result<()> {
        if self.verbose { writeln!(job.out, "'{from}' -> '{to}'") } else { Ok(()) }
    }
}
