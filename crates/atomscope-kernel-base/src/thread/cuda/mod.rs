//! A thread on an NVIDIA GPU: special registers and inline PTX.
//!
//! rustc does not know that these instructions are convergent, and may copy one into both arms of
//! a branch. So only forms that tolerate copies appear here: `barrier.sync`, never `bar.sync`, and
//! warp instructions with an explicit mask, which meet by mask and not by address.

#[cfg_attr(not(target_feature = "sm_90"), path = "../unclustered.rs")]
mod cluster;
mod entry;
#[path = "../gpu.rs"]
mod gpu;
mod indices;
pub(crate) mod math;
mod shared;
pub(crate) mod sleep;
mod warp;

use core::arch::asm;

pub(crate) use gpu::{Quad, Thread};

/// A panic ends the launch. Reading the message would link the formatting code into every kernel
/// and make each bounds check pass its operands, so only the host shows it.
#[cfg(feature = "panic-handler")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: a trap is always allowed.
    unsafe { core::arch::nvptx::trap() }
}

/// A wrapping add that the compiler cannot see through.
#[inline(always)]
pub(crate) fn opaque_add(a: usize, b: usize) -> usize {
    let sum;
    // SAFETY: it only computes a register.
    unsafe {
        asm!("add.s64 {}, {}, {};", out(reg64) sum, in(reg64) a, in(reg64) b,
            options(pure, nomem, nostack));
    }
    sum
}

impl Thread<'_> {
    #[inline(always)]
    pub(crate) fn barrier(self) {
        // SAFETY: it only waits. The compiler moves no memory access across it.
        unsafe { asm!("barrier.sync 0;", options(nostack)) };
    }

    #[inline(always)]
    pub(crate) fn barrier_count(self, vote: bool) -> u32 {
        let count;
        // SAFETY: as for `barrier`.
        unsafe {
            asm!(
                "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; barrier.red.popc.u32 {0}, 0, p; }}",
                out(reg32) count,
                in(reg32) u32::from(vote),
                options(nostack),
            );
        }
        count
    }

    #[inline(always)]
    pub(crate) fn mark_grid_barrier(self) {
        // SAFETY: it only declares a register, in a scope of its own.
        unsafe { asm!("{{ .reg .pred atomscope_grid_barrier; }}", options(nomem, nostack)) };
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
