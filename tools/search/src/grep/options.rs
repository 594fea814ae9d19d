//! GNU grep's flags.

use grep_matcher::LineTerminator;
use lexopt::Arg::{Long, Short, Value};
use toolcell_posix_regex::Syntax;
use utility::Error;

use crate::pattern::{Case, Extent, Settings};
use crate::shell::{lines_of, number, unsupported, value};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Posix(Syntax),
    Perl,
}

/// In the order in which they override each other.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Report {
    #[default]
    Lines,
    Count,
    FilesWithMatch,
    FilesWithoutMatch,
    Nothing,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Binary {
    #[default]
    Announce,
    Text,
    Skip,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Folders {
    #[default]
    Complain,
    Skip,
    Recurse,
}

#[derive(Default)]
pub struct Options {
    pub patterns: Vec<Vec<u8>>,
    pub operands: Vec<String>,
    pub language: Option<Language>,
    pub settings: Settings,
    pub invert: bool,
    pub report: Report,
    pub binary: Binary,
    pub folders: Folders,
    pub follow_links: bool,
    /// `--include` and `--exclude`, in their order: the glob, and whether it includes.
    pub file_globs: Vec<(String, bool)>,
    pub excluded_folders: Vec<String>,
    pub max_count: Option<u64>,
    pub before: Option<usize>,
    pub after: Option<usize>,
    /// What goes between groups of lines, if context was asked for.
    pub separator: Option<String>,
    pub with_name: Option<bool>,
    pub label: Option<String>,
    pub line_number: bool,
    pub byte_offset: bool,
    pub only_matching: bool,
    pub null_after_name: bool,
    pub line_buffered: bool,
    pub silent: bool,
    pub version: bool,
}

impl Options {
    pub fn parse(args: Vec<String>) -> Result<Self, Error> {
        let mut o = Self { separator: Some("--".into()), ..Self::default() };
        o.settings.ascii = toolcell_posix_regex::in_c_locale();
        o.language = match args.first().map(String::as_str) {
            Some("egrep") => Some(Language::Posix(Syntax::Extended)),
            Some("fgrep") => Some(Language::Posix(Syntax::Fixed)),
            _ => None,
        };
        let mut parser = lexopt::Parser::from_iter(args);
        parser.set_short_equals(false);
        let (mut context, mut patterns_given) = (None, false);
        // `-12` arrives as two flags, the first with more of its argument to come.
        let mut in_number = false;
        while let Some(arg) = parser.next()? {
            let continues = std::mem::take(&mut in_number);
            match arg {
                Short('G') | Long("basic-regexp") => o.speak(Language::Posix(Syntax::Basic))?,
                Short('E') | Long("extended-regexp") => {
                    o.speak(Language::Posix(Syntax::Extended))?
                }
                Short('F') | Long("fixed-strings") => o.speak(Language::Posix(Syntax::Fixed))?,
                Short('P') | Long("perl-regexp") => o.speak(Language::Perl)?,
                Short('e') | Long("regexp") => {
                    o.add_pattern(&value(&mut parser)?);
                    patterns_given = true;
                }
                Short('f') | Long("file") => {
                    o.patterns.extend(lines_of(&value(&mut parser)?)?);
                    patterns_given = true;
                }
                Short('i' | 'y') | Long("ignore-case") => o.settings.case = Case::Insensitive,
                Long("no-ignore-case") => o.settings.case = Case::Sensitive,
                Short('w') | Long("word-regexp") if o.settings.extent == Extent::Line => {}
                Short('w') | Long("word-regexp") => o.settings.extent = Extent::Word,
                Short('x') | Long("line-regexp") => o.settings.extent = Extent::Line,
                Short('v') | Long("invert-match") => o.invert = true,
                Short('z') | Long("null-data") => o.settings.terminator = LineTerminator::byte(0),

                Short('c') | Long("count") => o.report(Report::Count),
                Short('l') | Long("files-with-matches") => o.report(Report::FilesWithMatch),
                Short('L') | Long("files-without-match") => o.report(Report::FilesWithoutMatch),
                Short('q') | Long("quiet" | "silent") => o.report(Report::Nothing),
                Short('s') | Long("no-messages") => o.silent = true,
                Short('m') | Long("max-count") => {
                    o.max_count = u64::try_from(number::<i64>(&value(&mut parser)?)?).ok();
                }
                Short('o') | Long("only-matching") => o.only_matching = true,
                Short('n') | Long("line-number") => o.line_number = true,
                Short('b') | Long("byte-offset") => o.byte_offset = true,
                Short('H') | Long("with-filename") => o.with_name = Some(true),
                Short('h') | Long("no-filename") => o.with_name = Some(false),
                Short('Z') | Long("null") => o.null_after_name = true,
                Long("label") => o.label = Some(value(&mut parser)?),
                Long("color" | "colour") => match parser.optional_value() {
                    Some(when) if when != "never" && when != "auto" => {
                        return Err(unsupported(format!("--color={}", when.display())));
                    }
                    _ => {}
                },

                Short('A') | Long("after-context") => o.after = Some(number(&value(&mut parser)?)?),
                Short('B') | Long("before-context") => {
                    o.before = Some(number(&value(&mut parser)?)?)
                }
                Short('C') | Long("context") => context = Some(number(&value(&mut parser)?)?),
                Short(digit @ '0'..='9') => {
                    let tens = context.filter(|_| continues).unwrap_or(0usize).saturating_mul(10);
                    context = Some(tens.saturating_add(digit as usize - '0' as usize));
                    in_number = parser.try_raw_args().is_none();
                }
                Long("group-separator") => o.separator = Some(value(&mut parser)?),
                Long("no-group-separator") => o.separator = None,

                Short('a') | Long("text") => o.binary = Binary::Text,
                Short('I') => o.binary = Binary::Skip,
                Long("binary-files") => {
                    o.binary = match &*value(&mut parser)? {
                        "binary" => Binary::Announce,
                        "text" => Binary::Text,
                        "without-match" => Binary::Skip,
                        _ => return Err("unknown binary-files type".into()),
                    }
                }
                Short('r') | Long("recursive") => o.folders = Folders::Recurse,
                Short('R') | Long("dereference-recursive") => {
                    (o.folders, o.follow_links) = (Folders::Recurse, true);
                }
                Short('d') | Long("directories") => {
                    o.folders = match &*value(&mut parser)? {
                        "read" => Folders::Complain,
                        "skip" => Folders::Skip,
                        "recurse" => Folders::Recurse,
                        other => return Err(unsupported(format!("--directories={other}"))),
                    }
                }
                Long("include") => o.file_globs.push((value(&mut parser)?, true)),
                Long("exclude") => o.file_globs.push((value(&mut parser)?, false)),
                Long("exclude-from") => {
                    let globs = lines_of(&value(&mut parser)?)?;
                    let globs =
                        globs.iter().map(|glob| String::from_utf8_lossy(glob.trim_ascii_end()));
                    o.file_globs.extend(globs.map(|glob| (glob.into(), false)));
                }
                Long("exclude-dir") => {
                    o.excluded_folders.push(value(&mut parser)?.trim_end_matches('/').into());
                }
                Long("line-buffered") => o.line_buffered = true,
                // No bytes are ever converted.
                Long("binary") | Short('U') => {}
                Short('V') | Long("version") => o.version = true,
                Value(operand) => o.operands.push(operand.to_string_lossy().into_owned()),
                _ => return Err(arg.unexpected().into()),
            }
        }

        (o.before, o.after) = (o.before.or(context), o.after.or(context));
        o.separator = o.separator.filter(|_| o.before.or(o.after).is_some());
        if o.settings.terminator.as_byte() == 0 {
            o.settings.anchors_at_ends_only = true;
            o.settings.dot_matches_newline = o.language != Some(Language::Perl);
        }
        if !patterns_given && !o.version {
            if o.operands.is_empty() {
                return Err("usage: grep [OPTION]... PATTERNS [FILE]...".into());
            }
            let pattern = o.operands.remove(0);
            o.add_pattern(&pattern);
        }
        Ok(o)
    }

    fn speak(&mut self, language: Language) -> Result<(), Error> {
        match self.language.replace(language) {
            Some(other) if other != language => Err("conflicting matchers specified".into()),
            _ => Ok(()),
        }
    }

    /// `-q` beats `-l` and `-L`, of which the last counts, and they beat `-c`.
    fn report(&mut self, report: Report) {
        let lists = |report| matches!(report, Report::FilesWithMatch | Report::FilesWithoutMatch);
        if report > self.report || (lists(report) && lists(self.report)) {
            self.report = report;
        }
    }

    fn add_pattern(&mut self, lines: &str) {
        self.patterns.extend(lines.split('\n').map(Vec::from));
    }
}
