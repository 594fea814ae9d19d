//! Parses awk's expressions, from the loosest operator to the tightest.

use std::cmp::Ordering;

use utility::{Result, bail};

use super::lexer::Token;
use super::parser::Parser;
use super::syntax::{Arithmetic, Builtin, Expr, Operator, Place, Source};
use super::value::Value;

fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
    Expr::Binary(operator, [left, right].into())
}

fn number(value: f64) -> Expr {
    Expr::Constant(Value::Number(value))
}

fn arithmetic(symbol: &str) -> Option<Arithmetic> {
    Some(match symbol {
        "+" => Arithmetic::Add,
        "-" => Arithmetic::Subtract,
        "*" => Arithmetic::Multiply,
        "/" => Arithmetic::Divide,
        "%" => Arithmetic::Remainder,
        "^" | "**" => Arithmetic::Power,
        _ => return None,
    })
}

impl Parser {
    pub fn expressions(&mut self) -> Result<Vec<Expr>> {
        let mut list = vec![self.expression()?];
        while self.comma() {
            list.push(self.expression()?);
        }
        Ok(list)
    }

    /// A list up to `close`. Inside brackets, `>` compares even in a `print`.
    fn enclosed(&mut self, close: &str) -> Result<Vec<Expr>> {
        let printing = std::mem::take(&mut self.printing);
        let list = self.expressions()?;
        self.printing = printing;
        self.expect(close)?;
        Ok(list)
    }

    pub fn expression(&mut self) -> Result<Expr> {
        let condition = self.logical("||")?;
        if !self.eat("?") {
            return Ok(condition);
        }
        self.skip_newlines();
        let then = self.expression()?;
        self.expect(":")?;
        self.skip_newlines();
        Ok(Expr::Conditional([condition, then, self.expression()?].into()))
    }

    fn logical(&mut self, symbol: &str) -> Result<Expr> {
        let or = symbol == "||";
        let operand = |parser: &mut Self| if or { parser.logical("&&") } else { parser.member() };
        let mut left = operand(self)?;
        while self.eat(symbol) {
            self.skip_newlines();
            left = binary(if or { Operator::Or } else { Operator::And }, left, operand(self)?);
        }
        Ok(left)
    }

    fn member(&mut self) -> Result<Expr> {
        let mut left = self.matching()?;
        while self.eat("in") {
            let key = if let Expr::Group(list) = left { list } else { vec![left] };
            left = Expr::In(key, self.named_place()?);
            left = self.compared(left)?;
        }
        Ok(left)
    }

    fn matching(&mut self) -> Result<Expr> {
        let mut left = self.comparison()?;
        while let symbol @ ("~" | "!~") = self.symbol() {
            self.at += 1;
            left = binary(Operator::Matches, left, self.comparison()?);
            if symbol == "!~" {
                left = Expr::Not(left.into());
            }
        }
        Ok(left)
    }

    fn comparison(&mut self) -> Result<Expr> {
        let mut left = self.concatenation()?;
        while self.symbol() == "|" && *self.ahead(1) == Token::Symbol("getline") {
            self.at += 2;
            left = Expr::Getline(Source::Command(left.into()), self.getline_target()?);
        }
        self.compared(left)
    }

    fn compared(&mut self, left: Expr) -> Result<Expr> {
        let test = match self.symbol() {
            "<" => Ordering::is_lt,
            "<=" => Ordering::is_le,
            "==" => Ordering::is_eq,
            "!=" => Ordering::is_ne,
            ">=" => Ordering::is_ge,
            ">" if !self.printing => Ordering::is_gt,
            _ => return Ok(left),
        };
        self.at += 1;
        Ok(binary(Operator::Compare(test), left, self.concatenation()?))
    }

    pub fn concatenation(&mut self) -> Result<Expr> {
        let mut parts = vec![self.sum()?];
        while match self.peek() {
            Token::Symbol(symbol) => ["$", "(", "!", "++", "--"].contains(symbol),
            token => *token != Token::End,
        } {
            parts.push(self.sum()?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Concat(parts) })
    }

