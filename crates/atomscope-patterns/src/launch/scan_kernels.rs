//! The kernels behind the ready-made scans, selects and searches for an extreme.

use atomscope::op::{Add, Min};
use atomscope_kernel::Plain;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use crate::bits::{from_bits, to_bits};
use crate::reduce::{Combine, Indexed, Operator, Scratch, block_reduce};
use crate::scan as inside;

/// The threads in a block of each of these.
pub(super) const SCANNING: u32 = 256;

/// Signed integers add as unsigned ones do, so they need no kernels of their own.
#[kernel(block = SCANNING, instances(u32, u64, f32, f64))]
pub(crate) fn scan_sums<T: Number + Plain>(
    t: Ctx,
    is_exclusive: bool,
    start: T,
    input: &[T],
    output: &[Slot<T>],
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) where
    Add: Operator<T>,
{
    inside::scan(t, Add, (start, is_exclusive), input, output, words, scratch);
}

/// The value with some bits inverted. Every other order of numbers is that of the unsigned integers
/// or of the floats, but for such a mask. So one kernel for minima does for maxima and signs too.
#[inline(always)]
fn flipped<T: Pod>(value: T, mask: u64) -> T {
    from_bits(to_bits(value) ^ u128::from(mask))
}

#[kernel(block = SCANNING, instances(u32, u64, f32, f64))]
pub(crate) fn scan_minima<T: Number + Plain>(
    t: Ctx,
    mask: u64,
    is_exclusive: bool,
    start: T,
    input: &[T],
    output: &[Slot<T>],
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    let flip = move |value: T| flipped(value, mask);
    let op = Combine::new(flip(Min.identity()), move |a, b| flip(Min.combine(flip(a), flip(b))));
    inside::scan(t, op, (start, is_exclusive), input, output, words, scratch);
}

/// Selects by flags, among items of any type that has this size.
#[kernel(block = SCANNING, instances(u8, u16, u32, u64))]
pub(crate) fn select<T: Pod>(
    t: Ctx,
    input: &[T],
    flags: &[u8],
    output: &[Slot<T>],
    count: &Slot<usize>,
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    if let Some(kept) = inside::select(t, input, flagged(input, flags), output, words, scratch) {
        count.set(kept);
    }
}

#[kernel(block = SCANNING, instances(u8, u16, u32, u64))]
pub(crate) fn select_in_place<T: Pod>(
    t: Ctx,
    values: &[Slot<T>],
    flags: &[u8],
    count: &Slot<usize>,
    words: &[Atomic<u64, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    if let Some(kept) = inside::select(t, values, flagged(values, flags), values, words, scratch) {
        count.set(kept);
    }
}

#[inline(always)]
fn flagged<'a, I, T>(input: &[I], flags: &'a [u8]) -> impl Fn(usize, T) -> bool + use<'a, I, T> {
    assert!(flags.len() == input.len(), "the host has compared the lengths");
    // SAFETY: `select` passes only indices of its input.
    #[inline(always)]
    |index, _| unsafe { *flags.get_unchecked(index) } != 0
}

/// Each block writes the lowest index of its least [`flipped`] value, with that value's own bits.
#[kernel(block = SCANNING, instances(u32, u64, f32, f64))]
pub(crate) fn find_minimum<T: Number>(
    t: Ctx,
    mask: u64,
    values: &[T],
    found: &[Slot<[u64; 2]>],
    #[shared(uninit)] scratch: &Scratch,
) {
    let mut best = Indexed { value: Min.identity(), index: usize::MAX };
    // Four loads in flight. One past the end repeats the first of them, which changes nothing.
    for first in t.stride(values.len().div_ceil(4)) {
        let item = |part: usize| {
            let index = first + part * values.len().div_ceil(4);
            let index = if index < values.len() { index } else { first };
            Indexed { value: flipped(values[index], mask), index }
        };
        let (a, b, c, d) = (item(0), item(1), item(2), item(3));
        best = best.better(a.better(b, Min).better(c.better(d, Min), Min), Min);
    }
    let least = block_reduce(t, Min, best.value, scratch);
    let ours = if best.has(least) { best.index } else { usize::MAX };
    let index = block_reduce(t, Min, ours, scratch);
    if best.index == index {
        found[t.block_id()].set([to_bits(flipped(best.value, mask)) as u64, index as u64]);
    }
}
