//! The path of one call: a cell that only the caller can see takes a plain read and write, and any
//! other goes to the back end.
//!
//! Every `unsafe fn` here needs `cell` to be as [`Atomic::from_ptr`](crate::Atomic::from_ptr) asks.

use crate::{
    access::{ConstAccess, Reading},
    backends::{
        self,
        retry::{Change, retry, retry_into},
    },
    enums::Type,
    op::{Op, Supports, Xor},
    value::{Bits, Raw, Value},
};

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if backends::is_private::<W, A>(cell) {
            backends::read::<W, A>(cell)
        } else {
            backends::load::<W, A>(cell)
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if backends::is_private::<W, A>(cell) {
            backends::write::<W, A>(cell, new);
        } else {
            backends::store::<W, A>(cell, new);
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: ConstAccess>(cell: *mut W, new: W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if !backends::is_private::<W, A>(cell) {
            return backends::swap::<W, A>(cell, new);
        }
        let old = backends::read::<W, A>(cell);
        backends::write::<W, A>(cell, new);
        old
    }
}

#[inline(always)]
unsafe fn exchange_words<W: Bits, A: ConstAccess, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if !backends::is_private::<W, A>(cell) {
            return backends::compare_exchange::<W, A, WEAK>(cell, current, new);
        }
        let old = backends::read::<W, A>(cell);
        if old != current {
            return Err(old);
        }
        backends::write::<W, A>(cell, new);
        Ok(old)
    }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<T: Value, A: ConstAccess, const WEAK: bool>(
    cell: *mut T::Word,
    current: T,
    new: T,
) -> Result<T, T> {
    let (current, new) = (current.into_word(), new.into_word());
    // SAFETY: the caller vouches for `cell`.
    let exchange = |seen, new| unsafe { exchange_words::<_, A, WEAK>(cell, seen, new) };
    let result = if const { matches!(T::KIND, Some(Type::Bool)) } {
        // `true` equals every byte but zero.
        let next = |seen| (T::from_word(seen).into_word() == current).then_some(new);
        retry(current, next, exchange).map(|change| change.old)
    } else {
        exchange(current, new)
    };
    // One conversion for both outcomes: with two, LLVM takes an array apart to choose between them.
    let (Ok(old) | Err(old)) = result;
    let old = T::from_word(old);
    if result.is_ok() { Ok(old) } else { Err(old) }
}

/// `f` may write memory that the exchange must publish, or change the cell itself. So each attempt
/// is a whole compare-and-swap, with its own fence, on a private cell too.
#[inline(always)]
pub(crate) unsafe fn try_update<T: Value, A: ConstAccess>(
    cell: *mut T::Word,
    mut f: impl FnMut(T) -> Option<T>,
) -> Result<T, T> {
    retry_into(
        // SAFETY: the caller vouches for `cell`.
        unsafe { load::<_, Reading<A>>(cell) },
        |seen| f(T::from_word(seen)),
        // SAFETY: as above.
        |seen, new: T| unsafe { exchange_words::<_, A, true>(cell, seen, new.into_word()) },
        |old, _| Ok(T::from_word(old)),
        |seen| Err(T::from_word(seen)),
    )
}

/// Without `RETURNS` the result has no meaning.
#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if !backends::is_private::<_, A>(cell) {
            return modify_atomically::<T, F, A, RETURNS>(cell, operand);
        }
        let change = Change::by::<T, F>(backends::read::<_, A>(cell), operand);
        backends::write::<_, A>(cell, change.new);
        change
    }
}

/// To negate a float, any back end's `xor` will do.
#[inline(always)]
unsafe fn modify_atomically<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { F::KIND.flips(T::KIND).is_none() } {
            return backends::modify::<T, F, A, RETURNS>(cell, operand);
        }
        let bit = Raw(Bits::narrow(F::KIND.flips(T::KIND).unwrap_or_default()));
        backends::modify::<_, Xor, A, RETURNS>(cell, bit)
    }
}

#[inline(always)]
pub(crate) unsafe fn modify_if_changed<T: Value + Supports<F>, F: Op, A: ConstAccess>(
    cell: *mut T::Word,
    operand: T,
) -> T {
    // SAFETY: the caller vouches for `cell`.
    let seen = unsafe { load::<_, Reading<A>>(cell) };
    if Change::by::<T, F>(seen, operand).new == seen {
        return T::from_word(seen);
    }
    // SAFETY: as above.
    T::from_word(unsafe { modify::<T, F, A, true>(cell, operand) }.old)
}