    fn sum(&mut self) -> Result<Expr> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/", "%"], Self::unary))
    }

    fn chain(&mut self, symbols: &[&str], operand: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let mut left = operand(self)?;
        while let Some(op) = arithmetic(self.symbol()).filter(|_| symbols.contains(&self.symbol()))
        {
            self.at += 1;
            let right = operand(self)?;
            // gawk finds this before it runs anything.
            if matches!(op, Arithmetic::Divide | Arithmetic::Remainder)
                && matches!(right, Expr::Constant(Value::Number(0.0)))
            {
                bail!("division by zero attempted");
            }
            left = Expr::Arithmetic(op, [left, right].into());
        }
        Ok(left)
    }

    pub fn unary(&mut self) -> Result<Expr> {
        self.prefixed(|parser| {
            let base = parser.postfix()?;
            Ok(if parser.eat("^") || parser.eat("**") {
                Expr::Arithmetic(Arithmetic::Power, [base, parser.unary()?].into())
            } else {
                base
            })
        })
    }

    fn prefixed(&mut self, operand: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if self.eat("!") {
            return Ok(Expr::Not(self.prefixed(operand)?.into()));
        }
        let Some(sign @ (Arithmetic::Add | Arithmetic::Subtract)) = arithmetic(self.symbol())
        else {
            return operand(self);
        };
        self.at += 1;
        Ok(match (sign, self.prefixed(operand)?) {
            (Arithmetic::Subtract, Expr::Constant(Value::Number(size))) => number(0.0 - size),
            (_, operand) => Expr::Arithmetic(sign, [number(0.0), operand].into()),
        })
    }

    /// Assignment is parsed here, hard against its target, since awk allows `a && b = c`.
    fn postfix(&mut self) -> Result<Expr> {
        let place = match self.primary()? {
            Expr::Place(place) => place,
            other => return Ok(other),
        };
        let operator = self.symbol().strip_suffix('=').and_then(arithmetic);
        Ok(if self.eat("++") {
            Expr::PostIncrement(place, 1.0)
        } else if self.eat("--") {
            Expr::PostIncrement(place, -1.0)
        } else if operator.is_some() || self.symbol() == "=" {
            self.at += 1;
            Expr::Assign(place, operator, self.expression()?.into())
        } else {
            Expr::Place(place)
        })
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek().clone();
        self.at += 1;
        Ok(match token {
            Token::Number(value) => number(value),
            Token::Text(text) => Expr::Constant(Value::from(text)),
            Token::Regex(source) => {
                self.program.regexes.push(source.into());
                Expr::Regex(self.program.regexes.len() - 1)
            }
            Token::Symbol("(") => Expr::Group(self.enclosed(")")?),
            Token::Symbol(symbol @ ("++" | "--")) => {
                Expr::Assign(self.place()?, arithmetic(&symbol[1..]), number(1.0).into())
            }
            Token::Symbol("getline") => {
                let target = self.getline_target()?;
                let file = self.eat("<").then(|| self.sum()).transpose()?;
                Expr::Getline(file.map_or(Source::Main, |file| Source::File(file.into())), target)
            }
            Token::Name(name) | Token::Callee(name)
                if let Some((builtin, counts)) = Builtin::named(&name) =>
            {
                let bare = name == "length" && self.symbol() != "(";
                let arguments = if bare { Vec::new() } else { self.arguments()? };
                if !counts.contains(&arguments.len()) {
                    bail!("{} is invalid as number of arguments for {name}", arguments.len());
                }
                Expr::Builtin(builtin, arguments)
            }
            token => {
                self.at -= 1;
                match token {
                    Token::Callee(_) => Expr::Call(self.function()?, self.arguments()?),
                    _ => Expr::Place(self.place()?),
                }
            }
        })
    }

    fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect("(")?;
        if self.eat(")") { Ok(Vec::new()) } else { self.enclosed(")") }
    }

    fn getline_target(&mut self) -> Result<Option<Place>> {
        matches!(self.peek(), Token::Name(_) | Token::Symbol("$")).then(|| self.place()).transpose()
    }

    fn place(&mut self) -> Result<Place> {
        if self.eat("$") {
            return Ok(Place::Field(self.prefixed(Self::primary)?.into()));
        }
        self.named_place()
    }

    /// A variable, with any subscripts.
    pub fn named_place(&mut self) -> Result<Place> {
        let mut place = Place::Variable(self.variable()?);
        while self.eat("[") {
            place = Place::Element(place.into(), self.enclosed("]")?);
        }
        Ok(place)
    }
}
