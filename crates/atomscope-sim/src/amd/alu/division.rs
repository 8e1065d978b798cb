//! The three steps around the Newton iteration with which a compiler divides floats.

use super::float::{INVALID, narrow_fma, propagate};
use super::format::{Format, QUIET, power};

/// By what power of two an extreme operand is scaled, and from what gap between the exponents.
fn scaling(format: Format) -> (i32, i32) {
    if format == Format::DOUBLE { (128, 768) } else { (64, 96) }
}

/// `v_div_scale`: scales the numerator or the denominator, whichever comes first, so that the
/// iteration meets no subnormal. The flag says that the quotient will have to be scaled back.
pub(in crate::amd) fn prescale(format: Format, operands: [u64; 3]) -> (u64, bool) {
    let [value, denominator, numerator] = operands.map(f64::from_bits);
    if numerator == 0.0 || denominator == 0.0 {
        return (INVALID, false);
    }
    let (step, gap) = scaling(format);
    let is_tiny = |x: f64| x.abs() < format.least_normal();
    // The powers for the numerator and for the denominator.
    let (above, below) = match (is_tiny(denominator.recip()), is_tiny(numerator / denominator)) {
        _ if format.exponent(numerator) - format.exponent(denominator) >= gap => (0, step),
        _ if is_tiny(denominator) => (step, step),
        (true, true) => (0, -step),
        (true, false) => (-step, -step),
        (false, true) => (step, 0),
        _ if format.exponent(numerator) <= format.fraction_bits() + 1 => (step, step),
        _ => (0, 0),
    };
    let exponent = if value == denominator { below } else { above };
    (propagate(value * power(exponent), &[value]), above != below)
}

/// `v_div_fmas`: the last multiply-add. If flagged it undoes the scaling, before it rounds:
/// upwards for a large quotient and downwards for a small one.
pub(in crate::amd) fn postscale(format: Format, operands: [u64; 3], flag: bool) -> (u64, bool) {
    let [a, b, c] = operands.map(f64::from_bits);
    let step = if flag { scaling(format).0 } else { 0 };
    let factor = power(if c.abs() >= 1.0 { step } else { -step });
    if format != Format::DOUBLE {
        return (propagate(narrow_fma(a, b, c) * factor, &[a, b, c]), false);
    }
    let mut sum = a.mul_add(b, c);
    // A sum that was rounded onto a tie between two subnormals goes back to the side it came from.
    if factor < 1.0 && (sum * power(1074 - step)).fract().abs() == 0.5 {
        match a.mul_add(b, c - sum) {
            error if error > 0.0 => sum = sum.next_up(),
            error if error < 0.0 => sum = sum.next_down(),
            _ => {}
        }
    }
    (propagate(sum * factor, &[a, b, c]), false)
}

/// `v_div_fixup`: the quotient's sign, and the cases that the iteration cannot do.
pub(in crate::amd) fn fix_up(format: Format, operands: [u64; 3]) -> u64 {
    let [quotient, denominator, numerator] = operands.map(f64::from_bits);
    let underflow = -format.bias() - format.fraction_bits();
    let magnitude = match (numerator.abs(), denominator.abs()) {
        _ if numerator.is_nan() => return operands[2] | QUIET,
        _ if denominator.is_nan() => return operands[1] | QUIET,
        (0.0, 0.0) | (f64::INFINITY, f64::INFINITY) => return INVALID,
        (f64::INFINITY, _) | (_, 0.0) => f64::INFINITY,
        (0.0, _) | (_, f64::INFINITY) => 0.0,
        _ if format.exponent(numerator) - format.exponent(denominator) < underflow => 0.0,
        // The iteration overflowed.
        _ if quotient.is_nan() => f64::INFINITY,
        _ => quotient.abs(),
    };
    (operands[1] ^ operands[2]) & 1 << 63 | magnitude.to_bits()
}
