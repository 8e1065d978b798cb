//! Parts a warp's lanes at strong accesses, so that these interleave as those of any threads do.
//!
//! Lanes that are left behind lag until the others block, or a toss wakes them. They meet again
//! wherever they come to one instruction, and before any that asks which lanes are there.

use super::slice::{Next, Slice};
use super::warp::{Group, State};
use crate::ptx::isa::{LaneMask, lanes};

impl Slice<'_> {
    /// Perhaps leaves some of the running group behind. Returns the `active` lanes that go on.
    pub(super) fn leave_some_behind(&mut self, active: LaneMask) -> LaneMask {
        let (random, count) = (&mut self.world.rng, active.count_ones() as usize);
        let first = lanes(active).nth(random.usize(..count)).map_or(active, |lane| 1 << lane);
        let ahead = match random.u8(..4) {
            0 => return active,
            1 => first | active & random.u32(..),
            _ => first,
        };
        if ahead != active {
            let lanes = self.group.lanes & !ahead;
            self.warp.groups.push(Group { lanes, state: State::Lagging, ..self.group });
            self.group.lanes = ahead;
            // They will come to this instruction again.
            self.world.counters.instructions -= u64::from(lanes.count_ones());
        }
        ahead
    }

    /// After a strong access, perhaps lets a group that lags run in the place of this one.
    pub(super) fn change_places(&mut self, next: Next) -> Next {
        let mut lagging = self.warp.groups.iter_mut().filter(|group| group.state == State::Lagging);
        let random = &mut self.world.rng;
        let mut chosen = lagging.next();
        for (seen, group) in (2..).zip(lagging) {
            if random.u32(..seen) == 0 {
                chosen = Some(group);
            }
        }
        let Some(group) = chosen.filter(|_| random.u8(..3) != 0) else { return next };
        (group.state, self.group.state) = (State::Ready, State::Lagging);
        if next == Next::Pause { next } else { Next::Regroup }
    }

    /// Wakes the groups that lag, and returns whether there were any.
    pub(super) fn wake_the_lagging(&mut self) -> bool {
        let lagging = self.warp.groups.iter_mut().filter(|group| group.state == State::Lagging);
        lagging.map(|group| group.state = State::Ready).count() > 0
    }
}
