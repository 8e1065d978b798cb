//! Adding to an accumulator's words, which are either one thread's own or shared.

use atomscope::prelude::*;

use super::ExactFloat;

// The flags: what was added that the digits cannot show.
pub(super) const NAN: u32 = 1;
pub(super) const INFINITY: u32 = 2;
pub(super) const NEGATIVE_INFINITY: u32 = 4;
pub(super) const NEGATIVE_ZERO: u32 = 8;
/// +0, or values that cancelled. Neither zero need be flagged once a digit is set.
pub(super) const ZERO: u32 = 16;
pub(super) const SATURATED: u32 = 32;

pub(super) const fn flags_at<F: ExactFloat>() -> usize {
    2 * F::DIGITS
}

pub(crate) trait Store {
    /// Adds to a word, and says whether it wrapped.
    fn add(&mut self, index: usize, digit: u32) -> bool;

    fn or(&mut self, index: usize, flags: u32);
}

impl Store for &mut [u32] {
    #[inline(always)]
    fn add(&mut self, index: usize, digit: u32) -> bool {
        let wrapped;
        (self[index], wrapped) = self[index].overflowing_add(digit);
        wrapped
    }

    #[inline(always)]
    fn or(&mut self, index: usize, flags: u32) {
        self[index] |= flags;
    }
}

impl<Sp: Space, S: Scope> Store for (&[Atomic<u32, Sp>], S) {
    #[inline(always)]
    fn add(&mut self, index: usize, digit: u32) -> bool {
        self.0[index].fetch_add(digit, Relaxed, self.1).overflowing_add(digit).1
    }

    #[inline(always)]
    fn or(&mut self, index: usize, flags: u32) {
        self.0[index].or(flags, Relaxed, self.1);
    }
}

/// Adds `amount` to one of the two magnitudes, from its digit `first` up.
#[inline(always)]
pub(super) fn add_digits<F: ExactFloat>(
    store: &mut impl Store,
    negative: bool,
    first: usize,
    mut amount: u128,
) {
    let (side, mut place) = (if negative { F::DIGITS } else { 0 }, first);
    while amount != 0 {
        if place >= F::DIGITS {
            return store.or(flags_at::<F>(), SATURATED);
        }
        let digit = amount as u32;
        let carry = digit != 0 && store.add(side + place, digit);
        amount = (amount >> 32) + u128::from(carry);
        place += 1;
    }
}

/// Adds the word at `index` of another accumulator.
#[inline(always)]
pub(crate) fn add_word<F: ExactFloat>(mut store: impl Store, index: usize, word: u32) {
    if index < flags_at::<F>() {
        let negative = index >= F::DIGITS;
        let place = if negative { index - F::DIGITS } else { index };
        add_digits::<F>(&mut store, negative, place, word.into());
    } else if word != 0 {
        store.or(index, word);
    }
}
