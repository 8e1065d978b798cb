//! The methods that every value has: load, store, swap, compare-and-swap and `update`.

use super::{Atomic, check_call};
use crate::{
    dispatch,
    order::{LoadOrder, Order, StoreOrder},
    scope::Scope,
    space::Space,
    value::Value,
};

impl<T: Value, Sp: Space> Atomic<T, Sp> {
    /// Reads the value.
    #[inline(always)]
    pub fn load<O: LoadOrder, S: Scope>(&self, _order: O, _scope: S) -> T {
        const { check_call::<T>(None, S::KIND) };
        // SAFETY: an `Atomic` is a valid cell in its space.
        T::from_word(unsafe { dispatch::load::<_, (O, S, Sp)>(self.word()) })
    }

    /// Writes `value`.
    #[inline(always)]
    pub fn store<O: StoreOrder, S: Scope>(&self, value: T, _order: O, _scope: S) {
        const { check_call::<T>(None, S::KIND) };
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { dispatch::store::<_, (O, S, Sp)>(self.word(), value.into_word()) }
    }

    /// Writes `value`, and returns the old value.
    #[doc(alias("exchange", "atomicExch"))]
    #[inline(always)]
    pub fn swap<O: Order, S: Scope>(&self, value: T, _order: O, _scope: S) -> T {
        const { check_call::<T>(None, S::KIND) };
        // SAFETY: an `Atomic` is a valid cell in its space.
        T::from_word(unsafe { dispatch::swap::<_, (O, S, Sp)>(self.word(), value.into_word()) })
    }

    /// Writes `new` if the value is `current`. It returns the value that it found, as `Ok` if it
    /// wrote.
    ///
    /// It compares bits, so a NaN equals itself and -0 differs from +0.
    ///
    /// ```
    /// use atomscope::prelude::*;
    ///
    /// let slot = Atomic::new(0u64);
    /// assert_eq!(slot.compare_exchange(0, 7, AcqRel, Acquire, Device), Ok(0));
    /// assert_eq!(slot.compare_exchange(0, 9, AcqRel, Acquire, Device), Err(7));
    /// ```
    #[doc(alias("compare_exchange_strong", "atomicCAS"))]
    #[inline(always)]
    pub fn compare_exchange<O: Order, F: LoadOrder, S: Scope>(
        &self,
        current: T,
        new: T,
        _success: O,
        _failure: F,
        _scope: S,
    ) -> Result<T, T> {
        const { check_call::<T>(None, S::KIND) };
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { dispatch::compare_exchange::<T, (O, F, S, Sp), false>(self.word(), current, new) }
    }

    /// As [`compare_exchange`](Self::compare_exchange), but it may fail even if the value is
    /// `current`. In a loop, that is cheaper on some hosts.
    #[inline(always)]
    pub fn compare_exchange_weak<O: Order, F: LoadOrder, S: Scope>(
        &self,
        current: T,
        new: T,
        _success: O,
        _failure: F,
        _scope: S,
    ) -> Result<T, T> {
        const { check_call::<T>(None, S::KIND) };
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { dispatch::compare_exchange::<T, (O, F, S, Sp), true>(self.word(), current, new) }
    }

    /// Replaces the value with what `f` makes of it, and returns the old value.
    ///
    /// `f` runs again whenever another thread gets in between. The write has `set_order`, and the
    /// reads `fetch_order`.
    ///
    /// ```
    /// use atomscope::prelude::*;
    ///
    /// let level = Atomic::new(250u8);
    /// level.update(Relaxed, Relaxed, Device, |old| old.saturating_add(10));
    /// assert_eq!(level.into_inner(), 255);
    /// ```
    #[inline(always)]
    pub fn update<O: Order, F: LoadOrder, S: Scope>(
        &self,
        set_order: O,
        fetch_order: F,
        scope: S,
        mut f: impl FnMut(T) -> T,
    ) -> T {
        let (Ok(old) | Err(old)) = self.try_update(set_order, fetch_order, scope, |v| Some(f(v)));
        old
    }

    /// As [`update`](Self::update), but if `f` returns `None` it writes nothing and returns the
    /// value as `Err`.
    #[doc(alias = "fetch_update")]
    #[inline(always)]
    pub fn try_update<O: Order, F: LoadOrder, S: Scope>(
        &self,
        _set_order: O,
        _fetch_order: F,
        _scope: S,
        f: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        const { check_call::<T>(None, S::KIND) };
        // SAFETY: an `Atomic` is a valid cell in its space.
        unsafe { dispatch::try_update::<T, (O, F, S, Sp)>(self.word(), f) }
    }
}
