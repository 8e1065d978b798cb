//! Waiting for an atomic. A GPU has nothing to wake a thread with, so its threads poll.

use core::arch::asm;

use super::Thread;

impl Thread<'_> {
    #[inline(always)]
    pub(crate) fn nap(self, nanoseconds: u32) {
        // SAFETY: it only waits.
        unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nostack)) };
    }
}

#[inline(always)]
pub(crate) fn wake(_address: usize, _count: usize) {}
