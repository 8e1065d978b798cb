//! The laps of a loop that change nothing.
//!
//! A thread stops after such a lap, and a run in which it leaves the loop at once stands for all in
//! which it leaves later. That has every outcome, but not every race: the lap may make an access
//! that the last lap does not, and what it races with may only come once the thread has left. So
//! such accesses are noted, and if any could race the search is made again, with one such lap in a
//! run. One is enough, since leaving the others out only takes order away.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::granule;
use super::event::{Event, Span};
use super::{Graph, Point};
use crate::model::{SiteId, Stamp};

type Access = (Stamp, Span);

#[derive(Debug, Default)]
pub(super) struct Laps {
    /// The accesses that a last lap need not make, with no time. Each has the accesses that
    /// conflict with it and have preceded it in every run.
    idle: FxHashMap<Access, Vec<Point>>,
    /// Every access of a run in which threads contend.
    all: FxHashSet<Access>,
    /// The instructions whose laps are worth going on from.
    kept: FxHashSet<SiteId>,
    /// For each end of a lap in this run, whether its thread goes on.
    ends: FxHashMap<Point, bool>,
}

impl Laps {
    pub(super) fn start_run(&mut self) {
        self.ends.clear();
    }

    pub(super) fn bytes(&self) -> usize {
        self.all.capacity() * size_of::<Access>()
    }
}

/// Whether two accesses race unless something orders them.
fn conflict((a, here): Access, (b, there): Access) -> bool {
    let is_cached = a.is_non_coherent() || b.is_non_coherent();
    (a.is_write() || b.is_write())
        && (is_cached || !a.is_compatible_with(b))
        && (here.covers(there) || there.covers(here))
}

fn access(event: &Event) -> Access {
    (event.record(), event.span)
}

impl Graph {
    /// Whether a thread goes on, though it has only repeated itself between two times.
    pub(crate) fn goes_on(&mut self, (thread, since): Point, now: u32) -> bool {
        if let Some(&goes_on) = self.laps.ends.get(&(thread, now)) {
            return goes_on;
        }
        let lap = self.earlier((thread, u32::MAX)).take_while(|e| e.stamp.time >= since);
        let lap: Vec<_> = lap.collect();
        // The last lap starts as this one does until it reads something else, but may acquire more.
        let acquires = lap.iter().any(|event| event.semantics.acquires);
        let is_idle =
            |e: &&Event| e.written.is_some() || e.reads() && (acquires || e.decided_by >= since);
        let idle: Vec<_> =
            lap.into_iter().filter(is_idle).map(|e| (access(e), e.clock.clone())).collect();
        let mut is_kept = false;
        for (own @ (stamp, span), clock) in idle {
            let (cells, clock) = (self.cells.of(span), clock.unwrap_or_default());
            let others = self.cells.all[cells].iter().flat_map(|cell| &cell.accesses);
            let others = others.map(|&(id, _)| access(self.event(id)));
            let before: Vec<_> = (others.filter(|&other| conflict(own, other)))
                .filter(|(other, _)| !other.is_non_coherent() && !stamp.is_non_coherent())
                .map(|(other, _)| (other.thread, other.time))
                .filter(|&(thread, time)| clock.knows(thread, time))
                .collect();
            let mut timeless = stamp;
            timeless.time = 0;
            (self.laps.idle.entry((timeless, span)))
                .and_modify(|always| always.retain(|point| before.contains(point)))
                .or_insert(before);
            is_kept |= self.laps.kept.contains(&stamp.site());
        }
        let point = self.path.new_point();
        if is_kept && !self.laps.ends.values().any(|&goes_on| goes_on) {
            self.path.allow_wait(point);
        }
        let goes_on = self.path.waits_at(point);
        self.laps.ends.insert((thread, now), goes_on);
        goes_on
    }

    /// Ends a run of a search.
    pub(crate) fn note_accesses(&mut self) {
        if !self.cells.contended.is_empty() {
            let accesses = self.events.iter().filter(|event| event.span.size != 0);
            self.laps.all.extend(accesses.map(access));
        }
    }

    /// Ends a search. Returns whether it must be made again, with more laps.
    pub(crate) fn needs_more_laps(&mut self) -> bool {
        let Laps { idle, all, kept, .. } = &mut self.laps;
        let (mut nearby, known) = (FxHashMap::<Span, Vec<_>>::default(), kept.len());
        idle.iter().for_each(|lap| nearby.entry(granule(lap.0.1)).or_default().push(lap));
        for &other @ (stamp, span) in &*all {
            for &(&own, before) in nearby.get(&granule(span)).into_iter().flatten() {
                if conflict(own, other) && !before.contains(&(stamp.thread, stamp.time)) {
                    kept.insert(own.0.site());
                }
            }
        }
        kept.len() > known
    }
}
