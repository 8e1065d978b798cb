//! Which kernel scans or searches each type of number.

use atomscope::Number;
use atomscope::op::{Add, Max, Min};
use atomscope_kernel::{Buffer, Call, Error, View, ViewMut};

use super::scan_kernels::{find_minimum, scan_minima, scan_sums};
use crate::reduce::Operator;

/// A number that [`launch`](super) can scan and search: `u32`, `i32`, `u64`, `i64`, `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "there is no ready-made scan or search of `{Self}`",
    note = "32- and 64-bit numbers have them; for any other, write a kernel of your own"
)]
pub trait Ranked: Number + private::Calls {}

/// An operator for which [`launch`](super) has a scan: `Add`, `Min` or `Max`.
#[diagnostic::on_unimplemented(
    message = "there is no ready-made scan for `{Self}` on `{T}`",
    note = "`Add`, `Min` and `Max` have them for 32- and 64-bit numbers",
    note = "for any other, call `inclusive_scan` or `exclusive_scan` in a kernel of your own"
)]
pub trait Scans<T: Ranked>: Operator<T> + Sync + private::Masked<T> {}

mod private {
    use super::*;

    pub trait Masked<T> {
        /// The bits to invert for this to be the kernels' minimum. A sum has none.
        const MASK: Option<u64>;
    }

    pub trait Calls: Sized {
        /// The masks for `Min` and `Max`.
        const MASKS: [u64; 2];

        fn scan_call<'a>(
            mask: Option<u64>,
            start: (Self, bool),
            input: View<'a, Self>,
            output: ViewMut<'a, Self>,
            words: &'a mut Buffer<u64>,
        ) -> Result<Call<'a>, Error>;

        fn find_call<'a>(
            mask: u64,
            values: View<'a, Self>,
            found: &'a mut Buffer<[u64; 2]>,
        ) -> Result<Call<'a>, Error>;
    }
}

macro_rules! operators {
    ($($op:ty: $mask:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Ranked> Scans<T> for $op where Self: Operator<T> {}

        impl<T: Ranked> private::Masked<T> for $op {
            const MASK: Option<u64> = $mask;
        }
    )*};
}

operators! {
    Add: None;
    Min: Some(T::MASKS[0]);
    Max: Some(T::MASKS[1]);
}

macro_rules! numbers {
    ($($number:ty as $as:ty: $masks:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Ranked for $number {}

        impl private::Calls for $number {
            const MASKS: [u64; 2] = $masks;

            #[inline]
            fn scan_call<'a>(
                mask: Option<u64>,
                (start, is_exclusive): (Self, bool),
                input: View<'a, Self>,
                output: ViewMut<'a, Self>,
                words: &'a mut Buffer<u64>,
            ) -> Result<Call<'a>, Error> {
                let start: $as = bytemuck::cast(start);
                let (input, output) = (input.cast::<$as>()?, output.cast::<$as>()?);
                Ok(match mask {
                    None => scan_sums::<$as>(is_exclusive, start, input, output, words),
                    Some(mask) => scan_minima::<$as>(mask, is_exclusive, start, input, output, words),
                })
            }

            #[inline]
            fn find_call<'a>(
                mask: u64,
                values: View<'a, Self>,
                found: &'a mut Buffer<[u64; 2]>,
            ) -> Result<Call<'a>, Error> {
                Ok(find_minimum::<$as>(mask, values.cast::<$as>()?, found))
            }
        }
    )*};
}

numbers! {
    u32 as u32: [0, u64::MAX];
    i32 as u32: [1 << 31, !(1 << 31)];
    u64 as u64: [0, u64::MAX];
    i64 as u64: [1 << 63, !(1 << 63)];
    f32 as f32: [0, 1 << 31];
    f64 as f64: [0, 1 << 63];
}
