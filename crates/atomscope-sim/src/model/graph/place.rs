//! Lists the ways in which an access or a fence can enter a graph, and takes one.

use std::ops::Range;
use std::rc::Rc;

use smallvec::SmallVec;

use super::axioms::{MAX_ACCESSES, Relations};
use super::cells::{Cell, granule};
use super::event::{Action, Event, EventId, INITIAL, Placement, Value};
use super::{Graph, Point, Stop};
use crate::model::Clock;

/// An access that is being placed.
#[derive(Clone)]
struct Subject {
    id: EventId,
    cells: Range<usize>,
    /// Whether no event follows it yet, so that only its own clock and cells can change.
    is_last: bool,
}

impl Graph {
    /// Places an access, or leaves a read waiting.
    pub(super) fn place(&mut self, id: EventId) -> Result<(), Stop> {
        let (stamp, span) = (self.event(id).stamp, self.event(id).span);
        let is_last = self.threads[&stamp.thread].horizon <= stamp.time;
        let subject = Subject { id, cells: self.cells.of(span), is_last };
        let before = self.clock_before((stamp.thread, stamp.time)).unwrap_or_default();
        let point = self.path.new_point();
        self.events[id as usize].point = point;

        let placement = if self.event(id).reads() && self.path.waits_at(point) {
            None
        } else if self.stays_quiet(&subject, &before) {
            let sources = subject.cells.clone().map(|cell| self.cells.all[cell].latest).collect();
            Some(Placement { sources, coherence: Vec::new() })
        } else {
            self.contend(&subject)?;
            let options = self.path.placements_at(point);
            let options = options.unwrap_or_else(|| self.placements(&subject, &before));
            let placement = self.path.place(point, options);
            if !self.path.is_known(point) {
                self.let_reads_wait(&subject, &before);
            }
            placement
        };
        match placement {
            Some(placement) => {
                self.insert(&subject, &placement);
                self.is_outdated |= self.event(id).is_passed;
                if self.event(id).written.is_some() {
                    self.writes += 1;
                    self.events[id as usize].written_at = self.writes;
                    self.cells.all[subject.cells.clone()].iter_mut().for_each(|c| c.latest = id);
                }
            }
            None if self.event(id).reads() => {
                self.events[id as usize].floor = self.writes + 1;
                self.waiting.push(id);
            }
            None => return Err(Stop::Impossible),
        }
        if self.order(&subject) { Ok(()) } else { Err(Stop::Impossible) }
    }

    fn stays_quiet(&mut self, subject: &Subject, before: &Clock) -> bool {
        let is_outdated = |cell: &Cell| self.will_be_hidden(cell.latest, cell, subject, before);
        if self.cells.all[subject.cells.clone()].iter().any(is_outdated) {
            return false;
        }
        let (event, cells) = (&self.events[subject.id as usize], &mut self.cells.all);
        let mut cells = cells[subject.cells.clone()].iter_mut();
        (subject.is_last && event.floor == 0)
            && cells.all(|cell| cell.admit(event, before, &self.events, &self.in_order))
    }

    /// Whether a promised write comes between a write and a read.
    fn will_be_hidden(&self, write: EventId, cell: &Cell, read: &Subject, before: &Clock) -> bool {
        let precedes = |(thread, time): Point, later: Point, clock: &Clock| {
            if thread == later.0 { time < later.1 } else { clock.knows(thread, time) }
        };
        let point = |id: EventId| (self.event(id).stamp.thread, self.event(id).stamp.time);
        cell.promised.iter().any(|&promise| {
            let clock = || self.clock_before(promise).unwrap_or_default();
            (self.event(read.id).reads() && precedes(promise, point(read.id), before))
                && (write == INITIAL || precedes(point(write), promise, &clock()))
        })
    }

    fn contend(&mut self, subject: &Subject) -> Result<(), Stop> {
        for index in subject.cells.clone() {
            let cell = &mut self.cells.all[index];
            if cell.has_commuted {
                self.in_order.insert(granule(cell.span));
                return Err(Stop::StartAgain);
            }
            if cell.accesses.len() >= MAX_ACCESSES {
                return Err(Stop::Crowded);
            }
            if !std::mem::replace(&mut cell.is_contended, true) {
                self.cells.contended.push(index);
            }
        }
        Ok(())
    }

