//! Barriers and the mutex. What they guard is in plain slots, so that the checker sees any gap.

use core::time::Duration;

use atomscope_kernel::prelude::*;
use atomscope_patterns::{GridBarrier, Latch, Mutex, PeerBarrier, Scratch, Semaphore};

/// What one rank of [`exchange`] does.
#[derive(Clone, Copy, Debug, Param)]
pub struct Plan {
    /// This rank.
    pub rank: usize,
    /// The first round.
    pub first: u32,
    /// Whether every block posts, or only block 0.
    pub all_post: bool,
    /// Whether the barrier is the one for the whole grid.
    pub whole_grid: bool,
    /// Whether the waits are bounded, by a time that never comes.
    pub bounded: bool,
    /// Whether the last block stays away until the signals show the third round.
    pub lags: bool,
}

/// The number of rounds in one launch.
pub const ROUNDS: usize = 3;

/// What a thread posts in a round.
pub fn note(rank: usize, round: usize, thread: usize) -> u32 {
    (rank * 100_000 + round * 10_000 + thread + 1) as u32
}

/// In each round, threads post notes, wait, and add up the notes of one thread of every rank.
#[kernel]
pub fn exchange(
    t: Ctx,
    plan: Plan,
    signals: Peers<'_, Atomic<u32, Global>>,
    grid: &GridBarrier,
    notes: Peers<'_, Slot<u32>>,
    sums: &[Slot<u32>],
    #[shared(uninit)] scratch: &Scratch,
) {
    let mut barrier = PeerBarrier::new(t, plan.rank, signals.len(), |peer| &signals[peer]);
    if plan.whole_grid {
        barrier = barrier.whole_grid(grid);
    }
    if plan.lags && t.block_id() + 1 == t.block_count() {
        let third = plan.first.wrapping_add(2);
        let slot = &signals[plan.rank][third as usize % 2 * signals.len() + plan.rank];
        while slot.load(Relaxed, System) != third {
            t.spin();
        }
    }
    let posters = if plan.all_post { t.thread_count() } else { t.block_size() };
    for round in 0..ROUNDS {
        if t.global_id() < posters {
            notes[plan.rank][round * posters + t.global_id()].set(note(
                plan.rank,
                round,
                t.global_id(),
            ));
        }
        let number = plan.first.wrapping_add(round as u32);
        if plan.bounded {
            barrier.wait_within(number, Duration::MAX, scratch).expect("every rank comes");
        } else {
            barrier.wait(number);
        }
        let read = round * posters + posters - 1 - t.global_id() % posters;
        let sum = (0..notes.len()).map(|peer| notes[peer][read].get()).sum();
        sums[round * t.thread_count() + t.global_id()].set(sum);
    }
}

/// Unless it is absent, a rank waits for so long. Each thread notes the missing rank plus one.
#[kernel]
pub fn roll_call(
    t: Ctx,
    rank: usize,
    is_absent: bool,
    micros: u64,
    signals: Peers<'_, Atomic<u32, Global>>,
    missing: &[Slot<usize>],
    #[shared(uninit)] scratch: &Scratch,
) {
    if !is_absent {
        let barrier = PeerBarrier::new(t, rank, signals.len(), |peer| &signals[peer]);
        let outcome = barrier.wait_within(1, Duration::from_micros(micros), scratch);
        missing[t.global_id()].set(outcome.err().map_or(0, |missing| missing.rank + 1));
    }
}

/// In each round every thread takes its value from the one a block and a thread further on.
#[kernel]
pub fn rotate(t: Ctx, values: &[Slot<u32>], barrier: &GridBarrier) {
    for _ in 0..ROUNDS {
        let next = values[(t.global_id() + t.block_size() + 1) % values.len()].get();
        barrier.wait(t);
        values[t.global_id()].set(next);
        barrier.wait(t);
    }
}

/// Each thread takes a ticket from one of the counters, and adds its id beside it.
#[kernel]
pub fn take_tickets(t: Ctx, counters: &[Mutex<[u64; 2]>], tickets: &[Slot<u64>]) {
    let mut counter = counters[t.global_id() % counters.len()].lock(t);
    tickets[t.global_id()].set(counter[0]);
    *counter = [counter[0] + 1, counter[1] + t.global_id() as u64];
}

/// Each block counts its threads under a lock of `Block` scope.
#[kernel]
pub fn count_threads(t: Ctx, counts: &[Slot<u8>], #[shared] count: &Mutex<u8, Shared>) {
    // SAFETY: only this block can reach its shared memory.
    let count = unsafe { count.with_scope(Block) };
    *count.lock(t) += 1;
    t.barrier();
    if t.thread_id() == 0 {
        counts[t.block_id()].set(*count.try_lock().expect("all have released it"));
    }
}

/// [`take_tickets`] of one counter, with the critical section in a closure.
#[kernel]
pub fn take_tickets_within(t: Ctx, counter: &Mutex<[u64; 2]>, tickets: &[Slot<u64>]) {
    let ticket = counter.with(t, |counter| {
        *counter = [counter[0] + 1, counter[1] + t.global_id() as u64];
        counter[0] - 1
    });
    tickets[t.global_id()].set(ticket);
}

/// Each thread posts a note, waits for all the others, and adds up its own and the next one's.
#[kernel]
pub fn meet_at_latch(t: Ctx, latch: &Latch<Global>, notes: &[Slot<usize>], sums: &[Slot<usize>]) {
    let id = t.global_id();
    notes[id].set(id + 1);
    latch.count_down(2, Device);
    latch.wait(t, Device);
    sums[id].set(notes[id].get() + notes[(id + 1) % notes.len()].get());
}

/// Thread 0 of each block sets a latch in shared memory, which the block then opens.
#[kernel]
pub fn open_own_latch(t: Ctx, open: &[Slot<u8>], #[shared(uninit)] latch: &Latch<Shared>) {
    if t.thread_id() == 0 {
        latch.reset(t.block_size() as u32);
    }
    t.barrier();
    assert!(!latch.is_open(Block));
    latch.count_down(1, Block);
    t.barrier();
    open[t.global_id()].set(latch.is_open(Block).into());
}

/// Each thread takes a permit. With one desk it counts its visit, and with more its company.
#[kernel]
pub fn share_desks(
    t: Ctx,
    permits: &Semaphore<Global>,
    inside: &Atomic<u32, Global>,
    desks: u32,
    visits: &Slot<u32>,
) {
    permits.acquire(t, Device);
    if desks == 1 {
        visits.update(|visits| visits + 1);
    } else {
        assert!(inside.fetch_inc(Relaxed, Device) < desks);
        t.spin();
        inside.dec(Relaxed, Device);
    }
    permits.release(1, Device);
}
