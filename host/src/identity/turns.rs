//! Fair turns at the cells.
//!
//! The pipeline serves whoever came first. So each identity may have only a few calls inside it,
//! and the rest wait here, where they are in nobody else's way.

use tokio::sync::{Semaphore, SemaphorePermit};

/// Calls that can write run one at a time anyway. With one from each identity in that queue,
/// identities alternate, and writes that wait for a person hold up none of their own reads.
const WRITING: usize = 1;

pub struct Turns {
    reading: Semaphore,
    writing: Semaphore,
}

impl Turns {
    /// One identity's turns: half of the `cells`, so that it never holds them all.
    pub fn new(cells: u64) -> Self {
        let reading = ((cells / 2) as usize).saturating_sub(WRITING).max(1);
        Self { reading: Semaphore::new(reading), writing: Semaphore::new(WRITING) }
    }

    /// Waits, first come first served, for a turn that lasts until it is dropped.
    pub async fn take(&self, writes: bool) -> SemaphorePermit<'_> {
        let lane = if writes { &self.writing } else { &self.reading };
        lane.acquire().await.expect("nothing closes these semaphores")
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn an_identity_has_seven_reads_and_one_write_under_way_and_no_more() {
        let turns = Turns::new(16);
        let take = |writes| turns.take(writes).now_or_never();
        let mut reads: Vec<_> = (0..20).filter_map(|_| take(false)).collect();
        let writes: Vec<_> = (0..20).filter_map(|_| take(true)).collect();
        assert_eq!((reads.len(), writes.len()), (7, 1));
        reads.pop();
        assert!(take(false).is_some());
    }
}
