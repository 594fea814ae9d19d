//! From a word to what it stands for: arguments, one text, a pattern or an expression.

mod braces;
mod glob;
mod parameter;
mod split;

use bstr::ByteSlice;
use wildcard::Pattern;

pub use split::{Field, split};

use crate::run::{Flow, Shell};
use crate::state::Switch;
use crate::syntax::{Parser, Part, Word, name_length};
use crate::text::{Bytes, decimal};

/// Expanded text, with what may still happen to it.
pub enum Piece {
    /// As it was written: its wildcards count.
    Bare(Bytes),
    /// From a substitution outside quotes: it is split, too.
    Loose(Bytes),
    Quoted(Bytes),
    /// Between two elements of `"$@"`.
    Break,
}

impl Piece {
    fn text(&self) -> &[u8] {
        match self {
            Self::Bare(text) | Self::Loose(text) | Self::Quoted(text) => text,
            Self::Break => b" ",
        }
    }
}

/// The pieces of one word, as they are gathered.
#[derive(Default)]
struct Pieces {
    all: Vec<Piece>,
    /// They are to become arguments, not one text.
    are_split: bool,
    is_in_quotes: bool,
    /// In the word of `${name:-word}`, whose own text is split too.
    is_in_operand: bool,
    /// A tilde counts after a colon too.
    is_assigned: bool,
    /// An empty `"$@"` has come, which leaves no argument at all.
    had_empty_list: bool,
}

impl Pieces {
    fn push_value(&mut self, value: Bytes) {
        self.all.push(if self.is_in_quotes { Piece::Quoted(value) } else { Piece::Loose(value) });
    }

    fn push_plain(&mut self, text: &[u8]) {
        self.all.push(if self.is_in_operand {
            Piece::Loose(text.into())
        } else {
            Piece::Bare(text.into())
        });
    }
}

/// The pieces as one text, with a backslash before each quoted byte that is among `special`.
fn join(pieces: Vec<Piece>, special: &[u8]) -> Bytes {
    let mut text = Bytes::new();
    for piece in pieces {
        match piece {
            Piece::Quoted(quoted) if !special.is_empty() => escape(&mut text, &quoted, special),
            Piece::Bare(first) | Piece::Loose(first) | Piece::Quoted(first) if text.is_empty() => {
                text = first
            }
            other => text.extend(other.text()),
        }
    }
    text
}

fn escape(out: &mut Bytes, text: &[u8], special: &[u8]) {
    for byte in text {
        out.extend(special.contains(byte).then_some(b'\\'));
        out.push(*byte);
    }
}

/// The length of the `name=` that an argument starts with, after which a tilde counts.
fn assigned_length(text: &[u8]) -> usize {
    let name = name_length(text);
    if name > 0 && text.get(name) == Some(&b'=') { name + 1 } else { 0 }
}

/// The bytes that can mean something in a pattern.
const WILDCARDS: &[u8] = br"\*?[]()|!^-+@";

impl Shell {
    /// Adds the arguments that `word` stands for.
    pub fn expand_into(&mut self, word: &Word, args: &mut Vec<Bytes>) -> Flow<()> {
        if self.state.is_on(Switch::Braces) && braces::may_expand(word) {
            return braces::each(word, &mut |word| self.expand_fields(word, args));
        }
        self.expand_fields(word, args)
    }

    fn expand_fields(&mut self, word: &[Part], args: &mut Vec<Bytes>) -> Flow<()> {
        let is_assigned =
            matches!(word.first(), Some(Part::Plain(text)) if assigned_length(text) > 0);
        let pieces =
            self.pieces(word, Pieces { are_split: true, is_assigned, ..Pieces::default() })?;
        split(pieces, &self.state).into_iter().try_for_each(|field| self.glob(field, args))
    }

    pub fn expand_text(&mut self, word: &Word) -> Flow<Bytes> {
        Ok(join(self.pieces(word, Pieces::default())?, b""))
    }

    pub fn expand_assigned(&mut self, word: &Word) -> Flow<Bytes> {
        Ok(join(self.pieces(word, Pieces { is_assigned: true, ..Pieces::default() })?, b""))
    }

    /// As a here-document's text is.
    pub fn expand_document(&mut self, text: &[u8]) -> Flow<Bytes> {
        let word = Parser::whole_document(text).map_err(|error| self.misread(error))?;
        self.expand_text(&word)
    }

    pub fn expand_pattern(&mut self, word: &Word, syntax: wildcard::Syntax) -> Flow<Pattern> {
        Ok(Pattern::new(&join(self.pieces(word, Pieces::default())?, WILDCARDS), syntax))
    }

    pub fn expand_regex(&mut self, word: &Word) -> Flow<Bytes> {
        let (mut regex, mut is_in_brackets) = (Bytes::new(), false);
        for piece in self.pieces(word, Pieces::default())? {
            match piece {
                // Between brackets a backslash would be one more member.
                Piece::Quoted(text) if !is_in_brackets => {
                    escape(&mut regex, &text, br"\.[()*+?{|^$")
                }
                Piece::Quoted(text) => regex.extend(text),
                other => {
                    let text = other.text().replace("[:", "").replace(":]", "").replace(r"\[", "");
                    let last = text.rfind_byteset(b"[]").map(|at| text[at] == b'[');
                    is_in_brackets = last.unwrap_or(is_in_brackets);
                    regex.extend(other.text());
                }
            }
        }
        Ok(regex)
    }

