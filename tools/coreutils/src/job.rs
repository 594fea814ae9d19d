//! What our own utilities share: arguments, inputs, buffered output and complaints.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use clap::error::ErrorKind;
use toolcell_command::{BROKEN_PIPE, Channel, Mode, reason, unsupported};

/// Each read is a call to the host, and a reader of one line must not pay for much more.
const BLOCK_BYTES: u32 = 64 << 10;

/// A utility's arguments, and what it does with them.
pub trait Utility: clap::Parser {
    fn run(self, job: &mut Job) -> Outcome;
}

pub type Outcome<T = ()> = Result<T, Stop>;

/// What ends a utility early.
pub enum Stop {
    /// Its own error: status 1.
    Failed(String),
    /// Something that GNU's would do and ours cannot.
    Unsupported(String),
    Io(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub struct Job {
    pub name: String,
    pub out: BufWriter<Stdout>,
    pub status: u8,
}

impl Job {
    /// Reports an error that the utility goes on after.
    pub fn complain(&mut self, message: impl Display) {
        eprintln!("{}: {message}", self.name);
        self.status = 1;
    }

    /// The value, or a complaint that starts with `doing`.
    pub fn check<T>(&mut self, result: io::Result<T>, doing: impl Display) -> Option<T> {
        result.map_err(|error| self.complain(format_args!("{doing}: {}", reason(&error)))).ok()
    }

    /// The bytes of a file, or of standard input for `-`.
    pub fn read(&mut self, file: &str) -> Option<Vec<u8>> {
        self.check(open(file).and_then(|input| input.read_all()), file)
    }

    /// None at the end of the input, or after a complaint.
    pub fn next_block(&mut self, input: &Channel, file: &str) -> Option<Vec<u8>> {
        self.check(input.read_some(BLOCK_BYTES, None), file).filter(|block| !block.is_empty())
    }

    /// The bytes of these, one after another. It stops reading once it has `enough`.
    pub fn read_all(&mut self, files: &[String], enough: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        for file in files {
            let Some(input) = self.check(open(file), file) else { continue };
            while bytes.len() < enough
                && let Some(block) = self.next_block(&input, file)
            {
                bytes.extend(block);
            }
        }
        bytes
    }
}

/// A file, or standard input for `-`.
pub fn open(file: &str) -> io::Result<Channel> {
    match file {
        "" => Err(io::ErrorKind::NotFound.into()),
        "-" => toolcell_command::stdin(),
        _ => Channel::open(file, Mode::Read),
    }
}

/// None for standard input, or for anything but a regular file.
pub fn regular_size(file: &str) -> Option<u64> {
    let found = (file != "-").then(|| std::fs::metadata(file).ok())??;
    found.is_file().then_some(found.len())
}

pub fn run<U: Utility>(args: Vec<String>) -> u8 {
    let name = args.first().cloned().unwrap_or_default();
    let mut job = Job { name, out: BufWriter::new(io::stdout()), status: 0 };
    // `-h` is for the utility: human-readable sizes, in several.
    let help = clap::Arg::new("help").long("help").action(clap::ArgAction::Help);
    let command = U::command().disable_help_flag(true).arg(help).args_override_self(true);
    let parsed = command.try_get_matches_from(args).and_then(|found| U::from_arg_matches(&found));
    let outcome = match parsed {
        Ok(utility) => utility.run(&mut job),
        Err(help) if help.kind() == ErrorKind::DisplayHelp => {
            write!(job.out, "{help}").map_err(Stop::Io)
        }
        Err(error) => {
            let error = error.to_string();
            let problem = error.split("\n\n").next().unwrap_or_default();
            let problem = problem.trim_start_matches("error: ").replace("\n ", "");
            Err(Stop::Unsupported(format!("{problem}; `{} --help` lists what works", job.name)))
        }
    };
    let flushed = job.out.flush();
    match outcome.and(flushed.map_err(Stop::Io)) {
        Ok(()) => {}
        Err(Stop::Failed(message)) => job.complain(message),
        Err(Stop::Unsupported(message)) => return unsupported(format!("{}: {message}", job.name)),
        Err(Stop::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => return BROKEN_PIPE,
        Err(Stop::Io(error)) => job.complain(reason(&error)),
    }
    job.status
}

/// The lines of `bytes`, each with its line break if it has one.
pub fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n')
}

pub fn utf8(bytes: Vec<u8>) -> Outcome<String> {
    String::from_utf8(bytes).map_err(|_| Stop::Unsupported("the input is not UTF-8".to_owned()))
}
