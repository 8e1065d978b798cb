//! Reductions, scatters, histograms, exact sums and the log, as a user's kernels would call them.

use atomscope_kernel::prelude::*;
use atomscope_patterns::op::{Add, Max, Min, Xor};
use atomscope_patterns::*;
use half::bf16;
use num_complex::Complex;

/// Reduces `values[skip..]`, which need not be aligned, and then only its positive values.
#[kernel(instances(<i8, Add>, <i32, Add>, <u16, Xor>, <f64, Min>, <ExactTotal<f32>, Add>, <ExactTotal<f64>, Add>))]
pub fn reduce_twice<A: Total<Item: Number>, O: Fold<A> + Default>(
    t: Ctx,
    values: &[<A as Total>::Item],
    skip: usize,
    totals: &[<A as Total>::Global],
    #[shared(uninit)] scratch: &Scratch,
) {
    let positive = |value| value > Default::default();
    reduce(t, O::default(), &values[skip..], &totals[0], scratch, Device);
    reduce_if(t, O::default(), &values[skip..], positive, &totals[1], scratch, Device);
}

/// The largest of some items of 12 bytes, and where it is: a user's operator on a user's type.
#[kernel]
pub fn arg_max(
    t: Ctx,
    items: &[[u32; 3]],
    best: &Atomic<[u32; 2], Global>,
    #[shared(uninit)] scratch: &Scratch,
) {
    let larger = Combine::new(
        [0, 0],
        |a: [u32; 2], b: [u32; 2]| {
            if (a[0], a[1]) > (b[0], b[1]) { a } else { b }
        },
    );
    let mut reduction = Reduction::new(t, larger, best, scratch);
    for_each(t, items, |[value, place, _]| reduction.push([value, place]));
    reduction.finish(Device);
}

/// Each thread gets the sum of the ids of its block, and of the lanes of its warp in `mask` or not.
#[kernel]
pub fn collectives(t: Ctx, mask: u32, out: &[Slot<[u64; 2]>], #[shared(uninit)] scratch: &Scratch) {
    let (id, warp) = (t.global_id() as u64, t.warp());
    let side = warp.subset(if mask >> warp.lane() & 1 == 1 { mask } else { !mask });
    let wide = block_reduce(t, Add, u128::from(id) << 60, scratch);
    out[t.global_id()].set([(wide >> 60) as u64, warp_reduce(side, Add, id)]);
}

/// A reduction by segment on any grid.
#[kernel(instances(i32, ExactTotal<f32>))]
pub fn sum_segments<A: Total>(
    t: Ctx,
    values: &[<A as Total>::Item],
    offsets: &[usize],
    totals: &[<A as Total>::Global],
    #[shared(uninit)] scratch: &Scratch,
) where
    Add: Fold<A>,
{
    reduce_segments(t, Add, values, offsets, totals, scratch, Device);
}

/// A scatter on any grid. It counts the indices that were refused.
#[kernel(instances(
    <u8, Add>, <i16, Add>, <f32, Max>, <u64, Min>, <ExactTotal<f64>, Add>,
    <f32, Add>, <bf16, Add>, <Complex<f32>, Add>,
))]
pub fn scatter<A: Total, O: Fold<A> + Default>(
    t: Ctx,
    indices: &[u32],
    values: &[<A as Total>::Item],
    targets: &[<A as Total>::Global],
    refused: &Atomic<u32, Global>,
    #[shared(uninit)] private: &[<A as Total>::Shared],
) {
    let mut scatter = Scatter::new(t, O::default(), targets, private, Device);
    for item in t.stride(indices.len()) {
        if scatter.push(indices[item] as usize, values[item]).is_err() {
            refused.inc(Relaxed, Device);
        }
    }
    scatter.finish();
}

/// Each item goes to one of two scatters, from one line, so that their lanes run together.
#[kernel]
pub fn scatter_to_either(t: Ctx, items: &[[u32; 2]], bins: &[Atomic<u32>]) {
    let (low, high) = bins.split_at(bins.len() / 2);
    let mut scatters = [low, high].map(|bins| Scatter::new(t, Add, bins, &[], Device));
    for [side, index] in t.stride(items.len()).map(|item| items[item]) {
        scatters[side as usize].push(index as usize, 1).expect("it is in range");
    }
    scatters.into_iter().for_each(Scatter::finish);
}

/// Counts `bytes[skip..]` twice in the same private cells, and notes the highest stray index.
#[kernel]
pub fn count_twice(
    t: Ctx,
    bytes: &[u8],
    skip: usize,
    counts: &[Atomic<u16, Global>],
    stray: &Atomic<usize, Global>,
    #[shared(uninit)] private: &[Atomic<u32, Shared>],
) {
    for _ in 0..2 {
        if let Err(error) = histogram(t, &bytes[skip..], usize::from, counts, private, Device) {
            stray.max(error.index, Relaxed, Device);
        }
    }
}

/// Adds each value to the sum with atomics of its own, and rounds a block's sum on the device.
#[kernel(instances(f32, f64))]
pub fn add_each<F: ExactFloat>(
    t: Ctx,
    values: &[F],
    sum: &ExactSum<F, Global>,
    rounded: &[Slot<F>],
    #[shared] ours: &ExactSum<F, Shared>,
) {
    t.stride(values.len()).for_each(|item| sum.add(values[item], Device));
    t.block_stride(values.len()).for_each(|item| ours.add(values[item], Block));
    t.barrier();
    if t.thread_id() == 0 {
        rounded[t.block_id()].set(ours.load(Block).value());
    }
}

/// Each thread logs a marker and a value of each kind in `words[..len]`, and keeps its slots.
#[kernel]
pub fn trace(t: Ctx, words: &[Atomic<u64, Global>], len: usize, slots: &[Slot<[u64; 5]>]) {
    let (log, id) = (DebugLog::new(t, &words[..len], Device), t.global_id());
    let taken = [
        log.marker(u16::MAX),
        log.value(1, id as u8),
        log.value(2, -(id as i16)),
        log.value(3, id as f32),
        log.value(4, id as f64),
    ];
    slots[id].set(taken.map(|slot| slot.map_or(u64::MAX, |slot| slot as u64)));
}
