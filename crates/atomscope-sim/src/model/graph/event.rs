//! The nodes of an execution graph.

use std::fmt;

use smallvec::SmallVec;

use super::Origin;
use crate::model::{Clock, Semantics, Stamp, ThreadId};

/// An index into a graph's events, in the order that they were first met.
pub(super) type EventId = u32;
/// The write that put there what memory held at the launch.
pub(super) const INITIAL: EventId = EventId::MAX;

/// The bytes of one aligned access: 16 at most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    /// The first thread of the block whose shared memory it is, or the default for global memory.
    pub owner: ThreadId,
    pub address: u64,
    pub size: u8,
}

impl Span {
    pub(crate) fn is_global(self) -> bool {
        self.owner == ThreadId::default()
    }

    pub(super) fn covers(self, other: Self) -> bool {
        self.owner == other.owner
            && other.size <= self.size
            && other.address.wrapping_sub(self.address) < self.size.into()
    }

    /// Narrow accesses to one word count as one location, as an atomic on the word may stand for
    /// any.
    pub(super) fn is_at(self, other: Self) -> bool {
        let word = Self { address: self.address & !3, size: self.size.max(4), ..self };
        word.covers(other) || other.covers(self)
    }

    /// The bits of this span's `value` that lie in `part`.
    pub(super) fn extract(self, value: u128, part: Self) -> u128 {
        value >> (8 * (part.address - self.address)) & u128::MAX >> (128 - 8 * part.size)
    }
}

/// What an access reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    pub bits: u128,
    /// Whether it comes from memory that nothing had written.
    pub is_garbage: bool,
}

/// A read-modify-write.
pub(crate) struct Update {
    /// The value to store, unless a compare-and-swap fails.
    pub apply: Box<dyn Fn(Value) -> Option<Value>>,
    /// Set if its result is unused, and updates with this same tag give one value in any order.
    pub commutes: Option<u32>,
}

impl fmt::Debug for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update").finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) enum Action {
    Load,
    Store(Value),
    Update(Update),
    Fence {
        is_sequential: bool,
    },
    /// Follows the arrivals of the meeting with this index.
    Join(usize),
    /// Follows what another thread had acquired before this time, or released by a write.
    Inherit((ThreadId, u32)),
}

#[derive(Debug)]
pub(super) struct Event {
    pub id: EventId,
    /// Its time is the thread's own, and is the same in every pass.
    pub stamp: Stamp,
    pub action: Action,
    pub semantics: Semantics,
    pub span: Span,
    /// What its bytes held at the launch.
    pub initial: Value,
    /// `None` while a read waits for its write.
    pub read: Option<Value>,
    pub written: Option<Value>,
    /// For a read, the writes that it took. For a `fence.sc`, the others that it follows.
    pub sources: SmallVec<[EventId; 4]>,
    /// The writes that it was chosen to follow in coherence, or with `false` to precede.
    pub coherence: Vec<(EventId, bool)>,
    /// What precedes it in other threads, or `None` until that is worked out again.
    pub clock: Option<Clock>,
    /// Its number among the graph's writes, from 1.
    pub written_at: u32,
    /// A waiting read has turned down each write with a lower number.
    pub floor: u32,
    /// The point of the path at which a read last chose.
    pub point: u32,
    /// Whether the thread has gone on without this read's value.
    pub is_passed: bool,
    /// The reads that decide whether and where it happens, branches apart.
    pub steering: Origin,
    /// The time of the latest read that does, by a branch too.
    pub decided_by: u32,
    /// When its thread first branched on what it read.
    pub settled_at: u32,
    /// The time from which what it read has ordered its thread's events with another's.
    pub orders_from: Option<u32>,
    /// Whether it has released or acquired through another access.
    pub orders_others: bool,
}

impl Event {
    pub(super) fn new(stamp: Stamp, action: Action, semantics: Semantics) -> Self {
        Self {
            id: INITIAL,
            stamp,
            action,
            semantics,
            span: Span::default(),
            initial: Value::default(),
            read: None,
            written: None,
            sources: SmallVec::new(),
            coherence: Vec::new(),
            clock: None,
            written_at: 0,
            floor: 0,
            point: 0,
            is_passed: false,
            steering: Origin::NONE,
            decided_by: 0,
            settled_at: u32::MAX,
            orders_from: None,
            orders_others: false,
        }
    }

    pub(super) fn reads(&self) -> bool {
        matches!(self.action, Action::Load | Action::Update(_))
    }

    pub(super) fn may_write(&self) -> bool {
        matches!(self.action, Action::Store(_) | Action::Update(_))
    }

    pub(super) fn is_fence(&self) -> bool {
        matches!(self.action, Action::Fence { .. })
    }

    pub(super) fn is_strong_with(&self, other: &Self) -> bool {
        self.stamp.is_compatible_with(other.stamp)
    }

    /// Whether this follows `other` by program order and synchronisation.
    #[inline]
    pub(super) fn follows(&self, other: &Self) -> bool {
        self.clock.as_ref().is_some_and(|clock| self.follows_by(clock, other))
    }

    /// The same, if `clock` were its own.
    #[inline]
    pub(super) fn follows_by(&self, clock: &Clock, other: &Self) -> bool {
        if self.stamp.thread == other.stamp.thread {
            other.stamp.time < self.stamp.time
        } else {
            clock.knows(other.stamp.thread, other.stamp.time)
        }
    }

    /// The record that reports take.
    pub(super) fn record(&self) -> Stamp {
        match (self.written, self.reads()) {
            (None, _) => self.stamp,
            (Some(_), false) => self.stamp.writing(),
            (Some(_), true) => self.stamp.updating(),
        }
    }
}

/// One way to put an access into a graph.
#[derive(Clone, Debug, Default)]
pub(super) struct Placement {
    /// The write that a read takes in each of its cells.
    pub sources: SmallVec<[EventId; 4]>,
    /// See [`Event::coherence`].
    pub coherence: Vec<(EventId, bool)>,
}
