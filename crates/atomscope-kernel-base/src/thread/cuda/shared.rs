//! A block's shared memory.

use core::arch::{asm, global_asm};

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
}
