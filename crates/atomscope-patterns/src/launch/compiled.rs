//! Short bounds for "there is a kernel for these types".

use atomscope::Integer;
use atomscope_kernel::{Buffer, Call, View, ViewMut};

use crate::reduce::{Fold, Total};

/// An operator for which [`launch`](super) has kernels that make the total `A`.
///
/// | Operator | Totals |
/// |---|---|
/// | `Add`, `Min`, `Max` | `u32`, `i32`, `u64`, `i64`, `f16`, `bf16`, `f32`, `f64` |
/// | `Add` | `u8`, `u16`, `Complex<f32>`, `ExactTotal<f32>`, `ExactTotal<f64>` |
/// | `Minimum`, `Maximum` | `f32`, `f64` |
#[diagnostic::on_unimplemented(
    message = "there is no ready-made kernel for `{Self}` on `{A}`",
    note = "`Add`, `Min` and `Max` have them for floats and for 32- and 64-bit integers; `Add` for `u8`, `u16`, `Complex<f32>` and `ExactTotal`; `Minimum` and `Maximum` for `f32` and `f64`",
    note = "for any other, call `reduce` or `Scatter` in a kernel of your own"
)]
pub trait Compiled<A: Total>: Fold<A> + Sync + FoldCalls<A> {}

/// A key for which [`launch`](super) has a histogram with counts of type `N`: `u8`, `u16` or `u32`,
/// with `u32` or `u64`.
#[diagnostic::on_unimplemented(
    message = "there is no ready-made histogram of `{Self}` with counts of `{N}`",
    note = "keys are `u8`, `u16` or `u32`, and counts `u32` or `u64`",
    note = "for any other, call `histogram` in a kernel of your own"
)]
pub trait Key<N: Integer>: Integer + KeyCalls<N> {}

/// An index that [`scatter_at`](super::scatter_at) takes: an integer of 32 or 64 bits, signed or not.
#[diagnostic::on_unimplemented(
    message = "the ready-made scatter does not take indices of `{Self}`",
    note = "they are integers of 32 or 64 bits; for any other, use `Scatter` in a kernel of your own"
)]
pub trait Index: Integer + private::Sealed {}

macro_rules! indices {
    ($($index:ty),*) => {$(
        impl private::Sealed for $index {}

        #[diagnostic::do_not_recommend]
        impl Index for $index {}
    )*};
}

indices!(u32, i32, u64, i64, usize, isize);

pub(crate) use private::{FoldCalls, KeyCalls};

mod private {
    use super::*;

    pub trait Sealed {}

    pub trait FoldCalls<A: Total> {
        fn reduce_call<'a>(values: &'a Buffer<A::Item>, total: &'a mut Buffer<A>) -> Call<'a>;

        fn segments_call<'a>(
            values: &'a Buffer<A::Item>,
            offsets: &'a Buffer<usize>,
            totals: &'a mut Buffer<A>,
        ) -> Call<'a>;

        fn scatter_call<'a>(
            pairs: (View<'a, u32>, &'a Buffer<A::Item>),
            targets: ViewMut<'a, A>,
            failed: &'a mut Buffer<u32>,
            private: usize,
        ) -> Call<'a>;
    }

    pub trait KeyCalls<N>: Sized {
        fn histogram_call<'a>(
            keys: &'a Buffer<Self>,
            counts: &'a mut Buffer<N>,
            failed: &'a mut Buffer<u32>,
            private: usize,
        ) -> Call<'a>;
    }
}

macro_rules! compiled_fold {
    ($op:ty, $total:ty) => {
        #[diagnostic::do_not_recommend]
        impl $crate::launch::compiled::Compiled<$total> for $op {}

        impl $crate::launch::compiled::FoldCalls<$total> for $op {
            #[inline]
            fn reduce_call<'a>(
                values: &'a Buffer<<$total as Total>::Item>,
                total: &'a mut Buffer<$total>,
            ) -> atomscope_kernel::Call<'a> {
                reduce::<$total, Self>(values, total)
            }

            #[inline]
            fn segments_call<'a>(
                values: &'a Buffer<<$total as Total>::Item>,
                offsets: &'a Buffer<usize>,
                totals: &'a mut Buffer<$total>,
            ) -> atomscope_kernel::Call<'a> {
                segments::<$total, Self>(values, offsets, totals)
            }

            #[inline]
            fn scatter_call<'a>(
                (indices, values): (
                    atomscope_kernel::View<'a, u32>,
                    &'a Buffer<<$total as Total>::Item>,
                ),
                targets: atomscope_kernel::ViewMut<'a, $total>,
                failed: &'a mut Buffer<u32>,
                private: usize,
            ) -> atomscope_kernel::Call<'a> {
                scatter::<$total, Self>(indices, values, targets, failed, private)
            }
        }
    };
}
pub(crate) use compiled_fold;

macro_rules! compiled_key {
    ($key:ty, $count:ty) => {
        #[diagnostic::do_not_recommend]
        impl $crate::launch::compiled::Key<$count> for $key {}

        impl $crate::launch::compiled::KeyCalls<$count> for $key {
            #[inline]
            fn histogram_call<'a>(
                keys: &'a Buffer<Self>,
                counts: &'a mut Buffer<$count>,
                failed: &'a mut Buffer<u32>,
                private: usize,
            ) -> atomscope_kernel::Call<'a> {
                histogram::<Self, $count>(keys, counts, failed, private)
            }
        }
    };
}
pub(crate) use compiled_key;
