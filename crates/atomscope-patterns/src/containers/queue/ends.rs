//! A kernel's side of a queue.

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::ring::{POP, PUSH, Ring};
use crate::containers::full::Full;

/// A bounded first-in, first-out queue that any thread may push to and pop from. The host passes
/// [`QueueBuffer::lend`](crate::QueueBuffer::lend).
///
/// Neither end waits for room or for an item, only for a push or a pop that is under way. A thread
/// that pops an item also sees what its producer had written before.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Queue, QueueBuffer};
/// # atomscope_kernel::embed_ptx!();
///
/// /// Splits each job in two, until only ones are left. Whoever pushes looks again.
/// #[kernel]
/// fn split(t: Ctx, jobs: Queue<'_, u32>, ones: &Atomic<u32, Global>) {
///     while let Some(job) = jobs.pop(t) {
///         if job == 1 {
///             ones.inc(Relaxed, Device);
///         } else {
///             jobs.push(t, job / 2).and(jobs.push(t, job - job / 2)).expect("there is room");
///         }
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_patterns::Error> {
/// let exec = Executor::host();
/// let (mut jobs, mut ones) = (QueueBuffer::new(&exec, 100, &[60, 40])?, exec.zeros(1)?);
/// exec.launch(Grid::new(2, 32), split(jobs.lend(), &mut ones))?;
/// assert_eq!((ones.download()?, jobs.download()?), (vec![100], vec![]));
/// # Ok(()) }
/// ```
#[doc(alias("ArrayQueue", "mpmc"))]
#[derive(Clone, Copy, Debug, Param)]
pub struct Queue<'a, T: Pod> {
    pub(super) ring: Ring<'a>,
    pub(super) cells: &'a [Slot<T>],
}

impl<T: Pod> Queue<'_, T> {
    /// Adds `item` at the back.
    ///
    /// # Errors
    ///
    /// If the queue is full. An item that is being pushed or popped still takes room.
    #[inline(always)]
    pub fn push(&self, t: Ctx<'_>, item: T) -> Result<(), Full> {
        self.__push(t.is_host(), item)
    }

    /// Takes the item at the front, unless there is none.
    #[inline(always)]
    pub fn pop(&self, t: Ctx<'_>) -> Option<T> {
        self.__pop(t.is_host())
    }

    /// With this and `__pop`, the tests put the host's way of drawing tickets under the checker.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __push(&self, as_host: bool, item: T) -> Result<(), Full> {
        let pushed = self.ring.take_turn(as_host, PUSH, |cell| self.cells[cell].set(item));
        pushed.ok_or(Full { capacity: self.ring.capacity })
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __pop(&self, as_host: bool) -> Option<T> {
        self.ring.take_turn(as_host, POP, |cell| self.cells[cell].get())
    }
}
