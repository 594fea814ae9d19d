//! `patch`. Where GNU's would ask a question, it takes the answer that GNU's takes with no terminal.

mod file;
mod hunk;
mod parser;

use std::io::Write;

use utility::{Context, Options, Result, bail, unsupported};

use file::Patcher;
use parser::Parser;

#[derive(Default)]
struct Settings {
    /// How many leading folders a name loses; all of them if `None`.
    strip: Option<usize>,
    max_fuzz: usize,
    reverse: bool,
    forward: bool,
    force: bool,
    batch: bool,
    dry_run: bool,
    silent: bool,
    ignore_blanks: bool,
    remove_empty: bool,
    backup: bool,
    backup_if_mismatch: bool,
    backup_suffix: String,
    file: Option<String>,
    output: Option<String>,
    rejects: Option<String>,
}

pub fn main(mut options: Options) -> Result<u8> {
    let backup_suffix = ".orig".to_owned();
    let mut s =
        Settings { max_fuzz: 2, backup_if_mismatch: true, backup_suffix, ..Settings::default() };
    let (mut input, mut keep_cr) = (None, false);
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-p" | "--strip" => s.strip = Some(options.number()?),
            "-F" | "--fuzz" => s.max_fuzz = options.number()?,
            "-R" | "--reverse" => s.reverse = true,
            "-N" | "--forward" => s.forward = true,
            "-f" | "--force" => s.force = true,
            "-t" | "--batch" => s.batch = true,
            "--dry-run" => s.dry_run = true,
            "-s" | "--silent" | "--quiet" => s.silent = true,
            "-l" | "--ignore-whitespace" => s.ignore_blanks = true,
            "-E" | "--remove-empty-files" => s.remove_empty = true,
            "-b" | "--backup" => s.backup = true,
            "-z" | "--suffix" => s.backup_suffix = options.value()?,
            "--backup-if-mismatch" => s.backup_if_mismatch = true,
            "--no-backup-if-mismatch" => s.backup_if_mismatch = false,
            "-o" | "--output" => s.output = Some(options.value()?),
            "-r" | "--reject-file" => s.rejects = Some(options.value()?),
            "-i" | "--input" => input = Some(options.value()?),
            "--binary" => keep_cr = true,
            "-d" | "--directory" => {
                let folder = options.value()?;
                std::env::set_current_dir(&folder)
                    .context(format_args!("**** Can't change to directory {folder}"))?;
            }
            // The format is told from the text.
            "-u" | "--unified" | "-n" | "--normal" => {}
            _ => unsupported!("{flag}"),
        }
    }
    if let Some(extra) = options.operands.get(2) {
        bail!("{extra}: extra operand");
    }
    let mut operands = options.operands.into_iter();
    s.file = operands.next();
    let text = utility::read(operands.next().or(input).as_deref().unwrap_or("-"))?;
    let lines: Vec<_> = crate::lines(&text).collect();
    let mut parser = Parser { lines: &lines, at: 0, keep_cr };
    let (mut patcher, mut all_applied) = (Patcher::new(&s), None);
    while let Some(patch) = parser.header()? {
        all_applied = Some(patcher.patch(patch, &mut parser)? && all_applied != Some(false));
    }
    if all_applied.is_none() && !text.is_empty() {
        bail!("**** Only garbage was found in the patch input.");
    }
    patcher.messages.flush()?;
    Ok((all_applied == Some(false)).into())
}
