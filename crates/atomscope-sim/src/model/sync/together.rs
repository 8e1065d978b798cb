//! How barriers and `fence.sc`s move the clocks of several threads at once.

use super::{Knowledge, TeamClocks};
use crate::model::heads::Head;
use crate::model::{Clock, Heads, LaneMask, Ledger, Level, Loss, Residents, TEAM, ThreadId, lanes};

impl TeamClocks {
    /// Follows each earlier `fence.sc` that is morally strong with this one, and joins their order.
    pub(crate) fn order_fence(
        &mut self,
        lane: usize,
        level: Level,
        time: u32,
        fences: &mut Heads,
        live: &Residents,
    ) {
        for (scope, clock) in fences.reaching(self.first_thread.plus(lane)) {
            if scope <= level {
                self.learn(lane, clock, time);
            }
        }
        let head = self.head(lane, time);
        self.filed_under(level).for_each(|(_, scope)| fences.add(scope, &head, live));
    }

    /// Whether the `fence.sc`s of these lanes are past those that are put in order one by one.
    pub(crate) fn may_fence_together(&self, mask: LaneMask, ledger: &mut Ledger) -> bool {
        let is_several = !mask.is_power_of_two() && !self.lockstep;
        ledger.fences += if is_several { u64::from(mask.count_ones()) } else { 0 };
        is_several && ledger.fences > ledger.limits.detailed_writes
    }

    /// The `fence.sc`s of several lanes as one, so that each follows the others. `live` have not
    /// exited.
    pub(crate) fn fence_together(
        &mut self,
        [mask, live]: [LaneMask; 2],
        level: Level,
        time: u32,
        fences: &mut Heads,
        (residents, ledger): (&Residents, &mut Ledger),
    ) {
        ledger.losses.add(Loss::Fences);
        lanes(mask).for_each(|lane| self.acquire(lane, None, level, time));
        let (thread, mut clock) =
            (self.first_thread.plus(mask.trailing_zeros() as usize), Clock::Empty);
        fences
            .reaching(thread)
            .filter(|&(scope, _)| scope <= level)
            .for_each(|(_, earlier)| clock.join(earlier));
        self.publish(mask, time, &mut clock);
        self.adopt(mask, live, &clock, time);
        let head = Head { thread, lanes: mask, time, clock, grown_at: time };
        for (index, scope) in self.filed_under(level) {
            fences.add(scope, &head, residents);
            lanes(mask)
                .for_each(|lane| self.lane_mut(lane).released.anywhere[index] = Some(head.clone()));
        }
    }

    /// Gives a lane all that another has acquired, and all that its writes have released.
    pub(crate) fn pass_on(&mut self, from: usize, to: usize, time: u32) {
        let Some(source) = self.lanes.get(from).filter(|_| !self.lockstep && from != to) else {
            return;
        };
        let heads = source.released.at.iter().flat_map(|(_, heads)| heads.iter().flatten());
        let latest = heads
            .max_by_key(|head| head.time)
            .filter(|head| !self.clock(to).knows(head.thread, head.time));
        if latest.is_some() || self.apart >> from & 1 != 0 {
            let mut clock = self.clock(from).clone();
            latest.into_iter().for_each(|head| head.add_to(&mut clock));
            self.learn(to, &clock, time);
        }
    }

    /// Adds all that the lanes of `mask` have acquired.
    pub(crate) fn add_acquired(&self, mask: LaneMask, clock: &mut Clock) {
        let apart = if self.lockstep { self.apart } else { self.apart & mask };
        if mask & !apart != 0 {
            clock.join(&self.common.clock);
        }
        // The last lane to acquire often knows what the others do, which saves their joins.
        for lane in (0..TEAM).rev().filter(|lane| apart >> lane & 1 != 0) {
            let own = &self.lanes[lane].knowledge;
            if !clock.knows(self.first_thread.plus(lane), own.grown_at) {
                clock.join(&own.clock);
            }
        }
    }

    /// Adds all that the lanes of `mask` have done or acquired.
    pub(crate) fn publish(&self, mask: LaneMask, time: u32, clock: &mut Clock) {
        self.add_acquired(mask, clock);
        clock.add_lanes(self.first_thread, mask, time);
    }

    /// Adds what a lane's fences have released to its cluster.
    pub(crate) fn publish_fenced(&self, lane: usize, cluster: Level, clock: &mut Clock) {
        let Some(state) = self.lanes.get(self.slot(lane)) else { return };
        for head in state.released.anywhere[cluster as usize - 1..].iter().flatten() {
            head.add_to(clock);
        }
    }

    /// Gives the lanes of `mask` a clock that they have published to. `live` have not exited.
    pub(crate) fn adopt(&mut self, mask: LaneMask, live: LaneMask, clock: &Clock, time: u32) {
        if live & !mask == 0 {
            self.common = Knowledge { clock: clock.clone(), grown_at: time };
            self.apart &= if self.lockstep { 0 } else { !mask };
        } else {
            lanes(mask).for_each(|lane| self.set(lane, clock.clone(), time));
        }
    }
}

/// What the teams that have arrived at a block's barrier publish.
#[derive(Debug, Default)]
pub(crate) struct Gathering {
    acquired: Clock,
    /// The first thread of each team, and when it arrived.
    arrivals: Vec<(ThreadId, u32)>,
}

impl Gathering {
    pub(crate) fn add(&mut self, team: &TeamClocks, time: u32) {
        team.add_acquired(LaneMask::MAX, &mut self.acquired);
        self.arrivals.push((team.first_thread, time));
    }

    pub(crate) fn into_clock(mut self) -> Clock {
        for (thread, time) in self.arrivals {
            self.acquired.add_teams(thread, 1 << thread.team(), time);
        }
        self.acquired
    }
}
