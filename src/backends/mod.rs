//! The back ends, and the one compare-and-swap loop that they share.
//!
//! A back end is a folder that exports these, each generic over a word and an `Access`:
//!
//! - `is_private`: whether no other thread takes part, and `read` and `write` for such a cell;
//! - `load`, `store`, `swap`, `compare_exchange` and `modify` for any other cell;
//! - `fence`, `back_off` for a thread that waits, and the trait `Cell` for what it needs of a word;
//! - `check_target`, which refuses at compile time what it cannot do;
//! - `f16_to_f32` and `f16_from_f32`.
//!
//! Each `unsafe fn` needs `cell` to be as [`Atomic::from_ptr`](crate::Atomic::from_ptr) asks.

cfg_if::cfg_if! {
    if #[cfg(target_arch = "nvptx64")] {
        mod cuda;
        pub(crate) use cuda::*;
    } else if #[cfg(target_arch = "amdgpu")] {
        mod amd;
        pub(crate) use amd::*;
    } else {
        mod host;
        pub(crate) use host::*;
    }
}

use crate::{
    kinds::{self, Type},
    op::{Op, Supports},
    value::{Bits, Value},
};

/// What a read-modify-write found, and what it stored.
#[derive(Clone, Copy)]
pub(crate) struct Change<W> {
    pub old: W,
    pub new: W,
}

impl<W: Bits> Change<W> {
    /// What the operation `F` makes of `old`.
    #[inline(always)]
    pub(crate) fn by<T: Value<Word = W> + Supports<F>, F: Op>(old: W, operand: T) -> Self {
        Self { old, new: T::apply(T::from_word(old), operand).into_word() }
    }
}

/// The loop: offers `next(seen)` until `exchange` takes it or `next` declines.
///
/// It compares words, never values, so it ends on a NaN too.
#[inline(always)]
pub(crate) fn retry<W: Copy>(
    seen: W,
    next: impl FnMut(W) -> Option<W>,
    exchange: impl FnMut(W, W) -> Result<W, W>,
) -> Result<Change<W>, W> {
    retry_into(seen, next, exchange, |old, new| Ok(Change { old, new }), Err)
}

/// [`retry`], with its result made where the loop ends. Converting it afterwards costs instructions
/// that std's `try_update` does not have.
#[inline(always)]
pub(crate) fn retry_into<W: Copy, N: Copy, R>(
    mut seen: W,
    mut next: impl FnMut(W) -> Option<N>,
    mut exchange: impl FnMut(W, N) -> Result<W, W>,
    taken: impl FnOnce(W, N) -> R,
    declined: impl FnOnce(W) -> R,
) -> R {
    while let Some(new) = next(seen) {
        match exchange(seen, new) {
            Ok(old) => return taken(old, new),
            Err(found) => seen = found,
        }
    }
    declined(seen)
}

/// The result of a [`retry`] whose `next` never declines.
#[inline(always)]
fn always<W: Copy>(result: Result<Change<W>, W>) -> Change<W> {
    result.unwrap_or_else(|old| Change { old, new: old })
}

/// The operand for an integer instruction. For `and`, `true` must keep every bit of a true byte.
#[inline(always)]
fn instruction_operand<T: Value, F: Op>(operand: T) -> T::Word {
    let word = operand.into_word();
    if const { matches!((T::KIND, F::KIND), (Some(Type::Bool), kinds::Op::And)) } {
        return Bits::narrow(word.widen().wrapping_neg());
    }
    word
}

/// Whether this is `xor` on a `bool`. The instruction leaves a byte above 1 true, which changes
/// nothing, so on such a byte the loop must do the operation after it.
const fn is_bool_xor<T: Value, F: Op>() -> bool {
    matches!((T::KIND, F::KIND), (Some(Type::Bool), kinds::Op::Xor))
}
