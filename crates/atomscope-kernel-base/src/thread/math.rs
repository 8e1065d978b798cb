//! The float methods that std has and core lacks.

use crate::backend::math;

/// Rounding, square root and fused multiply-add for `f32` and `f64` in a kernel.
///
/// On the device each is a PTX instruction, or three for `round`. On the host they are std's
/// methods of the same names. The results agree bit for bit, except in which NaN they give. For
/// the rest, use [`libm`](crate::libm), which runs the same code in both places.
pub trait FloatMath: Copy + sealed::Sealed {
    /// The largest integer that is not above `self`.
    #[must_use]
    fn floor(self) -> Self;
    /// The smallest integer that is not below `self`.
    #[must_use]
    fn ceil(self) -> Self;
    /// The integer part.
    #[must_use]
    fn trunc(self) -> Self;
    /// The nearest integer; a half goes away from zero.
    #[must_use]
    fn round(self) -> Self;
    /// The nearest integer; a half goes to the even one.
    #[must_use]
    fn round_ties_even(self) -> Self;
    /// The correctly rounded square root.
    #[must_use]
    fn sqrt(self) -> Self;
    /// `self * a + b`, rounded once.
    #[doc(alias = "fma")]
    #[must_use]
    fn mul_add(self, a: Self, b: Self) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! float {
    ($float:ident: $($name:ident($($arg:ident),*)),*) => {
        impl sealed::Sealed for $float {}

        impl FloatMath for $float {
            $(
                #[inline(always)]
                fn $name(self $(, $arg: Self)*) -> Self {
                    math::$float::$name(self $(, $arg)*)
                }
            )*

            #[inline(always)]
            fn round(self) -> Self {
                // Adding a full half would carry the float just below 0.5 up to 1.
                const ALMOST_HALF: $float = <$float>::next_down(0.5);
                FloatMath::trunc(self + ALMOST_HALF.copysign(self))
            }
        }
    };
}

float!(f32: floor(), ceil(), trunc(), round_ties_even(), sqrt(), mul_add(a, b));
float!(f64: floor(), ceil(), trunc(), round_ties_even(), sqrt(), mul_add(a, b));
