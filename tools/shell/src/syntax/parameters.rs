//! The grammar of `$name` and `${…}`.

use bstr::ByteSlice;

use super::parser::{Parser, Result};
use super::words::Quoting;
use super::{Operation, Parameter, Part, Subscript, Word, literal, name_length};

/// The parameters whose name is one sign.
const SIGNS: &[u8] = b"@*#?-$!";

/// The length of the parameter's name that `text` starts with.
fn parameter_length(text: &[u8], braced: bool) -> usize {
    match text.first() {
        Some(b'0'..=b'9') if braced => text.iter().take_while(|it| it.is_ascii_digit()).count(),
        Some(first) if first.is_ascii_digit() || SIGNS.contains(first) => 1,
        _ => name_length(text),
    }
}

impl Parser {
    /// At a `$`. None if it is only itself.
    pub(super) fn parameter(&mut self, quoting: Quoting) -> Result<Option<Part>> {
        let start = self.at;
        if self.eat("${") {
            let parameter = self.braced(quoting)?.filter(|_| self.looking_at("}"));
            if parameter.is_none() {
                self.operand_until(Quoting::None, b"}")?;
            }
            if !self.eat("}") {
                return Err(self.unclosed("}"));
            }
            let bad = || Part::Bad(self.text[start..self.at].into());
            return Ok(Some(parameter.map_or_else(bad, |it| Part::Parameter(Box::new(it)))));
        }
        let length = parameter_length(&self.rest()[1..], false);
        Ok((length > 0).then(|| {
            let name = self.take(1 + length)[1..].to_str_lossy().into_owned();
            Part::Parameter(Box::new(Parameter { braced: false, ..Parameter::named(name) }))
        }))
    }

    /// All of `text` as a parameter's name, with any subscript.
    pub fn whole_parameter(text: &[u8]) -> Option<Parameter> {
        let mut parser = Self::new(text.into(), 1);
        parser.reference().ok().flatten().filter(|_| parser.peek().is_none())
    }

    fn reference(&mut self) -> Result<Option<Parameter>> {
        let is_variable = name_length(self.rest()) > 0;
        let name = self.take(parameter_length(self.rest(), true)).to_str_lossy().into_owned();
        let subscript = if is_variable { self.subscript()? } else { None };
        let subscript = subscript.map(|word| match literal(&word) {
            Some(&[sign @ (b'@' | b'*')]) => Subscript::All(sign),
            _ => Subscript::At(word),
        });
        Ok((!name.is_empty()).then(|| Parameter { subscript, ..Parameter::named(name) }))
    }

    fn braced(&mut self, quoting: Quoting) -> Result<Option<Parameter>> {
        // In `${#}` and `${!-x}` the sign is the name.
        let prefix = match self.rest() {
            [_, sign, b'}', ..] if SIGNS.contains(sign) => self.eat_one_of(b"#!"),
            [_, next, ..] if super::is_in_name(*next) => self.eat_one_of(b"#!"),
            _ => None,
        };
        let Some(mut parameter) = self.reference()? else { return Ok(None) };
        let operation = match (prefix, &parameter.subscript, self.rest()) {
            (Some(b'#'), ..) => Some(Operation::Length),
            (Some(_), Some(Subscript::All(_)), [b'}', ..]) => Some(Operation::Keys),
            (Some(_), None, [b'@' | b'*', b'}', ..]) => Some(Operation::Names(self.take(1)[0])),
            _ => {
                parameter.indirect = prefix.is_some();
                self.operation(quoting)?
            }
        };
        Ok(operation.map(|operation| Parameter { operation, ..parameter }))
    }

    fn operation(&mut self, quoting: Quoting) -> Result<Option<Operation>> {
        let colon = self.eat(":");
        if let Some(sign) = self.eat_one_of(b"-=?+") {
            let inner = if quoting.is_bare() { quoting } else { Quoting::QuotedOperand };
            let word = self.operand_until(inner, b"}")?;
            return Ok(Some(Operation::Fallback { sign, colon, word }));
        }
        if colon {
            let offset = self.arithmetic_until(b":}")?;
            let length = self.eat(":").then(|| self.arithmetic_until(b"}")).transpose()?;
            let is_given = !offset.is_empty() || length.is_some();
            return Ok(is_given.then_some(Operation::Slice { offset, length }));
        }
        let Some(sign) = self.eat_one_of(b"#%/^,~@") else { return Ok(Some(Operation::None)) };
        if sign == b'@' {
            return Ok(self.eat_one_of(b"QEPAKakUuL").map(Operation::Transform));
        }
        let doubled = [sign];
        let second = self.eat_one_of(if sign == b'/' { b"/#%" } else { &doubled });
        // After `//`, a third slash is the pattern.
        let slash = (second == Some(b'/') && self.eat("/")).then(|| Part::Plain(b"/".into()));
        let mut pattern =
            self.operand_until(Quoting::None, if sign == b'/' { b"/}" } else { b"}" })?;
        pattern.splice(..0, slash);
        Ok(Some(match sign {
            b'#' | b'%' => {
                Operation::Trim { from_end: sign == b'%', longest: second.is_some(), pattern }
            }
            b'/' => {
                self.eat("/");
                let with = self.operand_until(Quoting::None, b"}")?;
                Operation::Replace { scope: second, pattern, with }
            }
            _ => Operation::Recase { sign, all: second.is_some(), pattern },
        }))
    }

    fn operand_until(&mut self, quoting: Quoting, ends: &[u8]) -> Result<Word> {
        // Where single quotes are plain text, they still hide a brace.
        let mut hidden = false;
        self.parts(quoting, &mut |byte| {
            hidden ^= byte == b'\'';
            !hidden && ends.contains(&byte)
        })
    }
}

impl Parameter {
    pub fn named(name: String) -> Self {
        Self { name, subscript: None, indirect: false, braced: true, operation: Operation::None }
    }
}
