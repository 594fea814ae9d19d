//! `$name` and `${…}`.

use std::rc::Rc;

use bstr::ByteSlice;
use wildcard::Pattern;

use super::{Piece, Pieces};
use crate::builtins::ATTRIBUTES;
use crate::run::{Flow, Shell};
use crate::state::{Key, Switch, Text, Variable};
use crate::syntax::{Operation, Parameter, Parser, Subscript, Word, name_length};
use crate::text::{self, Bytes, Escapes, Quotes, decimal};

/// What a parameter holds.
enum Found {
    Unset,
    One(Text),
    /// With its `@` or `*`.
    Many(Vec<Text>, u8),
}

impl Found {
    fn number(number: impl ToString) -> Self {
        Self::One(Rc::new(decimal(number)))
    }

    fn map(self, change: impl Fn(&[u8]) -> Bytes) -> Self {
        match self {
            Self::Unset => Self::Unset,
            Self::One(text) => Self::One(Rc::new(change(&text))),
            Self::Many(all, sign) => {
                Self::Many(all.iter().map(|it| Rc::new(change(it))).collect(), sign)
            }
        }
    }
}

impl Parameter {
    /// The `@` or `*` with which it means all the elements.
    fn all(&self) -> Option<u8> {
        match (&self.subscript, self.name.as_bytes()) {
            (Some(Subscript::All(sign)), _) | (None, [sign @ (b'@' | b'*')]) => Some(*sign),
            _ => None,
        }
    }
}

impl Shell {
    pub(super) fn gather_parameter(
        &mut self,
        parameter: &Parameter,
        pieces: &mut Pieces,
    ) -> Flow<()> {
        let (operation, target) = (&parameter.operation, self.indirect_target(parameter)?);
        let parameter = target.as_ref().unwrap_or(parameter);
        let found = match operation {
            Operation::Fallback { sign, colon, word } => {
                return self.gather_fallback(parameter, *sign, *colon, word, pieces);
            }
            Operation::Length if parameter.all().is_some() => {
                Found::number(self.array(parameter)?.count())
            }
            Operation::Keys => {
                let keys = self.array(parameter)?.entries().into_iter();
                Found::Many(
                    keys.map(|(key, _)| key.into_text().into()).collect(),
                    parameter.all().unwrap_or(b'@'),
                )
            }
            Operation::Names(sign) => {
                let all = self
                    .state
                    .variables
                    .iter()
                    .filter(|(name, it)| name.starts_with(&parameter.name) && it.count() > 0);
                Found::Many(all.map(|(name, _)| Rc::new(name.clone().into())).collect(), *sign)
            }
            Operation::Slice { offset, length } if let Some(sign) = parameter.all() => {
                Found::Many(self.slice_array(parameter, offset, length.as_ref())?, sign)
            }
            Operation::Transform(b'a') => {
                Found::One(Rc::new(self.array(parameter)?.attributes.among(ATTRIBUTES).into()))
            }
            _ => match self.find(parameter)? {
                Found::Unset if self.state.is_on(Switch::NoUnset) => {
                    return Err(self.unbound(&parameter.name));
                }
                found => self.operate(found, operation)?,
            },
        };
        self.push_found(found, pieces);
        Ok(())
    }

    pub fn unbound(&self, name: &str) -> crate::run::Stop {
        let sign = if name_length(name.as_bytes()) == 0 { "$" } else { "" };
        self.die(format_args!("{sign}{name}: unbound variable"))
    }

    /// The parameter that `${!name}` names.
    fn indirect_target(&mut self, parameter: &Parameter) -> Flow<Option<Parameter>> {
        let is_reference =
            self.state.variables.get(&parameter.name).is_some_and(|it| it.attributes.has(b'n'));
        if !parameter.indirect || is_reference {
            return Ok(None);
        }
        let Found::One(text) = self.find(parameter)? else {
            return Err(
                self.fail(1, format_args!("{}: invalid indirect expansion", parameter.name))
            );
        };
        let invalid = || self.fail(1, format_args!("{}: invalid variable name", text.as_bstr()));
        Parser::whole_parameter(&text).ok_or_else(invalid).map(Some)
    }

    /// The whole variable, or the positional parameters as one.
    fn array(&mut self, parameter: &Parameter) -> Flow<Variable> {
        if name_length(parameter.name.as_bytes()) == 0 {
            return Ok(Variable::list(self.state.positional.iter().cloned()));
        }
        let name = self.whole(&parameter.name)?;
        Ok(self.state.variable(&name).unwrap_or_default())
    }

