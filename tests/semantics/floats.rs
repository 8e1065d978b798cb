use atomscope::prelude::*;
use half::{bf16, f16};
use proptest::prelude::*;

/// Equal bits, or two NaNs. Every float widens to an `f64` exactly.
fn same(a: impl Into<f64>, b: impl Into<f64>) -> bool {
    let (a, b) = (a.into(), b.into());
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

macro_rules! floats {
    ($($test:ident: $float:ident $bits:ident),*) => {$(
        proptest! {
            #![proptest_config(crate::seeded())]

            #[test]
            fn $test(random in any::<[$bits; 2]>()) {
                let edges = [$float::from_bits(0), $float::from_bits(1), $float::MAX, $float::INFINITY, $float::NAN];
                let values = edges.into_iter().chain(random.map($float::from_bits)).flat_map(|x| [x, -x]);
                let (old, v) = random.map($float::from_bits).into();
                for (old, v) in values.flat_map(|x| [(old, x), (x, v), (x, -x), (x, x), (x, $float::NAN)]) {
                    assert_forms!(same, add(v), old, old + v);
                    assert_forms!(same, sub(v), old, old - v);
                    assert_forms!(same, mul(v), old, old * v);
                    assert_forms!(same, div(v), old, old / v);
                    assert_forms!(same, rem(v), old, old % v);

                    let numbers = || [old, v].into_iter().filter(|x| !x.is_nan());
                    let least = numbers().min_by($float::total_cmp).unwrap_or($float::NAN);
                    let greatest = numbers().max_by($float::total_cmp).unwrap_or($float::NAN);
                    let unless_nan = |x| if numbers().count() == 2 { x } else { $float::NAN };
                    assert_forms!(same, min(v), old, least);
                    assert_forms!(same, max(v), old, greatest);
                    assert_forms!(same, minimum(v), old, unless_nan(least));
                    assert_forms!(same, maximum(v), old, unless_nan(greatest));

                    let (low, high) = (Atomic::new(old), Atomic::new(old));
                    assert!(same(low.lower_to(v, Relaxed, Device), old) && same(low.into_inner(), least));
                    assert!(same(high.raise_to(v, Relaxed, Device), old) && same(high.into_inner(), greatest));
                }
            }
        }
    )*};
}

floats!(f16_agrees: f16 u16, bf16_agrees: bf16 u16, f32_agrees: f32 u32, f64_agrees: f64 u64);

#[test]
fn vectors_add_by_element() {
    let equal = |a, b| a == b;
    assert_forms!(
        equal,
        add([0.5, -4.0, 1e30, 0.0]),
        [1.0f32, 2.0, 3.0, 4.0],
        [1.5, -2.0, 1e30, 4.0]
    );
    assert_forms!(|a, b| a == b, sub([0.5, -4.0]), [1.0f32, 2.0], [0.5, 6.0]);
    let halves = |pair: [f32; 2]| pair.map(f16::from_f32);
    assert_forms!(
        |a, b| a == b,
        add(halves([0.5, 1.0])),
        halves([1.0, 2048.0]),
        halves([1.5, 2048.0])
    );
    let brains = |pair: [f32; 2]| pair.map(bf16::from_f32);
    assert_forms!(
        |a, b| a == b,
        sub(brains([0.5, -1.0])),
        brains([1.0, 256.0]),
        brains([0.5, 256.0])
    );
}

#[test]
fn complex_numbers_have_arithmetic() {
    use num_complex::Complex;
    assert_forms!(
        |a, b| a == b,
        mul(Complex::<f32>::i()),
        Complex::new(1.0f32, 2.0),
        Complex::new(-2.0, 1.0)
    );
    assert_forms!(
        |a, b| a == b,
        add(Complex::<f64>::i()),
        Complex::new(1.0f64, 2.0),
        Complex::new(1.0, 3.0)
    );
}
