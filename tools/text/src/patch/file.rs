//! Applies one file's patch: picks the file, tries each hunk, and saves the result and the rejects.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path};

use toolcell_sdk::attributes;
use utility::{Context, Result};

use super::Settings;
use super::hunk::{Hunk, Target};
use super::parser::{FilePatch, Parser};
use crate::diff::shell_quoted;
use crate::in_place::copy;

/// GNU's makes the file of `-o` for its owner alone.
const OUTPUT_MODE: u32 = 0o600;

pub struct Patcher<'s> {
    settings: &'s Settings,
    pub messages: Box<dyn Write>,
    /// Backups, rejects and outputs that this run has begun, and must not begin again.
    begun: BTreeSet<String>,
}

/// What to do with a patch that seems to be the wrong way round.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Reverse,
    Apply,
    Skip,
}

#[derive(Default)]
struct Outcome {
    content: Vec<u8>,
    rejects: Vec<u8>,
    failed: usize,
    skipped: bool,
    /// Some hunk was not just where it said.
    mismatch: bool,
}

fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl<'s> Patcher<'s> {
    pub fn new(settings: &'s Settings) -> Self {
        let messages: Box<dyn Write> = match settings.output.as_deref() {
            Some("-") => Box::new(io::stderr()),
            _ => Box::new(utility::stdout()),
        };
        Self { settings, messages, begun: BTreeSet::new() }
    }

    /// Says what `-s` silences.
    fn note(&mut self, line: std::fmt::Arguments) -> Result {
        if self.settings.silent { Ok(()) } else { Ok(writeln!(self.messages, "{line}")?) }
    }

    /// Whether every hunk applied.
    pub fn patch(&mut self, mut patch: FilePatch, parser: &mut Parser) -> Result<bool> {
        let settings = self.settings;
        let hunks = parser.hunks(&patch);
        for version in &mut patch.versions {
            version.name = version.name.take().and_then(|name| stripped(&name, settings.strip));
        }
        let mut reversed = settings.reverse;
        if reversed {
            patch.versions.reverse();
        }
        if patch.strips_cr {
            self.note(format_args!(
                "(Stripping trailing CRs from patch; use --binary to disable.)"
            ))?;
        }
        let [starts_empty, ends_empty] = [reversed, !reversed].map(usize::from).map(|side| {
            let first = hunks.iter().flatten().next();
            first.is_some_and(|hunk| hunk.starts[side] == 0 && hunk.side(side).next().is_none())
        });
        let creates = patch.versions[0].absent || starts_empty;
        let Some((source, path)) = self.choose(&patch, creates)? else {
            self.not_found(&patch, hunks?.len())?;
            return Ok(false);
        };
        if Path::new(&source).is_symlink() {
            return self.pass_over_link(&patch, &source, &hunks?).map(|()| false);
        }
        let old = if exists(&source) { Some(utility::read(&source)?) } else { None };
        let answer = self.check_existence(&patch, &source, old.as_deref(), ends_empty)?;
        if answer == Answer::Reverse {
            patch.versions.reverse();
            reversed = !reversed;
        }
        if answer != Answer::Skip {
            self.announce(&patch, &source, &path)?;
        }
        let mut hunks = hunks?;
        if reversed {
            hunks.iter_mut().for_each(Hunk::reverse);
        }
        if answer == Answer::Skip {
            self.summarise(hunks.len(), hunks.len(), "ignored", None)?;
            return Ok(false);
        }
        let may_reverse = !settings.force && reversed == settings.reverse;
        let outcome =
            self.apply(&mut patch, &mut hunks, old.as_deref().unwrap_or_default(), may_reverse)?;
        let kept = patch.versions[1].absent && !outcome.content.is_empty() && !outcome.skipped;
        if kept {
            self.note(format_args!(
                "Not deleting file {} as content differs from patch",
                shell_quoted(&path)
            ))?;
        }
        if !settings.dry_run && !outcome.skipped {
            self.save(&patch, &source, &path, &outcome)?;
        }
        self.reject(&patch, &path, hunks.len(), &outcome)?;
        Ok(outcome.failed == 0 && !kept)
    }

    /// The file to read and the file to write.
    fn choose(&mut self, patch: &FilePatch, creates: bool) -> Result<Option<(String, String)>> {
        if let Some(file) = &self.settings.file {
            return Ok(Some((file.clone(), file.clone())));
        }
        let mut given: Vec<_> = patch.versions.iter().filter_map(|it| it.name.clone()).collect();
        given.dedup();
        let mut names = Vec::new();
        for name in given {
            let stays_below = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if Path::new(&name).components().all(stays_below) {
                names.push(name);
            } else {
                writeln!(self.messages, "Ignoring potentially dangerous file name {name}")?;
            }
        }
        if let ([from, to], true) = (&names[..], patch.renamed || patch.copied) {
            return Ok(exists(from).then(|| (from.clone(), to.clone())));
        }
        names.sort_by_key(|name| (name.matches('/').count(), name.len()));
        let may_be_missing = creates || patch.versions[1].absent;
        let name =
            names.iter().find(|name| exists(name)).or(names.first().filter(|_| may_be_missing));
        Ok(name.map(|name| (name.clone(), name.clone())))
    }

    fn not_found(&mut self, patch: &FilePatch, hunks: usize) -> Result {
        self.note(format_args!("can't find file to patch at input line {}", patch.line_number))?;
        if !patch.is_normal {
            self.note(match self.settings.strip {
                Some(_) => format_args!("Perhaps you used the wrong -p or --strip option?"),
                None => format_args!("Perhaps you should have used the -p or --strip option?"),
            })?;
        }
        if !patch.preamble.is_empty() {
            let rule = "-".repeat(26);
            writeln!(self.messages, "The text leading up to this was:\n{rule}")?;
            for line in patch.preamble {
                self.messages.write_all(&[b"|", *line].concat())?;
            }
            writeln!(self.messages, "{rule}")?;
        }
        if self.settings.force || self.settings.batch {
            writeln!(self.messages, "No file to patch.  Skipping patch.")?;
        } else {
            writeln!(self.messages, "File to patch: \nSkip this patch? [y] ")?;
            self.note(format_args!("Skipping patch."))?;
        }
        self.summarise(hunks, hunks, "ignored", None)
    }

    fn pass_over_link(&mut self, patch: &FilePatch, path: &str, hunks: &[Hunk]) -> Result {
        let name = shell_quoted(path);
        writeln!(self.messages, "File {name} is not a regular file -- refusing to patch")?;
        let mut outcome = Outcome { failed: hunks.len(), skipped: true, ..Outcome::default() };
        hunks.iter().try_for_each(|hunk| hunk.write(&mut outcome.rejects, 0))?;
        self.reject(patch, path, hunks.len(), &outcome)
    }

    fn check_existence(
        &mut self,
        patch: &FilePatch,
        path: &str,
        old: Option<&[u8]>,
        ends_empty: bool,
    ) -> Result<Answer> {
        let (verb, state) = match old {
            Some([_, ..]) if patch.versions[0].absent => ("create", "already exists"),
            None if patch.versions[1].absent => ("delete", "does not exist"),
            Some([]) if ends_empty => ("empty out", "is already empty"),
            _ => return Ok(Answer::Apply),
        };
        let (path, when) =
            (shell_quoted(path), if self.settings.reverse { ", when reversed," } else { "" });
        self.ask(&format!("The next patch{when} would {verb} the file {path},\nwhich {state}!"))
    }

    fn ask(&mut self, problem: &str) -> Result<Answer> {
        let (settings, out) = (self.settings, &mut self.messages);
        let [verb, doing] =
            if settings.reverse { ["Ignore", "Ignoring"] } else { ["Assume", "Assuming"] };
        if settings.forward {
            writeln!(out, "{problem}  Skipping patch.")?;
        } else if settings.force {
            self.note(format_args!("{problem}  Applying it anyway."))?;
            return Ok(Answer::Apply);
        } else if settings.batch {
            writeln!(out, "{problem}  {doing} -R.")?;
            return Ok(Answer::Reverse);
        } else {
            writeln!(out, "{problem}  {verb} -R? [n] \nApply anyway? [n] ")?;
            self.note(format_args!("Skipping patch."))?;
        }
        Ok(Answer::Skip)
    }

    fn announce(&mut self, patch: &FilePatch, source: &str, path: &str) -> Result {
        let verb = if self.settings.dry_run { "checking" } else { "patching" };
        let path = self.settings.output.as_deref().unwrap_or(path);
        let how = if patch.renamed {
            "renamed"
        } else if patch.copied {
            "copied"
        } else {
            "read"
        };
        let origin = if source == path { String::new() } else { format!(" ({how} from {source})") };
        self.note(format_args!("{verb} file {}{origin}", shell_quoted(path)))
    }

    fn apply(
        &mut self,
        patch: &mut FilePatch,
        hunks: &mut [Hunk],
        old: &[u8],
        may_reverse: bool,
    ) -> Result<Outcome> {
        let (lines, ignore_blanks) = (crate::lines(old).collect(), self.settings.ignore_blanks);
        let mut target = Target { lines, done: 0, output: Vec::new(), offset: 0, ignore_blanks };
        let (mut outcome, mut growth, max_fuzz) = (Outcome::default(), 0, self.settings.max_fuzz);
        let search = |target: &Target, hunk: &Hunk| {
            let most = hunk.context().into_iter().max().unwrap_or(0).min(max_fuzz);
            (0..=most).find_map(|fuzz| Some((fuzz, target.locate(hunk, fuzz)?)))
        };
        if let Some(first) = hunks.first_mut().filter(|_| may_reverse) {
            let fuzz = |hunk: &Hunk| search(&target, hunk).map_or(usize::MAX, |(fuzz, _)| fuzz);
            let forwards = fuzz(first);
            first.reverse();
            let backwards = fuzz(first);
            first.reverse();
            if backwards < forwards {
                let kind = if self.settings.reverse {
                    "Unreversed"
                } else {
                    "Reversed (or previously applied)"
                };
                outcome.mismatch = true;
                outcome.skipped = self.ask(&format!("{kind} patch detected!"))? == Answer::Skip;
                if !outcome.skipped {
                    hunks.iter_mut().for_each(Hunk::reverse);
                    patch.versions.reverse();
                }
            }
        }
        let occupied = patch.versions[0].absent && !old.is_empty();
        for (number, hunk) in (1..).zip(&*hunks) {
            let line = |at: usize| (at + 1).saturating_add_signed(growth);
            let Some((fuzz, at)) = search(&target, hunk).filter(|_| !outcome.skipped && !occupied)
            else {
                hunk.write(&mut outcome.rejects, growth)?;
                (outcome.failed, outcome.mismatch) = (outcome.failed + 1, true);
                let is_crlf = |line: &[u8]| line.ends_with(b"\r\n");
                let there = target.lines.get(hunk.starts[0]).or(target.lines.last());
                let ends_differ =
                    hunk.side(0).next().zip(there).is_some_and(|(a, b)| is_crlf(a) != is_crlf(b));
                let why = if ends_differ { " (different line endings)" } else { "" };
                if !outcome.skipped {
                    self.note(format_args!(
                        "Hunk #{number} FAILED at {}{why}.",
                        line(hunk.starts[0])
                    ))?;
                }
                continue;
            };
            target.apply(hunk, at);
            if fuzz > 0 || target.offset != 0 {
                outcome.mismatch = true;
                let fuzz = if fuzz > 0 { format!(" with fuzz {fuzz}") } else { String::new() };
                let offset = match target.offset {
                    0 => String::new(),
                    lines => format!(" (offset {lines} line{})", plural(lines as usize)),
                };
                self.note(format_args!("Hunk #{number} succeeded at {}{fuzz}{offset}.", line(at)))?;
            }
            growth += hunk.side(1).count() as isize - hunk.side(0).count() as isize;
        }
        target.copy_to(usize::MAX);
        Ok(Outcome { content: target.output, ..outcome })
    }

    fn save(&mut self, patch: &FilePatch, source: &str, path: &str, outcome: &Outcome) -> Result {
        let settings = self.settings;
        if let Some(output) = &settings.output {
            let is_new = output != "-" && !exists(output);
            self.add_to(output, &outcome.content)?;
            return if is_new {
                attributes::set_mode(output, OUTPUT_MODE).context(output)
            } else {
                Ok(())
            };
        }
        if let Some(folder) = Path::new(path).parent().filter(|_| !exists(path)) {
            fs::create_dir_all(folder).context(path)?;
        }
        let backup = format!("{path}{}", settings.backup_suffix);
        let wants_backup = settings.backup || settings.backup_if_mismatch && outcome.mismatch;
        if wants_backup && self.begun.insert(backup.clone()) {
            if exists(source) {
                copy(source, &backup)?
            } else {
                fs::write(&backup, "").context(backup)?
            }
        }
        if outcome.content.is_empty() && (patch.versions[1].absent || settings.remove_empty) {
            return remove(source);
        }
        if source != path {
            copy(source, path)?;
        }
        fs::write(path, &outcome.content).context(path)?;
        if let Some(mode) = patch.versions[1].mode {
            attributes::set_mode(path, mode).context(path)?;
        }
        if patch.renamed && source != path { remove(source) } else { Ok(()) }
    }

    fn add_to(&mut self, path: &str, bytes: &[u8]) -> Result {
        if path == "-" {
            return Ok(utility::Pipe.write_all(bytes)?);
        }
        let fresh = self.begun.insert(path.to_owned());
        let file =
            File::options().create(true).write(true).truncate(fresh).append(!fresh).open(path);
        file.and_then(|mut file| file.write_all(bytes)).context(path)
    }

    fn reject(&mut self, patch: &FilePatch, path: &str, hunks: usize, outcome: &Outcome) -> Result {
        if outcome.failed == 0 {
            return Ok(());
        }
        let settings = self.settings;
        let beside = || format!("{}.rej", settings.output.as_deref().unwrap_or(path));
        let file = settings.rejects.clone().unwrap_or_else(beside);
        let file = Some(&*file).filter(|file| !settings.dry_run && !["-", "-.rej"].contains(file));
        if let Some(file) = file {
            let [old, new] = patch.versions.each_ref().map(|version| match &version.name {
                Some(name) => format!("{name}{}", version.stamp),
                None => "/dev/null".to_owned(),
            });
            self.add_to(
                file,
                &[format!("--- {old}\n+++ {new}\n").as_bytes(), &outcome.rejects].concat(),
            )?;
        }
        self.summarise(
            outcome.failed,
            hunks,
            if outcome.skipped { "ignored" } else { "FAILED" },
            file,
        )
    }

    fn summarise(&mut self, failed: usize, hunks: usize, fate: &str, file: Option<&str>) -> Result {
        if hunks > 0 {
            let saved =
                file.map(|file| format!(" -- saving rejects to file {}", shell_quoted(file)));
            let saved = saved.unwrap_or_default();
            writeln!(self.messages, "{failed} out of {hunks} hunk{} {fate}{saved}", plural(hunks))?;
        }
        Ok(())
    }
}

fn stripped(name: &str, folders: Option<usize>) -> Option<String> {
    let Some(folders) = folders else { return name.rsplit('/').next().map(str::to_owned) };
    let rest = (0..folders)
        .try_fold(name, |name, _| Some(name.split_once('/')?.1.trim_start_matches('/')));
    rest.map(str::to_owned)
}

/// Removes a file, and the folders that this leaves empty.
fn remove(path: &str) -> Result {
    fs::remove_file(path).context(path)?;
    let mut folders =
        Path::new(path).ancestors().skip(1).filter(|folder| folder.file_name().is_some());
    // The first that is not empty ends it.
    let _ = folders.try_for_each(fs::remove_dir);
    Ok(())
}