    /// Notes the reads that might take a write which comes after they have chosen: earlier reads,
    /// if this access may write, and this one, if an update is waiting.
    fn let_reads_wait(&mut self, subject: &Subject, before: &Clock) {
        let events = &self.events;
        let event = &events[subject.id as usize];
        if event.may_write() {
            let cells = &self.cells.all[subject.cells.clone()];
            let others = cells.iter().flat_map(|cell| &cell.accesses);
            for other in others.map(|&(id, _)| &events[id as usize]) {
                if other.reads() && !event.follows_by(before, other) {
                    self.path.allow_wait(other.point);
                }
            }
        }
        let may_come = |other: &Event| {
            other.may_write() && (other.span.covers(event.span) || event.span.covers(other.span))
        };
        if event.reads() && self.waiting.iter().any(|&id| may_come(&events[id as usize])) {
            self.path.allow_wait(event.point);
        }
    }

    /// Every placement that the axioms allow, with the latest writes first.
    fn placements(&mut self, subject: &Subject, before: &Clock) -> Rc<[Placement]> {
        let mut found = Vec::new();
        for sources in self.sources(subject, before) {
            self.insert(subject, &Placement { sources, coherence: Vec::new() });
            if self.order(subject) {
                self.orient(subject, &mut found);
            }
            self.cells.all[subject.cells.clone()].iter_mut().for_each(|c| _ = c.accesses.pop());
            let event = &mut self.events[subject.id as usize];
            (event.read, event.written) = (None, None);
            event.sources.clear();
        }
        // The clocks must not be left as a placement that was turned down made them.
        if !subject.is_last {
            self.order_all();
        }
        found.into()
    }

    /// The writes that a read could take in each cell, without tearing one.
    fn sources(&self, subject: &Subject, before: &Clock) -> Vec<SmallVec<[EventId; 4]>> {
        let (event, cells) = (self.event(subject.id), &self.cells.all[subject.cells.clone()]);
        if !event.reads() {
            return vec![cells.iter().map(|_| INITIAL).collect()];
        }
        let covers = |id, span| id == INITIAL || self.event(id).span.covers(span);
        let mut all = vec![SmallVec::<[EventId; 4]>::new()];
        for cell in cells {
            let ids = cell.accesses.iter().rev().map(|&(id, _)| id);
            let writes = ids.filter(|&id| self.event(id).written.is_some());
            let known = writes.clone().map(|id| self.event(id));
            let known: Vec<_> = known.filter(|write| event.follows_by(before, write)).collect();
            let is_hidden = |id| {
                known.iter().any(|k| id == INITIAL || k.follows(self.event(id)))
                    || self.will_be_hidden(id, cell, subject, before)
            };
            let options: Vec<_> = writes.chain([INITIAL]).filter(|&id| !is_hidden(id)).collect();
            self.spend(all.len() * options.len());
            let mut longer = Vec::new();
            for (start, &id) in all.iter().flat_map(|a| options.iter().map(move |id| (a, id))) {
                let tears = |(&other, its): (&EventId, &Cell)| {
                    other != id && covers(other, cell.span) && covers(id, its.span)
                };
                if !start.iter().zip(cells).any(tears) && !self.is_spent() {
                    self.spend(1);
                    longer.push(start.iter().copied().chain([id]).collect());
                }
            }
            all = longer;
        }
        let is_new = |&id: &EventId| id != INITIAL && self.event(id).written_at >= event.floor;
        all.retain(|sources| event.floor == 0 || sources.iter().any(is_new));
        all
    }

