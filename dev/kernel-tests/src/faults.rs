//! Kernels that are wrong.

use atomscope_kernel::prelude::*;

/// Each thread indexes with its own number.
#[kernel]
pub fn index_by_thread(t: Ctx, out: &[Slot<u32>]) {
    out[t.global_id()].set(1);
}

/// One thread panics after a barrier, while the others spin for it or wait at the next.
#[kernel]
pub fn abandon(t: Ctx, culprit: usize, never: &Atomic<u32, Global>) {
    t.barrier();
    assert!(t.global_id() != culprit, "thread {culprit} gives up");
    while t.thread_id().is_multiple_of(2) && never.load(Relaxed, Device) == 0 {
        t.spin();
    }
    t.barrier();
}

/// Only some threads reach the barrier.
#[kernel]
pub fn partial_barrier(t: Ctx) {
    if t.thread_id() < 5 {
        t.barrier();
    }
}

/// Thread 3 spins for a store that comes only after the barrier, which it never reaches.
#[kernel]
pub fn spin_before_barrier(t: Ctx, flag: &Atomic<u32, Global>) {
    while t.thread_id() == 3 && flag.load(Acquire, Device) == 0 {
        t.spin();
    }
    t.barrier();
    flag.store(1, Release, Device);
}

/// Some lanes wait at a barrier for lanes that wait at a vote for them.
#[kernel]
pub fn crossed_waits(t: Ctx, out: &[Slot<u32>]) {
    if t.thread_id() < 5 {
        t.barrier();
    } else {
        out[t.thread_id()].set(t.warp().ballot(true));
    }
}

/// Shuffles from a lane that has returned.
#[kernel]
pub fn shuffle_from_returned(t: Ctx, out: &[Slot<u32>]) {
    if t.thread_id() < 5 {
        out[t.thread_id()].set(t.warp().shuffle(1, 9));
    }
}

/// Gives a mask that leaves out some of the lanes that give it.
#[kernel]
pub fn outside_mask(t: Ctx) {
    t.warp().subset(0b0111).sync();
}

/// Counts at a scope that does not cover the other blocks.
#[kernel]
pub fn narrow_scope(_: Ctx, count: &Atomic<u32, Global>) {
    count.add(1, Relaxed, Block);
}

/// Every thread updates one slot.
#[kernel]
pub fn shared_slot(_: Ctx, count: &Slot<u32>) {
    count.update(|count| count + 1);
}

/// Copies out shared memory that nothing has written.
#[kernel]
pub fn read_uninit(_: Ctx, out: &Slot<u32>, #[shared(uninit)] unwritten: &Slot<u32, Shared>) {
    out.set(unwritten.get());
}

/// Records which thread came first, which depends on the schedule.
#[kernel]
pub fn first_come(t: Ctx, winner: &Atomic<u32, Global>) {
    let _ = winner.compare_exchange(0, t.global_id() as u32 + 1, Relaxed, Relaxed, Device);
}

/// Twice as wide on the device.
#[cfg(not(atomscope_device))]
pub type Real = f32;
/// Half as wide on the host.
#[cfg(atomscope_device)]
pub type Real = f64;

/// On a device, this would write past the end of the host's buffer.
#[kernel]
pub fn two_layouts(t: Ctx, out: &[Slot<Real>]) {
    t.stride(out.len()).for_each(|i| out[i].set(1.0));
}

/// On a device, this would use more shared memory than the host reserved.
#[kernel]
pub fn two_shared_layouts(_: Ctx, #[shared] cells: &[Slot<Real, Shared>; 64]) {
    cells[63].set(1.0);
}

/// Two buffers in one parameter.
#[derive(Debug, Param)]
pub struct Sides<'a> {
    /// The first.
    pub left: &'a [Slot<u32>],
    /// The second.
    pub right: &'a [Slot<[u32; 3]>],
}

/// Each thread has its own on the left, and all write one on the right.
#[kernel]
pub fn race_on_a_field(t: Ctx, sides: Sides<'_>) {
    sides.left[t.global_id()].set(1);
    sides.right[2].set([t.global_id() as u32; 3]);
}

/// All write one element of the last shared parameter, or with `on_tile` of the second.
#[kernel]
pub fn race_in_shared(
    t: Ctx,
    on_tile: bool,
    #[shared] _count: &Atomic<u8, Shared>,
    #[shared] tile: &[Slot<u64, Shared>; 9],
    #[shared] rest: &[Slot<u16, Shared>],
) {
    match on_tile {
        true => tile[7].set(t.thread_id() as u64),
        false => rest[3].set(t.thread_id() as u16),
    }
}

/// Indexes a slice with a narrow number, an array, and a slice with a range.
#[kernel]
pub fn index_three_ways(_: Ctx, [key, at, end]: [u32; 3], table: &[[u32; 4]], out: &Slot<u32>) {
    out.set(table[key as usize][at as usize] + table[1..end as usize].len() as u32);
}
