//! Combining a rank's updates before any is sent, in bounded memory.

use std::iter::{Enumerate, Fuse};

use atomscope::Integer;
use atomscope_patterns::Operator;

use crate::element::Element;
use crate::error::{Error, Result};

/// The most updates that wait to be sorted.
const BATCH: usize = 1 << 18;

/// The longest window of which a rank keeps a whole private copy.
pub(super) const TABLE: usize = 1 << 22;

/// Turns updates into batches, in each of which the indices ascend and none is repeated.
///
/// Many updates to a short window go into a private copy of it, so each index is in one batch at
/// most. Otherwise they are sorted and merged, and a batch leaves when that no longer makes room.
pub(super) struct Combiner<T, F, Updates> {
    updates: Fuse<Enumerate<Updates>>,
    op: F,
    len: usize,
    batch: Vec<(usize, T)>,
    /// What is left of the private copy, once all updates are in it.
    table: Option<Enumerate<std::vec::IntoIter<T>>>,
    /// The error for the first update that named no element.
    stray: Option<Error>,
}

impl<T: Element, F: Operator<T>, I: Integer, Updates: Iterator<Item = (I, T)>>
    Combiner<T, F, Updates>
{
    pub(super) fn new(op: F, len: usize, updates: Updates) -> Self {
        let updates = updates.enumerate().fuse();
        Self { updates, op, len, batch: Vec::new(), table: None, stray: None }
    }

    /// The next batch. It is empty at the end.
    pub(super) fn next_batch(&mut self) -> &[(usize, T)] {
        self.batch.clear();
        if self.table.is_none() {
            self.gather();
        }
        if let Some(table) = &mut self.table {
            let blank = self.op.identity().to_raw();
            self.batch.extend(table.filter(|(_, value)| value.to_raw() != blank).take(BATCH));
        }
        &self.batch
    }

    pub(super) fn batch(&self) -> &[(usize, T)] {
        &self.batch
    }

    /// Fails if an update was left out.
    pub(super) fn finish(self) -> Result<()> {
        self.stray.map_or(Ok(()), Err)
    }

    fn gather(&mut self) {
        // A private copy pays for its clearing and its scan once there are this many updates.
        let room = if self.len <= TABLE { BATCH.min(self.len / 16 + 1) } else { BATCH };
        loop {
            while self.batch.len() < room
                && let Some(update) = self.next_update()
            {
                self.batch.push(update);
            }
            let is_full = self.batch.len() == room;
            if is_full && self.len <= TABLE {
                return self.tabulate();
            }
            self.merge();
            if !is_full || self.batch.len() > room / 2 {
                return;
            }
        }
    }

    /// The sort is stable, so floats combine in the order in which they came.
    fn merge(&mut self) {
        let op = self.op;
        self.batch.sort_by_key(|update| update.0);
        self.batch.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            if is_same {
                kept.1 = op.combine(kept.1, later.1);
            }
            is_same
        });
    }

    fn tabulate(&mut self) {
        let op = self.op;
        let mut table = vec![op.identity(); self.len];
        let mut take = |(index, value): (usize, T)| table[index] = op.combine(table[index], value);
        self.batch.drain(..).for_each(&mut take);
        while let Some(update) = self.next_update() {
            take(update);
        }
        self.table = Some(table.into_iter().enumerate());
    }

    #[inline(always)]
    fn next_update(&mut self) -> Option<(usize, T)> {
        loop {
            let (position, (index, value)) = self.updates.next()?;
            match index.to_usize() {
                Some(index) if index < self.len => return Some((index, value)),
                _ => self.note_stray(position, index),
            }
        }
    }

    #[cold]
    fn note_stray(&mut self, position: usize, index: I) {
        let len = self.len;
        self.stray.get_or_insert_with(|| {
            Error::out_of_range(format_args!(
                "item {position} has the index {index:?}, which is outside a window of {len} elements"
            ))
        });
    }
}
