//! `grep`, `egrep` and `fgrep`, as GNU's behave in a UTF-8 locale.

mod options;
mod printer;

use std::io;

use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder};
use toolcell_command::{is_output, stdin};
use toolcell_posix_regex::Syntax;
use utility::{Error, Output, is_stdin};
use walk::{Links, NameRule, Reading, Step, What};
use wildcard::Wildcard;

use crate::glob;
use crate::input::{Input, is_folder};
use crate::pattern::{Digits, Pattern};
use crate::shell::{self, Complaints};
use options::{Binary, Folders, Language, Options, Report};
use printer::Printer;

const TROUBLE: u8 = 2;

pub fn main(args: Vec<String>) -> u8 {
    shell::run("grep", TROUBLE, |out| {
        let options = Options::parse(args)?;
        if options.version {
            return shell::version("grep", out);
        }
        if options.max_count == Some(0) && options.report != Report::FilesWithoutMatch {
            return Ok(1);
        }
        out.by_line = options.line_buffered;
        Grep::new(&options, &compile(&options)?, out).run()
    })
}

fn compile(options: &Options) -> Result<Pattern, Error> {
    let Options { patterns, settings, .. } = options;
    Ok(match options.language.unwrap_or(Language::Posix(Syntax::Basic)) {
        Language::Posix(syntax) => {
            Pattern::posix(patterns, syntax, *settings, options.only_matching)?
        }
        Language::Perl => {
            let [pattern] = &patterns[..] else {
                return Err("the -P option only supports a single pattern".into());
            };
            let pattern = str::from_utf8(pattern).map_err(|_| "the pattern is not UTF-8")?;
            Pattern::perl(&[pattern.into()], *settings, Digits::Ascii)?
        }
    })
}

struct Grep<'a> {
    options: &'a Options,
    pattern: &'a Pattern,
    searcher: Searcher,
    printer: Printer<'a>,
    complaints: Complaints,
    matched: bool,
}

impl<'a> Grep<'a> {
    fn new(options: &'a Options, pattern: &'a Pattern, out: &'a mut Output) -> Self {
        let lines = options.report == Report::Lines;
        let detection = match options.detects_binary() {
            true => BinaryDetection::convert(0),
            false => BinaryDetection::none(),
        };
        let searcher = SearcherBuilder::new()
            .line_terminator(options.settings.terminator)
            .invert_match(options.invert)
            .line_number(lines && options.line_number)
            .before_context(options.before.filter(|_| lines).unwrap_or(0))
            .after_context(options.after.filter(|_| lines).unwrap_or(0))
            .binary_detection(detection)
            .bom_sniffing(false)
            .build();
        let printer = Printer::new(options, pattern, out);
        let complaints = Complaints::new("grep", options.silent);
        Self { options, pattern, searcher, printer, complaints, matched: false }
    }

    fn run(mut self) -> Result<u8, Error> {
        let options = self.options;
        let (files, folders) = (Excluded::files(options), Excluded::folders(options));
        match &options.operands[..] {
            [] if options.folders == Folders::Recurse => self.folder(".", "")?,
            [] => self.operand("-")?,
            _ => {}
        }
        for path in &options.operands {
            if self.settled() {
                break;
            }
            let is_folder = is_folder(path);
            if !is_stdin(path) && if is_folder { &folders } else { &files }.contains(path) {
                continue;
            }
            match options.folders {
                _ if !is_folder => self.operand(path)?,
                Folders::Recurse => self.folder(path, &walk::prefix(path.trim_end_matches('/')))?,
                Folders::Skip => {}
                Folders::Complain => {
                    self.complaints.add(path, "Is a directory");
                    self.printer.begin(path, options.operands.len() > 1, false);
                    self.printer.end()?;
                }
            }
        }
        Ok(if self.complaints.any && !self.settled() { TROUBLE } else { u8::from(!self.matched) })
    }

