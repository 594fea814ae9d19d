//! The values that a program runs on: those of each file in turn.

use std::io::Read;

use utility::Result;

use crate::read::Reader;
use crate::value::Value;

#[derive(Default)]
pub struct Inputs {
    names: std::vec::IntoIter<String>,
    /// Each line is a string.
    raw: bool,
    /// All of the input is one value.
    slurp: bool,
    pub name: Option<String>,
    /// Some file could not be opened.
    pub incomplete: bool,
    /// How often a value has been asked for.
    pub reads: u64,
    reader: Option<Reader<Box<dyn Read>>>,
    slurped: bool,
}

impl Inputs {
    pub fn of(names: Vec<String>, raw: bool, slurp: bool) -> Self {
        Self { names: names.into_iter(), raw, slurp, ..Self::default() }
    }

    pub fn next(&mut self) -> Result<Option<Value>> {
        self.reads += 1;
        if !self.slurp {
            return self.single();
        }
        if std::mem::replace(&mut self.slurped, true) {
            return Ok(None);
        }
        let (raw, values) = (self.raw, std::iter::from_fn(|| self.single().transpose()));
        Ok(Some(match raw {
            true => values
                .map(|line| Ok(line?.to_text().to_string()))
                .collect::<Result<String>>()?
                .into(),
            false => values.collect::<Result<_>>()?,
        }))
    }

    /// Where an error message says that the input stands.
    pub fn position(&self) -> String {
        match (&self.name, &self.reader) {
            (Some(name), Some(reader)) => format!("{name}:{}", reader.lines + 1),
            _ => "<unknown>".to_owned(),
        }
    }

    fn single(&mut self) -> Result<Option<Value>> {
        // A file's last line runs on into the next file if it has no newline.
        let mut line = Vec::new();
        loop {
            match &mut self.reader {
                Some(reader) if self.raw => line.extend(reader.line()?),
                Some(reader) => {
                    if let Some(value) = reader.next()? {
                        return Ok(Some(value));
                    }
                }
                None => {}
            }
            if line.ends_with(b"\n") || !self.open_next() {
                let text = line.strip_suffix(b"\n").filter(|_| !self.slurp).unwrap_or(&line);
                return Ok(
                    (!line.is_empty()).then(|| String::from_utf8_lossy(text).into_owned().into())
                );
            }
        }
    }

    fn open_next(&mut self) -> bool {
        for name in self.names.by_ref() {
            match utility::open(&name) {
                Ok(file) => {
                    self.reader = Some(Reader::new(file));
                    self.name = Some(if name == "-" { "<stdin>".into() } else { name });
                    return true;
                }
                Err(error) => {
                    eprintln!("jq: error: Could not open {name}: {}", utility::reason(&error));
                    self.incomplete = true;
                }
            }
        }
        false
    }
}
