//! Runs awk's statements and evaluates its expressions.
//!
//! The larger steps are never inlined, which keeps the frames of a deep recursion small.

use std::cmp::Ordering;
use std::rc::Rc;

use utility::{Result, bail};

use super::format;
use super::machine::{Flow, Jump, Location, Machine};
use super::syntax::*;
use super::value::{Bytes, Value};

impl Machine<'_> {
    pub fn run_all(&mut self, statements: &[Statement]) -> Flow {
        statements.iter().try_for_each(|statement| self.run(statement))
    }

    pub fn run(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Expr(expr) => drop(self.eval(expr)?),
            Statement::Print { formatted, arguments, to } => {
                self.print(*formatted, arguments, to)?
            }
            Statement::Block(statements) => self.run_all(statements)?,
            Statement::If(condition, then, otherwise) => match (self.test(condition)?, otherwise) {
                (true, _) => self.run(then)?,
                (false, Some(otherwise)) => self.run(otherwise)?,
                (false, None) => {}
            },
            Statement::Loop { test_first, condition, step, body } => {
                let test = |this: &mut Self| condition.as_ref().map_or(Ok(true), |c| this.test(c));
                let mut again = !test_first || test(self)?;
                while again && self.round(body)? {
                    step.as_ref().map(|step| self.eval(step)).transpose()?;
                    again = test(self)?;
                }
            }
            Statement::ForIn(variable, array, body) => {
                let (variable, array) = (self.locate(variable)?, self.array(array)?);
                for key in self.traversal(&array)? {
                    self.store(&variable, key)?;
                    if !self.round(body)? {
                        break;
                    }
                }
            }
            Statement::Switch(subject, cases) => self.switch(subject, cases)?,
            Statement::Delete(Place::Element(array, key)) => {
                let (array, key) = (self.array(array)?, self.key(key)?);
                array.borrow_mut().swap_remove(&key);
            }
            Statement::Delete(array) => self.array(array)?.borrow_mut().clear(),
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
            Statement::Next => return Err(Jump::Next),
            Statement::NextFile => return Err(Jump::NextFile),
            Statement::Exit(status) => {
                if let Some(status) = status {
                    self.status = self.eval(status)?.number() as i64 as u8;
                }
                return Err(Jump::Exit);
            }
            Statement::Return(None) => return Err(Jump::Return(Value::Unset)),
            Statement::Return(Some(value)) => return Err(Jump::Return(self.scalar(value)?)),
        }
        Ok(())
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    fn round(&mut self, body: &Statement) -> Flow<bool> {
        match self.run(body) {
            Ok(()) | Err(Jump::Continue) => Ok(true),
            Err(Jump::Break) => Ok(false),
            Err(jump) => Err(jump),
        }
    }

    #[inline(never)]
    fn switch(&mut self, subject: &Expr, cases: &[(Option<Expr>, Statement)]) -> Flow {
        let subject = self.eval(subject)?;
        let mut first = cases.iter().position(|(label, _)| label.is_none());
        for (index, (label, _)) in cases.iter().enumerate() {
            let chosen = match label {
                Some(regex @ Expr::Regex(_)) => {
                    self.regex(regex)?.is_match(&self.text(subject.clone())?)?
                }
                Some(label) => {
                    let label = self.eval(label)?;
                    self.compare(subject.clone(), label)? == Some(Ordering::Equal)
                }
                None => false,
            };
            if chosen {
                first = Some(index);
                break;
            }
        }
        match cases[first.unwrap_or(cases.len())..].iter().try_for_each(|(_, body)| self.run(body))
        {
            Err(Jump::Break) => Ok(()),
            flow => flow,
        }
    }

    #[inline(never)]
    fn print(
        &mut self,
        formatted: bool,
        arguments: &[Expr],
        to: &Option<(Redirect, Expr)>,
    ) -> Flow {
        let mut line = std::mem::take(&mut self.streams.spare);
        line.clear();
        if formatted {
            self.sprintf(&mut line, arguments)?;
        } else if arguments.is_empty() {
            line.extend(&*self.whole_record()?);
            line.extend(&*self.special(ORS)?);
        } else {
            for (count, argument) in (1..).zip(arguments) {
                line.extend(&*format::text(self.eval(argument)?, &self.globals[OFMT])?);
                line.extend(&*self.special(if count < arguments.len() { OFS } else { ORS })?);
            }
        }
        let to = match to {
            Some((redirect, name)) => Some((*redirect, self.eval_text(name)?)),
            None => None,
        };
        self.streams.write(to, &line)?;
        self.streams.spare = line;
        Ok(())
    }

    pub fn sprintf(&mut self, out: &mut Vec<u8>, arguments: &[Expr]) -> Flow {
        let format = self.eval_text(&arguments[0])?;
        let values =
            arguments[1..].iter().map(|expr| self.scalar(expr)).collect::<Flow<Vec<_>>>()?;
        Ok(format::printf(out, &format, &values, &self.globals[CONVFMT])?)
    }

    pub fn test(&mut self, expr: &Expr) -> Flow<bool> {
        match expr {
            Expr::Binary(operator, operands) => self.holds(*operator, operands),
            _ => Ok(self.scalar(expr)?.is_true()),
        }
    }

    pub fn eval_text(&mut self, expr: &Expr) -> Flow<Bytes> {
        let value = self.eval(expr)?;
        Ok(self.text(value)?)
    }

    pub fn eval_number(&mut self, expr: &Expr) -> Flow<f64> {
        match expr {
            Expr::Arithmetic(operator, operands) => Ok(calculate(
                *operator,
                self.eval_number(&operands[0])?,
                self.eval_number(&operands[1])?,
            )?),
            _ if let Some(number) = self.plain_number(expr) => Ok(number),
            _ => Ok(self.scalar(expr)?.number()),
        }
    }

    /// A number that can be read off without evaluating anything, as most operands in a loop can.
    fn plain_number(&mut self, expr: &Expr) -> Option<f64> {
        let value = match expr {
            Expr::Constant(value) => value,
            Expr::Place(Place::Variable(slot)) if *slot != Slot::Global(NF) => &*self.slot(*slot),
            _ => return None,
        };
        if let Value::Number(number) = value { Some(*number) } else { None }
    }

    fn scalar(&mut self, expr: &Expr) -> Flow<Value> {
        match self.eval(expr)? {
            Value::Array(_) => bail!("attempt to use an array in a scalar context"),
            value => Ok(value),
        }
    }

    pub fn eval(&mut self, expr: &Expr) -> Flow<Value> {
        Ok(match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Regex(_) => self.regex(expr)?.is_match(&self.whole_record()?)?.into(),
            Expr::Place(Place::Variable(slot)) if *slot != Slot::Global(NF) => {
                let variable = self.slot(*slot);
                if let Value::Unset = variable {
                    *variable = Value::Blank;
                }
                variable.clone()
            }
            Expr::Place(place) => {
                let location = self.locate(place)?;
                self.load(&location)?
            }
            Expr::Group(list) => match &list[..] {
                [inner] => self.eval(inner)?,
                _ => bail!("syntax error: a list in parentheses needs `in` after it"),
            },
            Expr::Assign(place, operator, value) => self.assign(place, *operator, value)?,
            Expr::PostIncrement(place, step) => {
                let location = self.locate(place)?;
                let old = self.load(&location)?.number();
                self.store(&location, Value::Number(old + step))?;
                Value::Number(old)
            }
            Expr::Conditional(parts) => {
                let branch = if self.test(&parts[0])? { 1 } else { 2 };
                self.eval(&parts[branch])?
            }
            Expr::Arithmetic(..) => Value::Number(self.eval_number(expr)?),
            Expr::Binary(operator, operands) => self.holds(*operator, operands)?.into(),
            Expr::Not(operand) => (!self.test(operand)?).into(),
            Expr::Concat(parts) => {
                let mut text = Vec::new();
                for part in parts {
                    text.extend(&*self.eval_text(part)?);
                }
                text.into()
            }
            Expr::In(key, array) => {
                let key = self.key(key)?;
                self.array(array)?.borrow().contains_key(&key).into()
            }
            Expr::Call(function, arguments) => self.call(*function, arguments)?,
            Expr::Builtin(builtin, arguments) => self.builtin(*builtin, arguments)?,
            Expr::Getline(source, target) => self.getline(source, target.as_ref())?,
        })
    }

    /// Evaluates what may be an array, or be about to become one.
    pub fn peek(&mut self, expr: &Expr) -> Flow<Value> {
        let Expr::Place(place) = expr else { return self.eval(expr) };
        let location = self.locate(place)?;
        Ok(self.load(&location)?)
    }

    fn assign(&mut self, place: &Place, operator: Option<Arithmetic>, expr: &Expr) -> Flow<Value> {
        if let (Expr::Concat(parts), None) = (expr, operator) {
            return self.append(place, parts);
        }
        let mut value = self.scalar(expr)?;
        let location = self.locate(place)?;
        if let Some(operator) = operator {
            value =
                Value::Number(calculate(operator, self.load(&location)?.number(), value.number())?);
        }
        self.store(&location, value.clone())?;
        Ok(value)
    }

    /// Lets go of the old value before joining, so that `s = s x` grows in place, in linear time.
    #[inline(never)]
    fn append(&mut self, place: &Place, parts: &[Expr]) -> Flow<Value> {
        let mut text = self.eval_text(&parts[0])?;
        let rest = parts[1..].iter().map(|part| self.eval_text(part)).collect::<Flow<Vec<_>>>()?;
        let location = self.locate(place)?;
        if !matches!(location, Location::Field(_)) {
            self.store(&location, Value::Unset)?;
        }
        rest.iter().for_each(|part| Rc::make_mut(&mut text).extend(&**part));
        self.store(&location, Value::Text(text.clone()))?;
        Ok(Value::Text(text))
    }

    fn holds(&mut self, operator: Operator, [left, right]: &[Expr; 2]) -> Flow<bool> {
        Ok(match operator {
            Operator::And => self.test(left)? && self.test(right)?,
            Operator::Or => self.test(left)? || self.test(right)?,
            Operator::Matches => {
                let text = self.eval_text(left)?;
                self.regex(right)?.is_match(&text)?
            }
            Operator::Compare(test) => {
                let order = match (self.plain_number(left), self.plain_number(right)) {
                    (Some(left), Some(right)) => left.partial_cmp(&right),
                    _ => {
                        let (left, right) = (self.eval(left)?, self.eval(right)?);
                        self.compare(left, right)?
                    }
                };
                // Of the comparisons, only `!=` holds for a NaN.
                order.map_or_else(|| test(Ordering::Less) && test(Ordering::Greater), test)
            }
        })
    }

    fn compare(&self, left: Value, right: Value) -> Result<Option<Ordering>> {
        if let Some(right) = right.numeric()
            && let Some(left) = left.numeric()
        {
            return Ok(left.partial_cmp(&right));
        }
        Ok(Some(self.folded(self.text(left)?).cmp(&self.folded(self.text(right)?))))
    }

    fn call(&mut self, function: usize, arguments: &[Expr]) -> Flow<Value> {
        let Function { name, parameters, body } = &self.program.functions[function];
        let Some(body) = body else { bail!("function `{name}` not defined") };
        let values = arguments.iter().map(|expr| self.peek(expr)).collect::<Flow<Vec<_>>>()?;
        let frame = self.stack.len();
        self.stack.extend(values);
        self.stack.resize(frame + parameters, Value::Unset);
        let outer = std::mem::replace(&mut self.frame, frame);
        let flow = self.run(body);
        self.frame = outer;
        // An unset argument that the function used as an array is one for the caller too.
        for (argument, local) in arguments.iter().zip(self.stack.split_off(frame)) {
            if let (Expr::Place(place), Value::Array(_)) = (argument, &local) {
                let location = self.locate(place)?;
                if let Value::Unset = self.load(&location)? {
                    self.store(&location, local)?;
                }
            }
        }
        match flow {
            Ok(()) => Ok(Value::Unset),
            Err(Jump::Return(value)) => Ok(value),
            Err(jump) => Err(jump),
        }
    }
}

fn calculate(operator: Arithmetic, left: f64, right: f64) -> Result<f64> {
    Ok(match operator {
        Arithmetic::Divide | Arithmetic::Remainder if right == 0.0 => {
            bail!("division by zero attempted")
        }
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        // WebAssembly has no instruction for the remainder of floats.
        Arithmetic::Remainder if [left, right].iter().all(|&n| n as u32 as f64 == n) => {
            (left as u32 % right as u32).into()
        }
        Arithmetic::Remainder => left % right,
        Arithmetic::Power => left.powf(right),
    })
}
