//! find's command line.

use std::iter::Peekable;

use toolcell_posix_regex::{Dialect, Syntax, translate};
use toolcell_sdk::attributes::{self, Status};
use utility::{Error, reason};
use walk::Links;
use wildcard::Wildcard;

use super::exec::Exec;
use super::expression::{Bits, Expression};
use super::file::Clock;
use super::operands;
use super::printf::Format;
use crate::shell::{number, unsupported};

pub struct Command {
    pub starts: Vec<String>,
    pub expression: Expression,
    pub execs: Vec<Exec>,
    pub min_depth: u32,
    pub max_depth: u32,
    /// A folder is visited after its entries.
    pub depth_first: bool,
    pub links: Links,
    pub follow_starts: bool,
    pub needs_status: bool,
}

struct Parser {
    args: Peekable<std::vec::IntoIter<String>>,
    command: Command,
    syntax: Syntax,
    has_action: bool,
    prunes: bool,
    deletes: bool,
}

type Parsed = Result<Expression, Error>;

impl Command {
    pub fn parse(args: Vec<String>) -> Result<Self, Error> {
        let mut args = args.into_iter().peekable();
        args.next();
        let (mut links, mut follow_starts) = (Links::Listed, false);
        while let Some(flag) = args.next_if(|arg| matches!(&**arg, "-H" | "-L" | "-P")) {
            links = if flag == "-L" { Links::Followed } else { Links::Listed };
            follow_starts = flag != "-P";
        }
        args.next_if_eq("--");
        let is_path =
            |arg: &String| arg == "-" || !(arg.starts_with('-') || arg == "(" || arg == "!");
        let mut starts: Vec<String> = std::iter::from_fn(|| args.next_if(is_path)).collect();
        if starts.is_empty() {
            starts.push(".".into());
        }
        let command = Self {
            starts,
            expression: Expression::Constant(true),
            execs: Vec::new(),
            min_depth: 0,
            max_depth: u32::MAX,
            depth_first: false,
            links,
            follow_starts,
            needs_status: false,
        };
        let syntax = Syntax::Emacs;
        Parser { args, command, syntax, has_action: false, prunes: false, deletes: false }.finish()
    }
}

/// A lone part stands for itself, which spares every file a level of evaluation.
fn joined(parts: Vec<Expression>, join: fn(Vec<Expression>) -> Expression) -> Expression {
    <[Expression; 1]>::try_from(parts).map_or_else(join, |[only]| only)
}

impl Parser {
    fn finish(mut self) -> Result<Command, Error> {
        let mut parts = Vec::new();
        if self.args.peek().is_some() {
            parts.push(self.each()?);
        }
        if self.args.peek().is_some() {
            return Err("you have too many ')'".into());
        }
        if self.deletes && self.prunes && !self.command.depth_first {
            return Err(
                "-delete turns on -depth, where -prune does nothing; give -depth to go on anyway"
                    .into(),
            );
        }
        if !self.has_action {
            parts.push(Expression::Print(b'\n'));
        }
        self.command.depth_first |= self.deletes;
        Ok(Command { expression: joined(parts, Expression::All), ..self.command })
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.args.next_if(|arg| words.contains(&&**arg)).is_some()
    }

