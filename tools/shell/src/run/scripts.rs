//! Runs text: a command line, a script, `eval`'s argument or a trap.

use std::rc::Rc;

use bstr::ByteSlice;
use toolcell_command::{NOT_FOUND, give_up, notice, reason};

use super::{Flow, Shell, Stop};
use crate::state::{Call, Switch};
use crate::syntax::{self, Form, Opening, Parser, only_command};
use crate::text::Bytes;

/// Functions, `eval`s and sourced files inside one another. The cell's stack has room for these.
const MAX_DEPTH: u32 = 1000;
/// bash's status for a syntax error.
const SYNTAX_ERROR: u8 = 2;

impl Shell {
    /// As `bash -c` does.
    pub fn run_string(&mut self, text: Bytes) -> Flow {
        self.state.has_string = true;
        self.run_text(text, 1)
    }

    /// Reads and runs a line at a time. An error ends only its own line.
    pub fn run_text(&mut self, text: Bytes, first_line: u32) -> Flow {
        let (mut parser, mut status) = (Parser::new(text, first_line), 0);
        loop {
            parser.extglob = self.state.is_on(Switch::ExtGlob);
            parser.aliases = self.state.is_on(Switch::Aliases).then(|| self.state.aliases.clone());
            let Some(list) = parser.next_line().map_err(|error| self.misread(error))? else {
                return Ok(status);
            };
            status = match self.run_list(&list) {
                Err(Stop::Error(status)) if self.state.special.subshells > 0 => {
                    return Err(Stop::Exit(status));
                }
                flow => super::caught(flow)?,
            };
            self.state.status = status;
        }
    }

    pub fn misread(&mut self, error: syntax::Error) -> Stop {
        match error {
            syntax::Error::Unsupported(what) => self.refuse(what),
            syntax::Error::Syntax { line, message } => {
                self.state.line = line;
                self.fail(SYNTAX_ERROR, message)
            }
        }
    }

    /// Runs `work` one level further in.
    pub fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        if self.depth == MAX_DEPTH {
            give_up(format_args!("the shell recursed past its depth of {MAX_DEPTH} calls"));
        }
        let builtin = self.builtin.take();
        self.depth += 1;
        let flow = work(self);
        (self.depth, self.builtin) = (self.depth - 1, builtin);
        flow
    }

    fn read_script(&self, file: &[u8]) -> Result<Bytes, std::io::Error> {
        let text = self.open(file, Opening::Read)?.read_all()?;
        let first = text.lines_with_terminator().next().unwrap_or_default();
        // bash takes these for parts of words, and its complaints do not say so.
        for (found, what) in [
            (first.starts_with("\u{feff}".as_bytes()), "starts with a byte order mark"),
            (first.ends_with(b"\r\n"), "has CRLF line ends"),
        ] {
            if found {
                let file = file.as_bstr();
                notice(&format!("{file} {what}, which bash reads as text; dos2unix mends that"));
            }
        }
        match first.contains(&0) {
            true => Err(std::io::Error::other("cannot execute binary file")),
            false => Ok(text),
        }
    }

    /// As `bash FILE` does.
    pub fn run_script(&mut self, file: &[u8]) -> Flow {
        let text = self.read_script(file).map_err(|error| {
            let is_missing = error.kind() == std::io::ErrorKind::NotFound;
            self.print_error(format_args!("bash: {}: {}", file.as_bstr(), reason(&error)));
            Stop::Exit(if is_missing { NOT_FOUND } else { super::programs::NOT_RUNNABLE })
        })?;
        self.state.file = Some(Rc::new(file.into()));
        self.state.calls.push(Call { name: Rc::new(b"main".into()), file: None, line: 0 });
        self.run_text(text, 1)
    }

    pub fn source(&mut self, file: &[u8]) -> Flow {
        let text = self.read_script(file).map_err(|error| self.fail_on(file, &error))?;
        self.framed(b"source", Rc::new(file.into()), |shell| shell.run_text(text, 1))
    }

    /// Leaves `$?` as it was. A trap's own commands set off no `ERR` or `RETURN`.
    pub fn run_trap(&mut self, signal: &str) -> Flow<()> {
        let is_nested = self.interrupted.is_some() && matches!(signal, "ERR" | "RETURN");
        let trap = self.state.traps.get(signal).filter(|trap| trap.active && !is_nested);
        let Some(action) = trap.map(|trap| trap.action.to_vec()) else { return Ok(()) };
        let (status, line, statuses) =
            (self.state.status, self.state.line, self.state.special.statuses.clone());
        let outer = self.interrupted.replace(status);
        let flow = self.deeper(|shell| super::caught(shell.run_text(action, line)));
        (self.interrupted, self.state.status, self.state.line) = (outer, status, line);
        self.state.special.statuses = statuses;
        flow.map(drop)
    }

    /// Takes a function from the environment, unless its text is anything more than one.
    pub(super) fn import_function(&mut self, name: &str, body: &str) {
        let mut parser = Parser::new(format!("{name} {body}").into(), 1);
        parser.extglob = true;
        if let Ok(Some(list)) = parser.next_line()
            && let Some(Form::Function(_, function)) = only_command(&list).map(|it| &it.form)
        {
            let defined =
                crate::state::Defined { function: function.clone(), file: None, exported: true };
            Rc::make_mut(&mut self.state.functions).insert(name.to_owned(), defined);
        }
    }
}
