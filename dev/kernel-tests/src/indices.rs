//! Kernels that report where their threads are.

use atomscope_kernel::prelude::*;

/// Writes all that a thread knows about its place.
#[kernel]
pub fn whereabouts(t: Ctx, out: &[Slot<[[u32; 3]; 10]>]) {
    let narrow = |values: [usize; 3]| values.map(|value| value as u32);
    out[t.global_id()].set([
        t.thread_idx().into(),
        t.block_idx().into(),
        t.cluster_idx().into(),
        narrow(t.global_idx().into()),
        t.block_dim().into(),
        t.cluster_dim().into(),
        t.grid_dim().into(),
        narrow([t.thread_id(), t.block_id(), t.warp().lane() as usize]),
        narrow([t.block_size(), t.block_count(), t.thread_count()]),
        [t.warp().mask(), 0, 0],
    ]);
}

/// Counts the visits to each index: 1 for the grid's loop and 1,000 for each block's.
#[kernel]
pub fn visit(t: Ctx, visits: &[Atomic<u32, Global>]) {
    t.stride(visits.len()).for_each(|i| visits[i].add(1, Relaxed, Device));
    t.block_stride(visits.len()).for_each(|i| visits[i].add(1000, Relaxed, Device));
}

/// Prints, which only the host shows.
#[kernel]
pub fn greet(t: Ctx, out: &[Slot<u32>]) {
    let id = t.global_id();
    println!("hello from thread {id} of {}", t.thread_count());
    out[id].set(dbg!(id as u32 + 1));
}