    /// Lists each way to put an access in order with the morally strong writes.
    fn orient(&mut self, subject: &Subject, found: &mut Vec<Placement>) {
        let mut open = None;
        for cell in &self.cells.all[subject.cells.clone()] {
            let Some(relations) = self.relations(cell) else { return };
            let other = relations.unordered_with(cell.accesses.len() - 1);
            open = open.or(other.map(|position| cell.accesses[position].0));
        }
        if let Some(other) = open.filter(|_| !self.is_spent()) {
            for follows in [true, false] {
                self.events[subject.id as usize].coherence.push((other, follows));
                self.orient(subject, found);
                self.events[subject.id as usize].coherence.pop();
            }
        } else if subject.is_last || self.is_consistent() {
            let cells = self.cells.all[subject.cells.clone()].iter();
            let sources = cells.map(|cell| cell.accesses[cell.accesses.len() - 1].1).collect();
            found.push(Placement { sources, coherence: self.event(subject.id).coherence.clone() });
        }
    }

    fn insert(&mut self, subject: &Subject, placement: &Placement) {
        let (span, initial) = (self.event(subject.id).span, self.event(subject.id).initial);
        let mut read = Value { bits: 0, is_garbage: true };
        let mut sources = SmallVec::<[EventId; 4]>::new();
        for (index, &source) in subject.cells.clone().zip(&placement.sources) {
            let write = self.events.get(source as usize);
            let (from, value) =
                write.map_or((span, initial), |w| (w.span, w.written.unwrap_or(initial)));
            let cell = &mut self.cells.all[index];
            read.bits |=
                from.extract(value.bits, cell.span) << (8 * (cell.span.address - span.address));
            read.is_garbage &= value.is_garbage;
            cell.accesses.push((subject.id, source));
            sources.extend(Some(source).filter(|source| !sources.contains(source)));
        }
        let event = &mut self.events[subject.id as usize];
        event.coherence.clone_from(&placement.coherence);
        event.written = match &event.action {
            Action::Store(value) => Some(*value),
            Action::Update(update) => (update.apply)(read),
            _ => None,
        };
        if event.reads() {
            self.is_single_sourced &= sources.len() == 1;
            (event.read, event.sources) = (Some(read), sources);
        }
    }

    fn order(&mut self, subject: &Subject) -> bool {
        if subject.is_last { self.order_last(subject.id) } else { self.order_all() }
    }

    pub(super) fn relations(&self, cell: &Cell) -> Option<Relations> {
        self.spend(4 + cell.accesses.len().pow(2) / 3);
        Relations::of(cell, &self.events)
    }

    fn is_consistent(&self) -> bool {
        self.cells.contended.iter().all(|&cell| self.relations(&self.cells.all[cell]).is_some())
    }

    /// Puts a new fence in order with the `fence.sc`s that it is morally strong with, if it is one.
    pub(super) fn place_fence(&mut self, id: EventId) -> Result<(), Stop> {
        let stamp = self.event(id).stamp;
        let is_last = self.threads[&stamp.thread].horizon <= stamp.time;
        let mut subject = Subject { id, cells: 0..0, is_last };
        if !self.order(&subject) || !is_last && !self.is_consistent() {
            return Err(Stop::Impossible);
        }
        if !matches!(self.event(id).action, Action::Fence { is_sequential: true }) {
            return Ok(());
        }
        self.spend(self.fences.len());
        for other in self.fences.clone().into_iter().rev() {
            let (own, its) = (self.event(id), self.event(other));
            if !own.is_strong_with(its) || own.follows(its) || its.follows(own) {
                continue;
            }
            let point = self.path.new_point();
            let mut options = vec![(other, id), (id, other)];
            // While nothing follows this fence, it can always come last.
            if !subject.is_last || self.path.count_at(point).is_none() {
                let is_last = subject.is_last;
                options.retain(|&edge| is_last && edge.1 == id || self.allows(edge));
                self.order_all();
            }
            let count = self.path.count_at(point).unwrap_or(options.len());
            let &(first, second) =
                options.get(self.path.pick(point, count)).ok_or(Stop::Impossible)?;
            self.events[second as usize].sources.push(first);
            subject.is_last &= second == id;
            self.order(&subject);
        }
        self.fences.push(id);
        Ok(())
    }

    /// Whether one fence can precede another.
    fn allows(&mut self, (first, second): (EventId, EventId)) -> bool {
        self.events[second as usize].sources.push(first);
        let is_allowed = self.order_all() && self.is_consistent();
        self.events[second as usize].sources.pop();
        is_allowed
    }
}
