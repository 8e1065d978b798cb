//! Whose turn it is at each cell of a queue, and who gets a turn at all.
//!
//! Pushes draw consecutive tickets, and so do pops. A ticket names a cell and a lap, and a cell's
//! stamp counts the pushes and pops that have finished there. A ticket is drawn only once the
//! operation that it must follow has drawn its own, so every wait is for a thread that is running.

use atomscope_kernel::prelude::*;

use crate::sync::{retry, stand_back};

/// One end of the queue, as its place in the order of a cell's two visits on each lap.
pub(super) type End = usize;
pub(super) const PUSH: End = 0;
pub(super) const POP: End = 1;

/// Each end has a cache line of counters.
pub(super) const LINE: usize = 16;
/// How many tickets the end has given out.
pub(super) const TICKETS: usize = 0;
/// How many more it may give out. Only a GPU keeps this.
pub(super) const PERMITS: usize = 1;

#[derive(Clone, Copy, Debug, Param)]
pub struct Ring<'a> {
    pub(super) counters: &'a [[Atomic<i64, Global>; LINE]; 2],
    /// One for each cell. They are a power of two, and at least the capacity.
    pub(super) stamps: &'a [Atomic<u32, Global>],
    pub(super) capacity: usize,
}

impl Ring<'_> {
    /// Calls `visit` with the index of the next cell at this end, unless the queue is full or empty.
    ///
    /// The host draws tickets in its own way, and all who use one queue must agree on that.
    #[inline(always)]
    pub(super) fn take_turn<R>(
        &self,
        as_host: bool,
        end: End,
        visit: impl Fn(usize) -> R,
    ) -> Option<R> {
        let ticket = if as_host { self.swap_ticket(end) } else { self.add_ticket(end) }?;
        let (cell, turn) = self.place(ticket, end);
        let stamp = &self.stamps[cell];
        let result = retry(
            stand_back(),
            #[inline(always)]
            || {
                (stamp.load(Acquire, Device) == turn).then(|| {
                    let result = visit(cell);
                    stamp.store(turn.wrapping_add(1), Release, Device);
                    result
                })
            },
        );
        if !as_host {
            self.counters[1 - end][PERMITS].inc(Relaxed, Device);
        }
        Some(result)
    }

    /// A ticket's cell, and the stamp that it waits for.
    #[inline(always)]
    fn place(&self, ticket: i64, end: End) -> (usize, u32) {
        let cells = self.stamps.len();
        let lap = ticket >> (cells.trailing_zeros() % 64);
        (ticket as usize & cells.wrapping_sub(1), (lap as u32) << 1 | end as u32)
    }

    /// Among thousands of threads nearly every compare-and-swap would fail, and an add never does.
    #[inline(always)]
    fn add_ticket(&self, end: End) -> Option<i64> {
        let ours = &self.counters[end];
        let mut permits = ours[PERMITS].load(Relaxed, Device);
        while permits > 0 {
            if ours[PERMITS].fetch_dec(Relaxed, Device) > 0 {
                return Some(ours[TICKETS].fetch_inc(Relaxed, Device));
            }
            // A permit that came meanwhile was hidden from others by our debt, so we must take it.
            permits = ours[PERMITS].fetch_inc(Relaxed, Device) + 1;
        }
        None
    }

    /// Among a few cores this is cheaper: it reads the other end's line only when it may be near.
    #[inline(always)]
    fn swap_ticket(&self, end: End) -> Option<i64> {
        let (ours, theirs) = (&self.counters[end][TICKETS], &self.counters[1 - end][TICKETS]);
        let lead = if end == PUSH { self.capacity as i64 } else { 0 };
        let mut pause = stand_back();
        loop {
            // With a count of theirs from before ours, the queue could seem empty when it never was.
            let ticket = ours.load(Acquire, Device);
            let (cell, turn) = self.place(ticket - lead, 1 - end);
            let has_finished = self.stamps[cell].load(Relaxed, Device) == turn.wrapping_add(1);
            if !has_finished && theirs.load(Relaxed, Device) <= ticket - lead {
                return None;
            }
            if ours.compare_exchange(ticket, ticket + 1, Release, Relaxed, Device).is_ok() {
                return Some(ticket);
            }
            pause();
        }
    }
}
