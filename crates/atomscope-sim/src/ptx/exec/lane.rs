//! What a lane keeps for itself while it runs apart from its warp.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::graph::Origin;
use crate::ptx::isa::{Reg, Src};

/// How many laps back a repeat is seen.
const LAPS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Lane {
    /// Grows by [`Self::TICK`] with each instruction.
    pub time: u32,
    /// The addresses in its stack that depend on a read which it has passed.
    pub unknown_stack: FxHashSet<u64>,
    /// The reads that each row depends on, in each of its calls. Those past the end have none.
    origins: Vec<Vec<Origin>>,
    /// The same for the bytes of its stack, and those that have steered a write which may be to it.
    pub stack_origins: FxHashMap<u64, Origin>,
    pub stray: Origin,
    /// Those that decide whether and where the running instruction happens.
    pub steering: Origin,
    /// Those of what it last brought to a shuffle or the like, and whether that was unknown.
    pub offered: (Origin, bool),
    /// When it last left a write, or a value that matters, for a later pass.
    pub put_off_at: u32,
    /// Whether it has made a strong read since its last lap.
    pub polled: bool,
    /// The time and the state at each loop's head, since it last did what others can notice.
    laps: VecDeque<(u32, Vec<u64>)>,
}

/// What a lane's arrival at a loop's head comes to.
pub(super) enum Lap {
    New,
    /// It is back in the state that it had before the instruction at this time.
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
            return Lap::Repeats(time + Self::TICK);
        }
        if self.laps.len() == LAPS {
            self.laps.pop_front();
        }
        self.laps.push_back((self.time, state));
        Lap::New
    }

    #[inline]
    pub(super) fn origin(&self, depth: usize, source: Src) -> Origin {
        let origin = source.reg().and_then(|row| self.origins.get(depth)?.get(row.index()));
        origin.copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn set_origin(&mut self, depth: usize, row: Reg, origin: Origin) {
        if origin != self.origin(depth, row.into()) {
            self.origins.resize_with(self.origins.len().max(depth + 1), Vec::new);
            let rows = &mut self.origins[depth];
            rows.resize(rows.len().max((row.index() + 1).next_multiple_of(32)), Origin::NONE);
            rows[row.index()] = origin;
        }
    }

    pub(super) fn forget_calls_below(&mut self, depth: usize) {
        self.origins.truncate(depth + 1);
    }

    pub(super) fn put_off(&mut self) {
        self.put_off_at = self.time;
    }

    pub(super) fn had_effect(&mut self) {
        self.laps.clear();
    }
}
