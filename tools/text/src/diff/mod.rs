//! `diff`.

mod changes;
mod columns;
mod files;
mod formats;
pub mod print;

use std::io::Write;

use utility::{Options, Result, bail, unsupported};
use wildcard::Wildcard;

use crate::regex::{Dialect, Flags, Regex};

const LINE_FORMATS: [&str; 3] =
    ["--old-line-format", "--new-line-format", "--unchanged-line-format"];

const GROUP_FORMATS: [&str; 4] = [
    "--old-group-format",
    "--new-group-format",
    "--unchanged-group-format",
    "--changed-group-format",
];

#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    #[default]
    Normal,
    Unified,
    Context,
    Columns,
    /// Each line goes through a format of the user's.
    Formats,
}

/// Which white space does not count, from none to all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Blanks {
    #[default]
    Count,
    Trailing,
    Amount,
    All,
}

#[derive(Default)]
pub struct Settings {
    style: Style,
    context: usize,
    width: usize,
    labels: Vec<String>,
    /// For old, new and unchanged lines.
    line_formats: [Option<String>; 3],
    /// For runs of old, new and unchanged lines, and for old ones with the new in their place.
    group_formats: [Option<String>; 4],
    minimal: bool,
    blanks: Blanks,
    ignore_case: bool,
    ignore_blank_lines: bool,
    ignored_lines: Vec<Regex>,
    strip_cr: bool,
    as_text: bool,
    brief: bool,
    report_same: bool,
    suppress_common: bool,
    show_function: bool,
    recursive: bool,
    absent_is_empty: bool,
    excluded: Vec<Wildcard>,
    /// The options as typed, which head each pair of files from two folders.
    switches: String,
}

pub fn main(mut options: Options) -> Result<u8> {
    let mut settings = Settings { width: 130, ..Settings::default() };
    let (s, mut context) = (&mut settings, None);
    while let Some(flag) = options.flag()? {
        match &*flag {
            "-u" | "-U" | "--unified" | "-c" | "-C" | "--context" => {
                s.style = if flag.contains(['u', 'U']) { Style::Unified } else { Style::Context };
                let lines = match &*flag {
                    "-u" | "-c" => None,
                    "-U" | "-C" => Some(options.value()?),
                    _ => options.optional_value(),
                };
                let Ok(lines) = lines.map_or(Ok(3), |lines| lines.parse::<u32>()) else {
                    bail!("invalid context length");
                };
                context = context.max(Some(lines as usize));
            }
            _ if let Some(kind) = LINE_FORMATS.iter().position(|known| *known == flag) => {
                (s.style, s.line_formats[kind]) = (Style::Formats, Some(options.value()?));
            }
            _ if let Some(kind) = GROUP_FORMATS.iter().position(|known| *known == flag) => {
                (s.style, s.group_formats[kind]) = (Style::Formats, Some(options.value()?));
            }
            "-d" | "--minimal" => s.minimal = true,
            "--normal" => s.style = Style::Normal,
            "-y" | "--side-by-side" => s.style = Style::Columns,
            "-W" | "--width" => s.width = options.number::<u16>()?.into(),
            "--suppress-common-lines" => s.suppress_common = true,
            "-p" | "--show-c-function" => s.show_function = true,
            "-L" | "--label" => s.labels.push(options.value()?),
            "-Z" | "--ignore-trailing-space" => s.blanks = s.blanks.max(Blanks::Trailing),
            "-b" | "--ignore-space-change" => s.blanks = s.blanks.max(Blanks::Amount),
            "-w" | "--ignore-all-space" => s.blanks = Blanks::All,
            "-i" | "--ignore-case" => s.ignore_case = true,
            "-B" | "--ignore-blank-lines" => s.ignore_blank_lines = true,
            "-I" | "--ignore-matching-lines" => s.ignored_lines.push(Regex::new(
                options.value()?.as_bytes(),
                Dialect::Grep,
                Flags::default(),
            )?),
            "--strip-trailing-cr" => s.strip_cr = true,
            "-a" | "--text" => s.as_text = true,
            "-q" | "--brief" => s.brief = true,
            "-s" | "--report-identical-files" => s.report_same = true,
            "-r" | "--recursive" => s.recursive = true,
            "-N" | "--new-file" => s.absent_is_empty = true,
            "-x" | "--exclude" => s.excluded.push(Wildcard::from(&*options.value()?)),
            // The output is never a terminal.
            "--color" if options.optional_value().is_none_or(|when| when != "always") => {}
            _ => unsupported!("{flag}"),
        }
    }
    let [old, new] = &options.operands[..] else { bail!("usage: diff [OPTION]... FILE1 FILE2") };
    if s.show_function && s.style == Style::Normal {
        s.style = Style::Context;
    }
    s.context = context.unwrap_or(if s.style == Style::Context { 3 } else { 0 });
    for operand in [new, old] {
        let place = options.arguments.iter().rposition(|argument| argument == operand);
        place.map(|place| options.arguments.remove(place));
    }
    s.switches = options.arguments.iter().map(|word| format!(" {}", shell_quoted(word))).collect();
    let mut out = utility::stdout();
    let status = files::compare_operands(&settings, &mut out, old, new)?;
    out.flush()?;
    Ok(status)
}

pub fn shell_quoted(word: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "%+,-./:@_".contains(c);
    if word.chars().all(plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
