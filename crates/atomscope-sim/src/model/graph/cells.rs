//! The accesses of an execution graph, by the memory that they touch.
//!
//! Sixteen aligned bytes are cut into cells as wide as their narrowest access. A cell is *quiet*
//! while each access follows all that conflict with it. It then offers no choice, holds no race and
//! can break no axiom, so it costs little however many threads use it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Point;
use super::event::{Action, Event, EventId, INITIAL, Span};
use crate::model::{Clock, Level, ThreadId};

const GRANULE: u8 = 16;

/// The granules whose updates must not be taken to commute.
pub(crate) type InOrder = FxHashSet<Span>;

/// A run of accesses that need no order among themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Reads,
    Write,
    /// Updates of one sort and size, and of one instance of one scope.
    Commuting(u32, u8, Level, ThreadId),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub span: Span,
    /// Each access, with the write that it read here.
    pub accesses: Vec<(EventId, EventId)>,
    /// The writes that are sure to come, once a passed read has its value.
    pub promised: Vec<Point>,
    /// The write that was added last.
    pub latest: EventId,
    pub is_contended: bool,
    /// Whether some updates were put in one order only.
    pub has_commuted: bool,
    has_cached_read: bool,
    phase: Phase,
    /// Where the phase before this one starts in `accesses`, and where this one does.
    starts: [usize; 2],
    /// A clock that covers the phase before.
    covering: Option<Clock>,
}

impl Cell {
    /// Adds an access to a quiet cell's phases, unless it would end the quiet. `before` is what
    /// precedes it whatever it reads.
    pub(super) fn admit(
        &mut self,
        event: &Event,
        before: &Clock,
        events: &[Event],
        in_order: &InOrder,
    ) -> bool {
        self.has_cached_read |= event.stamp.is_non_coherent();
        if self.is_contended
            || self.has_cached_read && (event.may_write() || self.latest != INITIAL)
        {
            return false;
        }
        let (level, thread) = (event.stamp.level(), event.stamp.thread);
        let phase = match &event.action {
            Action::Load => Phase::Reads,
            Action::Update(update)
                if let Some(tag) = update.commutes
                    && !in_order.contains(&granule(self.span)) =>
            {
                Phase::Commuting(tag, event.span.size, level, thread.first_of(level))
            }
            _ => Phase::Write,
        };
        let of =
            |range: Range<usize>| self.accesses[range].iter().map(|&(id, _)| &events[id as usize]);
        if phase != self.phase || phase == Phase::Write {
            let end = self.accesses.len();
            let is_quiet = of(self.starts[1]..end).all(|other| event.follows_by(before, other));
            (self.phase, self.starts, self.covering) = (phase, [self.starts[1], end], None);
            return is_quiet;
        }
        self.has_commuted |= phase != Phase::Reads;
        if self.covering.as_ref().is_some_and(|clock| clock.is(before)) {
            return true;
        }
        let mut earlier = of(self.starts[0]..self.starts[1]);
        if earlier.clone().all(|other| before.knows(other.stamp.thread, other.stamp.time)) {
            self.covering = Some(before.clone());
            return true;
        }
        earlier.all(|other| event.follows_by(before, other))
    }
}

pub(super) fn granule(span: Span) -> Span {
    Span { address: span.address - span.address % u64::from(GRANULE), size: GRANULE, ..span }
}

#[derive(Debug, Default)]
pub(super) struct Cells {
    pub all: Vec<Cell>,
    /// The indices of those that are not quiet.
    pub contended: Vec<usize>,
    /// For each granule, its first cell and their size.
    granules: FxHashMap<Span, (usize, u8)>,
}

impl Cells {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.contended.clear();
        self.granules.clear();
    }

    /// The cells of an access, which are first made no wider than it.
    pub(super) fn of(&mut self, span: Span) -> Range<usize> {
        let whole = granule(span);
        let known = self.granules.get(&whole).copied();
        let (first, size) = known.filter(|&(_, size)| size <= span.size).unwrap_or_else(|| {
            let first = self.all.len();
            for offset in (0..GRANULE).step_by(span.size.into()) {
                let wider =
                    known.map(|(first, size)| &self.all[first + usize::from(offset / size)]);
                let cell = wider.cloned().unwrap_or(Cell { latest: INITIAL, ..Cell::default() });
                self.contended.extend(cell.is_contended.then_some(self.all.len()));
                let address = whole.address + u64::from(offset);
                self.all.push(Cell { span: Span { address, ..span }, ..cell });
            }
            if let Some((first, size)) = known {
                let wider = first..first + usize::from(GRANULE / size);
                self.contended.retain(|index| !wider.contains(index));
                self.all[wider].fill(Cell { latest: INITIAL, ..Cell::default() });
            }
            self.granules.insert(whole, (first, span.size));
            (first, span.size)
        });
        let start = first + (span.address - whole.address) as usize / usize::from(size);
        start..start + usize::from(span.size / size)
    }
}
