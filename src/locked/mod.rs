//! [`Locked`]: its layout, its lock, and the copying of its value.

mod methods;

use crate::{
    access::{Access, ConstAccess},
    atomic::Atomic,
    backends, dispatch, enums,
    order::{Order, Relaxed},
    scope::{Scope, System},
    space::{Generic, Global, Space},
    value::Bits,
};
use bytemuck::{Pod, Zeroable};
use core::{cell::UnsafeCell, fmt, marker::PhantomData, panic::RefUnwindSafe};

/// A [`Pod`] value of any size with the methods of [`Atomic`], kept whole by a lock.
///
/// Use it above 16 bytes, and for 16 bytes on a GPU below sm_90.
///
/// The lock is part of the value, so there is nothing to initialise and it works across modules;
/// all zero bytes are an unlocked zero. Values are copied in and out by atomic word accesses and no
/// reference is lent, so too narrow a scope can tear a value but is never undefined behaviour. A
/// whole warp may contend. Waiting threads spin.
///
/// ```
/// use atomscope::prelude::*;
///
/// let bounds = Locked::new([0.0f64; 3]);
/// bounds.update_once(Relaxed, Device, |[x, y, z]| [x + 1.0, y, z - 1.0]);
/// assert_eq!(bounds.load(Relaxed, Device), [1.0, 0.0, -1.0]);
///
/// let wide = Locked::new(u128::MAX);
/// assert_eq!(wide.add_fetch(2, Relaxed, Device), 1);
/// ```
///
/// # Layout
///
/// As a C struct of the value and then a `u32`, aligned to 8 bytes at least. Of a 16-byte integer,
/// or an array of them, it is aligned to 16 on AMD too, whose own `u128` is not.
#[repr(C, align(8))]
pub struct Locked<T: Pod, Sp: Space = Generic> {
    value: UnsafeCell<T>,
    lock: Atomic<u32>,
    space: PhantomData<Sp>,
    #[cfg(target_arch = "amdgpu")]
    alignment: backends::AsOnHost<T>,
}

// SAFETY: the value is plain bytes, and every access through a shared reference is atomic, with one
// width for each byte.
unsafe impl<T: Pod> Sync for Locked<T, Generic> {}
// SAFETY: as for `Generic`.
unsafe impl<T: Pod> Sync for Locked<T, Global> {}

// SAFETY: all zero bytes are an unlocked zero.
unsafe impl<T: Pod> Zeroable for Locked<T> {}

impl<T: Pod, Sp: Space> RefUnwindSafe for Locked<T, Sp> {}

impl<T: Pod> Locked<T> {
    /// An unlocked `value`.
    #[inline]
    pub const fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            lock: Atomic::new(0),
            space: PhantomData,
            #[cfg(target_arch = "amdgpu")]
            alignment: [],
        }
    }
}

