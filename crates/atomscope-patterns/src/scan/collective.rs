//! Scans of one value from each lane of a warp, or from each thread of a block.

use atomscope::op::Add;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use crate::reduce::{Operator, Scratch};

/// What a scan gives one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prefix<T> {
    /// The values of the threads before this one, combined: the identity for the first.
    pub exclusive: T,
    /// Those and this thread's.
    pub inclusive: T,
    /// Those of all the threads.
    pub total: T,
}

/// Combines the `value` of each of these lanes with those of the lower ones.
///
/// Every lane of the set must call it. The lower value is always the first operand, so `op` need
/// not be commutative. It orders no memory. [`block_scan`] has an example.
#[inline(always)]
pub fn warp_scan<T: Value + Pod>(lanes: Warp<'_>, op: impl Operator<T>, value: T) -> Prefix<T> {
    if lanes.mask() & lanes.mask().wrapping_add(1) == 0 {
        return scan_from_lane_0(lanes, op, value);
    }
    let below = lanes.mask() & lanes_below(lanes);
    // A lane with none before it names lane 2^32 - 1, and so gets its own value.
    let previous = 31u32.wrapping_sub(below.leading_zeros());
    let (mut inclusive, mut source) = (value, previous);
    while lanes.any(source != u32::MAX) {
        let (earlier, further) = (lanes.shuffle(inclusive, source), lanes.shuffle(source, source));
        if source != u32::MAX {
            (inclusive, source) = (op.combine(earlier, inclusive), further);
        }
    }
    let before = lanes.shuffle(inclusive, previous);
    let exclusive = if below == 0 { op.identity() } else { before };
    Prefix { exclusive, inclusive, total: lanes.shuffle(inclusive, lanes.mask().ilog2()) }
}

/// A [`warp_scan`] of lanes that have no gap, as `Ctx::warp` gives.
#[inline(always)]
pub(super) fn scan_from_lane_0<T: Value + Pod>(
    lanes: Warp<'_>,
    op: impl Operator<T>,
    value: T,
) -> Prefix<T> {
    let native = if lanes.mask() == u32::MAX { op.__scan_warp(value) } else { None };
    let mut inclusive = native.unwrap_or(value);
    if native.is_none() {
        for level in 0..5 {
            let earlier = lanes.shuffle_up(inclusive, 1 << level);
            if lanes.lane() >= 1 << level {
                inclusive = op.combine(earlier, inclusive);
            }
        }
    }
    let before = lanes.shuffle_up(inclusive, 1);
    let exclusive = if lanes.lane() == 0 { op.identity() } else { before };
    Prefix { exclusive, inclusive, total: lanes.shuffle(inclusive, lanes.mask().count_ones() - 1) }
}

/// Combines the `value` of each thread of the block with those of the threads before it.
///
/// Every thread of the block must call it. `op` need not be commutative. It is also a block barrier.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Scratch, block_scan, block_select, op::Max};
/// # atomscope_kernel::embed_ptx!();
///
/// /// Keeps the heights that exceed all before them.
/// #[kernel]
/// fn records(t: Ctx, heights: &[u32], kept: &[Slot<u32>], #[shared(uninit)] scratch: &Scratch) {
///     let height = heights[t.thread_id()];
///     let is_record = height > block_scan(t, Max, height, scratch).exclusive;
///     let place = block_select(t, is_record, scratch);
///     if is_record {
///         kept[place.exclusive].set(height);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (heights, mut kept) = (exec.upload(&[3, 1, 4, 1, 5])?, exec.zeros(4)?);
/// exec.launch(Grid::new(1, 5), records(&heights, &mut kept))?;
/// assert_eq!(kept.download()?, [3, 4, 5, 0]);
/// # Ok(()) }
/// ```
#[inline(always)]
pub fn block_scan<T: Value + Pod>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    value: T,
    scratch: &Scratch,
) -> Prefix<T> {
    across_warps(t, op, scan_from_lane_0(t.warp(), op, value), scratch)
}

/// Counts the lanes of the set that `keep`. One that does has `exclusive` as its place among them.
///
/// Every lane of the set must call it. It is one vote, and orders no memory.
#[inline(always)]
pub fn warp_select(lanes: Warp<'_>, keep: bool) -> Prefix<usize> {
    let kept = lanes.ballot(keep);
    let exclusive = (kept & lanes_below(lanes)).count_ones() as usize;
    Prefix {
        exclusive,
        inclusive: exclusive + usize::from(keep),
        total: kept.count_ones() as usize,
    }
}

/// A [`warp_select`] among all the threads of the block, each of which must call it.
///
/// It is also a block barrier. [`block_scan`] has an example.
#[inline(always)]
pub fn block_select(t: Ctx<'_>, keep: bool, scratch: &Scratch) -> Prefix<usize> {
    let ours = warp_select(t.warp(), keep).map(|count| count as u32);
    across_warps(t, Add, ours, scratch).map(|count| count as usize)
}

/// Turns a scan of each warp into one of the block.
#[inline(always)]
fn across_warps<T: Value + Pod>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    ours: Prefix<T>,
    scratch: &Scratch,
) -> Prefix<T> {
    if t.warp().lane() == 0 {
        scratch.set(t.thread_id() / 32, ours.total);
    }
    t.barrier();
    let (mut before, mut total) = (op.identity(), scratch.get(0));
    for warp in 1..t.block_size().div_ceil(32) {
        if warp == t.thread_id() / 32 {
            before = total;
        }
        total = op.combine(total, scratch.get(warp));
    }
    // No thread may reuse the scratch before all have read it.
    t.barrier();
    Prefix { total, ..ours.map(|value| op.combine(before, value)) }
}

impl<T> Prefix<T> {
    #[inline(always)]
    fn map<U>(self, change: impl Fn(T) -> U) -> Prefix<U> {
        let Self { exclusive, inclusive, total } = self;
        Prefix { exclusive: change(exclusive), inclusive: change(inclusive), total: change(total) }
    }
}

#[inline(always)]
pub(super) fn lanes_below(lanes: Warp<'_>) -> u32 {
    !(u32::MAX << lanes.lane())
}
