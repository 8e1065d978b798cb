//! A block's shared memory.

use core::arch::{asm, global_asm};

use atomscope::Atomic;
use atomscope::order::Relaxed;
use atomscope::space::Shared;

use super::Thread;

// Declared once for the module: a declaration inside `asm!` would be copied with it.
global_asm!(".extern .shared .align 16 .b8 atomscope_shared[];");

impl Thread<'_> {
    /// The window's base is taken apart from the offset, and by the same instruction as in
    /// `atomscope`, which subtracts it again: so the optimiser can cancel the two.
    #[inline(always)]
    pub(crate) fn shared_memory(self) -> *mut u8 {
        let (window, offset): (*mut u8, usize);
        // SAFETY: these only take addresses.
        unsafe {
            asm!("cvta.shared.u64 {}, 0;", out(reg64) window, options(pure, nomem, nostack));
            asm!("mov.u64 {}, atomscope_shared;", out(reg64) offset, options(pure, nomem, nostack));
        }
        window.wrapping_add(offset)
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
