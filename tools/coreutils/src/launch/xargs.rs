//! `xargs`.

use std::num::NonZeroUsize;

use toolcell_command::{BROKEN_PIPE, Channel, Mode, NOT_FOUND, Request};

use crate::job::{self, Job, Outcome, Stop, Utility};

/// Bytes in one command line, as in GNU's, so that `wc` prints as many totals as it would there.
const MAX_LINE: usize = 128 * 1024;
/// The status when a command failed.
const SOME_FAILED: u8 = 123;
/// The status when a command asked to stop, by exiting with 255.
const STOPPED: u8 = 124;
/// The status when a signal ended a command.
const KILLED: u8 = 125;

/// Runs a command with arguments from standard input.
#[derive(clap::Parser)]
pub struct Xargs {
    #[arg(short = '0', long)]
    null: bool,
    #[arg(short, long)]
    delimiter: Option<String>,
    #[arg(short, long, default_value = "-")]
    arg_file: String,
    #[arg(short = 'n', long)]
    max_args: Option<NonZeroUsize>,
    #[arg(short = 'L', long, overrides_with = "max_args")]
    max_lines: Option<NonZeroUsize>,
    /// Run the command once a line, with the line in place of this text.
    #[arg(short = 'I')]
    placeholder: Option<String>,
    /// The same as -I {}.
    #[arg(short = 'i', long)]
    replace: bool,
    #[arg(short = 'r', long)]
    no_run_if_empty: bool,
    #[arg(short = 't', long)]
    verbose: bool,
    /// At most this many at once; here they always run in turn.
    #[arg(short = 'P', long = "max-procs")]
    _max_procs: Option<usize>,
    #[arg(trailing_var_arg = true, default_value = "echo")]
    command: Vec<String>,
}

impl Utility for Xargs {
    fn run(mut self, job: &mut Job) -> Outcome {
        if self.replace {
            self.placeholder.get_or_insert_with(|| "{}".to_owned());
        }
        if self.placeholder.is_some()
            && self.max_args.or(self.max_lines).is_some_and(|it| it.get() > 1)
        {
            return Err(Stop::Unsupported("-I cannot go with -n or -L".to_owned()));
        }
        let Some(input) = job.read(&self.arg_file) else { return Ok(()) };
        let lines = self.split(&job::utf8(input)?)?;
        for args in self.command_lines(lines) {
            if self.verbose {
                eprintln!("{}", args.join(" "));
            }
            let mut request = Request::new(args);
            if self.arg_file == "-" {
                request = request.with(0, Channel::open("/dev/null", Mode::Read)?);
            }
            match request.run() {
                0 => {}
                NOT_FOUND => {
                    job.status = NOT_FOUND;
                    break;
                }
                BROKEN_PIPE => {
                    job.status = KILLED;
                    break;
                }
                u8::MAX => {
                    job.complain(format_args!("{}: exited with status 255", self.command[0]));
                    job.status = STOPPED;
                    break;
                }
                _ => job.status = SOME_FAILED,
            }
        }
        Ok(())
    }
}

impl Xargs {
    /// The items of each line of input.
    fn split(&self, input: &str) -> Outcome<Vec<Vec<String>>> {
        let delimiter = match self.delimiter.as_deref() {
            _ if self.null => "\0",
            None => return split_words(input, self.placeholder.is_none()),
            Some("\\n") => "\n",
            Some("\\t") => "\t",
            Some("\\0") => "\0",
            Some(one) if one.len() == 1 => one,
            Some(other) => return Err(Stop::Unsupported(format!("cannot split at '{other}'"))),
        };
        Ok(input.split_terminator(delimiter).map(|item| vec![item.to_owned()]).collect())
    }

    fn command_lines(&self, lines: Vec<Vec<String>>) -> Vec<Vec<String>> {
        let (name, args) = self.command.split_at(1);
        if let Some(placeholder) = &self.placeholder {
            let line = |item: &String| {
                let args = args.iter().map(|arg| arg.replace(placeholder, item));
                name.iter().cloned().chain(args).collect()
            };
            return lines.iter().flatten().map(line).collect();
        }
        let mut batches = match self.max_lines {
            Some(count) => lines.chunks(count.get()).map(<[_]>::concat).collect(),
            None => self.batches(lines.into_iter().flatten()),
        };
        if batches.is_empty() && !self.no_run_if_empty {
            batches.push(Vec::new());
        }
        batches.into_iter().map(|batch| [self.command.clone(), batch].concat()).collect()
    }

    fn batches(&self, items: impl Iterator<Item = String>) -> Vec<Vec<String>> {
        let most = self.max_args.map_or(usize::MAX, NonZeroUsize::get);
        let start: usize = self.command.iter().map(|word| word.len() + 1).sum();
        let mut batches: Vec<Vec<String>> = Vec::new();
        let mut length = 0;
        for item in items {
            length += item.len() + 1;
            match batches.last_mut() {
                Some(batch) if batch.len() < most && length <= MAX_LINE => batch.push(item),
                _ => {
                    length = start + item.len() + 1;
                    batches.push(vec![item]);
                }
            }
        }
        batches
    }
}

/// Splits at line breaks, and at `blanks` if asked, outside quotes.
fn split_words(input: &str, blanks: bool) -> Outcome<Vec<Vec<String>>> {
    let mut lines = Vec::new();
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut rest = input.chars();
    while let Some(next) = rest.next() {
        match next {
            '\0' => return Err(Stop::Unsupported("the input holds NUL; use -0".to_owned())),
            // A line that ends in a blank goes on in the next.
            '\n' if word.is_none() => {}
            '\n' => {
                words.extend(word.take());
                lines.push(std::mem::take(&mut words));
            }
            ' ' | '\t' if blanks || word.is_none() => words.extend(word.take()),
            '\\' => word.get_or_insert_default().extend(rest.next()),
            '\'' | '"' => {
                let quoted = rest.as_str().split_once(next).filter(|it| !it.0.contains('\n'));
                let (inside, after) = quoted.ok_or_else(|| {
                    Stop::Failed("unmatched quote; quotes are special unless you use -0".to_owned())
                })?;
                word.get_or_insert_default().push_str(inside);
                rest = after.chars();
            }
            _ => word.get_or_insert_default().push(next),
        }
    }
    words.extend(word);
    lines.extend((!words.is_empty()).then_some(words));
    Ok(lines)
}