impl<T: Pod, Sp: Space> Locked<T, Sp> {
    /// Views the `Locked` at `ptr` as one in the space `Sp`.
    ///
    /// # Safety
    ///
    /// For all of `'a`, `ptr` is aligned, initialised, valid for reads and writes, and used only as
    /// a `Locked<T>`. It points into `Sp`, as [`Atomic::from_ptr`] describes.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(ptr: *mut Locked<T>) -> &'a Self {
        // SAFETY: the space does not change the layout, and the caller vouches for the rest.
        unsafe { &*ptr.cast() }
    }

    /// The value, which no other thread can be using.
    #[inline]
    pub const fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    /// The value.
    #[inline]
    pub const fn into_inner(self) -> T {
        self.value.into_inner()
    }

    /// Under the lock, stores what `next` makes of the value, if anything. Returns the old value.
    #[inline(always)]
    fn transact<O: Order, S: Scope>(&self, mut next: impl FnMut(T) -> Option<T>) -> T {
        let mut old = T::zeroed();
        self.while_locked::<O, S>(|| {
            self.copy::<S, false>(&mut old);
            if let Some(mut new) = next(old) {
                self.copy::<S, true>(&mut new);
            }
        });
        old
    }

    /// Runs `section` once, with the lock held.
    ///
    /// A thread takes the lock and frees it within one turn of the loop, and nothing in a turn
    /// waits. So it ends even where a warp's lanes run in lockstep.
    #[inline(always)]
    fn while_locked<O: Order, S: Scope>(&self, mut section: impl FnMut()) {
        // `Thread` scope excludes no one, and its plain writes could leave a lock held for ever.
        if const { matches!(S::KIND, enums::Scope::Thread) } {
            return section();
        }
        let lock = self.lock.as_ptr();
        // SAFETY: `lock` is an atomic in the space `Sp`.
        let looks_free = || unsafe { dispatch::load::<_, (Relaxed, S, Sp)>(lock) } == 0;
        // SAFETY: as above.
        let take = || unsafe { dispatch::swap::<_, Taking<O, S, Sp>>(lock, 1) } == 0;
        // The count steers no branch, so that a search can tell that a turn has changed nothing.
        let (mut is_waiting, mut is_first, mut attempt) = (true, true, 0u32);
        loop {
            if is_waiting && (is_first || looks_free()) && take() {
                let _guard = Guard::<O, S, Sp>(&self.lock, PhantomData);
                section();
                is_waiting = false;
            }
            if !backends::goes_round_again(is_waiting) {
                return;
            }
            backends::back_off(attempt);
            (is_first, attempt) = (false, attempt.saturating_add(1));
        }
    }

    /// Copies between the value and `local`, in the widest words that divide its size.
    #[inline(always)]
    fn copy<S: Scope, const STORE: bool>(&self, local: &mut T) {
        if const { size_of::<T>().is_multiple_of(8) && size_of::<usize>() >= 8 } {
            self.copy_words::<u64, S, STORE>(local);
        } else if const { size_of::<T>().is_multiple_of(4) } {
            self.copy_words::<u32, S, STORE>(local);
        } else {
            self.copy_words::<u8, S, STORE>(local);
        }
    }

    #[inline(always)]
    fn copy_words<W: Bits + Pod, S: Scope, const STORE: bool>(&self, local: &mut T) {
        let (shared, local) = (self.value.get().cast::<W>(), (&raw mut *local).cast::<W>());
        for i in 0..size_of::<T>() / size_of::<W>() {
            // SAFETY: both words lie inside a `T`, which is `Pod`. The shared one is aligned, since
            // the value starts on 8 bytes, and is only ever accessed at this width.
            unsafe {
                let (shared, local) = (shared.add(i), local.add(i));
                if STORE {
                    dispatch::store::<W, (Relaxed, S, Sp)>(shared, local.read_unaligned());
                } else {
                    local.write_unaligned(dispatch::load::<W, (Relaxed, S, Sp)>(shared));
                }
            }
        }
    }
}

/// Holds the lock, and frees it even if a user's arithmetic panics.
struct Guard<'a, O: Order, S: Scope, Sp: Space>(&'a Atomic<u32>, PhantomData<(O, S, Sp)>);

impl<O: Order, S: Scope, Sp: Space> Drop for Guard<'_, O, S, Sp> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the lock is an atomic in the space `Sp`.
        unsafe { dispatch::store::<_, Freeing<O, S, Sp>>(self.0.as_ptr(), 0) }
    }
}

/// An access to the lock: acquire to take it and release to free it, or `SeqCst` if `O` is.
struct OnLock<O, S, Sp, const TAKE: bool>(PhantomData<(O, S, Sp)>);
type Taking<O, S, Sp> = OnLock<O, S, Sp, true>;
type Freeing<O, S, Sp> = OnLock<O, S, Sp, false>;

impl<O: Order, S: Scope, Sp: Space, const TAKE: bool> ConstAccess for OnLock<O, S, Sp, TAKE> {
    const ACCESS: Access = {
        let order = match O::KIND {
            enums::Order::SeqCst => enums::Order::SeqCst,
            _ if TAKE => enums::Order::Acquire,
            _ => enums::Order::Release,
        };
        Access::new(order, S::KIND, Sp::KIND)
    };
}

impl<T: Pod + Default> Default for Locked<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Pod> From<T> for Locked<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Pod + fmt::Debug, Sp: Space> fmt::Debug for Locked<T, Sp> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load(Relaxed, System).fmt(f)
    }
}
