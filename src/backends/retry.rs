//! The one compare-and-swap loop, and its result.

use crate::{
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
pub(super) fn always<W: Copy>(result: Result<Change<W>, W>) -> Change<W> {
    result.unwrap_or_else(|old| Change { old, new: old })
}
