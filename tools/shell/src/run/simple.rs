//! A simple command: its assignments, and the function, built-in command or program that it names.

use std::rc::Rc;

use bstr::ByteSlice;

use super::{Flow, Shell, Stop};
use crate::builtins::{self, Array};
use crate::state::{Call, Defined, Shadowed, Switch, Text};
use crate::syntax::{Argument, Assigned, Assignment, DECLARING, Redirect, Simple};
use crate::text::{Bytes, Quotes, quote};

impl Shell {
    pub(super) fn run_simple(&mut self, simple: &Simple, redirects: &[Redirect]) -> Flow {
        self.substituted = None;
        let (args, arrays) = self.expand_arguments(&simple.arguments)?;
        let Some(last) = args.last() else {
            simple.assignments.iter().try_for_each(|assignment| self.run_assignment(assignment))?;
            self.state.special.last_argument = Rc::default();
            return self.redirected(redirects, |shell| Ok(shell.substituted.unwrap_or(0)));
        };
        let mut own = self.own_variables(&simple.assignments)?;
        self.trace(|| {
            args.iter().map(|arg| quote(arg, Quotes::IfNeeded)).collect::<Vec<_>>().join(" ")
        })?;
        let flow = if args == [b"exec"] {
            self.redirect_for_good(redirects)
        } else {
            self.redirected(redirects, |shell| {
                shell.state.variables.swap(&mut own);
                let flow = shell.dispatch(&args, &arrays);
                shell.state.variables.swap(&mut own);
                flow
            })
        };
        self.state.special.last_argument = Rc::new(last.clone());
        flow
    }

    /// An array that `declare` is to assign leaves only its name among the arguments.
    fn expand_arguments<'a>(&mut self, all: &'a [Argument]) -> Flow<(Vec<Bytes>, Vec<Array<'a>>)> {
        let (mut args, mut arrays) = (Vec::with_capacity(all.len()), Vec::new());
        for argument in all {
            let Assignment { name, subscript, appends, value } = match argument {
                Argument::Word(word) => {
                    self.expand_into(word, &mut args)?;
                    continue;
                }
                Argument::Assignment(assignment) => assignment,
            };
            let mut arg = Bytes::from(&name[..]);
            if let Some(subscript) = subscript {
                let subscript = quote(&self.expand_text(subscript)?, Quotes::Single);
                arg.extend(format!("[{subscript}]").bytes());
            }
            match value {
                Assigned::Array(elements) => {
                    arrays.push(Array { name, appends: *appends, elements });
                }
                Assigned::Word(word) => {
                    arg.extend(if *appends { "+=" } else { "=" }.bytes());
                    arg.extend(self.expand_assigned(word)?);
                }
            }
            args.push(arg);
        }
        Ok((args, arrays))
    }

    /// The variables that are to hold for this command alone. Each sees those before it.
    fn own_variables(&mut self, assignments: &[Assignment]) -> Flow<Shadowed> {
        let mut own = Shadowed::new();
        let assigned = assignments.iter().try_for_each(|assignment| {
            if matches!(
                assignment,
                Assignment { subscript: Some(_), .. }
                    | Assignment { value: Assigned::Array(_), .. }
            ) {
                return Err(self.refuse("an array that is assigned for one command"));
            }
            let name = &self.place(&assignment.name, None)?.name;
            if own.iter().all(|(other, _)| other != name) {
                own.push((name.clone(), self.state.variables.get(name).cloned()));
            }
            self.run_assignment(assignment)?;
            self.state.variables.entry(name).attributes.set(b'x', true);
            Ok(())
        });
        self.state.variables.swap(&mut own);
        assigned.map(|()| own)
    }

    fn dispatch(&mut self, args: &[Bytes], arrays: &[Array]) -> Flow {
        let name = args[0].to_str().unwrap_or_default();
        match (self.state.functions.get(name), DECLARING.iter().find(|it| **it == name)) {
            (Some(defined), _) => self.call(defined.clone(), args),
            (None, Some(name)) => {
                builtins::run_as(self, name, |shell| builtins::declare(shell, &args[1..], arrays))
            }
            (None, None) => self.run_builtin_or_program(args),
        }
    }

    pub fn run_builtin_or_program(&mut self, args: &[Bytes]) -> Flow {
        match args.first().map(|name| builtins::find(name)) {
            Some(Some((name, run))) => builtins::run_as(self, name, |shell| run(shell, &args[1..])),
            Some(None) => self.run_program(args),
            None => Ok(0),
        }
    }

    fn call(&mut self, Defined { function, file, .. }: Defined, args: &[Bytes]) -> Flow {
        let state = &mut self.state;
        let (positional, loops) = (state.positional.clone(), std::mem::take(&mut state.loops));
        state.set_positional(&args[1..]);
        state.variables.enter_function();
        // A function does not inherit these traps, unless a switch says so.
        let traps =
            [("ERR", Switch::ErrTrace), ("RETURN", Switch::FuncTrace)].map(|(signal, switch)| {
                if state.is_on(switch) { None } else { state.traps.remove_entry(signal) }
            });
        let file = file.unwrap_or_else(|| Rc::new(b"environment".into()));
        let flow = self.framed(&args[0], file, |shell| Ok(shell.run_command(&function.body)?.0));
        let state = &mut self.state;
        if let Some(saved) =
            state.variables.is_local("-").then(|| state.variables.get("-")).flatten()
        {
            builtins::restore_switches(&mut state.switches, saved);
        }
        for (signal, trap) in traps.into_iter().flatten() {
            state.traps.entry(signal).or_insert(trap);
        }
        state.variables.leave_function();
        (state.positional, state.loops) = (positional, loops);
        flow
    }

    /// Runs a function's body or a sourced file: what `return` leaves.
    pub(super) fn framed(
        &mut self,
        name: &[u8],
        file: Text,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (file, line) = (self.state.file.replace(file), self.state.line);
        self.state.calls.push(Call { name: Rc::new(name.into()), file: file.clone(), line });
        let flow = match self.deeper(body) {
            Ok(status) | Err(Stop::Return(status)) => self.run_trap("RETURN").map(|()| status),
            other => other,
        };
        self.state.calls.pop();
        (self.state.file, self.state.line) = (file, line);
        flow
    }

    /// Shows a command under `set -x`.
    pub fn trace(&mut self, command: impl FnOnce() -> String) -> Flow<()> {
        if !self.state.is_on(Switch::Trace) {
            return Ok(());
        }
        let prompt = self.state.variable("PS4").unwrap_or_default();
        self.state.switches.set(Switch::Trace, false);
        let prompt = self.expand_document(prompt.get(None).map_or(&[], |text| text));
        self.state.switches.set(Switch::Trace, true);
        self.print_error(format_args!("{}{}", prompt?.as_bstr(), command()));
        Ok(())
    }
}
