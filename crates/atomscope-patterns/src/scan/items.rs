//! Moving a thread's items between memory and its registers.

use atomscope_kernel::Vectors;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use crate::backends::{store_words, unknown};

/// The most items that a thread holds at once.
pub(super) const MOST: usize = 16;

/// How many items of a tile each thread takes: 64 bytes, within limits.
#[inline(always)]
pub(super) const fn per_thread<T>() -> usize {
    match size_of::<T>() {
        ..=4 => MOST,
        5..=8 => 8,
        _ => 4,
    }
}

/// Where one thread's items of a tile begin.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub(super) first: usize,
    /// How many items the slice has from there on, or more than any tile does.
    pub(super) left: u32,
}

impl Share {
    /// Each warp has a part of the tile, and within that its lanes start `run` items apart.
    #[inline(always)]
    pub(super) fn of<T>(t: Ctx<'_>, tile: usize, run: usize, len: usize) -> Self {
        let threads_before = tile * t.block_size() + (t.thread_id() & !31);
        let first = threads_before * per_thread::<T>() + t.warp().lane() as usize * run;
        let first = unknown(first);
        Self { first, left: len.saturating_sub(first).min(1 << 20) as u32 }
    }

    /// Whether the slice has an element this far from the first, within the tile.
    #[inline(always)]
    pub(super) fn has(self, offset: usize) -> bool {
        (offset as u32) < self.left
    }

    /// # Safety
    ///
    /// The slice has an element this far from the first.
    #[inline(always)]
    pub(super) unsafe fn at<E>(self, slice: &[E], offset: usize) -> *const E {
        // SAFETY: the caller's promise.
        unsafe { slice.as_ptr().add(self.first).add(offset) }
    }
}

/// Calls `step` with each index below `count`, a constant of at most [`MOST`]. Where a GPU's
/// compiler keeps such a loop, the arrays that it indexes go through the stack.
#[inline(always)]
pub(super) fn unrolled(count: usize, mut step: impl FnMut(usize)) {
    #[cfg(not(atomscope_device))]
    (0..count).for_each(&mut step);
    #[cfg(atomscope_device)]
    {
        macro_rules! steps {
            ($($index:literal)*) => {$(
                if $index < count {
                    step($index);
                }
            )*};
        }
        steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
}

/// An element of the input of a scan or a select: a `T`, or to work in place, the output's own
/// `Slot<T>`.
#[diagnostic::on_unimplemented(
    message = "a slice of `{Self}` cannot be the input for an output of `{T}`",
    note = "pass a `&[{T}]`, or to work in place the output itself"
)]
pub trait Input<T: Pod>: Read<T> {}

impl<T: Pod> Input<T> for T {}
impl<T: Pod> Input<T> for Slot<T> {}

pub(super) use private::Read;

mod private {
    pub trait Read<T>: Sized {
        const IS_WRITABLE: bool;

        fn read(&self) -> T;

        /// One of the runs of 16 bytes from this element on. For a GPU alone.
        ///
        /// # Safety
        ///
        /// The run is within the slice, and the element is aligned to 16.
        unsafe fn read_wide(first: *const Self, run: usize) -> [u32; 4];
    }
}

impl<T: Pod> Read<T> for T {
    const IS_WRITABLE: bool = false;

    #[inline(always)]
    fn read(&self) -> T {
        *self
    }

    #[inline(always)]
    unsafe fn read_wide(first: *const T, run: usize) -> [u32; 4] {
        // SAFETY: the caller's promise, and a `Pod` has no padding.
        let words = unsafe {
            core::hint::assert_unchecked(first.addr().is_multiple_of(16));
            core::slice::from_raw_parts(first.cast(), 4 * (run + 1))
        };
        Vectors::split(words).1.load(run)
    }
}

impl<T: Pod> Read<T> for Slot<T> {
    const IS_WRITABLE: bool = true;

    #[inline(always)]
    fn read(&self) -> T {
        self.get()
    }

    #[inline(always)]
    unsafe fn read_wide(first: *const Self, run: usize) -> [u32; 4] {
        // SAFETY: the caller's promise. On a GPU, accesses to a slot may differ in width.
        bytemuck::cast(unsafe { &*first.cast::<Slot<u128>>().add(run) }.get())
    }
}

/// Writes one of the runs of 16 bytes from this slot on. For a GPU alone.
///
/// # Safety
///
/// The run is within the slice, and the slot is aligned to 16.
#[inline(always)]
pub(super) unsafe fn write_wide<T: Pod>(first: *const Slot<T>, run: usize, words: [u32; 4]) {
    // SAFETY: as in `read_wide`.
    store_words(unsafe { &*first.cast::<Slot<u128>>().add(run) }, words);
}
