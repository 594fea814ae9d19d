//! Pairs up the files and folders that `diff` compares.

use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::time::SystemTime;

use utility::{Context, Error, Output, Result, time};

use super::changes::Comparison;
use super::{Settings, Style, columns, formats, print};

/// A file is binary if a NUL comes this early, in bytes: the block that GNU's diff looks at.
const BINARY_PROBE: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Absent,
    File { empty: bool },
    Folder,
}

struct Side {
    path: String,
    kind: Kind,
    modified: SystemTime,
}

impl Side {
    fn new(path: String, may_be_absent: bool) -> Result<Self> {
        let (kind, modified) = match (!utility::is_stdin(&path)).then(|| fs::metadata(&path)) {
            None => (Kind::File { empty: false }, SystemTime::now()),
            Some(Err(error)) if error.kind() == ErrorKind::NotFound && may_be_absent => {
                (Kind::Absent, SystemTime::UNIX_EPOCH)
            }
            Some(found) => {
                let found = found.context(&path)?;
                let kind = if found.is_dir() {
                    Kind::Folder
                } else {
                    Kind::File { empty: found.len() == 0 }
                };
                (kind, found.modified().unwrap_or(SystemTime::UNIX_EPOCH))
            }
        };
        Ok(Self { path, kind, modified })
    }

    fn child(&self, name: &str) -> String {
        format!("{}/{name}", self.path.trim_end_matches('/'))
    }

    fn entries(&self) -> Result<BTreeSet<String>> {
        if self.kind == Kind::Absent {
            Ok(BTreeSet::new())
        } else {
            utility::children(&self.path).context(&self.path)
        }
    }

    fn content(&self) -> Result<Vec<u8>> {
        if self.kind == Kind::Absent { Ok(Vec::new()) } else { utility::read(&self.path) }
    }

    fn description(&self) -> &'static str {
        match self.kind {
            Kind::Folder => "directory",
            Kind::File { empty: true } => "regular empty file",
            _ => "regular file",
        }
    }

    /// The path as a header shows it.
    fn quoted(&self) -> String {
        let plain = |byte| matches!(byte, b'!'..) && !b"\"\\".contains(&byte) && byte.is_ascii();
        if self.path.bytes().all(plain) {
            return self.path.clone();
        }
        let shown = self.path.bytes().map(|byte| match byte {
            b'\'' => "'".to_owned(),
            b' '..=b'~' | b'\t' | b'\n' | b'\r' => byte.escape_ascii().to_string(),
            _ => format!("\\{byte:03o}"),
        });
        format!("\"{}\"", shown.collect::<String>())
    }
}

pub fn compare_operands(settings: &Settings, out: &mut Output, old: &str, new: &str) -> Result<u8> {
    let side = |path: String| Side::new(path, settings.absent_is_empty);
    let inside =
        |folder: &Side, file: &str| side(folder.child(file.rsplit('/').next().unwrap_or(file)));
    let [first, second] = [side(old.into())?, side(new.into())?];
    match (first.kind, second.kind) {
        (Kind::Absent, Kind::Absent) => Side::new(first.path, false).map(|_| 2),
        (Kind::Folder, Kind::File { .. }) => {
            compare(settings, out, [inside(&first, new)?, second], false)
        }
        (Kind::File { .. }, Kind::Folder) => {
            compare(settings, out, [first, inside(&second, old)?], false)
        }
        _ => compare(settings, out, [first, second], false),
    }
}

fn compare(settings: &Settings, out: &mut Output, sides: [Side; 2], nested: bool) -> Result<u8> {
    let [old, new] = &sides;
    match (old.kind, new.kind) {
        (Kind::Folder, Kind::File { .. }) | (Kind::File { .. }, Kind::Folder) => {
            let [old, new] = sides.map(|side| format!("{} is a {}", side.path, side.description()));
            writeln!(out, "File {old} while file {new}")?;
            Ok(1)
        }
        (Kind::Folder, _) | (_, Kind::Folder) if nested && !settings.recursive => {
            writeln!(out, "Common subdirectories: {} and {}", old.path, new.path)?;
            Ok(0)
        }
        (Kind::Folder, _) | (_, Kind::Folder) => compare_folders(settings, out, &sides),
        _ => compare_files(settings, out, &sides, nested),
    }
}

fn compare_folders(settings: &Settings, out: &mut Output, [old, new]: &[Side; 2]) -> Result<u8> {
    let (in_old, in_new, mut status) = (old.entries()?, new.entries()?, 0);
    for name in in_old.union(&in_new) {
        if settings.excluded.iter().any(|pattern| pattern.matches(name)) {
            continue;
        }
        let (has_old, has_new) = (in_old.contains(name), in_new.contains(name));
        if has_old != has_new && !settings.absent_is_empty {
            writeln!(out, "Only in {}: {name}", if has_old { &old.path } else { &new.path })?;
            status = status.max(1);
            continue;
        }
        let outcome = Side::new(old.child(name), !has_old).and_then(|old| {
            compare(settings, out, [old, Side::new(new.child(name), !has_new)?], true)
        });
        status = status.max(match outcome {
            Err(error @ Error::Failed(_)) => error.report("diff", 2),
            outcome => outcome?,
        });
    }
    Ok(status)
}

fn compare_files(
    settings: &Settings,
    out: &mut Output,
    sides: &[Side; 2],
    nested: bool,
) -> Result<u8> {
    let mut texts = [sides[0].content()?, Vec::new()];
    texts[1] =
        if sides[0].path == sides[1].path { texts[0].clone() } else { sides[1].content()? };
    let [old, new] = [0, 1].map(|side| settings.labels.get(side).unwrap_or(&sides[side].path));
    let has_nul = |text: &Vec<u8>| text[..text.len().min(BINARY_PROBE)].contains(&0);
    let binary = !settings.as_text && texts.iter().any(has_nul);
    let lists_all = !settings.brief
        && (settings.style == Style::Formats
            || settings.style == Style::Columns && !settings.suppress_common);
    if settings.strip_cr && !binary {
        texts = texts.map(|text| crate::strip_crs(&text));
    }
    let mut differ = texts[0] != texts[1];
    if !binary && (differ || lists_all) {
        let comparison = Comparison::new(settings, &texts)?;
        differ = comparison.changes.iter().any(|change| !change.ignorable);
        if (differ || lists_all) && !settings.brief {
            let name =
                |side: usize| settings.labels.get(side).cloned().unwrap_or(sides[side].quoted());
            if nested {
                writeln!(out, "diff{} {} {}", settings.switches, name(0), name(1))?;
            }
            let marks: &[&str] = match settings.style {
                Style::Unified => &["---", "+++"],
                Style::Context => &["***", "---"],
                _ => &[],
            };
            for (side, mark) in marks.iter().enumerate() {
                write!(out, "{mark} {}", name(side))?;
                if side >= settings.labels.len() {
                    write!(out, "\t{}", time::precise(sides[side].modified)?)?;
                }
                writeln!(out)?;
            }
            match settings.style {
                Style::Formats => formats::print(settings, out, &comparison)?,
                Style::Columns => columns::print(settings, out, &comparison)?,
                _ => print::hunks(settings, out, &comparison)?,
            }
        }
    }
    match differ {
        true if settings.brief => writeln!(out, "Files {old} and {new} differ")?,
        true if binary => writeln!(out, "Binary files {old} and {new} differ")?,
        false if settings.report_same => writeln!(out, "Files {old} and {new} are identical")?,
        _ => {}
    }
    Ok(differ.into())
}
