//! A correctly rounded sum that shares nothing with the helper's, and data that is hard to sum.

use std::fmt::Debug;
use std::str::FromStr;

use atomscope_patterns::{ExactFloat, ExactTotal};
use fastrand::Rng;
use num_bigint::BigInt;

use crate::many;

pub(crate) trait Real: ExactFloat + FromStr<Err: Debug> + Into<f64> {
    const MAX: Self;

    /// Any finite value, with every exponent as likely.
    fn any(rng: &mut Rng) -> Self {
        let mut value = Self::nan();
        while !value.is_finite() {
            rng.fill(bytemuck::bytes_of_mut(&mut value));
        }
        value
    }

    /// Tells -0 from +0, and all NaNs from all numbers.
    fn text(self) -> String {
        format!("{self:?}")
    }
}

impl Real for f32 {
    const MAX: Self = Self::MAX;
}

impl Real for f64 {
    const MAX: Self = Self::MAX;
}

/// Adds finite values as one big integer, writes that in decimal, and lets std's parser round it.
pub(crate) fn true_sum<F: Real>(values: impl IntoIterator<Item = F>) -> F {
    const SCALE: i32 = 1075;
    let scaled = |value: F| {
        let (significand, exponent, sign) = value.integer_decode();
        (BigInt::from(significand) * sign) << (i32::from(exponent) + SCALE)
    };
    let sum: BigInt = values.into_iter().map(scaled).sum();
    format!("{}e-{SCALE}", sum * BigInt::from(5).pow(SCALE as u32)).parse().unwrap()
}

#[track_caller]
pub(crate) fn assert_sums_to<F: Real>(total: ExactTotal<F>, values: impl IntoIterator<Item = F>) {
    assert_eq!(total.value().text(), true_sum(values).text());
}

/// Values of any size, of one size, or subnormal; and half the time, most of them cancel.
pub(crate) fn hard_values<F: Real>(rng: &mut Rng, len: usize) -> Vec<F> {
    let (pattern, scale) = (rng.u8(..3), F::any(rng));
    let mut values = many(len, || match (pattern, F::from(rng.f64() - 0.4).unwrap()) {
        (0, _) => F::any(rng),
        (1, fraction) => fraction * scale,
        (_, fraction) => fraction * F::min_positive_value(),
    });
    if rng.bool() {
        (0..len / 2).skip(1).for_each(|item| values[len - 1 - item] = -values[item]);
        rng.shuffle(&mut values);
    }
    values
}
