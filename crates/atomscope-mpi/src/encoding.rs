//! How a value lies in a window, so that MPI's operation gives the core's result.
//!
//! Most modes store a value's own bits. `Min` and `Max` store a key, which MPI compares as a signed
//! integer: its float comparison depends on which side has a NaN, and Open MPI compares unsigned
//! integers as signed over TCP.
//!
//! Flipping a negative float's other bits orders all floats from -NaN through -0 and +0 to +NaN.
//! Adding or taking away the number of NaNs of one sign then wraps those around, so that every NaN
//! lies at the end that loses. Each step can be undone, so a NaN keeps its bits.

use std::any::TypeId;

use atomscope::op::{self, Op};

use crate::element::{Class, Element, Word};
use crate::mode::{Mode, Native};

/// Whether `F` is the operation `G`. The compiler folds it away.
#[inline(always)]
pub(crate) fn is<F: Op, G: Op>() -> bool {
    TypeId::of::<F>() == TypeId::of::<G>()
}

/// The word that stands for `value` in a window.
#[inline(always)]
pub(crate) fn encode<T: Element, M: Mode>(value: T) -> T::Wire {
    let raw = value.to_raw();
    T::Wire::truncate(match (turn::<T, M>(), T::CLASS) {
        (None, _) | (_, Class::Signed) => raw,
        (Some(_), Class::Unsigned) => raw ^ T::Wire::SIGN,
        (Some(turn), Class::Float) => flip_if_negative::<T::Wire>(raw).wrapping_add(turn),
    })
}

/// The value for which `word` stands.
#[inline(always)]
pub(crate) fn decode<T: Element, M: Mode>(word: T::Wire) -> T {
    let raw: u64 = word.into();
    T::from_raw(match (turn::<T, M>(), T::CLASS) {
        (None, _) | (_, Class::Signed) => raw,
        (Some(_), Class::Unsigned) => raw ^ T::Wire::SIGN,
        (Some(turn), Class::Float) => flip_if_negative::<T::Wire>(raw.wrapping_sub(turn)),
    })
}

/// The word with which the mode's own operation does `F` with `operand`.
#[inline(always)]
pub(crate) fn operand<T: Element, M: Mode, F: Op>(operand: T) -> T::Wire {
    let (raw, sign) = (operand.to_raw(), T::Wire::SIGN);
    let is_nan = operand.partial_cmp(&operand).is_none();
    T::Wire::truncate(match M::NATIVE {
        Some(Native::Sum) if is::<F, op::Sub>() && T::CLASS == Class::Float => raw ^ sign,
        Some(Native::Sum) if is::<F, op::Sub>() => raw.wrapping_neg(),
        // A NaN changes nothing, not even another NaN.
        Some(Native::Min) if is_nan => sign - 1,
        Some(Native::Max) if is_nan => sign,
        _ => encode::<T, M>(operand).into(),
    })
}

/// As what sort of number MPI must treat the words. Unsigned arithmetic wraps, as the core's does.
pub(crate) fn class<T: Element, M: Mode>() -> Class {
    match M::NATIVE {
        Some(Native::Min | Native::Max) => Class::Signed,
        Some(Native::Sum | Native::Product) if T::CLASS == Class::Float => Class::Float,
        _ => Class::Unsigned,
    }
}

/// For a mode that stores keys, how far it turns a float's.
#[inline(always)]
fn turn<T: Element, M: Mode>() -> Option<u64> {
    match M::NATIVE {
        Some(Native::Max) => Some(T::Wire::FRACTION),
        Some(Native::Min) => Some(T::Wire::FRACTION.wrapping_neg()),
        _ => None,
    }
}

#[inline(always)]
fn flip_if_negative<W: Word>(raw: u64) -> u64 {
    if raw & W::SIGN == 0 { raw } else { raw ^ (W::SIGN - 1) }
}
