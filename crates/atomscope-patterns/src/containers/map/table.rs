//! The atomics of a hash table, whatever its keys and values.
//!
//! While keys are inserted none is erased, so an entry that has a key keeps it. Each insert takes
//! the first free entry on its key's way and passes none that is busy. So all inserts of one key
//! meet at one entry.

use atomscope::order::{LoadOrder, StoreOrder};
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::layout::{BUSY, ERASED, KEY, LEN, NEAR, Probe, REACH, Shape, Size, word_of};
use crate::containers::full::Full;
use crate::sync::{backoff, retry};

/// A table's memory. `words` has room for `size.entries()` entries of the shape that it was made
/// for, which is the one that every method must be given.
#[derive(Clone, Copy, Debug, Param)]
pub struct Table<'a> {
    pub(super) header: &'a [Atomic<usize, Global>; 2],
    pub(super) words: &'a [Atomic<u64, Global>],
    pub(super) size: Size,
}

/// A table with its shape.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    table: Table<'a>,
    shape: Shape,
}

/// Evaluates `$body` with `$word` as the unsigned integer of `$size` bytes.
macro_rules! with_word {
    ($size:expr, $word:ident in $($bytes:literal $ty:ty),* => $body:expr) => {
        match $size {
            $($bytes => {
                type $word = $ty;
                $body
            })*
            _ => {
                type $word = u64;
                $body
            }
        }
    };
}

// `as` between a mark's two widths is the identity for one of them.
#[allow(clippy::unnecessary_cast)]
impl<'a> Entries<'a> {
    /// # Safety
    ///
    /// The table was made for this shape, and within a launch all its users take its values to be
    /// of one type.
    #[inline(always)]
    pub(super) unsafe fn new(table: Table<'a>, shape: Shape) -> Self {
        Self { table, shape }
    }

    /// The entry of a key. With `Acquire`, its value may then be used.
    #[inline(always)]
    pub(super) fn find(self, key: u64, order: impl LoadOrder) -> Result<usize, Probe> {
        self.table.size.home(key).search(
            #[inline(always)]
            |entry| self.mark(entry, order),
            #[inline(always)]
            || self.table.header[REACH].load(Relaxed, Device),
        )
    }

    /// Adds a key, with `fill` writing its value. Returns the key's entry if it already has one.
    #[inline(always)]
    pub(super) fn insert(self, key: u64, fill: impl Fn(usize)) -> Result<Option<usize>, Full> {
        let mut probe = match self.find(key, Acquire) {
            Ok(entry) => return Ok(Some(entry)),
            Err(probe) => probe,
        };
        retry(
            backoff(),
            #[inline(always)]
            || {
                let mut mark = self.mark(probe.entry, Acquire);
                while mark >= KEY && mark != probe.mark {
                    probe.advance();
                    mark = self.mark(probe.entry, Acquire);
                }
                if mark == probe.mark {
                    return Some(Ok(Some(probe.entry)));
                }
                let is_ours = mark != BUSY && self.replace_mark(probe.entry, mark, BUSY);
                is_ours.then(|| self.occupy(probe, mark, &fill).map(|()| None))
            },
        )
    }

    /// Ends an entry's time as busy: it gets the key, or the mark that it had `before`.
    #[inline(always)]
    fn occupy(self, probe: Probe, before: u64, fill: impl Fn(usize)) -> Result<(), Full> {
        let Table { header, size: Size { capacity, .. }, .. } = self.table;
        // Only one insert of a key gets here, so the count is too high only once the table is full.
        if header[LEN].fetch_inc(Relaxed, Device) >= capacity {
            header[LEN].dec(Relaxed, Device);
            self.set_mark(probe.entry, before, Relaxed);
            return Err(Full { capacity });
        }
        if probe.distance > NEAR {
            header[REACH].raise_to(probe.distance, Relaxed, Device);
        }
        fill(probe.entry);
        self.set_mark(probe.entry, probe.mark, Release);
        Ok(())
    }

    /// Erases a key, and returns the entry that it had. No insert may run meanwhile.
    #[inline(always)]
    pub(super) fn erase(self, key: u64) -> Option<usize> {
        let entry = self.find(key, Relaxed).ok()?;
        self.replace_mark(entry, key.max(KEY), ERASED).then(|| {
            self.table.header[LEN].dec(Relaxed, Device);
            entry
        })
    }

    #[inline(always)]
    fn mark(self, entry: usize, order: impl LoadOrder) -> u64 {
        with_word!(self.shape.mark, W in 4 u32 => self.cell::<W>(entry, 0).load(order, Device) as u64)
    }

    #[inline(always)]
    fn set_mark(self, entry: usize, mark: u64, order: impl StoreOrder) {
        with_word!(self.shape.mark, W in 4 u32 => {
            self.cell::<W>(entry, 0).store(mark as W, order, Device)
        });
    }

    #[inline(always)]
    fn replace_mark(self, entry: usize, old: u64, new: u64) -> bool {
        with_word!(self.shape.mark, W in 4 u32 => {
            let mark = self.cell::<W>(entry, 0);
            mark.compare_exchange(old as W, new as W, Relaxed, Relaxed, Device).is_ok()
        })
    }

    #[inline(always)]
    pub(super) fn value<V: Pod>(self, entry: usize) -> V {
        let mut value = V::zeroed();
        let words = bytemuck::bytes_of_mut(&mut value).chunks_exact_mut(word_of::<V>());
        for (index, bytes) in words.enumerate() {
            with_word!(word_of::<V>(), W in 1 u8, 2 u16, 4 u32 => {
                let word = self.value_word::<W>(entry, index).load(Relaxed, Device);
                bytes.copy_from_slice(&word.to_ne_bytes());
            });
        }
        value
    }

    /// Writes the value of an entry that this thread keeps busy.
    #[inline(always)]
    pub(super) fn set_value<V: Pod>(self, entry: usize, value: V) {
        for (index, bytes) in bytemuck::bytes_of(&value).chunks_exact(word_of::<V>()).enumerate() {
            with_word!(word_of::<V>(), W in 1 u8, 2 u16, 4 u32 => {
                let word = bytemuck::pod_read_unaligned::<W>(bytes);
                self.value_word(entry, index).store(word, Relaxed, Thread);
            });
        }
    }

    /// One of the `W`s that an entry's value is made of.
    #[inline(always)]
    pub(super) fn value_word<W: Value>(self, entry: usize, index: usize) -> &'a Atomic<W, Global> {
        self.cell(entry, self.shape.value_at + index * size_of::<W>())
    }

    /// Every caller has `entry` from a [`Probe`], and names a mark or a word of a value.
    #[inline(always)]
    fn cell<W: Value>(self, entry: usize, offset: usize) -> &'a Atomic<W, Global> {
        let at = entry * self.shape.stride + offset;
        debug_assert!(at + size_of::<W>() <= size_of_val(self.table.words));
        // SAFETY: by `new`'s promise the word is within `words`, is aligned, and has this width for
        // every thread of the launch.
        unsafe { &*self.table.words.as_ptr().byte_add(at).cast() }
    }
}
