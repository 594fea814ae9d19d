//! `head` and `tail`. Under WASI, uutils' cannot leave the rest of a file for the next command, as in
//! `{ head -1; sort; } < f`, and take a pipe that has a name for an empty file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use toolcell_command::Channel;
use uucore::parser::parse_size::parse_size_u64_max;

use crate::job::{self, Job, Outcome, Stop, Utility};

/// Bytes of a file's end in which `tail` first looks for its lines.
const FIRST_LOOK: u64 = 16 << 10;

/// Prints the start (head) or the end (tail) of each file.
#[derive(clap::Parser)]
struct Ends {
    /// So many bytes.
    #[arg(short = 'c', long, allow_hyphen_values = true, overrides_with = "lines")]
    bytes: Option<String>,
    /// So many lines. head -n -N leaves out the last N; tail -n +N starts at the Nth.
    #[arg(short = 'n', long, allow_hyphen_values = true, default_value = "10")]
    lines: String,
    #[arg(short, long, alias = "silent", overrides_with = "verbose")]
    quiet: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short, long)]
    zero_terminated: bool,
    #[arg(short, short_alias = 'F', long, hide = true)]
    follow: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

pub fn ends(mut args: Vec<String>) -> u8 {
    // `-5` is `-n-5` to tail and `-n5` to head, and `+5` is `-n+5` to tail.
    if let [name, first, ..] = &mut args[..]
        && let Some(count) =
            first.strip_prefix(if name == "tail" { &['-', '+'][..] } else { &['-'] })
        && count.starts_with(|it: char| it.is_ascii_digit())
    {
        let count = if name == "tail" { &first[..] } else { count };
        *first =
            count.strip_suffix('c').map_or_else(|| format!("-n{count}"), |it| format!("-c{it}"));
    }
    job::run::<Ends>(args)
}

impl Utility for Ends {
    fn run(self, job: &mut Job) -> Outcome {
        if self.follow {
            return Err(Stop::Unsupported("--follow is not supported here".to_owned()));
        }
        let written = self.bytes.as_ref().unwrap_or(&self.lines);
        let digits = written.strip_prefix(['-', '+']).unwrap_or(written);
        // A leading zero does not make it octal.
        let count = digits.parse().or_else(|_| parse_size_u64_max(digits));
        let count = count.map_err(|_| Stop::Failed(format!("invalid number: '{written}'")))?;
        let mut gap = "";
        for file in &self.files {
            let Some(input) = job.check(job::open(file), format_args!("cannot open '{file}'"))
            else {
                continue;
            };
            if self.verbose || (self.files.len() > 1 && !self.quiet) {
                let name = if file == "-" { "standard input" } else { file };
                writeln!(job.out, "{}==> {name} <==", std::mem::replace(&mut gap, "\n"))?;
            }
            let mut source = Source { ends: &self, input, file, job };
            match (&source.job.name[..], written.as_bytes()[0]) {
                ("head", b'-') => source.all_but_last(count)?,
                ("head", _) => source.first(count)?,
                (_, b'+') => source.all_but_first(count.saturating_sub(1))?,
                _ => source.last(count)?,
            }
        }
        Ok(())
    }
}

impl Ends {
    /// The places in `bytes` at which a line, or a byte, ends.
    fn ends<'a>(&self, bytes: &'a [u8]) -> Box<dyn DoubleEndedIterator<Item = usize> + 'a> {
        let end = if self.zero_terminated { 0 } else { b'\n' };
        match self.bytes {
            Some(_) => Box::new(1..=bytes.len()),
            None => Box::new(memchr::memchr_iter(end, bytes).map(|at| at + 1)),
        }
    }

    /// Where the last `count` start, of which the very last may be unfinished. 0 if there are no more.
    fn start_of_last(&self, count: u64, bytes: &[u8]) -> usize {
        let Some(back) = count.checked_sub(1) else { return bytes.len() };
        let before_last = &bytes[..bytes.len().saturating_sub(1)];
        self.ends(before_last).nth_back(back.try_into().unwrap_or(usize::MAX)).unwrap_or(0)
    }
}

struct Source<'a> {
    ends: &'a Ends,
    input: Channel,
    file: &'a str,
    job: &'a mut Job,
}

impl Source<'_> {
    fn print(&mut self, bytes: &[u8]) -> Outcome {
        self.job.out.write_all(bytes)?;
        Ok(self.job.out.flush()?)
    }

    /// Reads the first `count`, and perhaps prints them. Gives what it has read beyond them.
    fn pass_first(&mut self, mut count: u64, prints: bool) -> Outcome<Vec<u8>> {
        while count > 0
            && let Some(mut bytes) = self.job.next_block(&self.input, self.file)
        {
            let last = self.ends.ends(&bytes).nth((count - 1).try_into().unwrap_or(usize::MAX));
            let rest = bytes.split_off(last.unwrap_or(bytes.len()));
            self.print(if prints { &bytes } else { &[] })?;
            match last {
                Some(_) => return Ok(rest),
                None => count -= self.ends.ends(&bytes).count() as u64,
            }
        }
        Ok(Vec::new())
    }

    /// Reads to the end, and perhaps prints all but the last `count`. Gives those.
    fn pass_to_last(&mut self, count: u64, prints: bool) -> Outcome<Vec<u8>> {
        let (mut held, mut kept) = (Vec::new(), 0);
        loop {
            let block = self.job.next_block(&self.input, self.file);
            held.extend(block.as_deref().unwrap_or_default());
            // Looking back only when it has doubled keeps the time linear for any count.
            if block.is_none() || held.len() > kept * 2 {
                let start = self.ends.start_of_last(count, &held);
                self.print(if prints { &held[..start] } else { &[] })?;
                held.drain(..start);
                kept = held.len();
            }
            if block.is_none() {
                return Ok(held);
            }
        }
    }

    fn first(&mut self, count: u64) -> Outcome {
        self.pass_first(count, true).map(|rest| self.input.unread(rest.len()))
    }

    fn all_but_last(&mut self, count: u64) -> Outcome {
        self.pass_to_last(count, true).map(|rest| self.input.unread(rest.len()))
    }

    fn all_but_first(&mut self, count: u64) -> Outcome {
        let mut block = Some(self.pass_first(count, false)?);
        while let Some(bytes) = block {
            self.print(&bytes)?;
            block = self.job.next_block(&self.input, self.file);
        }
        Ok(())
    }

    fn last(&mut self, count: u64) -> Outcome {
        let size = job::regular_size(self.file).filter(|size| *size > FIRST_LOOK);
        let last = match size {
            Some(size) => self.last_of_file(count, size)?,
            None => self.pass_to_last(count, false)?,
        };
        self.print(&last)
    }

    /// Reads more and more of its end, and never its start unless that is wanted.
    fn last_of_file(&self, count: u64, size: u64) -> io::Result<Vec<u8>> {
        let (mut file, mut look) = (File::open(self.file)?, FIRST_LOOK);
        loop {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(size.saturating_sub(look)))?;
            file.read_to_end(&mut bytes)?;
            match self.ends.start_of_last(count, &bytes) {
                0 if look < size => look *= 4,
                start => return Ok(bytes.split_off(start)),
            }
        }
    }
}
