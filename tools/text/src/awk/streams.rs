//! The files and commands that an awk program writes to and reads from by name.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use indexmap::IndexMap;
use toolcell_command::{Channel, Job, Request};
use utility::{Context, Output, Result};

use super::reader::Reader;
use super::syntax::Redirect;
use super::value::Bytes;
use crate::in_place::InPlace;

enum Sink {
    File(BufWriter<File>),
    /// What a command will read once it is closed.
    Pipe(Vec<u8>),
}

pub struct Streams {
    stdout: Output,
    /// Takes the place of standard output under `-i inplace`.
    pub in_place: Option<InPlace>,
    sinks: IndexMap<Bytes, Sink, foldhash::fast::FixedState>,
    /// Each with its command, if it is one.
    sources: IndexMap<Bytes, (Reader, Option<Job>), foldhash::fast::FixedState>,
    /// A buffer that `print` borrows, to save an allocation a line.
    pub spare: Vec<u8>,
}

impl Streams {
    pub fn new() -> Self {
        let (sinks, sources) = Default::default();
        Self { stdout: utility::stdout(), in_place: None, sinks, sources, spare: Vec::new() }
    }

    pub fn write(&mut self, to: Option<(Redirect, Bytes)>, text: &[u8]) -> Result {
        let Some((redirect, name)) = to else {
            return Ok(match &mut self.in_place {
                Some(file) => file.write_all(text),
                None => self.stdout.write_all(text),
            }?);
        };
        match &name[..] {
            b"/dev/stdout" | b"-" => return Ok(self.stdout.write_all(text)?),
            b"/dev/stderr" => return Ok(io::stderr().write_all(text)?),
            _ if self.sinks.contains_key(&name) => {}
            _ if redirect == Redirect::Pipe => {
                self.flush()?;
                self.sinks.insert(name.clone(), Sink::Pipe(Vec::new()));
            }
            path => {
                let (path, append) = (utility::utf8(path)?, redirect == Redirect::Append);
                let mut options = File::options();
                options.create(true).write(true).append(append).truncate(!append);
                let file =
                    options.open(path).context(format_args!("cannot redirect to `{path}'"))?;
                self.sinks.insert(name.clone(), Sink::File(BufWriter::new(file)));
            }
        }
        match &mut self.sinks[&name] {
            Sink::File(file) => file.write_all(text)?,
            Sink::Pipe(input) => input.extend(text),
        }
        Ok(())
    }

    /// The reader for `getline < name` or `name | getline`; `None` if the file does not open.
    pub fn source(&mut self, name: Bytes, is_command: bool) -> Result<Option<&mut Reader>> {
        if !self.sources.contains_key(&name) {
            let source = if is_command {
                self.flush()?;
                let (reader, writer) = Channel::pipe();
                (Reader::new(reader), crate::shell(&name)?.with(1, writer).start())
            } else {
                let Ok(file) = utility::open(utility::utf8(&name)?) else { return Ok(None) };
                (Reader::new(file), None)
            };
            self.sources.insert(name.clone(), source);
        }
        Ok(Some(&mut self.sources[&name].0))
    }

    pub fn system(&mut self, command: &[u8]) -> Result<u8> {
        self.flush()?;
        self.spawn(crate::shell(command)?)
    }

    /// The command's output passes whatever is still buffered, as a real child's would.
    fn spawn(&mut self, request: Request) -> Result<u8> {
        let Some(file) = &mut self.in_place else { return Ok(request.run()) };
        let (output, status) = request.output()?;
        file.write_all(&output)?;
        Ok(status)
    }

    fn feed(&mut self, command: &[u8], input: &[u8]) -> Result<u8> {
        self.spawn(crate::shell(command)?.with(0, Channel::holding(input)))
    }

    /// The exit status of what `name` named, if it was open.
    pub fn close(&mut self, name: &Bytes) -> Result<Option<u8>> {
        let read = self.sources.swap_remove(name).map(|(reader, job)| {
            // The command may be waiting to write more.
            drop(reader);
            job.map_or(0, Job::wait)
        });
        match self.sinks.shift_remove(name) {
            Some(Sink::File(mut file)) => Ok(file.flush().map(|()| Some(0))?),
            Some(Sink::Pipe(input)) => {
                self.flush().and_then(|()| self.feed(name, &input)).map(Some)
            }
            None => Ok(read),
        }
    }

    pub fn flush(&mut self) -> Result {
        for sink in self.sinks.values_mut() {
            if let Sink::File(file) = sink {
                file.flush()?;
            }
        }
        Ok(self.stdout.flush()?)
    }

    pub fn finish(&mut self) -> Result {
        while let Some((name, sink)) = self.sinks.pop() {
            match sink {
                Sink::File(mut file) => file.flush()?,
                Sink::Pipe(input) => drop(self.feed(&name, &input)?),
            }
        }
        self.flush()
    }
}
