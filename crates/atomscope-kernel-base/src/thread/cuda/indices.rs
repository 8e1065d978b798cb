//! A thread's place in its launch, from the special registers.

use core::arch::{asm, nvptx};

use super::Thread;
use crate::Dim3;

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

impl Thread<'_> {
    dimensions! {
        any_thread_idx: _thread_idx_x _thread_idx_y _thread_idx_z;
        block_idx: _block_idx_x _block_idx_y _block_idx_z;
        any_block_dim: _block_dim_x _block_dim_y _block_dim_z;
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

    /// `blocks * block_size + threads`, where `blocks` is no more than the grid has.
    #[inline(always)]
    pub(crate) fn threads_in(self, blocks: usize, threads: usize) -> usize {
        if self.block.get().is_none() {
            return blocks * self.block_size() + threads;
        }
        let total;
        // One instruction, where the compiler would make shifts of two words, and then copies of
        // them for each slice that the result indexes.
        // SAFETY: it only computes a register.
        unsafe {
            asm!("mad.wide.u32 {}, {}, {}, {};", out(reg64) total, in(reg32) blocks as u32,
                in(reg32) self.block_size() as u32, in(reg64) threads, options(pure, nomem, nostack));
        }
        total
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        // With a fixed size, the thread's number is cheaper than another special register.
        (if self.block.get().is_some() { self.thread_id() as u32 } else { register!("laneid") })
            & 31
    }
}
