//! awk's associative arrays, and the order in which `for (key in array)` visits them.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;

use super::value::{Bytes, Value};

pub type Table = IndexMap<Bytes, Value, foldhash::fast::FixedState>;
pub type Array = Rc<RefCell<Table>>;

/// The sizes that gawk's hash tables grow through.
const BUCKETS: [usize; 7] = [13, 127, 1021, 8191, 131_071, 1_048_573, 8_388_593];

pub fn index(number: usize) -> Bytes {
    Rc::new(number.to_string().into_bytes())
}

/// Makes `array` the list of `values`, counted from 1, and gives its length.
pub fn fill(array: &Array, values: impl IntoIterator<Item = Value>) -> usize {
    let mut table = array.borrow_mut();
    table.clear();
    table.extend((1..).map(index).zip(values));
    table.len()
}

/// The language promises no order, but scripts lean on gawk's: an array that began with a whole
/// number counts upwards after its other keys, and any other follows gawk's hash table.
pub fn keys(table: &Table) -> Vec<Bytes> {
    if table.first().is_none_or(|(key, _)| whole_number(key).is_none()) {
        return hash_order(table.keys());
    }
    let (mut numbers, others): (Vec<_>, Vec<_>) =
        table.keys().partition(|key| whole_number(key).is_some());
    numbers.sort_by_cached_key(|key| whole_number(key));
    hash_order(others.into_iter()).into_iter().chain(numbers.into_iter().cloned()).collect()
}

fn whole_number(key: &[u8]) -> Option<i32> {
    let plain = matches!(key, [b'0'] | [b'1'..=b'9', ..]);
    str::from_utf8(key).ok().filter(|_| plain)?.parse().ok()
}

/// A table grows when its chains average three keys, and a key joins its chain at the front.
fn hash_order<'a>(mut keys: impl Iterator<Item = &'a Bytes>) -> Vec<Bytes> {
    let step = |hash: u32, &byte: &u8| hash.wrapping_mul(65599).wrapping_add(byte as i8 as u32);
    let mut order = Vec::new();
    for buckets in BUCKETS {
        let room = 3 * buckets - 1;
        order.extend(keys.by_ref().take(room - order.len()).cloned());
        order.reverse();
        order.sort_by_cached_key(|key| key.iter().fold(0, step) as usize % buckets);
        match keys.next() {
            Some(key) => order.push(key.clone()),
            None => break,
        }
    }
    order.extend(keys.cloned());
    order
}
