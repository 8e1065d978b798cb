//! One slice from each of several devices, as one parameter.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Index;

use super::Param;
use super::wire::Pair;

/// The most slices that one [`Peers`] holds.
pub const MAX_PEERS: usize = 16;

/// How many slices there are, then the pointer and length of each.
pub(crate) type Table<E> = Pair<usize, [Pair<*const E, usize>; MAX_PEERS]>;

/// A kernel parameter that holds one slice from each of up to [`MAX_PEERS`] devices.
///
/// Write it with its lifetime, as `Peers<'_, Atomic<u32, Global>>`. The host passes a slice of
/// [`Cells`](crate::Cells), and `peers[rank]` is the slice made from the one at that index.
/// [`Devices`](crate::Devices) has an example.
pub struct Peers<'k, E> {
    table: Table<E>,
    slices: PhantomData<&'k [E]>,
}

impl<'k, E> Peers<'k, E> {
    /// The number of slices.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.table.0
    }

    /// Whether there are no slices.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The slice at `rank`, if there is one.
    #[inline(always)]
    pub fn get(&self, rank: usize) -> Option<&'k [E]> {
        let Pair(first, len) = *self.table.1.get(rank).filter(|_| rank < self.len())?;
        // SAFETY: the first `len()` entries name memory that is lent for `'k`.
        Some(unsafe { &*core::ptr::slice_from_raw_parts(first, len) })
    }
}

impl<E> Index<usize> for Peers<'_, E> {
    type Output = [E];

    #[inline(always)]
    #[track_caller]
    fn index(&self, rank: usize) -> &[E] {
        self.get(rank).expect("there is no peer of that rank")
    }
}

impl<E> Clone for Peers<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Peers<'_, E> {}

impl<E> fmt::Debug for Peers<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peers").field("len", &self.len()).finish_non_exhaustive()
    }
}

// SAFETY: the table is sent as it is, and is lent for `'k` only.
unsafe impl<E: 'static> Param for Peers<'static, E> {
    type Head = Table<E>;
    type Tail = ();
    type InKernel<'k> = Peers<'k, E>;

    #[inline(always)]
    unsafe fn assemble<'k>(table: Table<E>, (): ()) -> Self::InKernel<'k>
    where
        'k: 'k,
    {
        Peers { table, slices: PhantomData }
    }
}
