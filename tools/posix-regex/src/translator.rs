//! One pass over a pattern, writing its translation as it goes.

use crate::source::{Source, Unit};
use crate::{Dialect, Error, Escapes, Syntax, Translation, bracket, case};

/// POSIX's `RE_DUP_MAX` in the GNU C library: the largest count in an interval.
pub(crate) const MAX_REPEATS: u32 = 32_767;

const BAD_INTERVAL: Error = Error(r"Invalid content of \{\}");

/// What a repetition would apply to, by where it starts in the translation.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    /// The start of the pattern, of a group or of an alternative.
    Nothing,
    Anchor(usize),
    Atom(usize),
    Group(usize),
    Repetition(usize),
}

pub(crate) struct Translator<'a> {
    source: Source<'a>,
    dialect: Dialect,
    out: Translation,
    last: Last,
    /// The number and the start of each group that is still open.
    open: Vec<(usize, usize)>,
}

impl<'a> Translator<'a> {
    pub fn new(pattern: &'a [u8], dialect: Dialect) -> Self {
        let (source, out) =
            (Source { rest: pattern, bytes: dialect.bytes }, Translation::default());
        Self { source, dialect, out, last: Last::Nothing, open: Vec::new() }
    }

    pub fn run(mut self) -> Result<Translation, Error> {
        while let Some(unit) = self.source.next() {
            match unit {
                _ if self.dialect.syntax == Syntax::Fixed => self.literal(unit),
                Unit::Char('\\') => self.escaped()?,
                Unit::Char(c) if self.is_operator(c, false) => self.operator(c)?,
                _ => self.literal(unit),
            }
        }
        if self.open.is_empty() { Ok(self.out) } else { Err(Error(r"Unmatched ( or \(")) }
    }

    fn extended(&self) -> bool {
        self.dialect.syntax == Syntax::Extended
    }

    /// sed refuses a misplaced operator, where grep and awk take it as text or drop it.
    fn strict(&self) -> bool {
        self.dialect.escapes == Escapes::Sed
    }

    fn is_operator(&self, c: char, escaped: bool) -> bool {
        let syntax = self.dialect.syntax;
        match c {
            '.' | '[' | '*' | '^' | '$' => !escaped,
            '+' | '?' => escaped == (syntax == Syntax::Basic),
            '{' if syntax == Syntax::Emacs => false,
            '(' | ')' | '|' | '{' => escaped != self.extended(),
            _ => false,
        }
    }

    fn escaped(&mut self) -> Result<(), Error> {
        if let Some(unit) = self.source.escape(self.dialect.escapes) {
            self.literal(unit);
            return Ok(());
        }
        match self.source.next().ok_or(Error("Trailing backslash"))? {
            Unit::Char(c) if self.is_operator(c, true) => self.operator(c)?,
            Unit::Char(c @ '1'..='9') if self.dialect.escapes != Escapes::Awk => {
                self.back_reference(c as usize - '0' as usize)?;
            }
            Unit::Char('w') => self.atom(r"\w"),
            Unit::Char('W') => self.atom(r"\W"),
            Unit::Char(c @ ('s' | 'S')) if self.dialect.bytes => self.atom(&format!("\\{c}")),
            Unit::Char('s') => self.atom(bracket::SPACE),
            Unit::Char('S') => self.atom(&format!("[^{}]", bracket::SPACE)),
            Unit::Char('y') if self.dialect.escapes == Escapes::Awk => self.word_edge('b'),
            Unit::Char(c @ ('b' | 'B' | '<' | '>')) => self.word_edge(c),
            Unit::Char('`') => self.anchor(r"\A"),
            Unit::Char('\'') => self.anchor(r"\z"),
            unit => self.literal(unit),
        }
        Ok(())
    }

