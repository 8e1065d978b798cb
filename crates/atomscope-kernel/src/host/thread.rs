//! A thread on the host: the same calls as on the device, answered by its block.

use std::sync::LazyLock;
use std::time::Instant;

use super::block::{Runner, Wait, WarpOperation};
use crate::Dim3;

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
    pub(super) fn new(
        runner: Runner<'k>,
        id: usize,
        block_size: usize,
        block_id: usize,
        block_count: usize,
    ) -> Self {
        Self { runner, id, block_size, block_id, block_count }
    }

    #[inline]
    pub(crate) fn thread_idx(self) -> Dim3 {
        self.block_dim().index_at(self.id)
    }

    #[inline]
    pub(crate) fn block_idx(self) -> Dim3 {
        self.runner.block.index
    }

    #[inline]
    pub(crate) fn block_dim(self) -> Dim3 {
        self.runner.block.job.grid.threads()
    }

    #[inline]
    pub(crate) fn cluster_dim(self) -> Dim3 {
        self.runner.block.job.grid.cluster_or_block()
    }

    #[inline]
    pub(crate) fn grid_dim(self) -> Dim3 {
        self.runner.block.job.grid.blocks()
    }

    #[inline(always)]
    pub(crate) fn thread_id(self) -> usize {
        self.id
    }

    #[inline(always)]
    pub(crate) fn block_id(self) -> usize {
        self.block_id
    }

    #[inline(always)]
    pub(crate) fn block_size(self) -> usize {
        self.block_size
    }

    #[inline(always)]
    pub(crate) fn block_count(self) -> usize {
        self.block_count
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        self.id as u32 % 32
    }

    #[inline]
    pub(crate) fn barrier(self) {
        self.runner.suspend(self.id, Wait::Barrier);
    }

    #[inline]
    pub(crate) fn spin(self) {
        self.runner.suspend(self.id, Wait::Spin);
    }

    pub(crate) fn clock_ns(self) -> u64 {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        EPOCH.elapsed().as_nanos() as u64
    }

    #[inline]
    pub(crate) fn active_mask(self) -> u32 {
        1 << self.lane()
    }

    #[inline]
    pub(crate) fn sync_warp(self, mask: u32) {
        self.meet(WarpOperation::Sync, mask, 0, 0, 0);
    }

    #[inline]
    pub(crate) fn shuffle(self, mask: u32, value: u32, source: u32) -> u32 {
        self.meet(WarpOperation::Shuffle, mask, value, source, value)
    }

    #[inline]
    pub(crate) fn ballot(self, mask: u32, vote: bool) -> u32 {
        self.meet(WarpOperation::Vote, mask, vote.into(), 0, if vote { mask } else { 0 })
    }

    #[inline]
    pub(crate) fn match_any(self, mask: u32, value: u32) -> u32 {
        self.meet(WarpOperation::Match, mask, value, 0, mask)
    }

    /// A lane that has no one to meet gets `alone`, without leaving its fiber.
    #[inline]
    fn meet(self, operation: WarpOperation, mask: u32, value: u32, source: u32, alone: u32) -> u32 {
        if mask.is_power_of_two() {
            return alone;
        }
        self.runner.suspend(self.id, Wait::Warp { operation, mask, value, source })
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
