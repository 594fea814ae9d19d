//! Feeds the files in ARGV to the program's rules, and to `getline`.

use std::io;
use std::rc::Rc;

use utility::{Result, bail};

use super::array;
use super::machine::{Flow, Jump, Location, Machine};
use super::reader::Reader;
use super::syntax::*;
use super::value::{Bytes, Value};
use crate::escape;
use crate::in_place::InPlace;

/// How far the program has come through ARGV.
#[derive(Default)]
pub struct MainInput {
    pub in_place: bool,
    argument: usize,
    named_a_file: bool,
    reader: Option<Reader>,
}

impl Machine<'_> {
    pub fn run_program(&mut self) -> Result<u8> {
        let program = self.program;
        let settle = |flow| match flow {
            Ok(()) | Err(Jump::Exit) => Ok(()),
            Err(Jump::Fail(error)) => Err(error),
            Err(_) => bail!("`next` or `nextfile` used outside a rule"),
        };
        settle(self.run_all(&program.begin).and_then(|()| self.run_rules()))?;
        settle(self.run_all(&program.end))?;
        self.streams.in_place.take().map(InPlace::finish).transpose()?;
        Ok(self.status)
    }

    fn run_rules(&mut self) -> Flow {
        let rules = &self.program.rules;
        let mut in_range = vec![false; rules.len()];
        while self.program.reads_input
            && let Some(text) = self.next_record()?
        {
            self.record.set(text, self.splitter.clone());
            let mut rules = rules.iter().zip(&mut in_range);
            match rules.try_for_each(|(rule, in_range)| self.apply(rule, in_range)) {
                Ok(()) | Err(Jump::Next) => {}
                Err(Jump::NextFile) => self.close_file()?,
                Err(jump) => return Err(jump),
            }
        }
        Ok(())
    }

    fn apply(&mut self, rule: &Rule, in_range: &mut bool) -> Flow {
        if !*in_range && !rule.pattern.as_ref().map_or(Ok(true), |pattern| self.test(pattern))? {
            return Ok(());
        }
        if let Some(until) = &rule.until {
            *in_range = !self.test(until)?;
        }
        self.run(&rule.action)
    }

    fn next_record(&mut self) -> Flow<Option<Bytes>> {
        loop {
            if let Some(reader) = &mut self.input.reader {
                if let Some((text, end)) = reader.next(&self.terminator)? {
                    note_terminator(&mut self.globals[RT], end);
                    for counter in [NR, FNR] {
                        self.globals[counter] = Value::Number(self.globals[counter].number() + 1.0);
                    }
                    return Ok(Some(Rc::new(text.to_vec())));
                }
                self.close_file()?;
            }
            let Some(name) = self.next_name()? else { return Ok(None) };
            self.open_file(utility::utf8(&name)?)?;
        }
    }

    /// Makes the assignments among the arguments, up to the next file's name.
    fn next_name(&mut self) -> Flow<Option<Bytes>> {
        while self.input.argument + 1 < self.globals[ARGC].number() as usize {
            self.input.argument += 1;
            let arguments = self.array(&Place::Variable(Slot::Global(ARGV)))?;
            let argument = arguments.borrow().get(&array::index(self.input.argument)).cloned();
            let argument = self.text(argument.unwrap_or_default())?;
            if !argument.is_empty() && !self.assign_argument(&argument)? {
                self.input.named_a_file = true;
                self.globals[ARGIND] = self.input.argument.into();
                return Ok(Some(argument));
            }
        }
        Ok((!std::mem::replace(&mut self.input.named_a_file, true)).then(|| Rc::new("-".into())))
    }

    /// Makes the assignment if `argument` is `name=value`.
    pub fn assign_argument(&mut self, argument: &[u8]) -> Result<bool> {
        let length =
            argument.iter().take_while(|&&c| c.is_ascii_alphanumeric() || c == b'_').count();
        let (name @ [b'A'..=b'z', ..], [b'=', value @ ..]) = argument.split_at(length) else {
            return Ok(false);
        };
        if let Some(index) = self.program.globals.iter().position(|known| known.as_bytes() == name)
        {
            self.store(
                &Location::Variable(Slot::Global(index)),
                Value::input(&escape::apply(value, escape::c)),
            )?;
        }
        Ok(true)
    }

    fn open_file(&mut self, name: &str) -> Flow {
        let file = utility::open(name);
        (self.globals[FILENAME], self.globals[FNR]) = (name.into(), Value::Number(0.0));
        self.globals[ERRNO] =
            file.as_ref().err().map(utility::reason).unwrap_or_default().as_str().into();
        let file = match file {
            Ok(file) => file,
            Err(error) => return self.pass_over(name, error),
        };
        if self.input.in_place && name != "-" {
            self.streams.in_place = Some(InPlace::new(name, None));
        }
        self.input.reader = Some(Reader::new(file));
        match self.run_all(&self.program.begin_file) {
            Err(Jump::NextFile) => self.close_file(),
            flow => flow,
        }
    }

    /// A file that does not open is fatal, unless it is a folder or BEGINFILE says `nextfile`.
    fn pass_over(&mut self, name: &str, error: io::Error) -> Flow {
        match self.run_all(&self.program.begin_file) {
            Err(Jump::NextFile) => {}
            Err(jump) => return Err(jump),
            Ok(()) if error.kind() == io::ErrorKind::IsADirectory => {
                eprintln!("awk: warning: command line argument `{name}' is a directory: skipped");
            }
            Ok(()) => bail!("cannot open file `{name}' for reading: {}", utility::reason(&error)),
        }
        Ok(())
    }

    fn close_file(&mut self) -> Flow {
        self.input.reader = None;
        self.run_all(&self.program.end_file)?;
        self.streams.in_place.take().map(InPlace::finish).transpose()?;
        Ok(())
    }

    #[inline(never)]
    pub fn getline(&mut self, source: &Source, target: Option<&Place>) -> Flow<Value> {
        let text = match source {
            Source::Main => self.next_record()?,
            Source::File(name) | Source::Command(name) => {
                let (name, is_command) =
                    (self.eval_text(name)?, matches!(source, Source::Command(_)));
                let Some(reader) = self.streams.source(name, is_command)? else {
                    self.globals[ERRNO] = "No such file or directory".into();
                    return Ok(Value::Number(-1.0));
                };
                reader.next(&self.terminator)?.map(|(text, end)| {
                    note_terminator(&mut self.globals[RT], end);
                    Rc::new(text.to_vec())
                })
            }
        };
        let Some(text) = text else { return Ok(false.into()) };
        let location = target.map_or(Ok(Location::Field(0)), |place| self.locate(place))?;
        self.store(&location, Value::Input(text))?;
        Ok(true.into())
    }
}

/// Sets RT, which seldom changes.
fn note_terminator(variable: &mut Value, end: &[u8]) {
    if !matches!(variable, Value::Text(old) if **old == end) {
        *variable = end.to_vec().into();
    }
}
