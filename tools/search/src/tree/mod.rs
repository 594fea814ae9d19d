//! `tree`, as version 2 behaves in a UTF-8 locale.

mod options;

use std::io::{self, Write};

use toolcell_sdk::attributes::{self, Kind, Status};
use utility::{Error, Output};
use walk::{Links, Step, What};

use crate::shell::{self, Complaints};
use options::{Globs, Options, Size};

const USAGE: u8 = 1;
const TROUBLE: u8 = 2;

pub fn main(args: Vec<String>) -> u8 {
    shell::run("tree", USAGE, |out| {
        let options = Options::parse(args)?;
        if options.version {
            return shell::version("tree", out);
        }
        let mut printer = Printer { options: &options, out, folders: 0, files: 0, failed: false };
        let mut complaints = Complaints::new("tree", false);
        for start in &options.starts {
            printer.top(read(start, &options, &mut complaints)?)?;
        }
        if !options.no_report {
            printer.report()?;
        }
        Ok(if printer.failed || complaints.any { TROUBLE } else { 0 })
    })
}

struct Node {
    path: String,
    name_length: usize,
    what: What,
    status: Option<Status>,
    unopened: bool,
    entries: Vec<Node>,
}

fn is_folder(what: What) -> bool {
    matches!(what, What::Folder | What::LinkToFolder)
}

fn read(start: &str, options: &Options, complaints: &mut Complaints) -> Result<Node, Error> {
    let status = attributes::stat(start, true).ok();
    let unopened = status.is_none_or(|status| status.kind != Kind::Folder);
    let what = if unopened { What::File } else { What::Folder };
    let (path, name_length) = (start.into(), start.len());
    let mut open = vec![Node { path, name_length, what, status, unopened, entries: Vec::new() }];
    let close = |open: &mut Vec<Node>, depth: u32| {
        while open.len() > depth as usize
            && let (Some(node), Some(parent)) = (open.pop(), open.last_mut())
        {
            let pruned = options.prune && !options.folders_only && is_folder(node.what);
            if !(pruned && node.entries.is_empty()) {
                parent.entries.push(node);
            }
        }
    };

    let listed = Globs::new(&options.listed, options.ignore_case)?;
    let ignored = Globs::new(&options.ignored, options.ignore_case)?;
    let mut walk = walk::Options {
        max_depth: options.levels,
        links: Links::Examined,
        with_status: options.classify || options.size.is_some(),
        ..walk::Options::default()
    };
    if options.gitignore {
        (walk.skip.git_ignored, walk.skip.without_repository) = (true, true);
    }
    if !unopened {
        walk::walk(start, &walk::prefix(start), &walk, |entry| {
            close(&mut open, entry.depth);
            let shown = entry.what == What::LinkBroken
                || (entry.what == What::NotPermitted && entry.name.is_empty());
            if !shown && complaints.about(entry) {
                return Ok(Step::Continue);
            }
            let (name, folder) = (entry.name, is_folder(entry.what));
            if name.is_empty() {
                open.last_mut().into_iter().for_each(|folder| folder.unopened = true);
                return Ok::<_, io::Error>(Step::Continue);
            }
            let unlisted =
                options.folders_only || !(options.listed.is_empty() || listed.fit(name, false));
            if (name.starts_with('.') && !options.all)
                || ignored.fit(name, folder)
                || (unlisted && !folder)
            {
                return Ok(Step::SkipBelow(entry.depth));
            }
            let (path, what, status) = (entry.path.into(), entry.what, entry.status.copied());
            let entries = Vec::new();
            open.push(Node {
                path,
                name_length: name.len(),
                what,
                status,
                unopened: false,
                entries,
            });
            Ok(Step::Continue)
        })?;
    }
    close(&mut open, 1);
    Ok(open.swap_remove(0))
}

struct Printer<'a> {
    options: &'a Options,
    out: &'a mut Output,
    folders: u64,
    files: u64,
    failed: bool,
}

