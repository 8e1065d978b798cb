//! Finding where the least or the greatest value is.

use atomscope::op::{Max, Min};
use atomscope::{Custom, Number};
use bytemuck::{Pod, Zeroable};

use super::operator::Operator;
use crate::bits::to_bits;

/// A value with its index, which [`ArgMin`] and [`ArgMax`] combine.
///
/// A `u32`, `i32` or `f32` goes with a `u32` index. A `u64`, `i64` or `f64` goes with a `u64` one,
/// and then needs sm_90 to be in an `Atomic`, though not in a warp's or a block's reduction.
///
/// ```
/// use atomscope_patterns::{ArgMax, Indexed, Operator, host};
///
/// let items = [(3.0, 0), (f32::NAN, 1), (7.5, 2), (7.5, 3)];
/// let items = items.map(|(value, index)| Indexed::<f32> { value, index });
/// assert_eq!(host::reduce(ArgMax, &items, ArgMax.identity()), items[2]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Indexed<T, I = u32> {
    /// What is compared.
    pub value: T,
    /// Where it is. Of equal values, the one with the lowest index wins.
    pub index: I,
}

/// The [`Operator`] that keeps the [`Indexed`] whose value `Min` would, and of those the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgMin;

/// The [`Operator`] that keeps the [`Indexed`] whose value `Max` would, and of those the first.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgMax;

impl<T: Number, I: Ord + Copy> Indexed<T, I> {
    /// Whether this has the value that some `Min` or `Max` with it gave. That is a NaN only if all
    /// that went in were.
    #[inline(always)]
    pub(crate) fn has(self, best: T) -> bool {
        to_bits(self.value) == to_bits(best) || best.partial_cmp(&best).is_none()
    }

    #[inline(always)]
    pub(crate) fn better(self, other: Self, op: impl Operator<T>) -> Self {
        let best = op.combine(self.value, other.value);
        if self.has(best) && (!other.has(best) || self.index <= other.index) { self } else { other }
    }
}

macro_rules! indexed {
    ($($index:ty, $bits:ty: $($value:ty),*;)*) => {$($(
        // SAFETY: two numbers of one size, and so with no padding.
        unsafe impl Zeroable for Indexed<$value, $index> {}
        // SAFETY: as above.
        unsafe impl Pod for Indexed<$value, $index> {}

        impl Custom for Indexed<$value, $index> {
            type Bits = $bits;
        }
    )*)*};
}

indexed! {
    u32, u64: u32, i32, f32;
    u64, u128: u64, i64, f64;
}

macro_rules! operators {
    ($($arg:ty: $op:ident),*) => {$(
        impl<T: Number, I: atomscope::Integer> Operator<Indexed<T, I>> for $arg
        where
            Indexed<T, I>: Custom,
        {
            #[inline(always)]
            fn identity(self) -> Indexed<T, I> {
                Indexed { value: Operator::<T>::identity($op), index: I::max_value() }
            }

            #[inline(always)]
            fn combine(self, a: Indexed<T, I>, b: Indexed<T, I>) -> Indexed<T, I> {
                a.better(b, $op)
            }
        }
    )*};
}

operators!(ArgMin: Min, ArgMax: Max);