    /// With `-q`, the first match is the whole answer.
    fn settled(&self) -> bool {
        self.matched && self.options.report == Report::Nothing
    }

    /// To search the file that the lines go to would never end.
    fn refuses(&mut self, path: &str) -> bool {
        let is_refused = self.options.report == Report::Lines && !is_stdin(path) && is_output(path);
        if is_refused {
            self.complaints.add(path, "input file is also the output");
        }
        is_refused
    }

    fn operand(&mut self, path: &str) -> io::Result<()> {
        if self.refuses(path) {
            return Ok(());
        }
        let label = self.options.label.as_deref().unwrap_or("(standard input)");
        let name = if path == "-" { label } else { path };
        self.file(name, Input::operand(path), self.options.operands.len() > 1)?;
        // The next command may read on from the last match that `-m` wanted.
        if let ("-", Some(used), Ok(stdin)) = (path, self.printer.stopped_at(), stdin()) {
            stdin.unread_from(used);
        }
        Ok(())
    }

    fn folder(&mut self, path: &str, prefix: &str) -> Result<(), Error> {
        let options = self.options;
        let mut file_names = Vec::new();
        if let Some((_, true)) = options.file_globs.first() {
            file_names.push(NameRule { glob: "*".into(), keep: false });
        }
        for (glob, keep) in &options.file_globs {
            file_names.push(NameRule { glob: glob::for_host(glob)?, keep: *keep });
        }
        let dropped_folders = options.excluded_folders.iter().map(|glob| glob::for_host(glob));
        let reading = Reading {
            skip_binary: options.binary == Binary::Skip && options.detects_binary(),
            list_misses: matches!(options.report, Report::Count | Report::FilesWithoutMatch),
            ..self.pattern.reading(options.invert)
        };
        let walk = walk::Options {
            links: if options.follow_links { Links::Followed } else { Links::Listed },
            file_names,
            dropped_folders: dropped_folders.collect::<Result<_, _>>()?,
            read: Some(reading),
            ..walk::Options::default()
        };
        let walked = walk::walk(path, prefix, &walk, |entry| {
            match entry.what {
                What::Folder => {}
                What::FileMissed => {
                    self.printer.begin(entry.path, true, false);
                    self.printer.end()?;
                }
                _ if self.complaints.about(entry) || self.refuses(entry.path) => {}
                _ => self.file(entry.path, Input::entry(entry), true)?,
            }
            Ok(if self.settled() { Step::Stop } else { Step::Continue })
        });
        Ok(self.complaints.check(path, walked.map(drop))?)
    }

    fn file(&mut self, name: &str, input: io::Result<Input>, several: bool) -> io::Result<()> {
        let searched = input.and_then(|input| {
            self.printer.begin(
                name,
                several,
                self.options.detects_binary() && input.starts_binary(),
            );
            input.search(&mut self.searcher, self.pattern, &mut self.printer)?;
            self.matched |= self.printer.end()?;
            self.printer.check_context()
        });
        self.complaints.check(name, searched)
    }
}

impl Options {
    fn detects_binary(&self) -> bool {
        self.binary != Binary::Text && self.settings.terminator.as_byte() != 0
    }
}

/// The globs, as they apply to operands: to the whole path, or to what follows any of its slashes.
struct Excluded(Vec<(Wildcard, bool)>);

impl Excluded {
    fn files(options: &Options) -> Self {
        Self(options.file_globs.iter().map(|(glob, keep)| (glob.as_str().into(), *keep)).collect())
    }

    fn folders(options: &Options) -> Self {
        Self(options.excluded_folders.iter().map(|glob| (glob.as_str().into(), false)).collect())
    }

    fn contains(&self, path: &str) -> bool {
        match self.0.iter().rfind(|(glob, _)| glob.matches_a_tail(path)) {
            Some((_, keep)) => !keep,
            None => matches!(self.0.first(), Some((_, true))),
        }
    }
}
