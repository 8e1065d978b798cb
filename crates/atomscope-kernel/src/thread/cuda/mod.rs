//! A thread on an NVIDIA GPU: special registers and inline PTX.
//!
//! rustc does not know that these instructions are convergent, and may copy one into both arms of
//! a branch. So only forms that tolerate copies appear here: `barrier.sync`, never `bar.sync`, and
//! warp instructions with an explicit mask, which meet by mask and not by address.

mod entry;
mod indices;
pub(crate) mod math;
mod shared;
mod warp;

use core::arch::asm;
use core::marker::PhantomData;

/// A panic ends the launch. Reading the message would link the formatting code into every kernel
/// and make each bounds check pass its operands, so only the host shows it.
#[cfg(feature = "panic-handler")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: a trap is always allowed.
    unsafe { core::arch::nvptx::trap() }
}

/// Neither `Send` nor `Sync`, as on the host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thread<'k>(PhantomData<(&'k (), *const ())>);

impl Thread<'_> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    pub(crate) fn barrier(self) {
        // SAFETY: it only waits. The compiler moves no memory access across it.
        unsafe { asm!("barrier.sync 0;", options(nostack)) };
    }

    #[inline(always)]
    pub(crate) fn spin(self) {
        // SAFETY: it only waits.
        unsafe { asm!("nanosleep.u32 20;", options(nostack)) };
    }

    #[inline(always)]
    pub(crate) fn clock_ns(self) -> u64 {
        let time;
        // SAFETY: reading a special register has no effect.
        unsafe { asm!("mov.u64 {}, %globaltimer;", out(reg64) time, options(nostack)) };
        time
    }
}
