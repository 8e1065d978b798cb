//! What a running thread knows about itself and its launch.

use super::stride::Stride;
use super::warp::Warp;
use crate::Dim3;
use crate::backend::Thread;

/// A kernel's first parameter: this thread's place in the launch, and its ways to wait for others.
///
/// It is `Copy`, so pass it by value to the functions that a kernel calls. The `_idx` and `_dim`
/// methods are CUDA's three-dimensional ones. The `_id`, `_size` and `_count` methods number the
/// same things in one line, with `x` varying fastest.
#[derive(Clone, Copy, Debug)]
pub struct Ctx<'k> {
    pub(crate) thread: Thread<'k>,
}

impl<'k> Ctx<'k> {
    /// Whether this is the host build. It is false on the simulator, which runs the GPU's code.
    #[inline(always)]
    pub const fn is_host(self) -> bool {
        cfg!(not(atomscope_device))
    }

    /// This thread's index in its block.
    #[doc(alias = "threadIdx")]
    #[inline(always)]
    pub fn thread_idx(self) -> Dim3 {
        self.thread.thread_idx()
    }

    /// This block's index in the grid.
    #[doc(alias = "blockIdx")]
    #[inline(always)]
    pub fn block_idx(self) -> Dim3 {
        self.thread.block_idx()
    }

    /// This cluster's index in the grid.
    #[inline(always)]
    pub fn cluster_idx(self) -> Dim3 {
        self.block_idx().zip(self.cluster_dim(), |block, size| block / size.max(1))
    }

    /// This thread's index in the grid along each axis: `block_idx * block_dim + thread_idx`.
    #[inline(always)]
    pub fn global_idx(self) -> Dim3<usize> {
        let first = self.block_idx().zip(self.block_dim(), |i, size| i as usize * size as usize);
        let Dim3 { x, y, z } = self.thread_idx();
        Dim3 { x: first.x + x as usize, y: first.y + y as usize, z: first.z + z as usize }
    }

    /// The size of a block, in threads.
    #[doc(alias = "blockDim")]
    #[inline(always)]
    pub fn block_dim(self) -> Dim3 {
        self.thread.block_dim()
    }

    /// The size of a cluster, in blocks. Without a cluster launch, each block is a cluster.
    #[inline(always)]
    pub fn cluster_dim(self) -> Dim3 {
        self.thread.cluster_dim()
    }

    /// The size of the grid, in blocks.
    #[doc(alias = "gridDim")]
    #[inline(always)]
    pub fn grid_dim(self) -> Dim3 {
        self.thread.grid_dim()
    }

    /// This thread's number in its block, below [`block_size`](Self::block_size).
    #[inline(always)]
    pub fn thread_id(self) -> usize {
        self.thread.thread_id()
    }

    /// This block's number in the grid, below [`block_count`](Self::block_count).
    #[inline(always)]
    pub fn block_id(self) -> usize {
        self.thread.block_id()
    }

    /// This block's number in its cluster, below `cluster_dim().count()`.
    #[doc(alias = "block_rank")]
    #[inline(always)]
    pub fn cluster_rank(self) -> usize {
        self.thread.cluster_rank()
    }

    /// This thread's number in the grid, below [`thread_count`](Self::thread_count).
    #[inline(always)]
    pub fn global_id(self) -> usize {
        self.thread.threads_in(self.block_id(), self.thread_id())
    }

    /// The number of threads in a block.
    #[inline(always)]
    pub fn block_size(self) -> usize {
        self.thread.block_size()
    }

    /// The number of blocks in the grid.
    #[inline(always)]
    pub fn block_count(self) -> usize {
        self.thread.block_count()
    }

    /// The number of threads in the grid.
    #[inline(always)]
    pub fn thread_count(self) -> usize {
        self.thread.threads_in(self.block_count(), 0)
    }

    /// The grid-stride loop: this thread's share of `0..len`, whatever the size of the grid.
    ///
    /// In every place, that is `global_id`, then `thread_count` more, and so on. Threads may get
    /// different numbers of indices, so a barrier or a warp operation in the loop needs a `len` that
    /// is a multiple of the block's or the warp's size.
    ///
    /// Such long steps are slow on a CPU. So if the loop opens the kernel, does not mention `t`,
    /// and keeps nothing from one index to the next, the host runs a block's indices in rising
    /// order. For other loops, [`Stride::unordered`] is as fast.
    #[inline(always)]
    pub fn stride(self, len: usize) -> Stride {
        Stride::new(self.global_id(), self.thread_count(), len).opaque()
    }

    /// Like [`stride`](Self::stride), but each block covers all of `0..len` by itself.
    #[inline(always)]
    pub fn block_stride(self, len: usize) -> Stride {
        Stride::new(self.thread_id(), self.block_size(), len)
    }

