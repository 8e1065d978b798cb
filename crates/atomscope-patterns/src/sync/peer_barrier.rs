//! A barrier for kernels that run at once on several GPUs.

use core::fmt;
use core::time::Duration;

use atomscope::op::Min;
use atomscope_kernel::prelude::*;

use super::grid_barrier::GridBarrier;
use crate::reduce::{Scratch, block_reduce};

/// A barrier across GPUs, with the signal layout of CUDA's all-reduce kernels.
///
/// Each rank owns an array of `2 * world_size` words, which start at zero. Rounds start at 1 and
/// go up by one, also from launch to launch, and may wrap. In round `r`, a rank stores `r` into
/// slot `(r % 2) * world_size + rank` of every rank's array, and each of its blocks waits until all
/// of that half of its own array has reached `r`. Only loads and stores cross between devices, but
/// NVIDIA promises even those to be atomic only where `Devices::has_system_atomics`.
///
/// Every thread of every rank must wait in each round, and all the blocks must be resident, which
/// only a cooperative launch ensures.
///
/// # What it publishes
///
/// After the barrier, every thread of every rank sees what **block 0** of each rank wrote before
/// it, and what that rank's earlier launches wrote. Other blocks may not even have arrived: their
/// writes are not published, and they may still be reading. To wait for those too, use
/// [`whole_grid`](Self::whole_grid).
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::PeerBarrier;
/// # atomscope_kernel::embed_ptx!();
///
/// /// Each rank posts a number, and then reads the next rank's.
/// #[kernel]
/// fn pass(t: Ctx, rank: usize, boxes: Peers<'_, Slot<u32>>, signals: Peers<'_, Atomic<u32, Global>>) {
///     boxes[rank][0].set(10 * rank as u32);
///     PeerBarrier::new(t, rank, signals.len(), |peer| &signals[peer]).wait(1);
///     boxes[rank][1].set(boxes[(rank + 1) % boxes.len()][0].get());
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let ranks = Devices::new(Place::Host, 3)?;
/// let zeros = |len| ranks.iter().map(|rank| rank.zeros(len)).collect::<Result<Vec<_>, _>>();
/// let (mut boxes, mut signals) = (zeros(2)?, zeros(2 * 3)?);
/// let all_boxes: Vec<_> = boxes.iter_mut().map(Buffer::cells).collect();
/// let all_signals: Vec<_> = signals.iter_mut().map(Buffer::cells).collect();
/// ranks.launch((0..3).map(|rank| (Grid::new(1, 1), pass(rank, &all_boxes, &all_signals))))?;
/// assert_eq!(boxes[1].download()?, [10, 20]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy)]
pub struct PeerBarrier<'k, F> {
    t: Ctx<'k>,
    rank: usize,
    world_size: usize,
    signals: F,
    grid: Option<&'k GridBarrier>,
}

impl<'k, F: Fn(usize) -> &'k [Atomic<u32, Global>]> PeerBarrier<'k, F> {
    /// The barrier as `rank` sees it. `signals(peer)` is the array that the rank `peer` owns.
    ///
    /// # Panics
    ///
    /// Unless `rank` is below `world_size`. Waiting panics if an array is too short.
    #[inline(always)]
    #[track_caller]
    pub fn new(t: Ctx<'k>, rank: usize, world_size: usize, signals: F) -> Self {
        assert!(rank < world_size, "the rank must be below the world size");
        Self { t, rank, world_size, signals, grid: None }
    }

    /// The form that publishes the writes of **every block** of each rank.
    ///
    /// A rank's blocks count themselves on `grid`, which is that rank's own, and the last to arrive
    /// stores the signals. The layout is the same, so ranks and rounds may mix the two forms.
    #[inline(always)]
    #[must_use]
    pub fn whole_grid(self, grid: &'k GridBarrier) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// Waits until every rank has reached `round`.
    #[inline(always)]
    pub fn wait(&self, round: u32) {
        self.signal(round);
        self.first_missing(round, || true);
        self.t.barrier();
    }

    /// A [`wait`](Self::wait) that gives up after `timeout`.
    ///
    /// # Errors
    ///
    /// Names the lowest rank that had not arrived. All the threads of a block get the same result,
    /// but other blocks and ranks may have seen that rank arrive in time. So use bounded waits in
    /// every round, and zero the signals and the [`GridBarrier`]s before starting again.
    #[inline(always)]
    pub fn wait_within(
        &self,
        round: u32,
        timeout: Duration,
        scratch: &Scratch,
    ) -> Result<(), MissingRank> {
        self.signal(round);
        let limit = u64::try_from(timeout.as_nanos()).unwrap_or(u64::MAX);
        let start = self.t.clock_ns();
        let missing = self.first_missing(round, || self.t.clock_ns().wrapping_sub(start) < limit);
        match block_reduce(self.t, Min, missing.unwrap_or(usize::MAX), scratch) {
            usize::MAX => Ok(()),
            rank => Err(MissingRank { rank, round }),
        }
    }

    #[inline(always)]
    fn signal(&self, round: u32) {
        let t = self.t;
        t.barrier();
        match self.grid {
            None if t.block_id() == 0 => {
                for peer in t.block_stride(self.world_size) {
                    self.slots(peer, round)[self.rank].store(round, Release, System);
                }
            }
            Some(grid) if t.thread_id() == 0 && grid.arrive(t) => {
                // One fence serves all the stores, which would each cost as much as it does.
                fence(Release, System);
                for peer in 0..self.world_size {
                    self.slots(peer, round)[self.rank].store(round, Relaxed, System);
                }
            }
            _ => {}
        }
    }

    /// Waits for this thread's share of the ranks, for as long as `is_patient` says.
    #[inline(always)]
    fn first_missing(&self, round: u32, is_patient: impl Fn() -> bool) -> Option<usize> {
        let slots = self.slots(self.rank, round);
        for peer in self.t.block_stride(self.world_size) {
            loop {
                // Asked before the load, so that a thread that was held up still looks once more.
                let goes_on = is_patient();
                // At least, not equal: a block that lags may find a later round in the slot.
                if slots[peer].load(Acquire, System).wrapping_sub(round).cast_signed() >= 0 {
                    break;
                }
                if !goes_on {
                    return Some(peer);
                }
                self.t.spin();
            }
        }
        None
    }

    /// The half of `owner`'s array that `round` uses.
    #[inline(always)]
    fn slots(&self, owner: usize, round: u32) -> &'k [Atomic<u32, Global>] {
        let signals = (self.signals)(owner);
        assert!(signals.len() / 2 >= self.world_size, "a signal array needs 2 words for each rank");
        &signals[round as usize % 2 * self.world_size..][..self.world_size]
    }
}

impl<F> fmt::Debug for PeerBarrier<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PeerBarrier")
            .field("rank", &self.rank)
            .field("world_size", &self.world_size)
            .finish_non_exhaustive()
    }
}

/// The rank that [`PeerBarrier::wait_within`] gave up on.
///
/// `Debug` prints the same text as `Display`, so `unwrap` in a kernel reads well.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingRank {
    /// The lowest rank that had not arrived.
    pub rank: usize,
    /// The round that it had not reached.
    pub round: u32,
}

impl fmt::Display for MissingRank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "rank {} did not reach round {} of the barrier in time: check that its kernel was \
             launched, and that all its blocks are resident",
            self.rank, self.round
        )
    }
}

impl fmt::Debug for MissingRank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for MissingRank {}
