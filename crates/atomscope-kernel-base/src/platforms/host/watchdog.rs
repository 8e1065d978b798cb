//! Notices a launch that does nothing but spin.
//!
//! The host cannot see what a spin waits for, so only time tells that a barrier behind one will
//! never complete.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::launch::lock;

/// The most that one round of spins counts for. A longer one did real work, or met a breakpoint.
const LONGEST_ROUND: Duration = Duration::from_millis(10);

pub(super) struct Watchdog {
    pub(super) limit: Duration,
    /// How long each worker has spun since any made progress. `None` if it has left.
    stalls: Mutex<Vec<Option<Duration>>>,
    /// Spares the workers the lock while no one spins.
    is_timing: AtomicBool,
}

impl Watchdog {
    pub(super) fn new(limit: Duration) -> Self {
        Self { limit, stalls: Mutex::default(), is_timing: AtomicBool::new(false) }
    }

    pub(super) fn join(&self) -> Watch<'_> {
        let mut stalls = lock(&self.stalls);
        stalls.push(Some(Duration::ZERO));
        Watch { dog: self, worker: stalls.len() - 1, last_spin: None }
    }
}

/// One worker's part.
pub(super) struct Watch<'a> {
    dog: &'a Watchdog,
    worker: usize,
    last_spin: Option<Instant>,
}

impl Watch<'_> {
    pub(super) fn progressed(&mut self) {
        self.last_spin = None;
        if self.dog.is_timing.load(Relaxed) {
            let mut stalls = lock(&self.dog.stalls);
            stalls.iter_mut().flatten().for_each(|stall| *stall = Duration::ZERO);
            self.dog.is_timing.store(false, Relaxed);
        }
    }

    /// Counts a round of nothing but spins, and says whether every worker is past the limit.
    pub(super) fn spun(&mut self) -> bool {
        let now = Instant::now();
        let round = self.last_spin.replace(now).map_or(Duration::ZERO, |last| now - last);
        let mut stalls = lock(&self.dog.stalls);
        self.dog.is_timing.store(true, Relaxed);
        *stalls[self.worker].get_or_insert_default() += round.min(LONGEST_ROUND);
        stalls.iter().flatten().all(|&stall| stall > self.dog.limit)
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.progressed();
        lock(&self.dog.stalls)[self.worker] = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts `rounds` of the longest length.
    fn spin(watch: &mut Watch<'_>, rounds: usize) -> bool {
        (0..rounds).fold(false, |_, _| {
            watch.last_spin = Some(Instant::now() - LONGEST_ROUND * 2);
            watch.spun()
        })
    }

    #[test]
    fn it_takes_every_worker_to_stall_and_one_to_start_again() {
        let dog = Watchdog::new(LONGEST_ROUND * 3);
        let (mut first, mut second) = (dog.join(), dog.join());
        assert!(!spin(&mut first, 10), "the other is still at work");
        assert!(!spin(&mut second, 3));
        assert!(spin(&mut second, 1));
        second.progressed();
        assert!(!spin(&mut first, 10));
        drop(second);
        assert!(!spin(&mut first, 3), "the one that left may have ended the wait");
        assert!(spin(&mut first, 1));
    }
}
