//! [`Atomic`]: its layout, and the ways to make one and take it apart.

mod arithmetic;
mod elements;
mod moves;
mod pointers;
backends::on_host! {
    mod views;
}

use crate::{
    backends, enums,
    order::Relaxed,
    scope::System,
    space::{Generic, Global, Space},
    value::{Bits, Value, check_size},
};
use core::{cell::UnsafeCell, fmt, marker::PhantomData, mem::MaybeUninit, panic::RefUnwindSafe};

/// A value that threads share, on the host or on a GPU.
///
/// It has `T`'s size and is aligned to that size. Methods take std's names and arguments, and a
/// [scope](crate::scope) after the order. Each arithmetic operation has three forms:
///
/// ```
/// use atomscope::prelude::*;
///
/// let cell = Atomic::new(10u32);
/// assert_eq!(cell.fetch_add(1, Relaxed, Device), 10); // the old value
/// assert_eq!(cell.add_fetch(1, Relaxed, Device), 12); // the new value
/// cell.add(1, Relaxed, Device); // nothing, and the cheapest on a GPU
/// assert_eq!(cell.into_inner(), 13);
/// ```
///
/// The form that returns nothing does not count as a read: a later acquire [`fence`](crate::fence)
/// does not pair with it.
///
/// # With std's atomics
///
/// On the host, [`AsRef`] views either as the other, and both views may be used at once. An
/// `Atomic<bool>` is no `AtomicBool`, since it may hold any byte.
///
/// ```
/// use atomscope::prelude::*;
/// use std::sync::atomic::{AtomicU32, Ordering};
///
/// let theirs = AtomicU32::new(3);
/// let ours: &Atomic<u32> = theirs.as_ref();
/// ours.mul(2, Relaxed, System);
/// let back: &AtomicU32 = ours.as_ref();
/// assert_eq!(back.load(Ordering::Relaxed), 6);
/// ```
///
/// # On a GPU
///
/// Values of 16 bytes need sm_90. Below that only `Thread` scope and adding to a vector compile:
/// use [`Locked`](crate::Locked).
///
/// Most read-modify-writes of 1 or 2 bytes work on the containing 4-byte word, at `Device` scope or
/// wider outside shared memory, and never change a neighbour. If the host or a peer GPU writes any
/// byte of that word meanwhile, use `System` scope for all of them.
#[doc(alias("atomic_ref", "AtomicRef"))]
#[repr(C)]
pub struct Atomic<T: Value, Sp: Space = Generic> {
    aligned: [<T::Word as Bits>::Aligned; 0],
    /// Always initialised, but a `bool` may hold any byte.
    value: UnsafeCell<MaybeUninit<T>>,
    space: PhantomData<Sp>,
}

// SAFETY: a value is plain bytes or a raw pointer, which std's atomics send as well.
unsafe impl<T: Value, Sp: Space> Send for Atomic<T, Sp> {}
// SAFETY: every access through a shared reference is atomic, at one width on the host.
unsafe impl<T: Value> Sync for Atomic<T, Generic> {}
// SAFETY: as for `Generic`.
unsafe impl<T: Value> Sync for Atomic<T, Global> {}

// SAFETY: zero bytes are a valid value of every type. Only unsafe code may name another space.
unsafe impl<T: Value> bytemuck::Zeroable for Atomic<T> {}

impl<T: Value, Sp: Space> RefUnwindSafe for Atomic<T, Sp> {}

