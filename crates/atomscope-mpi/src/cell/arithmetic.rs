//! The read-modify-write methods. Whatever MPI does not compute itself, the core does.

use atomscope::Integer;
use atomscope::op::{self, Op, Supports};

use super::Remote;
use crate::element::{Class, Element};
use crate::encoding::{self, is};
use crate::error::{Error, Result};
use crate::mode::{Allows, Mode};
use crate::order::RemoteOrder;

/// Each row is a name, the parameter, the arithmetic with its operand, and any further bound.
macro_rules! methods {
    ($($name:ident($($argument:ident: $type:ty)?) = $op:ident($operand:expr) $(for $class:ident)?;)*) => {
        paste::paste! {$(
            #[doc = concat!("As [`atomscope::Atomic::fetch_", stringify!($name), "`]: returns the old value.")]
            #[inline]
            pub fn [<fetch_ $name>](&self, $($argument: $type,)? order: impl RemoteOrder) -> Result<T>
            where
                T: Supports<op::$op> $(+ $class)?,
                M: Allows<op::$op>,
            {
                self.fetch_apply(op::$op, $operand, order)
            }

            #[doc = concat!("As [`atomscope::Atomic::", stringify!($name), "_fetch`]: returns the new value.")]
            #[inline]
            pub fn [<$name _fetch>](&self, $($argument: $type,)? order: impl RemoteOrder) -> Result<T>
            where
                T: Supports<op::$op> $(+ $class)?,
                M: Allows<op::$op>,
            {
                self.apply_fetch(op::$op, $operand, order)
            }

            #[doc = concat!("As [`atomscope::Atomic::", stringify!($name), "`].")]
            #[inline]
            pub fn $name(&self, $($argument: $type,)? order: impl RemoteOrder) -> Result<()>
            where
                T: Supports<op::$op> $(+ $class)?,
                M: Allows<op::$op>,
            {
                self.apply(op::$op, $operand, order)
            }
        )*}
    };
}

impl<T: Element, M: Mode> Remote<'_, T, M> {
    methods! {
        add(value: T) = Add(value);
        sub(value: T) = Sub(value);
        mul(value: T) = Mul(value);
        div(value: T) = Div(value);
        rem(value: T) = Rem(value);
        min(value: T) = Min(value);
        max(value: T) = Max(value);
        minimum(value: T) = Minimum(value);
        maximum(value: T) = Maximum(value);
        and(value: T) = And(value);
        or(value: T) = Or(value);
        xor(value: T) = Xor(value);
        nand(value: T) = Nand(value);
        shl(count: u32) = Shl(T::from_raw(count.into())) for Integer;
        shr(count: u32) = Shr(T::from_raw(count.into())) for Integer;
        inc() = Add(T::one()) for Integer;
        dec() = Sub(T::one()) for Integer;
        inc_mod(limit: T) = IncMod(limit);
        dec_mod(limit: T) = DecMod(limit);
    }

    /// Does the operation `F`, and returns the old value.
    ///
    /// # Errors
    ///
    /// Where the core panics, which is for an integer divisor of zero, before memory is touched.
    #[inline]
    pub fn fetch_apply<F: Op, O: RemoteOrder>(&self, _op: F, operand: T, _order: O) -> Result<T>
    where
        T: Supports<F>,
        M: Allows<F>,
    {
        let divides = is::<F, op::Div>() || is::<F, op::Rem>();
        if divides && T::CLASS != Class::Float && operand.is_zero() {
            return Err(Error::invalid("an integer cannot be divided by zero"));
        }
        self.ordered::<O, _>(|| match self.window.is_native() {
            true => self.fetch(Some(encoding::operand::<T, M, F>(operand))),
            false => self.change(|old| <T as Supports<F>>::apply(old, operand)),
        })
    }

    /// As [`fetch_apply`](Self::fetch_apply), but it returns the new value.
    #[inline]
    pub fn apply_fetch<F: Op, O: RemoteOrder>(&self, op: F, operand: T, order: O) -> Result<T>
    where
        T: Supports<F>,
        M: Allows<F>,
    {
        self.fetch_apply(op, operand, order).map(|old| <T as Supports<F>>::apply(old, operand))
    }

    /// As [`fetch_apply`](Self::fetch_apply), but it returns nothing.
    #[inline]
    pub fn apply<F: Op, O: RemoteOrder>(&self, op: F, operand: T, order: O) -> Result<()>
    where
        T: Supports<F>,
        M: Allows<F>,
    {
        // An acquire must read.
        if !self.window.is_native() || O::ACQUIRES {
            return self.fetch_apply(op, operand, order).map(drop);
        }
        self.ordered::<O, _>(|| self.send(encoding::operand::<T, M, F>(operand)))
    }

    /// As [`atomscope::Atomic::raise_to`]: a [`fetch_max`](Self::fetch_max) that need not write,
    /// nor release, if that would change nothing.
    #[inline]
    pub fn raise_to(&self, value: T, order: impl RemoteOrder) -> Result<T>
    where
        M: Allows<op::Max>,
    {
        self.apply_if_it_changes(op::Max, value, order)
    }

    /// As [`atomscope::Atomic::lower_to`]: a [`fetch_min`](Self::fetch_min) that need not write,
    /// nor release, if that would change nothing.
    #[inline]
    pub fn lower_to(&self, value: T, order: impl RemoteOrder) -> Result<T>
    where
        M: Allows<op::Min>,
    {
        self.apply_if_it_changes(op::Min, value, order)
    }

    #[inline(always)]
    fn apply_if_it_changes<F: Op, O: RemoteOrder>(&self, op: F, operand: T, order: O) -> Result<T>
    where
        T: Supports<F>,
        M: Allows<F>,
    {
        // MPI's own operation is one round trip, as the load would be.
        if self.window.is_native() {
            return self.fetch_apply(op, operand, order);
        }
        let new = |old: T| {
            Some(<T as Supports<F>>::apply(old, operand)).filter(|new| new.to_raw() != old.to_raw())
        };
        let (Ok(old) | Err(old)) = self.ordered::<O, _>(|| self.try_change(false, new))?;
        Ok(old)
    }
}
