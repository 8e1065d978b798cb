//! On a GPU that has no clusters, each block is one. Its back end includes this file.

use super::Thread;

impl Thread<'_> {
    #[inline(always)]
    pub(crate) fn cluster_barrier(self) {
        self.barrier();
    }

    #[inline(always)]
    pub(crate) fn cluster_rank(self) -> usize {
        0
    }

    #[inline(always)]
    pub(crate) fn in_rank(self, own: *const u8, _rank: usize) -> *const u8 {
        own
    }
}
