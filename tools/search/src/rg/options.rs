//! ripgrep's flags.

use grep_matcher::LineTerminator;
use grep_printer::{StandardBuilder, SummaryKind};
use grep_searcher::{Encoding, SearcherBuilder};
use ignore::types::TypesBuilder;
use lexopt::Arg::{Long, Short, Value};
use utility::Error;
use walk::{Glob, Links, NameRule, Skip};

use crate::pattern::{Case, Extent, Settings};
use crate::shell::{lines_of, number, unsupported, value};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mode {
    #[default]
    Lines,
    Summary(SummaryKind),
    Json,
    Files,
    Types,
    Version,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Engine {
    #[default]
    Rust,
    Perl,
    /// Perl's, for a pattern that needs it.
    Either,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Binary {
    /// Passed over in a folder, announced if named.
    #[default]
    Skip,
    Announce,
    Text,
}

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    pub patterns: Vec<String>,
    pub operands: Vec<String>,
    pub engine: Engine,
    pub fixed: bool,
    pub settings: Settings,
    pub invert: bool,
    pub binary: Binary,
    pub walk: walk::Options,
    pub max_size: Option<u64>,
    pub searcher: SearcherBuilder,
    pub printer: Printer,
    pub types: Types,
    /// Every file has something to print, or the bytes on disk are not the text.
    pub reads_all: bool,
    pub with_name: Option<bool>,
    pub null_after_name: bool,
    pub include_zero: bool,
    json: bool,
    pub line_buffered: bool,
    pub quiet: bool,
    pub silent: bool,
}

pub struct Printer(pub StandardBuilder);

impl Default for Printer {
    fn default() -> Self {
        Self(StandardBuilder::new())
    }
}

pub struct Types(pub TypesBuilder);

impl Default for Types {
    fn default() -> Self {
        let mut types = TypesBuilder::new();
        types.add_defaults();
        Self(types)
    }
}

/// Flags whose effect depends on others.
#[derive(Default)]
struct Pending {
    patterns_given: bool,
    line_number: Option<bool>,
    column: bool,
    vimgrep: bool,
    heading: bool,
    only_matching: bool,
    replaces: bool,
    before: Option<usize>,
    after: Option<usize>,
    context: usize,
    separator: Option<String>,
    unrestricted: u8,
    globs_ignore_case: bool,
    /// `-t` and `-T`, in their order: the name, and whether it selects.
    types: Vec<(String, bool)>,
}

impl Options {
    pub fn parse(args: Vec<String>) -> Result<Self, Error> {
        let mut o = Self::default();
        let mut p = Pending { separator: Some("--".into()), ..Pending::default() };
        o.walk.skip = Skip {
            git_ignored: true,
            dot_ignored: true,
            ignored_above: true,
            dot_files: true,
            ..o.walk.skip
        };
        o.walk.globs_override = true;
        let mut parser = lexopt::Parser::from_iter(args);
        while let Some(arg) = parser.next()? {
            let flag = match arg {
                Short(letter) => format!("-{letter}"),
                Long(name) => format!("--{name}"),
                Value(operand) => {
                    o.operands.push(operand.to_string_lossy().into_owned());
                    continue;
                }
            };
            let mut value = || value(&mut parser);
            if !(o.matching(&flag, &mut value, &mut p)?
                || o.choosing(&flag, &mut value, &mut p)?
                || o.printing(&flag, &mut value, &mut p)?)
            {
                return Err(unsupported(flag));
            }
        }
        o.settle(p)?;
        Ok(o)
    }

    /// Takes a flag if it says what matches.
    fn matching(&mut self, flag: &str, value: Values, p: &mut Pending) -> Result<bool, Error> {
        match flag {
            "-e" | "--regexp" => {
                self.patterns.push(value()?);
                p.patterns_given = true;
            }
            "-f" | "--file" => {
                for line in lines_of(&value()?)? {
                    let line = String::from_utf8(line).map_err(|_| "a pattern is not UTF-8")?;
                    self.patterns.push(line.strip_suffix('\r').unwrap_or(&line).into());
                }
                p.patterns_given = true;
            }
            "-F" | "--fixed-strings" => self.fixed = true,
            "-P" | "--pcre2" => self.engine = Engine::Perl,
            "--engine" => {
                self.engine = match &*value()? {
                    "default" => Engine::Rust,
                    "pcre2" => Engine::Perl,
                    "auto" => Engine::Either,
                    other => return Err(unsupported(format!("--engine={other}"))),
                }
            }
            "-i" | "--ignore-case" => self.settings.case = Case::Insensitive,
            "-s" | "--case-sensitive" => self.settings.case = Case::Sensitive,
            "-S" | "--smart-case" => self.settings.case = Case::Smart,
            "-w" | "--word-regexp" => self.settings.extent = Extent::Word,
            "-x" | "--line-regexp" => self.settings.extent = Extent::Line,
            "-v" | "--invert-match" => self.invert = true,
            "-U" | "--multiline" => self.settings.across_lines = true,
            "--multiline-dotall" => self.settings.dot_matches_newline = true,
            "--no-unicode" => self.settings.ascii = true,
            "--crlf" => self.settings.terminator = LineTerminator::crlf(),
            "--null-data" => self.settings.terminator = LineTerminator::byte(0),
            "-m" | "--max-count" => _ = self.searcher.max_matches(Some(number(&value()?)?)),
            "-a" | "--text" => self.binary = Binary::Text,
            "--binary" => self.binary = Binary::Announce,
            "-E" | "--encoding" => match &*value()? {
                "auto" => _ = self.searcher.encoding(None).bom_sniffing(true),
                "none" => _ = self.searcher.encoding(None).bom_sniffing(false),
                label => {
                    let encoding = Encoding::new(label).map_err(|error| error.to_string())?;
                    self.searcher.encoding(Some(encoding));
                    self.reads_all = true;
                }
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Takes a flag if it says which files are searched.
    fn choosing(&mut self, flag: &str, value: Values, p: &mut Pending) -> Result<bool, Error> {
        let walk = &mut self.walk;
        match flag {
            "-g" | "--glob" | "--iglob" => {
                walk.globs.push(Glob { pattern: value()?, ignore_case: flag == "--iglob" });
            }
            "--glob-case-insensitive" => p.globs_ignore_case = true,
            "-t" | "--type" => p.types.push((value()?, true)),
            "-T" | "--type-not" => p.types.push((value()?, false)),
            "--type-add" => self.types.0.add_def(&value()?).map_err(|error| error.to_string())?,
            "-." | "--hidden" => walk.skip.dot_files = false,
            "--no-hidden" => walk.skip.dot_files = true,
            "--no-ignore" => (walk.skip.git_ignored, walk.skip.dot_ignored) = (false, false),
            "--no-ignore-vcs" => walk.skip.git_ignored = false,
            "--no-ignore-dot" => walk.skip.dot_ignored = false,
            "--no-ignore-parent" => walk.skip.ignored_above = false,
            "--no-require-git" => walk.skip.without_repository = true,
            "-u" | "--unrestricted" => {
                p.unrestricted = p.unrestricted.saturating_add(1);
                match p.unrestricted {
                    1 => (walk.skip.git_ignored, walk.skip.dot_ignored) = (false, false),
                    2 => walk.skip.dot_files = false,
                    _ => self.binary = Binary::Announce,
                }
            }
            "-L" | "--follow" => walk.links = Links::Followed,
            "-d" | "--max-depth" | "--maxdepth" => walk.max_depth = Some(number(&value()?)?),
            "--max-filesize" => {
                let size = value()?;
                let units = [('K', 10), ('M', 20), ('G', 30)];
                let scaled =
                    units.iter().find_map(|&(unit, by)| Some((size.strip_suffix(unit)?, by)));
                let (digits, shift) = scaled.unwrap_or((&size, 0));
                self.max_size = Some(number::<u64>(digits)?.saturating_mul(1 << shift));
                walk.with_status = true;
            }
            // These ask for what is always so: path order, no configuration, no global ignore file.
            "--sort" => match &*value()? {
                "path" | "none" => {}
                other => return Err(unsupported(format!("--sort={other}"))),
            },
            "-j" | "--threads" => _ = number::<u32>(&value()?)?,
            "--sort-files" | "--no-config" | "--no-ignore-global" | "--no-mmap" | "--mmap" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Takes a flag if it says what is printed.
    fn printing(&mut self, flag: &str, value: Values, p: &mut Pending) -> Result<bool, Error> {
        let printer = &mut self.printer.0;
        match flag {
            "--files" => self.mode = Mode::Files,
            "--json" => self.json = true,
            "--type-list" => self.mode = Mode::Types,
            "-V" | "--version" => self.mode = Mode::Version,
            "-c" | "--count" => self.mode = Mode::Summary(SummaryKind::Count),
            "--count-matches" => self.mode = Mode::Summary(SummaryKind::CountMatches),
            "-l" | "--files-with-matches" => self.mode = Mode::Summary(SummaryKind::PathWithMatch),
            "--files-without-match" => self.mode = Mode::Summary(SummaryKind::PathWithoutMatch),
            "--include-zero" => self.include_zero = true,
            "-q" | "--quiet" => self.quiet = true,
            "--no-messages" => self.silent = true,
            "-n" | "--line-number" => p.line_number = Some(true),
            "-N" | "--no-line-number" => p.line_number = Some(false),
            "-H" | "--with-filename" => self.with_name = Some(true),
            "-I" | "--no-filename" => self.with_name = Some(false),
            "--heading" => p.heading = true,
            "--no-heading" => p.heading = false,
            "--column" => p.column = true,
            "--vimgrep" => p.vimgrep = true,
            "-o" | "--only-matching" => p.only_matching = true,
            "-0" | "--null" => self.null_after_name = true,
            "-b" | "--byte-offset" => _ = printer.byte_offset(true),
            "-r" | "--replace" => {
                printer.replacement(Some(value()?.into()));
                p.replaces = true;
            }
            "--trim" => _ = printer.trim_ascii(true),
            "-M" | "--max-columns" => {
                printer.max_columns(Some(number(&value()?)?).filter(|&most| most > 0));
            }
            "--max-columns-preview" => _ = printer.max_columns_preview(true),
            "-A" | "--after-context" => p.after = Some(number(&value()?)?),
            "-B" | "--before-context" => p.before = Some(number(&value()?)?),
            "-C" | "--context" => p.context = number(&value()?)?,
            "--context-separator" => p.separator = Some(plain(flag, value()?)?),
            "--no-context-separator" => p.separator = None,
            "--field-match-separator" => {
                printer.separator_field_match(plain(flag, value()?)?.into());
            }
            "--passthru" | "--passthrough" => {
                self.searcher.passthru(true);
                self.reads_all = true;
            }
            "--color" => match &*value()? {
                "never" | "auto" => {}
                other => return Err(unsupported(format!("--color={other}"))),
            },
            "--line-buffered" => self.line_buffered = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn settle(&mut self, p: Pending) -> Result<(), Error> {
        if !p.patterns_given && matches!(self.mode, Mode::Lines | Mode::Summary(_)) {
            if self.operands.is_empty() {
                return Err("usage: rg [OPTIONS] PATTERN [PATH ...]".into());
            }
            self.patterns.push(self.operands.remove(0));
        }
        if self.json {
            if self.mode != Mode::Lines || self.quiet || p.replaces {
                return Err(unsupported("--json with -c, -l, -q, -r or --files"));
            }
            // The summary counts every byte searched.
            (self.mode, self.reads_all) = (Mode::Json, true);
        }
        if self.mode == Mode::Summary(SummaryKind::Count) && p.only_matching {
            self.mode = Mode::Summary(SummaryKind::CountMatches);
        }
        if self.mode == Mode::Summary(SummaryKind::CountMatches) && self.invert {
            self.mode = Mode::Summary(SummaryKind::Count);
        }
        if self.settings.terminator.as_byte() == 0 {
            self.binary = Binary::Text;
        }
        self.settings.dot_matches_newline &= self.settings.across_lines;
        self.walk.globs.iter_mut().for_each(|glob| glob.ignore_case |= p.globs_ignore_case);
        self.walk.file_names = self.types.rules(&p.types)?;

        let (before, after) = (p.before.unwrap_or(p.context), p.after.unwrap_or(p.context));
        let (column, heading) = (p.column || p.vimgrep, p.heading && !p.vimgrep);
        self.with_name = self.with_name.or(p.vimgrep.then_some(true));
        self.searcher
            .line_terminator(self.settings.terminator)
            .invert_match(self.invert)
            .multi_line(self.settings.across_lines)
            .line_number(p.line_number.unwrap_or(column || self.json))
            .before_context(before)
            .after_context(after);
        let separator = p.separator.map(Vec::from);
        let between_files = separator.clone().filter(|_| before.max(after) > 0);
        (self.printer.0)
            .heading(heading)
            .column(column)
            .per_match(p.vimgrep)
            .per_match_one_line(true)
            .only_matching(p.only_matching)
            .path_terminator(self.null_after_name.then_some(0))
            .separator_context(separator)
            .separator_search(if heading { Some(Vec::new()) } else { between_files });
        Ok(())
    }
}

/// Gives the value of the flag in hand.
type Values<'a> = &'a mut dyn FnMut() -> Result<String, Error>;

fn plain(flag: &str, text: String) -> Result<String, Error> {
    if text.contains('\\') { Err(unsupported(format!("an escape in {flag}"))) } else { Ok(text) }
}

impl Types {
    fn rules(&self, chosen: &[(String, bool)]) -> Result<Vec<NameRule>, Error> {
        if chosen.is_empty() {
            return Ok(Vec::new());
        }
        let selects = chosen.iter().any(|(_, keep)| *keep);
        let mut rules = Vec::from_iter(selects.then(|| NameRule { glob: "*".into(), keep: false }));
        let known = self.0.definitions();
        for (name, keep) in chosen {
            let count = rules.len();
            let types = known.iter().filter(|known| name == "all" || known.name() == name);
            let globs = types.flat_map(|known| known.globs());
            rules.extend(globs.map(|glob| NameRule { glob: glob.clone(), keep: *keep }));
            if rules.len() == count {
                return Err(format!("unrecognized file type: {name}; see rg --type-list").into());
            }
        }
        Ok(rules)
    }
}
