//! The calculator of `$((…))`: C's operators on 64-bit integers that wrap.

use bstr::ByteSlice;

use crate::run::{Flow, Place, Shell, Stop, split_subscript};
use crate::state::Switch;
use crate::text::decimal;

/// Each before any that it starts with. A higher number binds more tightly.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2), ("|", 3), ("^", 4), ("&", 5), ("==", 6), ("!=", 6), ("<<", 8), (">>", 8),
    ("<=", 7), (">=", 7), ("<", 7), (">", 7), ("+", 9), ("-", 9), ("**", 11), ("*", 10), ("/", 10),
    ("%", 10),
];
/// Parentheses, operators and variables that hold expressions, inside one another.
const MAX_NESTING: u32 = 1024;

/// A variable's name and subscript, as they were written.
type Named<'a> = (&'a str, Option<&'a [u8]>);

struct Calculator<'a> {
    shell: &'a mut Shell,
    whole: &'a [u8],
    rest: &'a [u8],
    /// In the operand that `&&`, `||` or `?:` passes over: it is read, and nothing is done.
    is_skipping: bool,
    depth: u32,
}

impl Shell {
    pub fn calculate(&mut self, text: &[u8]) -> Flow<i64> {
        calculate(self, text, 0)
    }
}

fn calculate(shell: &mut Shell, text: &[u8], depth: u32) -> Flow<i64> {
    let mut calculator =
        Calculator { shell, whole: text, rest: text.trim_ascii(), is_skipping: false, depth };
    let value = if calculator.rest.is_empty() { 0 } else { calculator.sequence()? };
    if calculator.rest.is_empty() {
        Ok(value)
    } else {
        Err(calculator.error("syntax error in expression"))
    }
}

impl<'a> Calculator<'a> {
    fn error(&self, message: &str) -> Stop {
        let (whole, rest) = (self.whole.trim_ascii().as_bstr(), self.rest.as_bstr());
        self.shell.fail(1, format_args!("{whole}: {message} (error token is \"{rest}\")"))
    }

    fn skip(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_ascii_start();
    }

    fn eat(&mut self, operator: &str) -> bool {
        let found = self.rest.starts_with(operator.as_bytes());
        self.skip(if found { operator.len() } else { 0 });
        found
    }

    /// Reads something further in, and only reads it unless it is `wanted`.
    fn inner(&mut self, wanted: bool, read: impl FnOnce(&mut Self) -> Flow<i64>) -> Flow<i64> {
        if self.depth == MAX_NESTING {
            return Err(self.error("expression recursion level exceeded"));
        }
        let outer = (self.is_skipping, self.depth);
        (self.is_skipping, self.depth) = (outer.0 || !wanted, outer.1 + 1);
        let value = read(self);
        (self.is_skipping, self.depth) = outer;
        value
    }

    fn sequence(&mut self) -> Flow<i64> {
        loop {
            let value = self.assignment()?;
            if !self.eat(",") {
                return Ok(value);
            }
        }
    }

    fn assignment(&mut self) -> Flow<i64> {
        let start = self.rest;
        let Some((named, operator)) = self.name().zip(self.assigning_operator()) else {
            self.rest = start;
            return self.choice();
        };
        let place = self.place(named)?;
        let old = if operator.is_empty() { 0 } else { self.read(place.as_ref())? };
        let value = self.inner(true, Self::assignment)?;
        let value = if operator.is_empty() { value } else { self.apply(operator, old, value)? };
        self.write(place, value)
    }

