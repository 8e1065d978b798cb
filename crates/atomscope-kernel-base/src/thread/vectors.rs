//! A read-only slice as wider vectors.

use core::mem::MaybeUninit;

use bytemuck::Pod;

use crate::backend::Quad;

/// The aligned middle of a slice, as vectors of `N` items.
///
/// A GPU loads up to 16 bytes of one with each instruction, and a kernel that is limited by memory
/// needs such loads. A vector's size must be a power of two.
///
/// ```standalone_crate
/// use atomscope_kernel::{Vectors, prelude::*};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel(block = 256)]
/// fn sum(t: Ctx, values: &[u32], total: &Atomic<u32, Global>) {
///     let (head, quads, tail) = Vectors::<_, 4>::split(values);
///     let wide = t.stride(quads.len()).flat_map(|i| quads.load(i));
///     let ends = [head, tail].map(|end| t.stride(end.len()).map(|i| end[i]).sum::<u32>());
///     total.add(wide.chain(ends).sum(), Relaxed, Device);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (values, mut total) = (exec.upload(&[1; 11])?, exec.zeros(1)?);
/// exec.launch(Grid::new(1, 256), sum(&values, &mut total))?;
/// assert_eq!(total.download()?, [11]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Vectors<'a, T, const N: usize> {
    /// Each is aligned to `ALIGN`.
    vectors: &'a [[T; N]],
}

impl<'a, T: Pod, const N: usize> Vectors<'a, T, N> {
    const ALIGN: usize = {
        let size = size_of::<[T; N]>();
        assert!(size.is_power_of_two(), "a vector's size in bytes must be a power of two");
        if size < 16 { size } else { 16 }
    };

    /// The items before the first aligned vector, the vectors, and the items that are left.
    ///
    /// A whole [`Buffer`](crate::Buffer) has none before. If no item starts at an aligned address,
    /// as may happen where `T` is an array, all are before.
    #[inline(always)]
    pub fn split(items: &'a [T]) -> (&'a [T], Self, &'a [T]) {
        let gap = items.as_ptr().addr().wrapping_neg() % Self::ALIGN;
        let before = if gap.is_multiple_of(size_of::<T>()) { gap / size_of::<T>() } else { !0 };
        let (head, rest) = items.split_at(before.min(items.len()));
        let (vectors, tail) = rest.as_chunks();
        (head, Self { vectors }, tail)
    }

    /// The number of vectors.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.vectors.len()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.vectors.is_empty()
    }

    /// The vectors before `middle`, and those from it on.
    ///
    /// # Panics
    ///
    /// If there are fewer than `middle`.
    #[inline(always)]
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        let (low, high) = self.vectors.split_at(middle);
        (Self { vectors: low }, Self { vectors: high })
    }

    /// Reads the vector at `index`.
    ///
    /// # Panics
    ///
    /// If there is no such vector.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: usize) -> [T; N] {
        let vector = &self.vectors[index];
        // SAFETY: each word has the size `ALIGN`, which the vector is aligned to.
        unsafe {
            match Self::ALIGN {
                1 => *vector,
                2 => by_words::<u16, _>(vector),
                4 => by_words::<u32, _>(vector),
                8 => by_words::<u64, _>(vector),
                _ => by_words::<Quad, _>(vector),
            }
        }
    }
}

/// # Safety
///
/// `value` is aligned for `W` and a whole number of them, and any bytes are a `W`.
#[inline(always)]
unsafe fn by_words<W, V: Pod>(value: &V) -> V {
    let mut copy = MaybeUninit::<V>::uninit();
    let (from, to) = (core::ptr::from_ref(value).cast::<W>(), copy.as_mut_ptr().cast::<W>());
    // SAFETY: the caller's promise. `V` has no padding, and the words cover all of it.
    unsafe {
        for index in 0..size_of::<V>() / size_of::<W>() {
            to.add(index).write_unaligned(from.add(index).read());
        }
        copy.assume_init()
    }
}
