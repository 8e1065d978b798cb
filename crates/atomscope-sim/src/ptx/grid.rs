//! The shape of a launch, and a launch that has started.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::kernel::Kernel;
use super::module::Entry;
use crate::model::{Clock, Level, LevelSet, ThreadId};
use crate::ptx::isa::Scope;
use crate::ptx::program::VariableId;
use crate::{Array, Config, Error, Launch, Thread};

/// A [`Launch`] that suits its kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub launch: Launch,
    pub cluster: [u32; 3],
    pub explicit_cluster: bool,
    /// The static and dynamic shared memory of a block.
    pub shared_bytes: usize,
}

fn volume(dimensions: [u32; 3]) -> u64 {
    dimensions.iter().fold(1, |product: u64, &d| product.saturating_mul(d.into()))
}

/// The coordinates of the `linear`th element, with x changing fastest.
#[inline]
pub(crate) fn coordinates(linear: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    if linear < x { [linear, 0, 0] } else { [linear % x, linear / x % y, linear / x / y] }
}

impl Shape {
    pub(crate) fn new(launch: &Launch, kernel: &Kernel, config: &Config) -> Result<Self, Error> {
        let asked = launch.cluster.or(kernel.entry.required_cluster());
        let linked = &kernel.linked;
        let shared_bytes = match launch.shared_bytes {
            0 => linked.static_shared_size,
            dynamic => linked.packed_dynamic_offset.saturating_add(dynamic.into()),
        };
        let shape = Self {
            launch: *launch,
            cluster: asked.unwrap_or([1; 3]),
            explicit_cluster: asked.is_some(),
            shared_bytes: usize::try_from(shared_bytes).unwrap_or(usize::MAX),
        };
        if let Some(fault) =
            shape.block_fault(&kernel.entry).or_else(|| shape.grid_fault(&kernel.entry))
        {
            return Err(Error::InvalidLaunch(format!(
                "cannot launch `{}`: {fault}",
                kernel.entry.name()
            )));
        }
        let (blocks, resident) = (volume(launch.grid), config.resident_blocks);
        if launch.cooperative && blocks > resident.into() {
            return Err(Error::CooperativeTooLarge { blocks, resident });
        }
        Ok(shape)
    }

    fn block_fault(&self, entry: &Entry) -> Option<String> {
        let (block, threads) = (self.launch.block, volume(self.launch.block));
        let most = entry.max_threads().unwrap_or(u32::MAX).min(Launch::MAX_BLOCK_THREADS);
        if threads == 0 || threads > most.into() || block[2] > 64 {
            return Some(format!(
                "a block of {block:?} has {threads} threads; use 1 to {most}, and at most 64 in z"
            ));
        }
        if let Some(required) = entry.required_block().filter(|&required| required != block) {
            return Some(format!(
                "its block is {block:?}; use {required:?}, as `.reqntid` demands"
            ));
        }
        (self.shared_bytes > Launch::MAX_SHARED_BYTES as usize).then(|| {
            let (bytes, most) = (self.shared_bytes, Launch::MAX_SHARED_BYTES);
            format!("a block needs {bytes} bytes of shared memory; use at most {most}")
        })
    }

    fn grid_fault(&self, entry: &Entry) -> Option<String> {
        let (grid, cluster, declared) = (self.launch.grid, self.cluster, entry.kernel());
        let most = declared.max_cluster_blocks.unwrap_or(u32::MAX).min(Launch::MAX_CLUSTER_BLOCKS);
        let most_blocks = ThreadId::MAX_BLOCKS >> ThreadId::RANK_BITS;
        Some(if volume(grid) == 0 || volume(grid) > most_blocks || grid[1].max(grid[2]) > 65535 {
            format!(
                "a grid of {grid:?} has {} blocks; use 1 to {most_blocks}, and at most 65535 in \
                 y and z",
                volume(grid)
            )
        } else if declared.explicit_cluster && !self.explicit_cluster {
            "it has `.explicitcluster`; give a cluster size".into()
        } else if let Some(required) = declared.required_cluster.filter(|&r| r != cluster) {
            format!("its cluster is {cluster:?}; use {required:?}, as `.reqnctapercluster` demands")
        } else if volume(cluster) == 0 || volume(cluster) > most.into() {
            format!("a cluster of {cluster:?} has {} blocks; use 1 to {most}", volume(cluster))
        } else if (0..3).any(|axis| !grid[axis].is_multiple_of(cluster[axis])) {
            format!(
                "clusters of {cluster:?} do not tile a grid of {grid:?}; use a multiple of them"
            )
        } else {
            return None;
        })
    }

    pub(crate) fn threads(&self) -> u64 {
        volume(self.launch.grid) * volume(self.launch.block)
    }

    pub(crate) fn block_threads(&self) -> u32 {
        self.launch.block.iter().product()
    }

    #[inline]
    pub(crate) fn cluster_blocks(&self) -> u32 {
        self.cluster.iter().product()
    }

