//! What a finished graph shows: its races, its last values, and whether a spin could end.

use super::axioms::members;
use super::cells::Cell;
use super::event::{Event, EventId, INITIAL, Span};
use super::{Graph, Point};
use crate::model::heads::Head;
use crate::model::{Before, Conflict, Heads, Level, Link, Residents, ThreadId};

impl Graph {
    /// Each pair of accesses that race, with a cell that both touch.
    pub(crate) fn races(&self) -> Vec<(Conflict, Span)> {
        let mut races = Vec::new();
        for cell in self.cells.contended.iter().map(|&index| &self.cells.all[index]) {
            let Some(relations) = self.relations(cell) else { continue };
            let event = |position: usize| self.event(cell.accesses[position].0);
            for (i, j) in (0..cell.accesses.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
                let (a, b, rows) = (event(i), event(j), &relations.rows);
                let is_cached = (a.stamp.is_non_coherent() || b.stamp.is_non_coherent())
                    && a.stamp.thread.operation() == b.stamp.thread.operation()
                    && !a.stamp.is_neighbour_of(b.stamp);
                let is_ordered = ((rows[i].strong | rows[i].causes) >> j | rows[j].causes >> i) & 1;
                if (relations.writes >> i | relations.writes >> j) & 1 != 0
                    && (is_ordered == 0 || is_cached)
                {
                    let plain = |e: &Event| {
                        let value = e.written.filter(|_| e.stamp.is_weak());
                        value.map(|value| e.span.extract(value.bits, cell.span))
                    };
                    let same_value = plain(a).is_some() && plain(a) == plain(b);
                    let (earlier, later) = (a.record(), b.record());
                    races.push((Conflict { earlier, later, offset: 0, same_value }, cell.span));
                }
            }
        }
        races
    }

    /// The strong reads of a thread's block that took another block's write, or did not
    /// synchronise with the one that they took.
    pub(crate) fn links(&self, thread: ThreadId) -> Vec<Link> {
        let mut links = Vec::new();
        let is_own = |e: &&Event| e.stamp.thread.shares(thread, Level::Block) && !e.stamp.is_weak();
        for read in self.events.iter().filter(|event| event.reads()).filter(is_own) {
            let sources = read.sources.iter().filter_map(|&id| self.events.get(id as usize));
            let is_from_afar = |write: &Event| !write.stamp.thread.shares(thread, Level::Block);
            for write in sources.filter(|write| !read.follows(write) || is_from_afar(write)) {
                let mut heads = Heads::default();
                for id in self.observed_by(read) {
                    for release in self.releases_of(self.event(id)) {
                        let (thread, time) = (release.stamp.thread, release.stamp.time);
                        let clock = release.clock.clone().unwrap_or_default();
                        let lanes = 1 << thread.lane();
                        let head = Head { thread, lanes, time, clock, grown_at: u32::MAX };
                        heads.add(release.stamp.level(), &head, &Residents::default());
                    }
                }
                let clock = write.clock.clone().unwrap_or_default();
                links.push(Link {
                    write: write.record(),
                    read: read.record(),
                    heads,
                    before: Before::Clock(clock),
                    is_ordered: read.follows(write),
                });
            }
        }
        links
    }

    /// The writes to a cell that no other follows in coherence, latest first.
    fn last_writes(&self, cell: &Cell) -> Vec<EventId> {
        let relations = cell.is_contended.then(|| self.relations(cell)).flatten();
        let Some(relations) = relations.filter(|relations| relations.writes != 0) else {
            return vec![cell.latest];
        };
        let last = members(relations.writes).filter(|&i| relations.rows[i].coherence == 0);
        let mut last: Vec<_> = last.map(|position| cell.accesses[position].0).collect();
        last.reverse();
        last
    }

    fn written_in(&self, write: EventId, cell: Span) -> Option<u128> {
        let write = self.events.get(write as usize)?;
        Some(write.span.extract(write.written?.bits, cell))
    }

    /// Chooses the value that each cell of global memory ends with, and lists those that changed,
    /// byte by byte and by rising address.
    pub(crate) fn changes(&mut self) -> Vec<(u64, u8)> {
        let (mut changes, mut chosen) = (Vec::new(), INITIAL);
        for index in 0..self.cells.all.len() {
            let cell = &self.cells.all[index];
            if cell.latest == INITIAL || !cell.span.is_global() {
                continue;
            }
            let (span, last) = (cell.span, self.last_writes(cell));
            // The cells of one write come one after another, and it is not torn.
            if !last.contains(&chosen) {
                chosen = last[0];
                if last.len() > 1 {
                    let point = self.path.new_point();
                    chosen = last[self.path.pick(point, last.len())];
                }
            }
            let write = self.event(chosen);
            let old = write.span.extract(write.initial.bits, span).to_le_bytes();
            let new = self.written_in(chosen, span).unwrap_or_default().to_le_bytes();
            let changed = (0..span.size.into()).filter(|&byte: &usize| old[byte] != new[byte]);
            changes.extend(changed.map(|byte| (span.address + byte as u64, new[byte])));
        }
        changes.sort_unstable();
        changes
    }

    /// Whether each read that a thread made from this point on got what memory ends with, so that
    /// reading again changes nothing.
    pub(crate) fn has_read_the_last(&mut self, (thread, since): Point) -> bool {
        let recent = self.earlier((thread, u32::MAX)).take_while(|e| e.stamp.time >= since);
        let reads: Vec<_> =
            recent.filter_map(|e| Some((e.span, e.read?.bits, e.initial.bits))).collect();
        reads.into_iter().all(|(span, read, initial)| {
            self.cells.of(span).all(|index| {
                let cell = &self.cells.all[index];
                let value =
                    |id| self.written_in(id, cell.span).unwrap_or(span.extract(initial, cell.span));
                self.last_writes(cell)
                    .into_iter()
                    .any(|id| value(id) == span.extract(read, cell.span))
            })
        })
    }
}
