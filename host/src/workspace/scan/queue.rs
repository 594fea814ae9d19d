//! Runs tasks on several threads, and gives their results in order and in bounded memory.
//!
//! A thread takes the earliest task and, for one stint, goes on to the tasks that this makes. Its
//! results and the tasks that are left then take the first one's place in the order. The reader
//! runs tasks too, so it never depends on a helper.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{Batch, Entry, What};

/// In bytes: how far the helpers may run ahead of the reader.
pub const READ_AHEAD: usize = 8 << 20;
/// In bytes: enough to hide the cost of a call, and little enough to stay in the processor's cache.
const BATCH: usize = 128 << 10;
/// What an entry counts for, in bytes, so that a batch of names has about a thousand.
const ENTRY_WEIGHT: usize = 128;
/// A call into the host cannot be interrupted, so it returns after this long even with nothing.
const PATIENCE: Duration = Duration::from_millis(20);
/// Long enough that threads seldom meet at the queue, and a small walk wakes no helper.
const STINT: Duration = Duration::from_micros(250);
/// Beyond this many threads, they mostly wait for each other in the kernel.
const MAX_THREADS: usize = 12;

pub trait Work: Send + Sized + 'static {
    /// What all the tasks of one queue share.
    type Context: Send + Sync;

    /// The depth of its first entry. No later one is less deep, nor any of the tasks that it makes.
    fn depth(&self) -> u32;

    /// Adds its entries to `batch`, and pushes the tasks that follow them on `next`, the earliest last.
    fn run(self, context: &Self::Context, batch: &mut Batch, next: &mut Vec<Self>);
}

/// A place in the order. The tasks that one leaves extend its own.
type Key = Vec<u32>;

pub struct Queue<T: Work>(Arc<Shared<T>>);

struct Shared<T: Work> {
    context: T::Context,
    state: Mutex<State<T>>,
    progress: Condvar,
}

struct State<T> {
    /// Every piece not yet given: its depth, and its result if it has one.
    pieces: BTreeMap<Key, (u32, Option<Batch>)>,
    /// The tasks that no thread has taken.
    waiting: BTreeMap<Key, T>,
    /// The weight of the results in `pieces`.
    held: usize,
    helpers: usize,
}

impl<T: Work> Queue<T> {
    pub fn new(context: T::Context, task: T) -> Self {
        let pieces = BTreeMap::from([(Key::new(), (task.depth(), None))]);
        let waiting = BTreeMap::from([(Key::new(), task)]);
        let state = Mutex::new(State { pieces, waiting, held: 0, helpers: 0 });
        Self(Arc::new(Shared { context, state, progress: Condvar::new() }))
    }

    pub fn next(&mut self, skip_below: Option<u32>) -> Batch {
        let deadline = Instant::now() + PATIENCE;
        let (mut ready, mut weight) = (Vec::new(), 0);
        let mut state = self.0.state.lock();
        while state.first().is_some_and(|(depth, _)| skip_below.is_some_and(|most| *depth > most)) {
            state.pop();
        }
        while let Some((_, result)) = state.first()
            && weight < BATCH
        {
            if let Some(result) = result {
                weight += result.weight();
                ready.extend(state.pop());
                continue;
            }
            // The caller can search what it has while the helpers go on.
            if ready.iter().any(|batch| !batch.contents.is_empty()) || Instant::now() > deadline {
                break;
            }
            if !self.0.work(&mut state) {
                self.0.progress.wait_until(&mut state, deadline);
            }
        }
        self.0.recruit(&mut state);
        let last = state.pieces.is_empty();
        drop(state);
        Batch { last, ..ready.into_iter().reduce(Batch::joined).unwrap_or_default() }
    }

    #[cfg(test)]
    pub fn held_once_idle(&self) -> usize {
        while self.0.state.lock().helpers > 0 {
            std::thread::yield_now();
        }
        self.0.state.lock().held
    }
}

impl<T: Work> Drop for Queue<T> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.pieces.clear();
        state.waiting.clear();
    }
}

impl<T: Work> Shared<T> {
    /// Runs the earliest task, if there is one and there is room for its result.
    fn work(self: &Arc<Self>, state: &mut MutexGuard<State<T>>) -> bool {
        let Some((key, task)) = state.take() else { return false };
        self.recruit(state);
        let depth = task.depth();
        let (batch, left) = MutexGuard::unlocked(state, || {
            // A panic on a helper's thread would end the process.
            catch_unwind(AssertUnwindSafe(|| self.stint(task))).unwrap_or_else(|_| {
                let entries = vec![Entry { what: What::Failed, depth, name_length: 0 }];
                (Batch { entries, ..Batch::default() }, Vec::new())
            })
        });
        state.finish(&key, batch, left);
        self.progress.notify_one();
        true
    }

    /// Gives the results, and the tasks that are left, the earliest last.
    fn stint(&self, first: T) -> (Batch, Vec<T>) {
        let (end, mut batch, mut next) = (Instant::now() + STINT, Batch::default(), vec![first]);
        while let Some(task) = next.pop() {
            task.run(&self.context, &mut batch, &mut next);
            if batch.weight() >= BATCH || Instant::now() > end {
                break;
            }
        }
        (batch, next)
    }

    /// A helper never waits: it leaves when it has nothing to do, and another is called later.
    fn recruit(self: &Arc<Self>, state: &mut State<T>) {
        if state.held > READ_AHEAD / 2 {
            return;
        }
        let others = rayon::current_num_threads().min(MAX_THREADS) - 1;
        while state.helpers < others.min(state.waiting.len()) {
            state.helpers += 1;
            let shared = self.clone();
            rayon::spawn(move || {
                let mut state = shared.state.lock();
                while shared.work(&mut state) {}
                state.helpers -= 1;
            });
        }
    }
}

impl<T: Work> State<T> {
    fn first(&self) -> Option<&(u32, Option<Batch>)> {
        self.pieces.values().next()
    }

    fn pop(&mut self) -> Option<Batch> {
        let (key, (_, result)) = self.pieces.pop_first()?;
        match &result {
            Some(batch) => self.held -= batch.weight(),
            None => drop(self.waiting.remove(&key)),
        }
        result
    }

    /// The task that the reader is waiting for runs however much is held behind it.
    fn take(&mut self) -> Option<(Key, T)> {
        let task = self.waiting.first_entry()?;
        if self.held >= READ_AHEAD && Some(task.key()) != self.pieces.keys().next() {
            return None;
        }
        Some(task.remove_entry())
    }

    fn finish(&mut self, key: &Key, batch: Batch, left: Vec<T>) {
        // The reader may have skipped it meanwhile.
        let Some((_, result)) = self.pieces.get_mut(key) else { return };
        self.held += result.insert(batch).weight();
        for (index, task) in (0..).zip(left.into_iter().rev()) {
            let key = [&key[..], &[index]].concat();
            self.pieces.insert(key.clone(), (task.depth(), None));
            self.waiting.insert(key, task);
        }
    }
}

impl Batch {
    fn weight(&self) -> usize {
        self.entries.len() * ENTRY_WEIGHT + self.contents.iter().map(Vec::len).sum::<usize>()
    }

    fn joined(mut self, later: Self) -> Self {
        self.entries.extend(later.entries);
        self.names += &later.names;
        self.contents.extend(later.contents);
        self.statuses.extend(later.statuses);
        self.skipped += later.skipped;
        self
    }
}
