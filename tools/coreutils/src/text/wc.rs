//! `wc`. uutils' cannot tell a file from a pipe on standard input under WASI, which GNU's columns show.

use std::io::{ErrorKind, Write};

use toolcell_command::{Channel, Kind};
use unicode_width::UnicodeWidthChar;

use crate::job::{self, Job, Outcome, Utility};

/// The least width of a column when an input's size cannot be known ahead.
const STREAM_WIDTH: usize = 7;

/// Counts lines, words and bytes.
#[derive(clap::Parser)]
pub struct Wc {
    #[arg(short, long)]
    lines: bool,
    #[arg(short, long)]
    words: bool,
    #[arg(short = 'm', long)]
    chars: bool,
    #[arg(short = 'c', long)]
    bytes: bool,
    #[arg(short = 'L', long)]
    max_line_length: bool,
    files: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    lines: u64,
    words: u64,
    chars: u64,
    bytes: u64,
    longest: u64,
    column: u64,
    is_in_word: bool,
}

impl Counts {
    /// Gives the start of a character that the block has cut off. A stray byte is no character.
    fn add_text<'a>(&mut self, block: &'a [u8]) -> &'a [u8] {
        let mut stray: &[u8] = &[];
        for chunk in block.utf8_chunks() {
            chunk.valid().chars().for_each(|character| self.add(character));
            stray = chunk.invalid();
        }
        stray
    }

    fn add(&mut self, character: char) {
        self.chars += 1;
        self.column = match character {
            '\n' | '\r' | '\x0c' => 0,
            '\t' => (self.column / 8 + 1) * 8,
            _ => self.column + character.width().unwrap_or(0) as u64,
        };
        self.longest = self.longest.max(self.column);
        if character.is_whitespace() && character != '\u{85}' {
            self.is_in_word = false;
        } else if !character.is_control() {
            self.words += u64::from(!std::mem::replace(&mut self.is_in_word, true));
        }
    }
}

impl Utility for Wc {
    fn run(mut self, job: &mut Job) -> Outcome {
        if self.columns(&Counts::default()).count() == 0 {
            (self.lines, self.words, self.bytes) = (true, true, true);
        }
        let names = if self.files.is_empty() { vec!["-".to_owned()] } else { self.files.clone() };
        let (mut rows, mut total, mut file_bytes, mut least) =
            (Vec::new(), Counts::default(), 0, 1);
        for name in &names {
            let opened = job::open(name);
            let is_folder =
                opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::IsADirectory);
            let (counts, is_file) = match job.check(opened, name) {
                Some(input) => (self.count(&input, name, job), input.kind() == Kind::File),
                None if is_folder => (Counts::default(), false),
                None => continue,
            };
            if is_file {
                file_bytes += counts.bytes
            } else {
                least = STREAM_WIDTH
            }
            total.lines += counts.lines;
            total.words += counts.words;
            total.chars += counts.chars;
            total.bytes += counts.bytes;
            total.longest = total.longest.max(counts.longest);
            rows.push((counts, &name[..]));
        }
        rows.extend((names.len() > 1).then_some((total, "total")));
        let is_lone = names.len() == 1 && self.columns(&total).count() == 1;
        let width = if is_lone { 1 } else { file_bytes.to_string().len().max(least) };
        for (counts, name) in rows {
            let mut cells: Vec<_> =
                self.columns(&counts).map(|count| format!("{count:width$}")).collect();
            cells.extend((!self.files.is_empty()).then(|| name.to_owned()));
            writeln!(job.out, "{}", cells.join(" "))?;
        }
        Ok(())
    }
}

impl Wc {
    fn columns(&self, counts: &Counts) -> impl Iterator<Item = u64> {
        let Counts { lines, words, chars, bytes, longest, .. } = *counts;
        let wanted = [self.lines, self.words, self.chars, self.bytes, self.max_line_length];
        wanted
            .into_iter()
            .zip([lines, words, chars, bytes, longest])
            .filter_map(|(is, count)| is.then_some(count))
    }

    fn count(&self, input: &Channel, name: &str, job: &mut Job) -> Counts {
        let (mut counts, reads_text) =
            (Counts::default(), self.words || self.chars || self.max_line_length);
        if !reads_text
            && !self.lines
            && let Some(bytes) = job::regular_size(name)
        {
            return Counts { bytes, ..counts };
        }
        let mut cut_off = Vec::new();
        while let Some(block) = job.next_block(input, name) {
            counts.bytes += block.len() as u64;
            counts.lines += memchr::memchr_iter(b'\n', &block).count() as u64;
            if reads_text {
                cut_off = counts.add_text(&[cut_off, block].concat()).to_vec();
            }
        }
        counts
    }
}
