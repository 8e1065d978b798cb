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

/// Packs a bit for each flag. The length is a multiple of a warp's.
#[kernel]
pub fn pack_bits(t: Ctx, flags: &[u8], words: &[Slot<u32>]) {
    for i in t.stride(flags.len()) {
        let word = t.warp().ballot(flags[i] != 0);
        if t.warp().lane() == 0 {
            words[i / 32].set(word);
        }
    }
}

/// Writes who gets each index of the grid's loop, and of its first block's.
#[kernel]
pub fn owners(t: Ctx, owners: &[Slot<usize>], in_block: &[Slot<usize>]) {
    t.stride(owners.len()).for_each(|i| owners[i].set(t.global_id()));
    if t.block_id() == 0 {
        t.block_stride(in_block.len()).for_each(|i| in_block[i].set(t.thread_id()));
    }
}

/// An opening loop whose result depends on each index's block, and on each thread's order.
#[kernel]
pub fn digest(
    t: Ctx,
    values: &[u32],
    by_thread: &[Slot<u32>],
    by_block: &[Slot<u32>],
    #[shared] sum: &Atomic<u32, Shared>,
) {
    for i in t.stride(values.len()) {
        by_thread[i % by_thread.len()].update(|hash| hash.wrapping_mul(31).wrapping_add(values[i]));
        sum.add(values[i], Relaxed, Block);
    }
    t.barrier();
    if t.thread_id() == 0 {
        by_block[t.block_id()].set(sum.load(Relaxed, Block));
    }
}

/// As `visit`, in any order.
#[kernel]
pub fn visit_unordered(t: Ctx, visits: &[Atomic<u32, Global>]) {
    t.stride(visits.len()).unordered().for_each(|i| visits[i].add(1, Relaxed, Device));
    t.block_stride(visits.len()).unordered().for_each(|i| visits[i].add(1000, Relaxed, Device));
}
