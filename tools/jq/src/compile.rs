//! Turns jaq's syntax tree into filters whose names are all resolved.
//!
//! jaq's own interpreter differs from jq's by design (it does not create `.a.b` in `null`, and it
//! moves keys on deletion), so only its parser is used.

use jaq_core::load::lex::{Lexer, StrPart};
use jaq_core::load::parse::{BinaryOp, Def, Parser, Pattern, Term};
use jaq_core::ops::Math;
use jaq_core::path::{Opt, Part};
use utility::{Error, Result, bail, unsupported};

use crate::filter::{Filter, Primitive};
use crate::value::Value;
use crate::{builtins, read};

/// One definition a line, so that only those that a program calls are parsed.
const PRELUDE: &str = include_str!("prelude.jq");

/// What jq has and we lack, apart from rarer mathematics.
const MISSING: &str = "$__loc__ @base32 @base32d builtins input_line_number \
    modulemeta truncate_stream bsearch JOIN gamma lgamma tgamma frexp ldexp significand logb";

type Syntax<'s> = Term<&'s str>;

#[derive(Clone, Copy)]
enum Meaning {
    Variable,
    Parameter,
    Label,
    Function { index: usize, arity: usize },
}

#[derive(Default)]
struct Compiler<'s> {
    /// What is in scope, each with the depth at which it was defined.
    names: Vec<(&'s str, Meaning, usize)>,
    /// How many scopes there will be at run time.
    depth: usize,
    globals: &'s [(String, Value)],
    prelude: Vec<(&'s str, Meaning, usize)>,
    functions: Vec<Filter>,
}

/// The program's main filter and its functions.
pub fn compile(source: &str, globals: &[(String, Value)]) -> Result<(Filter, Vec<Filter>)> {
    let source = &*join_surrogates(source);
    let syntax_error = |expected: &str, at: &str| match () {
        () if source.contains("?//") => Error::Unsupported("`?//`".into()),
        () if source.contains("include \"") || source.contains("import \"") => {
            Error::Unsupported("a module".into())
        }
        () => Error::Failed(format!("error: syntax error: expected {expected} at `{at}`")),
    };
    let tokens = Lexer::new(source)
        .lex()
        .map_err(|errors| syntax_error(errors[0].0.as_str(), errors[0].1))?;
    let parsed =
        if tokens.is_empty() { Ok(Term::Id) } else { Parser::new(&tokens).parse(Parser::term) };
    let term = parsed.map_err(|errors| {
        syntax_error(errors[0].0.as_str(), errors[0].1.map_or("", |token| token.0))
    })?;
    let mut compiler = Compiler { globals, ..Compiler::default() };
    Ok((compiler.term(&term)?, compiler.functions))
}

/// jaq's lexer takes `\ud83d\ude00` for two characters, neither of them valid.
fn join_surrogates(mut rest: &str) -> String {
    const PAIR: usize = r"\ud83d\ude00".len();
    let mut out = String::new();
    while let Some(at) = rest.find('\\') {
        let pair = rest.get(at..at + PAIR).and_then(|it| read::single(&format!("\"{it}\"")).ok());
        let (text, end) = match pair.as_ref().map(Value::to_text) {
            Some(text) if text.chars().count() == 1 => (text.to_string(), at + PAIR),
            _ if rest[at..].starts_with(r"\\") => (r"\\".to_owned(), at + 2),
            _ => (r"\".to_owned(), at + 1),
        };
        out.extend([&rest[..at], &text]);
        rest = &rest[end..];
    }
    out + rest
}

fn pipe(first: Filter, second: Filter) -> Filter {
    if let Filter::Identity = first { second } else { Filter::Pipe([first, second].into()) }
}

fn constant(value: impl Into<Value>) -> Filter {
    Filter::Constant(value.into())
}

fn empty() -> Filter {
    Filter::Primitive(Primitive::Empty, Vec::new())
}

impl<'s> Compiler<'s> {
    fn open(&mut self, name: &'s str, meaning: Meaning) {
        self.depth += 1;
        self.names.push((name, meaning, self.depth));
    }

    /// Forgets whatever `inner` brings into scope.
    fn scoped(&mut self, inner: impl FnOnce(&mut Self) -> Result<Filter>) -> Result<Filter> {
        let (names, depth) = (self.names.len(), self.depth);
        let filter = inner(self);
        self.names.truncate(names);
        self.depth = depth;
        filter
    }

    /// Compiles `inner` with one more scope, in which `name` has `meaning`.
    fn with(
        &mut self,
        name: &'s str,
        meaning: Meaning,
        inner: impl FnOnce(&mut Self) -> Result<Filter>,
    ) -> Result<Filter> {
        self.scoped(|this| {
            this.open(name, meaning);
            inner(this)
        })
    }

    fn distance(&self, name: &str, wanted: fn(Meaning) -> bool) -> Option<usize> {
        let found =
            self.names.iter().rfind(|(known, meaning, _)| *known == name && wanted(*meaning));
        found.map(|(.., depth)| self.depth - depth)
    }

    fn variable(&self, name: &str) -> Result<Filter> {
        if let Some(distance) = self.distance(name, |meaning| matches!(meaning, Meaning::Variable))
        {
            return Ok(Filter::Variable(distance));
        }
        match self.globals.iter().find(|(known, _)| *known == name[1..]) {
            Some((_, value)) => Ok(constant(value.clone())),
            None if name == "$ENV" => Ok(constant(builtins::environment())),
            None => undefined(name, ""),
        }
    }

    fn optional(&mut self, term: Option<&Syntax<'s>>, default: Filter) -> Result<Filter> {
        term.map_or(Ok(default), |term| self.term(term))
    }

    fn term(&mut self, term: &Syntax<'s>) -> Result<Filter> {
        Ok(match term {
            Term::Id => Filter::Identity,
            Term::Recurse => self.call("recurse", &[])?,
            Term::Num(digits) => constant(Value::parse_number(digits).ok_or("invalid number")?),
            Term::Str(format, parts) => self.string(format.unwrap_or("tostring"), parts)?,
            Term::Arr(items) => Filter::Collect(self.optional(items.as_deref(), empty())?.into()),
            Term::Obj(entries) => {
                let entries = entries.iter().map(|(key, value)| match (key, value) {
                    (_, Some(value)) => Ok([self.term(key)?, self.term(value)?]),
                    (Term::Var(name), None) => Ok([constant(&name[1..]), self.variable(name)?]),
                    (_, None) => Ok([
                        self.term(key)?,
                        Filter::Index([Filter::Identity, self.term(key)?].into(), false),
                    ]),
                });
                Filter::Object(entries.collect::<Result<_>>()?)
            }
            Term::Neg(operand) => pipe(self.term(operand)?, self.call("_negate", &[])?),
            Term::BinOp(left, operator, right) => self.binary(left, operator, right)?,
            Term::Label(name, body) => {
                Filter::Label(self.with(name, Meaning::Label, |this| this.term(body))?.into())
            }
            Term::Break(name) => {
                match self.distance(name, |meaning| matches!(meaning, Meaning::Label)) {
                    Some(distance) => Filter::Break(distance),
                    None => return undefined(name, ""),
                }
            }
            Term::Fold(kind, source, pattern, parts) => {
                let extract = match (*kind, &parts[..]) {
                    ("reduce", [_, _]) => None,
                    ("foreach", [_, _]) => Some(Filter::Identity.into()),
                    ("foreach", [_, _, extract]) => Some(self.bound(pattern, extract)?.into()),
                    _ => bail!("error: syntax error: the wrong number of parts for `{kind}`"),
                };
                Filter::Fold(
                    [self.term(source)?, self.term(&parts[0])?, self.bound(pattern, &parts[1])?]
                        .into(),
                    extract,
                )
            }
            Term::TryCatch(body, handler) => {
                Filter::Try([self.term(body)?, self.optional(handler.as_deref(), empty())?].into())
            }
            Term::IfThenElse(branches, otherwise) => {
                let last = self.optional(otherwise.as_deref(), Filter::Identity)?;
                branches.iter().try_rfold(last, |rest, (condition, then)| -> Result<_> {
                    Ok(Filter::If([self.term(condition)?, self.term(then)?, rest].into()))
                })?
            }
            Term::Def(definitions, body) => self.scoped(|this| {
                definitions.iter().try_for_each(|definition| this.define(definition))?;
                this.term(body)
            })?,
            Term::Call(name, arguments) => self.call(name, arguments)?,
            Term::Var(name) => self.variable(name)?,
            Term::Path(head, path) => {
                let head = self.term(head)?;
                path.0.iter().try_fold(head, |target, (part, opt)| {
                    self.step(target, part, matches!(opt, Opt::Optional))
                })?
            }
        })
    }

    fn step(&mut self, target: Filter, part: &Part<Syntax<'s>>, optional: bool) -> Result<Filter> {
        let key = match part {
            Part::Range(None, None) => return Ok(pipe(target, Filter::Iterate(optional))),
            Part::Index(key) => self.term(key)?,
            Part::Range(start, end) => Filter::Object(vec![
                [constant("start"), self.optional(start.as_ref(), constant(Value::Null))?],
                [constant("end"), self.optional(end.as_ref(), constant(Value::Null))?],
            ]),
        };
        Ok(Filter::Index([target, key].into(), optional))
    }

    fn string(
        &mut self,
        format: &'s str,
        parts: &[StrPart<&'s str, Syntax<'s>>],
    ) -> Result<Filter> {
        let mut whole = None;
        for part in parts {
            let part = match part {
                StrPart::Str(text) => constant(*text),
                StrPart::Char(char) => constant(char.to_string()),
                StrPart::Term(term) => pipe(self.term(term)?, self.call(format, &[])?),
            };
            whole = Some(match whole {
                None => part,
                Some(start) => Filter::Math(Math::Add, [start, part].into()),
            });
        }
        Ok(whole.unwrap_or_else(|| constant("")))
    }

    fn binary(
        &mut self,
        left: &Syntax<'s>,
        operator: &BinaryOp<&'s str>,
        right: &Syntax<'s>,
    ) -> Result<Filter> {
        let mut both = || -> Result<_> { Ok(Box::new([self.term(left)?, self.term(right)?])) };
        Ok(match operator {
            BinaryOp::Pipe(None) => Filter::Pipe(both()?),
            BinaryOp::Comma => Filter::Comma(both()?),
            BinaryOp::Alt => Filter::Alternative(both()?),
            BinaryOp::Math(operator) => Filter::Math(*operator, both()?),
            BinaryOp::Cmp(operator) => Filter::Compare(*operator, both()?),
            BinaryOp::Update => Filter::Update(both()?),
            BinaryOp::Pipe(Some(pattern)) => {
                Filter::Bind([self.term(left)?, self.bound(pattern, right)?].into())
            }
            BinaryOp::And | BinaryOp::Or => {
                let [left, right] = *both()?;
                let right = Filter::If([right, constant(true), constant(false)].into());
                match operator {
                    BinaryOp::And => Filter::If([left, right, constant(false)].into()),
                    _ => Filter::If([left, constant(true), right].into()),
                }
            }
            // Each is `right as $x | left |= f($x)`.
            BinaryOp::Assign | BinaryOp::UpdateMath(_) | BinaryOp::UpdateAlt => {
                let operands = [Filter::Identity, Filter::Variable(0)].into();
                let change = match operator {
                    BinaryOp::UpdateMath(operator) => Filter::Math(*operator, operands),
                    BinaryOp::UpdateAlt => Filter::Alternative(operands),
                    _ => Filter::Variable(0),
                };
                let paths = self.with("", Meaning::Variable, |this| this.term(left))?;
                Filter::Bind([self.term(right)?, Filter::Update([paths, change].into())].into())
            }
        })
    }

    /// `body` under a new innermost variable, which `pattern` takes apart with further ones.
    fn bound(&mut self, pattern: &Pattern<&'s str>, body: &Syntax<'s>) -> Result<Filter> {
        self.scoped(|this| {
            let mut sources = Vec::new();
            this.destructure(pattern, &mut sources)?;
            let body = this.term(body)?;
            Ok(sources.into_iter().rfold(body, |body, source| Filter::Bind([source, body].into())))
        })
    }

    fn destructure(&mut self, pattern: &Pattern<&'s str>, sources: &mut Vec<Filter>) -> Result {
        self.open(if let Pattern::Var(name) = pattern { name } else { "" }, Meaning::Variable);
        let whole = self.depth;
        let mut part = |this: &mut Self, key, pattern| {
            sources.push(pipe(
                Filter::Variable(this.depth - whole),
                Filter::Index([Filter::Identity, key].into(), false),
            ));
            this.destructure(pattern, sources)
        };
        match pattern {
            Pattern::Var(_) => Ok(()),
            Pattern::Arr(items) => {
                items.iter().enumerate().try_for_each(|(at, item)| part(self, constant(at), item))
            }
            Pattern::Obj(entries) => entries.iter().try_for_each(|(key, value)| {
                let key = self.term(key)?;
                part(self, key, value)
            }),
        }
    }

    fn define(&mut self, Def { name, args, body }: &Def<&'s str>) -> Result {
        let index = self.functions.len();
        self.functions.push(Filter::Identity);
        self.names.push((name, Meaning::Function { index, arity: args.len() }, self.depth));
        self.functions[index] = self.scoped(|this| {
            args.iter().for_each(|arg| this.open(arg.trim_start_matches('$'), Meaning::Parameter));
            // `def f($x): body` is `def f(x): x as $x | body`.
            let mut sources = Vec::new();
            for arg in args.iter().filter(|arg| arg.starts_with('$')) {
                sources.push(this.call(&arg[1..], &[])?);
                this.open(arg, Meaning::Variable);
            }
            let body = this.term(body)?;
            Ok(sources.into_iter().rfold(body, |body, source| Filter::Bind([source, body].into())))
        })?;
        Ok(())
    }

    fn call(&mut self, name: &'s str, arguments: &[Syntax<'s>]) -> Result<Filter> {
        let count = arguments.len();
        let found =
            self.names.iter().rev().chain(&self.prelude).find(
                |(known, meaning, _)| match meaning {
                    Meaning::Function { arity, .. } => *known == name && *arity == count,
                    Meaning::Parameter => *known == name && count == 0,
                    Meaning::Variable | Meaning::Label => false,
                },
            );
        let found = found.map(|&(_, meaning, depth)| (meaning, self.depth - depth));
        if found.is_none() && self.load(name, count)? {
            return self.call(name, arguments);
        }
        let arguments =
            arguments.iter().map(|argument| self.term(argument)).collect::<Result<_>>()?;
        Ok(match found {
            Some((Meaning::Function { index, .. }, scope)) => {
                Filter::Call { function: index, scope, arguments }
            }
            Some((_, distance)) => Filter::Parameter(distance),
            None if let Some(value) = builtins::constant(name).filter(|_| count == 0) => {
                constant(value)
            }
            None if let Some(pure) = builtins::pure(name, count) => Filter::Pure(pure, arguments),
            None if let Some(primitive) = Primitive::named(name, count) => {
                Filter::Primitive(primitive, arguments)
            }
            None => return undefined(name, &format!("/{count}")),
        })
    }

    /// Compiles a definition from the prelude, outside every scope, if there is one.
    fn load(&mut self, name: &str, arity: usize) -> Result<bool> {
        let lines =
            PRELUDE.lines().filter(|line| line.get(4..).is_some_and(|line| line.starts_with(name)));
        let mut definitions =
            lines.filter_map(|line| jaq_core::load::parse(line, |parser| parser.defs())).flatten();
        let Some(definition) =
            definitions.find(|found| found.name == name && found.args.len() == arity)
        else {
            return Ok(false);
        };
        let outer = (std::mem::take(&mut self.names), std::mem::take(&mut self.depth));
        self.define(&definition)?;
        self.prelude.append(&mut self.names);
        (self.names, self.depth) = outer;
        Ok(true)
    }
}

fn undefined(name: &str, arity: &str) -> Result<Filter> {
    if MISSING.split(' ').any(|missing| missing == name) {
        unsupported!("{name}");
    }
    bail!("error: {name}{arity} is not defined")
}
