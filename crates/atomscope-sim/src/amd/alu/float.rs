//! Float functions. A sum, product, quotient or root of narrow floats may be rounded twice, by way
//! of an `f64`, to no effect. What the hardware approximates is here the nearest value.

use super::format::{Format, QUIET, power};

/// What an invalid operation gives.
pub(super) const INVALID: u64 = 0xFFF8 << 48;

#[inline(always)]
pub(super) fn propagate(result: f64, operands: &[f64]) -> u64 {
    if !result.is_nan() {
        return result.to_bits();
    }
    operands.iter().find(|x| x.is_nan()).map_or(INVALID, |nan| nan.to_bits() | QUIET)
}

/// A fused multiply-add of narrow floats. An inexact sum is rounded to odd, which a second rounding
/// cannot mistake for a tie.
pub(in crate::amd) fn narrow_fma(a: f64, b: f64, c: f64) -> f64 {
    let product = a * b;
    let sum = product + c;
    let from_c = sum - product;
    let error = (product - (sum - from_c)) + (c - from_c);
    match sum.to_bits() & 1 {
        0 if error > 0.0 => sum.next_up(),
        0 if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}

/// The same, rounded to single precision whatever its destination.
pub(in crate::amd) fn single_fma(a: f64, b: f64, c: f64) -> f64 {
    (narrow_fma(a, b, c) as f32).into()
}

/// A signalling NaN wins and a quiet one loses. -0 is below +0.
fn extremum(a: u64, b: u64, wanted: std::cmp::Ordering) -> u64 {
    let (x, y) = (f64::from_bits(a), f64::from_bits(b));
    match (x.is_nan(), y.is_nan()) {
        (true, _) if a & QUIET == 0 => a | QUIET,
        (_, true) if b & QUIET == 0 => b | QUIET,
        (true, _) => b,
        (false, false) if y.total_cmp(&x) == wanted => b,
        _ => a,
    }
}

pub(in crate::amd) fn min(a: u64, b: u64) -> u64 {
    extremum(a, b, std::cmp::Ordering::Less)
}

pub(in crate::amd) fn max(a: u64, b: u64) -> u64 {
    extremum(a, b, std::cmp::Ordering::Greater)
}

pub(in crate::amd) fn median(a: u64, b: u64, c: u64) -> u64 {
    if [a, b, c].iter().any(|&bits| f64::from_bits(bits).is_nan()) {
        return min(min(a, b), c);
    }
    max(min(a, b), min(max(a, b), c))
}

/// The bit that `v_cmp_class` tests: two for NaNs, then from negative infinity upwards.
pub(super) fn class(format: Format, value: f64) -> u32 {
    let size = match value.abs() {
        nan if nan.is_nan() => return u32::from(value.to_bits() & QUIET != 0),
        0.0 => 0,
        f64::INFINITY => 3,
        finite => 1 + u32::from(finite >= format.least_normal()),
    };
    if value.is_sign_negative() { 5 - size } else { 6 + size }
}

/// A single-precision approximation, which takes and gives no subnormals.
pub(in crate::amd) fn flushed(value: f64, function: fn(f64) -> f64) -> f64 {
    let flush = |x: f64| if x.abs() < Format::SINGLE.least_normal() { 0f64.copysign(x) } else { x };
    flush(function(flush(value)))
}

/// The part above the floor, kept below 1 in a format of that many significant bits.
pub(in crate::amd) fn fraction<const BITS: i32>(value: f64) -> f64 {
    (value - value.floor()).clamp(0.0, 1.0 - power(-BITS))
}

/// A significand from a half up to one, and the exponent that goes with it.
pub(in crate::amd) fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let lift = if value.is_normal() { 0 } else { 64 };
    let normal = value * power(lift);
    let significand = f64::from_bits(normal.to_bits() & !(0x7FF << 52) | 1022 << 52);
    (significand, Format::DOUBLE.exponent(normal) - 1022 - lift)
}

/// A float times two to an integer's power, rounded once.
pub(in crate::amd) fn scale(value: u64, exponent: u64) -> u64 {
    let value = f64::from_bits(value);
    let (significand, own) = split(value);
    let total = (i64::from(own) + exponent as i64).clamp(-2000, 2000) as i32;
    propagate(significand * power(total / 2) * power(total - total / 2), &[value])
}

pub(in crate::amd) fn from_integer(value: u64) -> u64 {
    (value as i64 as f64).to_bits()
}

/// Rounds towards zero and saturates. A NaN gives 0.
pub(in crate::amd) fn to_integer<const LEAST: i64, const MOST: i64>(value: u64) -> u64 {
    (f64::from_bits(value) as i64).clamp(LEAST, MOST) as u64
}

pub(in crate::amd) fn pack_toward_zero(low: u64, high: u64) -> u64 {
    let half = |bits| Format::HALF.narrow_toward_zero(f64::from_bits(bits));
    half(low) | half(high) << 16
}

/// Adds two pairs of 16-bit floats.
pub(in crate::amd) fn add_pairs(format: Format, a: u64, b: u64) -> u64 {
    let add = |shift: u32| {
        let [x, y] = [a, b].map(|pair| format.widen(pair >> shift & 0xFFFF));
        format.narrow(f64::from_bits(propagate(x + y, &[x, y]))) << shift
    };
    add(0) | add(16)
}
