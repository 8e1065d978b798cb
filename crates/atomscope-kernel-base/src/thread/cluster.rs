//! Shared memory that every block of a cluster can reach.

use core::fmt;
use core::ops::Index;

use atomscope::Atomic;
use atomscope::order::{AcqRel, Acquire, Release};
use atomscope::scope::{Block, Cluster};
use atomscope::space::{Global, Shared};

use super::ctx::Ctx;
use super::slot::Writable;

/// A `#[shared]` parameter with a slice in each block of the cluster, all of which all can use.
///
/// `memory[rank]` is the slice of the block with that [`cluster_rank`](Ctx::cluster_rank). The host
/// passes the length of one. The cells are `Atomic<T>`, `Slot<T, Generic>` or others of the
/// `Generic` space, and `Cluster` scope covers them. Without a cluster launch there is one slice.
///
/// A kernel that has one starts with a cluster barrier, and a block's memory stays until every
/// thread of the cluster has returned. So no barrier is needed just to keep the memory there.
///
/// ```standalone_crate
/// use atomscope_kernel::{ClusterShared, prelude::*};
/// # atomscope_kernel::embed_ptx!();
///
/// /// A histogram whose bins are spread over the shared memory of a cluster.
/// #[kernel]
/// fn count(
///     t: Ctx,
///     keys: &[u32],
///     counts: &[Atomic<u32, Global>],
///     #[shared] bins: ClusterShared<'_, Atomic<u32>>,
/// ) {
///     let ours = &bins[t.cluster_rank()];
///     for key in t.stride(keys.len()).map(|i| keys[i] as usize) {
///         bins[key / ours.len()][key % ours.len()].inc(Relaxed, Cluster);
///     }
///     t.cluster_barrier();
///     for i in t.block_stride(ours.len()) {
///         let key = t.cluster_rank() * ours.len() + i;
///         counts[key].add(ours[i].load(Relaxed, Cluster), Relaxed, Device);
///     }
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (keys, mut counts) = (exec.upload(&[3, 0, 3, 2])?, exec.zeros(4)?);
/// exec.launch(Grid::new(4, 2).with_cluster(2), count(&keys, &mut counts, 2))?;
/// assert_eq!(counts.download()?, [1, 0, 1, 2]);
/// # Ok(()) }
/// ```
#[doc(alias("distributed shared memory", "map_shared_rank"))]
pub struct ClusterShared<'k, W> {
    ctx: Ctx<'k>,
    own: &'k [W],
}

impl<'k, W> ClusterShared<'k, W> {
    /// A cell that is right in both spaces takes any generic address, as another block's is.
    ///
    /// # Safety
    ///
    /// `own` is in shared memory, where every block of the cluster has the same. They have all
    /// started before the result is used, and none ends during `'k`.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn new(ctx: Ctx<'k>, own: &'k [W]) -> Self
    where
        W: Writable<Shared> + Writable<Global>,
    {
        Self { ctx, own }
    }

    /// The slice of the block of that rank, if the cluster has one.
    #[inline(always)]
    pub fn get(&self, rank: usize) -> Option<&'k [W]> {
        if rank >= self.ctx.cluster_dim().count() {
            return None;
        }
        let first = self.ctx.thread.in_rank(self.own.as_ptr().cast(), rank);
        // SAFETY: that block has such a slice there, for all of `'k`.
        Some(unsafe { &*core::ptr::slice_from_raw_parts(first.cast(), self.own.len()) })
    }
}

impl<W> Index<usize> for ClusterShared<'_, W> {
    type Output = [W];

    #[inline(always)]
    #[track_caller]
    fn index(&self, rank: usize) -> &[W] {
        self.get(rank).expect("the cluster has no block of that rank")
    }
}

impl<W> Clone for ClusterShared<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for ClusterShared<'_, W> {}

impl<W> fmt::Debug for ClusterShared<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClusterShared").field("len", &self.own.len()).finish_non_exhaustive()
    }
}

/// How many of a block's threads have returned, and how many of its cluster's blocks.
pub type Departures = [Atomic<u32>; 2];

/// Keeps the block, and so its shared memory, until every thread of the cluster has returned.
///
/// A last barrier would not do: it could pair with one that another block's own code is at.
#[inline(always)]
pub fn depart(departures: ClusterShared<'_, Departures>) {
    let t = departures.ctx;
    let blocks = t.cluster_dim().count();
    // On the host, the memory belongs to the cluster.
    if t.is_host() || blocks == 1 {
        return;
    }
    // Only the last thread stays, so that no lane of a warp is missed as having returned.
    let [threads_done, blocks_done] = &departures.own[0];
    if threads_done.fetch_add(1, AcqRel, Block) as usize + 1 < t.block_size() {
        return;
    }
    // No block can end before this has reached it.
    for rank in 0..blocks {
        departures[rank][0][1].add(1, Release, Cluster);
    }
    while (blocks_done.load(Acquire, Cluster) as usize) < blocks {
        t.spin();
    }
}
