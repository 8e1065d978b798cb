//! The benchmark's kernels, but for those of single operations, which it generates.
//!
//! The package measures atomscope beside its peers, and is run by `cargo xtask bench`. It may
//! depend on any library here but `atomscope-parity`, which takes minutes to optimise.

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Scatter, op::Add};

pub mod twins;

atomscope_kernel::embed_ptx!();

pub mod containers;

/// Counts each key straight into `counts`, with no barrier.
#[kernel]
pub fn count_directly(t: Ctx, keys: &[u32], counts: &[Atomic<u32, Global>]) {
    for i in t.stride(keys.len()) {
        counts[keys[i] as usize].inc(Relaxed, Device);
    }
}

/// Counts keys below 256 in shared memory, and then adds each block's bins to `counts`.
#[kernel]
pub fn count_in_blocks(
    t: Ctx,
    keys: &[u32],
    counts: &[Atomic<u32, Global>],
    #[shared] bins: &[Atomic<u32, Shared>; 256],
) {
    for i in t.stride(keys.len()) {
        bins[keys[i] as usize].inc(Relaxed, Block);
    }
    t.barrier();
    for key in t.block_stride(bins.len()) {
        counts[key].add(bins[key].load(Relaxed, Block), Relaxed, Device);
    }
}

/// Adds each thread's own sum to `total`.
#[kernel]
pub fn sum_unordered(t: Ctx, values: &[u32], total: &Atomic<u32, Global>) {
    let ours = t.stride(values.len()).unordered().map(|i| values[i]).fold(0, u32::wrapping_add);
    total.add(ours, Relaxed, Device);
}

/// Takes each of `values` into the one `least` and the one `greatest`.
#[kernel(instances(f32, f64))]
pub fn extremes<T: Float>(
    t: Ctx,
    values: &[T],
    least: &Atomic<T, Global>,
    greatest: &Atomic<T, Global>,
) {
    for i in t.stride(values.len()) {
        least.fetch_min(values[i], Relaxed, Device);
        greatest.fetch_max(values[i], Relaxed, Device);
    }
}

/// Defines a kernel that adds `values[i]` to `targets[indices[i]]` through the scatter helper.
macro_rules! scatter {
    ($name:ident, $ty:ty) => {
        /// Adds `values[i]` to `targets[indices[i]]`, with no private bins.
        #[kernel]
        pub fn $name(t: Ctx, indices: &[u32], values: &[$ty], targets: &[Atomic<$ty, Global>]) {
            let mut scatter = Scatter::new(t, Add, targets, &[], Device);
            for i in t.stride(indices.len()) {
                scatter.push(indices[i] as usize, values[i]).expect("each index has a target");
            }
            scatter.finish();
        }
    };
}

scatter!(scatter_u8, u8);
scatter!(scatter_u16, u16);

/// Keeps the GPU busy while the host queues what it will time.
#[kernel]
pub fn pause(t: Ctx, nanoseconds: u64) {
    let start = t.clock_ns();
    while t.clock_ns().wrapping_sub(start) < nanoseconds {}
}
