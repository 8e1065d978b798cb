//! The grid-stride loop over a slice, with the widest loads that a GPU has.

use atomscope_kernel::{Ctx, Stride};
use bytemuck::Pod;

/// Calls `visit` with this thread's share of `items`. Over the grid, each item is visited once.
/// Which thread gets which depends on the place, as with [`Stride::unordered`].
///
/// On a GPU it loads 16 bytes at a time and keeps two loads in flight, which a loop over
/// [`Ctx::stride`] does not, so use it where memory bandwidth is the limit. The slice may start
/// anywhere. Threads get different numbers of items, so keep barriers out of `visit`.
/// [`Reduction`](crate::Reduction) has an example.
#[inline(always)]
pub fn for_each<T: Pod>(t: Ctx<'_>, items: &[T], visit: impl FnMut(T)) {
    for_each_in(|len| t.stride(len).unordered(), items, visit);
}

/// [`for_each`] among the threads that `share` deals indices to.
#[inline(always)]
pub(crate) fn for_each_in<T: Pod>(
    share: impl Fn(usize) -> Stride,
    items: &[T],
    mut visit: impl FnMut(T),
) {
    #[cfg(atomscope_device)]
    if const { size_of::<u128>().is_multiple_of(size_of::<T>()) } {
        return wide::for_each(share, items, visit);
    }
    for index in share(items.len()) {
        visit(items[index]);
    }
}

/// A CPU's cache and compiler do all this by themselves.
#[cfg(atomscope_device)]
mod wide {
    use atomscope_kernel::Vectors;

    use super::{Pod, Stride};
    use crate::bits::from_bits;

    #[inline(always)]
    pub(super) fn for_each<T: Pod>(
        share: impl Fn(usize) -> Stride,
        items: &[T],
        mut visit: impl FnMut(T),
    ) {
        let (head, body, _) = Vectors::<u8, 16>::split(bytemuck::cast_slice(items));
        // An item that is an array may never start at an aligned address.
        let half = if head.len().is_multiple_of(size_of::<T>()) { body.len() / 2 } else { 0 };
        let (low, high) = body.split_at(half);
        // SAFETY: `low` has at most half of the vectors.
        unsafe { core::hint::assert_unchecked(half <= high.len()) };
        for index in share(half) {
            let (first, second) = (low.load(index), high.load(index));
            unpack(bytemuck::cast(first), &mut visit);
            unpack(bytemuck::cast(second), &mut visit);
        }
        let (head, loaded) = (head.len() / size_of::<T>(), half * (32 / size_of::<T>()));
        for index in share(items.len() - loaded) {
            let index = if index < head { index } else { index + loaded };
            // SAFETY: it was below `len - loaded`. With a check here, ptxas could no longer tell that
            // a warp stays together, and would guard each later shuffle.
            visit(unsafe { *items.get_unchecked(index) });
        }
    }

    /// Unrolled by hand: where the compiler keeps a loop, the items go through the stack.
    #[inline(always)]
    fn unpack<T: Pod>(words: [u32; 4], visit: &mut impl FnMut(T)) {
        macro_rules! unrolled {
            ($($index:literal)*) => {$(
                if const { size_of::<T>() <= size_of::<u128>() / ($index + 1) } {
                    visit(item(words, $index * size_of::<T>()));
                }
            )*};
        }
        unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }

    /// The item that starts at this byte.
    #[inline(always)]
    fn item<T: Pod>(words: [u32; 4], at: usize) -> T {
        if size_of::<T>() <= 4 {
            return from_bits((words[at / 4] >> (at % 4 * 8)).into());
        }
        from_bits(bytemuck::cast::<_, u128>(words) >> (8 * at))
    }
}
