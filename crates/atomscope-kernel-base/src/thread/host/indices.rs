//! A thread's place in its launch.

use super::Thread;
use crate::Dim3;

impl Thread<'_> {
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
        self.runner.block.shape.threads
    }

    #[inline]
    pub(crate) fn cluster_dim(self) -> Dim3 {
        self.runner.block.shape.cluster
    }

    #[inline]
    pub(crate) fn grid_dim(self) -> Dim3 {
        self.runner.block.shape.blocks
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
    pub(crate) fn threads_in(self, blocks: usize, threads: usize) -> usize {
        blocks * self.block_size + threads
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        self.id as u32 % 32
    }
}
