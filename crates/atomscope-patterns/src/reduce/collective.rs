//! Combining one value from each lane of a warp, or from each thread of a block.

use atomscope_kernel::Writable;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::operator::Operator;
use crate::bits::{from_bits, to_bits};
use crate::exact::ExactTotal;

/// An exact sum of `f64`s is the largest thing kept here: more than 16 bytes from each of 32 warps.
const WORDS: usize = size_of::<ExactTotal<f64>>() / 4;

/// The 548 bytes of shared memory in which a block combines its threads' values.
///
/// Take it as `#[shared(uninit)] scratch: &Scratch`. One serves any number of helpers in turn.
#[derive(Debug)]
#[repr(transparent)]
pub struct Scratch([Atomic<u32, Shared>; WORDS]);

// SAFETY: it is an array of atomics in shared memory.
unsafe impl Writable<Shared> for Scratch {
    type Value = [u32; WORDS];
}

impl Scratch {
    #[inline(always)]
    pub(crate) fn words(&self) -> &[Atomic<u32, Shared>] {
        &self.0
    }

    /// The warps' values lie side by side, so that one load takes several.
    #[inline(always)]
    fn word<T>(&self, warp: usize, index: usize) -> &Atomic<u32, Shared> {
        &self.0[warp % 32 * size_of::<T>().div_ceil(4) + index]
    }

    #[inline(always)]
    pub(crate) fn set<T: Value + Pod>(&self, warp: usize, value: T) {
        for index in 0..size_of::<T>().div_ceil(4) {
            let word = (to_bits(value) >> (32 * index)) as u32;
            self.word::<T>(warp, index).store(word, Relaxed, Thread);
        }
    }

    #[inline(always)]
    pub(crate) fn get<T: Value + Pod>(&self, warp: usize) -> T {
        let mut bits = 0;
        for index in 0..size_of::<T>().div_ceil(4) {
            let word = self.word::<T>(warp, index).load(Relaxed, Thread);
            bits |= u128::from(word) << (32 * index);
        }
        from_bits(bits)
    }
}

/// Combines the `value` of each of these lanes, and gives all of them the result.
///
/// Every lane of the set must call it. It orders no memory. From sm_80 it is one instruction for an
/// integer of up to 32 bits. [`block_reduce`] has an example.
#[inline(always)]
pub fn warp_reduce<T: Value + Pod>(lanes: Warp<'_>, op: impl Operator<T>, value: T) -> T {
    if let Some(total) = op.__at_once(lanes, value) {
        return total;
    }
    if lanes.mask() == u32::MAX {
        return butterfly(lanes, op, value);
    }
    let first = lanes.mask().trailing_zeros();
    lanes.shuffle(gather(lanes, lanes.mask(), op, value).unwrap_or(value), first)
}

/// Makes the same tree as [`gather`], in every lane of a whole warp.
#[inline(always)]
fn butterfly<T: Value + Pod>(warp: Warp<'_>, op: impl Operator<T>, mut value: T) -> T {
    for level in 0..5 {
        let other = warp.shuffle_xor(value, 1 << level);
        // Both lanes put the lower one's value first, and so get the same bits from any operator.
        // The compiler drops the choice where it can see that the order does not matter.
        let is_lower = warp.lane() & 1 << level == 0;
        let (low, high) =
            (if is_lower { value } else { other }, if is_lower { other } else { value });
        value = op.combine(low, high);
    }
    value
}

/// Combines each lane's `value` into its `cell`, with one relaxed atomic for each different cell.
///
/// Every lane of the set must call it; in divergent code, pass `t.active_lanes()`. Use it where many
/// threads raise one float maximum. The atomic's own methods never merge a warp's calls, since each
/// promises its own place in the cell's order.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{op::Max, warp_combine};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel(block = 64)]
/// fn peak(t: Ctx, values: &[f32], highest: &Atomic<f32, Global>) {
///     warp_combine(t.warp(), Max, values[t.global_id()], highest, Device);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let values = exec.upload(&Vec::from_iter((0..64u8).map(f32::from)))?;
/// let mut highest = exec.upload(&[f32::NEG_INFINITY])?;
/// exec.launch(Grid::new(1, 64), peak(&values, &mut highest))?;
/// assert_eq!(highest.download()?, [63.0]);
/// # Ok(()) }
/// ```
#[inline(always)]
pub fn warp_combine<T: Value + Pod>(
    lanes: Warp<'_>,
    op: impl Operator<T>,
    value: T,
    cell: &Atomic<T, Global>,
    scope: impl Scope,
) {
    let (address, first) = (core::ptr::from_ref(cell).addr(), lanes.mask().trailing_zeros());
    let total = match lanes.all(address == lanes.shuffle(address, first)) {
        true => Some(warp_reduce(lanes, op, value)).filter(|_| lanes.lane() == first),
        false => gather(lanes, lanes.match_any(address), op, value),
    };
    if let Some(total) = total {
        op.combine_into(cell, total, scope);
    }
}

/// Combines the `value` of each thread of the block, and gives all of them the same result.
///
/// Every thread of the block must call it. It is also a block barrier.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Scratch, block_reduce, op::{Add, Max}, warp_reduce};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn fullest_warp(t: Ctx, out: &[Slot<u32>], #[shared(uninit)] scratch: &Scratch) {
///     let lanes = warp_reduce(t.warp(), Add, 1);
///     out[t.thread_id()].set(block_reduce(t, Max, lanes, scratch));
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let mut out = exec.zeros(40)?;
/// exec.launch(Grid::new(1, 40), fullest_warp(&mut out))?;
/// assert_eq!(out.download()?, [32; 40]);
/// # Ok(()) }
/// ```
#[inline(always)]
pub fn block_reduce<T: Value + Pod>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    value: T,
    scratch: &Scratch,
) -> T {
    block_reduce_in(t, op, value, scratch, true).unwrap_or(value)
}

/// A [`block_reduce`] whose result only the threads that want it work out.
#[inline(always)]
pub(crate) fn block_reduce_in<T: Value + Pod>(
    t: Ctx<'_>,
    op: impl Operator<T>,
    value: T,
    scratch: &Scratch,
    wanted: bool,
) -> Option<T> {
    let ours = warp_reduce(t.warp(), op, value);
    if t.warp().lane() == 0 {
        scratch.set(t.thread_id() / 32, ours);
    }
    t.barrier();
    let mut total = None;
    if wanted {
        let others = 1..t.block_size().div_ceil(32);
        total = Some(others.fold(scratch.get(0), |all, warp| op.combine(all, scratch.get(warp))));
    }
    // No thread may reuse the scratch before all have read it.
    t.barrier();
    total
}

/// Combines the values within each group of lanes, and returns the result in its lowest lane.
///
/// `group` is the mask of this lane's group. All the groups work at once, each as a binary tree
/// over its members' ranks, so any masks will do.
#[inline(always)]
pub(crate) fn gather<T: Value + Pod>(
    lanes: Warp<'_>,
    group: u32,
    op: impl Operator<T>,
    mut value: T,
) -> Option<T> {
    let below = (1 << lanes.lane()) - 1;
    let rank = (group & below).count_ones();
    let mut above = group & !below << 1;
    let mut step = 1;
    while lanes.any(above != 0) {
        let next = lanes.shuffle(value, above.trailing_zeros());
        if above != 0 {
            value = op.combine(value, next);
        }
        // A lane with this bit of its rank set has just been taken in by the one before it.
        above &= !lanes.ballot(rank & step != 0);
        step <<= 1;
    }
    (rank == 0).then_some(value)
}
