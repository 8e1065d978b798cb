//! One access, and what precedes it.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lanes::LaneMask;
use super::{Clock, Level, Limits, Losses, SiteId, Stamp, ThreadId};

/// Two accesses that race.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conflict {
    pub earlier: Stamp,
    pub later: Stamp,
    /// The first byte of both, from the start of the region.
    pub offset: usize,
    /// Whether both are weak writes of one value.
    pub same_value: bool,
}

/// The checker's state that belongs to no thread and to no cell.
#[derive(Debug)]
pub(crate) struct Ledger {
    /// The stream of each operation from `first` on. Those before it precede all that is to come.
    streams: Vec<u32>,
    first: u32,
    pub rng: fastrand::Rng,
    pub allow_stale: bool,
    /// Found and not yet reported.
    pub conflicts: Vec<Conflict>,
    seen: FxHashSet<(SiteId, SiteId, bool)>,
    pub limits: Limits,
    pub losses: Losses,
    /// How many writes have needed a history.
    pub(super) writes: u64,
    /// How many `fence.sc`s have been put in order with those of other lanes.
    pub(super) fences: u64,
    /// How many more reads may be kept beyond those in the cells.
    pub(super) extra_reads: u64,
    /// How many pages of records have been made.
    pub pages: u64,
}

impl Ledger {
    pub(crate) fn new(rng: fastrand::Rng, limits: Limits) -> Self {
        let (conflicts, seen, losses) = Default::default();
        Self {
            streams: Vec::new(),
            first: 1,
            rng,
            allow_stale: true,
            conflicts,
            seen,
            limits,
            losses,
            writes: 0,
            fences: 0,
            extra_reads: limits.extra_reads,
            pages: 0,
        }
    }

    /// Forgets every operation, but not that something was forgotten.
    pub(crate) fn restart(&mut self) {
        *self = Self { losses: self.losses, ..Self::new(self.rng.clone(), self.limits) };
    }

    /// Whether the writes that get a full history are used up.
    #[inline]
    pub(super) fn is_brief(&self) -> bool {
        self.writes >= self.limits.detailed_writes
    }

    /// Numbers a launch or a copy, unless there are too many.
    pub(crate) fn start_operation(&mut self, stream: u32) -> Option<u32> {
        let operation = self.operations().end;
        ((operation as usize) < ThreadId::MAX_OPERATIONS).then(|| {
            self.streams.push(stream);
            operation
        })
    }

    /// The operations that an access could still race with.
    pub(crate) fn operations(&self) -> Range<u32> {
        self.first..self.first + self.streams.len() as u32
    }

    /// Lets the operations before `first` precede every later access.
    pub(crate) fn settle_before(&mut self, first: u32) {
        self.streams.drain(..(first - self.first) as usize);
        self.first = first;
    }

    fn stream_of(&self, operation: u32) -> Option<u32> {
        operation.checked_sub(self.first).map(|index| self.streams[index as usize])
    }

    #[cold]
    fn add(&mut self, conflict: Conflict) {
        if self.seen.insert((conflict.earlier.site(), conflict.later.site(), conflict.same_value)) {
            self.conflicts.push(conflict);
        }
    }
}

/// What all lanes of one instruction share about their order with other accesses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Vantage {
    /// The time of the last barrier that the whole block took part in.
    pub synced_at: u32,
    pub lockstep: bool,
    /// Whether only this block can reach the memory.
    pub private: bool,
    /// Whether the memory can change unseen, so that no remembered value can be trusted.
    pub volatile: bool,
}

/// One thread making one access.
#[derive(Debug)]
pub(crate) struct Accessor<'a> {
    pub stamp: Stamp,
    pub clock: &'a Clock,
    pub vantage: Vantage,
    pub ledger: &'a mut Ledger,
}

impl Accessor<'_> {
    /// Whether `earlier` precedes this access in clock order.
    #[inline(always)]
    pub(super) fn knows(&self, earlier: Stamp) -> bool {
        earlier.is_none()
            || earlier.is_observed()
            || earlier.thread == self.stamp.thread
            || self.knows_any(earlier.thread, 1 << earlier.thread.lane(), earlier.time)
    }

    /// Whether what any lane of `mask`, in the team of `thread`, did at `time` precedes this.
    #[inline]
    pub(super) fn knows_any(&self, thread: ThreadId, mask: LaneMask, time: u32) -> bool {
        let own = self.stamp.thread;
        let at_once = if own.shares(thread, Level::Block) {
            let in_order = self.vantage.lockstep && time < self.stamp.time;
            time <= self.vantage.synced_at
                || own.shares_team(thread) && (in_order || mask >> own.lane() & 1 != 0)
        } else {
            self.follows_operation_of(thread)
        };
        at_once || self.clock.knows_any(thread, mask, time)
    }

    #[inline(always)]
    fn follows_operation_of(&self, thread: ThreadId) -> bool {
        thread.operation() != self.stamp.thread.operation() && self.follows(thread.operation())
    }

    #[inline(never)]
    fn follows(&self, operation: u32) -> bool {
        self.ledger
            .stream_of(operation)
            .is_none_or(|stream| self.clock.knows_operation(stream, operation))
    }

    /// Whether `earlier` is of another stream than this access, and may yet be raced with.
    pub(super) fn is_beside(&self, earlier: Stamp) -> bool {
        let stream = |stamp: Stamp| self.ledger.stream_of(stamp.thread.operation());
        stream(earlier).is_some() && stream(earlier) != stream(self.stamp)
    }

    /// Whether `earlier` is so far in the past that it is not worth remembering.
    #[inline(always)]
    pub(super) fn is_settled(&self, earlier: Stamp) -> bool {
        earlier.is_none()
            || self.vantage.private && earlier.time <= self.vantage.synced_at
            || self.follows_operation_of(earlier.thread)
    }

    /// Whether this access can take the place of `earlier` with no race going unseen.
    #[inline(always)]
    pub(super) fn supersedes(&self, earlier: Stamp) -> bool {
        self.is_settled(earlier) || self.stamp.is_as_strict_as(earlier) && self.knows(earlier)
    }

    /// Whether one is an `ld.global.nc`, which no order in its launch makes safe from the other.
    #[inline]
    pub(super) fn defeats_cache_of(&self, other: Stamp) -> bool {
        (self.stamp.is_non_coherent() || other.is_non_coherent())
            && self.stamp.thread.operation() == other.thread.operation()
    }

    /// Reports a race with an access that only clock order could put before this one.
    #[inline(always)]
    pub(super) fn check(&mut self, earlier: Stamp, offset: usize) {
        if earlier.is_none() {
            return;
        }
        let ordered = self.stamp.is_compatible_with(earlier) || self.knows(earlier);
        if !ordered || self.defeats_cache_of(earlier) && !self.stamp.is_neighbour_of(earlier) {
            self.report(earlier, offset, false);
        }
    }

    pub(super) fn report(&mut self, earlier: Stamp, offset: usize, same_value: bool) {
        self.ledger.add(Conflict { earlier, later: self.stamp, offset, same_value });
    }

    /// Tosses for a choice that only a weak memory allows.
    #[inline]
    pub(super) fn may_deviate(&mut self) -> bool {
        self.ledger.allow_stale && !self.vantage.volatile && self.ledger.rng.bool()
    }
}
