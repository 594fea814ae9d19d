//! `xxd`, `hexdump -C` and `strings`.

use std::io::Write;
use std::num::NonZeroUsize;

use crate::job::{Job, Outcome, Stop, Utility};

/// A count in decimal, or in hexadecimal after `0x`.
fn count(text: &str) -> Result<usize, std::num::ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| usize::from_str_radix(hex, 16))
}

/// It reads little more than is asked for, so a file may be huge or endless.
fn window(job: &mut Job, files: &[String], skip: usize, length: Option<usize>) -> Vec<u8> {
    let end = skip.saturating_add(length.unwrap_or(usize::MAX));
    let mut bytes = job.read_all(files, end);
    bytes.truncate(end);
    bytes.drain(..skip.min(bytes.len()));
    bytes
}

fn hex(bytes: &[u8], between: &str) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let mut text = String::with_capacity(bytes.len() * (2 + between.len()));
    for byte in bytes {
        text.push_str(if text.is_empty() { "" } else { between });
        text.extend([digit(byte >> 4), digit(byte & 0xF)]);
    }
    text
}

fn printable(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if matches!(byte, b' '..=b'~') { byte.into() } else { '.' }).collect()
}

/// Shows bytes in hexadecimal, or with -r -p makes them from it.
#[derive(clap::Parser)]
pub struct Xxd {
    #[arg(short)]
    plain: bool,
    #[arg(short, requires = "plain", conflicts_with_all = ["skip", "length"])]
    reverse: bool,
    #[arg(short, value_parser = count, default_value = "0")]
    skip: usize,
    #[arg(short, value_parser = count)]
    length: Option<usize>,
    #[arg(short)]
    columns: Option<NonZeroUsize>,
    #[arg(short, default_value = "2")]
    group: NonZeroUsize,
    #[arg(default_value = "-")]
    file: String,
}

impl Utility for Xxd {
    fn run(self, job: &mut Job) -> Outcome {
        let mut bytes = window(job, &[self.file], self.skip, self.length);
        if job.status != 0 {
            job.status = 2;
        }
        if self.reverse {
            bytes.retain(|byte| !byte.is_ascii_whitespace());
            let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
            let bytes: Option<Vec<u8>> = bytes.chunks_exact(2).map(byte).collect();
            let bytes = bytes.ok_or_else(|| Stop::Failed("the input is not hex".to_owned()))?;
            return Ok(job.out.write_all(&bytes)?);
        }
        let columns = self.columns.map_or(if self.plain { 30 } else { 16 }, NonZeroUsize::get);
        let width = columns * 2 + columns.div_ceil(self.group.get());
        for (at, row) in bytes.chunks(columns).enumerate() {
            if self.plain {
                writeln!(job.out, "{}", hex(row, ""))?;
            } else {
                let groups: Vec<_> = row.chunks(self.group.get()).map(|it| hex(it, "")).collect();
                let (offset, groups) = (self.skip + at * columns, groups.join(" "));
                writeln!(job.out, "{offset:08x}: {groups:width$} {}", printable(row))?;
            }
        }
        Ok(())
    }
}

/// Shows bytes in hexadecimal and as text.
#[derive(clap::Parser)]
pub struct Hexdump {
    #[arg(short = 'C', required = true)]
    _canonical: bool,
    /// Show repeated rows too.
    #[arg(short)]
    verbose: bool,
    #[arg(short, value_parser = count, default_value = "0")]
    skip: usize,
    #[arg(short = 'n', value_parser = count)]
    length: Option<usize>,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

impl Utility for Hexdump {
    fn run(self, job: &mut Job) -> Outcome {
        let bytes = window(job, &self.files, self.skip, self.length);
        let (mut previous, mut starred) = (&[][..], false);
        for (at, row) in bytes.chunks(16).enumerate() {
            let repeated = row == previous && !self.verbose;
            if !repeated {
                let (left, right) = row.split_at(row.len().min(8));
                let (offset, left, right) = (self.skip + at * 16, hex(left, " "), hex(right, " "));
                writeln!(job.out, "{offset:08x}  {left:23}  {right:23}  |{}|", printable(row))?;
            } else if !starred {
                writeln!(job.out, "*")?;
            }
            (previous, starred) = (row, repeated);
        }
        if !bytes.is_empty() {
            writeln!(job.out, "{:08x}", self.skip + bytes.len())?;
        }
        Ok(())
    }
}

/// Prints the runs of printable ASCII.
#[derive(clap::Parser)]
pub struct Strings {
    #[arg(short = 'n', long, default_value = "4")]
    bytes: NonZeroUsize,
    /// The whole file is always read.
    #[arg(short = 'a', long = "all")]
    _all: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

impl Utility for Strings {
    fn run(self, job: &mut Job) -> Outcome {
        for file in &self.files {
            let bytes = job.read(file).unwrap_or_default();
            let runs = bytes.split(|byte| !matches!(byte, b'\t' | b' '..=b'~'));
            for run in runs.filter(|run| run.len() >= self.bytes.get()) {
                job.out.write_all(run)?;
                writeln!(job.out)?;
            }
        }
        Ok(())
    }
}
