//! awk's associative arrays, and the order in which `for (key in array)` visits them.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use indexmap::IndexMap;

use super::value::{Bytes, Value};

pub type Table = IndexMap<Key, Value, foldhash::fast::FixedState>;
pub type Array = Rc<RefCell<Table>>;

/// A subscript. Only its text tells it from another.
#[derive(Clone, Eq)]
pub struct Key {
    pub text: Bytes,
    /// It came from outside the program, so in a `for` loop it may still compare as a number.
    pub is_input: bool,
}

impl From<Bytes> for Key {
    fn from(text: Bytes) -> Self {
        Self { text, is_input: false }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl Borrow<Vec<u8>> for Key {
    fn borrow(&self) -> &Vec<u8> {
        &self.text
    }
}

/// The sizes that gawk's hash tables grow through.
const BUCKETS: [usize; 7] = [13, 127, 1021, 8191, 131_071, 1_048_573, 8_388_593];

pub fn index(number: usize) -> Key {
    Rc::new(number.to_string().into_bytes()).into()
}

/// Makes `array` the list of `values`, counted from 1, and gives its length.
pub fn fill(array: &Array, values: impl IntoIterator<Item = Value>) -> usize {
    let mut table = array.borrow_mut();
    table.clear();
    table.extend((1..).map(index).zip(values));
    table.len()
}

/// The language promises no order, but scripts lean on gawk's. An array's first key picks one of
/// three kinds of table. The keys that it cannot hold go to another such array, which comes first.
pub fn keys(table: &Table) -> Vec<Bytes> {
    in_order(table.keys().map(|key| key.text.clone()).collect())
}

/// A key as a `for` loop gives it. In gawk, those of a table of integers compare as numbers.
pub fn loop_value(table: &Table, text: Bytes) -> Value {
    let of_integers = table.first().is_some_and(|(first, _)| integer(&first.text).is_some());
    let numeric = of_integers && integer(&text).is_some()
        || table.get_key_value(&*text).is_some_and(|(key, _)| key.is_input);
    if numeric { Value::Input(text) } else { Value::Text(text) }
}

fn in_order(keys: Vec<Bytes>) -> Vec<Bytes> {
    let Some(first) = keys.first().and_then(|key| integer(key)) else {
        return hash_order(keys, 1, text_hash);
    };
    let fits = |key: &Bytes| integer(key).is_some_and(|number| number >= 0 || first < 0);
    let (mut numbers, others): (Vec<_>, Vec<_>) = keys.into_iter().partition(fits);
    if first < 0 {
        numbers = hash_order(numbers, 2, integer_hash);
    } else {
        numbers.sort_by_cached_key(|key| integer(key));
    }
    in_order(others).into_iter().chain(numbers).collect()
}

fn integer(key: &[u8]) -> Option<i32> {
    let plain = matches!(key, [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    str::from_utf8(key).ok().filter(|_| plain)?.parse().ok()
}

fn text_hash(key: &[u8]) -> u32 {
    key.iter().fold(0, |hash, &byte| hash.wrapping_mul(65599).wrapping_add(byte as i8 as u32))
}

fn integer_hash(key: &[u8]) -> u32 {
    let mix = |hash: u32, (left, right)| {
        let hash: u32 = hash ^ hash << left;
        hash.wrapping_add(hash >> right)
    };
    [(3, 5), (4, 17), (25, 6)].into_iter().fold(integer(key).unwrap_or(0) as u32, mix)
}

/// A table grows when its chains average three keys, and a chain gains links at its front.
fn hash_order(keys: Vec<Bytes>, keys_per_link: usize, hash: fn(&[u8]) -> u32) -> Vec<Bytes> {
    let (mut keys, mut order) = (keys.into_iter(), Vec::new());
    for buckets in BUCKETS {
        let room = 3 * buckets - 1 - order.len();
        let keys_so_far = order.into_iter().chain(keys.by_ref().take(room));
        let mut placed: Vec<_> =
            keys_so_far.map(|key| (hash(&key) as usize % buckets, key)).collect();
        placed.sort_by_key(|(bucket, _)| *bucket);
        let chains = placed.chunk_by(|a, b| a.0 == b.0);
        let links = chains.flat_map(|chain| chain.chunks(keys_per_link).rev());
        order = links.flatten().map(|(_, key)| key.clone()).collect();
        if keys.len() == 0 {
            break;
        }
    }
    order.extend(keys);
    order
}
