//! Reductions inside a kernel: each thread, then each warp, then the block, then one atomic.

use core::fmt;
use core::ops::Range;

use atomscope_kernel::prelude::*;

use super::collective::Scratch;
use super::fold::{Fold, ItemOf, Target, Total};
use super::stream::{for_each, for_each_in};

/// Combines `values` into `target`, with one atomic for each block.
///
/// Every thread of the grid must call it, and blocks may have any size. What `target` held before
/// is the start value, and counts once. `scope` must cover every block that uses `target`. An
/// [`ExactSum`](crate::ExactSum) takes an atomic for each of the few digits that a block has set.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Scratch, op::{Add, Max}, reduce, reduce_if};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn stats(t: Ctx, values: &[i32], out: &[Atomic<i32, Global>], #[shared(uninit)] s: &Scratch) {
///     reduce(t, Add, values, &out[0], s, Device);
///     reduce_if(t, Max, values, |value| value % 2 == 0, &out[1], s, Device);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (values, mut out) = (exec.upload(&[4, 7, -2])?, exec.upload(&[100, i32::MIN])?);
/// exec.launch(Grid::new(2, 50), stats(&values, &mut out))?;
/// assert_eq!(out.download()?, [109, 4]);
/// # Ok(()) }
/// ```
#[inline(always)]
pub fn reduce<C: Target>(
    t: Ctx<'_>,
    op: impl Fold<C::Total>,
    values: &[ItemOf<C>],
    target: &C,
    scratch: &Scratch,
    scope: impl Scope,
) {
    reduce_if(t, op, values, |_| true, target, scratch, scope);
}

/// A [`reduce`] of only those values that `keep` accepts.
#[inline(always)]
pub fn reduce_if<C: Target>(
    t: Ctx<'_>,
    op: impl Fold<C::Total>,
    values: &[ItemOf<C>],
    mut keep: impl FnMut(ItemOf<C>) -> bool,
    target: &C,
    scratch: &Scratch,
    scope: impl Scope,
) {
    let mut reduction = Reduction::new(t, op, target, scratch);
    for_each(
        t,
        values,
        #[inline(always)]
        |value| {
            if keep(value) {
                reduction.push(value);
            }
        },
    );
    reduction.finish(scope);
}

/// Segments that are on average no longer than this go to a thread each, not to a whole block.
const SHORT: usize = 32;

/// Combines `values[offsets[s]..offsets[s + 1]]` into `targets[s]`, for every `s`.
///
/// Every thread of the grid must call it. Blocks take equal shares of the values, so the segments
/// may be of any lengths. An empty one leaves its target alone.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Scratch, op::Min, reduce_segments};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn row_minima(
///     t: Ctx,
///     values: &[u16],
///     rows: &[usize],
///     minima: &[Atomic<u16, Global>],
///     #[shared(uninit)] scratch: &Scratch,
/// ) {
///     reduce_segments(t, Min, values, rows, minima, scratch, Device);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (values, rows) = (exec.upload(&[5, 3, 8])?, exec.upload(&[0, 2, 2, 3])?);
/// let mut minima = exec.upload(&[99; 3])?;
/// exec.launch(Grid::new(2, 32), row_minima(&values, &rows, &mut minima))?;
/// assert_eq!(minima.download()?, [3, 99, 8]);
/// # Ok(()) }
/// ```
///
/// # Panics
///
/// Unless there is one more offset than there are targets, the offsets never decrease, and the
/// last is within `values`.
#[inline(always)]
pub fn reduce_segments<C: Target>(
    t: Ctx<'_>,
    op: impl Fold<C::Total>,
    values: &[ItemOf<C>],
    offsets: &[usize],
    targets: &[C],
    scratch: &Scratch,
    scope: impl Scope,
) {
    let ours = block_share(t, checked_span(t, offsets, targets.len(), values.len()));
    let part = |segment: usize| {
        let start = offsets[segment].max(ours.start);
        &values[start..offsets[segment + 1].min(ours.end).max(start)]
    };
    let mut segment = offsets[1..].partition_point(|&end| end <= ours.start);
    let last = offsets[..targets.len()].partition_point(|&start| start < ours.end);
    while segment < last {
        let batch = segment..last.min(segment + t.block_size());
        let items = offsets[batch.end].min(ours.end) - offsets[segment].max(ours.start);
        if items <= SHORT * batch.len() {
            let mine = segment + t.thread_id();
            if mine < batch.end {
                reduce_alone(op, part(mine), &targets[mine], scope);
            }
            segment = batch.end;
        } else {
            let mut reduction = Reduction::new(t, op, &targets[segment], scratch);
            for_each_in(
                |len| t.block_stride(len).unordered(),
                part(segment),
                #[inline(always)]
                |value| reduction.push(value),
            );
            reduction.finish(scope);
            segment += 1;
        }
    }
}

