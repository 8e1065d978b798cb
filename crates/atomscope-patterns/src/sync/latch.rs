//! A count that threads lower, and that others wait to see reach zero.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Waiter, Writable};

/// A count that threads lower, and that others wait to see reach zero. The host passes a buffer
/// of one `u32`: the count.
///
/// Whoever is waited for must be running: in the same block or cluster, or in a cooperative launch.
/// Where lanes run in lockstep, it must not be in the waiter's own warp and on another branch.
/// The `scope` of every call must cover all who use the latch.
///
/// ```standalone_crate
/// use atomscope_kernel::{OsThread, prelude::*};
/// use atomscope_patterns::Latch;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn gather(t: Ctx, parts: &[Slot<usize>], posted: &Latch<Global>) {
///     if t.block_id() > 0 {
///         parts[t.block_id()].set(10 * t.block_id());
///         posted.count_down(1, Device);
///     } else {
///         posted.wait(t, Device);
///         parts[0].set(parts[1..].iter().map(Slot::get).sum());
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (mut parts, mut posted) = (exec.zeros(3)?, exec.upload(&[2])?);
/// exec.launch(Grid::new(3, 1).cooperative(), gather(&mut parts, &mut posted))?;
/// assert_eq!(parts.download()?, [30, 10, 20]);
///
/// let started = Latch::new(1);
/// std::thread::scope(|threads| {
///     threads.spawn(|| started.count_down(1, System));
///     started.wait(OsThread, System);
/// });
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct Latch<Sp: Space = Generic>(Atomic<u32, Sp>);

// SAFETY: it is one atomic.
unsafe impl<Sp: Space, In: Space> Writable<In> for Latch<Sp>
where
    Atomic<u32, Sp>: Writable<In>,
{
    type Value = u32;
}

impl Latch {
    /// A latch that opens once it has been lowered by `count`.
    #[inline]
    pub const fn new(count: u32) -> Self {
        Self(Atomic::new(count))
    }
}

impl<Sp: Space> Latch<Sp> {
    /// Sets the count, as one in shared memory needs. A barrier must part this from every other use.
    #[inline(always)]
    pub fn reset(&self, count: u32) {
        self.0.store(count, Relaxed, Thread);
    }

    /// Lowers the count, and publishes this thread's earlier writes to those who wait.
    ///
    /// # Panics
    ///
    /// If that takes the count below zero.
    #[inline(always)]
    #[track_caller]
    pub fn count_down(&self, by: u32, scope: impl Scope) {
        let before = self.0.fetch_sub(by, Release, scope);
        assert!(before >= by, "a latch was lowered by more than its count");
        if before == by {
            self.0.notify_all();
        }
    }

    /// Whether the count is zero. If so, this thread sees what all who lowered it had written.
    #[doc(alias = "try_wait")]
    #[inline(always)]
    pub fn is_open(&self, scope: impl Scope) -> bool {
        self.0.load(Acquire, scope) == 0
    }

    /// Waits until it [is open](Self::is_open). `who` is the kernel's `t`, or `OsThread`.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&self, who: impl Waiter, scope: impl Scope) {
        let mut count = self.0.load(Acquire, scope);
        while count != 0 {
            count = self.0.wait(who, count, Acquire, scope);
        }
    }
}
