//! The grammar of commands.

use std::rc::Rc;

use super::parser::{Error, Parser, Result};
use super::{
    AfterArm, Argument, Arm, Chain, Command, Descriptor, Form, Function, Item, List, Part,
    Pipeline, Redirect, Simple, Target, Word, literal,
};

#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "if", "then", "else", "elif", "fi", "case", "esac", "for", "select", "while", "until", "do",
    "done", "in", "function", "time", "{", "}", "!", "[[", "]]", "coproc",
];
/// The keywords that end a list.
const CLOSING: &[&[u8]] = &[b"then", b"else", b"elif", b"fi", b"esac", b"do", b"done", b"}"];
/// The commands whose arguments can be assignments.
pub const DECLARING: &[&str] = &["declare", "export", "local", "readonly", "typeset"];

impl Parser {
    /// The commands up to the next line break that ends one. None at the end of the text.
    pub fn next_line(&mut self) -> Result<Option<List>> {
        self.skip_lines()?;
        let mut list = List::new();
        while self.peek().is_some() {
            let (item, is_separated) = self.item()?;
            list.push(item);
            if self.eat_line_break()? {
                break;
            }
            if !is_separated && self.peek().is_some() {
                return Err(self.unexpected());
            }
        }
        Ok(Some(list).filter(|list| !list.is_empty()))
    }

