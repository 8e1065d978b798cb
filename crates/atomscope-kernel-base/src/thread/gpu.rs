//! What a thread is on every GPU, given the few things that its vendor's folder supplies.

use core::marker::PhantomData;

use atomscope::Atomic;
use atomscope::order::Relaxed;
use atomscope::space::Shared;

use crate::Dim3;
use crate::param::block::FixedBlock;

/// Neither `Send` nor `Sync`, as on the host.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thread<'k> {
    /// A constant wherever the kernel's code is inlined.
    pub(super) block: FixedBlock,
    launch: PhantomData<(&'k (), *const ())>,
}

/// Sixteen bytes that the compiler loads with one instruction. It would split an array or a `u128`.
#[derive(Clone, Copy)]
#[repr(simd)]
pub(crate) struct Quad([u32; 4]);

impl Thread<'_> {
    /// # Safety
    ///
    /// If `block` fixes a size, the launch has it.
    #[inline(always)]
    pub(crate) unsafe fn new(block: FixedBlock) -> Self {
        Self { block, launch: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn thread_idx(self) -> Dim3 {
        let Some(size) = self.block.get() else { return self.any_thread_idx() };
        self.any_thread_idx().zip(size, |index, size| {
            // SAFETY: the launch has the fixed size.
            unsafe { core::hint::assert_unchecked(index < size) };
            if size == 1 { 0 } else { index }
        })
    }

    #[inline(always)]
    pub(crate) fn block_dim(self) -> Dim3 {
        self.block.get().unwrap_or(self.any_block_dim())
    }

    #[inline(always)]
    pub(crate) fn thread_id(self) -> usize {
        let (size, index) = (self.block_dim(), self.thread_idx());
        ((index.z * size.y + index.y) * size.x + index.x) as usize
    }

    #[inline(always)]
    pub(crate) fn block_id(self) -> usize {
        let (size, index) = (self.grid_dim(), self.block_idx());
        match self.block.get() {
            // Such a kernel's launch has fewer than 2^32 blocks.
            Some(_) => ((index.z * size.y + index.y) * size.x + index.x) as usize,
            None => size.position_of(index),
        }
    }

    #[inline(always)]
    pub(crate) fn block_size(self) -> usize {
        let size = self.block_dim();
        (size.x * size.y * size.z) as usize
    }

    #[inline(always)]
    pub(crate) fn block_count(self) -> usize {
        let size = self.grid_dim();
        match self.block.get() {
            Some(_) => (size.y * size.z * size.x) as usize,
            None => (size.y * size.z) as usize * size.x as usize,
        }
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
