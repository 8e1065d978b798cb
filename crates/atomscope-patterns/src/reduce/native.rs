//! The built-in operators where a GPU has an instruction for them. The results are the host's.

use atomscope::Number;
use atomscope::op::{Max, Min, Op};
use atomscope_kernel::Warp;

pub(super) use crate::backends::extreme;
use crate::backends::reduce_words;
use crate::bits::{cast, is};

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

/// By integers that are in the order of the floats, with -0 below +0.
#[inline(always)]
fn float_extreme<F: Op>(lanes: Warp<'_>, value: f32) -> Option<f32> {
    let flip = |bits: u32| bits ^ (bits.cast_signed() >> 31).cast_unsigned() >> 1;
    let loser = if is::<F, Min>() { i32::MAX } else { i32::MIN }.cast_unsigned();
    let key = if value.is_nan() { loser } else { flip(value.to_bits()) };
    Some(match reduce_words::<F>(lanes.mask(), key, true)? {
        // All are NaNs, of which the host keeps the first.
        best if best == loser => lanes.shuffle(value, lanes.mask().trailing_zeros()),
        best => f32::from_bits(flip(best)),
    })
}
