//! The two float formats, and the size of an accumulator for each.

use atomscope::prelude::*;
use bytemuck::Pod;

/// A float that has an exact sum: `f32` or `f64`.
#[diagnostic::on_unimplemented(message = "an exact sum is of `f32` or `f64`, not `{Self}`")]
pub trait ExactFloat: Float + Format {}

pub(super) use private::Format;

mod private {
    use super::*;

    /// Bit positions count from the least subnormal.
    pub trait Format {
        /// The number of stored bits of the significand.
        const FRACTION: u32;
        /// The exponent field of NaN and the infinities, which is all ones.
        const SPECIAL: u32;
        /// The number of digits in each of the two magnitudes.
        const DIGITS: usize;
        /// Every finite value lies below this bit.
        const SPAN: u32 = Self::SPECIAL - 1 + Self::FRACTION;

        /// The digits of what was added, those of what was taken away, and the flags.
        type Words: Pod + AsRef<[u32]> + AsMut<[u32]> + Send + Sync;
        type Cells<Sp: Space>: AsRef<[Atomic<u32, Sp>]>;

        /// The sign, the exponent field and the fraction.
        fn split(self) -> (bool, u32, u64);

        fn join(negative: bool, magnitude: u64) -> Self;
    }
}

macro_rules! formats {
    ($($float:ident: $bits:ident, $digits:literal;)*) => {$(
        impl ExactFloat for $float {}

        impl Format for $float {
            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            const SPECIAL: u32 = 2 * $float::MAX_EXP as u32 - 1;
            const DIGITS: usize = $digits;

            type Words = [u32; 2 * $digits + 1];
            type Cells<Sp: Space> = [Atomic<u32, Sp>; 2 * $digits + 1];

            #[inline(always)]
            fn split(self) -> (bool, u32, u64) {
                let bits = self.to_bits();
                let exponent = (bits >> Self::FRACTION) as u32 & Self::SPECIAL;
                (bits.cast_signed() < 0, exponent, (bits & ((1 << Self::FRACTION) - 1)).into())
            }

            #[inline(always)]
            fn join(negative: bool, magnitude: u64) -> Self {
                Self::from_bits($bits::from(negative) << ($bits::BITS - 1) | magnitude as $bits)
            }
        }
    )*};
}

formats! {
    f32: u32, 11;
    f64: u64, 68;
}
