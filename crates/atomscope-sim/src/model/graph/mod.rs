//! The memory model as a graph of one execution, which forgets nothing and can list its choices.
//!
//! An executor runs its threads in any order, and tells the graph of each access, fence and
//! barrier. The graph has no schedule, so orders that differ only in accesses that commute are one
//! graph. What does differ is chosen by a [`Path`]: the write that each read takes, the order of
//! morally strong writes, and the order of `fence.sc`s. The [`axioms`] say which options there are.
//!
//! A read may also *wait* for a write that is still to come. That option is opened once some run
//! has shown such a write, or that the read could [hide](origin) one. When every thread is stuck,
//! those that wait *pass* their reads, and go on with whatever does not depend on the value. That
//! is load buffering, with no value from thin air. Once a passed read has its write the executor
//! starts another pass from the launch, in which the events that the graph has are only looked up,
//! and those that were skipped are added. A run in which some read never gets its write is no
//! execution.

mod axioms;
mod cells;
mod event;
mod laps;
mod order;
mod origin;
mod path;
mod place;
mod verdict;

use rustc_hash::FxHashMap;

pub(crate) use self::axioms::MAX_ACCESSES;
use self::cells::{Cells, InOrder};
pub(crate) use self::event::{Action, Span, Update, Value};
use self::event::{Event, EventId};
use self::laps::Laps;
pub(crate) use self::origin::Origin;
pub(crate) use self::path::Path;
use super::{Clock, Semantics, Stamp, ThreadId};

/// A thread, and a time of its own.
pub(crate) type Point = (ThreadId, u32);

/// Why a run cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The choices so far lead to no execution.
    Impossible,
    /// Updates that were taken to commute are read in between, so the search must start again.
    StartAgain,
    /// More than [`MAX_ACCESSES`] contend for one cell.
    Crowded,
}

/// What comes of an access.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Answer {
    /// What it read, if it reads, and whether memory may be different for it.
    Done { read: Value, has_effect: bool },
    /// The thread must stay at the read.
    Waits,
    /// The thread goes on, and must do nothing that depends on the value.
    Passes,
}

#[derive(Debug, Default)]
struct Strand {
    /// By rising time.
    events: Vec<EventId>,
    /// The latest time of an event or of an arrival at a barrier.
    horizon: u32,
    /// The times that it has published at a barrier or by a shuffle, rising.
    arrivals: Vec<u32>,
    /// The time of the latest read that it has branched on.
    decided_by: u32,
    releases: bool,
}

