//! The arithmetic of floats, of vectors of them, and of complex numbers.

/// `$up` and `$down` convert to and from the type in which the arithmetic is done.
macro_rules! float {
    ($float:ty, $fmod:path, $up:expr, $down:expr) => {
        $crate::op::arithmetic! { $float, |old, v|
            Add => $down($up(old) + $up(v));
            Sub => $down($up(old) - $up(v));
            Mul => $down($up(old) * $up(v));
            Div => $down($up(old) / $up(v));
            // rustc's `%` is inexact on an NVIDIA GPU.
            Rem => $down($fmod($up(old), $up(v)));
            Neg => { let _ = v; -old };
            // These four return one of their inputs unchanged, so even a NaN's bits are portable.
            // Of two equal numbers, -0 has the greater bits.
            Min => pick!(old, v, old < v, v < old,
                !v.is_nan() && (old.is_nan() || v.to_bits() > old.to_bits()));
            Max => pick!(old, v, v < old, old < v,
                !v.is_nan() && (old.is_nan() || old.to_bits() > v.to_bits()));
            Minimum => pick!(old, v, old < v, v < old,
                !old.is_nan() && (v.is_nan() || v.to_bits() > old.to_bits()));
            Maximum => pick!(old, v, v < old, old < v,
                !old.is_nan() && (v.is_nan() || old.to_bits() > v.to_bits()));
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

macro_rules! vectors {
    ($($vector:ty),*) => {$(
        $crate::op::arithmetic! { $vector, |old, v|
            Add => core::array::from_fn(|i| $crate::op::Supports::<$crate::op::Add>::apply(old[i], v[i]));
            Sub => core::array::from_fn(|i| $crate::op::Supports::<$crate::op::Sub>::apply(old[i], v[i]));
        }
    )*};
}

#[cfg(feature = "half")]
pub(crate) use {float, pick, vectors};

float!(f32, fmod_single, f32::from, f32::from);
float!(f64, libm::fmod, f64::from, f64::from);
vectors!([f32; 2], [f32; 4]);

#[cfg(feature = "num-complex")]
mod complex {
    macro_rules! complex {
        ($($float:ty),*) => {$(
            crate::op::arithmetic! { num_complex::Complex<$float>, |old, v|
                Add => old + v;
                Sub => old - v;
                Mul => old * v;
                Div => old / v;
            }
        )*};
    }

    complex!(f32, f64);
}

/// On AMD it goes by way of `f64`, which is as exact. LLVM 22 loses the expected value of a
/// compare-and-swap loop there that has `fmodf` in it.
#[inline(always)]
fn fmod_single(a: f32, b: f32) -> f32 {
    if cfg!(target_arch = "amdgpu") {
        libm::fmod(a.into(), b.into()) as f32
    } else {
        libm::fmodf(a, b)
    }
}
