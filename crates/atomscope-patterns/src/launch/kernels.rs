//! The kernels behind `launch`, and the one list of the types that they are compiled for.

use atomscope::op::{Add, Max, Maximum, Min, Minimum};
use atomscope_kernel::Vectors;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::Complex;

use crate::exact::ExactTotal;
use crate::reduce::{self as inside, Bins, Fold, Scratch, Total, scatter_groups, to_index};

/// The threads in a block of a reduction.
pub(super) const REDUCING: u32 = 256;

/// Blocks that may have private bins are few and large, since each clears and merges them all. Two
/// of these fit any multiprocessor, and keep enough loads in flight.
pub(super) const SCATTERING: u32 = 512;

/// A whole buffer as vectors, less the few items at its end.
#[inline(always)]
fn vectors<T: Pod, const N: usize>(buffer: &[T]) -> Vectors<'_, T, N> {
    assert!(buffer.as_ptr().addr().is_multiple_of(16), "a buffer is aligned");
    Vectors::split(buffer).1
}

/// With a check in the loop, ptxas could not tell that a warp stays together.
///
/// # Safety
///
/// There is such a vector.
#[inline(always)]
unsafe fn load<T: Pod, const N: usize>(vectors: Vectors<'_, T, N>, index: usize) -> [T; N] {
    // SAFETY: the caller's promise.
    unsafe { core::hint::assert_unchecked(index < vectors.len()) };
    vectors.load(index)
}

/// `words` has two for each value if the indices have 64 bits, and otherwise one. Telling at run
/// time halves the number of kernels.
#[inline(always)]
fn scatter_words<A: Total, O: Fold<A>, S: Scope>(
    (t, op): (Ctx<'_>, O),
    bins: &Bins<'_, A::Global, O, S>,
    words: &[u32],
    values: &[A::Item],
) -> bool {
    let (is_wide, len) = (words.len() > values.len(), values.len());
    let (words_4, words_8) = (vectors::<_, 4>(words), vectors::<_, 8>(words));
    let values_4 = vectors::<_, 4>(values);
    let groups = values_4.len().min(if is_wide { words_8.len() } else { words_4.len() });
    // SAFETY: `scatter_groups` asks only for those below `groups`.
    let group = |at| unsafe {
        let indices = match is_wide {
            true => bytemuck::cast(load(words_8, at)),
            false => load(words_4, at).map(|index| index as usize),
        };
        (indices, load(values_4, at))
    };
    let pair = |at: usize| match is_wide {
        true => (bytemuck::cast([words[2 * at], words[2 * at + 1]]), values[at]),
        false => (words[at] as usize, values[at]),
    };
    scatter_groups((t, op), bins, (groups, group), (len, pair))
}

/// Counts straight into `counts`, `W` keys to a load.
#[inline(always)]
fn count_directly<K: Integer, N: Integer, const W: usize>(
    t: Ctx<'_>,
    keys: &[K],
    counts: &[Atomic<N, Global>],
) -> bool {
    let (bins, groups) = (Bins::open(t, Add, counts, &[], Device), vectors::<_, W>(keys));
    // SAFETY: `scatter_groups` asks only for those that it is told of.
    let group = |at| (unsafe { load(groups, at) }.map(to_index), [N::one(); W]);
    let pair = |at: usize| (to_index(keys[at]), N::one());
    scatter_groups((t, Add), &bins, (groups.len(), group), (keys.len(), pair))
}

macro_rules! compiled {
    ($($op:ty: $($total:ty),*;)*) => {
        #[kernel(block = REDUCING, instances($($(<$total, $op>,)*)*))]
        pub(crate) fn reduce<A: Total, O: Fold<A> + Default>(
            t: Ctx,
            values: &[<A as Total>::Item],
            total: &<A as Total>::Global,
            #[shared(uninit)] scratch: &Scratch,
        ) {
            inside::reduce(t, O::default(), values, total, scratch, Device);
        }

        #[kernel(block = REDUCING, instances($($(<$total, $op>,)*)*))]
        pub(crate) fn segments<A: Total, O: Fold<A> + Default>(
            t: Ctx,
            values: &[<A as Total>::Item],
            offsets: &[usize],
            totals: &[<A as Total>::Global],
            #[shared(uninit)] scratch: &Scratch,
        ) {
            inside::reduce_segments(t, O::default(), values, offsets, totals, scratch, Device);
        }

        #[kernel(block = SCATTERING, instances($($(<$total, $op>,)*)*))]
        pub(crate) fn scatter<A: Total, O: Fold<A> + Default>(
            t: Ctx,
            indices: &[u32],
            values: &[<A as Total>::Item],
            targets: &[<A as Total>::Global],
            failed: &Atomic<u32, Global>,
            #[shared(uninit)] private: &[<A as Total>::Shared],
        ) {
            let bins = Bins::open(t, O::default(), targets, private, Device);
            if !scatter_words::<A, O, _>((t, O::default()), &bins, indices, values) {
                failed.store(1, Relaxed, Device);
            }
            bins.close();
        }

        $($(
            #[cfg(not(atomscope_device))]
            super::compiled::compiled_fold!($op, $total);
        )*)*
    };
}

compiled! {
    Add: u8, u16, u32, i32, u64, i64, f16, bf16, f32, f64, Complex<f32>, ExactTotal<f32>,
        ExactTotal<f64>;
    Min: u32, i32, u64, i64, f16, bf16, f32, f64;
    Max: u32, i32, u64, i64, f16, bf16, f32, f64;
    Minimum: f32, f64;
    Maximum: f32, f64;
}

macro_rules! compiled_histograms {
    ($($key:ty => $count:ty),*) => {
        #[kernel(block = SCATTERING, instances($(<$key, $count>),*))]
        pub(crate) fn histogram<K: Integer, N: Integer>(
            t: Ctx,
            keys: &[K],
            counts: &[Atomic<N, Global>],
            failed: &[Atomic<u32, Global>],
            #[shared(uninit)] private: &[Atomic<u32, Shared>],
        ) {
            let in_range = if inside::has_room(t, keys.len(), counts.len(), private.len()) {
                inside::count_privately(t, keys, to_index, counts, private, Device).is_ok()
            } else if const { size_of::<K>() == 2 } {
                count_directly::<K, N, 8>(t, keys, counts)
            } else {
                // Bytes have few bins, and so come here only when they are few themselves.
                count_directly::<K, N, 4>(t, keys, counts)
            };
            if !in_range {
                failed[0].store(1, Relaxed, Device);
            }
        }

        $(
            #[cfg(not(atomscope_device))]
            super::compiled::compiled_key!($key, $count);
        )*
    };
}

compiled_histograms!(u8 => u32, u16 => u32, u32 => u32, u8 => u64, u16 => u64, u32 => u64);
