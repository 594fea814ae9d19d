//! `grep_files`: lines by regex.

use std::io;

use grep_matcher::LineTerminator;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use toolcell_sdk::{Error, Result, anyhow, data, tool};
use utility::reason;
use walk::{Reading, Step, What};

use super::lines::Lines;
use super::{Results, glob as selecting, legible_path, locate, options};
use crate::input::Input;
use crate::pattern::{Case, Pattern, Settings};

#[data]
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Lines,
    Files,
    Count,
}

/// Searches file contents with a ripgrep regex. Gives `path:line:text`, in path order. Skips
/// binary files, .git and what .gitignore ignores.
#[tool(access = read)]
#[expect(clippy::too_many_arguments, reason = "they are the tool's schema")]
pub fn grep_files(
    pattern: String,
    /// A folder or file; default: the whole workspace.
    #[path]
    path: Option<String>,
    /// Only files that fit, such as `*.{js,ts}`; a leading `!` excludes.
    glob: Option<String>,
    /// The pattern is plain text.
    literal: Option<bool>,
    ignore_case: Option<bool>,
    /// Lines to show around each match.
    context: Option<u32>,
    /// Default: lines.
    output: Option<Output>,
    include_ignored: Option<bool>,
    /// Results to skip, after a cut reply.
    offset: Option<u64>,
) -> Result<String> {
    let (pattern, terminator) = compile(pattern, literal == Some(true), ignore_case == Some(true))?;
    let output = output.unwrap_or(Output::Lines);
    let context = context.filter(|_| output == Output::Lines).unwrap_or(0) as usize;
    let searcher = SearcherBuilder::new()
        .line_terminator(terminator)
        .line_number(output == Output::Lines)
        .before_context(context)
        .after_context(context)
        .build();
    let roots = toolcell_sdk::roots();
    let home = roots.first().map(|root| walk::prefix(root)).unwrap_or_default();
    let mut options = options(None, include_ignored);
    options.globs.extend(glob.filter(|glob| !glob.is_empty()).map(|glob| selecting("", &glob)));
    options.read = Some(Reading { skip_binary: true, ..pattern.reading(false) });

    let mut search = Search { pattern, searcher, output, context, results: Results::new(offset) };
    let mut skipped = 0;
    for path in path.map_or(roots, |path| vec![path]) {
        let (absolute, is_folder) = locate(&path)?;
        if !is_folder {
            search.searcher.set_binary_detection(BinaryDetection::convert(0));
            let shown = absolute.strip_prefix(&home).unwrap_or(&absolute);
            let done = Input::file(&absolute).and_then(|file| search.file(shown, file));
            done.map_err(|error| anyhow!("{path}: {}. Name another file.", reason(&error)))?;
            continue;
        }
        search.searcher.set_binary_detection(BinaryDetection::quit(0));
        let prefix = walk::prefix(&absolute);
        let prefix = prefix.strip_prefix(&home).unwrap_or(&prefix);
        skipped += walk::walk(&absolute, prefix, &options, |entry| {
            if entry.what != What::Folder
                && !search.results.unreadable.about(entry)
                && let Err(error) = Input::entry(entry).and_then(|it| search.file(entry.path, it))
            {
                search.results.unreadable.add(entry.path, &reason(&error));
            }
            Ok::<_, Error>(if search.results.cut { Step::Stop } else { Step::Continue })
        })?;
        if search.results.cut {
            break;
        }
    }
    Ok(search.results.finish(skipped))
}

/// A line may end in CRLF, unless the pattern itself asks for the carriage return.
fn compile(text: String, literal: bool, ignore_case: bool) -> Result<(Pattern, LineTerminator)> {
    let text = [if literal { regex_syntax::escape(&text) } else { text }];
    let case = if ignore_case { Case::Insensitive } else { Case::Sensitive };
    let build = |terminator| {
        let settings = Settings { case, terminator, ..Settings::default() };
        Pattern::rust(&text, settings).map(|pattern| (pattern, terminator))
    };
    build(LineTerminator::crlf()).or_else(|_| build(LineTerminator::default())).map_err(|error| {
        anyhow!(
            "{error}\nSet literal=true for plain text. For look-around, back-references or a match \
             across lines, use `rg -P` or `rg -U` in run_command."
        )
    })
}

struct Search {
    pattern: Pattern,
    searcher: Searcher,
    output: Output,
    context: usize,
    results: Results,
}

impl Search {
    fn file(&mut self, path: &str, input: Input) -> io::Result<()> {
        let Self { pattern, searcher, output, context, results } = self;
        let path = legible_path(path);
        if *output == Output::Lines {
            let lines = Lines::new(&path, pattern, *context as u64, results);
            return input.search(searcher, pattern, lines);
        }
        let mut count = 0u64;
        input.search(searcher, pattern, Counter(&mut count, *output == Output::Count))?;
        match output {
            _ if count == 0 => true,
            Output::Count => results.push(|| format!("{path}:{count}")),
            _ => results.push(|| path),
        };
        Ok(())
    }
}

/// Counts matching lines, and says whether to go on after the first.
struct Counter<'a>(&'a mut u64, bool);

impl Sink for Counter<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, _: &SinkMatch) -> io::Result<bool> {
        *self.0 += 1;
        Ok(self.1)
    }
}
