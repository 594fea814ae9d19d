//! `find`, as GNU's behaves. A folder's entries come sorted by name.

mod exec;
mod expression;
mod file;
mod operands;
mod parse;
mod printf;

use std::io;

use toolcell_sdk::attributes::{self, Kind};
use utility::Output;
use walk::{Links, Step, What};

use crate::shell::{self, Complaints};
use file::File;
use parse::Command;

const TROUBLE: u8 = 1;

pub fn main(args: Vec<String>) -> u8 {
    shell::run("find", TROUBLE, |out| {
        if args.get(1).is_some_and(|flag| flag == "--version" || flag == "-version") {
            return shell::version("find", out);
        }
        let command = Command::parse(args)?;
        let complaints = Complaints::new("find", false);
        let mut run = Run { command: &command, out, complaints, pruned: false, quit: false };
        for start in &command.starts {
            if !run.quit {
                run.start(start)?;
            }
        }
        command.execs.iter().try_for_each(|exec| exec.flush(&mut run))?;
        Ok(u8::from(run.complaints.any))
    })
}

struct Run<'a> {
    command: &'a Command,
    out: &'a mut Output,
    complaints: Complaints,
    /// `-prune` was reached for the file in hand.
    pruned: bool,
    quit: bool,
}

impl Run<'_> {
    fn start(&mut self, start: &str) -> io::Result<()> {
        let followed = self.command.follow_starts || start.ends_with('/');
        let status = match attributes::stat(start, followed) {
            _ if start.is_empty() => Err(io::ErrorKind::NotFound.into()),
            Err(_) if followed && !start.ends_with('/') => attributes::stat(start, false),
            status => status,
        };
        let status = match status {
            Ok(status) => status,
            Err(error) => return self.complaints.check(start, Err(error)),
        };
        let what = match status.kind {
            Kind::File => What::File,
            Kind::Folder => What::Folder,
            Kind::Link => What::Link,
            Kind::Other => What::Special,
        };
        let path = start.into();
        self.tree(&File { path, start, depth: 0, what, known_to_hold: false, status: Some(status) })
    }

    /// Visits a file and all that is below it.
    fn tree(&mut self, file: &File) -> io::Result<()> {
        let descend = self.command.depth_first || self.visit(file)?;
        if descend && file.what == What::Folder && file.depth < self.command.max_depth {
            let walked = self.below(file);
            self.complaints.check(&file.path, walked)?;
        }
        if self.command.depth_first {
            self.visit(file)?;
        }
        Ok(())
    }

    fn below(&mut self, top: &File) -> io::Result<()> {
        let command = self.command;
        // A command may change a folder before the walk enters it, so nothing is listed ahead.
        let stepwise = command.links != Links::Followed && command.execs.iter().any(|e| !e.gathers);
        let options = walk::Options {
            max_depth: Some(if stepwise { 1 } else { command.max_depth - top.depth }),
            links: command.links,
            with_status: command.needs_status,
            ..walk::Options::default()
        };
        // With `-depth`, the folders whose entries are being visited.
        let mut waiting = Vec::<File>::new();
        let folder = &top.path;
        walk::walk(folder, &walk::prefix(folder), &options, |entry| {
            let depth = top.depth + entry.depth;
            while let Some(folder) = waiting.pop_if(|folder| folder.depth >= depth) {
                self.visit(&folder)?;
            }
            let mut step = Step::Continue;
            let (path, status) = (entry.path.into(), entry.status.copied());
            // With `-depth`, a folder's entries may be gone by the time that it is visited.
            let (what, known_to_hold) = (entry.what, entry.known_to_hold && !command.depth_first);
            let file = File { path, start: top.start, depth, what, known_to_hold, status };
            match entry.what {
                what if what != What::LinkBroken && self.complaints.about(entry) => {}
                _ if stepwise => self.tree(&file)?,
                What::Folder if command.depth_first => {
                    waiting.push(File { path: entry.path.to_owned().into(), ..file });
                }
                _ if self.visit(&file)? => {}
                _ => step = Step::SkipBelow(entry.depth),
            }
            Ok::<_, io::Error>(if self.quit { Step::Stop } else { step })
        })?;
        waiting.iter().rev().try_for_each(|folder| self.visit(folder).map(drop))
    }

    /// Says whether to go on below the file.
    fn visit(&mut self, file: &File) -> io::Result<bool> {
        self.pruned = false;
        if file.depth >= self.command.min_depth && !self.quit {
            let command = self.command;
            if let Err(error) = command.expression.holds(file, self) {
                self.complaints.check(&file.path, Err(error))?;
            }
        }
        Ok(!self.pruned && !self.quit)
    }
}
