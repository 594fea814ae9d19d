//! Reading, changing and deleting the parts of a value. A slice's key is `{"start": a, "end": b}`.

use std::ops::Range;
use std::rc::Rc;

use utility::bail;

use crate::signal::Outcome;
use crate::value::Value::{self, Array, Null, Number, Object};

/// jq's own bound, which keeps `.[1e9] = 1` from filling memory.
const MAX_INDEX: usize = 1 << 29;

/// Where `index` points in an array of `length`, counting a negative one from the end.
fn position(index: f64, length: usize) -> Option<usize> {
    let index = index.trunc() + if index <= -1.0 { length as f64 } else { 0.0 };
    (index >= 0.0).then_some(index as usize)
}

fn span(slice: &Value, length: usize) -> Outcome<Range<usize>> {
    let bound = |name: &str, default, round: fn(f64) -> f64| match get(slice, &name.into())? {
        Null => Outcome::Ok(default),
        Number(index, _) => Ok(position(round(index), length).unwrap_or(0).min(length)),
        _ => bail!("Start and end indices of an array slice must be numbers"),
    };
    let start = bound("start", 0, f64::floor)?;
    Ok(start..bound("end", length, f64::ceil)?.max(start))
}

fn cannot_index<T>(target: &Value, key: &Value) -> Outcome<T> {
    match key {
        Value::String(key) => bail!("Cannot index {} with string \"{key}\"", target.kind()),
        _ => bail!("Cannot index {} with {}", target.kind(), key.kind()),
    }
}

pub fn get(target: &Value, key: &Value) -> Outcome<Value> {
    Ok(match (target, key) {
        (Object(map), Value::String(key)) => map.get(key).cloned().unwrap_or_default(),
        (Array(items), Number(index, _)) => {
            position(*index, items.len()).and_then(|at| items.get(at)).cloned().unwrap_or_default()
        }
        (Array(items), Object(_)) => items[span(key, items.len())?].to_vec().into(),
        (Value::String(text), Object(_)) => {
            let span = span(key, text.chars().count())?;
            text.chars().skip(span.start).take(span.len()).collect::<String>().into()
        }
        (Array(items), Array(part)) => {
            let found =
                (0..items.len()).filter(|&at| !part.is_empty() && items[at..].starts_with(part));
            found.map(Value::from).collect()
        }
        (Null, Value::String(_) | Number(..) | Object(_)) => Null,
        _ => return cannot_index(target, key),
    })
}

/// Changes the value at `path`, making the way to it. Nothing is copied that is not shared.
pub fn update(
    target: &mut Value,
    path: &[Value],
    change: &mut dyn FnMut(&mut Value) -> Outcome,
) -> Outcome {
    let [key, rest @ ..] = path else { return change(target) };
    if let Null = target {
        *target = if let Value::String(_) = key { Value::object([]) } else { Vec::new().into() };
    }
    match (target, key) {
        (Object(map), Value::String(key)) => {
            update(Rc::make_mut(map).entry(key.clone()).or_default(), rest, change)
        }
        (Array(items), Number(index, _)) => {
            let items = Rc::make_mut(items);
            let at = match position(*index, items.len()) {
                None => bail!("Out of bounds negative array index"),
                Some(MAX_INDEX..) => bail!("Array index too large"),
                Some(at) => at,
            };
            items.resize(items.len().max(at + 1), Null);
            update(&mut items[at], rest, change)
        }
        (Array(items), Object(_)) => {
            let span = span(key, items.len())?;
            let mut part = items[span.clone()].to_vec().into();
            update(&mut part, rest, change)?;
            Rc::make_mut(items).splice(span, part.array()?.iter().cloned());
            Ok(())
        }
        (target, _) => cannot_index(target, key),
    }
}

/// Every path names a part of the value as it is now, so one deletion does not shift another.
pub fn delete(target: &mut Value, paths: Vec<&[Value]>) -> Outcome {
    if matches!(target, Null) || paths.iter().any(|path| path.is_empty()) {
        *target = Null;
        return Ok(());
    }
    let (ends, mut deeper): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.len() == 1);
    deeper.sort_by_key(|path| &path[0]);
    for group in deeper.chunk_by(|a, b| a[0] == b[0]) {
        if get(target, &group[0][0])? != Null {
            let rests = || group.iter().map(|path| &path[1..]).collect();
            update(target, &group[0][..1], &mut |part| delete(part, rests()))?;
        }
    }
    let mut kept = match target {
        Array(items) => vec![true; items.len()],
        Object(map) => vec![true; map.len()],
        _ => Vec::new(),
    };
    for key in ends.iter().map(|path| &path[0]) {
        let one =
            |at: Option<usize>| at.filter(|&at| at < kept.len()).map_or(0..0, |at| at..at + 1);
        let doomed = match (&*target, key) {
            (Object(map), Value::String(key)) => one(map.get_index_of(key)),
            (Array(items), Number(index, _)) => one(position(*index, items.len())),
            (Array(items), Object(_)) => span(key, items.len())?,
            _ => bail!("Cannot delete {} element of {}", key.kind(), target.kind()),
        };
        kept[doomed].fill(false);
    }
    let mut kept = kept.into_iter();
    match target {
        Array(items) => Rc::make_mut(items).retain(|_| kept.next() == Some(true)),
        Object(map) => Rc::make_mut(map).retain(|_, _| kept.next() == Some(true)),
        _ => {}
    }
    Ok(())
}
