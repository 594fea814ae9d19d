//! What flows from one filter to the next.

use std::rc::Rc;

use utility::bail;

use crate::paths;
use crate::signal::Outcome;
use crate::value::Value;

/// The last key of a path and the path before it; `None` for the empty path.
struct Path(Option<(Value, Rc<Path>)>);

/// A value and, inside `path(f)`, where it came from.
#[derive(Clone, Default)]
pub struct Item {
    pub value: Value,
    path: Option<Rc<Path>>,
}

impl<T: Into<Value>> From<T> for Item {
    fn from(value: T) -> Self {
        Self { value: value.into(), path: None }
    }
}

impl Item {
    /// A value whose parts will know their paths.
    pub fn root(value: Value) -> Self {
        Self { value, path: Some(Rc::new(Path(None))) }
    }

    pub fn path(&self) -> Outcome<Vec<Value>> {
        let Some(path) = &self.path else {
            bail!("Invalid path expression with result {}", self.value.to_json())
        };
        let steps = std::iter::successors(path.0.as_ref(), |(_, before)| before.0.as_ref());
        let mut keys: Vec<_> = steps.map(|(key, _)| key.clone()).collect();
        keys.reverse();
        Ok(keys)
    }

    pub fn part(&self, key: impl FnOnce() -> Value, value: Value) -> Self {
        Self { value, path: self.path.clone().map(|path| Rc::new(Path(Some((key(), path))))) }
    }

    pub fn get(&self, key: &Value) -> Outcome<Self> {
        Ok(self.part(|| key.clone(), paths::get(&self.value, key)?))
    }
}