impl Strand {
    fn arrive(&mut self, time: u32) {
        self.horizon = self.horizon.max(time);
        if self.arrivals.last().is_none_or(|&last| last < time) {
            self.arrivals.push(time);
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    pub path: Path,
    /// Set when a read that was passed gets its value, so that the executor needs another pass.
    pub is_outdated: bool,
    /// Whether the executor follows origins. With no strong access and no fence, none matters.
    pub traces: bool,
    /// The most work that may be done, in units of about one instruction.
    budget: u64,
    work: std::cell::Cell<u64>,
    in_order: InOrder,
    events: Vec<Event>,
    threads: FxHashMap<ThreadId, Strand>,
    cells: Cells,
    /// The arrivals at each barrier, and what they publish once that is worked out.
    meetings: Vec<(Vec<Point>, Option<Clock>)>,
    /// The `fence.sc`s.
    fences: Vec<EventId>,
    waiting: Vec<EventId>,
    writes: u32,
    /// Whether each read has taken one write only.
    is_single_sourced: bool,
    /// For each event, whether this pass has met it.
    met: Vec<bool>,
    origins: Vec<origin::Node>,
    /// The reads that decide whether a thread takes part in a barrier or the like.
    meeting_guards: Vec<EventId>,
    laps: Laps,
}

impl Graph {
    pub(crate) fn new(path: Path, budget: u64) -> Self {
        Self { path, budget, ..Self::default() }
    }

    /// Empties the graph, for a run along its path.
    pub(crate) fn start_run(&mut self) {
        self.path.rewind();
        self.events.clear();
        self.threads.clear();
        self.cells.clear();
        self.meetings.clear();
        self.fences.clear();
        self.waiting.clear();
        self.met.clear();
        self.origins.clear();
        self.meeting_guards.clear();
        self.laps.start_run();
        (self.writes, self.is_single_sourced) = (0, true);
    }

    pub(crate) fn start_pass(&mut self) {
        self.is_outdated = false;
        self.met.fill(false);
    }

    /// Whether the graph is an execution, or the start of one: no read waits, and the threads do
    /// make each event.
    pub(crate) fn is_real(&self) -> bool {
        self.waiting.is_empty() && self.met.iter().all(|&met| met)
    }

    #[inline]
    pub(crate) fn spend(&self, work: usize) {
        self.work.set(self.work.get() + work as u64);
    }

    pub(crate) fn work(&self) -> u64 {
        self.work.get()
    }

    /// Past its budget the graph may leave options out, so nothing that it says counts.
    pub(crate) fn is_spent(&self) -> bool {
        self.work() > self.budget
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> u64 {
        let events = self.events.capacity() * (size_of::<Event>() + 64);
        let cells = self.cells.all.capacity() * size_of::<cells::Cell>();
        (events + cells + size_of_val(&*self.origins) + self.laps.bytes()) as u64
    }

    #[inline]
    fn event(&self, id: EventId) -> &Event {
        &self.events[id as usize]
    }

    /// The event that an earlier pass, or an earlier try, made at this point.
    fn meet_again(&mut self, (thread, time): Point) -> Option<EventId> {
        let ids = &self.threads.get(&thread).filter(|strand| strand.horizon >= time)?.events;
        let id = ids[ids.binary_search_by_key(&time, |&id| self.event(id).stamp.time).ok()?];
        self.met[id as usize] = true;
        Some(id)
    }

    fn add(&mut self, mut event: Event) -> EventId {
        let (id, Stamp { thread, time, .. }) = (self.events.len() as EventId, event.stamp);
        self.spend(8);
        let steered_by = self.latest_of(event.steering);
        let strand = self.threads.entry(thread).or_default();
        (event.id, event.decided_by) = (id, steered_by.max(strand.decided_by));
        let position =
            strand.events.partition_point(|&e| self.events[e as usize].stamp.time < time);
        strand.events.insert(position, id);
        strand.horizon = strand.horizon.max(time);
        strand.releases |= event.semantics.releases;
        self.events.push(event);
        self.met.push(true);
        id
    }

    /// `stamp` is that of a read, and `initial` is what the bytes held at the launch. Also returns
    /// the origin of what it reads.
    pub(crate) fn access(
        &mut self,
        (stamp, steering): (Stamp, Origin),
        semantics: Semantics,
        (span, initial): (Span, Value),
        action: Action,
    ) -> Result<(Answer, Origin), Stop> {
        let id = match self.meet_again((stamp.thread, stamp.time)) {
            Some(id) => {
                // It differs if it did depend on a passed read, by way of the thread's stack, which
                // the executor notes as a doubt.
                let event = self.event(id);
                let is_same = match &action {
                    Action::Store(value) => event.written == Some(*value),
                    Action::Update(update) => event.read.and_then(&update.apply) == event.written,
                    _ => true,
                };
                if !is_same || (event.stamp, event.span) != (stamp, span) {
                    return Err(Stop::Impossible);
                }
                id
            }
            None => {
                let event = Event::new(stamp, action, semantics);
                let id = self.add(Event { span, initial, steering, ..event });
                self.place(id)?;
                id
            }
        };
        let origin = if self.event(id).reads() { self.origin_of(id) } else { Origin::NONE };
        let event = self.event(id);
        let answer = match event.read {
            None if event.is_passed => Answer::Passes,
            None if event.reads() => Answer::Waits,
            read => {
                let has_effect = event.written.is_some() && event.written != read;
                Answer::Done { read: read.unwrap_or_default(), has_effect }
            }
        };
        Ok((answer, origin))
    }

    pub(crate) fn fence(
        &mut self,
        (stamp, steering): (Stamp, Origin),
        semantics: Semantics,
        is_sequential: bool,
    ) -> Result<(), Stop> {
        if self.meet_again((stamp.thread, stamp.time)).is_some() {
            return Ok(());
        }
        let event = Event::new(stamp, Action::Fence { is_sequential }, semantics);
        let id = self.add(Event { steering, ..event });
        self.place_fence(id)
    }

    /// Notes a write that a later pass is sure to make, so that no read takes what it will hide.
    pub(crate) fn promise(&mut self, point: Point, span: Span) {
        let cells = self.cells.of(span);
        for cell in &mut self.cells.all[cells] {
            if !cell.promised.contains(&point) {
                cell.promised.push(point);
            }
        }
    }

    /// Notes the arrivals at a barrier, and returns a number for [`Self::join`].
    pub(crate) fn gather(&mut self, arrivals: Vec<Point>) -> usize {
        self.spend(arrivals.len());
        for &(thread, time) in &arrivals {
            self.threads.entry(thread).or_default().arrive(time);
        }
        self.meetings.push((arrivals, None));
        self.meetings.len() - 1
    }

    /// Makes a thread follow all that arrived at a barrier.
    pub(crate) fn join(&mut self, (thread, time): Point, meeting: usize) {
        if self.meet_again((thread, time)).is_none() {
            let stamp = Stamp::new(thread, time, 0, super::Level::Thread);
            let id = self.add(Event::new(stamp, Action::Join(meeting), Semantics::default()));
            self.order_last(id);
        }
    }

    /// Gives a thread all that another has acquired before a point, or released by a write.
    pub(crate) fn pass_on(&mut self, from: Point, to: Point) {
        if self.meet_again(to).is_none() {
            self.threads.entry(from.0).or_default().arrive(from.1);
            let stamp = Stamp::new(to.0, to.1, 0, super::Level::Thread);
            let id = self.add(Event::new(stamp, Action::Inherit(from), Semantics::default()));
            self.order_last(id);
        }
    }

    /// Offers the waiting reads the writes that have come since. Returns whether any took one.
    pub(crate) fn offer_writes(&mut self) -> Result<bool, Stop> {
        let mut any = false;
        for id in self.waiting.clone() {
            let (cells, floor) = (self.cells.of(self.event(id).span), self.event(id).floor);
            let mut latest = self.cells.all[cells].iter().map(|cell| cell.latest as usize);
            if latest.any(|id| self.events.get(id).is_some_and(|write| write.written_at >= floor)) {
                self.waiting.retain(|&other| other != id);
                self.place(id)?;
                any |= self.event(id).read.is_some();
            }
        }
        Ok(any)
    }

    /// Lets each thread that waits at a read go on without it. Returns whether there was one.
    pub(crate) fn pass_reads(&mut self) -> bool {
        let pass =
            |&id: &EventId| !std::mem::replace(&mut self.events[id as usize].is_passed, true);
        self.waiting.iter().map(pass).fold(false, |any, is_new| any | is_new)
    }
}
