//! Kernels whose threads, blocks or devices wait for each other.

use atomscope_kernel::prelude::*;

/// Arrives, and spins until `count` have.
fn meet<S: Scope>(t: Ctx, arrived: &Atomic<u32, Global>, count: usize, scope: S) {
    arrived.fetch_add(1, Release, scope);
    while (arrived.load(Acquire, scope) as usize) < count {
        t.spin();
    }
}

/// Each block's threads take turns from the last to the first, against the order of their start.
#[kernel]
pub fn take_turns(t: Ctx, order: &[Slot<u32>], #[shared] turn: &Atomic<u32, Shared>) {
    let mine = t.block_size() - 1 - t.thread_id();
    while turn.load(Acquire, Block) as usize != mine {
        t.spin();
    }
    order[t.block_id() * t.block_size() + mine].set(t.thread_id() as u32);
    turn.store(mine as u32 + 1, Release, Block);
}

/// Each block writes its note, waits for the whole grid, and reads the next block's.
#[kernel]
pub fn grid_meeting(
    t: Ctx,
    arrived: &Atomic<u32, Global>,
    notes: &[Slot<u32>],
    read: &[Slot<u32>],
) {
    if t.thread_id() == 0 {
        notes[t.block_id()].set(t.block_id() as u32 + 1);
        meet(t, arrived, t.block_count(), Device);
    }
    t.barrier();
    read[t.global_id()].set(notes[(t.block_id() + 1) % t.block_count()].get());
}

/// The same within each cluster of a one-dimensional grid, at `Cluster` scope.
#[kernel]
pub fn cluster_meeting(
    t: Ctx,
    arrived: &[Atomic<u32, Global>],
    notes: &[Slot<u32>],
    read: &[Slot<u32>],
) {
    let (cluster, size) = (t.cluster_idx().x as usize, t.cluster_dim().count());
    notes[t.block_id()].set(t.block_id() as u32);
    meet(t, &arrived[cluster], size, Cluster);
    read[t.block_id()].set(notes[cluster * size + (t.block_id() + 1) % size].get());
}

/// Each rank writes its note, waits for all the ranks, and adds up every note.
#[kernel]
pub fn all_reduce(
    t: Ctx,
    rank: usize,
    arrived: &Atomic<u32, Global>,
    notes: Peers<'_, Slot<u32>>,
    total: &[Slot<u32>],
) {
    let id = t.global_id();
    notes[rank][id].set((rank * 100 + id) as u32);
    t.barrier();
    if t.thread_id() == 0 {
        meet(t, arrived, notes.len() * t.block_count(), System);
    }
    t.barrier();
    total[id].set((0..notes.len()).map(|peer| notes[peer][id].get()).sum());
}

/// Spins for a microsecond by the clock, and writes how long that took.
#[kernel]
pub fn pause(t: Ctx, waited: &Slot<u64>) {
    let start = t.clock_ns();
    while t.clock_ns() - start < 1000 {
        t.spin();
    }
    waited.set(t.clock_ns() - start);
}

/// A note goes from the grid's last thread down to its first. Each waits for its turn, and adds
/// its number.
#[kernel(instances(u8, u32, u64, f32))]
pub fn relay<T: Number>(t: Ctx, turns: &[Atomic<T, Global>], note: &Slot<u32>) {
    let id = t.global_id();
    if id + 1 < t.thread_count() {
        assert!(turns[id].wait(t, T::zero(), Acquire, Device) == T::one());
    }
    note.update(|note| note.wrapping_mul(3).wrapping_add(id as u32));
    if id > 0 {
        turns[id - 1].store(T::one(), Release, Device);
        turns[id - 1].notify_one();
    }
}

/// Waits too weakly to read the note that thread 1 leaves.
#[kernel]
pub fn wait_relaxed(t: Ctx, flag: &Atomic<u32, Global>, note: &Slot<u32>) {
    if t.global_id() == 0 {
        flag.wait(t, 0, Relaxed, Device);
    }
    note.update(|note| note + 1);
    flag.store(1, Release, Device);
    flag.notify_all();
}

/// Waits for a store that never comes.
#[kernel]
pub fn wait_for_ever(t: Ctx, flag: &Atomic<u32, Global>) {
    flag.wait(t, 0, Acquire, Device);
}
