//! What the threads of one block share, and how one hands its OS thread back.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use corosensei::Yielder;

use super::cluster::Cluster;
use crate::Dim3;
use crate::param::wire::Reader;

/// Runs a block's remaining threads. `#[kernel]` writes one for each kernel.
pub(crate) type Code = unsafe fn(Runner<'_>);

/// The sizes of a launch: of its grid and its clusters in blocks, and of a block in threads.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) blocks: Dim3,
    pub(crate) cluster: Dim3,
    pub(crate) threads: Dim3,
}

/// What every block of a launch runs.
pub(crate) struct Program<'a> {
    pub(crate) code: Code,
    pub(crate) arguments: Reader<'a>,
}

/// Why a thread cannot go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wait {
    Barrier,
    VotingBarrier(bool),
    ClusterBarrier,
    Spin,
    Warp { operation: WarpOperation, mask: u32, value: u32, source: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WarpOperation {
    Sync,
    Shuffle,
    Vote,
    Match,
}

/// A fiber yields its thread and what that waits for, and is resumed with the result.
pub(crate) type Suspender = Yielder<u32, (usize, Wait)>;

/// A block that is running on this OS thread.
pub(crate) struct Block<'a> {
    program: &'a Program<'a>,
    pub(crate) shape: Shape,
    pub(crate) index: Dim3,
    pub(crate) id: usize,
    pub(crate) size: usize,
    pub(crate) count: usize,
    /// How many threads have been started.
    pub(crate) started: Cell<usize>,
    /// The thread whose part of a loop has panicked, if another was running it.
    pub(crate) acting_for: Cell<Option<usize>>,
    pub(crate) cluster: Rc<Cluster>,
    pub(crate) rank: usize,
    began_unwinding: bool,
}

impl<'a> Block<'a> {
    /// # Safety
    ///
    /// The program and the cluster's shared memory are those of one `Call`, and the block is the
    /// cluster's only one of that rank.
    pub(crate) unsafe fn new(
        program: &'a Program<'a>,
        shape: Shape,
        index: Dim3,
        cluster: Rc<Cluster>,
        rank: usize,
    ) -> Self {
        Self {
            program,
            shape,
            index,
            id: shape.blocks.position_of(index),
            size: shape.threads.count(),
            count: shape.blocks.count(),
            started: Cell::new(0),
            acting_for: Cell::new(None),
            cluster,
            rank,
            began_unwinding: std::thread::panicking(),
        }
    }

    /// The whole life of a fiber.
    pub(crate) fn run_fiber(&self, suspender: &Suspender) {
        // SAFETY: the code and the arguments come from one `Call`, which outlives the launch.
        unsafe { (self.program.code)(Runner { block: self, suspender }) };
    }

    #[inline(always)]
    pub(crate) fn shared_memory(&self) -> *mut u8 {
        self.cluster.shared_memory(self.rank)
    }
}

/// A fiber's view of its block.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub(crate) block: &'a Block<'a>,
    suspender: &'a Suspender,
}

impl<'a> Runner<'a> {
    /// The launch's arguments, from the first.
    pub fn arguments(self) -> Reader<'a> {
        self.block.program.arguments.clone()
    }

    /// Hands the OS thread to the scheduler until the wait is over.
    #[inline(never)]
    pub(crate) fn suspend(self, thread: usize, wait: Wait) -> u32 {
        // This is a destructor in a launch that has failed. If it were suspended, cancelling it
        // would be a second panic, and abort the process.
        if std::thread::panicking() && !self.block.began_unwinding {
            return 0;
        }
        self.suspender.suspend((thread, wait))
    }
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("block", &self.block.index).finish_non_exhaustive()
    }
}
