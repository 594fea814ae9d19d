//! Parses awk's rules, functions and statements.

use utility::{Error, Result, bail, unsupported};

use super::lexer::{Token, tokens};
use super::syntax::{Builtin, Expr, Function, Program, Redirect, Rule, SPECIALS, Slot, Statement};

pub struct Parser {
    tokens: Vec<(Token, usize)>,
    pub at: usize,
    pub program: Program,
    /// The parameters of the function being parsed.
    locals: Option<Vec<String>>,
    /// How many loops and switches enclose the statement being parsed.
    loops: usize,
    /// Among `print`'s arguments, `>` redirects.
    pub printing: bool,
}

pub fn parse(source: &[u8]) -> Result<Program> {
    let globals = SPECIALS.iter().map(|&name| name.to_owned()).collect();
    let program = Program { globals, ..Program::default() };
    let mut parser =
        Parser { tokens: tokens(source)?, at: 0, program, locals: None, loops: 0, printing: false };
    parser.skip_separators();
    while *parser.peek() != Token::End {
        parser.item()?;
        parser.skip_separators();
    }
    Ok(parser.program)
}

impl Parser {
    pub fn ahead(&self, distance: usize) -> &Token {
        self.tokens.get(self.at + distance).map_or(&Token::End, |(token, _)| token)
    }

    pub fn peek(&self) -> &Token {
        self.ahead(0)
    }