    /// Waits for every thread of the block, and makes their earlier writes visible to it.
    ///
    /// The threads may arrive at different calls. If one returns from the kernel instead, the
    /// launch fails on the host.
    ///
    /// # Thread-locals on the host
    ///
    /// A block's threads are fibers on one OS thread, and share its thread-locals. As with every
    /// fiber library, code that counts on its calls nesting, such as `scoped_tls`'s `set`, is
    /// unsound if a thread waits inside it: here, at a warp operation, a `spin` or a `wait`. Leave
    /// such a scope before waiting, or pass the value as an argument.
    #[doc(alias = "__syncthreads", alias = "sync_threads")]
    #[inline(always)]
    pub fn barrier(self) {
        self.thread.barrier();
    }

    /// A [`barrier`](Self::barrier) that also counts the threads of the block that vote `true`.
    ///
    /// The threads may arrive at different calls of it, but none at a plain `barrier`.
    ///
    /// ```standalone_crate
    /// use atomscope_kernel::prelude::*;
    /// # atomscope_kernel::embed_ptx!();
    ///
    /// #[kernel(block = 64)]
    /// fn count_odd(t: Ctx, values: &[u32], counts: &[Slot<usize>]) {
    ///     let odd = t.barrier_count(values[t.global_id()] % 2 == 1);
    ///     if t.thread_id() == 0 {
    ///         counts[t.block_id()].set(odd);
    ///     }
    /// }
    ///
    /// # fn main() -> Result<(), atomscope_kernel::Error> {
    /// let exec = Executor::host();
    /// let (values, mut counts) = (exec.upload(&Vec::from_iter(0..128))?, exec.zeros(2)?);
    /// exec.launch(Grid::new(2, 64), count_odd(&values, &mut counts))?;
    /// assert_eq!(counts.download()?, [32, 32]);
    /// # Ok(()) }
    /// ```
    #[doc(alias = "__syncthreads_count")]
    #[inline(always)]
    pub fn barrier_count(self, vote: bool) -> usize {
        self.thread.barrier_count(vote) as usize
    }

    /// A barrier that also tells whether any thread of the block votes `true`.
    #[doc(alias = "__syncthreads_or")]
    #[inline(always)]
    pub fn barrier_any(self, vote: bool) -> bool {
        self.barrier_count(vote) != 0
    }

    /// A barrier that also tells whether every thread of the block votes `true`.
    #[doc(alias = "__syncthreads_and")]
    #[inline(always)]
    pub fn barrier_all(self, vote: bool) -> bool {
        !self.barrier_any(!vote)
    }

    /// Waits for every thread of the cluster, and makes their earlier writes visible to it.
    ///
    /// Without a cluster launch, a block is a cluster. No thread may return, or wait at a block's
    /// barrier, instead. [`ClusterShared`](crate::ClusterShared) has an example.
    #[doc(alias = "cluster_sync")]
    #[inline(always)]
    pub fn cluster_barrier(self) {
        self.thread.cluster_barrier();
    }

    /// Tells the simulator that this thread is about to wait for every block. It costs nothing.
    #[doc(hidden)]
    #[inline(always)]
    pub fn mark_grid_barrier(self) {
        self.thread.mark_grid_barrier();
    }

    /// Lets other threads run. Call it in every loop that waits for another thread: on the host
    /// that thread may share this one's core, and would otherwise never start.
    #[doc(alias = "spin_loop", alias = "__nanosleep")]
    #[inline(always)]
    pub fn spin(self) {
        self.thread.spin();
    }

    /// Nanoseconds since some fixed moment, to bound a wait. Simulated time on the simulator.
    #[doc(alias = "globaltimer")]
    #[inline(always)]
    pub fn clock_ns(self) -> u64 {
        self.thread.clock_ns()
    }

    /// This thread's warp: 32 lanes, or fewer at the end of a block of another size.
    #[inline(always)]
    pub fn warp(self) -> Warp<'k> {
        // Unlike the test of each warp, this is the same in all lanes, and often a constant.
        if self.block_size().is_multiple_of(32) {
            return Warp::new(self.thread, u32::MAX);
        }
        let lanes = (self.block_size() - (self.thread_id() & !31)).min(32);
        Warp::new(self.thread, u32::MAX >> (32 - lanes))
    }

    /// The lanes of this warp that happen to be here together, for use in divergent code.
    ///
    /// Any set that has this lane is a possible answer. On the host it is this lane alone.
    #[doc(alias = "__activemask")]
    #[inline(always)]
    pub fn active_lanes(self) -> Warp<'k> {
        Warp::new(self.thread, self.thread.active_mask())
    }
}
