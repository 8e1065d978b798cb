//! What a lane keeps for itself while it runs apart from its warp.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

/// How many laps back a repeat is seen.
const LAPS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Lane {
    /// Grows by [`Self::TICK`] with each instruction.
    pub time: u32,
    /// The addresses in its stack that depend on a read which it has passed.
    pub unknown_stack: FxHashSet<u64>,
    /// Whether it has made a strong read since its last lap.
    pub polled: bool,
    /// The time and the state at each loop's head, since it last did what others can notice.
    laps: VecDeque<(u32, Vec<u64>)>,
}

/// What a lane's arrival at a loop's head comes to.
pub(super) enum Lap {
    New,
    /// It is back in the state that it had at this time.
    Repeats(u32),
}

impl Lane {
    /// Leaves a time for each element of a vector.
    pub(super) const TICK: u32 = 8;

    /// Whether it has been at this loop's head already, and was then interrupted.
    pub(super) fn has_begun_lap(&self) -> bool {
        self.laps.back().is_some_and(|&(time, _)| time == self.time)
    }

    pub(super) fn begin_lap(&mut self, state: Vec<u64>) -> Lap {
        if let Some(&(time, _)) = self.laps.iter().find(|(_, earlier)| *earlier == state) {
            return Lap::Repeats(time);
        }
        if self.laps.len() == LAPS {
            self.laps.pop_front();
        }
        self.laps.push_back((self.time, state));
        Lap::New
    }

    pub(super) fn had_effect(&mut self) {
        self.laps.clear();
    }
}
