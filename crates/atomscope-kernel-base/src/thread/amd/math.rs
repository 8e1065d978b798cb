//! The float methods, which LLVM makes exact.

macro_rules! floats {
    ($($float:ident),*) => {$(
        pub(crate) mod $float {
            pub(crate) use core::$float::math::{ceil, floor, mul_add, round_ties_even, sqrt, trunc};
        }
    )*};
}

floats!(f32, f64);
