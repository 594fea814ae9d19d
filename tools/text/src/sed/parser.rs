//! Parses a sed script.

use utility::{Context, Error, Result, bail};

use super::replacement::Replacement;
use super::script::{Action, Address, Command, Script, Substitution};
use crate::regex::{Dialect, Flags, Regex};
use crate::{chars, escape};

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    extended: bool,
    script: Script,
    /// Each with the index of its command.
    labels: Vec<(&'a [u8], usize)>,
    branches: Vec<(&'a [u8], usize)>,
    open_blocks: Vec<usize>,
}

/// `Err` inside `Ok` names a label that is missing, for which GNU's sed has another exit status.
pub fn parse(source: &[u8], extended: bool) -> Result<Result<Script>> {
    let mut parser = Parser { rest: source, extended, ..Parser::default() };
    parser
        .commands()
        .context(format_args!("-e expression #1, char {}", source.len() - parser.rest.len()))?;
    let end = parser.script.commands.len();
    for (name, index) in parser.branches {
        let label = parser.labels.iter().rfind(|(label, _)| *label == name);
        let Some(found) = label.map(|&(_, index)| index).or(name.is_empty().then_some(end)) else {
            return Ok(Err(Error::Failed(format!(
                "can't find label for jump to `{}'",
                name.escape_ascii()
            ))));
        };
        if let Action::Branch { target, .. } = &mut parser.script.commands[index].action {
            *target = found;
        }
    }
    Ok(Ok(parser.script))
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.next().is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let (head, tail) = self.rest.split_at(self.rest.iter().take_while(|&&c| wanted(c)).count());
        self.rest = tail;
        head
    }

    fn blanks(&mut self) -> &mut Self {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
        self
    }

    fn line(&mut self) -> &'a [u8] {
        self.blanks().take_while(|byte| byte != b'\n')
    }

    fn number(&mut self) -> Option<u64> {
        let digits = self.blanks().take_while(|byte| byte.is_ascii_digit()).iter();
        digits
            .map(|digit| u64::from(digit - b'0'))
            .reduce(|n, d| n.saturating_mul(10).saturating_add(d))
    }

    fn commands(&mut self) -> Result {
        loop {
            self.take_while(|byte| byte == b';' || byte.is_ascii_whitespace());
            match self.rest {
                [] if self.open_blocks.is_empty() => return Ok(()),
                [] => bail!("unmatched `{{'"),
                _ => self.command()?,
            }
        }
    }

    fn command(&mut self) -> Result {
        let from = self.address()?;
        let to =
            (from.is_some() && self.blanks().eat(b',')).then(|| self.range_end()).transpose()?;
        let negated = self.blanks().eat(b'!');
        let letter = self.blanks().next().ok_or("missing command")?;
        let index = self.script.commands.len();
        if let Some(Address::Line(0)) = from
            && !matches!((&to, letter), (Some(Address::Matching(_)), _) | (None, b'r'))
        {
            bail!("invalid usage of line address 0");
        }
        match letter {
            b'#' | b':' | b'}' if from.is_some() => {
                bail!("{} doesn't want any addresses", letter as char)
            }
            b'q' | b'Q' if to.is_some() => bail!("command only uses one address"),
            b'#' => drop(self.line()),
            b'v' => drop(self.label()),
            b':' => match self.label() {
                [] => bail!("\":\" lacks a label"),
                label => self.labels.push((label, index)),
            },
            b'}' => {
                let start = self.open_blocks.pop().ok_or("unexpected `}'")?;
                self.script.commands[start].action = Action::Block(index);
                self.end_of_command()?;
            }
            _ => {
                let action = self.action(letter, index)?;
                self.script.commands.push(Command { from, to, negated, action });
            }
        }
        Ok(())
    }

    fn action(&mut self, letter: u8, index: usize) -> Result<Action> {
        let action = match letter {
            b'{' => {
                self.open_blocks.push(index);
                return Ok(Action::Block(index));
            }
            b'b' | b't' | b'T' => {
                let label = self.label();
                self.branches.push((label, index));
                let when = (letter != b'b').then_some(letter == b't');
                return Ok(Action::Branch { when, target: index });
            }
            b'a' => Action::Append(self.text()?),
            b'i' => Action::Insert(self.text()?),
            b'c' => Action::Change(self.text()?),
            b'r' => Action::ReadFile(self.file_name()?),
            b'R' => Action::ReadLine(self.file_name()?),
            b'w' | b'W' => Action::Write { output: self.output()?, first_line: letter == b'W' },
            b'q' | b'Q' => {
                Action::Quit { print: letter == b'q', status: self.number().unwrap_or(0) as u8 }
            }
            b'l' => Action::List(self.number().map(|length| length as usize)),
            b'e' => Action::Execute(self.line().to_vec()),
            b's' => Action::Substitute(self.substitution()?.into()),
            b'y' => self.transliteration()?,
            _ if b"=dDFgGhHnNpPxz".contains(&letter) => Action::Plain(letter),
            _ => bail!("unknown command: `{}'", letter.escape_ascii()),
        };
        self.end_of_command()?;
        Ok(action)
    }

    fn end_of_command(&mut self) -> Result {
        match self.blanks().rest {
            [] | [b';' | b'\n' | b'}' | b'#', ..] => Ok(()),
            _ => bail!("extra characters after command"),
        }
    }

    fn label(&mut self) -> &'a [u8] {
        self.blanks().take_while(|byte| !b";}#".contains(&byte) && !byte.is_ascii_whitespace())
    }

    fn file_name(&mut self) -> Result<String> {
        match self.line() {
            [] => bail!("missing filename in r/R/w/W commands"),
            name => Ok(utility::utf8(name)?.to_owned()),
        }
    }

    fn output(&mut self) -> Result<usize> {
        let name = self.file_name()?;
        let outputs = &mut self.script.outputs;
        Ok(outputs.iter().position(|known| *known == name).unwrap_or_else(|| {
            outputs.push(name);
            outputs.len() - 1
        }))
    }

    /// The text of `a`, `i` or `c`, with its newline.
    fn text(&mut self) -> Result<Vec<u8>> {
        if self.blanks().rest.is_empty() {
            bail!("expected \\ after `a', `c' or `i'");
        }
        if self.eat(b'\\') && !self.eat(b'\n') && self.rest.is_empty() {
            return Ok(Vec::new());
        }
        let mut raw = Vec::new();
        loop {
            raw.extend(self.take_while(|byte| byte != b'\n' && byte != b'\\'));
            if !self.eat(b'\\') {
                break;
            }
            raw.extend(self.next().into_iter().flat_map(|quoted| [b'\\', quoted]));
        }
        Ok([escape::apply(&raw, escape::sed), vec![b'\n']].concat())
    }

    fn address(&mut self) -> Result<Option<Address>> {
        if let Some(first) = self.number() {
            let step = if self.blanks().eat(b'~') { self.number().unwrap_or(0) } else { 0 };
            return Ok(Some(if step == 0 {
                Address::Line(first)
            } else {
                Address::Every(first, step)
            }));
        }
        if self.eat(b'$') {
            return Ok(Some(Address::Last));
        }
        if !self.eat(b'\\') && !self.rest.starts_with(b"/") {
            return Ok(None);
        }
        let source = self.next().and_then(|delimiter| self.delimited(delimiter, true));
        let source = source.ok_or("unterminated address regex")?;
        let letters = self.take_while(|byte| b"IM ".contains(&byte));
        let flags =
            Flags { ignore_case: letters.contains(&b'I'), multiline: letters.contains(&b'M') };
        Ok(Some(Address::Matching(self.regex(&source, flags)?)))
    }

    fn range_end(&mut self) -> Result<Address> {
        let end = if self.blanks().eat(b'+') {
            self.number().map(Address::Following)
        } else if self.eat(b'~') {
            self.number().map(Address::Multiple)
        } else {
            self.address()?
        };
        Ok(end.ok_or("unexpected `,'")?)
    }

    fn regex(&self, source: &[u8], flags: Flags) -> Result<Option<Regex>> {
        match source {
            [] if flags == Flags::default() => Ok(None),
            [] => bail!("cannot specify modifiers on empty regexp"),
            _ => {
                let dialect = Dialect::Sed { extended: self.extended };
                Regex::new(&escape::spell_signs(source), dialect, flags).map(Some)
            }
        }
    }

    /// The text up to `delimiter`, which loses its backslash where it has one.
    fn delimited(&mut self, delimiter: u8, is_regex: bool) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            let (kept, length) = match *self.rest {
                [] | [b'\n', ..] => return None,
                [byte, ..] if byte == delimiter => return self.next().map(|_| text),
                [b'\\', b'&', ..] if !is_regex => (0..2, 2),
                [b'\\', byte, ..] if byte == delimiter || byte == b'\n' => (1..2, 2),
                [b'\\', _, ..] => (0..2, 2),
                [b'[', ..] if is_regex => {
                    escape::bracket_length(self.rest, false).map(|n| (0..n, n))?
                }
                _ => (0..1, 1),
            };
            text.extend(&self.rest[kept]);
            self.rest = &self.rest[length..];
        }
    }

    /// The two halves of `s` or `y`.
    fn halves(&mut self, letter: char) -> Result<(Vec<u8>, Vec<u8>)> {
        let halves = match self.next() {
            Some(0x80..) => bail!("delimiter character is not a single-byte character"),
            Some(mark) => self.delimited(mark, letter == 's').zip(self.delimited(mark, false)),
            None => None,
        };
        let Some(halves) = halves else { bail!("unterminated `{letter}' command") };
        Ok(halves)
    }

    fn substitution(&mut self) -> Result<Substitution> {
        let (source, replacement) = self.halves('s')?;
        let replacement = Replacement::parse(&replacement);
        let (mut s, mut flags) =
            (Substitution { replacement, ..Default::default() }, Flags::default());
        while self.end_of_command().is_err() {
            if let Some(occurrence) = self.number() {
                if occurrence == 0 || s.occurrence.replace(occurrence as usize).is_some() {
                    bail!("the `s' command takes one number, which may not be zero");
                }
                continue;
            }
            match self.next() {
                Some(b'g') if !s.global => s.global = true,
                Some(b'p') if !s.print => s.print = true,
                Some(b'e') => s.execute = true,
                Some(b'i' | b'I') => flags.ignore_case = true,
                Some(b'm' | b'M') => flags.multiline = true,
                Some(b'w') => s.output = Some(self.output()?),
                Some(b'\r') if self.rest.starts_with(b"\n") => {}
                _ => bail!("unknown option to `s'"),
            }
        }
        s.regex = self.regex(&source, flags)?;
        let highest = s.replacement.highest_group;
        if s.regex.as_ref().is_some_and(|regex| highest > regex.group_count) {
            bail!("invalid reference \\{highest} on `s' command's RHS");
        }
        Ok(s)
    }

    fn transliteration(&mut self) -> Result<Action> {
        let (from, to) = self.halves('y')?;
        let [from, to] = [from, to].map(|half| escape::apply(&half, escape::sed));
        if chars::count(&from) != chars::count(&to) {
            bail!("strings for `y' command are different lengths");
        }
        let pairs = chars::split(&from).zip(chars::split(&to));
        Ok(Action::Transliterate(pairs.map(|(from, to)| (from.to_vec(), to.to_vec())).collect()))
    }
}
