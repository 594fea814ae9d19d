//! Finds the variable or element that a name means, and gives it a value.

use std::rc::Rc;

use bstr::ByteSlice;

use super::{Flow, Shell, Stop};
use crate::state::{Key, Switch, Text, Value};
use crate::syntax::{self, Assigned, Assignment, Element, Parser, name_length};
use crate::text::{Bytes, Letters, Quotes, decimal, quote};

/// References to references. bash stops at the same number.
const MAX_REFERENCES: usize = 8;
/// A value in one of these changes what bash does, and would change nothing here.
const UNHEEDED: [&str; 6] =
    ["BASH_ENV", "BASH_XTRACEFD", "CDPATH", "FUNCNEST", "GLOBIGNORE", "TIMEFORMAT"];

/// A variable, or one element of it.
#[derive(Clone)]
pub struct Place {
    pub name: String,
    pub key: Option<Key>,
}

/// What `(…)` holds, expanded: each value with any key, and whether to append to that.
pub type Elements = Vec<(Option<(Bytes, bool)>, Bytes)>;

/// The name that `text` starts with, what stands in brackets after it, and the rest.
pub fn split_subscript(text: &[u8]) -> (&str, Option<&[u8]>, &[u8]) {
    let (name, rest) = text.split_at(name_length(text));
    let name = name.to_str().unwrap_or_default();
    let (mut depth, mut quote, mut at) = (0, None, 0);
    while let Some(&byte) = rest.get(at).filter(|_| rest[0] == b'[') {
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => at += 1,
            (_, Some(open)) => quote = quote.filter(|_| byte != open),
            (b'\'' | b'"', _) if rest[at + 1..].contains(&byte) => quote = Some(byte),
            (b'[', _) => depth += 1,
            (b']', _) if depth == 1 => return (name, Some(&rest[1..at]), &rest[at + 1..]),
            (b']', _) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (name, None, rest)
}

impl Shell {
    /// Follows references. `subscript` has been expanded.
    pub fn place(&mut self, name: &str, mut subscript: Option<Bytes>) -> Flow<Place> {
        let mut name = name.to_owned();
        for _ in 0..=MAX_REFERENCES {
            let variable = self.state.variables.get(&name);
            let Some(target) =
                variable.filter(|it| it.attributes.has(b'n')).and_then(|it| it.get(None))
            else {
                let key = subscript.map(|subscript| self.key(&name, subscript)).transpose()?;
                return Ok(Place { name, key });
            };
            let target = target.clone();
            let (next, inner, _) = split_subscript(&target);
            name = next.to_owned();
            if let Some(inner) = inner {
                if subscript.is_some() || matches!(inner, b"@" | b"*") {
                    return Err(self
                        .refuse(format_args!("this use of a reference to {}", target.as_bstr())));
                }
                subscript = Some(self.expand_subscript(inner)?);
            }
        }
        Err(self.refuse(format_args!("a circle of references, as through {name},")))
    }

    /// The name of the whole variable that `name` means.
    pub fn whole(&mut self, name: &str) -> Flow<String> {
        match self.place(name, None)? {
            Place { name, key: None } => Ok(name),
            _ => {
                Err(self
                    .refuse(format_args!("using {name}, a reference to one element, as a whole")))
            }
        }
    }

    /// For a name that came as text, such as `read`'s, whose subscript is still to be expanded.
    pub fn place_named(&mut self, text: &[u8]) -> Flow<Place> {
        match split_subscript(text) {
            (name, subscript, []) if !name.is_empty() => {
                let subscript = subscript.map(|it| self.expand_subscript(it)).transpose()?;
                self.place(name, subscript)
            }
            _ => Err(self.not_a_name(text)),
        }
    }

    pub fn not_a_name(&self, text: &[u8]) -> Stop {
        self.fail(1, format_args!("`{}': not a valid identifier", text.as_bstr()))
    }

    pub fn expand_subscript(&mut self, text: &[u8]) -> Flow<Bytes> {
        match text.find_byteset(b"\\$`'\"").map(|_| Parser::whole_word(text)) {
            Some(Ok(word)) => self.expand_text(&word),
            _ => Ok(text.into()),
        }
    }

    /// An index below zero counts from the end, and stays below zero if it is beyond the start.
    fn key(&mut self, name: &str, subscript: Bytes) -> Flow<Key> {
        if self.state.variables.get(name).is_some_and(|variable| variable.is_map()) {
            return Ok(Key::Name(subscript));
        }
        Ok(Key::Index(match self.calculate(&subscript)? {
            index if index < 0 => index + self.state.variable(name).map_or(0, |it| it.end()),
            index => index,
        }))
    }

    pub fn get(&mut self, Place { name, key }: &Place) -> Option<Text> {
        self.state.variable(name)?.get(key.as_ref()).cloned()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Bytes>) -> Flow<()> {
        let place = self.place(name, None)?;
        self.assign(place, value.into(), false)
    }

    /// Gives its attributes.
    pub fn check_writable(&self, name: &str) -> Flow<Letters> {
        let attributes = self.state.variables.get(name).map(|it| it.attributes).unwrap_or_default();
        match attributes.has(b'r') {
            true => Err(self.blunder(format_args!("{name}: readonly variable"))),
            false => Ok(attributes),
        }
    }

    pub fn assign(&mut self, place: Place, mut value: Bytes, mut appends: bool) -> Flow<()> {
        let attributes = self.check_writable(&place.name)?;
        if matches!(&place.key, Some(Key::Index(..0)))
            || matches!(&place.key, Some(Key::Name(key)) if key.is_empty())
        {
            return Err(self.blunder(format_args!("{}: bad array subscript", place.name)));
        }
        if attributes.has(b'i') {
            let old = self.get(&place).filter(|_| std::mem::take(&mut appends)).unwrap_or_default();
            value = decimal(self.calculate(&old)?.wrapping_add(self.calculate(&value)?));
        }
        if attributes.has(b'u') || attributes.has(b'l') {
            let sign = if attributes.has(b'u') { b'^' } else { b',' };
            let old = self.get(&place).filter(|_| std::mem::take(&mut appends)).unwrap_or_default();
            value = self.state.locale().recase(&[&old[..], &value].concat(), sign, |_, _| true);
        }
        let Place { name, key } = place;
        if UNHEEDED.contains(&&name[..]) && !value.is_empty() {
            return Err(self.refuse(name));
        }
        if name == "OPTIND" {
            self.state.letters_read = 0;
        }
        if self.state.special.assign(&name, &value) {
            return Ok(());
        }
        let exports = self.state.is_on(Switch::AllExport) && key.is_none();
        let variable = self.state.variables.entry(&name);
        variable.attributes.set(b'x', exports || attributes.has(b'x'));
        match variable.slot(key) {
            slot if appends => Rc::make_mut(slot).extend(value),
            slot => *slot = Rc::new(value),
        }
        Ok(())
    }

    pub(super) fn run_assignment(&mut self, assignment: &Assignment) -> Flow<()> {
        let Assignment { name, subscript, appends, value } = assignment;
        let sign = if *appends { "+=" } else { "=" };
        match value {
            Assigned::Word(word) => {
                let value = self.expand_assigned(word)?;
                self.trace(|| format!("{name}{sign}{}", quote(&value, Quotes::IfNeeded)))?;
                let subscript = subscript.as_ref().map(|it| self.expand_text(it)).transpose()?;
                let place = self.place(name, subscript)?;
                self.assign(place, value, *appends)
            }
            Assigned::Array(_) if subscript.is_some() => {
                Err(self.fail(1, format_args!("{name}: cannot assign list to array member")))
            }
            Assigned::Array(elements) => {
                let name = self.whole(name)?;
                let is_map = self.state.variables.get(&name).is_some_and(|it| it.is_map());
                let elements = self.expand_elements(elements, is_map)?;
                self.trace(|| {
                    let values = elements.iter().map(|(_, value)| quote(value, Quotes::IfNeeded));
                    format!("{name}{sign}({})", values.collect::<Vec<_>>().join(" "))
                })?;
                self.assign_array(&name, elements, *appends)
            }
        }
    }

    pub fn expand_elements(&mut self, elements: &[Element], is_map: bool) -> Flow<Elements> {
        let (mut expanded, mut values) = (Elements::new(), Vec::new());
        for Element { key, value } in elements {
            match key {
                Some((key, appends)) => {
                    let key = Some((self.expand_text(key)?, *appends));
                    expanded.push((key, self.expand_assigned(value)?));
                }
                None if is_map => expanded.push((None, self.expand_text(value)?)),
                None => {
                    self.expand_into(value, &mut values)?;
                    expanded.extend(values.drain(..).map(|value| (None, value)));
                }
            }
        }
        Ok(expanded)
    }

    /// `name` is no reference.
    pub fn assign_array(&mut self, name: &str, elements: Elements, appends: bool) -> Flow<()> {
        self.check_writable(name)?;
        let variable = self.state.variables.entry(name);
        if !appends {
            variable.value = Value::Unset;
        }
        variable.make_array();
        let (is_map, mut next, mut elements) =
            (variable.is_map(), variable.end(), elements.into_iter());
        while let Some((key, value)) = elements.next() {
            let (key, value, appends) = match key {
                Some((key, appends)) => (self.key(name, key)?, value, appends),
                // Keys and values take turns.
                None if is_map => (Key::Name(value), elements.next().unwrap_or_default().1, false),
                None => (Key::Index(next), value, false),
            };
            if let Key::Index(index) = key {
                next = index.saturating_add(1);
            }
            self.assign(Place { name: name.to_owned(), key: Some(key) }, value, appends)?;
        }
        Ok(())
    }

    /// Fills the indexed array that `name` means: anew, or over what it has from `origin` on.
    pub fn set_list(&mut self, name: &[u8], values: Vec<Bytes>, origin: Option<usize>) -> Flow<()> {
        let name = self.whole(syntax::name(name).ok_or_else(|| self.not_a_name(name))?)?;
        if self.state.variables.get(&name).is_some_and(|variable| variable.is_map()) {
            return Err(self.fail(1, format_args!("{name}: not an indexed array")));
        }
        let mut first = origin.map(|origin| (decimal(origin), false));
        let elements = values.into_iter().map(|value| (first.take(), value)).collect();
        self.assign_array(&name, elements, origin.is_some())
    }
}
