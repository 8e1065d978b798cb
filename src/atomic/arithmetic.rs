//! The read-modify-write methods.

use super::{Atomic, check_call};
use crate::{
    backends::retry::Change,
    dispatch,
    op::{self, Op, Supports, arithmetic_methods, bit_methods},
    order::Order,
    scope::Scope,
    space::Space,
    value::{Bits, Integer, Value},
};

impl<T: Value, Sp: Space> Atomic<T, Sp> {
    arithmetic_methods!();

    /// A [`fetch_max`](Self::fetch_max) that is only a load when it would change nothing.
    ///
    /// That is much faster on a contended cell, but a call that does not write releases nothing.
    ///
    /// ```
    /// use atomscope::prelude::*;
    ///
    /// let peak = Atomic::new(7);
    /// assert_eq!(peak.raise_to(3, Relaxed, Device), 7);
    /// assert_eq!(peak.raise_to(9, Relaxed, Device), 7);
    /// assert_eq!(peak.into_inner(), 9);
    /// ```
    #[inline(always)]
    pub fn raise_to<O: Order, S: Scope>(&self, value: T, _order: O, _scope: S) -> T
    where
        T: Supports<op::Max>,
    {
        const { Self::check_op::<op::Max, S>() };
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { dispatch::modify_if_changed::<T, op::Max, (O, S, Sp)>(self.word(), value) }
    }

    /// A [`fetch_min`](Self::fetch_min) that is only a load when it would change nothing.
    ///
    /// That is much faster on a contended cell, but a call that does not write releases nothing.
    #[inline(always)]
    pub fn lower_to<O: Order, S: Scope>(&self, value: T, _order: O, _scope: S) -> T
    where
        T: Supports<op::Min>,
    {
        const { Self::check_op::<op::Min, S>() };
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { dispatch::modify_if_changed::<T, op::Min, (O, S, Sp)>(self.word(), value) }
    }

    #[inline(always)]
    fn all_ones() -> T {
        T::from_word(Bits::narrow(u128::MAX))
    }

    pub(super) const fn check_op<F: Op, S: Scope>() {
        check_call::<T>(Some(F::KIND), S::KIND);
    }

    #[inline(always)]
    pub(super) fn change<F: Op, O: Order, S: Scope, const RETURNS: bool>(
        &self,
        operand: T,
    ) -> Change<T>
    where
        T: Supports<F>,
    {
        // SAFETY: an `Atomic` is a valid cell in its space.
        let words = unsafe { dispatch::modify::<T, F, (O, S, Sp), RETURNS>(self.word(), operand) };
        Change { old: T::from_word(words.old), new: T::from_word(words.new) }
    }
}

impl<T: Integer, Sp: Space> Atomic<T, Sp> {
    bit_methods!(T, core::convert::identity, fetch_or fetch_and fetch_xor);
}
