//! `tac`, `rev`, `yes`, `column`, `dos2unix` and `unix2dos`.

use std::io::{BufRead, BufReader, Write};

use unicode_width::UnicodeWidthStr;

use crate::job::{self, Job, Outcome, Stop, Utility};

/// Prints each file's lines, last first.
#[derive(clap::Parser)]
pub struct Tac {
    #[arg(default_value = "-")]
    files: Vec<String>,
}

impl Utility for Tac {
    fn run(self, job: &mut Job) -> Outcome {
        for file in &self.files {
            let bytes = job.read(file).unwrap_or_default();
            job::lines(&bytes).rev().try_for_each(|line| job.out.write_all(line))?;
        }
        Ok(())
    }
}

/// Reverses the characters of each line.
#[derive(clap::Parser)]
pub struct Rev {
    #[arg(default_value = "-")]
    files: Vec<String>,
}

impl Utility for Rev {
    fn run(self, job: &mut Job) -> Outcome {
        for file in &self.files {
            let Some(input) = job.check(job::open(file), file) else { continue };
            let (mut input, mut line) = (BufReader::new(input), Vec::new());
            while input.read_until(b'\n', &mut line)? > 0 {
                let line = job::utf8(std::mem::take(&mut line))?;
                let (text, end) = line.split_at(line.trim_end_matches('\n').len());
                write!(job.out, "{}{end}", text.chars().rev().collect::<String>())?;
            }
        }
        Ok(())
    }
}

/// Prints a line without end.
#[derive(clap::Parser)]
pub struct Yes {
    #[arg(default_value = "y")]
    words: Vec<String>,
}

impl Utility for Yes {
    fn run(self, job: &mut Job) -> Outcome {
        let line = self.words.join(" ") + "\n";
        let lines = line.repeat(job.out.capacity().div_ceil(line.len()));
        loop {
            job.out.write_all(lines.as_bytes())?;
        }
    }
}

/// Lines up a table.
#[derive(clap::Parser)]
pub struct Column {
    #[arg(short = 't', long = "table", required = true)]
    _table: bool,
    /// Any of these characters ends a cell. Default: blanks.
    #[arg(short, long)]
    separator: Option<String>,
    #[arg(short, long, default_value = "  ")]
    output_separator: String,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

impl Utility for Column {
    fn run(self, job: &mut Job) -> Outcome {
        let text = job::utf8(job.read_all(&self.files, usize::MAX))?;
        let rows: Vec<Vec<&str>> = (text.split('\n').filter(|line| !line.trim().is_empty()))
            .map(|line| match &self.separator {
                Some(ends) => line.split(|c| ends.contains(c)).collect(),
                None => line.split([' ', '\t']).filter(|cell| !cell.is_empty()).collect(),
            })
            .collect();
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &rows {
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
        }
        for row in &rows {
            for (at, width) in widths.iter().enumerate() {
                let cell = row.get(at).unwrap_or(&"");
                if at + 1 == widths.len() {
                    writeln!(job.out, "{cell}")?;
                } else {
                    let padding = " ".repeat(width - cell.width());
                    write!(job.out, "{cell}{padding}{}", self.output_separator)?;
                }
            }
        }
        Ok(())
    }
}

/// Converts line ends, in place or from standard input.
#[derive(clap::Parser)]
pub struct LineEnds {
    #[arg(short, long)]
    quiet: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

impl Utility for LineEnds {
    fn run(self, job: &mut Job) -> Outcome {
        let to_dos = job.name == "unix2dos";
        let (end, format): (&[u8], _) = if to_dos { (b"\r\n", "DOS") } else { (b"\n", "Unix") };
        for file in &self.files {
            let Some(bytes) = job.read(file) else { continue };
            if bytes.contains(&0) {
                return Err(Stop::Unsupported(format!("{file} is binary or UTF-16")));
            }
            // The real dos2unix drops a byte order mark too.
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).filter(|_| !to_dos);
            let mut converted = Vec::with_capacity(bytes.len());
            for line in job::lines(text.unwrap_or(&bytes)) {
                match line {
                    [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] => {
                        converted.extend(text.iter().chain(end));
                    }
                    _ => converted.extend(line),
                }
            }
            if file == "-" {
                job.out.write_all(&converted)?;
            } else if job.check(std::fs::write(file, converted), file).is_some() && !self.quiet {
                eprintln!("{}: converting file {file} to {format} format...", job.name);
            }
        }
        Ok(())
    }
}
