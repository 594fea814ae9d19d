//! Where sed writes.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use utility::{Context, Result};

use super::Settings;
use crate::escape;
use crate::in_place::InPlace;

pub struct Sink {
    writer: Box<dyn Write>,
    /// Takes the writer's place under `-i`.
    pub in_place: Option<InPlace>,
    newline: u8,
    /// The last line went out without its newline, which it needs after all if more follows.
    owes_newline: bool,
}

impl Sink {
    pub fn open(name: &str, settings: &Settings) -> Result<Self> {
        let writer: Box<dyn Write> = match name {
            "/dev/stdout" => {
                let mut out = utility::stdout();
                out.by_line = settings.unbuffered;
                Box::new(out)
            }
            "/dev/stderr" => Box::new(io::stderr()),
            _ => {
                let file = File::create(name).context(format_args!("couldn't open file {name}"))?;
                Box::new(BufWriter::new(file))
            }
        };
        Ok(Self { writer, in_place: None, newline: settings.newline, owes_newline: false })
    }

    fn put(&mut self, bytes: &[u8]) -> Result {
        Ok(match &mut self.in_place {
            Some(file) => file.write_all(bytes),
            None => self.writer.write_all(bytes),
        }?)
    }

    pub fn raw(&mut self, bytes: &[u8]) -> Result {
        if std::mem::take(&mut self.owes_newline) {
            self.put(&[self.newline])?;
        }
        self.put(bytes)
    }

    pub fn line(&mut self, text: &[u8], unterminated: bool) -> Result {
        self.raw(text)?;
        self.owes_newline = unterminated;
        if unterminated { Ok(()) } else { self.put(&[self.newline]) }
    }

    /// The `l` command: every byte made visible, in lines of at most `length` if that is not 0.
    pub fn list(&mut self, text: &[u8], length: usize) -> Result {
        let (mut out, mut column) = (String::new(), 0);
        for &byte in text {
            let shown = match escape::LETTERS.iter().find(|(_, known)| *known == byte) {
                Some(&(letter, _)) => format!("\\{}", letter as char),
                None if byte == b'\\' => r"\\".to_owned(),
                None if matches!(byte, b' '..=b'~') => char::from(byte).to_string(),
                None => format!("\\{byte:03o}"),
            };
            if length > 0 && column + shown.len() >= length {
                out += "\\\n";
                column = 0;
            }
            out += &shown;
            column += shown.len();
        }
        self.line((out + "$").as_bytes(), false)
    }

    /// Ends a file that was edited in place, if there is one.
    pub fn finish_file(&mut self) -> Result {
        let Some(file) = self.in_place.take() else { return Ok(()) };
        self.owes_newline = false;
        file.finish()
    }

    pub fn flush(&mut self) -> Result {
        Ok(self.writer.flush()?)
    }
}
