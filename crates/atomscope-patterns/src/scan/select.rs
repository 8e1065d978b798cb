//! Keeping some items of a slice, in their order and in one pass.

use atomscope::op::Add;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::collective::lanes_below;
use super::items::{Input, MOST, Share, per_thread, unrolled};
use super::tiles::{Tiles, tile_count};
use crate::reduce::Scratch;

/// Copies the items that `keep` accepts to the start of `output`, in their order.
///
/// Every thread of the grid must call it. The grid may have any size, and its blocks may start in
/// any order. `keep` gets each index and its item once. `input` may be `output` itself, but no other
/// part of it. `words` are the [`scan_words`](crate::scan_words).
///
/// One thread of the grid gets the number that were accepted. If `output` is shorter than that, it
/// has the first of them.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Scratch, scan_words, select};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel(block = 256)]
/// fn drop_nans(
///     t: Ctx,
///     values: &[Slot<f32>],
///     len: &Slot<usize>,
///     words: &[Atomic<u64, Global>],
///     #[shared(uninit)] scratch: &Scratch,
/// ) {
///     if let Some(kept) = select(t, values, |_, value| !value.is_nan(), values, words, scratch) {
///         len.set(kept);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (mut values, mut len) = (exec.upload(&[f32::NAN, 2.0, f32::NAN, 1.0])?, exec.zeros(1)?);
/// let mut words = exec.zeros(scan_words::<f32>(values.len(), 256))?;
/// exec.launch(Grid::new(1, 256), drop_nans(&mut values, &mut len, &mut words))?;
/// assert_eq!(values.download()?[..len.download()?[0]], [2.0, 1.0]);
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// If there are too few words.
#[doc(alias("copy_if", "compact", "filter"))]
#[inline(always)]
#[track_caller]
pub fn select<T: Pod, I: Input<T>>(
    t: Ctx<'_>,
    input: &[I],
    mut keep: impl FnMut(usize, T) -> bool,
    output: &[Slot<T>],
    words: &[Atomic<u64, Global>],
    scratch: &Scratch,
) -> Option<usize> {
    let count = tile_count::<T>(input.len(), t.block_size());
    let tiles = Tiles::new(t, (Add, 0usize), count, words, scratch, I::IS_WRITABLE);
    // Each lane takes one item of each row, so a row's survivors are stored side by side.
    let (warp, rows) = (t.warp(), per_thread::<T>());
    let row_len = warp.mask().count_ones() as usize;

    let mut total = None;
    while let Some(tile) = tiles.next() {
        let share = Share::of::<T>(t, tile, 1, input.len());
        let (items, kept) = load(input, share, row_len, tile + 1 < count, &mut keep);

        // Each item's place among its warp's survivors, or one that no slice of them has.
        let (mut places, mut so_far) = ([u32::MAX; MOST], 0);
        unrolled(
            rows,
            #[inline(always)]
            |row| {
                let is_kept = kept >> row & 1 == 1;
                let lanes = warp.ballot(is_kept);
                if is_kept {
                    places[row] = so_far + (lanes & lanes_below(warp)).count_ones();
                }
                so_far += lanes.count_ones();
            },
        );

        let earlier = tiles.before_warp(tile, so_far as usize, &mut total);
        let rest = &output[earlier.min(output.len())..];
        let room = rest.len().min(so_far as usize) as u32;
        unrolled(
            rows,
            #[inline(always)]
            |row| {
                if places[row] < room {
                    // SAFETY: `room` is at most the length.
                    unsafe { rest.get_unchecked(places[row] as usize) }.set(items[row]);
                }
            },
        );
    }
    total
}

/// A thread's items, and a bit for each that is kept. The share is of `input`, and `is_whole` says
/// that its tile is.
#[inline(always)]
fn load<T: Pod>(
    input: &[impl Input<T>],
    share: Share,
    row_len: usize,
    is_whole: bool,
    mut keep: impl FnMut(usize, T) -> bool,
) -> ([T; MOST], u32) {
    let (rows, mut items, mut kept) = (per_thread::<T>(), [T::zeroed(); MOST], 0);
    // SAFETY: below, it is called only for a whole tile, or for a row that the share has.
    let read = |row| unsafe { &*share.at(input, row * row_len) }.read();
    let mut judge = |row, item| kept |= u32::from(keep(share.first + row * row_len, item)) << row;
    if is_whole {
        // Apart, so that all the loads are in flight at once.
        unrolled(rows, |row| items[row] = read(row));
        unrolled(
            rows,
            #[inline(always)]
            |row| judge(row, items[row]),
        );
    } else {
        unrolled(
            rows,
            #[inline(always)]
            |row| {
                if share.has(row * row_len) {
                    items[row] = read(row);
                    judge(row, items[row]);
                }
            },
        );
    }
    (items, kept)
}
