//! A thread on the device: special registers and inline PTX.
//!
//! rustc does not know that these instructions are convergent, and may copy one into both arms of
//! a branch. So only forms that tolerate copies appear here: `barrier.sync`, never `bar.sync`, and
//! warp instructions with an explicit mask, which meet by mask and not by address.

use core::arch::{asm, global_asm, nvptx};
use core::marker::PhantomData;

use atomscope::Atomic;
use atomscope::order::Relaxed;
use atomscope::space::Shared;

use crate::{Ctx, Dim3};

// Declared once for the module: a declaration inside `asm!` would be copied with it.
global_asm!(".extern .shared .align 16 .b8 atomscope_shared[];");

/// A panic ends the launch. Reading the message would link the formatting code into every kernel
/// and make each bounds check pass its operands, so only the host shows it.
#[cfg(feature = "panic-handler")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: a trap is always allowed.
    unsafe { nvptx::trap() }
}

/// The context of the thread that has just entered a kernel.
///
/// # Safety
///
/// `'k` ends before the kernel does.
#[inline(always)]
pub unsafe fn enter<'k>() -> Ctx<'k> {
    Ctx { thread: Thread(PhantomData) }
}

/// Neither `Send` nor `Sync`, as on the host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thread<'k>(PhantomData<(&'k (), *const ())>);

macro_rules! dimensions {
    ($($name:ident: $x:ident $y:ident $z:ident;)*) => {$(
        #[inline(always)]
        pub(crate) fn $name(self) -> Dim3 {
            // SAFETY: reading a special register has no effect.
            unsafe { Dim3 { x: nvptx::$x() as u32, y: nvptx::$y() as u32, z: nvptx::$z() as u32 } }
        }
    )*};
}

/// Reads a 32-bit special register that is constant for the thread.
macro_rules! register {
    ($name:literal) => {{
        let value: u32;
        // SAFETY: reading a special register has no effect.
        unsafe {
            asm!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value, options(pure, nomem, nostack));
        }
        value
    }};
}

/// A warp instruction with one result. It is not `nomem`, which keeps it in its place.
macro_rules! collective {
    ($text:literal, $($operand:expr),*) => {{
        let result: u32;
        // SAFETY: it touches no memory, and `Warp` keeps this lane in the mask.
        unsafe { asm!($text, out(reg32) result, $(in(reg32) $operand,)* options(nostack)) };
        result
    }};
}

impl Thread<'_> {
    dimensions! {
        thread_idx: _thread_idx_x _thread_idx_y _thread_idx_z;
        block_idx: _block_idx_x _block_idx_y _block_idx_z;
        block_dim: _block_dim_x _block_dim_y _block_dim_z;
        grid_dim: _grid_dim_x _grid_dim_y _grid_dim_z;
    }

    #[inline(always)]
    pub(crate) fn cluster_dim(self) -> Dim3 {
        #[cfg(not(target_feature = "sm_90"))]
        return Dim3 { x: 1, y: 1, z: 1 };
        #[cfg(target_feature = "sm_90")]
        Dim3 {
            x: register!("cluster_nctaid.x"),
            y: register!("cluster_nctaid.y"),
            z: register!("cluster_nctaid.z"),
        }
    }

    #[inline(always)]
    pub(crate) fn thread_id(self) -> usize {
        let (size, index) = (self.block_dim(), self.thread_idx());
        ((index.z * size.y + index.y) * size.x + index.x) as usize
    }

    #[inline(always)]
    pub(crate) fn block_id(self) -> usize {
        self.grid_dim().position_of(self.block_idx())
    }

    #[inline(always)]
    pub(crate) fn block_size(self) -> usize {
        let size = self.block_dim();
        (size.x * size.y * size.z) as usize
    }

    #[inline(always)]
    pub(crate) fn block_count(self) -> usize {
        let size = self.grid_dim();
        (size.y * size.z) as usize * size.x as usize
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        register!("laneid") & 31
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

    #[inline(always)]
    pub(crate) fn active_mask(self) -> u32 {
        collective!("activemask.b32 {};",)
    }

    #[inline(always)]
    pub(crate) fn sync_warp(self, mask: u32) {
        // SAFETY: it only waits, and `Warp` keeps this lane in the mask.
        unsafe { asm!("bar.warp.sync {};", in(reg32) mask, options(nostack)) };
    }

    #[inline(always)]
    pub(crate) fn shuffle(self, mask: u32, value: u32, source: u32) -> u32 {
        collective!("shfl.sync.idx.b32 {}, {}, {}, 31, {};", value, source, mask)
    }

    #[inline(always)]
    pub(crate) fn ballot(self, mask: u32, vote: bool) -> u32 {
        collective!(
            "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, {2}; }}",
            u32::from(vote),
            mask
        )
    }

    #[inline(always)]
    pub(crate) fn match_any(self, mask: u32, value: u32) -> u32 {
        collective!("match.any.sync.b32 {}, {}, {};", value, mask)
    }

    /// The window's base is taken apart from the offset, and by the same instruction as in
    /// `atomscope`, which subtracts it again: so the optimiser can cancel the two.
    #[inline(always)]
    pub(crate) fn shared_memory(self) -> *mut u8 {
        let (window, offset): (usize, usize);
        // SAFETY: these only take addresses.
        unsafe {
            asm!("cvta.shared.u64 {}, 0;", out(reg64) window, options(pure, nomem, nostack));
            asm!("mov.u64 {}, atomscope_shared;", out(reg64) offset, options(pure, nomem, nostack));
        }
        core::ptr::with_exposed_provenance_mut(window.wrapping_add(offset))
    }

    /// Does this thread's share of zeroing, if that is asked for.
    ///
    /// # Safety
    ///
    /// The bytes are whole words of shared memory that nothing uses before `publish_zeroes`.
    #[inline(always)]
    pub(crate) unsafe fn prepare_shared(self, first: *mut u8, bytes: usize, zeroed: bool) {
        let mut offset = self.thread_id() as u32 * 4;
        while zeroed && offset < bytes as u32 {
            // SAFETY: the caller's promise; each word has one writer.
            let word =
                unsafe { Atomic::<u32, Shared>::from_ptr(first.add(offset as usize).cast()) };
            word.store(0, Relaxed, atomscope::scope::Thread);
            offset += self.block_size() as u32 * 4;
        }
    }

    #[inline(always)]
    pub(crate) fn publish_zeroes(self) {
        self.barrier();
    }
}