    /// Commands up to whatever closes them, which is left. There may be none.
    pub(super) fn commands(&mut self) -> Result<List> {
        let mut list = List::new();
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(b')' | b';'))
                || CLOSING.contains(&self.peek_word())
            {
                return Ok(list);
            }
            let (item, is_separated) = self.item()?;
            list.push(item);
            if !is_separated && !self.eat_line_break()? {
                return Ok(list);
            }
        }
    }

    fn list(&mut self) -> Result<List> {
        let list = self.commands()?;
        if list.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    fn list_until(&mut self, keyword: &str) -> Result<List> {
        let list = self.list()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    /// With whether a `;` or a `&` ended it.
    fn item(&mut self) -> Result<(Item, bool)> {
        let item = Item::Chain(self.chain()?);
        if self.eat("&") {
            return Ok((Item::Background(self.as_command(vec![item])), true));
        }
        Ok((item, !self.looking_at(";;") && !self.looking_at(";&") && self.eat(";")))
    }

    /// One command that does what `list` does.
    pub(super) fn as_command(&mut self, list: List) -> Command {
        match only_command(&list) {
            Some(command) => command.clone(),
            None => Command {
                form: Form::Group(list),
                redirects: Vec::new(),
                line: self.line(),
                source: None,
            },
        }
    }

    fn chain(&mut self) -> Result<Chain> {
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new() };
        loop {
            let on_success = self.eat("&&");
            if !on_success && !self.eat("||") {
                return Ok(chain);
            }
            self.skip_lines()?;
            chain.rest.push((on_success, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Result<Pipeline> {
        let mut pipeline = Pipeline { negated: false, timed: false, stages: Vec::new() };
        loop {
            if self.eat_keyword("!") {
                pipeline.negated ^= true;
            } else if self.eat_keyword("time") {
                self.eat_keyword("-p");
                pipeline.timed = true;
            } else {
                break;
            }
        }
        loop {
            let mut stage = self.nested(Self::command)?;
            self.skip_blanks();
            let goes_on = !self.looking_at("||") && self.eat("|");
            if goes_on && self.eat("&") {
                let target = Target::Copy(vec![Part::Plain(b"1".into())]);
                stage.redirects.push(Redirect { descriptor: Descriptor::Number(2), target });
            }
            pipeline.stages.push(stage);
            if !goes_on {
                return Ok(pipeline);
            }
            self.skip_lines()?;
        }
    }

    fn command(&mut self) -> Result<Command> {
        let alias_end = self.expand_alias();
        self.skip_blanks();
        match self.compound()? {
            Some(command) => Ok(command),
            None => self.simple(alias_end),
        }
    }

    fn compound(&mut self) -> Result<Option<Command>> {
        let (line, start) = (self.line(), self.at);
        let keyword = KEYWORDS.iter().find(|keyword| keyword.as_bytes() == self.peek_word());
        let form = match keyword.copied() {
            None | Some("time") => match self.arithmetic_in("((", "))")? {
                Some(expression) => Form::Arithmetic(expression),
                None if self.eat("(") => {
                    let list = self.list()?;
                    self.expect(")")?;
                    Form::Subshell(list)
                }
                None => return Ok(None),
            },
            Some(keyword) => self.keyword_form(keyword)?,
        };
        let is_its_own = matches!(form, Form::Subshell(_) | Form::Arithmetic(_) | Form::Test(_));
        let source = is_its_own.then(|| Rc::new(self.text[start..self.at].into()));
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(Some(Command { form, redirects, line, source }))
    }

    fn keyword_form(&mut self, keyword: &str) -> Result<Form> {
        self.at += keyword.len();
        match keyword {
            "{" => self.list_until("}").map(Form::Group),
            "if" => self.conditional(),
            "while" | "until" => Ok(Form::While {
                wanted: keyword == "while",
                condition: self.list_until("do")?,
                body: self.list_until("done")?,
            }),
            "for" => self.for_loop(),
            "case" => self.case(),
            "[[" => self.double_brackets().map(Form::Test),
            "function" => {
                let name = self.word()?;
                self.function(&name)
            }
            "select" | "coproc" => Err(Error::Unsupported(format!("`{keyword}`"))),
            _ => {
                self.at -= keyword.len();
                Err(self.unexpected())
            }
        }
    }

    fn conditional(&mut self) -> Result<Form> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        let otherwise = if self.eat_keyword("else") { self.list()? } else { List::new() };
        self.expect_keyword("fi")?;
        Ok(Form::If { branches, otherwise })
    }

    fn for_loop(&mut self) -> Result<Form> {
        self.skip_blanks();
        if self.looking_at("((") {
            let (Some(start), Some(condition), Some(step)) = (
                self.arithmetic_in("((", ";")?,
                self.arithmetic_in("", ";")?,
                self.arithmetic_in("", "))")?,
            ) else {
                return Err(self.error("syntax error: arithmetic expression required"));
            };
            return Ok(Form::Count { start, condition, step, body: self.loop_body()? });
        }
        let Some(name) = super::name(self.peek_word()).map(str::to_owned) else {
            return Err(self.unexpected());
        };
        self.at += name.len();
        self.skip_lines()?;
        let mut words = self.eat_keyword("in").then(Vec::new);
        while let Some(words) = &mut words
            && let Some(word) = self.optional_word()?
        {
            words.push(word);
        }
        Ok(Form::For { name, words, body: self.loop_body()? })
    }

    fn loop_body(&mut self) -> Result<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.list_until("}");
        }
        self.expect_keyword("do")?;
        self.list_until("done")
    }

    fn case(&mut self) -> Result<Form> {
        let (subject, mut arms) = (self.word()?, Vec::new());
        self.skip_lines()?;
        self.expect_keyword("in")?;
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Form::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                patterns.push(self.word()?);
                self.skip_blanks();
            }
            self.expect(")")?;
            let body = self.commands()?;
            let endings =
                [(";;&", AfterArm::TestNext), (";;", AfterArm::Stop), (";&", AfterArm::RunNext)];
            let then = match endings.into_iter().find(|(ending, _)| self.eat(ending)) {
                Some((_, then)) => then,
                None if self.peek_word() == b"esac" => AfterArm::Stop,
                None => return Err(self.unexpected()),
            };
            arms.push(Arm { patterns, body, then });
        }
    }

    /// What follows a function's name.
    fn function(&mut self, name: &Word) -> Result<Form> {
        let Some(name) = literal(name).and_then(|name| str::from_utf8(name).ok()) else {
            return Err(self.error("syntax error: not a valid name for a function"));
        };
        self.skip_blanks();
        let before = self.at;
        if self.eat("(") {
            self.skip_blanks();
            // In `function f (…)` the parenthesis opens the body.
            if !self.eat(")") {
                self.at = before;
            }
        }
        self.skip_lines()?;
        let start = self.at;
        let body = self.compound()?.ok_or_else(|| self.unexpected())?;
        let source = self.pending.is_empty().then(|| self.text[start..self.at].trim_ascii().into());
        Ok(Form::Function(name.to_owned(), Rc::new(Function { body, source })))
    }

    fn simple(&mut self, mut alias_end: Option<usize>) -> Result<Command> {
        let (line, start, substitutions) = (self.line(), self.at, self.substitutions);
        let (mut assignments, mut arguments, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let (mut declares, mut end) = (false, start);
        loop {
            if (arguments.is_empty() && end > start) || alias_end.is_some_and(|at| self.at >= at) {
                alias_end = self.expand_alias();
            }
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if (arguments.is_empty() || declares)
                && let Some(assignment) = self.assignment()?
            {
                match declares {
                    true => arguments.push(Argument::Assignment(assignment)),
                    false => assignments.push(assignment),
                }
            } else if let Some(word) = self.optional_word()? {
                if end == start && self.is_at_empty_parentheses() {
                    return Ok(Command {
                        form: self.function(&word)?,
                        redirects,
                        line,
                        source: None,
                    });
                }
                declares |= arguments.is_empty()
                    && DECLARING.iter().any(|name| Some(name.as_bytes()) == literal(&word));
                arguments.push(Argument::Word(word));
            } else {
                break;
            }
            end = self.at;
            self.skip_blanks();
        }
        if end == start {
            return Err(self.unexpected());
        }
        let has_document = redirects.iter().any(|it| matches!(it.target, Target::Document(_)));
        let simple = Simple {
            assignments,
            arguments,
            // A here-document's text is not read yet, and may hold a substitution.
            substitutes: self.substitutions > substitutions || has_document,
        };
        let source = Some(Rc::new(self.text[start..end].into()));
        Ok(Command { form: Form::Simple(simple), redirects, line, source })
    }

    fn is_at_empty_parentheses(&self) -> bool {
        let after = self.rest().trim_ascii_start().strip_prefix(b"(");
        after.is_some_and(|after| after.trim_ascii_start().starts_with(b")"))
    }
}

/// The command, if `list` is one and nothing more.
pub fn only_command(list: &List) -> Option<&Command> {
    match &list[..] {
        [Item::Chain(Chain { first: Pipeline { negated: false, timed: false, stages }, rest })]
            if rest.is_empty() && stages.len() == 1 =>
        {
            stages.first()
        }
        _ => None,
    }
}