impl<T: Value> Atomic<T> {
    /// An atomic that holds `value`.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        const { check_size::<T>() };
        Self { aligned: [], value: UnsafeCell::new(MaybeUninit::new(value)), space: PhantomData }
    }

    /// Borrows a value as an atomic. It compiles only if `T`'s alignment equals its size.
    #[inline(always)]
    pub const fn from_mut(value: &mut T) -> &mut Self {
        const { check_alignment::<T>() };
        // SAFETY: as in `from_mut_slice`.
        unsafe { &mut *(&raw mut *value).cast() }
    }

    /// Borrows a slice as atomics. It compiles only if `T`'s alignment equals its size.
    ///
    /// ```
    /// use atomscope::prelude::*;
    ///
    /// let mut counts = [0u32; 2];
    /// let bins = &*Atomic::from_mut_slice(&mut counts);
    /// std::thread::scope(|threads| {
    ///     for _ in 0..4 {
    ///         threads.spawn(|| bins[1].inc(Relaxed, System));
    ///     }
    /// });
    /// assert_eq!(counts, [0, 4]);
    /// ```
    #[inline(always)]
    pub const fn from_mut_slice(values: &mut [T]) -> &mut [Self] {
        const { check_alignment::<T>() };
        // SAFETY: the layouts are equal and the borrow is exclusive. Safe code stores only valid
        // values of `T` through it.
        unsafe { core::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) }
    }
}

impl<T: Value, Sp: Space> Atomic<T, Sp> {
    /// Views the value at `ptr` as an atomic.
    ///
    /// # Safety
    ///
    /// For all of `'a`:
    ///
    /// - `ptr` is aligned to `size_of::<T>()`, initialised, and valid for reads and writes.
    /// - No access that is not atomic, or that has another size, races with one through this.
    /// - On a GPU, `ptr` points into the space `Sp`.
    /// - If `Sp` is [`Shared`](crate::space::Shared), only this block uses the value, and on the
    ///   host only this OS thread.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(ptr: *mut T) -> &'a Self {
        const { check_size::<T>() };
        // SAFETY: the sizes are equal, and the caller vouches for the rest.
        unsafe { &*ptr.cast() }
    }

    /// The value's address.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.value.get().cast()
    }

    /// The value, which no other thread can be using.
    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut T {
        const { check_size::<T>() };
        // SAFETY: the word is initialised, and the borrow is exclusive.
        let word = unsafe { self.word().read() };
        // Writing it back turns any true byte into a valid `bool`.
        self.value.get_mut().write(T::from_word(word))
    }

    /// The values, which no other thread can be using.
    #[inline]
    pub fn get_mut_slice(cells: &mut [Self]) -> &mut [T] {
        const { check_size::<T>() };
        if const { matches!(T::KIND, Some(enums::Type::Bool)) } {
            cells.iter_mut().for_each(|cell| _ = cell.get_mut());
        }
        // SAFETY: the sizes are equal and the borrow is exclusive. Every value is valid, now that
        // each `bool` is.
        unsafe { core::slice::from_raw_parts_mut(cells.as_mut_ptr().cast(), cells.len()) }
    }

    /// The value.
    #[inline(always)]
    pub fn into_inner(mut self) -> T {
        *self.get_mut()
    }

    /// Whether operations never take a lock.
    ///
    /// It is false only for a size that the host's processor has no atomics for: 16 bytes on some,
    /// and 8 bytes on some microcontrollers.
    #[inline]
    pub fn is_lock_free() -> bool {
        backends::is_lock_free(size_of::<T::Word>())
    }

    #[inline(always)]
    const fn word(&self) -> *mut T::Word {
        self.value.get().cast()
    }
}

/// Refuses a call that cannot be made. Each public method evaluates this itself, so that the error
/// points at the user's code, and none reaches the cell as a word of another size.
const fn check_call<T: Value>(op: Option<enums::Op>, scope: enums::Scope) {
    check_size::<T>();
    backends::check_target::<T>(op, scope);
}

const fn check_alignment<T: Value>() {
    check_size::<T>();
    assert!(
        align_of::<T>() == size_of::<T>(),
        "`from_mut` needs a type whose alignment equals its size: give it `#[repr(align(N))]`, or \
         store `Atomic`s from the start"
    );
}

impl<T: Value + Default> Default for Atomic<T> {
    #[inline]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Value> From<T> for Atomic<T> {
    #[inline]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Value + fmt::Debug, Sp: Space> fmt::Debug for Atomic<T, Sp> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load(Relaxed, System).fmt(f)
    }
}
