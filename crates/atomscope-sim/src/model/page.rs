//! The records of one page of memory.
//!
//! A page is cut into cells as wide as the narrowest access that it has seen. Reads and writes are
//! kept in separate planes, each made when first needed, so input costs no room for writes.

use std::ops::Range;

use super::crowd::{Bytes, Crowd};
use super::history::History;
use super::{Accessor, LaneMask, Level, Stamp};

pub(super) const PAGE_BYTES: usize = Bytes::BITS as usize;
/// How many unordered reads a cell has room for.
const READS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Page {
    /// The logarithm of a cell's size, at most 3.
    shift: u32,
    bytes: usize,
    reads: [Box<[Stamp]>; READS],
    crowd: Option<Box<Crowd>>,
    writes: Box<[Slot]>,
    histories: Vec<History>,
    unused_histories: Vec<usize>,
}

/// The last write to a cell and the value that it replaced, or else the index of a [`History`].
#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    stamp: Stamp,
    /// With no stamp: 0, or one more than the index.
    old: u64,
}

impl Slot {
    #[inline]
    fn history(self) -> Option<usize> {
        (self.stamp.is_none() && self.old != 0).then(|| self.old as usize - 1)
    }
}

/// What a cell remembers of its writes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Writes<'a> {
    /// At most one, which carries no release.
    Last(Stamp),
    Many(&'a History),
}

#[cold]
fn plane<T: Clone + Default>(cells: usize) -> Box<[T]> {
    vec![T::default(); cells].into()
}

impl Page {
    #[cold]
    pub(super) fn new(bytes: usize) -> Box<Self> {
        let (reads, writes, histories, unused_histories) = Default::default();
        let bytes = bytes.next_multiple_of(16);
        Box::new(Self { shift: 3, bytes, reads, crowd: None, writes, histories, unused_histories })
    }

    /// Gives a new page one read of each of its elements.
    pub(super) fn set_reads(&mut self, size: usize, read: impl Fn(usize) -> Stamp) {
        self.shift = self.shift.min(size.ilog2());
        let element = |cell: usize| (cell << self.shift) / size;
        self.reads[0] = (0..self.bytes >> self.shift).map(element).map(read).collect();
    }

    #[inline]
    pub(super) fn cell_bytes(&self) -> usize {
        1 << self.shift
    }

    /// About how many bytes its records take.
    pub(super) fn footprint(&self) -> usize {
        let reads = self.reads.iter().map(|plane| size_of_val(&**plane)).sum::<usize>();
        let histories = self.histories.iter().map(History::footprint).sum::<usize>();
        let crowd = self.crowd.as_deref().map_or(0, Crowd::footprint);
        size_of::<Self>() + reads + size_of_val(&*self.writes) + histories + crowd
    }

    fn bytes_of(&self, cell: usize) -> Bytes {
        ((1 << self.cell_bytes()) - 1) << (cell << self.shift)
    }

    /// The cells of an aligned access, which are first made no wider than it.
    #[inline(always)]
    pub(super) fn cells(&mut self, offset: usize, size: usize) -> Range<usize> {
        if size < self.cell_bytes() {
            self.split(size.ilog2());
        }
        let first = (offset % PAGE_BYTES) >> self.shift;
        first..first + (size >> self.shift)
    }

    /// The cells of any range in the page, which are first made to fit its ends.
    pub(super) fn cells_of_range(&mut self, bytes: Range<usize>) -> Range<usize> {
        let shift = (bytes.start | bytes.end).trailing_zeros();
        if shift < self.shift {
            self.split(shift);
        }
        bytes.start >> self.shift..bytes.end >> self.shift
    }

    /// Reads the records of a byte, for the sake of the processor's cache.
    #[inline]
    pub(super) fn fetch(&self, offset: usize) {
        let cell = (offset % PAGE_BYTES) >> self.shift;
        let times = (
            self.reads[0].get(cell).map(|read| read.time),
            self.writes.get(cell).map(|slot| slot.old),
        );
        std::hint::black_box(times);
    }

    /// The part of an access's `value` that lies in its `nth` cell.
    #[inline]
    pub(super) fn part(&self, value: u128, nth: usize) -> u64 {
        (value >> (nth * 8 * self.cell_bytes())) as u64 & u64::MAX >> (64 - (8 << self.shift))
    }

