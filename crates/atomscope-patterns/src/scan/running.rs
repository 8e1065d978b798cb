//! The running totals of a slice, in one pass.

use core::hint::select_unpredictable;

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::collective::scan_from_lane_0;
use super::items::{Input, MOST, Share, per_thread, unrolled, write_wide};
use super::tiles::{Tiles, tile_count};
use crate::bits::{item_of, put_item};
use crate::reduce::{Operator, Scratch};

/// Sets `output[i]` to `input[0]` through `input[i]` combined, reading and writing each item once.
///
/// Every thread of the grid must call it. The grid may have any size, and its blocks may start in
/// any order. `op` need not be commutative. `input` may be `output` itself, but no other part of it.
/// `words` are the [`scan_words`](crate::scan_words). One thread of the grid gets the total.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Combine, Scratch, inclusive_scan, scan_words};
/// # atomscope_kernel::embed_ptx!();
///
/// /// Replaces each zero with the last value that was not.
/// #[kernel(block = 256)]
/// fn fill_gaps(
///     t: Ctx,
///     values: &[Slot<u32>],
///     words: &[Atomic<u64, Global>],
///     #[shared(uninit)] scratch: &Scratch,
/// ) {
///     let latest = Combine::new(0, |earlier, later| if later == 0 { earlier } else { later });
///     inclusive_scan(t, latest, values, values, words, scratch);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let mut values = exec.upload(&[0, 7, 0, 0, 2, 0])?;
/// let mut words = exec.zeros(scan_words::<u32>(values.len(), 256))?;
/// exec.launch(Grid::new(2, 256), fill_gaps(&mut values, &mut words))?;
/// assert_eq!(values.download()?, [0, 7, 7, 7, 2, 2]);
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// If the slices differ in length, or there are too few words.
#[doc(alias = "prefix_sum")]
#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Value + Pod>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    input: &[impl Input<T>],
    output: &[Slot<T>],
    words: &[Atomic<u64, Global>],
    scratch: &Scratch,
) -> Option<T> {
    scan(t, op, (op.identity(), false), input, output, words, scratch)
}

/// An [`inclusive_scan`] in which `output[i]` is `start` combined with the items before `input[i]`.
///
/// The total that one thread gets has `start` and every item.
///
/// # Panics
///
/// If the slices differ in length, or there are too few words.
#[inline(always)]
#[track_caller]
pub fn exclusive_scan<T: Value + Pod>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    start: T,
    input: &[impl Input<T>],
    output: &[Slot<T>],
    words: &[Atomic<u64, Global>],
    scratch: &Scratch,
) -> Option<T> {
    scan(t, op, (start, true), input, output, words, scratch)
}

/// A warp takes its items in rows, in which each lane has 16 bytes. So every load and store covers
/// whole cache lines, with no trip through shared memory.
#[inline(always)]
#[track_caller]
pub(crate) fn scan<T: Value + Pod, I: Input<T>>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    (start, is_exclusive): (T, bool),
    input: &[I],
    output: &[Slot<T>],
    words: &[Atomic<u64, Global>],
    scratch: &Scratch,
) -> Option<T> {
    assert!(input.len() == output.len(), "a scan's input and output must have one length");
    let count = tile_count::<T>(input.len(), t.block_size());
    let tiles = Tiles::new(t, (op, start), count, words, scratch, false);
    let (warp, each, run) = (t.warp(), per_thread::<T>(), 16 / size_of::<T>());
    let lanes = warp.mask().count_ones() as usize;
    let is_aligned = (input.as_ptr().addr() | output.as_ptr().addr()).is_multiple_of(16);
    let wide_tiles =
        if is_aligned && !t.is_host() { input.len() / (t.block_size() * each) } else { 0 };

    let mut total = None;
    while let Some(tile) = tiles.next() {
        let share = Share::of::<T>(t, tile, run, input.len());
        let is_wide = tile < wide_tiles;
        let ours = Rows { share, lanes, is_wide };
        let mut items = ours.load(input, op.identity());

        let (mut before, mut so_far) = ([op.identity(); MOST], op.identity());
        unrolled(
            each / run,
            #[inline(always)]
            |row| {
                let items = &mut items[row * run..];
                unrolled(run - 1, |at| items[at + 1] = op.combine(items[at], items[at + 1]));
                let lanes = scan_from_lane_0(warp, op, items[run - 1]);
                before[row] = op.combine(so_far, lanes.exclusive);
                so_far = op.combine(so_far, lanes.total);
            },
        );

        let earlier = tiles.before_warp(tile, so_far, &mut total);
        let mut results = items;
        unrolled(
            each,
            #[inline(always)]
            |at| {
                let before = op.combine(earlier, before[at / run]);
                let previous = if at % run == 0 { op.identity() } else { items[at - 1] };
                // With a branch here, ptxas would make a copy of the whole kernel for each way.
                let ours = select_unpredictable(is_exclusive, previous, items[at]);
                results[at] = op.combine(before, ours);
            },
        );
        ours.store(output, results);
    }
    total
}

/// Where one thread's items of a tile are, in an input and an output of the length that the share
/// was made for.
#[derive(Clone, Copy)]
struct Rows {
    share: Share,
    /// The lanes of its warp, each of which has a run of 16 bytes in every row.
    lanes: usize,
    /// Whether all its runs are aligned and within the slices, and this is a GPU.
    is_wide: bool,
}

impl Rows {
    #[inline(always)]
    fn load<T: Pod, I: Input<T>>(self, input: &[I], padding: T) -> [T; MOST] {
        let (mut items, run) = ([padding; MOST], 16 / size_of::<T>());
        if self.is_wide {
            unrolled(
                per_thread::<T>() / run,
                #[inline(always)]
                |row| {
                    // SAFETY: that is what `is_wide` says.
                    let words = unsafe { I::read_wide(self.share.at(input, 0), row * self.lanes) };
                    unrolled(run, |at| items[row * run + at] = item_of(words, at));
                },
            );
        } else {
            // Backwards: if both ways ended with one item, the compiler would give them one load of
            // it, which it would take out of the wide one.
            let last = per_thread::<T>() - 1;
            unrolled(
                per_thread::<T>(),
                #[inline(always)]
                |at| self.with_element(input, last - at, |item| items[last - at] = item.read()),
            );
        }
        items
    }

    #[inline(always)]
    fn store<T: Pod>(self, output: &[Slot<T>], items: [T; MOST]) {
        let run = 16 / size_of::<T>();
        if self.is_wide {
            unrolled(
                per_thread::<T>() / run,
                #[inline(always)]
                |row| {
                    let mut words = [0; 4];
                    unrolled(run, |at| put_item(&mut words, at, items[row * run + at]));
                    // SAFETY: that is what `is_wide` says.
                    unsafe { write_wide(self.share.at(output, 0), row * self.lanes, words) };
                },
            );
        } else {
            unrolled(
                per_thread::<T>(),
                #[inline(always)]
                |at| self.with_element(output, at, |slot| slot.set(items[at])),
            );
        }
    }

    /// Calls `visit` with the element of this thread's item number `at`, if there is one.
    #[inline(always)]
    fn with_element<E>(self, slice: &[E], at: usize, visit: impl FnOnce(&E)) {
        let run = 16 / size_of::<E>();
        let offset = at / run * run * self.lanes + at % run;
        if self.share.has(offset) {
            // SAFETY: the slice is the input or the output, and so has what the share does.
            visit(unsafe { &*self.share.at(slice, offset) });
        }
    }
}
