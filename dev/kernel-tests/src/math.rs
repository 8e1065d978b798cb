//! Kernels that do float arithmetic.

use atomscope_kernel::{libm, prelude::*};

macro_rules! rounding {
    ($name:ident: $float:ty) => {
        /// Applies each of `FloatMath`'s methods.
        #[kernel]
        pub fn $name(t: Ctx, inputs: &[[$float; 3]], out: &[Slot<[$float; 8]>]) {
            for i in t.stride(inputs.len()) {
                let [x, a, b] = inputs[i];
                let (fused, apart) = (x.mul_add(a, b), x * a + b);
                let (away, even) = (x.round(), x.round_ties_even());
                out[i].set([x.floor(), x.ceil(), x.trunc(), away, even, x.sqrt(), fused, apart]);
            }
        }
    };
}

rounding!(round_f32: f32);
rounding!(round_f64: f64);

/// Calls some of `libm`.
#[kernel]
pub fn transcend(t: Ctx, inputs: &[f64], out: &[Slot<[f64; 5]>]) {
    for i in t.stride(inputs.len()) {
        let x = inputs[i];
        let sine = libm::sinf(x as f32).into();
        out[i].set([libm::exp(x), libm::log(x), libm::pow(x, 1.5), libm::fmod(x, 3.0), sine]);
    }
}
