//! A thread on the host: the same calls as on the device, answered by its block.

pub(crate) mod block;
pub(crate) mod cluster;
mod indices;
pub(crate) mod rounds;
pub(crate) mod sleep;
mod warp;

use std::sync::LazyLock;
use std::time::Instant;

use block::{Runner, Wait};

/// The float methods are std's.
pub(crate) mod math {
    pub(crate) use core::primitive::{f32, f64};
}

/// Sixteen bytes, as a vector load reads them.
pub(crate) type Quad = [u32; 4];

/// A CPU's compiler should see all of a loop.
#[inline(always)]
pub(crate) fn opaque_add(a: usize, b: usize) -> usize {
    a.wrapping_add(b)
}

/// What `#[shared(uninit)]` memory holds, so that a kernel that counts on zeroes fails here too.
const UNINITIALISED: u8 = 0xa5;

/// The numbers are copies of the block's, which the compiler can keep in registers across the
/// kernel's atomics.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thread<'k> {
    runner: Runner<'k>,
    id: usize,
    block_size: usize,
    block_id: usize,
    block_count: usize,
}

impl<'k> Thread<'k> {
    #[inline(always)]
    pub(crate) fn new(
        runner: Runner<'k>,
        id: usize,
        block_size: usize,
        block_id: usize,
        block_count: usize,
    ) -> Self {
        Self { runner, id, block_size, block_id, block_count }
    }

    #[inline]
    pub(crate) fn barrier(self) {
        self.runner.suspend(self.id, Wait::Barrier);
    }

    #[inline]
    pub(crate) fn barrier_count(self, vote: bool) -> u32 {
        self.runner.suspend(self.id, Wait::VotingBarrier(vote))
    }

    #[inline]
    pub(crate) fn cluster_barrier(self) {
        self.runner.suspend(self.id, Wait::ClusterBarrier);
    }

    #[inline]
    pub(crate) fn cluster_rank(self) -> usize {
        self.runner.block.rank
    }

    /// The same place in the shared memory of the block of that rank, which the cluster has.
    #[inline]
    pub(crate) fn in_rank(self, own: *const u8, rank: usize) -> *const u8 {
        let offset = own.addr() - self.shared_memory().addr();
        self.runner.block.cluster.shared_memory(rank).wrapping_add(offset)
    }

    #[inline]
    pub(crate) fn mark_grid_barrier(self) {}

    #[inline]
    pub(crate) fn spin(self) {
        self.runner.suspend(self.id, Wait::Spin);
    }

    pub(crate) fn clock_ns(self) -> u64 {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        EPOCH.elapsed().as_nanos() as u64
    }

    #[inline(always)]
    pub(crate) fn shared_memory(self) -> *mut u8 {
        self.runner.block.shared_memory()
    }

    /// A block's memory starts zeroed, and its thread 0 gets here before any other thread starts.
    ///
    /// # Safety
    ///
    /// The bytes are in this block's shared memory, and this thread has not yet used them.
    #[inline(always)]
    pub(crate) unsafe fn prepare_shared(self, first: *mut u8, bytes: usize, zeroed: bool) {
        if !zeroed && self.id == 0 {
            // SAFETY: the caller's promise.
            unsafe { first.write_bytes(UNINITIALISED, bytes) };
        }
    }

    #[inline(always)]
    pub(crate) fn publish_zeroes(self) {}
}
