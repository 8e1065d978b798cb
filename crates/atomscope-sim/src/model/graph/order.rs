//! What precedes each event: program order, releases and acquires, `fence.sc` and barriers.

use smallvec::SmallVec;

use super::event::{Action, Event, EventId, INITIAL};
use super::{Graph, Point};
use crate::model::{Clock, Level, ThreadId};

fn add_point(clock: &mut Clock, (thread, time): Point, before: &Clock) {
    clock.join(before);
    clock.add_lanes(thread, 1 << thread.lane(), time);
}

impl Graph {
    /// A thread's events before `time`, latest first.
    pub(super) fn earlier(&self, (thread, time): Point) -> impl Iterator<Item = &Event> {
        let ids = self.threads.get(&thread).map_or(&[][..], |strand| &strand.events);
        let end = ids.partition_point(|&id| self.event(id).stamp.time < time);
        ids[..end].iter().rev().map(|&id| {
            self.spend(1);
            self.event(id)
        })
    }

    /// What precedes a point in other threads, or `None` if that is not yet worked out.
    pub(super) fn clock_before(&self, point: Point) -> Option<Clock> {
        self.earlier(point).next().map_or(Some(Clock::Empty), |event| event.clock.clone())
    }

    /// The writes that a read observes, through any chain of morally strong read-modify-writes.
    pub(super) fn observed_by(&self, read: &Event) -> SmallVec<[EventId; 16]> {
        let (mut found, mut visited) = (SmallVec::<[EventId; 16]>::new(), 0);
        let mut next = Some(read);
        while let Some(reader) = next {
            for &source in reader.sources.iter().filter(|&&source| source != INITIAL) {
                // Only reads of several writes can lead to one write twice.
                let is_new = self.is_single_sourced && found.len() <= self.events.len()
                    || !found.contains(&source);
                if is_new && reader.is_strong_with(self.event(source)) {
                    found.push(source);
                }
            }
            next = found.get(visited).map(|&id| self.event(id));
            visited += 1;
        }
        self.spend(found.len());
        found
    }

    /// The releases that a write carries, latest first.
    pub(super) fn releases_of<'a>(&'a self, write: &'a Event) -> impl Iterator<Item = &'a Event> {
        let has_any = !write.stamp.is_weak() && self.threads[&write.stamp.thread].releases;
        let all =
            self.earlier((write.stamp.thread, if has_any { write.stamp.time + 1 } else { 0 }));
        all.filter(|release| {
            release.semantics.releases
                && (release.is_fence()
                    || release.written.is_some() && release.span.is_at(write.span))
        })
    }

    /// The latest point that a thread's fences have released to its cluster.
    pub(crate) fn fenced(&self, (thread, time): Point, cluster: Level) -> Option<Point> {
        let releases =
            |e: &&Event| e.is_fence() && e.semantics.releases && e.stamp.level() >= cluster;
        self.earlier((thread, time)).find(releases).map(|fence| (thread, fence.stamp.time))
    }

