//! The float methods that std has and core lacks.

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

/// One method: the instruction on the device, and std's method on the host.
macro_rules! method {
    ($float:ident $register:ident, $name:ident($($arg:ident),*), $op:literal) => {
        #[inline(always)]
        fn $name(self $(, $arg: Self)*) -> Self {
            #[cfg(not(atomscope_device))]
            return $float::$name(self $(, $arg)*);
            #[cfg(atomscope_device)]
            {
                let result;
                // SAFETY: the instruction only computes its result from its operands.
                unsafe {
                    core::arch::asm!(
                        concat!($op, " {result}, {value}", $(", {", stringify!($arg), "}",)* ";"),
                        result = out($register) result,
                        value = in($register) self,
                        $($arg = in($register) $arg,)*
                        options(pure, nomem, nostack),
                    );
                }
                result
            }
        }
    };
}

macro_rules! float {
    ($float:ident $register:ident: $($name:ident $args:tt $op:literal),*) => {
        impl sealed::Sealed for $float {}

        impl FloatMath for $float {
            $(method!($float $register, $name $args, $op);)*

            #[inline(always)]
            fn round(self) -> Self {
                // Adding a full half would carry the float just below 0.5 up to 1.
                const ALMOST_HALF: $float = $float::next_down(0.5);
                FloatMath::trunc(self + ALMOST_HALF.copysign(self))
            }
        }
    };
}

float!(f32 reg32:
    floor() "cvt.rmi.f32.f32", ceil() "cvt.rpi.f32.f32", trunc() "cvt.rzi.f32.f32",
    round_ties_even() "cvt.rni.f32.f32", sqrt() "sqrt.rn.f32", mul_add(a, b) "fma.rn.f32");
float!(f64 reg64:
    floor() "cvt.rmi.f64.f64", ceil() "cvt.rpi.f64.f64", trunc() "cvt.rzi.f64.f64",
    round_ties_even() "cvt.rni.f64.f64", sqrt() "sqrt.rn.f64", mul_add(a, b) "fma.rn.f64");
