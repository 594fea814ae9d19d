//! One command of any form.

use std::ops::ControlFlow;
use std::rc::Rc;

use super::{Flow, Shell, Stop, caught};
use crate::state::{Defined, Switch, Variable};
use crate::syntax::{AfterArm, Arm, Command, Form, List, Word};

impl Shell {
    /// Also gives whether it ran: it does not if a redirection fails.
    pub(super) fn run_command(&mut self, command: &Command) -> Flow<(u8, bool)> {
        self.state.line = command.line;
        if let (Some(source), None) = (&command.source, self.interrupted) {
            self.state.special.command = source.clone();
        }
        let (mut has_run, open) = (false, self.jobs.substitutions());
        let flow = match &command.form {
            Form::Simple(simple) => self.run_simple(simple, &command.redirects),
            form => self.redirected(&command.redirects, |shell| {
                has_run = true;
                shell.run_form(form)
            }),
        };
        self.close_substitutions(open, matches!(flow, Err(Stop::Replaced(_))));
        Ok((flow?, has_run))
    }

    fn run_form(&mut self, form: &Form) -> Flow {
        match form {
            Form::Simple(simple) => self.run_simple(simple, &[]),
            Form::Group(list) => self.run_list(list),
            Form::Subshell(list) => {
                let mut subshell = self.subshell(self.files.clone());
                subshell.state.loops = 0;
                Ok(subshell.run_to_end(|shell| shell.run_list(list)).wait())
            }
            Form::If { branches, otherwise } => {
                for (condition, body) in branches {
                    if self.holds(condition)? {
                        return self.run_list(body);
                    }
                }
                self.run_list(otherwise)
            }
            Form::While { wanted, condition, body } => {
                self.repeat(body, &mut |shell| Ok(shell.holds(condition)? == *wanted))
            }
            Form::For { name, words, body } => self.run_for(name, words.as_deref(), body),
            Form::Count { start, condition, step, body } => {
                self.run_count([start, condition, step], body)
            }
            Form::Case { subject, arms } => self.run_case(subject, arms),
            Form::Arithmetic(expression) => {
                let text = self.expand_arithmetic(expression)?;
                self.trace(|| format!("(({}))", bstr::BStr::new(&text)))?;
                caught(self.calculate(&text).map(|value| u8::from(value == 0)))
            }
            Form::Test(condition) => self.run_condition(condition),
            Form::Function(name, function) => {
                let exported = self.state.functions.get(name).is_some_and(|old| old.exported);
                let defined =
                    Defined { function: function.clone(), file: self.state.file.clone(), exported };
                Rc::make_mut(&mut self.state.functions).insert(name.clone(), defined);
                Ok(0)
            }
        }
    }

    fn holds(&mut self, condition: &List) -> Flow<bool> {
        Ok(self.testing(true, |shell| shell.run_list(condition))? == 0)
    }

    /// Runs `body` for as long as `goes_on` holds.
    fn repeat(&mut self, body: &List, goes_on: &mut dyn FnMut(&mut Self) -> Flow<bool>) -> Flow {
        self.state.loops += 1;
        let mut status = 0;
        let flow = loop {
            let round = goes_on(self).and_then(|goes_on| match goes_on {
                true => self.run_list(body).map(ControlFlow::Continue),
                false => Ok(ControlFlow::Break(())),
            });
            match round {
                Ok(ControlFlow::Continue(last)) => status = last,
                Ok(ControlFlow::Break(())) => break Ok(status),
                Err(Stop::Continue(1)) => (status, self.state.status) = (0, 0),
                Err(Stop::Break(1)) => break Ok(0),
                Err(Stop::Continue(loops)) => break Err(Stop::Continue(loops - 1)),
                Err(Stop::Break(loops)) => break Err(Stop::Break(loops - 1)),
                Err(stop) => break Err(stop),
            }
        };
        self.state.loops -= 1;
        flow
    }

    fn run_for(&mut self, name: &str, words: Option<&[Word]>, body: &List) -> Flow {
        let mut values = Vec::new();
        match words {
            Some(words) => words.iter().try_for_each(|word| self.expand_into(word, &mut values))?,
            None => values.extend(self.state.positional.iter().map(|value| value.to_vec())),
        }
        let mut values = values.into_iter();
        self.repeat(body, &mut |shell| {
            let Some(value) = values.next() else { return Ok(false) };
            // A reference comes to name each word in turn.
            if shell.state.variables.get(name).is_some_and(|it| it.attributes.has(b'n')) {
                *shell.state.variables.entry(name) = Variable::text(value).with(b'n');
                return Ok(true);
            }
            shell.set(name, value).map(|()| true)
        })
    }

    fn run_count(&mut self, [start, condition, step]: [&Word; 3], body: &List) -> Flow {
        let mut before = start;
        self.repeat(body, &mut |shell| {
            shell.evaluate(std::mem::replace(&mut before, step))?;
            let condition = shell.expand_arithmetic(condition)?;
            Ok(condition.trim_ascii().is_empty() || shell.calculate(&condition)? != 0)
        })
    }

    fn run_case(&mut self, subject: &Word, arms: &[Arm]) -> Flow {
        let subject = self.expand_text(subject)?;
        let (mut status, mut falls_through) = (0, false);
        for Arm { patterns, body, then } in arms {
            let mut patterns = patterns.iter();
            while !falls_through && let Some(pattern) = patterns.next() {
                let syntax = self.state.pattern_syntax(Some(Switch::NoCaseMatch));
                falls_through = self.expand_pattern(pattern, syntax)?.matches(&subject);
            }
            if falls_through {
                status = self.run_list(body)?;
                match then {
                    AfterArm::Stop => break,
                    then => falls_through = *then == AfterArm::RunNext,
                }
            }
        }
        Ok(status)
    }
}
