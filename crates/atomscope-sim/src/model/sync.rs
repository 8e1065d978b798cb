//! The clocks of a team's threads, and how acquires, releases, fences and barriers move them.

use super::heads::Head;
use super::lanes::{LaneMask, TEAM, lanes};
use super::{Clock, Heads, Level, LevelSet, Residents, ThreadId};

/// For how many locations a thread tells its releases, and its unacquired reads, apart. Older ones
/// count for every location.
const LOCATIONS: usize = 6;

/// One value for each scope, narrowest first.
type ByScope<T> = [T; 4];

fn scopes(widest: Level) -> impl Iterator<Item = (usize, Level)> {
    Level::ALL[1..=widest as usize].iter().copied().enumerate()
}

/// The causal state of one team.
#[derive(Debug)]
pub(crate) struct TeamClocks {
    first_thread: ThreadId,
    /// In lockstep the team acts as one thread, whose state is lane 0's.
    lockstep: bool,
    /// The scopes at which anything might acquire. No release need be filed under another.
    acquirable: LevelSet,
    /// Whether this team's kernel has any acquire.
    acquires: bool,
    /// The clock of each lane that is not in `apart`.
    common: Knowledge,
    apart: LaneMask,
    /// Empty until a lane acquires or releases.
    lanes: Vec<Lane>,
}

#[derive(Clone, Debug, Default)]
struct Knowledge {
    clock: Clock,
    /// See [`Head::grown_at`].
    grown_at: u32,
}

#[derive(Debug, Default)]
struct Lane {
    knowledge: Knowledge,
    /// The clock that it joined last, which a spin would join again and again.
    learnt: Clock,
    /// The latest releases, which later strong writes carry.
    released: ByLocation<Option<Head>>,
    /// What strong reads have seen, and a later acquire will join.
    pending: ByLocation<Clock>,
}

#[derive(Debug, Default)]
struct ByLocation<T> {
    anywhere: ByScope<T>,
    at: Vec<(u64, ByScope<T>)>,
}

impl<T: Default> ByLocation<T> {
    /// The entry for a location, or with `None` that for all. `merge` folds in one that is evicted.
    fn entry(&mut self, location: Option<u64>, merge: fn(&mut T, T)) -> &mut ByScope<T> {
        let Some(location) = location else { return &mut self.anywhere };
        let index = self.at.iter().position(|(at, _)| *at == location).unwrap_or_else(|| {
            if self.at.len() == LOCATIONS {
                let (_, oldest) = self.at.remove(0);
                self.anywhere.iter_mut().zip(oldest).for_each(|(all, one)| merge(all, one));
            }
            self.at.push((location, Default::default()));
            self.at.len() - 1
        });
        &mut self.at[index].1
    }
}

fn keep_later(kept: &mut Option<Head>, other: Option<Head>) {
    if other.as_ref().map(|head| head.time) > kept.as_ref().map(|head| head.time) {
        *kept = other;
    }
}

