//! `rg`, on ripgrep's own searcher and printers. Files always come in path order.

mod json;
mod options;

use std::io::{self, Write};

use grep_printer::{Standard, Summary, SummaryBuilder, SummaryKind};
use grep_searcher::{BinaryDetection, Searcher};
use termcolor::NoColor;
use toolcell_command::{Kind, is_output};
use utility::{Error, Output};
use walk::{Entry, Reading, Step, What};

use crate::input::{Input, is_folder};
use crate::pattern::{Digits, Pattern};
use crate::shell::{self, Complaints};
use json::Json;
use options::{Binary, Engine, Mode, Options};

const TROUBLE: u8 = 2;

pub fn main(args: Vec<String>) -> u8 {
    shell::run("rg", TROUBLE, |out| {
        let mut options = Options::parse(args)?;
        out.by_line = options.line_buffered;
        match options.mode {
            Mode::Version => shell::version("rg", out),
            Mode::Types => {
                for known in options.types.0.definitions() {
                    writeln!(out, "{}: {}", known.name(), known.globs().join(", "))?;
                }
                Ok(0)
            }
            _ => Rg::new(&mut options, out)?.run(),
        }
    })
}

fn compile(options: &Options) -> Result<Pattern, String> {
    let quote =
        |text: &String| if options.fixed { regex_syntax::escape(text) } else { text.clone() };
    let patterns: Vec<String> = options.patterns.iter().map(quote).collect();
    let rust = || Pattern::rust(&patterns, options.settings);
    let perl = || Pattern::perl(&patterns, options.settings, Digits::OfAnyScript);
    match options.engine {
        Engine::Rust => rust().map_err(|error| {
            format!("{error}\n-F takes plain text, -P look-around, and -U matches across lines.")
        }),
        Engine::Perl => perl(),
        Engine::Either => rust().or_else(|_| perl()),
    }
}

