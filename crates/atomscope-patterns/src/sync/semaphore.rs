//! A count of permits that threads take and give.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Waiter, Writable};

/// A count of permits that threads take and give. The host passes a buffer of one `u32`: the
/// permits. One in shared memory starts with none.
///
/// Whoever is waited for must be running: a thread that has taken a permit is. Where lanes run in
/// lockstep, it must not be in the waiter's own warp. The `scope` of every call must cover all who
/// use the semaphore. It is not fair.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::Semaphore;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn two_at_a_time(t: Ctx, permits: &Semaphore<Global>, inside: &Atomic<u32, Global>) {
///     permits.acquire(t, Device);
///     assert!(inside.fetch_inc(Relaxed, Device) < 2);
///     inside.dec(Relaxed, Device);
///     permits.release(1, Device);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (mut permits, mut inside) = (exec.upload(&[2])?, exec.zeros(1)?);
/// exec.launch(Grid::new(9, 1), two_at_a_time(&mut permits, &mut inside))?;
/// assert_eq!(permits.download()?, [2]);
/// # Ok(()) }
/// ```
#[doc(alias("counting_semaphore", "binary_semaphore"))]
#[derive(Debug)]
#[repr(transparent)]
pub struct Semaphore<Sp: Space = Generic>(Atomic<u32, Sp>);

// SAFETY: it is one atomic.
unsafe impl<Sp: Space, In: Space> Writable<In> for Semaphore<Sp>
where
    Atomic<u32, Sp>: Writable<In>,
{
    type Value = u32;
}

impl Semaphore {
    /// A semaphore with this many permits.
    #[inline]
    pub const fn new(permits: u32) -> Self {
        Self(Atomic::new(permits))
    }
}

impl<Sp: Space> Semaphore<Sp> {
    /// Takes a permit if there is one. This thread then sees what all who gave any had written.
    #[inline(always)]
    #[must_use = "without a permit, nothing was acquired"]
    pub fn try_acquire(&self, scope: impl Scope) -> bool {
        self.0.try_update(Acquire, Relaxed, scope, |permits| permits.checked_sub(1)).is_ok()
    }

    /// Waits for a permit, and [takes it](Self::try_acquire). `who` is the kernel's `t`, or
    /// `OsThread`.
    #[inline(always)]
    #[track_caller]
    pub fn acquire(&self, who: impl Waiter, scope: impl Scope) {
        while !self.try_acquire(scope) {
            self.0.wait(who, 0, Relaxed, scope);
        }
    }

    /// Gives permits, which this thread need not have taken, and publishes its earlier writes.
    ///
    /// # Panics
    ///
    /// If there would be more than `u32::MAX`.
    #[inline(always)]
    #[track_caller]
    pub fn release(&self, permits: u32, scope: impl Scope) {
        let before = self.0.fetch_add(permits, Release, scope);
        assert!(before.checked_add(permits).is_some(), "a semaphore has too many permits");
        if permits == 1 { self.0.notify_one() } else { self.0.notify_all() }
    }
}
