//! The built-in operators where a GPU has an instruction for them. The results are the host's.

use atomscope::Number;
use atomscope::op::{Max, Maximum, Min, Minimum, Op};
use atomscope_kernel::Warp;
use half::{bf16, f16};

use crate::backends::{self, reduce_words};
use crate::bits::{cast, is};

/// The four ways to keep one of two floats, with no branch. Of two NaNs the first is kept, where
/// an instruction would make a third.
#[inline(always)]
pub(super) fn extreme<F: Op, T: Number>(a: T, b: T) -> Option<T> {
    let greater = is::<F, Max>() || is::<F, Maximum>();
    let nan_wins = is::<F, Minimum>() || is::<F, Maximum>();
    if !(greater || nan_wins || is::<F, Min>()) {
        return None;
    }
    let (kept, [a_is_nan, b_is_nan]) = if is::<T, f16>() || is::<T, bf16>() {
        let infinity = if is::<T, f16>() { 0x7c00 } else { 0x7f80 };
        let bits = [cast::<T, u32>(a), cast::<T, u32>(b)];
        let nans = [bits[0] & 0x7fff > infinity, bits[1] & 0x7fff > infinity];
        let is_above = ordered(bits[1] << 16).cast_signed() > ordered(bits[0] << 16).cast_signed();
        (if nans[0] | (is_above == greater) { b } else { a }, nans)
    } else {
        let is_nan = |value: T| value.partial_cmp(&value).is_none();
        (backends::extreme(a, b, greater)?, [is_nan(a), is_nan(b)])
    };
    let loser = if b_is_nan { a } else { kept };
    let winner = if b_is_nan { b } else { kept };
    let winner = if a_is_nan { a } else { winner };
    Some(if nan_wins { winner } else { loser })
}

/// A float's bits as a signed integer that is in the floats' order, or the other way about.
#[inline(always)]
fn ordered(bits: u32) -> u32 {
    bits ^ (bits.cast_signed() >> 31).cast_unsigned() >> 1
}

/// Combines a value from each lane with one instruction, if there is one.
#[inline(always)]
pub(super) fn at_once<F: Op, T: Number>(lanes: Warp<'_>, value: T, is_float: bool) -> Option<T> {
    if is::<T, f32>() && (is::<F, Min>() || is::<F, Max>()) {
        return float_extreme::<F>(lanes, cast(value)).map(cast);
    }
    if is_float || size_of::<T>() > 4 {
        return None;
    }
    // At the top of the word, a narrow integer keeps its sign and wraps as it should.
    let unused = 32 - 8 * size_of::<T>().min(4);
    let word = cast::<T, u32>(value) << unused;
    reduce_words::<F>(lanes.mask(), word, T::min_value() < T::zero()).map(|all| cast(all >> unused))
}

#[inline(always)]
fn float_extreme<F: Op>(lanes: Warp<'_>, value: f32) -> Option<f32> {
    let loser = if is::<F, Min>() { i32::MAX } else { i32::MIN }.cast_unsigned();
    let key = if value.is_nan() { loser } else { ordered(value.to_bits()) };
    Some(match reduce_words::<F>(lanes.mask(), key, true)? {
        // All are NaNs, of which the host keeps the first.
        best if best == loser => lanes.shuffle(value, lanes.mask().trailing_zeros()),
        best => f32::from_bits(ordered(best)),
    })
}
