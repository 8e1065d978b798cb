//! The float methods that are one instruction each.

macro_rules! float {
    ($float:ident $register:ident: $($name:ident($($arg:ident),*) $op:literal),*) => {
        pub(crate) mod $float {$(
            #[inline(always)]
            pub(crate) fn $name(value: $float $(, $arg: $float)*) -> $float {
                let result;
                // SAFETY: the instruction only computes its result from its operands.
                unsafe {
                    core::arch::asm!(
                        concat!($op, " {result}, {value}", $(", {", stringify!($arg), "}",)* ";"),
                        result = out($register) result,
                        value = in($register) value,
                        $($arg = in($register) $arg,)*
                        options(pure, nomem, nostack),
                    );
                }
                result
            }
        )*}
    };
}

float!(f32 reg32:
    floor() "cvt.rmi.f32.f32", ceil() "cvt.rpi.f32.f32", trunc() "cvt.rzi.f32.f32",
    round_ties_even() "cvt.rni.f32.f32", sqrt() "sqrt.rn.f32", mul_add(a, b) "fma.rn.f32");
float!(f64 reg64:
    floor() "cvt.rmi.f64.f64", ceil() "cvt.rpi.f64.f64", trunc() "cvt.rzi.f64.f64",
    round_ties_even() "cvt.rni.f64.f64", sqrt() "sqrt.rn.f64", mul_add(a, b) "fma.rn.f64");
