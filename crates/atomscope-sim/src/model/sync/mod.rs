//! The clocks of a team's threads, and how acquires, releases, fences and barriers move them.

mod together;

pub(crate) use self::together::Gathering;
use super::heads::Head;
use super::lanes::{LaneMask, TEAM, lanes};
use super::{Clock, Heads, Ledger, Level, LevelSet, Loss, Residents, Stamp, ThreadId};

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
    last_join: LastJoin,
}

#[derive(Clone, Debug, Default)]
struct Knowledge {
    clock: Clock,
    /// See [`Head::grown_at`].
    grown_at: u32,
}

/// Two clocks and their join. Lanes that run together make the same one, one after another.
#[derive(Debug, Default)]
struct LastJoin([Clock; 3]);

impl LastJoin {
    #[inline]
    fn has(&self, own: &Clock, other: &Clock) -> bool {
        self.0[0].is(own) && self.0[1].is(other)
    }

    #[inline]
    fn of(&mut self, own: &Clock, other: &Clock) -> Clock {
        if !self.has(own, other) {
            let mut both = own.clone();
            both.join(other);
            self.0 = [own.clone(), other.clone(), both];
        }
        self.0[2].clone()
    }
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
    has_pending: bool,
}

#[derive(Debug, Default)]
struct ByLocation<T> {
    anywhere: ByScope<T>,
    at: Vec<(u64, ByScope<T>)>,
}

impl<T: Default> ByLocation<T> {
    /// The entry for a location, or with `None` that for all. Past the limit the oldest counts for
    /// every location, and `merge` folds it in.
    fn entry(
        &mut self,
        location: Option<u64>,
        merge: fn(&mut T, T),
        ledger: &mut Ledger,
    ) -> &mut ByScope<T> {
        let Some(location) = location else { return &mut self.anywhere };
        let index = self.at.iter().position(|(at, _)| *at == location).unwrap_or_else(|| {
            if self.at.len() == ledger.limits.locations {
                ledger.losses.add(Loss::Locations);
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
            last_join: LastJoin::default(),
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
        let is_covered = !self.last_join.has(&own.clock, other)
            && other.knows(self.first_thread.plus(lane), own.grown_at);
        let clock = if is_covered {
            other.clone()
        } else {
            let own = own.clock.clone();
            self.last_join.of(&own, other)
        };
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

    /// Takes the heads of a write that a strong read took: those of the scopes that it `acquires`
    /// at once, and the others for a later acquire.
    #[inline]
    pub(crate) fn observe(
        &mut self,
        read: Stamp,
        location: u64,
        heads: &Heads,
        acquires: bool,
        ledger: &mut Ledger,
    ) {
        if !self.acquires {
            return;
        }
        let lane = read.thread.lane();
        for (level, clock) in heads.reaching(read.thread) {
            if acquires && level <= read.level() {
                self.learn(lane, clock, read.time);
                continue;
            }
            let slot = self.slot(lane);
            self.lane_mut(lane).has_pending = true;
            let pending =
                self.lanes[slot].pending.entry(Some(location), |all, one| all.join(&one), ledger);
            let pending = &mut pending[level as usize - 1];
            if !pending.is(clock) {
                *pending = self.last_join.of(pending, clock);
            }
        }
        if acquires {
            self.acquire(lane, Some(location), read.level(), read.time);
        }
    }

    /// Acquires what was read at `location`, or for a fence what was read anywhere.
    pub(crate) fn acquire(&mut self, lane: usize, location: Option<u64>, level: Level, time: u32) {
        let slot = self.slot(lane);
        let Some(state) = self.lanes.get_mut(slot).filter(|state| state.has_pending) else {
            return;
        };
        let mut pending = std::mem::take(&mut state.pending);
        let chosen = pending.at.iter_mut().filter(|(at, _)| location.is_none_or(|l| l == *at));
        for clocks in chosen.map(|(_, clocks)| clocks).rev().chain([&mut pending.anywhere]) {
            for (index, _) in scopes(level) {
                self.learn(lane, &std::mem::take(&mut clocks[index]), time);
            }
        }
        pending.at.retain(|(_, clocks)| !clocks.iter().all(|clock| matches!(clock, Clock::Empty)));
        let is_left = |clock: &Clock| !matches!(clock, Clock::Empty);
        self.lanes[slot].has_pending =
            !pending.at.is_empty() || pending.anywhere.iter().any(is_left);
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
    pub(crate) fn release(
        &mut self,
        lane: usize,
        location: Option<u64>,
        level: Level,
        time: u32,
        ledger: &mut Ledger,
    ) {
        let (head, scopes) = (self.head(lane, time), self.filed_under(level));
        let heads = self.lane_mut(lane).released.entry(location, keep_later, ledger);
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
}
