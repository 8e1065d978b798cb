//! The free functions: [`fence`], and each method of [`Atomic`] over a raw pointer.

use crate::{
    atomic::Atomic,
    backends,
    op::{self, Supports},
    order::{FenceOrder, LoadOrder, Order, StoreOrder},
    scope::Scope,
    space::Generic,
    value::{Integer, Value},
};

/// Orders the accesses before and after it, for the threads in `scope`.
///
/// A release fence pairs with an acquire fence through any atomic write after the one and read
/// before the other. At `Thread` scope it only keeps the compiler from moving accesses across it.
///
/// ```
/// use atomscope::prelude::*;
///
/// let (data, ready) = (Atomic::new(0), Atomic::new(false));
/// data.store(42, Relaxed, Device);
/// fence(Release, Device);
/// ready.store(true, Relaxed, Device);
/// ```
#[doc(alias("atomic_thread_fence", "__threadfence"))]
#[inline(always)]
pub fn fence<O: FenceOrder, S: Scope>(_order: O, _scope: S) {
    backends::fence::<(O, S, Generic)>();
}

macro_rules! functions {
    ($(
        $(#[$attribute:meta])*
        $method:ident [$($generics:tt)*] ($($arg:ident: $type:ty),*) $(-> $result:ty)?;
    )*) => {paste::paste! {$(
        #[doc = concat!("[`Atomic::", stringify!($method), "`] on the value at `dest`.")]
        ///
        /// # Safety
        ///
        /// `dest` is aligned to `size_of::<T>()`, initialised, and valid for reads and writes. No
        /// access that is not atomic, or that has another size, races with this one.
        $(#[$attribute])*
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_ $method>]<$($generics)*>(dest: *mut T, $($arg: $type),*) $(-> $result)? {
            // SAFETY: the caller vouches for `dest`, and `Generic` takes any address.
            unsafe { Atomic::<T>::from_ptr(dest) }.$method($($arg),*)
        }
    )*}};
}

functions! {
    load [T: Value, O: LoadOrder, S: Scope] (order: O, scope: S) -> T;
    store [T: Value, O: StoreOrder, S: Scope] (value: T, order: O, scope: S);
    #[doc(alias("atomic_exchange", "atomicExch"))]
    swap [T: Value, O: Order, S: Scope] (value: T, order: O, scope: S) -> T;
    #[doc(alias("atomic_compare_exchange_strong", "atomicCAS"))]
    compare_exchange [T: Value, O: Order, F: LoadOrder, S: Scope]
        (current: T, new: T, success: O, failure: F, scope: S) -> Result<T, T>;
    compare_exchange_weak [T: Value, O: Order, F: LoadOrder, S: Scope]
        (current: T, new: T, success: O, failure: F, scope: S) -> Result<T, T>;
    #[doc(alias = "atomic_fetch_oper")]
    update [T: Value, O: Order, F: LoadOrder, S: Scope]
        (set_order: O, fetch_order: F, scope: S, f: impl FnMut(T) -> T) -> T;
    try_update [T: Value, O: Order, F: LoadOrder, S: Scope]
        (set_order: O, fetch_order: F, scope: S, f: impl FnMut(T) -> Option<T>) -> Result<T, T>;
    bit_set [T: Integer, O: Order, S: Scope] (bit: u32, order: O, scope: S) -> bool;
    bit_clear [T: Integer, O: Order, S: Scope] (bit: u32, order: O, scope: S) -> bool;
    bit_toggle [T: Integer, O: Order, S: Scope] (bit: u32, order: O, scope: S) -> bool;
    raise_to [T: Value + Supports<op::Max>, O: Order, S: Scope] (value: T, order: O, scope: S) -> T;
    lower_to [T: Value + Supports<op::Min>, O: Order, S: Scope] (value: T, order: O, scope: S) -> T;
}

macro_rules! named_functions {
    ($name:ident [$bound:path] ($($arg:ident: $type:ty)?) $op:ident($operand:expr) [$($alias:literal)?] $doc:literal) => {
        paste::paste! {
            functions! {
                $(#[doc(alias = $alias)])?
                [<fetch_ $name>] [T: Value + $bound, O: Order, S: Scope] ($($arg: $type,)? order: O, scope: S) -> T;
                [<$name _fetch>] [T: Value + $bound, O: Order, S: Scope] ($($arg: $type,)? order: O, scope: S) -> T;
                $name [T: Value + $bound, O: Order, S: Scope] ($($arg: $type,)? order: O, scope: S);
            }
        }
    };
}

op::operations!(named_functions);
