//! The shape of a launch.

/// The shape of a launch. Make one with [`Launch::new`], then set the other fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Blocks in each dimension.
    pub grid: [u32; 3],
    /// Threads of a block in each dimension.
    pub block: [u32; 3],
    /// Blocks of a cluster in each dimension. With `None` it is what the kernel asks for, or 1.
    pub cluster: Option<[u32; 3]>,
    /// Bytes of dynamic shared memory for each block.
    pub shared_bytes: u32,
    /// Whether all blocks must run at once.
    pub cooperative: bool,
    /// Whether it is a programmatic dependent launch, whose threads follow the kernel before it in
    /// its stream only once they have executed `griddepcontrol.wait`.
    pub dependent: bool,
}

impl Launch {
    /// The most threads in a block.
    pub const MAX_BLOCK_THREADS: u32 = 1024;
    /// The most blocks in a cluster.
    pub const MAX_CLUSTER_BLOCKS: u32 = 16;
    /// The most static and dynamic shared memory of a block together: that of an H100.
    pub const MAX_SHARED_BYTES: u32 = 227 * 1024;

    /// A plain launch with no dynamic shared memory.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { grid, block, cluster: None, shared_bytes: 0, cooperative: false, dependent: false }
    }
}
