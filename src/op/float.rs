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
            Min => pick!(old, v, old < v, v < old, !v.is_nan() && (old.is_nan() || below!(v, old)));
            Max => pick!(old, v, v < old, old < v, !v.is_nan() && (old.is_nan() || below!(old, v)));
            Minimum => pick!(old, v, old < v, v < old, !old.is_nan() && (v.is_nan() || below!(v, old)));
            Maximum => pick!(old, v, v < old, old < v, !old.is_nan() && (v.is_nan() || below!(old, v)));
        }
    };
}

/// `$old` if `$keep`, `$v` if `$take`, and for a tie or a NaN, `$v` if `$otherwise`.
///
/// Those rare cases stay behind a branch. As selects, they would lengthen every turn of the loop.
macro_rules! pick {
    ($old:ident, $v:ident, $keep:expr, $take:expr, $otherwise:expr) => {
        if $keep {
            $old
        } else if $take {
            $v
        } else {
            core::hint::cold_path();
            if $otherwise { $v } else { $old }
        }
    };
}

/// Of two equal numbers, whether the first is -0 and the second +0.
macro_rules! below {
    ($a:ident, $b:ident) => {
        $a.to_bits() > $b.to_bits()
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