    /// Takes `=`, `+=` or the like, and gives what stands before the `=`.
    fn assigning_operator(&mut self) -> Option<&'static str> {
        let operators = ["", "+", "-", "*", "/", "%", "<<", ">>", "&", "^", "|"];
        let follows = |it: &&str| {
            self.rest.strip_prefix(it.as_bytes()).is_some_and(|it| it.starts_with(b"="))
        };
        let operator =
            operators.into_iter().find(follows).filter(|_| !self.rest.starts_with(b"=="))?;
        self.skip(operator.len() + 1);
        Some(operator)
    }

    fn choice(&mut self) -> Flow<i64> {
        let condition = self.binary(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.inner(condition != 0, Self::sequence)?;
        if !self.eat(":") {
            return Err(self.error("`:' expected for conditional expression"));
        }
        let otherwise = self.inner(condition == 0, Self::choice)?;
        Ok(if condition != 0 { then } else { otherwise })
    }

    fn binary(&mut self, loosest: u8) -> Flow<i64> {
        let mut left = self.unary()?;
        while !self.rest.is_empty()
            && let Some(&(operator, binding)) =
                OPERATORS.iter().find(|it| self.rest.starts_with(it.0.as_bytes()))
            && binding >= loosest
        {
            self.skip(operator.len());
            let wanted = !matches!((operator, left != 0), ("&&", false) | ("||", true));
            let right = self.inner(wanted, |it| it.binary(binding + u8::from(operator != "**")))?;
            left = self.apply(operator, left, right)?;
        }
        Ok(left)
    }

    fn apply(&self, operator: &str, left: i64, right: i64) -> Flow<i64> {
        Ok(match operator {
            _ if self.is_skipping => 0,
            "/" | "%" if right == 0 => return Err(self.error("division by 0")),
            "**" if right < 0 => return Err(self.error("exponent less than 0")),
            "||" => (left != 0 || right != 0).into(),
            "&&" => (left != 0 && right != 0).into(),
            "|" => left | right,
            "^" => left ^ right,
            "&" => left & right,
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<=" => (left <= right).into(),
            ">=" => (left >= right).into(),
            "<" => (left < right).into(),
            ">" => (left > right).into(),
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            _ => left.wrapping_pow(right.try_into().unwrap_or(u32::MAX)),
        })
    }

    fn step(&mut self) -> Option<i64> {
        [("++", 1), ("--", -1)].into_iter().find(|(sign, _)| self.eat(sign)).map(|(_, step)| step)
    }

    fn unary(&mut self) -> Flow<i64> {
        let start = self.rest;
        let before = self.step();
        if let Some(named) = self.name() {
            let place = self.place(named)?;
            let old = self.read(place.as_ref())?;
            let Some(step) = before.or_else(|| self.step()) else { return Ok(old) };
            let new = self.write(place, old.wrapping_add(step))?;
            return Ok(if before.is_some() { new } else { old });
        }
        self.rest = start;
        let change: fn(i64) -> i64 = match self.rest.first() {
            Some(b'0'..=b'9') => return self.number(),
            Some(b'(') => return self.parenthesised(),
            Some(b'+') => |value| value,
            Some(b'-') => i64::wrapping_neg,
            Some(b'!') => |value| (value == 0).into(),
            Some(b'~') => |value| !value,
            _ => return Err(self.error("syntax error: operand expected")),
        };
        self.skip(1);
        self.inner(true, Self::unary).map(change)
    }

    fn parenthesised(&mut self) -> Flow<i64> {
        self.skip(1);
        let value = self.inner(true, Self::sequence)?;
        if self.eat(")") { Ok(value) } else { Err(self.error("missing `)'")) }
    }

    fn number(&mut self) -> Flow<i64> {
        let length = self
            .rest
            .iter()
            .take_while(|it| it.is_ascii_alphanumeric() || b"#@_".contains(it))
            .count();
        let (base, digits) = match &self.rest[..length] {
            written if let Some((base, digits)) = written.split_once_str("#") => {
                let base = crate::text::integer(base)
                    .filter(|it| (2..=64).contains(it) && !digits.is_empty());
                (base.ok_or_else(|| self.error("invalid arithmetic base or constant"))?, digits)
            }
            [b'0', b'x' | b'X', digits @ ..] => (16, digits),
            [b'0', digits @ ..] => (8, digits),
            digits => (10, digits),
        };
        let value = digits.iter().try_fold(0_i64, |value, byte| {
            let digit = match byte {
                b'A'..=b'Z' if base > 36 => i64::from(byte - b'A') + 36,
                b'@' => 62,
                b'_' => 63,
                _ => char::from(*byte).to_digit(36)?.into(),
            };
            (digit < base).then(|| value.wrapping_mul(base).wrapping_add(digit))
        });
        let value = value.ok_or_else(|| self.error("value too great for base"))?;
        self.skip(length);
        Ok(value)
    }

    fn name(&mut self) -> Option<Named<'a>> {
        let (name, subscript, rest) = split_subscript(self.rest);
        (!name.is_empty()).then(|| {
            self.rest = rest.trim_ascii_start();
            (name, subscript)
        })
    }

    /// None while skipping.
    fn place(&mut self, (name, subscript): Named) -> Flow<Option<Place>> {
        if self.is_skipping {
            return Ok(None);
        }
        let subscript = subscript.map(|text| self.shell.expand_subscript(text)).transpose()?;
        self.shell.place(name, subscript).map(Some)
    }

    fn read(&mut self, place: Option<&Place>) -> Flow<i64> {
        let Some(place) = place else { return Ok(0) };
        match self.shell.get(place) {
            Some(text) => self.inner(true, |it| calculate(it.shell, &text, it.depth)),
            None if place.key.is_none() && self.shell.state.is_on(Switch::NoUnset) => {
                Err(self.shell.unbound(&place.name))
            }
            None => Ok(0),
        }
    }

    fn write(&mut self, place: Option<Place>, value: i64) -> Flow<i64> {
        place
            .map_or(Ok(()), |place| self.shell.assign(place, decimal(value), false))
            .map(|()| value)
    }
}
