//! A scatter from slices, several items to a load: the loop of the ready-made kernels.

use atomscope_kernel::prelude::*;
use bytemuck::Zeroable;

use super::bins::Bins;
use super::fold::{Fold, ItemOf, Target};
use super::scatter::NOWHERE;

/// Combines `len` pairs of an index and a value. Says whether all this thread's were in range.
///
/// `group` loads the `N` pairs from `N` times its argument on, of which there are `groups`, and
/// `pair` loads one. Every thread of the grid must call it, in blocks of whole warps.
#[inline(always)]
pub(crate) fn scatter_groups<C: Target, O: Fold<C::Total>, S: Scope, const N: usize>(
    (t, op): (Ctx<'_>, O),
    bins: &Bins<'_, C, O, S>,
    (groups, group): (usize, impl Fn(usize) -> ([usize; N], [ItemOf<C>; N])),
    (len, pair): (usize, impl Fn(usize) -> (usize, ItemOf<C>)),
) -> bool {
    let (warp, limit) = (t.warp(), bins.targets().len());
    // A narrower atomic is a loop, and a wider total is many, so those would unroll to no purpose.
    let unrolls = matches!(size_of::<C::Total>(), 4 | 8);
    let mut in_range = true;
    // Whole warps go round each loop, so their lanes can pool with a constant mask.
    let groups = groups & !31;
    for at in t.stride(groups) {
        let (mut indices, mut values) = group(at);
        // One sample of the warp's indices shows whether some target is hot.
        let first = warp.shuffle(indices[0] as u32, 0);
        let is_spread = (indices[0] as u32 != first) | (warp.lane() == 0);
        let is_plain = indices.iter().fold(is_spread, |plain, &index| plain & (index < limit));
        // The vote's result implies this lane's, but the compiler cannot know that.
        if unrolls && warp.all(is_plain) && is_plain {
            for item in 0..N {
                bins.publish(indices[item], op.lift(values[item]));
            }
            continue;
        }
        for _ in 0..N {
            in_range &= pooled(warp, op, bins, indices[0], values[0]);
            // Moving the pairs along keeps them in registers, which an index would not.
            indices = core::array::from_fn(|item| indices[(item + 1) % N]);
            values = core::array::from_fn(|item| values[(item + 1) % N]);
        }
    }
    let done = groups * N;
    for at in t.stride((len - done).next_multiple_of(32)).map(|at| done + at) {
        let (index, value) = if at < len { pair(at) } else { (NOWHERE, Zeroable::zeroed()) };
        in_range &= pooled(warp, op, bins, index, value) || at >= len;
    }
    in_range
}

/// Combines one pair from each lane. Says whether this lane's was in range.
#[inline(always)]
fn pooled<C: Target, O: Fold<C::Total>, S: Scope>(
    warp: Warp<'_>,
    op: O,
    bins: &Bins<'_, C, O, S>,
    index: usize,
    value: ItemOf<C>,
) -> bool {
    let (ours, in_range) = (op.pool(warp, index, op.lift(value)), index < bins.targets().len());
    if let Some(ours) = ours.filter(|_| in_range) {
        bins.publish(index, ours);
    }
    in_range
}