/// The values that the segments cover. The grid checks the offsets between its threads.
#[inline(always)]
fn checked_span(t: Ctx<'_>, offsets: &[usize], segments: usize, len: usize) -> Range<usize> {
    assert!(offsets.len() == segments + 1, "there must be one more offset than there are targets");
    for segment in t.stride(segments).unordered() {
        assert!(offsets[segment] <= offsets[segment + 1], "the offsets must not decrease");
    }
    let span = offsets[0]..offsets[segments];
    assert!(span.start <= span.end, "the offsets must not decrease");
    assert!(span.end <= len, "the last offset is past the end of the values");
    span
}

#[inline(always)]
fn block_share(t: Ctx<'_>, all: Range<usize>) -> Range<usize> {
    let each = all.len().div_ceil(t.block_count());
    let start = all.end.min(all.start + t.block_id() * each);
    start..all.end.min(start + each)
}

#[inline(always)]
fn reduce_alone<C: Target>(
    op: impl Fold<C::Total>,
    values: &[ItemOf<C>],
    target: &C,
    scope: impl Scope,
) {
    let Some((&first, rest)) = values.split_first() else { return };
    let mut partial = op.lift(first);
    for &value in rest {
        op.step(&mut partial, value, |earlier| op.publish(target.words(), earlier, scope));
    }
    op.publish(target.words(), partial, scope);
}

/// A [`reduce`] of values that the kernel works out as it goes.
///
/// Every thread of the block makes one, pushes any number of values, and finishes it. Until then
/// the [`Scratch`] is in use: reductions that overlap need one each.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{ExactSum, Reduction, Scratch, for_each, op::Add};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn energy(t: Ctx, speeds: &[f32], sum: &ExactSum<f64, Global>, #[shared(uninit)] s: &Scratch) {
///     let mut reduction = Reduction::new(t, Add, sum, s);
///     for_each(t, speeds, |speed| reduction.push(0.5 * f64::from(speed) * f64::from(speed)));
///     reduction.finish(Device);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (speeds, mut sum) = (exec.upload(&[3.0, 4.0])?, exec.zeros(1)?);
/// exec.launch(Grid::new(1, 64), energy(&speeds, &mut sum))?;
/// assert_eq!(sum.download()?[0].value(), 12.5);
/// # Ok(()) }
/// ```
#[must_use = "the values reach the target only in `finish`"]
pub struct Reduction<'k, C: Target, O: Fold<C::Total>> {
    t: Ctx<'k>,
    op: O,
    partial: O::Partial,
    target: &'k C,
    scratch: &'k Scratch,
}

impl<'k, C: Target, O: Fold<C::Total>> Reduction<'k, C, O> {
    /// Starts with no values. Every thread of the block must call it, with the same target.
    #[inline(always)]
    pub fn new(t: Ctx<'k>, op: O, target: &'k C, scratch: &'k Scratch) -> Self {
        op.open(t, scratch);
        Self { t, op, partial: op.blank_partial(), target, scratch }
    }

    /// Takes in one value.
    #[inline(always)]
    pub fn push(&mut self, value: <C::Total as Total>::Item) {
        self.op.step(
            &mut self.partial,
            value,
            #[inline(always)]
            |earlier| self.op.spill(earlier, self.scratch),
        );
    }

    /// Combines the block's values into the target. Every thread of the block must call it.
    #[inline(always)]
    pub fn finish(self, scope: impl Scope) {
        self.op.close(self.t, self.partial, self.scratch, self.target.words(), scope);
    }
}

impl<C: Target, O: Fold<C::Total>> fmt::Debug for Reduction<'_, C, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reduction").finish_non_exhaustive()
    }
}
