//! The grammar of `[[ … ]]`.

use super::parser::{Parser, Result, ends_word};
use super::words::Quoting;
use super::{Condition, Word, literal};

/// The letter of an operator such as `-f`.
pub fn is_unary_test(word: &[u8]) -> Option<u8> {
    match word {
        [b'-', letter] if b"abcdefghknoprstuvwxzGLNORS".contains(letter) => Some(*letter),
        _ => None,
    }
}

pub fn is_binary_test(word: &[u8]) -> bool {
    let mut operators = "= == != < > -eq -ne -lt -le -gt -ge -nt -ot -ef".split(' ');
    operators.any(|operator| operator.as_bytes() == word)
}

impl Parser {
    pub(super) fn double_brackets(&mut self) -> Result<Condition> {
        let extglob = std::mem::replace(&mut self.extglob, true);
        let condition = self.alternatives();
        self.extglob = extglob;
        let condition = condition?;
        self.expect_keyword("]]")?;
        Ok(condition)
    }

    fn alternatives(&mut self) -> Result<Condition> {
        let all = |parser: &mut Self| parser.joined("&&", Self::condition).map(Condition::All);
        self.joined("||", all).map(Condition::Any)
    }

    fn joined(
        &mut self,
        operator: &str,
        read: fn(&mut Self) -> Result<Condition>,
    ) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        while conditions.is_empty() || self.eat(operator) {
            conditions.push(self.nested(read)?);
            self.skip_lines()?;
        }
        Ok(conditions)
    }

    fn condition(&mut self) -> Result<Condition> {
        self.skip_lines()?;
        if self.eat_keyword("!") {
            return Ok(Condition::Not(Box::new(self.nested(Self::condition)?)));
        }
        if self.eat("(") {
            let inner = self.alternatives()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let left = self.operand()?;
        if let Some(letter) = literal(&left).and_then(is_unary_test) {
            return Ok(Condition::Unary(letter, self.operand()?));
        }
        self.skip_blanks();
        let length = match self.peek_word() {
            b"" if matches!(self.peek(), Some(b'<' | b'>')) => 1,
            word if word == b"=~" || is_binary_test(word) => word.len(),
            _ => return Ok(Condition::Unary(b'n', left)),
        };
        let operator = self.take(length).to_vec();
        let right = if operator == b"=~" { self.regex()? } else { self.operand()? };
        Ok(Condition::Binary(left, operator, right))
    }

    fn operand(&mut self) -> Result<Word> {
        self.skip_blanks();
        if self.peek_word() == b"]]" { Err(self.unexpected()) } else { self.word() }
    }

    /// A word in which `|` and parentheses are plain, and so is anything between parentheses.
    fn regex(&mut self) -> Result<Word> {
        self.skip_blanks();
        let mut depth = 0;
        let regex = self.parts(Quoting::None, &mut |byte| {
            let is_end = depth == 0 && ends_word(byte) && !b"(|".contains(&byte);
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            is_end
        })?;
        if regex.is_empty() { Err(self.unexpected()) } else { Ok(regex) }
    }
}
