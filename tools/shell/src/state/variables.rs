//! Variables, their three shapes, and the scopes of functions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::text::{Bytes, Letters, decimal};

pub type Text = Rc<Bytes>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variable {
    pub value: Value,
    /// As `declare` names them.
    pub attributes: Letters,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum Value {
    #[default]
    Unset,
    Text(Text),
    List(Rc<BTreeMap<i64, Text>>),
    /// Each value has the number of its arrival, and the last field counts those.
    Map(Rc<BTreeMap<Bytes, (u64, Text)>>, u64),
}

#[derive(Clone)]
pub enum Key {
    Index(i64),
    Name(Bytes),
}

impl Key {
    pub fn into_text(self) -> Bytes {
        match self {
            Self::Index(index) => decimal(index),
            Self::Name(name) => name,
        }
    }
}

impl Variable {
    pub fn text(text: impl Into<Bytes>) -> Self {
        Self { value: Value::Text(Rc::new(text.into())), attributes: Letters::default() }
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Text>>) -> Self {
        let value = Value::List(Rc::new((0..).zip(items.into_iter().map(Into::into)).collect()));
        Self { value, attributes: Letters::default() }.with(b'a')
    }

    pub fn with(mut self, attribute: u8) -> Self {
        self.attributes.set(attribute, true);
        self
    }

    pub fn is_map(&self) -> bool {
        self.attributes.has(b'A')
    }

    /// With no key, an array stands for its element 0.
    pub fn get(&self, key: Option<&Key>) -> Option<&Text> {
        match (&self.value, key) {
            (Value::Text(text), None | Some(Key::Index(0))) => Some(text),
            (Value::List(list), None) => list.get(&0),
            (Value::List(list), Some(Key::Index(index))) => list.get(index),
            (Value::Map(map, _), None) => map.get(&b"0"[..]).map(|(_, text)| text),
            (Value::Map(map, _), Some(Key::Name(name))) => map.get(name).map(|(_, text)| text),
            _ => None,
        }
    }

    /// Makes it an array, of the kind that its attributes say, with its old text as element 0.
    pub fn make_array(&mut self) {
        if matches!(self.value, Value::List(_) | Value::Map(..)) {
            return;
        }
        let old = self.get(None).cloned();
        self.attributes.set(b'a', !self.is_map());
        self.value =
            if self.is_map() { Value::Map(Rc::default(), 0) } else { Value::List(Rc::default()) };
        if let Some(old) = old {
            *self.slot(None) = old;
        }
    }

    /// The place for a value, which is made if need be.
    pub fn slot(&mut self, key: Option<Key>) -> &mut Text {
        if key.is_some() || self.is_map() || self.attributes.has(b'a') {
            self.make_array();
        } else if matches!(self.value, Value::Unset) {
            self.value = Value::Text(Text::default());
        }
        match (&mut self.value, key.unwrap_or(Key::Index(0))) {
            (Value::Text(text), _) => text,
            (Value::List(list), Key::Index(index)) => Rc::make_mut(list).entry(index).or_default(),
            (Value::Map(map, arrivals), key) => {
                *arrivals += 1;
                let entry = Rc::make_mut(map).entry(key.into_text());
                &mut entry.or_insert((*arrivals, Text::default())).1
            }
            _ => unreachable!("it has a value by now, and only a map's keys are names"),
        }
    }

    pub fn remove(&mut self, key: &Key) {
        match (&mut self.value, key) {
            (Value::Text(_), Key::Index(0)) => self.value = Value::Unset,
            (Value::List(list), Key::Index(index)) => drop(Rc::make_mut(list).remove(index)),
            (Value::Map(map, _), Key::Name(name)) => drop(Rc::make_mut(map).remove(name)),
            _ => {}
        }
    }

    pub fn count(&self) -> usize {
        match &self.value {
            Value::Unset => 0,
            Value::Text(_) => 1,
            Value::List(list) => list.len(),
            Value::Map(map, _) => map.len(),
        }
    }

    /// One past the highest index.
    pub fn end(&self) -> i64 {
        match &self.value {
            Value::List(list) => {
                list.last_key_value().map_or(0, |(last, _)| last.saturating_add(1))
            }
            _ => self.count() as i64,
        }
    }

    /// In the order in which bash gives them.
    pub fn entries(&self) -> Vec<(Key, Text)> {
        match &self.value {
            Value::Unset => Vec::new(),
            Value::Text(text) => vec![(Key::Index(0), text.clone())],
            Value::List(list) => {
                list.iter().map(|(at, it)| (Key::Index(*at), it.clone())).collect()
            }
            Value::Map(map, _) => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_cached_key(|(key, (arrival, _))| (bucket(key), Reverse(*arrival)));
                entries
                    .into_iter()
                    .map(|(key, it)| (Key::Name(key.clone()), it.1.clone()))
                    .collect()
            }
        }
    }
}