enum Printer<'a> {
    Lines(Standard<NoColor<&'a mut Output>>),
    Summary(Summary<NoColor<&'a mut Output>>),
    Json(Json<'a>),
    Paths(&'a mut Output),
}

struct Rg<'a> {
    options: &'a Options,
    pattern: Pattern,
    searcher: Searcher,
    printer: Printer<'a>,
    /// Standard input, where it stands in for the operands.
    piped: Option<Input<'static>>,
    complaints: Complaints,
    matched: bool,
}

impl<'a> Rg<'a> {
    fn new(options: &'a mut Options, out: &'a mut Output) -> Result<Self, Error> {
        let pattern = compile(options)?;
        let has_input = toolcell_command::stdin().is_ok_and(|stdin| stdin.kind() != Kind::Device);
        let reads_it = has_input && options.operands.is_empty() && options.mode != Mode::Files;
        let piped = reads_it.then(Input::stdin).transpose()?;
        let named = options.with_name.unwrap_or_else(|| match &options.operands[..] {
            [] => piped.is_none(),
            [only] => is_folder(only),
            _ => true,
        });
        let without = options.mode == Mode::Summary(SummaryKind::PathWithoutMatch);
        let summary = match options.mode {
            _ if options.quiet && without => Some(SummaryKind::QuietWithoutMatch),
            _ if options.quiet => Some(SummaryKind::QuietWithMatch),
            Mode::Summary(kind) => Some(kind),
            _ => None,
        };
        let printer = match summary {
            _ if options.mode == Mode::Files => Printer::Paths(out),
            _ if options.mode == Mode::Json => Printer::Json(Json::new(out)),
            None => Printer::Lines(options.printer.0.path(named).build_no_color(out)),
            Some(kind) => Printer::Summary(
                (SummaryBuilder::new().kind(kind).path(named))
                    .exclude_zero(!options.include_zero)
                    .path_terminator(options.null_after_name.then_some(0))
                    .build_no_color(out),
            ),
        };
        // Binary files are listed in neither case, so a miss cannot stand for one.
        let lists_misses = without || options.include_zero;
        options.walk.read = (options.mode != Mode::Files).then(|| Reading {
            skip_binary: options.binary == Binary::Skip && !options.reads_all,
            ..pattern.reading(options.invert || options.reads_all || lists_misses)
        });
        let searcher = options.searcher.build();
        let complaints = Complaints::new("rg", options.silent);
        Ok(Self { options, pattern, searcher, printer, piped, complaints, matched: false })
    }

    fn run(mut self) -> Result<u8, Error> {
        match self.piped.take() {
            Some(stdin) => self.file("<stdin>", || Ok(stdin), true)?,
            None if self.options.operands.is_empty() => {
                self.folder(".", "")?;
                if !self.matched && self.options.mode != Mode::Files && !self.has_any_file()? {
                    eprintln!("rg: No files were searched: a glob or an ignore rule left none.");
                    self.complaints.any = true;
                }
            }
            None => {}
        }
        for path in &self.options.operands {
            match &**path {
                _ if self.settled() => break,
                "-" => self.file("<stdin>", Input::stdin, true)?,
                _ if is_folder(path) => self.folder(path, &walk::prefix(path))?,
                _ => self.file(path, || Input::operand(path), true)?,
            }
        }
        if let Printer::Json(json) = &mut self.printer {
            json.summarise()?;
        }
        Ok(if self.complaints.any && !self.settled() { TROUBLE } else { u8::from(!self.matched) })
    }

    /// With `-q`, the first match is the whole answer.
    fn settled(&self) -> bool {
        self.matched && self.options.quiet
    }

    fn folder(&mut self, path: &str, prefix: &str) -> io::Result<()> {
        // Globs are relative to the working directory, wherever the search starts.
        let here = walk::prefix(&std::env::current_dir()?.to_string_lossy());
        let glob_prefix = prefix.strip_prefix(&here).unwrap_or(prefix).trim_start_matches("./");
        let walk = walk::Options { glob_prefix: glob_prefix.into(), ..self.options.walk.clone() };
        let walked = walk::walk(path, prefix, &walk, |entry| {
            if !self.complaints.about(entry) && self.wants(entry) && !is_output(entry.path) {
                self.file(entry.path, || Input::entry(entry), false)?;
            }
            Ok(if self.settled() { Step::Stop } else { Step::Continue })
        });
        self.complaints.check(path, walked.map(drop))
    }

    fn wants(&self, entry: &Entry) -> bool {
        matches!(entry.what, What::File | What::FileRead)
            && entry.status.zip(self.options.max_size).is_none_or(|(it, most)| it.size <= most)
    }

    /// A search cannot tell, since the host hands it only the files that can match.
    fn has_any_file(&self) -> io::Result<bool> {
        let (walk, mut found) = (walk::Options { read: None, ..self.options.walk.clone() }, false);
        walk::walk(".", "", &walk, |entry| {
            found = self.wants(entry);
            Ok::<_, io::Error>(if found { Step::Stop } else { Step::Continue })
        })?;
        Ok(found)
    }

    fn file<'i>(
        &mut self,
        name: &str,
        open: impl FnOnce() -> io::Result<Input<'i>>,
        operand: bool,
    ) -> io::Result<()> {
        let Self { options, pattern, searcher, .. } = self;
        searcher.set_binary_detection(match options.binary {
            Binary::Text => BinaryDetection::none(),
            Binary::Skip if !operand => BinaryDetection::quit(0),
            _ => BinaryDetection::convert(0),
        });
        let search = || match &mut self.printer {
            Printer::Lines(printer) => {
                let mut sink = printer.sink_with_path(&*pattern, name);
                open()?.search(searcher, pattern, &mut sink).map(|()| sink.has_match())
            }
            Printer::Summary(printer) => {
                let mut sink = printer.sink_with_path(&*pattern, name);
                open()?.search(searcher, pattern, &mut sink).map(|()| sink.has_match())
            }
            Printer::Json(json) => json.file(name, open()?, searcher, pattern),
            Printer::Paths(out) => {
                if operand {
                    open()?;
                }
                if !options.quiet {
                    out.write_all(name.as_bytes())?;
                    out.write_all(if options.null_after_name { b"\0" } else { b"\n" })?;
                }
                Ok(true)
            }
        };
        let searched = search().map(|matched| self.matched |= matched);
        self.complaints.check(name, searched)
    }
}