    /// The next token if it is a symbol, else the empty string.
    pub fn symbol(&self) -> &'static str {
        if let Token::Symbol(symbol) = self.peek() { symbol } else { "" }
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.symbol() == symbol;
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Result {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn unexpected(&self) -> Error {
        let (token, line) = &self.tokens[self.at.min(self.tokens.len() - 1)];
        let what = match token {
            Token::Symbol(symbol @ ("@" | "|&")) => {
                return Error::Unsupported(format!("`{symbol}`"));
            }
            Token::Symbol("\n") | Token::End => "the end of the line".into(),
            Token::Symbol(symbol) => format!("`{symbol}`"),
            Token::Name(name) | Token::Callee(name) => format!("`{name}`"),
            Token::Number(number) => number.to_string(),
            Token::Text(text) | Token::Regex(text) => format!("`{}`", text.escape_ascii()),
        };
        Error::Failed(format!("line {line}: syntax error at {what}"))
    }

    pub fn skip_newlines(&mut self) {
        while self.eat("\n") {}
    }

    fn skip_separators(&mut self) {
        while self.eat("\n") || self.eat(";") {}
    }

    fn name(&mut self) -> Result<String> {
        match self.peek().clone() {
            Token::Name(name) | Token::Callee(name) if Builtin::named(&name).is_none() => {
                self.at += 1;
                Ok(name)
            }
            _ => Err(self.unexpected()),
        }
    }

    pub fn variable(&mut self) -> Result<Slot> {
        let name = self.name()?;
        if let Some(index) = self.locals.iter().flatten().position(|local| *local == name) {
            return Ok(Slot::Local(index));
        }
        if ["SYMTAB", "FUNCTAB"].contains(&&*name) {
            unsupported!("{name}");
        }
        let globals = &mut self.program.globals;
        Ok(Slot::Global(globals.iter().position(|global| *global == name).unwrap_or_else(|| {
            globals.push(name);
            globals.len() - 1
        })))
    }

    pub fn function(&mut self) -> Result<usize> {
        let name = self.name()?;
        let functions = &mut self.program.functions;
        Ok(functions.iter().position(|function| function.name == name).unwrap_or_else(|| {
            functions.push(Function { name, parameters: 0, body: None });
            functions.len() - 1
        }))
    }

    fn item(&mut self) -> Result {
        let keyword = self.symbol();
        if self.eat("function") || self.eat("func") {
            return self.definition();
        }
        self.program.reads_input |= keyword != "BEGIN";
        if ["BEGIN", "END", "BEGINFILE", "ENDFILE"].contains(&keyword) {
            self.at += 1;
            let block = self.block()?;
            match keyword {
                "BEGIN" => self.program.begin.push(block),
                "END" => self.program.end.push(block),
                "BEGINFILE" => self.program.begin_file.push(block),
                _ => self.program.end_file.push(block),
            }
            return Ok(());
        }
        let pattern = (keyword != "{").then(|| self.expression()).transpose()?;
        let until = self.comma().then(|| self.expression()).transpose()?;
        let action = if self.symbol() == "{" {
            self.block()?
        } else {
            self.terminator()?;
            Statement::Print { formatted: false, arguments: Vec::new(), to: None }
        };
        self.program.rules.push(Rule { pattern, until, action });
        Ok(())
    }

    pub fn comma(&mut self) -> bool {
        self.eat(",") && {
            self.skip_newlines();
            true
        }
    }

    fn definition(&mut self) -> Result {
        let index = self.function()?;
        let mut names = Vec::new();
        self.expect("(")?;
        while !self.eat(")") {
            if !names.is_empty() && !self.comma() {
                return Err(self.unexpected());
            }
            names.push(self.name()?);
        }
        let parameters = names.len();
        self.locals = Some(names);
        self.skip_newlines();
        let body = self.block()?;
        self.locals = None;
        let function = &mut self.program.functions[index];
        function.parameters = parameters;
        if function.body.replace(body).is_some() {
            bail!("function `{}` is defined twice", function.name);
        }
        Ok(())
    }

    fn block(&mut self) -> Result<Statement> {
        self.expect("{")?;
        let block = self.statements()?;
        self.expect("}")?;
        Ok(block)
    }

    fn statements(&mut self) -> Result<Statement> {
        let mut statements = Vec::new();
        loop {
            self.skip_separators();
            if ["}", "case", "default"].contains(&self.symbol()) {
                return Ok(Statement::Block(statements));
            }
            statements.push(self.statement()?);
        }
    }

    fn at_terminator(&self) -> bool {
        [";", "\n", "}"].contains(&self.symbol()) || *self.peek() == Token::End
    }

    fn terminator(&mut self) -> Result {
        if !self.at_terminator() {
            return Err(self.unexpected());
        }
        self.eat(";");
        Ok(())
    }

    fn optional_expression(&mut self) -> Result<Option<Expr>> {
        (!self.at_terminator() && self.symbol() != ")").then(|| self.expression()).transpose()
    }

    fn condition(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn loop_body(&mut self) -> Result<Box<Statement>> {
        self.loops += 1;
        let body = self.statement()?;
        self.loops -= 1;
        Ok(body.into())
    }

    fn statement(&mut self) -> Result<Statement> {
        self.skip_newlines();
        let keyword = self.symbol();
        if keyword == "{" {
            return self.block();
        }
        self.at += 1;
        let statement = match keyword {
            ";" => return Ok(Statement::Block(Vec::new())),
            "if" => {
                let (condition, then) = (self.condition()?, self.statement()?);
                self.skip_separators();
                let otherwise = self.eat("else").then(|| self.statement()).transpose()?;
                return Ok(Statement::If(condition, then.into(), otherwise.map(Box::new)));
            }
            "while" => {
                let (condition, body) = (Some(self.condition()?), self.loop_body()?);
                return Ok(Statement::Loop { test_first: true, condition, step: None, body });
            }
            "for" => return self.for_loop(),
            "switch" => return self.switch(),
            "do" => {
                let body = self.loop_body()?;
                self.skip_separators();
                self.expect("while")?;
                let condition = Some(self.condition()?);
                Statement::Loop { test_first: false, condition, step: None, body }
            }
            "print" | "printf" => self.print(keyword == "printf")?,
            "delete" => Statement::Delete(self.named_place()?),
            "break" if self.loops > 0 => Statement::Break,
            "continue" if self.loops > 0 => Statement::Continue,
            "next" => Statement::Next,
            "nextfile" => Statement::NextFile,
            "exit" => Statement::Exit(self.optional_expression()?),
            "return" if self.locals.is_some() => Statement::Return(self.optional_expression()?),
            _ => {
                self.at -= 1;
                Statement::Expr(self.expression()?)
            }
        };
        self.terminator()?;
        Ok(statement)
    }

    fn for_loop(&mut self) -> Result<Statement> {
        self.expect("(")?;
        if *self.ahead(1) == Token::Symbol("in") {
            let key = self.named_place()?;
            self.expect("in")?;
            let array = self.named_place()?;
            self.expect(")")?;
            return Ok(Statement::ForIn(key, array, self.loop_body()?));
        }
        let mut clause = |end| -> Result<_> {
            self.skip_newlines();
            let clause = self.optional_expression()?;
            self.expect(end)?;
            Ok(clause)
        };
        let (start, condition, step) = (clause(";")?, clause(";")?, clause(")")?);
        let rest = Statement::Loop { test_first: true, condition, step, body: self.loop_body()? };
        Ok(Statement::Block(start.map(Statement::Expr).into_iter().chain([rest]).collect()))
    }

    fn switch(&mut self) -> Result<Statement> {
        let subject = self.condition()?;
        self.skip_newlines();
        self.expect("{")?;
        self.skip_newlines();
        self.loops += 1;
        let mut cases = Vec::new();
        while !self.eat("}") {
            let label = if self.eat("default") {
                None
            } else {
                self.expect("case")?;
                Some(self.unary()?)
            };
            self.expect(":")?;
            cases.push((label, self.statements()?));
        }
        self.loops -= 1;
        Ok(Statement::Switch(subject, cases))
    }

    fn print(&mut self, formatted: bool) -> Result<Statement> {
        let bare = self.at_terminator() || [">", ">>", "|"].contains(&self.symbol());
        self.printing = true;
        let mut arguments = if bare && !formatted { Vec::new() } else { self.expressions()? };
        if let [Expr::Group(list)] = &mut arguments[..] {
            arguments = std::mem::take(list);
        }
        let redirects =
            [(">", Redirect::Truncate), (">>", Redirect::Append), ("|", Redirect::Pipe)];
        let to = match redirects.into_iter().find(|(symbol, _)| self.eat(symbol)) {
            Some((_, redirect)) => Some((redirect, self.concatenation()?)),
            None => None,
        };
        self.printing = false;
        Ok(Statement::Print { formatted, arguments, to })
    }
}