    /// An event's clock, or `None` if it needs one that is not yet worked out.
    fn work_out(&mut self, id: EventId) -> Option<Clock> {
        let point = (self.event(id).stamp.thread, self.event(id).stamp.time);
        let mut clock = self.clock_before(point)?;
        if let Action::Join(meeting) = self.event(id).action {
            clock.join(&self.meeting_clock(meeting)?);
        }
        if let Action::Inherit(from) = self.event(id).action {
            clock.join(&self.clock_before(from)?);
        }
        let event = self.event(id);
        // Says whether it was news.
        let mut learn = |other: &Event| {
            let (thread, time) = (other.stamp.thread, other.stamp.time);
            let before = other.clock.as_ref()?;
            let is_new = thread != point.0 && !clock.knows(thread, time);
            if is_new {
                add_point(&mut clock, (thread, time), before);
            }
            Some(is_new)
        };
        // The reads that brought news, and the releases that gave it through another access.
        let [mut reads, mut releases] = [(); 2].map(|()| SmallVec::<[EventId; 4]>::new());
        if let Action::Inherit(from) = event.action
            && let Some(release) =
                self.earlier(from).find(|e| e.semantics.releases && e.written.is_some())
            && learn(release)?
        {
            releases.push(release.id);
        }
        if event.is_fence() {
            event.sources.iter().try_for_each(|&fence| learn(self.event(fence)).map(drop))?;
        }
        if event.semantics.acquires {
            // What was read before a fence as wide as this is acquired already.
            let is_pending = |e: &&Event| {
                !(e.is_fence() && e.semantics.acquires && e.stamp.level() >= event.stamp.level())
            };
            let earlier = self.earlier(point).take_while(is_pending);
            let pairs = |read: &&Event| {
                (read.reads() && !read.stamp.is_weak() && !read.semantics.discards)
                    && (event.is_fence() || read.span.is_at(event.span))
            };
            for read in earlier.chain([event]).filter(pairs) {
                for write in self.observed_by(read) {
                    let mut carried = self.releases_of(self.event(write));
                    if let Some(release) = carried.find(|release| release.is_strong_with(event))
                        && learn(release)?
                    {
                        reads.push(read.id);
                        releases.extend((release.id != write).then_some(release.id));
                    }
                }
            }
        }
        self.note_news(id, &reads, &releases);
        Some(clock)
    }

    /// Notes what an order between threads hangs on, for [`Self::let_overtaken_reads_wait`].
    fn note_news(&mut self, acquire: EventId, reads: &[EventId], releases: &[EventId]) {
        let from = |read: &mut Event, time: u32| {
            read.orders_from = Some(read.orders_from.map_or(time, |earlier| earlier.min(time)));
        };
        let event = &mut self.events[acquire as usize];
        event.orders_others |= reads.iter().any(|&read| read != acquire);
        // A `fence.sc` hands on what it learns, with no event after it.
        let hands_on = matches!(event.action, Action::Fence { is_sequential: true });
        let time = event.stamp.time - u32::from(hands_on);
        reads.iter().for_each(|&read| from(&mut self.events[read as usize], time));
        for &release in releases {
            let release = &mut self.events[release as usize];
            release.orders_others = true;
            // A compare-and-swap releases or not by what it reads.
            if release.reads() {
                from(release, release.stamp.time);
            }
        }
    }

    fn meeting_clock(&mut self, index: usize) -> Option<Clock> {
        if self.meetings[index].1.is_none() {
            let (mut clock, mut last) = (Clock::Empty, Clock::Empty);
            for &point in &self.meetings[index].0 {
                let before = self.clock_before(point)?;
                add_point(
                    &mut clock,
                    point,
                    if before.is(&last) { &Clock::Empty } else { &before },
                );
                last = before;
            }
            self.meetings[index].1 = Some(clock);
        }
        self.meetings[index].1.clone()
    }

    /// Works out the clock of an event that nothing follows yet. Returns whether it has one.
    pub(super) fn order_last(&mut self, id: EventId) -> bool {
        self.events[id as usize].clock = None;
        self.events[id as usize].clock = self.work_out(id);
        self.event(id).clock.is_some()
    }

    /// Works out every clock again. Returns `false` if an event would have to precede itself.
    pub(super) fn order_all(&mut self) -> bool {
        self.events.iter_mut().for_each(|event| event.clock = None);
        self.meetings.iter_mut().for_each(|(_, clock)| *clock = None);
        let mut left: Vec<_> = (0..self.events.len() as EventId).collect();
        while !left.is_empty() {
            let before = left.len();
            self.spend(before);
            left.retain(|&id| !self.order_last(id));
            if left.len() == before {
                return false;
            }
        }
        true
    }

    /// Whether what `thread` did before `time` follows each of `points`.
    pub(crate) fn follows_all(&self, (thread, time): (ThreadId, u32), points: &[Point]) -> bool {
        let clock = self.clock_before((thread, time)).unwrap_or_default();
        points.iter().all(|&(other, time)| other == thread || clock.knows(other, time))
    }
}
