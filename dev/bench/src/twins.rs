//! Whole kernels, each of which has a twin in CUDA C++ with the same name and parameters.

use atomscope_kernel::atomscope::Half;
use atomscope_kernel::prelude::*;
use atomscope_patterns::op::{Add, Max};
use atomscope_patterns::{Scratch, block_reduce, reduce, warp_combine, warp_reduce};
use half::f16;

/// The size of every twin's blocks.
pub const THREADS: usize = 256;

/// Copies one item.
#[kernel(block = THREADS)]
pub fn copy(t: Ctx, input: &[u32], out: &[Slot<u32>]) {
    let i = t.global_idx().x;
    let value = input[i];
    out[i].set(value);
}

/// Adds up an array, which is one load.
#[kernel(block = THREADS)]
pub fn add_quads(t: Ctx, input: &[[f32; 4]], out: &[Slot<f32>]) {
    let i = t.global_idx().x;
    let [a, b, c, d] = input[i];
    out[i].set(a + b + c + d);
}

/// Gives each lane its warp's sum.
#[kernel(block = THREADS)]
pub fn warp_sum(t: Ctx, input: &[u32], out: &[Slot<u32>]) {
    let i = t.global_idx().x;
    let total = warp_reduce(t.warp(), Add, input[i]);
    out[i].set(total);
}

/// Gives each lane the sum of its warp up to itself.
#[kernel(block = THREADS)]
pub fn warp_scan(t: Ctx, input: &[u32], out: &[Slot<u32>]) {
    let (i, warp) = (t.global_idx().x, t.warp());
    let mut value = input[i];
    for step in [1, 2, 4, 8, 16] {
        let earlier = warp.shuffle_up(value, step);
        if warp.lane() >= step {
            value = value.wrapping_add(earlier);
        }
    }
    out[i].set(value);
}

/// Writes each block's sum.
#[kernel(block = THREADS)]
pub fn block_sum(t: Ctx, input: &[f32], out: &[Slot<f32>], #[shared(uninit)] scratch: &Scratch) {
    let total = block_reduce(t, Add, input[t.global_idx().x], scratch);
    if t.thread_id() == 0 {
        out[t.block_idx().x as usize].set(total);
    }
}

/// Tells each thread how many of its block have an odd value.
#[kernel(block = THREADS)]
pub fn block_vote(t: Ctx, input: &[u32], out: &[Slot<u32>]) {
    let i = t.global_idx().x;
    let odd = t.barrier_count(input[i] % 2 == 1);
    out[i].set(odd as u32);
}

/// Converts one item.
#[kernel(block = THREADS)]
pub fn widen(t: Ctx, input: &[f16], out: &[Slot<f32>]) {
    let i = t.global_idx().x;
    let value = input[i].widen();
    out[i].set(value);
}

/// Converts one item back.
#[kernel(block = THREADS)]
pub fn narrow(t: Ctx, input: &[f32], out: &[Slot<f16>]) {
    let i = t.global_idx().x;
    let value = f16::narrow(input[i]);
    out[i].set(value);
}

/// Adds each value, times `scale`, to its target.
#[kernel(block = THREADS)]
pub fn scaled_scatter(
    t: Ctx,
    indices: &[u32],
    values: &[f16],
    scale: f32,
    out: &[Atomic<f16, Global>],
) {
    for i in t.stride(indices.len()) {
        let value = f16::narrow(values[i].widen() * scale);
        out[indices[i] as usize].add(value, Relaxed, Device);
    }
}

/// Counts each key straight into `out`.
#[kernel(block = THREADS)]
pub fn stride_histogram(t: Ctx, keys: &[u32], out: &[Atomic<u32, Global>]) {
    for i in t.stride(keys.len()) {
        out[keys[i] as usize].inc(Relaxed, Device);
    }
}

/// Counts in shared memory first.
#[kernel(block = THREADS)]
pub fn shared_histogram(
    t: Ctx,
    keys: &[u32],
    out: &[Atomic<u32, Global>],
    #[shared] bins: &[Atomic<u32, Shared>; THREADS],
) {
    for i in t.stride(keys.len()) {
        bins[keys[i] as usize].inc(Relaxed, Block);
    }
    t.barrier();
    out[t.thread_id()].add(bins[t.thread_id()].load(Relaxed, Thread), Relaxed, Device);
}

/// Adds each value to its target.
#[kernel(block = THREADS)]
pub fn stride_scatter(t: Ctx, indices: &[u32], values: &[f32], out: &[Atomic<f32, Global>]) {
    for i in t.stride(indices.len()) {
        let value = values[i];
        out[indices[i] as usize].add(value, Relaxed, Device);
    }
}

/// Adds up a slice.
#[kernel(block = THREADS)]
pub fn sum(t: Ctx, input: &[f32], out: &Atomic<f32, Global>, #[shared(uninit)] scratch: &Scratch) {
    reduce(t, Add, input, out, scratch, Device);
}

/// Takes every value into one maximum.
#[kernel(block = THREADS)]
pub fn peak(t: Ctx, input: &[f32], out: &Atomic<f32, Global>) {
    warp_combine(t.warp(), Max, input[t.global_idx().x], out, Device);
}
