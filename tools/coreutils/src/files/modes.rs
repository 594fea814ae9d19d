//! `chmod` and `mkdir`.

use std::io::Write;

use toolcell_sdk::attributes::{self, Kind};

use super::{UMASK, join, make_folders, names_in, show};
use crate::job::{Job, Outcome, Stop, Utility};

/// Changes permission bits.
#[derive(clap::Parser)]
pub struct Chmod {
    #[arg(short = 'R', long)]
    recursive: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short, long)]
    changes: bool,
    #[arg(long)]
    reference: Option<String>,
    /// The mode, unless there is a reference; then the files.
    #[arg(required = true, allow_hyphen_values = true)]
    operands: Vec<String>,
}

impl Utility for Chmod {
    fn run(mut self, job: &mut Job) -> Outcome {
        // After a mode, clap takes every word for an operand, since `-x` may be one.
        self.recursive |= self.operands.extract_if(.., |word| word == "-R").count() > 0;
        let mode = match &self.reference {
            Some(file) => format!("{:05o}", attributes::stat(file, true)?.mode),
            None if self.operands.len() > 1 => self.operands.remove(0),
            None => return Err(Stop::Failed("missing operand".to_owned())),
        };
        let flag = self.operands.iter().find(|word| word.starts_with('-'));
        if let Some(flag) = flag.or(mode.starts_with("--").then_some(&mode)) {
            return Err(Stop::Unsupported(format!("unexpected argument '{flag}'")));
        }
        self.operands.iter().try_for_each(|path| self.change(job, path, &mode, true))
    }
}

impl Chmod {
    fn change(&self, job: &mut Job, path: &str, mode: &str, named: bool) -> Outcome {
        let status = attributes::stat(path, named);
        let Some(mut status) = job.check(status, format_args!("cannot access '{path}'")) else {
            return Ok(());
        };
        if status.kind == Kind::Link {
            return Ok(());
        }
        let describe = |status: &attributes::Status| {
            format!("{:04o} ({})", status.mode, &show::permissions(status)[1..])
        };
        let before = describe(&status);
        status.mode = apply(mode, status.mode, status.kind == Kind::Folder)?;
        let after = describe(&status);
        if before == after {
            if self.verbose {
                writeln!(job.out, "mode of '{path}' retained as {before}")?;
            }
        } else {
            let changed = attributes::set_mode(path, status.mode);
            let changed = job.check(changed, format_args!("changing permissions of '{path}'"));
            if changed.is_some() && (self.verbose || self.changes) {
                writeln!(job.out, "mode of '{path}' changed from {before} to {after}")?;
            }
        }
        if self.recursive && status.kind == Kind::Folder {
            let names = job.check(names_in(path), format_args!("cannot read directory '{path}'"));
            for name in names.unwrap_or_default() {
                self.change(job, &join(path, &name), mode, false)?;
            }
        }
        Ok(())
    }
}

fn apply(mode: &str, current: u32, folder: bool) -> Outcome<u32> {
    uucore::mode::parse_chmod(current, mode, folder, UMASK)
        .map_err(|_| Stop::Unsupported(format!("invalid mode: '{mode}'")))
}

/// Makes folders.
#[derive(clap::Parser)]
pub struct Mkdir {
    #[arg(short, long)]
    parents: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short, long)]
    mode: Option<String>,
    #[arg(required = true)]
    folders: Vec<String>,
}

impl Utility for Mkdir {
    fn run(self, job: &mut Job) -> Outcome {
        let mode = self.mode.map(|mode| apply(&mode, 0o777, true)).transpose()?;
        for folder in &self.folders {
            let mut made = |path: &str| {
                if self.verbose {
                    writeln!(job.out, "mkdir: created directory '{path}'")?;
                }
                let mode = mode.filter(|_| path == folder);
                mode.map_or(Ok(()), |mode| attributes::set_mode(path, mode))
            };
            let result = if self.parents {
                make_folders(folder, &mut made)
            } else {
                std::fs::create_dir(folder).and_then(|()| made(folder))
            };
            job.check(result, format_args!("cannot create directory '{folder}'"));
        }
        Ok(())
    }
}
