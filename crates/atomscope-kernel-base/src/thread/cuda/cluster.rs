//! Clusters, which came with sm_90.

use core::arch::asm;

use super::Thread;

impl Thread<'_> {
    /// The arrival releases and the wait acquires. Neither is `.aligned`, so copies are harmless.
    #[inline(always)]
    pub(crate) fn cluster_barrier(self) {
        // SAFETY: it only waits. The compiler moves no memory access across it.
        unsafe { asm!("barrier.cluster.arrive;", "barrier.cluster.wait;", options(nostack)) };
    }

    #[inline(always)]
    pub(crate) fn cluster_rank(self) -> usize {
        let rank: u32;
        // SAFETY: reading a special register has no effect.
        unsafe {
            asm!("mov.u32 {}, %cluster_ctarank;", out(reg32) rank, options(pure, nomem, nostack));
        }
        rank as usize
    }

    /// The same place in the shared memory of the block of that rank, which the cluster has.
    #[inline(always)]
    pub(crate) fn in_rank(self, own: *const u8, rank: usize) -> *const u8 {
        let own = own.expose_provenance();
        let theirs: usize;
        // SAFETY: it only computes an address.
        unsafe {
            asm!("mapa.u64 {}, {}, {};", out(reg64) theirs, in(reg64) own, in(reg32) rank as u32,
                options(pure, nomem, nostack));
        }
        core::ptr::with_exposed_provenance(theirs)
    }
}