/// Where bash's hash table keeps a key: FNV-1 over signed bytes, in 1,024 buckets. The order is
/// promised to nobody, but so a script prints here what it prints there.
fn bucket(key: &[u8]) -> u32 {
    let step = |hash: u32, byte: &u8| hash.wrapping_mul(16_777_619) ^ *byte as i8 as u32;
    key.iter().fold(2_166_136_261, step) % 1024
}

/// Variables that are out of sight for now, to be put back by name.
pub type Shadowed = Vec<(String, Option<Variable>)>;

/// The table holds what is in sight, so a look-up costs the same at any depth of calls.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variables {
    table: Rc<BTreeMap<String, Variable>>,
    /// For each running function, what its locals hide.
    scopes: Vec<Shadowed>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.table.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Variable)> {
        self.table.iter()
    }

    pub fn entry(&mut self, name: &str) -> &mut Variable {
        Rc::make_mut(&mut self.table).entry(name.to_owned()).or_default()
    }

    pub fn replace(&mut self, name: &str, variable: Option<Variable>) -> Option<Variable> {
        let table = Rc::make_mut(&mut self.table);
        match variable {
            Some(variable) => table.insert(name.to_owned(), variable),
            None => table.remove(name),
        }
    }

    /// Exchanges these for the variables of the same names.
    pub fn swap(&mut self, others: &mut Shadowed) {
        for (name, other) in others {
            *other = self.replace(name, other.take());
        }
    }

    pub fn is_in_function(&self) -> bool {
        !self.scopes.is_empty()
    }

    pub fn enter_function(&mut self) {
        self.scopes.push(Shadowed::new());
    }

    pub fn leave_function(&mut self) {
        let mut hidden = self.scopes.pop().unwrap_or_default();
        self.swap(&mut hidden);
    }

    /// Whether the innermost function has declared it.
    pub fn is_local(&self, name: &str) -> bool {
        self.scopes.last().is_some_and(|scope| scope.iter().any(|(local, _)| local == name))
    }

    pub fn make_local(&mut self, name: &str) {
        if self.is_in_function() && !self.is_local(name) {
            let mut local = Variable::default();
            local.attributes.set(b'x', self.get(name).is_some_and(|it| it.attributes.has(b'x')));
            let hidden = self.replace(name, Some(local));
            self.scopes
                .last_mut()
                .into_iter()
                .for_each(|it| it.push((name.into(), hidden.clone())));
        }
    }

    /// Exchanges the global variable of this name for the one in sight. A second call undoes it.
    pub fn swap_with_global(&mut self, name: &str) {
        let table = Rc::make_mut(&mut self.table);
        if let Some((_, global)) = self.scopes.iter_mut().flatten().find(|(it, _)| it == name) {
            let local = table.remove(name);
            table.extend(std::mem::replace(global, local).map(|it| (name.to_owned(), it)));
        }
    }

    /// A function's own local stays local. That of a caller gives way to what it hid.
    pub fn unset(&mut self, name: &str) {
        if self.is_local(name) {
            *self.entry(name) = Variable::default();
            return;
        }
        let hidden = self.scopes.iter_mut().rev().find_map(|scope| {
            scope.iter().position(|(local, _)| local == name).map(|at| scope.remove(at).1)
        });
        self.replace(name, hidden.flatten());
    }
}
