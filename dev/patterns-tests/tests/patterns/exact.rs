//! Exact sums: their rounding, their special values, and their limit.

use atomscope::scope::System;
use atomscope_kernel::Instance;
use atomscope_kernel::prelude::*;
use atomscope_patterns::op::Add;
use atomscope_patterns::{ExactSum, ExactTotal, host, launch};
use atomscope_patterns_tests::combining::{AddEachKernel, add_each};
use atomscope_testkit::on_executors;
use fastrand::Rng;
use rayon::prelude::*;

use crate::reference::{Real, assert_sums_to, hard_values, true_sum};
use crate::{any_grid, for_each_size, on_pools};

/// Sums with a known answer.
fn edge_cases<F: Real>() -> Vec<(Vec<F>, F)> {
    let (one, two, zero, minus_zero) = (F::one(), F::one() + F::one(), F::zero(), F::neg_zero());
    let (max, infinity, nan) = (F::MAX, F::infinity(), F::nan());
    let (half_step, normal) = (F::epsilon() / two, F::min_positive_value());
    let least = normal * F::epsilon();
    let top_half_step = two.powi(i32::from(max.integer_decode().1) - 1);
    vec![
        (vec![], zero),
        (vec![minus_zero; 70], minus_zero),
        (vec![minus_zero, zero], zero),
        (vec![minus_zero, -one, one], zero),
        (vec![minus_zero, least, max, -least, -max], zero),
        (vec![least, least], least * two),
        (vec![normal, -least], normal - least),
        (vec![max, -least, -max], -least),
        // Ties go to even, and the least thing beyond a tie decides it.
        (vec![one, half_step], one),
        (vec![one, half_step, least], one + F::epsilon()),
        (vec![one + F::epsilon(), half_step], one + F::epsilon() * two),
        (vec![-one - F::epsilon(), -half_step, least], -one - F::epsilon()),
        (vec![two - F::epsilon(), half_step], two),
        (vec![max, max, -max], max),
        (vec![max, top_half_step, -least], max),
        (vec![max, top_half_step], infinity),
        (vec![-max; 5000], -infinity),
        (vec![infinity, -max, -max], infinity),
        (vec![one, -infinity], -infinity),
        (vec![infinity, one, -infinity], nan),
        (vec![max, -nan, infinity], nan),
    ]
}

fn check_edge_cases<F: Real>(sum: impl Fn(&[F]) -> ExactTotal<F>) {
    for (values, expected) in edge_cases() {
        let value = sum(&values).value();
        let start = &values[..values.len().min(5)];
        assert_eq!(
            bytemuck::bytes_of(&value),
            bytemuck::bytes_of(&expected),
            "{value:?}: {start:?}"
        );
    }
}

#[test]
fn edge_cases_sum_in_turn() {
    check_edge_cases::<f32>(|values| values.iter().copied().collect());
    check_edge_cases::<f64>(|values| values.iter().copied().collect());
}

#[on_executors]
fn edge_cases_reduce(exec: &Executor) {
    fn check<F: Real>(exec: &Executor)
    where
        Add: launch::Compiled<ExactTotal<F>>,
    {
        let sum = |values: &[F]| launch::reduce(Add, &exec.upload(values)?, ExactTotal::new());
        check_edge_cases(|values| sum(values).unwrap());
    }
    check::<f32>(exec);
    check::<f64>(exec);
}

#[test]
fn any_values_round_correctly() {
    fn check<F: Real>(rng: &mut Rng) {
        let len = rng.usize(..12);
        let values = hard_values::<F>(rng, len);
        let expected = true_sum(values.iter().copied()).text();
        assert_eq!(values.iter().copied().collect::<ExactTotal<F>>().value().text(), expected);
        assert_eq!(host::reduce(Add, &values, ExactTotal::<F>::new()).value().text(), expected);
    }
    let mut rng = Rng::with_seed(1);
    for _ in 0..1500 {
        check::<f32>(&mut rng);
        check::<f64>(&mut rng);
    }
}

#[test]
fn a_thread_s_partial_sum_never_overflows() {
    // The largest significand at each height within a window, more times than one has room for.
    for height in (0..64).step_by(7).chain([33, 34]) {
        let value = -(2.0 - f64::EPSILON) * 2f64.powi(height);
        let total = host::reduce(Add, &[value; 1 << 13], ExactTotal::new());
        assert_eq!(total.value(), value * 8192.0);
    }
}

#[test]
fn threads_agree_with_the_reference() {
    on_pools(|rng| {
        let values = hard_values::<f64>(rng, 40_000);
        let (shared, halves) = (ExactSum::new(), ExactSum::new());
        values.par_iter().for_each(|&value| shared.add(value, System));
        let parts = values.par_chunks(999).map(|part| part.iter().copied().collect());
        parts.for_each(|part| halves.merge(&part, System));
        let reduced = host::reduce(Add, &values, ExactTotal::new());
        let sums =
            [shared.load(System), halves.load(System), reduced].map(|sum| sum.value().text());
        assert_eq!(sums, [true_sum(values); 3].map(Real::text));
    });
}

#[on_executors]
fn kernels_add_and_round(exec: &Executor) {
    fn check<F: Real>(exec: &Executor)
    where
        AddEachKernel<F>: Instance,
    {
        for_each_size(exec, |rng, len| {
            let (values, grid) = (hard_values::<F>(rng, len), any_grid(rng));
            let (mut sum, mut rounded) = (exec.zeros(1)?, exec.zeros::<F>(grid.blocks().count())?);
            exec.launch(grid, add_each::<F>(&exec.upload(&values)?, &mut sum, &mut rounded))?;
            let total: ExactTotal<F> = sum.download()?[0];
            assert_sums_to(total, values);
            assert!(rounded.download()?.iter().all(|sum| sum.text() == total.value().text()));
            Ok(())
        });
    }
    check::<f32>(exec);
    check::<f64>(exec);
}

#[test]
fn the_stated_size_and_capacity_hold_and_past_them_is_nan() {
    fn check<F: Real>(bytes: usize, doublings: u32) {
        assert_eq!([size_of::<ExactSum<F>>(), size_of::<ExactTotal<F>>()], [bytes; 2]);
        assert_eq!(ExactTotal::<F>::MAX_ADDS, 1 << doublings);
        let (mut up, mut down) = (ExactTotal::from(F::MAX), ExactTotal::from(-F::MAX));
        for doubled in 1..doublings + 9 {
            up.merge(&{ up });
            down.merge(&{ down });
            let mut rest = ExactTotal::from(F::one());
            rest.merge(&up);
            rest.merge(&down);
            let expected = if doubled <= doublings { F::one() } else { F::nan() };
            assert_eq!(rest.value().text(), expected.text(), "after {doubled} doublings");
            assert_eq!(rest.is_saturated(), doubled > doublings);
        }
    }
    check::<f32>(92, 75);
    check::<f64>(548, 78);
}
