//! Lays a kernel's `#[shared]` parameters out in its block's shared memory.

use atomscope::space::Shared;

use super::ctx::Ctx;
use super::slot::Writable;

/// Each parameter starts at a multiple of this, so no two share the word under a small atomic.
const ALIGN: usize = 16;

/// The bytes that `len` cells take, which the host checks against the limit before any launch.
#[cfg(not(atomscope_device))]
pub(crate) fn bytes_for<W: Writable<Shared>>(len: usize) -> usize {
    let bytes = len.saturating_mul(size_of::<W>());
    bytes.checked_next_multiple_of(ALIGN).unwrap_or(usize::MAX)
}

/// Hands out consecutive parts of a block's shared memory at the start of a kernel.
#[derive(Debug)]
pub struct SharedMemory<'k> {
    ctx: Ctx<'k>,
    offset: usize,
    zeroed: bool,
}

impl<'k> SharedMemory<'k> {
    /// Starts at the first byte.
    #[inline(always)]
    pub fn new(ctx: Ctx<'k>) -> Self {
        Self { ctx, offset: 0, zeroed: false }
    }

    /// The next `len` cells.
    ///
    /// # Safety
    ///
    /// The launch reserved these parts in this order, every thread of the block asks for the
    /// same ones, and `finish` is called before any is used.
    #[inline(always)]
    pub unsafe fn slice<W: Writable<Shared>>(&mut self, len: usize, zeroed: bool) -> &'k [W] {
        const { assert!(align_of::<W>() <= ALIGN, "shared memory is aligned to 16 bytes at most") };
        let bytes = (len * size_of::<W>() + (ALIGN - 1)) & !(ALIGN - 1);
        let first = self.ctx.thread.shared_memory().wrapping_add(self.offset);
        self.offset += bytes;
        self.zeroed |= zeroed;
        // SAFETY: the part is reserved, aligned and not yet in use, and any bytes are a valid `W`.
        unsafe {
            self.ctx.thread.prepare_shared(first, bytes, zeroed);
            &*core::ptr::slice_from_raw_parts(first.cast(), len)
        }
    }

    /// The next cell.
    ///
    /// # Safety
    ///
    /// As for `slice`.
    #[inline(always)]
    pub unsafe fn one<W: Writable<Shared>>(&mut self, zeroed: bool) -> &'k W {
        // SAFETY: the caller's promise.
        unsafe { &self.slice(1, zeroed)[0] }
    }

    /// As `finish`, and also waits until every block of the cluster has got this far.
    #[inline(always)]
    pub fn finish_in_cluster(self) {
        self.ctx.cluster_barrier();
    }

    /// Waits until the zeroes are visible to the whole block.
    #[inline(always)]
    pub fn finish(self) {
        if self.zeroed {
            self.ctx.thread.publish_zeroes();
        }
    }
}