    #[cold]
    fn split(&mut self, shift: u32) {
        let parts = 1 << (self.shift - shift);
        self.shift = shift;
        for plane in &mut self.reads {
            *plane = plane.iter().flat_map(|&stamp| std::iter::repeat_n(stamp, parts)).collect();
        }
        let histories = std::mem::take(&mut self.histories);
        self.unused_histories.clear();
        let mask = self.part(u128::MAX, 0);
        let slots = std::mem::take(&mut self.writes);
        self.writes = (slots.iter().flat_map(|&slot| (0..parts).map(move |nth| (slot, nth))))
            .map(|(slot, nth)| {
                let bits = (nth * 8) << shift;
                let Some(index) = slot.history() else {
                    return Slot { old: slot.old >> bits & mask, ..slot };
                };
                self.histories.push(histories[index].part(bits, mask));
                Slot { old: self.histories.len() as u64, ..slot }
            })
            .collect();
    }

    #[inline(always)]
    pub(super) fn writes(&self, cell: usize) -> Writes<'_> {
        let slot = self.writes.get(cell).copied().unwrap_or_default();
        slot.history()
            .map_or(Writes::Last(slot.stamp), |index| Writes::Many(&self.histories[index]))
    }

    #[inline]
    fn slot_mut(&mut self, cell: usize) -> &mut Slot {
        if self.writes.is_empty() {
            self.writes = plane(self.bytes >> self.shift);
        }
        &mut self.writes[cell]
    }

    /// Makes `stamp` the only write that the cell remembers.
    #[inline(always)]
    pub(super) fn set_last(&mut self, cell: usize, stamp: Stamp, old: u64) {
        if let Some(index) = std::mem::replace(self.slot_mut(cell), Slot { stamp, old }).history() {
            self.histories[index].clear();
            self.unused_histories.push(index);
        }
    }

    /// Puts an update of one whole cell in the place of a peer's, if there is no read to check.
    #[inline(always)]
    pub(super) fn try_update(
        &mut self,
        stamp: Stamp,
        (offset, size): (usize, usize),
        old: u64,
    ) -> bool {
        let is_usual =
            self.shift == size.ilog2() && self.reads[0].is_empty() && self.crowd.is_none();
        match self.writes.get_mut(offset % PAGE_BYTES / size) {
            Some(slot) if is_usual && stamp.is_in_scope_of_update(slot.stamp) => {
                *slot = Slot { stamp, old };
                true
            }
            _ => false,
        }
    }

    /// Lets the cell's last write precede everything, which saves a history for its readers.
    #[inline]
    pub(super) fn mark_observed(&mut self, cell: usize) {
        self.writes[cell].stamp = self.writes[cell].stamp.observed();
    }

    pub(super) fn forget_writes(&mut self, cell: usize) {
        if !self.writes.is_empty() {
            self.set_last(cell, Stamp::default(), 0);
        }
    }

    /// The cell's history, which is made if need be. `current` is the value in memory.
    #[inline]
    pub(super) fn history_mut(&mut self, cell: usize, current: u64) -> &mut History {
        let slot = *self.slot_mut(cell);
        let index = slot.history().unwrap_or_else(|| {
            let index = self.unused_histories.pop().unwrap_or_else(|| {
                self.histories.push(History::default());
                self.histories.len() - 1
            });
            self.histories[index].restart(slot.old, slot.stamp, current);
            self.writes[cell] = Slot { stamp: Stamp::default(), old: index as u64 + 1 };
            index
        });
        &mut self.histories[index]
    }

    /// Reports each remembered read that races with a write.
    #[inline(always)]
    pub(super) fn check_reads(&self, cell: usize, access: &mut Accessor<'_>, offset: usize) {
        for plane in &self.reads {
            let Some(&read) = plane.get(cell) else { break };
            access.check(read, offset);
        }
        if let Some(crowd) = &self.crowd {
            crowd.check(self.bytes_of(cell), access, offset);
        }
    }

    #[inline(always)]
    pub(super) fn add_read(&mut self, cell: usize, access: &mut Accessor<'_>) {
        for reads in &mut self.reads {
            if reads.is_empty() {
                *reads = plane(self.bytes >> self.shift);
            }
            if access.supersedes(reads[cell]) {
                reads[cell] = access.stamp;
                return;
            }
        }
        // Keep a reader at each distance from the first, as a missing barrier leaves out a whole
        // team or block.
        let (first, own) = (self.reads[0][cell].thread, access.stamp.thread);
        let distance =
            usize::from(!own.shares_team(first)) + usize::from(!own.shares(first, Level::Block));
        let pushed_out = std::mem::replace(&mut self.reads[1 + distance][cell], access.stamp);
        self.add_to_crowd(cell, pushed_out, 1 << pushed_out.thread.lane(), access);
    }

    /// Keeps a read that the lanes of `mask`, in its team, have made.
    pub(super) fn add_to_crowd(
        &mut self,
        cell: usize,
        read: Stamp,
        mask: LaneMask,
        access: &mut Accessor<'_>,
    ) {
        let bytes = self.bytes_of(cell);
        self.crowd.get_or_insert_with(|| Box::new(Crowd::new(read))).add(bytes, read, mask, access);
    }
}
