//! A thread on an AMD GPU: a lane of a wave of 32 or 64, all of which run in lockstep.
//!
//! So a barrier or a warp operation works only where its lanes reach it together. The build keeps
//! the compiler from copying one into the arms of a branch.

#[path = "../unclustered.rs"]
mod cluster;
mod entry;
#[path = "../gpu.rs"]
mod gpu;
pub(crate) mod math;
pub(crate) mod sleep;
mod warp;

use core::arch::amdgpu;

use atomscope::prelude::{Acquire, Atomic, Block, Relaxed, Release, Shared, fence};
use atomscope_amd as shim;
pub use entry::{Argument, Choose, Chunk, chunk};
pub(crate) use gpu::{Quad, Thread};

use crate::Dim3;

/// The build makes each panic a trap where it happens, so this is never called.
#[cfg(feature = "panic-handler")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    core::intrinsics::abort()
}

/// A wrapping add that the compiler cannot see through on gfx942, where one instruction makes an
/// address of an index. On the others it is cheaper to advance a pointer.
#[inline(always)]
pub(crate) fn opaque_add(a: usize, b: usize) -> usize {
    let sum = a.wrapping_add(b);
    if cfg!(atomscope_gfx = "gfx942") { shim::opaque(sum) } else { sum }
}

impl Thread<'_> {
    #[inline(always)]
    fn any_thread_idx(self) -> Dim3 {
        Dim3 { x: amdgpu::workitem_id_x(), y: amdgpu::workitem_id_y(), z: amdgpu::workitem_id_z() }
    }

    #[inline(always)]
    pub(crate) fn block_idx(self) -> Dim3 {
        let (x, y) = (amdgpu::workgroup_id_x(), amdgpu::workgroup_id_y());
        Dim3 { x, y, z: amdgpu::workgroup_id_z() }
    }

    #[inline(always)]
    fn any_block_dim(self) -> Dim3 {
        // SAFETY: these are the three axes.
        unsafe { Dim3 { x: shim::block_size(0), y: shim::block_size(1), z: shim::block_size(2) } }
    }

    #[inline(always)]
    pub(crate) fn grid_dim(self) -> Dim3 {
        // SAFETY: these are the three axes.
        unsafe {
            Dim3 { x: shim::block_count(0), y: shim::block_count(1), z: shim::block_count(2) }
        }
    }

    #[inline(always)]
    pub(crate) fn cluster_dim(self) -> Dim3 {
        Dim3 { x: 1, y: 1, z: 1 }
    }

    /// `blocks * block_size + threads`.
    #[inline(always)]
    pub(crate) fn threads_in(self, blocks: usize, threads: usize) -> usize {
        blocks * self.block_size() + threads
    }

    #[inline(always)]
    pub(crate) fn shared_memory(self) -> *mut u8 {
        shim::dynamic_shared()
    }

    /// `s_barrier` alone orders no memory. It ignores which lanes are on, but the simulator looks.
    #[inline(always)]
    pub(crate) fn barrier(self) {
        fence(Release, Block);
        shim::rejoin();
        amdgpu::s_barrier();
        fence(Acquire, Block);
    }

    /// No instruction does this, so the waves add their votes in a word of shared memory. Every
    /// thread clears it, since any one of them may have left the kernel.
    #[inline(always)]
    pub(crate) fn barrier_count(self, vote: bool) -> u32 {
        // SAFETY: the word is the block's, and is written before it is read.
        let total = unsafe { Atomic::<u32, Shared>::from_ptr(shim::spare_shared_word()) };
        total.store(0, Relaxed, Block);
        self.barrier();
        total.add(vote.into(), Relaxed, Block);
        self.barrier();
        let count = total.load(Relaxed, Block);
        self.barrier();
        count
    }

    #[inline(always)]
    pub(crate) fn mark_grid_barrier(self) {}

    #[inline(always)]
    pub(crate) fn spin(self) {
        amdgpu::s_sleep::<1>();
    }

    /// The counter's rate is 100 MHz on most cards. Where it is lower, this clock runs slow.
    #[inline(always)]
    pub(crate) fn clock_ns(self) -> u64 {
        shim::steady_counter().wrapping_mul(10)
    }
}
