//! Picks the warp that runs next.

use super::Scheduler;
use super::scheduler::FINE_STEPS;

/// A warp that spins gets as few as one in this many of its turns.
const SPINNER_SHARE: u32 = 16;
/// One warp at a time may be held back: after one in `HOLD_ODDS` turns, to one in `HELD_SHARE`.
const HOLD_ODDS: u32 = 4;
const HELD_SHARE: u32 = 32;

impl Scheduler {
    /// A cluster, and a warp of it that can run.
    #[inline]
    pub(super) fn pick(&mut self) -> (usize, usize) {
        let rng = &mut self.world.rng;
        loop {
            let index = rng.usize(..self.clusters.len());
            let cluster = &self.clusters[index];
            let warp = cluster.ready()[rng.usize(..cluster.ready().len())];
            if let Some((napper, turns)) = &mut self.world.napper {
                let is_alone = self.clusters.len() == 1 && cluster.ready().len() == 1;
                // A warp that spins may be waiting for the write.
                *turns = if is_alone {
                    0
                } else if cluster.idleness(warp) > 0 {
                    *turns / 2
                } else {
                    turns.saturating_sub(1)
                };
                if *turns == 0 {
                    self.world.napper = None;
                } else if *napper == cluster.first_thread(warp) {
                    continue;
                }
            }
            let is_held = self.held == Some(cluster.first_thread(warp));
            let share =
                if is_held { HELD_SHARE } else { cluster.idleness(warp).min(SPINNER_SHARE) };
            if share < 2 || rng.u32(..share) == 0 {
                // Some bugs show only if a warp stops at one point while the others go far ahead.
                if is_held || self.held.is_none() {
                    let is_early =
                        self.launches.last().is_some_and(|launch| launch.steps < FINE_STEPS);
                    self.held =
                        (is_early && rng.u32(..HOLD_ODDS) == 0).then(|| cluster.first_thread(warp));
                }
                return (index, warp);
            }
        }
    }
}