impl TeamClocks {
    /// The team's kernel acquires at the scopes of `acquired`.
    pub(crate) fn new(
        first_thread: ThreadId,
        launch: &Clock,
        lockstep: bool,
        acquired: LevelSet,
    ) -> Self {
        Self {
            first_thread,
            lockstep,
            // Another kernel can be on this device, but not in this block or cluster.
            acquirable: acquired.with(Level::Device),
            acquires: acquired != LevelSet::default(),
            common: Knowledge { clock: launch.clone(), grown_at: 1 },
            apart: 0,
            lanes: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn clock(&self, lane: usize) -> &Clock {
        &self.knowledge(lane).clock
    }

    /// A clock that every live lane's covers.
    #[inline]
    pub(super) fn common(&self) -> &Clock {
        &self.common.clock
    }

    /// Whether no lane has released or has anything to acquire.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        self.lanes.is_empty()
    }

    #[inline]
    fn slot(&self, lane: usize) -> usize {
        if self.lockstep { 0 } else { lane }
    }

    #[inline]
    fn knowledge(&self, lane: usize) -> &Knowledge {
        let slot = self.slot(lane);
        if self.apart >> slot & 1 == 0 { &self.common } else { &self.lanes[slot].knowledge }
    }

    fn lane_mut(&mut self, lane: usize) -> &mut Lane {
        let slot = self.slot(lane);
        if self.lanes.len() <= slot {
            self.lanes.resize_with(if slot == 0 { 1 } else { TEAM }, Lane::default);
        }
        &mut self.lanes[slot]
    }

    fn set(&mut self, lane: usize, clock: Clock, time: u32) {
        // Lanes in lockstep acquire and release by turns at one time, so no time vouches for all.
        let grown_at = if self.lockstep { u32::MAX } else { time };
        self.lane_mut(lane).knowledge = Knowledge { clock, grown_at };
        self.apart |= 1 << self.slot(lane);
    }

    /// Joins `other` to a lane's clock.
    fn learn(&mut self, lane: usize, other: &Clock, time: u32) {
        let own = self.knowledge(lane);
        let is_repeat = self.lanes.get(self.slot(lane)).is_some_and(|own| own.learnt.is(other));
        if is_repeat || own.clock.is(other) || matches!(other, Clock::Empty) {
            return;
        }
        let mut clock = other.clone();
        if !other.knows(self.first_thread.plus(lane), own.grown_at) {
            clock = own.clock.clone();
            clock.join(other);
        }
        self.set(lane, clock, time);
        self.lane_mut(lane).learnt = other.clone();
    }

    /// Joins `other` to the clocks of the lanes of `mask`. `live` have not exited.
    pub(crate) fn learn_together(
        &mut self,
        mask: LaneMask,
        live: LaneMask,
        other: &Clock,
        time: u32,
    ) {
        let mut singly = mask;
        if live & !mask == 0 && !self.lockstep {
            self.common.clock.join(other);
            self.common.grown_at = time;
            singly &= self.apart;
        }
        lanes(singly).for_each(|lane| self.learn(lane, other, time));
    }

    /// Notes the heads of a write that a strong read took, for a later acquire.
    pub(crate) fn observe(&mut self, lane: usize, location: u64, heads: &Heads) {
        if !self.acquires {
            return;
        }
        let thread = self.first_thread.plus(lane);
        for (level, clock) in heads.reaching(thread) {
            let pending = &mut self.lane_mut(lane).pending;
            pending.entry(Some(location), |all, one| all.join(&one))[level as usize - 1]
                .join(clock);
        }
    }

    /// Acquires what was read at `location`, or for a fence what was read anywhere.
    pub(crate) fn acquire(&mut self, lane: usize, location: Option<u64>, level: Level, time: u32) {
        let slot = self.slot(lane);
        let Some(state) = self.lanes.get_mut(slot) else { return };
        let mut pending = std::mem::take(&mut state.pending);
        let chosen = pending.at.iter_mut().filter(|(at, _)| location.is_none_or(|l| l == *at));
        for clocks in chosen.map(|(_, clocks)| clocks).rev().chain([&mut pending.anywhere]) {
            for (index, _) in scopes(level) {
                self.learn(lane, &std::mem::take(&mut clocks[index]), time);
            }
        }
        pending.at.retain(|(_, clocks)| !clocks.iter().all(|clock| matches!(clock, Clock::Empty)));
        self.lanes[slot].pending = pending;
    }

    fn head(&self, lane: usize, time: u32) -> Head {
        let Knowledge { clock, grown_at } = self.knowledge(lane).clone();
        let lanes = if self.lockstep { LaneMask::MAX } else { 1 << lane };
        Head { thread: self.first_thread.plus(lane), lanes, time, clock, grown_at }
    }

    /// The scopes under which a release at `level` is filed.
    fn filed_under(&self, level: Level) -> impl Iterator<Item = (usize, Level)> + use<> {
        let wanted = self.acquirable.with(level);
        scopes(level).filter(move |&(_, scope)| wanted.contains(scope))
    }

    /// Releases through later strong writes to `location`, or for a fence through all of them.
    pub(crate) fn release(&mut self, lane: usize, location: Option<u64>, level: Level, time: u32) {
        let (head, scopes) = (self.head(lane, time), self.filed_under(level));
        let heads = self.lane_mut(lane).released.entry(location, keep_later);
        scopes.for_each(|(index, _)| heads[index] = Some(head.clone()));
    }

    /// Adds the releases that a strong write to `location` carries.
    pub(crate) fn carry(&self, lane: usize, location: u64, heads: &mut Heads, live: &Residents) {
        let Some(Lane { released, .. }) = self.lanes.get(self.slot(lane)) else { return };
        let here = released.at.iter().find(|(at, _)| *at == location);
        for (index, level) in scopes(Level::System) {
            let both = here.iter().flat_map(|(_, at)| &at[index]).chain(&released.anywhere[index]);
            if let Some(head) = both.max_by_key(|head| head.time) {
                heads.add(level, head, live);
            }
        }
    }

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
