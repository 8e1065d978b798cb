//! The shape of a launch, and its check against a device's limits.

use crate::{DeviceInfo, Dim3, Error, ErrorKind};

/// The shape of a launch: how many blocks, of how many threads.
///
/// ```
/// use atomscope_kernel::Grid;
///
/// assert_eq!(Grid::for_items(1000), Grid::new(4, 256));
/// let tiles = Grid::new((8, 8), (16, 16)).with_cluster((2, 2));
/// assert_eq!(tiles.blocks().count(), 64);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Grid {
    blocks: Dim3,
    threads: Dim3,
    cluster: Option<Dim3>,
    cooperative: bool,
}

impl Grid {
    pub(crate) const DEFAULT_THREADS: u32 = 256;

    /// A grid of `blocks` blocks, each of `threads` threads. With no blocks, nothing runs.
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Self {
        Self { blocks: blocks.into(), threads: threads.into(), cluster: None, cooperative: false }
    }

    /// A thread for each item, rounded up to whole blocks of 256, and at least one block.
    ///
    /// For a kernel that loops over [`Ctx::stride`](crate::Ctx::stride),
    /// [`Executor::strided_grid`](crate::Executor::strided_grid) is smaller and usually faster.
    pub fn for_items(items: usize) -> Self {
        let blocks = items.div_ceil(Self::DEFAULT_THREADS as usize).max(1);
        Self::new(u32::try_from(blocks).unwrap_or(u32::MAX), Self::DEFAULT_THREADS)
    }

    /// Groups the blocks into clusters of this size, which must divide the grid's. The blocks of
    /// a cluster run at the same time, and `Cluster` scope covers them. A GPU needs sm_90.
    pub fn with_cluster(self, blocks: impl Into<Dim3>) -> Self {
        Self { cluster: Some(blocks.into()), ..self }
    }

    /// Has all the blocks run at the same time, so that they may wait for each other. See
    /// [`Executor::max_cooperative_blocks`](crate::Executor::max_cooperative_blocks).
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// The size of the grid, in blocks.
    #[inline]
    pub fn blocks(&self) -> Dim3 {
        self.blocks
    }

    /// The size of a block, in threads.
    #[inline]
    pub fn threads(&self) -> Dim3 {
        self.threads
    }

    /// The size of a cluster, in blocks, if this is a cluster launch.
    pub fn cluster(&self) -> Option<Dim3> {
        self.cluster
    }

    /// Whether this is a cooperative launch.
    pub fn is_cooperative(&self) -> bool {
        self.cooperative
    }

    #[inline]
    pub(crate) fn cluster_or_block(&self) -> Dim3 {
        self.cluster.unwrap_or(Dim3::from(1))
    }

    /// The size of the grid, in clusters.
    pub(crate) fn clusters(&self) -> Dim3 {
        self.blocks.zip(self.cluster_or_block(), |blocks, size| blocks / size)
    }

    pub(crate) fn check_block(&self, fixed: Option<Dim3>, on: &DeviceInfo) -> Result<(), Error> {
        match fixed {
            Some(fixed) if fixed != self.threads => Err(Error::invalid(format!(
                "its `#[kernel(block = ..)]` fixes blocks of {fixed} threads, but the launch has \
                 {}: use `Grid::new(blocks, {fixed})`",
                self.threads
            ))),
            // Its blocks are numbered in 32 bits.
            Some(_) => within(self.blocks.count(), u32::MAX as usize, "blocks of a fixed size", on),
            None => Ok(()),
        }
    }

    pub(crate) fn check(&self, shared_bytes: usize, device: &DeviceInfo) -> Result<(), Error> {
        let Self { blocks, threads, cluster, cooperative } = *self;
        if threads.count() == 0 {
            return Err(Error::invalid(format!("a block of {threads} has no threads")));
        }
        within(threads.count(), device.max_threads, "threads per block", device)?;
        each_within(threads, device.max_block_dim, "threads per block", device)?;
        each_within(blocks, device.max_grid_dim, "blocks", device)?;
        within(blocks.count(), isize::MAX as usize / threads.count(), "blocks", device)?;
        within(shared_bytes, device.max_shared_bytes, "bytes of shared memory per block", device)?;
        if cooperative && !device.cooperative {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("{device} has no cooperative launches"),
            ));
        }
        cluster.map_or(Ok(()), |cluster| self.check_cluster(cluster, device))
    }

    fn check_cluster(&self, cluster: Dim3, device: &DeviceInfo) -> Result<(), Error> {
        if device.max_cluster_blocks == 0 {
            let message = format!("a cluster launch needs sm_90 or later, and this is {device}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        within(cluster.count(), device.max_cluster_blocks, "blocks per cluster", device)?;
        if self.blocks.zip(cluster, u32::checked_rem) != Dim3::from([Some(0); 3]) {
            let blocks = self.blocks;
            let message = format!("clusters of {cluster} do not divide a grid of {blocks} blocks");
            return Err(Error::invalid(message));
        }
        Ok(())
    }
}

pub(crate) fn within(asked: usize, limit: usize, what: &str, on: &DeviceInfo) -> Result<(), Error> {
    if asked <= limit {
        return Ok(());
    }
    let message = format!("the launch asks for {asked} {what}, but the limit on {on} is {limit}");
    Err(Error::new(ErrorKind::Limit, message))
}

fn each_within(asked: Dim3, limit: Dim3, what: &str, device: &DeviceInfo) -> Result<(), Error> {
    let axes = [('x', asked.x, limit.x), ('y', asked.y, limit.y), ('z', asked.z, limit.z)];
    axes.into_iter().filter(|(_, asked, limit)| asked > limit).try_for_each(
        |(axis, asked, limit)| {
            within(asked as usize, limit as usize, &format!("{what} along {axis}"), device)
        },
    )
}
