//! A spin lock that lends its value.

use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use atomscope_kernel::Writable;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::retry::retry;

const FREE: u32 = 0;
const HELD: u32 = 1;

/// A spin lock that lends `&mut T`, and that all the lanes of a warp may contend for at once.
///
/// A kernel takes `&Mutex<T, Global>` or a slice of them, for which the host passes a buffer from
/// `Executor::upload_locked`; or `#[shared] &Mutex<T, Shared>`, which starts as zeroes.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::Mutex;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn fibonacci(t: Ctx, pair: &Mutex<[u64; 2], Global>) {
///     pair.with(t, |pair| *pair = [pair[1], pair[0] + pair[1]]);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let mut pair = exec.upload_locked(&[[0, 1]])?;
/// exec.launch(Grid::new(2, 5), fibonacci(&mut pair))?;
/// assert_eq!(pair.download_locked()?, [[55, 89]]);
/// # Ok(()) }
/// ```
///
/// The scope `S` is that of the lock's atomics. A lock that failed to exclude some thread would
/// lend two `&mut T`, so only `System` is safe to make, and [`with_scope`](Self::with_scope) is
/// `unsafe`. A launch that shares one between GPUs with no native atomics between them is refused.
///
/// It is neither fair nor re-entrant, and a panic does not poison it. While holding it, do not
/// wait at a barrier or a warp operation for a thread that may be waiting for the lock.
#[repr(C, align(8))]
pub struct Mutex<T, Sp: Space = Generic, S: Scope = System> {
    value: UnsafeCell<T>,
    state: Atomic<u32, Sp>,
    scope: PhantomData<S>,
}

// SAFETY: the lock lends the value to one thread at a time. Below `System`, that is the promise
// made to `with_scope`.
unsafe impl<T: Send, Sp: Space, S: Scope> Sync for Mutex<T, Sp, S> where Atomic<u32, Sp>: Sync {}

// SAFETY: like `Locked`, it is the value and then a word that is zero when free, aligned to 8. Any
// bytes are valid, a `Pod` has no padding to write, and the lock excludes every other thread.
unsafe impl<T: Pod + Send, Sp: Space, In: Space> Writable<In> for Mutex<T, Sp>
where
    Atomic<u32, Sp>: Writable<In>,
{
    type Value = Locked<T>;
}

impl<T> Mutex<T> {
    /// A free lock around `value`.
    #[inline]
    pub const fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), state: Atomic::new(FREE), scope: PhantomData }
    }

    /// The value, which no other thread can be using.
    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    /// The value.
    #[inline]
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T, Sp: Space, S: Scope> Mutex<T, Sp, S> {
    /// The same lock with another scope. A narrower one is cheaper on a GPU.
    ///
    /// # Safety
    ///
    /// For as long as the result is used, all the threads that use this lock are within `scope` of
    /// each other.
    #[inline(always)]
    pub unsafe fn with_scope<Other: Scope>(&self, _scope: Other) -> &Mutex<T, Sp, Other> {
        // SAFETY: the scope is no part of the layout, and the caller vouches for its reach.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }

    /// Waits for the lock, calls `change` with the value, and releases the lock, inside a kernel.
    ///
    /// Unlike [`lock`](Self::lock), it ends even where a warp's lanes run in lockstep, since the
    /// holder does its work within the loop in which the others wait.
    #[inline(always)]
    pub fn with<R>(&self, t: Ctx<'_>, change: impl FnOnce(&mut T) -> R) -> R {
        let mut change = Some(change);
        retry(
            || t.spin(),
            #[inline(always)]
            || {
                let looks_free = self.state.load(Relaxed, S::default()) == FREE;
                let mut guard = looks_free.then(|| self.try_lock())??;
                change.take().map(|change| change(&mut guard))
            },
        )
    }

    /// Waits for the lock, inside a kernel. It needs lanes that can run apart, as from sm_70 on.
    #[inline(always)]
    pub fn lock(&self, t: Ctx<'_>) -> MutexGuard<'_, T, Sp, S> {
        self.lock_with(|| t.spin())
    }

    /// Waits for the lock, calling `pause` between looks. Outside a kernel, pass
    /// `std::thread::yield_now`.
    #[inline(always)]
    pub fn lock_with(&self, mut pause: impl FnMut()) -> MutexGuard<'_, T, Sp, S> {
        // From sm_70 on, a lane that spins cannot starve the one of its warp that holds the lock.
        loop {
            if let Some(guard) = self.try_lock() {
                return guard;
            }
            // Waiting with loads leaves the word to the thread that must release it.
            while self.state.load(Relaxed, S::default()) != FREE {
                pause();
            }
        }
    }

    /// Takes the lock if it is free.
    #[inline(always)]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T, Sp, S>> {
        let was_free = self.state.swap(HELD, Acquire, S::default()) == FREE;
        was_free.then(|| MutexGuard { mutex: self, owner: PhantomData })
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T, Sp: Space, S: Scope> fmt::Debug for Mutex<T, Sp, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutex").field("scope", &S::default()).finish_non_exhaustive()
    }
}

/// Lends a [`Mutex`]'s value, and releases the lock when dropped.
#[must_use = "the lock is released at once unless the guard is kept"]
pub struct MutexGuard<'a, T, Sp: Space = Generic, S: Scope = System> {
    mutex: &'a Mutex<T, Sp, S>,
    /// Keeps the guard on the thread that acquired the lock.
    owner: PhantomData<*mut T>,
}

impl<T, Sp: Space, S: Scope> Deref for MutexGuard<'_, T, Sp, S> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.mutex.value.get() }
    }
}

impl<T, Sp: Space, S: Scope> DerefMut for MutexGuard<'_, T, Sp, S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock, and is borrowed exclusively.
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T, Sp: Space, S: Scope> Drop for MutexGuard<'_, T, Sp, S> {
    #[inline(always)]
    fn drop(&mut self) {
        self.mutex.state.store(FREE, Release, S::default());
    }
}

impl<T: fmt::Debug, Sp: Space, S: Scope> fmt::Debug for MutexGuard<'_, T, Sp, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
