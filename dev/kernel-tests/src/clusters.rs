//! Kernels that use a cluster's barrier and shared memory.

use atomscope_kernel::ClusterShared;
use atomscope_kernel::prelude::*;

/// Three times, each thread takes the value of its twin in the next block of the cluster.
#[kernel]
pub fn rotate(
    t: Ctx,
    out: &[Slot<u32>],
    #[shared(uninit)] notes: ClusterShared<'_, Slot<u32, Generic>>,
) {
    let (rank, me) = (t.cluster_rank(), t.thread_id());
    let mut value = t.global_id() as u32;
    for _ in 0..3 {
        notes[rank][me].set(value);
        t.cluster_barrier();
        value = notes[(rank + 1) % t.cluster_dim().count()][me].get();
        t.cluster_barrier();
    }
    out[t.global_id()].set(value);
}

/// All but the cluster's last block return at once, and that one then counts in their memory.
#[kernel]
pub fn count_in_the_first(
    t: Ctx,
    tickets: &[Slot<u32>],
    #[shared] _before: &Atomic<u8, Shared>,
    #[shared] counts: ClusterShared<'_, Atomic<u32>>,
) {
    if t.cluster_rank() + 1 == t.cluster_dim().count() {
        (0..50).for_each(|_| t.spin());
        tickets[t.global_id()].set(counts[0][1].fetch_add(1, Relaxed, Cluster) + 1);
    }
}

/// Reads the next block's note with only a block's barrier before.
#[kernel]
pub fn read_too_soon(
    t: Ctx,
    out: &[Slot<u32>],
    #[shared] notes: ClusterShared<'_, Slot<u32, Generic>>,
) {
    notes[t.cluster_rank()][0].set(1);
    t.barrier();
    out[t.block_id()].set(notes[1 - t.cluster_rank()][0].get());
}

/// Uses the block after the cluster's last.
#[kernel]
pub fn past_the_last(t: Ctx, #[shared] counts: ClusterShared<'_, Atomic<u32>>) {
    counts[t.cluster_dim().count()][0].inc(Relaxed, Cluster);
}

/// The threads from `first` on return, or with `at_block` wait at the wrong barrier.
#[kernel]
pub fn miss_the_barrier(t: Ctx, first: usize, at_block: bool) {
    if t.global_id() < first {
        t.cluster_barrier();
    } else if at_block {
        t.barrier();
    }
}
