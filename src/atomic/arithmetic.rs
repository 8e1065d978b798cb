//! The read-modify-write methods.

use super::Atomic;
use crate::{
    ladder,
    op::{self, Op, Supports},
    order::Order,
    scope::Scope,
    space::Space,
    value::{Integer, Value},
};

/// One row of the operations table, as three methods on top of the three `apply` methods.
macro_rules! named_methods {
    ($name:ident [$bound:path] ($($arg:ident: $type:ty)?) $op:ident($operand:expr) [$($alias:literal)?] $doc:literal) => {
        paste::paste! {
            #[doc = concat!($doc, " Returns the old value.")]
            #[inline(always)]
            #[track_caller]
            pub fn [<fetch_ $name>]<O: Order, S: Scope>(&self, $($arg: $type,)? order: O, scope: S) -> T
            where
                T: $bound,
            {
                self.fetch_apply(op::$op, $operand, order, scope)
            }

            #[doc = concat!($doc, " Returns the new value.")]
            #[inline(always)]
            #[track_caller]
            pub fn [<$name _fetch>]<O: Order, S: Scope>(&self, $($arg: $type,)? order: O, scope: S) -> T
            where
                T: $bound,
            {
                self.apply_fetch(op::$op, $operand, order, scope)
            }

            #[doc = $doc]
            #[inline(always)]
            #[track_caller]
            pub fn $name<O: Order, S: Scope>(&self, $($arg: $type,)? order: O, scope: S)
            where
                T: $bound,
            {
                self.apply(op::$op, $operand, order, scope)
            }
        }
    };
}
pub(crate) use named_methods;

impl<T: Value, Sp: Space> Atomic<T, Sp> {
    op::operations!(named_methods);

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
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { ladder::modify_if_changed::<T, op::Max, (O, S, Sp)>(self.word(), value) }
    }

    /// A [`fetch_min`](Self::fetch_min) that is only a load when it would change nothing.
    ///
    /// That is much faster on a contended cell, but a call that does not write releases nothing.
    #[inline(always)]
    pub fn lower_to<O: Order, S: Scope>(&self, value: T, _order: O, _scope: S) -> T
    where
        T: Supports<op::Min>,
    {
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { ladder::modify_if_changed::<T, op::Min, (O, S, Sp)>(self.word(), value) }
    }

    /// Does the operation `F`, and returns the old value. It is for code that is generic over the
    /// [operation](crate::op).
    #[inline(always)]
    #[track_caller]
    pub fn fetch_apply<F: Op, O: Order, S: Scope>(
        &self,
        _op: F,
        operand: T,
        _order: O,
        _scope: S,
    ) -> T
    where
        T: Supports<F>,
    {
        T::check(operand);
        // SAFETY: an `Atomic` is a valid cell in its space.
        T::from_word(unsafe { ladder::modify::<T, F, (O, S, Sp), true>(self.word(), operand) }.old)
    }

    /// Does the operation `F`, and returns the new value.
    #[inline(always)]
    #[track_caller]
    pub fn apply_fetch<F: Op, O: Order, S: Scope>(
        &self,
        _op: F,
        operand: T,
        _order: O,
        _scope: S,
    ) -> T
    where
        T: Supports<F>,
    {
        T::check(operand);
        // SAFETY: an `Atomic` is a valid cell in its space.
        T::from_word(unsafe { ladder::modify::<T, F, (O, S, Sp), true>(self.word(), operand) }.new)
    }

    /// Does the operation `F`.
    #[inline(always)]
    #[track_caller]
    pub fn apply<F: Op, O: Order, S: Scope>(&self, _op: F, operand: T, _order: O, _scope: S)
    where
        T: Supports<F>,
    {
        T::check(operand);
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { ladder::modify::<T, F, (O, S, Sp), false>(self.word(), operand) };
    }
}
