//! A limit on requests a second.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A second's worth of requests may come at once.
const BURST: Duration = Duration::from_secs(1);

pub struct RateLimit {
    interval: Duration,
    /// When the requests admitted so far would have ended, had they come evenly spaced.
    caught_up: Mutex<Instant>,
}

impl RateLimit {
    pub fn new(per_second: NonZeroU32, now: Instant) -> Self {
        Self { interval: BURST / per_second.get(), caught_up: Mutex::new(now) }
    }

    /// Counts a request if there is room for it. One that is turned away costs nothing.
    pub fn admits(&self, now: Instant) -> bool {
        let mut caught_up = self.caught_up.lock();
        let next = now.max(*caught_up) + self.interval;
        let admitted = next <= now + BURST;
        if admitted {
            *caught_up = next;
        }
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_of_requests_passes_at_once_and_room_returns_evenly_without_piling_up() {
        let start = Instant::now();
        let limit = RateLimit::new(NonZeroU32::new(10).unwrap(), start);
        let admitted_at = |millis| {
            (0..100).filter(|_| limit.admits(start + Duration::from_millis(millis))).count()
        };
        assert_eq!([0, 99, 100, 400, 60_000].map(admitted_at), [10, 0, 1, 3, 10]);
    }
}