    fn operator(&mut self, c: char) -> Result<(), Error> {
        let extended = self.extended();
        let at_start = matches!(self.last, Last::Nothing | Last::Anchor(_));
        let repeatable = !at_start || extended && self.dialect.escapes != Escapes::Awk;
        match c {
            '*' | '+' | '?' | '{' if self.strict() && at_start && (extended || c == '{') => {
                return Err(Error("Invalid preceding regular expression"));
            }
            '.' => self.atom("."),
            '[' => {
                let class = bracket::translate(&mut self.source, self.dialect)?;
                self.atom(&class);
            }
            '^' if extended || self.last == Last::Nothing => self.anchor("^"),
            '$' if extended || self.ends_alternative() => self.anchor("$"),
            '*' | '+' | '?' if repeatable => self.repeat(&c.to_string()),
            '{' if repeatable => match self.interval()? {
                Some(interval) => self.repeat(&interval),
                None => self.literal(Unit::Char(c)),
            },
            '|' => {
                self.out.ambiguous = true;
                self.push("|", |_| Last::Nothing);
            }
            '(' => {
                self.out.groups += 1;
                self.open.push((self.out.groups, self.out.pattern.len()));
                self.push("(", |_| Last::Nothing);
            }
            ')' => match self.open.pop() {
                Some((_, start)) => self.push(")", |_| Last::Group(start)),
                None if extended && !self.strict() => self.literal(Unit::Char(c)),
                None => return Err(Error(r"Unmatched ) or \)")),
            },
            _ => self.literal(Unit::Char(c)),
        }
        Ok(())
    }

    fn ends_alternative(&self) -> bool {
        self.source.rest.is_empty() || self.source.at(r"\)") || self.source.at(r"\|")
    }

    /// From just after the opening brace. In an extended pattern, what is no interval is text.
    fn interval(&mut self) -> Result<Option<String>, Error> {
        let mut ahead = self.source;
        let least = ahead.number(10, usize::MAX);
        let comma = ahead.eat(",");
        let most = if comma { ahead.number(10, usize::MAX) } else { least };
        if !ahead.eat(if self.extended() { "}" } else { r"\}" }) {
            return match self.extended() && !self.strict() {
                true if !ahead.at(",") => Ok(None),
                false if ahead.rest.is_empty() => Err(Error(r"Unmatched \{")),
                _ => Err(BAD_INTERVAL),
            };
        }
        let least = least.or(comma.then_some(0)).ok_or(BAD_INTERVAL)?;
        self.source = ahead;
        match most {
            _ if most.unwrap_or(least) > MAX_REPEATS => Err(Error("Regular expression too big")),
            Some(most) if most < least => Err(BAD_INTERVAL),
            Some(most) => Ok(Some(format!("{{{least},{most}}}"))),
            None => Ok(Some(format!("{{{least},}}"))),
        }
    }

    fn repeat(&mut self, operator: &str) {
        let start = match self.last {
            Last::Nothing => return,
            Last::Atom(start) => start,
            Last::Group(start) => {
                self.out.ambiguous = true;
                start
            }
            // Without the group, `a+?` would be lazy and `a++` possessive.
            Last::Anchor(start) | Last::Repetition(start) => {
                self.out.pattern.insert_str(start, "(?:");
                self.out.pattern.push(')');
                start
            }
        };
        self.push(operator, |_| Last::Repetition(start));
    }

    fn back_reference(&mut self, group: usize) -> Result<(), Error> {
        if group > self.out.groups || self.open.iter().any(|&(open, _)| open == group) {
            return Err(Error("Invalid back reference"));
        }
        self.out.back_references = true;
        self.out.ambiguous = true;
        self.atom(&format!(r"(?:\{})", self.dialect.groups_before + group));
        Ok(())
    }

    fn literal(&mut self, unit: Unit) {
        self.last = Last::Atom(self.out.pattern.len());
        match unit {
            Unit::Char(c)
                if self.dialect.ignore_case
                    && !self.dialect.bytes
                    && let Some(class) = case::letter(c) =>
            {
                self.out.pattern.push_str(&class);
            }
            _ => unit.quote(&mut self.out.pattern),
        }
    }

    fn atom(&mut self, text: &str) {
        self.push(text, Last::Atom);
    }

    fn word_edge(&mut self, kind: char) {
        self.out.word_edges = true;
        self.anchor(&format!("\\{kind}"));
    }

    fn anchor(&mut self, text: &str) {
        self.push(text, Last::Anchor);
    }

    fn push(&mut self, text: &str, last: impl FnOnce(usize) -> Last) {
        self.last = last(self.out.pattern.len());
        self.out.pattern.push_str(text);
    }
}
