//! Floats agree with std, bit for bit.

use atomscope_kernel::{libm, prelude::*};
use atomscope_kernel_tests::math::*;
use atomscope_testkit::on_executors;

/// The bits, with every NaN the same.
fn bits(value: impl Into<f64>) -> Option<u64> {
    Some(value.into()).filter(|value| !value.is_nan()).map(f64::to_bits)
}

macro_rules! agrees {
    ($test:ident: $kernel:ident, $float:ident, $word:ident) => {
        #[on_executors]
        fn $test(exec: &Executor) {
            let mut random = fastrand::Rng::with_seed(4);
            let whole = 1.0 / $float::EPSILON;
            let edges = [0.0, 0.5, 1.0, 1.5, 2.5, whole / 2.0, whole, whole + 1.0, whole * 2.0];
            let limits = [$float::MIN_POSITIVE, $float::MAX, $float::INFINITY, $float::NAN];
            let near =
                edges.into_iter().chain(limits).flat_map(|x| [x.next_down(), x, x.next_up()]);
            let mut xs: Vec<$float> = near.flat_map(|x| [x, -x]).collect();
            xs.extend((0..300).map(|_| $float::from_bits(random.$word(..))));
            xs.extend((0..300).map(|_| random.$float() * 200.0 - 100.0));
            // `x * a - x * a` is zero unless it is fused.
            let inputs: Vec<_> = xs.iter().map(|&x| [x, 1.1, -(x * 1.1)]).collect();

            let (buffer, mut out) = (exec.upload(&inputs).unwrap(), exec.zeros(xs.len()).unwrap());
            exec.launch(Grid::for_items(xs.len()), $kernel(&buffer, &mut out)).unwrap();
            for ([x, a, b], got) in inputs.into_iter().zip(out.download().unwrap()) {
                let (fused, apart) = (x.mul_add(a, b), x * a + b);
                let (away, even) = (x.round(), x.round_ties_even());
                let expected = [x.floor(), x.ceil(), x.trunc(), away, even, x.sqrt(), fused, apart];
                assert_eq!(got.map(bits), expected.map(bits), "for {x:e}");
            }
        }
    };
}

agrees!(f32_methods_agree_with_std: round_f32, f32, u32);
agrees!(f64_methods_agree_with_std: round_f64, f64, u64);

#[on_executors]
fn libm_agrees_with_itself(exec: &Executor) {
    let xs = [0.0, -0.0, 1e-310, 0.1, 1.0, -2.5, 100.0, 710.0, 1e10, 1e30, f64::INFINITY, f64::NAN];
    let (inputs, mut out) = (exec.upload(&xs).unwrap(), exec.zeros(xs.len()).unwrap());
    exec.launch(Grid::for_items(xs.len()), transcend(&inputs, &mut out)).unwrap();
    for (x, got) in xs.into_iter().zip(out.download().unwrap()) {
        let sine = libm::sinf(x as f32).into();
        let expected = [libm::exp(x), libm::log(x), libm::pow(x, 1.5), libm::fmod(x, 3.0), sine];
        assert_eq!(got.map(bits), expected.map(bits), "for {x:e}");
    }
}
