//! Waiting until an atomic changes.

use atomscope::order::{LoadOrder, Relaxed};
use atomscope::scope::Scope;
use atomscope::space::Space;
use atomscope::{Atomic, Value};

use super::ctx::Ctx;
use crate::backend::sleep;

/// Gives every [`Atomic`] `wait`, `notify_one` and `notify_all`. It is in the prelude.
///
/// The first argument of `wait` says who waits, and so how:
///
/// | Who | Does |
/// |---|---|
/// | a kernel's `t`, on a GPU | polls, and sleeps for longer each time, up to a microsecond |
/// | a kernel's `t`, on the host | lets the launch's other threads run, as [`Ctx::spin`] does |
/// | [`OsThread`], outside any kernel | sleeps until it is notified |
///
/// ```standalone_crate
/// use atomscope_kernel::{OsThread, prelude::*};
/// # atomscope_kernel::embed_ptx!();
///
/// /// Every thread waits for the last of its block.
/// #[kernel]
/// fn follow(t: Ctx, seen: &[Slot<u32>], #[shared] signal: &Atomic<u32, Shared>) {
///     if t.thread_id() == t.block_size() - 1 {
///         signal.store(7, Release, Block);
///         signal.notify_all();
///     }
///     seen[t.global_id()].set(signal.wait(t, 0, Acquire, Block));
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let mut seen = exec.zeros(3)?;
/// exec.launch(Grid::new(1, 3), follow(&mut seen))?;
/// assert_eq!(seen.download()?, [7; 3]);
///
/// let ready = Atomic::new(false);
/// std::thread::scope(|threads| {
///     threads.spawn(|| ready.wait(OsThread, false, Acquire, System));
///     ready.store(true, Release, System);
///     ready.notify_one();
/// });
/// # Ok(()) }
/// ```
///
/// The thread that is waited for must be running: in the same block or cluster, or in a
/// cooperative launch. Where lanes run in lockstep, it must be in another wave. A GPU cannot wake a thread that sleeps on the host.
pub trait AtomicWait<T>: sealed::Sealed {
    /// Waits until the value is not `old`, and returns it, as a load with that order and scope.
    ///
    /// It compares bits, so a NaN equals itself. It never returns `old`, but may miss a value that
    /// is changed back. Whoever changes the value must notify, though a kernel's thread may see the
    /// change without that.
    ///
    /// # Panics
    ///
    /// If [`OsThread`] would go to sleep inside a host kernel, and so stop its whole block.
    #[doc(alias = "futex")]
    fn wait(&self, who: impl Waiter, old: T, order: impl LoadOrder, scope: impl Scope) -> T;

    /// Wakes at least one of the threads that wait on this atomic. It orders no memory, and on a
    /// GPU is no instruction at all.
    fn notify_one(&self);

    /// Wakes all of them.
    fn notify_all(&self);
}

impl<T: Value, Sp: Space> sealed::Sealed for Atomic<T, Sp> {}

impl<T: Value, Sp: Space> AtomicWait<T> for Atomic<T, Sp> {
    #[inline(always)]
    #[track_caller]
    fn wait(&self, who: impl Waiter, old: T, order: impl LoadOrder, scope: impl Scope) -> T {
        loop {
            let value = self.load(order, scope);
            if !same_bits(value, old) {
                return value;
            }
            // An acquire costs a GPU its cached lines, so the polls are relaxed.
            who.pause_while(self.as_ptr().addr(), || same_bits(self.load(Relaxed, scope), old));
        }
    }

    #[inline(always)]
    fn notify_one(&self) {
        sleep::wake(self.as_ptr().addr(), 1);
    }

    #[inline(always)]
    fn notify_all(&self) {
        sleep::wake(self.as_ptr().addr(), usize::MAX);
    }
}

#[inline(always)]
fn same_bits<T: Value>(a: T, b: T) -> bool {
    #[inline(always)]
    fn bits<T: Value>(value: T) -> u128 {
        let (mut bits, size) = (0u128, size_of::<T>().min(size_of::<u128>()));
        // SAFETY: a value has no padding, and the copy fits both.
        unsafe { (&raw mut bits).cast::<u8>().copy_from((&raw const value).cast(), size) };
        bits
    }
    bits(a) == bits(b)
}

/// Who waits: a kernel's [`Ctx`], or outside any kernel [`OsThread`].
///
/// Take an `impl Waiter` to write one function that blocks in both.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot wait",
    note = "the first argument of `wait` is the kernel's `Ctx`, or outside any kernel `OsThread`"
)]
pub trait Waiter: Copy + sealed::Pause {}

impl Waiter for Ctx<'_> {}

impl sealed::Pause for Ctx<'_> {
    #[inline(always)]
    fn pause_while(self, _: usize, is_unchanged: impl Fn() -> bool) {
        let mut nanoseconds = 32;
        loop {
            self.thread.nap(nanoseconds);
            if !is_unchanged() {
                return;
            }
            nanoseconds = (nanoseconds * 2).min(1024);
        }
    }
}

/// The [`Waiter`] of code that is not in a kernel: the calling thread of the operating system.
///
/// It sleeps with [`std::thread::park`], and so may use up an `unpark` that was meant for later.
#[cfg(not(atomscope_device))]
#[derive(Clone, Copy, Debug, Default)]
pub struct OsThread;

#[cfg(not(atomscope_device))]
impl Waiter for OsThread {}

#[cfg(not(atomscope_device))]
impl sealed::Pause for OsThread {
    #[inline]
    #[track_caller]
    fn pause_while(self, address: usize, is_unchanged: impl Fn() -> bool) {
        sleep::sleep_while(address, &is_unchanged);
    }
}

mod sealed {
    pub trait Sealed {}

    pub trait Pause {
        /// Returns once the atomic at `address` may have changed.
        fn pause_while(self, address: usize, is_unchanged: impl Fn() -> bool);
    }
}
