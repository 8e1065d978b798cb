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
