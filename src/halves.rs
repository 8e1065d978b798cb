//! `f16` and `bf16`, whose conversions and arithmetic are the back end's.
//!
//! An `f32` has more than twice the precision of either, so rounding to it first never changes the
//! final rounding.

use crate::{
    backends::halves as native,
    enums::Op,
    op::{float, pick, vectors},
    value::{Bits, Value},
};
use half::{bf16, f16};

/// Conversions and arithmetic of `f16`, `bf16` and pairs of them, by the GPU's own instructions.
///
/// The `half` crate's methods and operators work in a kernel too, but in software, which takes
/// dozens of instructions. These round to nearest even, keep subnormals, and give the same bits as
/// those on every target, apart from which NaN.
///
/// ```
/// use atomscope::Half;
/// use half::{bf16, f16};
///
/// let x = f16::narrow(1.5);
/// assert_eq!(x.times(x).widen(), 2.25);
///
/// let pair = <[bf16; 2]>::narrow([1.0, 256.0]);
/// assert_eq!(pair.plus([bf16::ONE; 2]).widen(), [2.0, 256.0]);
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f16`, `bf16` or a pair of them")]
pub trait Half: Value + Sealed {
    /// `f32`, or for a pair `[f32; 2]`.
    type Wide: Copy;

    /// The same value, exactly.
    #[doc(alias("to_f32", "__half2float", "__bfloat162float"))]
    fn widen(self) -> Self::Wide;

    /// The nearest value.
    #[doc(alias("from_f32", "__float2half", "__float2bfloat16"))]
    fn narrow(wide: Self::Wide) -> Self;

    /// `self + other`.
    #[doc(alias("__hadd", "__hadd2"))]
    #[inline(always)]
    #[must_use]
    fn plus(self, other: Self) -> Self {
        compute(Op::Add, self, other, |a, b| a + b)
    }

    /// `self - other`.
    #[doc(alias("__hsub", "__hsub2"))]
    #[inline(always)]
    #[must_use]
    fn minus(self, other: Self) -> Self {
        compute(Op::Sub, self, other, |a, b| a - b)
    }

    /// `self * other`. It is never fused with an addition.
    #[doc(alias("__hmul", "__hmul2"))]
    #[inline(always)]
    #[must_use]
    fn times(self, other: Self) -> Self {
        compute(Op::Mul, self, other, |a, b| a * b)
    }

    /// `self / other`, by way of `f32`, since no GPU divides halves.
    #[doc(alias("__hdiv", "__h2div"))]
    #[inline(always)]
    #[must_use]
    fn over(self, other: Self) -> Self {
        self.zip_as_f32(other, |a, b| a / b)
    }
}

/// Seals [`Half`].
pub trait Sealed: Sized {
    fn zip_as_f32(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self;
}

#[inline(always)]
fn compute<T: Half>(op: Op, a: T, b: T, in_f32: impl Fn(f32, f32) -> f32) -> T {
    let bits = |value: T| value.into_word().widen() as u32;
    match native::compute(op, T::KIND, bits(a), bits(b)) {
        Some(result) => T::from_word(Bits::narrow(result.into())),
        None => a.zip_as_f32(b, in_f32),
    }
}

macro_rules! halves {
    ($($half:ident),*) => {paste::paste! {$(
        impl Half for $half {
            type Wide = f32;

            #[inline(always)]
            fn widen(self) -> f32 {
                native::[<$half _to_f32>](self)
            }

            #[inline(always)]
            fn narrow(wide: f32) -> Self {
                native::[<$half _from_f32>](wide)
            }
        }

        impl Sealed for $half {
            #[inline(always)]
            fn zip_as_f32(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
                Self::narrow(f(self.widen(), other.widen()))
            }
        }

        impl Half for [$half; 2] {
            type Wide = [f32; 2];

            #[inline(always)]
            fn widen(self) -> [f32; 2] {
                [self[0].widen(), self[1].widen()]
            }

            #[inline(always)]
            fn narrow([low, high]: [f32; 2]) -> Self {
                [$half::narrow(low), $half::narrow(high)]
            }
        }

        impl Sealed for [$half; 2] {
            #[inline(always)]
            fn zip_as_f32(self, [low, high]: Self, f: impl Fn(f32, f32) -> f32) -> Self {
                [self[0].zip_as_f32(low, &f), self[1].zip_as_f32(high, &f)]
            }
        }

        float!($half, libm::fmodf, Half::widen, <$half as Half>::narrow);
        vectors!([$half; 2], [$half; 4], [$half; 8]);
    )*}};
}

halves!(f16, bf16);