    fn separated(
        &mut self,
        by: &[&str],
        part: fn(&mut Self) -> Parsed,
    ) -> Result<Vec<Expression>, Error> {
        let mut parts = vec![part(self)?];
        while self.eat(by) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn each(&mut self) -> Parsed {
        self.separated(&[","], Self::any).map(|parts| joined(parts, Expression::Each))
    }

    fn any(&mut self) -> Parsed {
        self.separated(&["-o", "-or"], Self::all).map(|parts| joined(parts, Expression::Any))
    }

    fn all(&mut self) -> Parsed {
        let mut parts = vec![self.single()?];
        while self.args.peek().is_some_and(|arg| !matches!(&**arg, "-o" | "-or" | "," | ")")) {
            self.eat(&["-a", "-and"]);
            parts.push(self.single()?);
        }
        Ok(joined(parts, Expression::All))
    }

    fn single(&mut self) -> Parsed {
        let word = self.args.next().ok_or("expected an expression at the end")?;
        match &*word {
            "!" | "-not" => Ok(Expression::Not(self.single()?.into())),
            "(" => {
                let inner = self.each()?;
                if self.eat(&[")"]) { Ok(inner) } else { Err("a '(' has no ')'".into()) }
            }
            "-a" | "-and" | "-o" | "-or" | "," | ")" => {
                Err(format!("expected an expression before '{word}'").into())
            }
            _ if !word.starts_with('-') => Err(format!(
                "paths must precede expression: `{word}'; is a pattern's quoting missing?"
            )
            .into()),
            flag => self.primary(flag),
        }
    }

    fn value(&mut self, flag: &str) -> Result<String, String> {
        self.args.next().ok_or_else(|| format!("missing argument to `{flag}'"))
    }

    fn primary(&mut self, flag: &str) -> Parsed {
        let ignore_case = flag.starts_with("-i");
        let action =
            matches!(flag, "-print" | "-print0" | "-printf" | "-exec" | "-execdir" | "-delete");
        self.has_action |= action;
        Ok(match flag {
            "-true" | "-false" => Expression::Constant(flag == "-true"),
            "-name" | "-iname" => Expression::Name(Wildcard::new(&self.value(flag)?, ignore_case)),
            "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                Expression::Path(Wildcard::new(&self.value(flag)?, ignore_case))
            }
            "-lname" | "-ilname" => {
                Expression::Target(Wildcard::new(&self.value(flag)?, ignore_case))
            }
            "-regex" | "-iregex" => {
                let dialect = Dialect { syntax: self.syntax, ..Dialect::default() };
                let regex = translate(self.value(flag)?.as_bytes(), dialect);
                let regex = regex.map_err(|error| format!("{flag}: {error}"))?;
                if regex.back_references {
                    return Err(unsupported(format!("a back-reference in {flag}")));
                }
                Expression::PathRegex(operands::whole_regex(&regex.pattern, ignore_case)?)
            }
            "-type" => Expression::Type(operands::types(self.value(flag)?)?),
            "-xtype" if self.command.links != Links::Followed => {
                self.command.links = Links::Examined;
                Expression::TargetType(operands::types(self.value(flag)?)?)
            }

            "-print" => Expression::Print(b'\n'),
            "-print0" => Expression::Print(0),
            "-printf" => {
                let format = Format::parse(&self.value(flag)?)?;
                self.command.needs_status |= format.needs_status();
                Expression::Printf(format)
            }
            "-exec" | "-execdir" => {
                self.command.execs.push(Exec::parse(flag, &mut self.args)?);
                Expression::Exec(self.command.execs.len() - 1)
            }
            "-delete" => {
                self.deletes = true;
                Expression::Delete
            }
            "-prune" => {
                self.prunes = true;
                Expression::Prune
            }
            "-quit" => Expression::Quit,
            _ if self.option(flag)? => Expression::Constant(true),
            _ => {
                self.command.needs_status = true;
                self.status_test(flag)?
            }
        })
    }

    fn option(&mut self, flag: &str) -> Result<bool, Error> {
        match flag {
            "-maxdepth" => self.command.max_depth = number(&self.value(flag)?)?,
            "-mindepth" => self.command.min_depth = number(&self.value(flag)?)?,
            "-depth" | "-d" => self.command.depth_first = true,
            "-regextype" => {
                self.syntax = match &*self.value(flag)? {
                    "findutils-default" | "emacs" => Syntax::Emacs,
                    "posix-basic" | "grep" | "sed" | "ed" => Syntax::Basic,
                    "posix-extended" | "posix-egrep" | "egrep" => Syntax::Extended,
                    other => return Err(unsupported(format!("-regextype {other}"))),
                }
            }
            // Both ask for what is always so.
            "-noleaf" | "-nowarn" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn status_test(&mut self, flag: &str) -> Parsed {
        let mut count = |of: fn(&Status) -> u64| -> Parsed {
            Ok(Expression::Number(of, operands::count(&self.value(flag)?, 1)?))
        };
        match flag {
            "-links" => count(|status| status.links),
            "-uid" => count(|status| status.user.into()),
            "-gid" => count(|status| status.group.into()),
            "-size" => Ok(Expression::Number(|it| it.size, operands::size(&self.value(flag)?)?)),
            "-empty" => Ok(Expression::Empty),
            "-executable" => Ok(Expression::Mode(Bits::Any, 0o111)),
            "-perm" => {
                let (bits, mode) = operands::mode(&self.value(flag)?)?;
                Ok(Expression::Mode(bits, mode))
            }
            _ => self.time_test(flag),
        }
    }

    fn time_test(&mut self, flag: &str) -> Parsed {
        let spelled = match flag {
            "-newer" => "-newermm",
            "-anewer" => "-neweram",
            "-cnewer" => "-newercm",
            other => other,
        };
        let (newer, rest) =
            spelled.strip_prefix("-newer").map_or((false, &spelled[1..]), |r| (true, r));
        let mut rest = rest.chars();
        let clock = rest.next().and_then(Clock::from_letter).ok_or_else(|| unsupported(flag))?;
        let after = |instant: i128| instant + 1..i128::MAX;
        let range = match (newer, rest.as_str()) {
            (false, "time") => operands::days_ago(&self.value(flag)?)?,
            (false, "min") => operands::minutes_ago(&self.value(flag)?)?,
            (true, "t") => after(operands::date(&self.value(flag)?)?),
            (true, "a" | "c" | "m") => {
                let path = self.value(flag)?;
                let status = attributes::stat(&path, self.command.follow_starts);
                let status = status.map_err(|error| format!("‘{path}’: {}", reason(&error)))?;
                let theirs = rest.next().and_then(Clock::from_letter).unwrap_or(clock);
                after(theirs.of(&status).into())
            }
            _ => return Err(unsupported(flag)),
        };
        Ok(Expression::Time(clock, range))
    }
}
