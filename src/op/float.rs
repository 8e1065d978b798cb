//! The arithmetic of floats, of vectors of them, and of complex numbers.

use super::{Add, Sub, Supports, arithmetic};

/// `$up` and `$down` convert to and from the type in which the arithmetic is done.
macro_rules! float {
    ($float:ty, $fmod:path, $up:expr, $down:expr) => {
        arithmetic! { $float, |old, v|
            Add => $down($up(old) + $up(v));
            Sub => $down($up(old) - $up(v));
            Mul => $down($up(old) * $up(v));
            Div => $down($up(old) / $up(v));
            // rustc's `%` is inexact on nvptx64.
            Rem => $down($fmod($up(old), $up(v)));
            // These four return one of their inputs unchanged, so even a NaN's bits are portable.
            Min => if !v.is_nan() && (old.is_nan() || less!(v, old)) { v } else { old };
            Max => if !v.is_nan() && (old.is_nan() || less!(old, v)) { v } else { old };
            Minimum => if !old.is_nan() && (v.is_nan() || less!(v, old)) { v } else { old };
            Maximum => if !old.is_nan() && (v.is_nan() || less!(old, v)) { v } else { old };
        }
    };
}

/// `<` with -0 below +0.
macro_rules! less {
    ($a:ident, $b:ident) => {
        $a < $b || ($a == $b && $a.to_bits() > $b.to_bits())
    };
}

macro_rules! vectors {
    ($($vector:ty),*) => {$(
        arithmetic! { $vector, |old, v|
            Add => core::array::from_fn(|i| Supports::<Add>::apply(old[i], v[i]));
            Sub => core::array::from_fn(|i| Supports::<Sub>::apply(old[i], v[i]));
        }
    )*};
}

float!(f32, libm::fmodf, f32::from, f32::from);
float!(f64, libm::fmod, f64::from, f64::from);
vectors!([f32; 2], [f32; 4]);

// An f32 has more than twice the precision of either half type, so rounding to it first never
// changes the final rounding.
#[cfg(feature = "half")]
mod halves {
    use super::*;
    use crate::backends::{f16_from_f32, f16_to_f32};
    use half::{bf16, f16};

    float!(f16, libm::fmodf, f16_to_f32, f16_from_f32);
    float!(bf16, libm::fmodf, bf16::to_f32, bf16::from_f32);
    vectors!([f16; 2], [bf16; 2]);
}

#[cfg(feature = "num-complex")]
mod complex {
    macro_rules! complex {
        ($($float:ty),*) => {$(
            super::arithmetic! { num_complex::Complex<$float>, |old, v|
                Add => old + v;
                Sub => old - v;
                Mul => old * v;
                Div => old / v;
            }
        )*};
    }

    complex!(f32, f64);
}