    fn find(&mut self, parameter: &Parameter) -> Flow<Found> {
        let (state, name) = (&self.state, &parameter.name);
        let text = match (name.as_bytes(), parameter.all()) {
            (_, Some(sign)) => {
                let entries = self.array(parameter)?.entries().into_iter();
                return Ok(Found::Many(entries.map(|(_, value)| value).collect(), sign));
            }
            (b"#", _) => return Ok(Found::number(state.positional.len())),
            (b"?", _) => return Ok(Found::number(state.status)),
            (b"$", _) => return Ok(Found::number(state.special.id)),
            (b"!", _) => return Ok(state.special.last_job.map_or(Found::Unset, Found::number)),
            (b"-", _) => Some(Rc::new(
                [state.switches.letters(), b"c"[..state.has_string.into()].into()].concat(),
            )),
            ([b'0'..=b'9', ..], _) => match name.parse::<usize>().unwrap_or(usize::MAX) {
                0 => Some(state.zero.clone()),
                number => state.positional.get(number - 1).cloned(),
            },
            // Of a reference, `${!name}` is the name that it leads to.
            _ if parameter.indirect
                && state.variables.get(name).is_some_and(|it| it.attributes.has(b'n')) =>
            {
                Some(Rc::new(self.place(name, None)?.name.into()))
            }
            _ => {
                let place = self.place_of(parameter)?;
                self.get(&place)
            }
        };
        Ok(text.map_or(Found::Unset, Found::One))
    }

    fn place_of(&mut self, parameter: &Parameter) -> Flow<crate::run::Place> {
        let subscript = match &parameter.subscript {
            Some(Subscript::At(word)) => Some(self.expand_text(word)?),
            _ => None,
        };
        self.place(&parameter.name, subscript)
    }

    fn push_found(&self, found: Found, pieces: &mut Pieces) {
        let (all, sign) = match found {
            Found::Unset => return,
            Found::One(text) => return pieces.push_value(Rc::unwrap_or_clone(text)),
            Found::Many(all, sign) => (all, sign),
        };
        let separators = self.state.separators();
        let first = &separators[..self.state.locale().first(separators)];
        let stay_apart =
            if pieces.are_split && !pieces.is_in_quotes { first.is_empty() } else { sign == b'@' };
        if !stay_apart {
            return pieces.push_value(bstr::join(first, all.iter().map(|text| &text[..])));
        }
        pieces.had_empty_list |= all.is_empty();
        for (at, text) in all.into_iter().enumerate() {
            pieces.all.extend((at > 0).then_some(Piece::Break));
            pieces.push_value(Rc::unwrap_or_clone(text));
        }
    }

    fn gather_fallback(
        &mut self,
        parameter: &Parameter,
        sign: u8,
        colon: bool,
        word: &Word,
        pieces: &mut Pieces,
    ) -> Flow<()> {
        let (name, mut found) = (&parameter.name, self.find(parameter)?);
        let is_missing = match &found {
            Found::Unset => true,
            Found::One(text) => colon && text.is_empty(),
            Found::Many(all, _) => {
                all.is_empty() || (colon && matches!(&all[..], [only] if only.is_empty()))
            }
        };
        match (sign, is_missing) {
            (b'-', true) | (b'+', false) => {
                let was_in_operand = std::mem::replace(&mut pieces.is_in_operand, true);
                self.gather(word, pieces)?;
                pieces.is_in_operand = was_in_operand;
                return Ok(());
            }
            (b'=', true) if name_length(name.as_bytes()) == 0 => {
                return Err(self.fail(1, format_args!("${name}: cannot assign in this way")));
            }
            (b'=', true) => {
                let (value, place) = (self.expand_assigned(word)?, self.place_of(parameter)?);
                self.assign(place.clone(), value, false)?;
                found = Found::One(self.get(&place).unwrap_or_default());
            }
            (b'?', true) => {
                let message = Some(self.expand_text(word)?).filter(|message| !message.is_empty());
                let usual = if colon { "parameter null or not set" } else { "parameter not set" };
                return Err(
                    self.die(format_args!("{name}: {}", message.unwrap_or(usual.into()).as_bstr()))
                );
            }
            _ => {}
        }
        self.push_found(found, pieces);
        Ok(())
    }

    fn slice_array(
        &mut self,
        parameter: &Parameter,
        offset: &Word,
        length: Option<&Word>,
    ) -> Flow<Vec<Text>> {
        let array = match parameter.subscript {
            Some(_) => self.array(parameter)?,
            None => Variable::list(
                [&self.state.zero].into_iter().chain(&*self.state.positional).cloned(),
            ),
        };
        let offset = self.evaluate(offset)?;
        let start = if offset < 0 { offset + array.end() } else { offset };
        let length = length.map_or(Ok(i64::MAX), |length| self.evaluate(length))?;
        if length < 0 {
            return Err(self.fail(1, format_args!("{length}: substring expression < 0")));
        }
        let entries = (0..).zip(array.entries()).filter_map(|(at, (key, value))| {
            let index = if let Key::Index(index) = key { index } else { at };
            (0..=index).contains(&start).then_some(value)
        });
        Ok(entries.take(length.try_into().unwrap_or(usize::MAX)).collect())
    }

