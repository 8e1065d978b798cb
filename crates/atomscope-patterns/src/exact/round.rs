//! From an accumulator's words to the nearest float.

use super::ExactFloat;
use super::digits::{self, INFINITY, NAN, NEGATIVE_INFINITY, NEGATIVE_ZERO, SATURATED};

#[inline]
pub(super) fn value<F: ExactFloat>(mut words: F::Words) -> F {
    let words = words.as_mut();
    let flags = words[digits::flags_at::<F>()];
    let infinity = u64::from(F::SPECIAL) << F::FRACTION;
    let infinities = flags & (INFINITY | NEGATIVE_INFINITY);
    if flags & (NAN | SATURATED) != 0 || infinities == INFINITY | NEGATIVE_INFINITY {
        return F::join(false, infinity | 1 << (F::FRACTION - 1));
    }
    if infinities != 0 {
        return F::join(infinities == NEGATIVE_INFINITY, infinity);
    }
    let (added, taken) = words[..2 * F::DIGITS].split_at_mut(F::DIGITS);
    let Some(top) = (0..F::DIGITS).rfind(|&place| added[place] != taken[place]) else {
        return F::join(flags == NEGATIVE_ZERO && added.iter().all(|&digit| digit == 0), 0);
    };
    let negative = taken[top] > added[top];
    let (larger, smaller) = if negative { (taken, added) } else { (added, taken) };
    let mut borrow = false;
    for (digit, &other) in larger.iter_mut().zip(&*smaller) {
        (*digit, borrow) = digit.borrowing_sub(other, borrow);
    }
    F::join(negative, nearest(larger, F::FRACTION).min(infinity))
}

/// The bits of the positive float nearest to `digits`, as if the exponent had no limit.
#[inline]
fn nearest(digits: &[u32], fraction: u32) -> u64 {
    let bit = |position: u32| u64::from(digits[position as usize / 32] >> (position % 32) & 1);
    let top = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
    let length = 32 * (top as u32 + 1) - digits[top].leading_zeros();
    let dropped = length.saturating_sub(fraction + 1);
    let significand = (dropped..length).rfold(0, |bits, position| bits << 1 | bit(position));
    let rounds_up = dropped.checked_sub(1).is_some_and(|half| {
        let (whole, part) = (half as usize / 32, (1 << (half % 32)) - 1);
        let beyond = digits[whole] & part != 0 || digits[..whole].iter().any(|&digit| digit != 0);
        bit(half) == 1 && (beyond || significand & 1 == 1)
    });
    // The significand's leading bit adds one to the exponent field, as does a carry out of it.
    (u64::from(dropped) << fraction) + significand + u64::from(rounds_up)
}
