//! Calls that have run and wait for an answer. A retry commits these, and does not run the tool again.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::{Key, LIFETIME, Subject};
use crate::sandbox::Ran;

/// Each may hold megabytes. One that is pushed out runs again, and its approval fits if it stages the same.
const MAX_HELD: usize = 32;

#[derive(Default)]
pub struct Held(Mutex<VecDeque<(Key, Arc<Ran>, Instant)>>);

impl Held {
    pub fn keep(&self, subject: &Subject, ran: Arc<Ran>) {
        let mut held = self.0.lock();
        if held.len() == MAX_HELD {
            held.pop_front();
        }
        held.push_back((subject.key(), ran, Instant::now()));
    }

    pub fn take(&self, subject: &Subject) -> Option<Arc<Ran>> {
        let mut held = self.0.lock();
        held.retain(|(_, _, since)| since.elapsed() < LIFETIME);
        let at = held.iter().position(|(key, ..)| *key == subject.key())?;
        held.remove(at).map(|(_, ran, _)| ran)
    }
}