    /// The operations that treat each value alike.
    fn operate(&mut self, found: Found, operation: &Operation) -> Flow<Found> {
        if matches!(operation, Operation::None) {
            return Ok(found);
        }
        let syntax = self.state.pattern_syntax(None);
        let locale = syntax.locale;
        Ok(match operation {
            Operation::Length if matches!(found, Found::Unset) => Found::number(0),
            Operation::Length => found.map(|text| decimal(locale.count(text))),
            Operation::Trim { from_end, longest, pattern } => {
                let pattern = self.expand_pattern(pattern, syntax)?;
                found.map(|text| {
                    let cut = pattern.affix(text, *from_end, *longest).unwrap_or(0);
                    if *from_end { &text[..text.len() - cut] } else { &text[cut..] }.into()
                })
            }
            Operation::Replace { scope, pattern, with } => {
                let syntax = self.state.pattern_syntax(Some(Switch::NoCaseMatch));
                let (pattern, with) =
                    (self.expand_pattern(pattern, syntax)?, self.replacement(with)?);
                found.map(|text| replace(text, &pattern, *scope, &with))
            }
            Operation::Slice { offset, length } => match found {
                Found::One(text) => {
                    Found::One(Rc::new(self.slice(&text, offset, length.as_ref())?))
                }
                other => other,
            },
            Operation::Recase { sign, all, pattern } => {
                let chosen = (!pattern.is_empty())
                    .then(|| self.expand_pattern(pattern, syntax))
                    .transpose()?;
                let is_chosen = |at, it: &[u8]| {
                    (*all || at == 0) && chosen.as_ref().is_none_or(|pattern| pattern.matches(it))
                };
                found.map(|text| locale.recase(text, *sign, is_chosen))
            }
            Operation::Transform(b'Q') => {
                found.map(|text| text::quote(text, Quotes::Single).into())
            }
            Operation::Transform(b'E') => found.map(|text| text::unescape(text, Escapes::Quote).0),
            Operation::Transform(b'U') => found.map(|text| locale.recase(text, b'^', |_, _| true)),
            Operation::Transform(b'u') => {
                found.map(|text| locale.recase(text, b'^', |at, _| at == 0))
            }
            Operation::Transform(b'L') => found.map(|text| locale.recase(text, b',', |_, _| true)),
            Operation::Transform(letter) => {
                return Err(self.refuse(format_args!("${{…@{}}}", char::from(*letter))));
            }
            _ => found,
        })
    }

    fn slice(&mut self, text: &[u8], offset: &Word, length: Option<&Word>) -> Flow<Bytes> {
        let locale = if text.is_ascii() { text::Locale::C } else { self.state.locale() };
        let (count, offset) = (locale.count(text) as i64, self.evaluate(offset)?);
        let start = if offset < 0 { offset + count } else { offset };
        let length = length.map_or(Ok(count), |length| self.evaluate(length))?;
        let end = if length < 0 { count + length } else { start.saturating_add(length).min(count) };
        match (0..=count).contains(&start) {
            false => Ok(Bytes::new()),
            true if end < start => {
                Err(self.fail(1, format_args!("{length}: substring expression < 0")))
            }
            true => Ok(text
                [locale.offset(text, start as usize)..locale.offset(text, end as usize)]
                .into()),
        }
    }

    /// The texts between which the match goes: it stands wherever an `&` is not quoted.
    fn replacement(&mut self, word: &Word) -> Flow<Vec<Bytes>> {
        let (mut texts, mut text) = (Vec::new(), Bytes::new());
        for piece in self.pieces(word, Pieces::default())? {
            let is_active =
                !matches!(piece, Piece::Quoted(_)) && self.state.is_on(Switch::Ampersand);
            let mut bytes = piece.text().iter().copied().peekable();
            while let Some(byte) = bytes.next() {
                match byte {
                    b'&' if is_active => texts.push(std::mem::take(&mut text)),
                    b'\\' if is_active => {
                        text.push(bytes.next_if(|it| b"&\\".contains(it)).unwrap_or(byte))
                    }
                    _ => text.push(byte),
                }
            }
        }
        texts.push(text);
        Ok(texts)
    }
}

fn replace(text: &[u8], pattern: &Pattern, scope: Option<u8>, with: &[Bytes]) -> Bytes {
    let found: Vec<_> = match scope {
        Some(b'#') => {
            pattern.affix(text, false, true).map(|length| 0..length).into_iter().collect()
        }
        Some(b'%') => pattern
            .affix(text, true, true)
            .map(|it| text.len() - it..text.len())
            .into_iter()
            .collect(),
        _ => pattern.find(text, if scope.is_some() { usize::MAX } else { 1 }),
    };
    let (mut replaced, mut done) = (Bytes::new(), 0);
    for range in found {
        replaced.extend(&text[done..range.start]);
        done = range.end;
        replaced.extend(with.join(&text[range]));
    }
    replaced.extend(&text[done..]);
    replaced
}