impl Printer<'_> {
    fn top(&mut self, node: Node) -> io::Result<()> {
        self.line(&node)?;
        match node.status {
            None => self.failed = true,
            Some(_) if node.what == What::File => self.files += 1,
            Some(_) => self.folders += u64::from(!node.entries.is_empty()),
        }
        self.entries(node.entries, &mut String::new())
    }

    fn entries(&mut self, mut nodes: Vec<Node>, indent: &mut String) -> io::Result<()> {
        let [branch, last_branch, trunk, gap] = match self.options {
            Options { no_lines: true, .. } => [""; 4],
            Options { ascii: true, .. } => ["|-- ", "`-- ", "|   ", "    "],
            _ => ["├── ", "└── ", "│\u{A0}\u{A0} ", "    "],
        };
        if self.options.reverse {
            nodes.reverse();
        }
        if let Some(first) = self.options.folders_first {
            nodes.sort_by_key(|node| is_folder(node.what) != first);
        }
        let (count, width) = (nodes.len(), indent.len());
        for (index, node) in nodes.into_iter().enumerate() {
            let (here, below) =
                if index + 1 < count { (branch, trunk) } else { (last_branch, gap) };
            write!(self.out, "{indent}{here}")?;
            self.line(&node)?;
            *(if is_folder(node.what) { &mut self.folders } else { &mut self.files }) += 1;
            self.failed |= node.unopened;
            indent.push_str(below);
            self.entries(node.entries, indent)?;
            indent.truncate(width);
        }
        Ok(())
    }

    fn line(&mut self, node: &Node) -> io::Result<()> {
        match self.options.size.zip(node.status) {
            Some((Size::Bytes, status)) => write!(self.out, "[{:11}]  ", status.size)?,
            Some((Size::Short, status)) => write!(self.out, "[{:>4}]  ", short(status.size))?,
            None => {}
        }
        let from = if self.options.full_paths { 0 } else { node.path.len() - node.name_length };
        write!(self.out, "{}", printable(&node.path[from..]))?;
        if !matches!(node.what, What::Folder | What::File | What::Special) {
            let target = std::fs::read_link(&node.path);
            let target = target.map(|target| printable(&target.to_string_lossy()));
            write!(
                self.out,
                " -> {}",
                target.as_deref().unwrap_or("[Error reading symbolic link information]")
            )?;
        }
        let mark = match node.what {
            _ if !self.options.classify => "",
            what if is_folder(what) && !self.options.folders_only => "/",
            What::File if node.status.is_some_and(|status| status.mode & 0o111 != 0) => "*",
            _ => "",
        };
        writeln!(self.out, "{mark}{}", if node.unopened { "  [error opening dir]" } else { "" })
    }

    fn report(&mut self) -> io::Result<()> {
        let Self { folders, files, .. } = *self;
        write!(self.out, "\n{folders} director{}", if folders == 1 { "y" } else { "ies" })?;
        if !self.options.folders_only {
            write!(self.out, ", {files} file{}", if files == 1 { "" } else { "s" })?;
        }
        writeln!(self.out)
    }
}

fn short(size: u64) -> String {
    let (mut scaled, mut unit) = (size, 'K');
    for larger in "MGTPE".chars() {
        if scaled >= 1024 * 1024 {
            (scaled, unit) = (scaled / 1024, larger);
        }
    }
    match scaled / 1024 {
        0 => size.to_string(),
        1..10 => format!("{:.1}{unit}", scaled as f64 / 1024.0),
        _ => format!("{:.0}{unit}", scaled as f64 / 1024.0),
    }
}

/// With control characters in octal.
fn printable(name: &str) -> String {
    let escape =
        |c: char| if c.is_control() { format!("\\{:03o}", u32::from(c)) } else { c.into() };
    if name.contains(char::is_control) { name.chars().map(escape).collect() } else { name.into() }
}
