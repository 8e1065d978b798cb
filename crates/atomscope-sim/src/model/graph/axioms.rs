//! The axioms of the memory model, for the accesses to one cell.

use super::cells::Cell;
use super::event::{Event, EventId, INITIAL};

/// A set of a cell's accesses, by their positions in it.
pub(super) type Set = u128;
/// The most accesses that a contended cell can have.
pub(crate) const MAX_ACCESSES: usize = Set::BITS as usize;

pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        first
    })
}

/// How one access stands to the others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    /// Those that it precedes in causality.
    pub causes: Set,
    /// For a write, those that it precedes in coherence.
    pub coherence: Set,
    /// Those that it is morally strong with.
    pub strong: Set,
    /// Those that its thread makes later.
    program: Set,
    /// For a write, the morally strong reads of it.
    readers: Set,
    /// For a read, the writes that follow its source in coherence.
    overwriters: Set,
}

/// The relations among a cell's accesses. Coherence is the least order that the choices and
/// causality demand, so racing writes stay unordered.
#[derive(Debug, Default)]
pub(super) struct Relations {
    pub rows: Vec<Row>,
    pub writes: Set,
}

impl Relations {
    /// `None` if the cell's accesses break an axiom.
    pub(super) fn of(cell: &Cell, events: &[Event]) -> Option<Self> {
        let accesses = &cell.accesses;
        let event = |index: usize| &events[accesses[index].0 as usize];
        let position = |id: EventId| accesses.iter().position(|&(other, _)| other == id);
        let (mut rows, mut writes, mut reads) = (vec![Row::default(); accesses.len()], 0, 0);
        for (i, row) in rows.iter_mut().enumerate() {
            let own = event(i);
            writes |= Set::from(own.written.is_some()) << i;
            reads |= Set::from(own.reads()) << i;
            for j in (0..accesses.len()).filter(|&j| j != i) {
                let (other, follows) = (event(j), event(j).follows(own));
                row.causes |= Set::from(follows) << j;
                row.program |= Set::from(follows && own.stamp.thread == other.stamp.thread) << j;
                row.strong |= Set::from(own.is_strong_with(other)) << j;
            }
        }
        let source =
            |read: usize| Some(accesses[read].1).filter(|&id| id != INITIAL).and_then(position);
        for read in members(reads) {
            if let Some(write) = source(read) {
                rows[write].readers |= rows[write].strong & 1 << read;
            }
        }

        // A write precedes whatever its observers do, along any chain of read-modify-writes.
        let ordered: Vec<_> = rows.iter().map(|row| row.causes).collect();
        for write in members(writes) {
            let (mut observers, mut new) = (0, rows[write].readers);
            while new != 0 {
                observers |= new;
                new = members(new).fold(0, |all, i| all | rows[i].readers) & !observers;
            }
            let row = &mut rows[write];
            row.causes = members(observers).fold(row.causes, |all, i| all | ordered[i]);
            row.coherence |= (row.causes | observers) & writes;
            for &(other, follows) in &event(write).coherence {
                match position(other) {
                    Some(other) if follows => rows[other].coherence |= 1 << write,
                    Some(other) => rows[write].coherence |= 1 << other,
                    None => {}
                }
            }
        }
        for middle in members(writes) {
            let later = rows[middle].coherence;
            let earlier = rows.iter_mut().filter(|row| row.coherence >> middle & 1 != 0);
            earlier.for_each(|row| row.coherence |= later);
        }
        if members(writes).any(|write| rows[write].coherence >> write & 1 != 0) {
            return None;
        }

        for read in members(reads) {
            let source = source(read);
            let overwriters = source.map_or(writes, |write| rows[write].coherence) & !(1 << read);
            rows[read].overwriters = overwriters;
            let is_hidden = |write: usize| {
                let comes_between = rows[write].coherence & rows[write].strong;
                (rows[write].causes | comes_between) >> read & 1 != 0
            };
            let is_future = source.is_some_and(|write| ordered[read] >> write & 1 != 0);
            if is_future || members(overwriters).any(is_hidden) {
                return None;
            }
        }
        is_sequential(&rows).then_some(Self { rows, writes })
    }

    /// The latest write that is morally strong with `write` and not yet in order with it.
    pub(super) fn unordered_with(&self, write: usize) -> Option<usize> {
        let row = &self.rows[write];
        let open = members(self.writes & row.strong & !row.coherence);
        let open = open.filter(|&other| self.rows[other].coherence >> write & 1 == 0);
        open.last().filter(|_| self.writes >> write & 1 != 0)
    }
}

/// Whether program order and the morally strong part of communication have no cycle. Each access is
/// a read and then a write here, of which one may be empty.
fn is_sequential(rows: &[Row]) -> bool {
    let all = Set::MAX.unbounded_shr((MAX_ACCESSES - rows.len()) as u32);
    let (mut reads, mut writes) = (all, all);
    while writes != 0 {
        let before = (reads, writes);
        // Take away each part that precedes none that is left.
        for (i, row) in rows.iter().enumerate().rev() {
            if (row.program | row.readers) & reads == 0 && row.coherence & row.strong & writes == 0
            {
                writes &= !(1 << i);
            }
            if (1 << i | row.overwriters & row.strong) & writes == 0 {
                reads &= !(1 << i);
            }
        }
        if (reads, writes) == before {
            return false;
        }
    }
    true
}
