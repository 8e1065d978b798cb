//! Which reads a value depends on, and so which reads must be tried as waiting.
//!
//! A read waits for a write once some run has shown that write. But what the read takes may itself
//! keep the write from showing: it may acquire, or bring in a fence, and so hold back a later access
//! that does not depend on it. Such a read must be tried as waiting too, whatever has been shown.
//!
//! That ends once its thread has branched on it, since all that follows then depends on it. The
//! read is then *settled*, which is how nearly all that acquire soon are.

use rustc_hash::FxHashSet;

use super::event::{EventId, INITIAL};
use super::{Graph, Point};

/// A set of reads. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(u32);

impl Origin {
    pub(crate) const NONE: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Read(EventId),
    Both(Origin, Origin),
    /// Reads that a branch on the value does not settle, such as those of another thread.
    Borrowed(Origin),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    kind: Kind,
    /// When the thread came by the latest of them.
    latest: u32,
    is_settled: bool,
}

impl Graph {
    fn node(&self, origin: Origin) -> Option<&Node> {
        self.origins.get((origin.0 as usize).checked_sub(1)?)
    }

    fn unsettled(&self, origin: Origin) -> Option<&Node> {
        self.node(origin).filter(|node| !node.is_settled)
    }

    fn new_origin(&mut self, kind: Kind, latest: u32) -> Origin {
        if !self.traces {
            return Origin::NONE;
        }
        self.origins.push(Node { kind, latest, is_settled: false });
        Origin(self.origins.len() as u32)
    }

    pub(super) fn origin_of(&mut self, read: EventId) -> Origin {
        self.new_origin(Kind::Read(read), self.event(read).stamp.time)
    }

    pub(super) fn latest_of(&self, origin: Origin) -> u32 {
        self.node(origin).map_or(0, |node| node.latest)
    }

    /// The unsettled reads of two sets of one thread.
    #[inline]
    pub(crate) fn both(&mut self, a: Origin, b: Origin) -> Origin {
        let has =
            |node: &Node, part| matches!(node.kind, Kind::Both(x, y) if x == part || y == part);
        match (self.unsettled(a), self.unsettled(b)) {
            (None, None) => Origin::NONE,
            (Some(_), None) => a,
            (Some(first), Some(_)) if a == b || has(first, b) => a,
            (Some(first), Some(second)) if !has(second, a) => {
                self.new_origin(Kind::Both(a, b), first.latest.max(second.latest))
            }
            _ => b,
        }
    }

    /// The same reads, for a thread that comes by them at `time` and cannot settle them.
    pub(crate) fn borrowed(&mut self, origin: Origin, time: u32) -> Origin {
        match self.unsettled(origin) {
            Some(_) => self.new_origin(Kind::Borrowed(origin), time),
            None => Origin::NONE,
        }
    }

    /// Notes that a thread branches on these reads.
    pub(crate) fn settle(&mut self, origin: Origin, (thread, time): Point) {
        let Some(&Node { latest, .. }) = self.unsettled(origin) else { return };
        let strand = self.threads.entry(thread).or_default();
        strand.decided_by = strand.decided_by.max(latest);
        let mut left = smallvec::SmallVec::<[Origin; 8]>::from_elem(origin, 1);
        while let Some(origin) = left.pop() {
            let node = &mut self.origins[origin.0 as usize - 1];
            match node.kind {
                _ if std::mem::replace(&mut node.is_settled, true) => {}
                Kind::Read(id) => {
                    let read = &mut self.events[id as usize];
                    read.settled_at = read.settled_at.min(time);
                }
                Kind::Both(a, b) => left.extend([a, b]),
                Kind::Borrowed(_) => {}
            }
        }
    }

    /// The reads of a set that still hold nothing back at a point.
    fn open_reads(&self, origin: Origin, (thread, time): Point) -> Vec<EventId> {
        let (mut reads, mut seen, mut left) = (Vec::new(), FxHashSet::default(), vec![origin]);
        while let Some(origin) = left.pop() {
            self.spend(1);
            match self.node(origin).filter(|_| seen.insert(origin.0)).map(|node| node.kind) {
                Some(Kind::Read(id)) => reads.push(id),
                Some(Kind::Both(a, b)) => left.extend([a, b]),
                Some(Kind::Borrowed(inner)) => left.push(inner),
                None => {}
            }
        }
        reads.retain(|&id| {
            self.event(id).stamp.thread != thread || self.event(id).settled_at >= time
        });
        reads
    }

    /// Notes that these reads decide whether a thread takes part in a barrier or the like.
    pub(crate) fn guard_meeting(&mut self, origin: Origin, point: Point) {
        if self.unsettled(origin).is_some() {
            let reads = self.open_reads(origin, point);
            self.meeting_guards.extend(reads);
        }
    }

    /// Whether a read that guards a barrier could take a later write, were the barrier left out.
    pub(crate) fn has_doubtful_guard(&mut self) -> bool {
        std::mem::take(&mut self.meeting_guards).into_iter().any(|id| {
            let (cells, read) = (self.cells.of(self.event(id).span), self.event(id));
            self.cells.all[cells].iter().filter(|cell| cell.latest != INITIAL).any(|cell| {
                self.spend(cell.accesses.len());
                cell.accesses.iter().map(|&(other, _)| self.event(other)).any(|other| {
                    other.may_write()
                        && other.stamp.thread != read.stamp.thread
                        && !read.follows(other)
                })
            })
        })
    }

    /// Whether a thread does, after a point, something that need not wait for a read.
    fn overtakes(&self, (thread, after): Point, read: EventId) -> bool {
        let (read, strand) = (self.event(read), &self.threads[&thread]);
        let until = if read.stamp.thread == thread { read.settled_at } else { u32::MAX };
        let time = |&id: &EventId| self.event(id).stamp.time;
        let event = strand.events.get(strand.events.partition_point(|id| time(id) <= after));
        let arrival = strand.arrivals.get(strand.arrivals.partition_point(|&time| time < after));
        event.map(time).into_iter().chain(arrival.copied()).any(|time| time < until)
    }

    /// Ends a run: lets each read wait that has held back something which does not depend on it.
    pub(crate) fn let_overtaken_reads_wait(&mut self) {
        let mut points = Vec::new();
        for event in &self.events {
            let (thread, time) = (event.stamp.thread, event.stamp.time);
            if event.orders_from.is_some_and(|time| self.overtakes((thread, time), event.id)) {
                points.push(event.point);
            }
            let orders = event.orders_others || event.is_fence();
            if orders && event.steering != Origin::NONE {
                let reads = self.open_reads(event.steering, (thread, time)).into_iter();
                let overtaken = reads.filter(|&read| self.overtakes((thread, time), read));
                points.extend(overtaken.map(|read| self.event(read).point));
            }
        }
        points.into_iter().for_each(|point| self.path.allow_wait(point));
    }
}