    pub(crate) fn cluster_grid(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.launch.grid[axis] / self.cluster[axis])
    }

    pub(crate) fn clusters(&self) -> u32 {
        self.cluster_grid().iter().product()
    }

    /// The index of a thread's cluster, and its block's rank in that.
    pub(crate) fn cluster_and_rank(thread: ThreadId) -> (u32, u32) {
        (thread.block() >> ThreadId::RANK_BITS, thread.block() % (1 << ThreadId::RANK_BITS))
    }

    pub(crate) fn thread(&self, id: ThreadId) -> Thread {
        let (cluster, rank) = Self::cluster_and_rank(id);
        let cluster = coordinates(cluster, self.cluster_grid());
        let within = coordinates(rank, self.cluster);
        Thread {
            device: id.device(),
            block: [0, 1, 2].map(|axis| cluster[axis] * self.cluster[axis] + within[axis]),
            thread: coordinates(id.index(), self.launch.block),
        }
    }
}

/// A launch that has started.
#[derive(Debug)]
pub(crate) struct Grid {
    pub kernel: Rc<Kernel>,
    pub shape: Shape,
    pub parameters: Vec<u8>,
    pub device: u32,
    pub operation: u32,
    /// `%gridid`.
    pub serial: u64,
    /// What precedes the launch.
    pub clock: Clock,
    /// What precedes a thread after `griddepcontrol.wait`. It is more only in a dependent launch.
    pub after_wait: Clock,
    /// Whether the first `griddepcontrol` to be executed was a wait.
    pub waits_first: OnceCell<bool>,
    /// The address of a cooperative launch's workspace, or 0.
    pub workspace: u64,
    pub has_peers: bool,
}

impl Grid {
    /// The bytes that a block's shared memory takes, with its gaps.
    pub(crate) fn shared_span(&self) -> usize {
        self.kernel.linked.dynamic_shared_offset as usize + self.shape.launch.shared_bytes as usize
    }

    /// The static shared variable that an offset is in or nearest to, or else the dynamic memory, and
    /// its bytes.
    #[inline]
    pub(crate) fn shared_array(&self, offset: usize) -> (Option<VariableId>, Range<usize>) {
        let (linked, variables) = (&self.kernel.linked, &self.kernel.program().variables);
        // An index just below 0 is in the gap before.
        let near = offset as u64 + 32;
        let is_dynamic = near >= linked.dynamic_shared_offset && self.shape.launch.shared_bytes > 0;
        match linked.shared[..linked.shared.partition_point(|&(_, start)| start <= near)].last() {
            Some(&(id, start)) if !is_dynamic => {
                (Some(id), start as usize..(start + variables[id].size) as usize)
            }
            _ => (None, linked.dynamic_shared_offset as usize..self.shared_span()),
        }
    }

    pub(crate) fn shared_array_name(&self, variable: Option<VariableId>) -> String {
        let name = |id: VariableId| {
            format!("the shared variable `{}`", self.kernel.program().variables[id].name)
        };
        variable.map_or("dynamic shared memory".into(), name)
    }

    /// Names a byte of a block's shared memory.
    pub(crate) fn describe_shared(&self, offset: usize, arrays: &[Array]) -> String {
        let (variable, bytes) = self.shared_array(offset);
        let offset = offset.saturating_sub(bytes.start);
        let named = arrays
            .iter()
            .filter(|_| variable.is_none())
            .find_map(|array| array.describe(offset as u64));
        named.unwrap_or_else(|| format!("byte {offset} of {}", self.shared_array_name(variable)))
    }

    /// What is over by the time that a launch which depends on this one may start.
    pub(crate) fn before_dependents(&self) -> &Clock {
        if self.waits_first.get() == Some(&true) { &self.after_wait } else { &self.clock }
    }

    #[inline]
    pub(crate) fn is_lockstep(&self) -> bool {
        self.kernel.is_lockstep()
    }

    /// The threads that a scope includes. Scopes that include the same ones get one level, which
    /// saves filing each release twice.
    #[inline]
    pub(crate) fn level(&self, scope: Scope) -> Level {
        match scope {
            Scope::Cluster if self.shape.cluster_blocks() > 1 => Level::Cluster,
            Scope::Cta | Scope::Cluster => Level::Block,
            Scope::Sys if self.has_peers => Level::System,
            Scope::Gpu | Scope::Sys => Level::Device,
        }
    }

    pub(crate) fn acquired_levels(&self) -> LevelSet {
        let scopes = self.kernel.acquired.iter();
        scopes.fold(LevelSet::default(), |set, &scope| set.with(self.level(scope)))
    }

    /// The first thread of the block with this rank in a thread's cluster.
    pub(crate) fn sibling(&self, thread: ThreadId, rank: u32) -> ThreadId {
        self.first_thread(Shape::cluster_and_rank(thread).0, rank)
    }

    pub(crate) fn first_thread(&self, cluster: u32, rank: u32) -> ThreadId {
        ThreadId::new(self.device, self.operation, cluster << ThreadId::RANK_BITS | rank)
    }
}
