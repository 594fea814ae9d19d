//! `cat`. uutils' reads no pipe or device by name under WASI, and cannot see where its output goes.

use std::io::Write;

use toolcell_command::is_output;

use crate::job::{self, Job, Outcome, Utility};

/// Prints files, one after another.
#[derive(clap::Parser)]
pub struct Cat {
    #[arg(short = 'A', long)]
    show_all: bool,
    #[arg(short = 'b', long)]
    number_nonblank: bool,
    /// The same as -vE.
    #[arg(short)]
    e: bool,
    #[arg(short = 'E', long)]
    show_ends: bool,
    #[arg(short, long)]
    number: bool,
    #[arg(short, long)]
    squeeze_blank: bool,
    /// The same as -vT.
    #[arg(short)]
    t: bool,
    #[arg(short = 'T', long)]
    show_tabs: bool,
    /// Never needed: nothing is held back.
    #[arg(short = 'u')]
    _unbuffered: bool,
    #[arg(short = 'v', long)]
    show_nonprinting: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

/// How far the output has come, across files.
#[derive(Default)]
struct Position {
    lines: u64,
    is_in_line: bool,
    is_after_blank: bool,
}

impl Utility for Cat {
    fn run(mut self, job: &mut Job) -> Outcome {
        self.show_nonprinting |= self.show_all || self.e || self.t;
        self.show_ends |= self.show_all || self.e;
        self.show_tabs |= self.show_all || self.t;
        let is_plain =
            !(self.spells() || self.number || self.number_nonblank || self.squeeze_blank);
        let mut position = Position::default();
        for file in &self.files {
            let Some(input) = job.check(job::open(file), file) else { continue };
            while let Some(bytes) = job.next_block(&input, file) {
                if file != "-" && is_output(file) {
                    job.complain(format_args!("{file}: input file is output file"));
                    break;
                }
                match is_plain {
                    true => job.out.write_all(&bytes)?,
                    false => job::lines(&bytes)
                        .try_for_each(|line| self.show(line, &mut position, job))?,
                }
                job.out.flush()?;
            }
        }
        Ok(())
    }
}

impl Cat {
    fn spells(&self) -> bool {
        self.show_nonprinting || self.show_ends || self.show_tabs
    }

    /// `line` may be a part of one.
    fn show(&self, line: &[u8], at: &mut Position, job: &mut Job) -> Outcome {
        if !at.is_in_line {
            let is_blank = line == b"\n";
            if std::mem::replace(&mut at.is_after_blank, is_blank) && is_blank && self.squeeze_blank
            {
                return Ok(());
            }
            let is_numbered = if self.number_nonblank { !is_blank } else { self.number };
            if is_numbered {
                at.lines += 1;
                write!(job.out, "{:6}\t", at.lines)?;
            }
        }
        at.is_in_line = !line.ends_with(b"\n");
        if !self.spells() {
            return Ok(job.out.write_all(line)?);
        }
        for (index, &byte) in line.iter().enumerate() {
            let is_spelt = match byte {
                b'\n' => false,
                b'\t' => self.show_tabs,
                b'\r' if self.show_ends && line[index + 1..] == *b"\n" => true,
                _ => self.show_nonprinting,
            };
            let low = byte & 0x7f;
            match (is_spelt, byte) {
                (false, b'\n') if self.show_ends => job.out.write_all(b"$\n")?,
                (false, _) => job.out.write_all(&[byte])?,
                (true, _) => {
                    job.out.write_all(if byte == low { b"" } else { b"M-" })?;
                    let caret = [b'^', low ^ 0x40];
                    job.out.write_all(if low.is_ascii_control() {
                        &caret
                    } else {
                        std::slice::from_ref(&low)
                    })?;
                }
            }
        }
        Ok(())
    }
}