    /// What comes into a subscript is escaped, since the calculator expands that once more.
    pub fn expand_arithmetic(&mut self, word: &Word) -> Flow<Bytes> {
        let (mut text, mut depth) = (Bytes::new(), 0);
        for part in word {
            if let Part::Plain(plain) = part {
                depth += plain
                    .iter()
                    .map(|it| i32::from(*it == b'[') - i32::from(*it == b']'))
                    .sum::<i32>();
                text.extend(plain);
                continue;
            }
            let value = join(self.pieces(std::slice::from_ref(part), Pieces::default())?, b"");
            match (depth > 0, text.last()) {
                // In `m['$key']` the quotes already keep it whole.
                (true, Some(b'\'')) | (false, _) => text.extend(value),
                (true, _) => escape(&mut text, &value, br#"\[]$`'""#),
            }
        }
        Ok(text)
    }

    pub fn evaluate(&mut self, expression: &Word) -> Flow<i64> {
        let text = self.expand_arithmetic(expression)?;
        self.calculate(&text)
    }

    fn pieces(&mut self, word: &[Part], mut pieces: Pieces) -> Flow<Vec<Piece>> {
        self.gather(word, &mut pieces)?;
        Ok(pieces.all)
    }

    fn gather(&mut self, word: &[Part], pieces: &mut Pieces) -> Flow<()> {
        for (at, part) in word.iter().enumerate() {
            match part {
                Part::Plain(text) if text.contains(&b'~') => {
                    self.gather_tildes(text, at == 0, at + 1 == word.len(), pieces);
                }
                Part::Plain(text) => pieces.push_plain(text),
                Part::Quoted(text) => pieces.all.push(Piece::Quoted(text.clone())),
                Part::Double(inner) => self.gather_quoted(inner, pieces)?,
                Part::Parameter(parameter) => self.gather_parameter(parameter, pieces)?,
                Part::Output(list) => pieces.push_value(self.substitute_output(list)?),
                Part::Process(reads, command) => {
                    pieces.all.push(Piece::Quoted(self.substitute_process(*reads, command)?));
                }
                Part::Arithmetic(expression) => {
                    pieces.push_value(decimal(self.evaluate(expression)?))
                }
                Part::Bad(text) => {
                    return Err(self.blunder(format_args!("{}: bad substitution", text.as_bstr())));
                }
            }
        }
        Ok(())
    }

    fn gather_quoted(&mut self, inner: &Word, pieces: &mut Pieces) -> Flow<()> {
        let (start, was_in_quotes) = (pieces.all.len(), pieces.is_in_quotes);
        (pieces.is_in_quotes, pieces.had_empty_list) = (true, false);
        self.gather(inner, pieces)?;
        pieces.is_in_quotes = was_in_quotes;
        if pieces.all[start..].iter().all(|piece| piece.text().is_empty()) {
            pieces.all.truncate(start);
            pieces.all.extend((!pieces.had_empty_list).then_some(Piece::Quoted(Bytes::new())));
        }
        Ok(())
    }

    /// There are no users, so `~name` stays as it is.
    fn tilde(&self, name: &[u8]) -> Option<&[u8]> {
        let stack: Vec<_> = self.state.folder_stack().map(String::as_bytes).collect();
        let place = |digits| crate::text::descriptor(digits).map(|place| place as usize);
        match name {
            b"" => Some(self.state.text("HOME")?),
            b"+" => Some(self.state.text("PWD")?),
            b"-" => Some(self.state.text("OLDPWD")?),
            [b'-', digits @ ..] => stack.into_iter().nth_back(place(digits)?),
            [b'+', digits @ ..] | digits => stack.into_iter().nth(place(digits)?),
        }
    }

    /// `text` may start its word, and may end it.
    fn gather_tildes(&self, text: &[u8], starts: bool, ends: bool, pieces: &mut Pieces) {
        let is_assigned = pieces.is_assigned;
        let (name, text) =
            text.split_at(if starts && pieces.are_split { assigned_length(text) } else { 0 });
        pieces.push_plain(name);
        for (at, mut section) in
            text.split_inclusive(|byte| is_assigned && *byte == b':').enumerate()
        {
            let end = section.find_byteset(b"/:").or(ends.then_some(section.len()));
            let variable = match end.filter(|_| starts || at > 0).map(|end| &section[..end]) {
                Some([b'~', name @ ..]) => self.tilde(name),
                _ => None,
            };
            if let (Some(value), Some(end)) = (variable, end) {
                pieces.all.push(Piece::Quoted(value.to_vec()));
                section = &section[end..];
            }
            pieces.push_plain(section);
        }
    }
}
