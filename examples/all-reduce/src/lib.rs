//! An all-reduce in one launch. This file is compiled twice: for the host, and to PTX.

#![forbid(unsafe_code)]

use atomscope_kernel::prelude::*;
use atomscope_patterns::{GridBarrier, PeerBarrier};

atomscope_kernel::embed_ptx!();

/// Replaces every rank's vector with the sum of them all, using three rounds from `round`.
///
/// Each rank sums its own share of the vectors, and then copies the other shares from their owners.
/// Every element is summed once, in the order of the ranks, so all ranks end with the same bits.
#[kernel]
pub fn all_reduce(
    t: Ctx,
    rank: usize,
    round: u32,
    vectors: Peers<'_, Slot<f32>>,
    signals: Peers<'_, Atomic<u32, Global>>,
    grid: &GridBarrier,
) {
    let (ranks, ours) = (vectors.len(), &vectors[rank]);
    let share = ours.len().div_ceil(ranks);
    let barrier = PeerBarrier::new(t, rank, ranks, |peer| &signals[peer]);

    // The vectors were written before the launch, so it is enough that every rank has started.
    barrier.wait(round);
    let first = ours.len().min(rank * share);
    for at in t.stride(share.min(ours.len() - first)).map(|index| first + index) {
        ours[at].set((0..ranks).map(|peer| vectors[peer][at].get()).sum());
    }

    // Every block has written some sums.
    let barrier = barrier.whole_grid(grid);
    barrier.wait(round.wrapping_add(1));
    for at in t.stride(ours.len()).filter(|at| at / share != rank) {
        ours[at].set(vectors[at / share][at].get());
    }

    // No rank may go on to change its vector while a peer is still copying from it.
    barrier.wait(round.wrapping_add(2));
}
