//! The methods of [`Atomic`](crate::Atomic), on [`Locked`].

use super::Locked;
use crate::{
    backends::retry::{Change, retry},
    enums,
    op::{self, Op, Supports, arithmetic_methods, bit_methods},
    order::{LoadOrder, Order, SeqCst, StoreOrder},
    scope::Scope,
    space::Space,
    value::Integer,
};
use bytemuck::Pod;

impl<T: Pod, Sp: Space> Locked<T, Sp> {
    /// Reads the value.
    #[inline]
    pub fn load<O: LoadOrder, S: Scope>(&self, _order: O, _scope: S) -> T {
        self.transact::<O, S>(|_| None)
    }

    /// Writes `value`.
    #[inline]
    pub fn store<O: StoreOrder, S: Scope>(&self, mut value: T, _order: O, _scope: S) {
        self.while_locked::<O, S>(|| self.copy::<S, true>(&mut value));
    }

    /// Writes `value`, and returns the old value.
    #[inline]
    pub fn swap<O: Order, S: Scope>(&self, value: T, _order: O, _scope: S) -> T {
        self.transact::<O, S>(|_| Some(value))
    }

    /// Writes `new` if the value has the bits of `current`. It returns the value that it found, as
    /// `Ok` if it wrote.
    #[inline]
    pub fn compare_exchange<O: Order, F: LoadOrder, S: Scope>(
        &self,
        current: T,
        new: T,
        _success: O,
        _failure: F,
        _scope: S,
    ) -> Result<T, T> {
        let next = |old| same_bits(&old, &current).then_some(new);
        let old = if const { matches!(F::KIND, enums::Order::SeqCst) } {
            self.transact::<SeqCst, S>(next)
        } else {
            self.transact::<O, S>(next)
        };
        if same_bits(&old, &current) { Ok(old) } else { Err(old) }
    }

    /// The same as [`compare_exchange`](Self::compare_exchange).
    #[inline]
    pub fn compare_exchange_weak<O: Order, F: LoadOrder, S: Scope>(
        &self,
        current: T,
        new: T,
        success: O,
        failure: F,
        scope: S,
    ) -> Result<T, T> {
        self.compare_exchange(current, new, success, failure, scope)
    }

    /// Replaces the value with what `f` makes of it, and returns the old value.
    ///
    /// `f` runs outside the lock, so it may wait or use this value itself, and it runs again
    /// whenever another thread gets in between. Under contention
    /// [`update_once`](Self::update_once) does far less work, as do the named operations.
    #[inline]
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

    /// As [`update`](Self::update), but `f` runs exactly once, inside the lock.
    ///
    /// Every other thread waits meanwhile. So `f` must not use this value or wait for anyone, as at
    /// a barrier: that never ends. If it panics, the value stays as it was and the lock is freed.
    #[inline]
    pub fn update_once<O: Order, S: Scope>(
        &self,
        _order: O,
        _scope: S,
        f: impl FnOnce(T) -> T,
    ) -> T {
        let mut f = Some(f);
        self.transact::<O, S>(|old| f.take().map(|f| f(old)))
    }

    /// As [`update`](Self::update), but if `f` returns `None` it writes nothing and returns the
    /// value as `Err`.
    #[inline]
    pub fn try_update<O: Order, F: LoadOrder, S: Scope>(
        &self,
        set_order: O,
        fetch_order: F,
        scope: S,
        f: impl FnMut(T) -> Option<T>,
    ) -> Result<T, T> {
        let exchange = |seen, new| self.compare_exchange(seen, new, set_order, fetch_order, scope);
        retry(self.load(fetch_order, scope), f, exchange).map(|change| change.old)
    }

    arithmetic_methods!();

    /// The same as [`fetch_max`](Self::fetch_max): even a load takes the lock.
    #[inline]
    pub fn raise_to<O: Order, S: Scope>(&self, value: T, order: O, scope: S) -> T
    where
        T: Supports<op::Max>,
    {
        self.fetch_max(value, order, scope)
    }

    /// The same as [`fetch_min`](Self::fetch_min): even a load takes the lock.
    #[inline]
    pub fn lower_to<O: Order, S: Scope>(&self, value: T, order: O, scope: S) -> T
    where
        T: Supports<op::Min>,
    {
        self.fetch_min(value, order, scope)
    }

    #[inline(always)]
    fn all_ones() -> T {
        let mut ones = T::zeroed();
        bytemuck::bytes_of_mut(&mut ones).fill(u8::MAX);
        ones
    }

    /// Every target can do every operation under a lock.
    const fn check_op<F, S>() {}

    #[inline]
    fn change<F: Op, O: Order, S: Scope, const RETURNS: bool>(&self, operand: T) -> Change<T>
    where
        T: Supports<F>,
    {
        let mut new = operand;
        let old = self.transact::<O, S>(|old| {
            new = T::apply(old, operand);
            Some(new)
        });
        Change { old, new }
    }
}

impl<T: Integer, Sp: Space> Locked<T, Sp> {
    bit_methods!(T, core::convert::identity, fetch_or fetch_and fetch_xor);
}

/// A loop of its own, since comparing slices calls `memcmp`, which a GPU lacks.
#[inline(always)]
fn same_bits<T: Pod>(a: &T, b: &T) -> bool {
    let bytes = bytemuck::bytes_of(a).iter().zip(bytemuck::bytes_of(b));
    bytes.fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
}
