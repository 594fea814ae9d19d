//! `bc` as a calculator: expressions, variables, `scale` and `sqrt`. It refuses programs.

use std::collections::HashMap;
use std::io::Write;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use crate::job::{self, Job, Outcome, Stop, Utility};

/// Characters of a number on one line, before a backslash.
const LINE: usize = 68;
/// Binary operators, loosest first. A longer one comes before its prefix.
const LEVELS: &[&[&str]] =
    &[&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
/// Names that mean more than a variable to the real one.
const RESERVED: &[&str] = &["ibase", "obase", "last", "halt", "break", "continue", "return"];

/// Works out decimal arithmetic to any precision.
#[derive(clap::Parser)]
pub struct Bc {
    /// Start with scale=20. The library's functions are not here.
    #[arg(short = 'l', long)]
    mathlib: bool,
    /// There is never a banner.
    #[arg(short = 'q', long = "quiet")]
    _quiet: bool,
}

impl Utility for Bc {
    fn run(self, job: &mut Job) -> Outcome {
        let text = job::utf8(job.read("-").unwrap_or_default())?;
        let scale = ("scale", BigDecimal::from(if self.mathlib { 20 } else { 0 }));
        let mut calculator = Calculator { rest: "", variables: HashMap::from([scale]) };
        let statements = text.split(['\n', ';']).map(str::trim).filter(|it| !it.is_empty());
        for statement in statements.take_while(|statement| *statement != "quit") {
            if let Some(value) = calculator.statement(statement)? {
                let digits = written(&value);
                let lines: Vec<_> = digits.as_bytes().chunks(LINE).collect();
                job.out.write_all(&lines.join(&b"\\\n"[..]))?;
                writeln!(job.out)?;
            }
        }
        Ok(())
    }
}

/// With no zero before the point.
fn written(value: &BigDecimal) -> String {
    if value.is_zero() {
        return "0".to_owned();
    }
    let sign = if value.is_negative() { "-" } else { "" };
    format!("{sign}{}", value.abs().to_plain_string().trim_start_matches('0'))
}

fn cut(value: &BigDecimal, scale: i64) -> BigDecimal {
    value.with_scale_round(scale, RoundingMode::Down)
}

/// The digits of `value`, with the point moved `places` to the right.
fn shifted(value: &BigDecimal, places: i64) -> BigInt {
    cut(value, places).into_bigint_and_scale().0
}

struct Calculator<'a> {
    rest: &'a str,
    variables: HashMap<&'a str, BigDecimal>,
}

impl<'a> Calculator<'a> {
    /// The value to print, unless the statement is an assignment.
    fn statement(&mut self, statement: &'a str) -> Outcome<Option<BigDecimal>> {
        self.rest = statement;
        let name = self.take_while(|c| c.is_ascii_lowercase() || c == '_');
        let assigns = !name.is_empty() && !self.eat("==") && self.eat("=");
        if !assigns {
            self.rest = statement;
        }
        let value = self.binary(0)?;
        let steps = statement.contains("++") || statement.contains("--");
        if !self.rest.is_empty() || RESERVED.contains(&name) || steps {
            self.rest = statement;
            return Err(self.puzzled());
        }
        if !assigns {
            return Ok(Some(value));
        }
        self.variables.insert(name, value);
        Ok(None)
    }

    fn binary(&mut self, level: usize) -> Outcome<BigDecimal> {
        let Some(operators) = LEVELS.get(level) else { return self.power() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1)?;
            left = self.apply(operator, &left, &right)?;
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, a: &BigDecimal, b: &BigDecimal) -> Outcome<BigDecimal> {
        let (scale_a, scale_b) = (a.fractional_digit_count(), b.fractional_digit_count());
        let widest = scale_a.max(scale_b);
        let holds = match operator {
            "+" => return Ok(cut(&(a + b), widest)),
            "-" => return Ok(cut(&(a - b), widest)),
            "*" => return Ok(cut(&(a * b), (scale_a + scale_b).min(widest.max(self.scale())))),
            "/" => return self.divide(a, b),
            "%" => {
                let remainder = a - self.divide(a, b)? * b;
                return Ok(cut(&remainder, scale_a.max(self.scale() + scale_b)));
            }
            "||" => !a.is_zero() || !b.is_zero(),
            "&&" => !a.is_zero() && !b.is_zero(),
            "<=" => a <= b,
            ">=" => a >= b,
            "<" => a < b,
            ">" => a > b,
            "==" => a == b,
            _ => a != b,
        };
        Ok(u8::from(holds).into())
    }

    fn divide(&self, a: &BigDecimal, b: &BigDecimal) -> Outcome<BigDecimal> {
        if b.is_zero() {
            return Err(Stop::Failed("divide by zero".to_owned()));
        }
        let places = b.fractional_digit_count();
        Ok(BigDecimal::new(shifted(a, places + self.scale()) / shifted(b, places), self.scale()))
    }

    fn power(&mut self) -> Outcome<BigDecimal> {
        let base = self.operand()?;
        if !self.eat("^") {
            return Ok(base);
        }
        let exponent =
            Some(self.power()?).filter(BigDecimal::is_integer).and_then(|it| it.to_i32());
        let exponent = exponent.ok_or_else(|| Stop::Failed("the exponent is not whole".into()))?;
        let (digits, scale) = base.into_bigint_and_scale();
        let times = exponent.unsigned_abs();
        let exact = BigDecimal::new(digits.pow(times), scale * i64::from(times));
        if exponent < 0 {
            return self.divide(&1.into(), &exact);
        }
        Ok(cut(&exact, exact.fractional_digit_count().min(scale.max(self.scale()))))
    }

    fn operand(&mut self) -> Outcome<BigDecimal> {
        if self.eat("-") {
            return Ok(-self.operand()?);
        }
        if self.eat("(") {
            let value = self.binary(0)?;
            return if self.eat(")") { Ok(value) } else { Err(self.puzzled()) };
        }
        match self.take_while(|c| c.is_ascii_lowercase() || c == '_') {
            "" => self.take_while(|c| c.is_ascii_digit() || c == '.').parse().ok(),
            "sqrt" => Some(self.operand()?).filter(|it| !it.is_negative()).map(|value| {
                let scale = value.fractional_digit_count().max(self.scale());
                // The real one gives these two as they are.
                let plain = value.is_zero() || value == 1;
                if plain {
                    cut(&value, 0)
                } else {
                    BigDecimal::new(shifted(&value, scale * 2).sqrt(), scale)
                }
            }),
            name if RESERVED.contains(&name) => None,
            name => Some(self.variables.get(name).cloned().unwrap_or_default()),
        }
        .ok_or_else(|| self.puzzled())
    }

    fn scale(&self) -> i64 {
        self.variables["scale"].to_i64().unwrap_or(0).max(0)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        taken
    }

    fn puzzled(&self) -> Stop {
        Stop::Unsupported(format!(
            "cannot work out `{}`; only arithmetic, variables and sqrt are here, but awk has more",
            self.rest
        ))
    }
}
