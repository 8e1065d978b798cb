//! What the threads of one block share, and the loop that starts them.

use std::cell::Cell;
use std::fmt;

use corosensei::Yielder;

use super::Thread;
use crate::run::arguments::Reader;
use crate::run::platform::Launch;
use crate::{Ctx, Dim3, Grid, shared};

/// Runs a block's remaining threads. `#[kernel]` writes one for each kernel.
pub(crate) type Code = unsafe fn(Runner<'_>);

/// One kernel's launch on one rank.
pub(super) struct Job<'a> {
    pub(super) kernel: &'a str,
    pub(super) rank: usize,
    pub(super) grid: Grid,
    code: Code,
    arguments: Reader<'a>,
    shared_bytes: usize,
}

impl<'a> Job<'a> {
    pub(super) fn new(Launch { device, grid, call }: &'a Launch<'_>) -> Self {
        Self {
            kernel: call.entry(),
            rank: *device,
            grid: *grid,
            code: call.host_code().expect("`prepare` has refused a call without it"),
            arguments: call.arguments.reader(),
            shared_bytes: call.shared_bytes(),
        }
    }
}

/// Why a thread cannot go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wait {
    Barrier,
    Spin,
    Warp { operation: WarpOperation, mask: u32, value: u32, source: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum WarpOperation {
    Sync,
    Shuffle,
    Vote,
    Match,
}

/// A fiber yields its thread and what that waits for, and is resumed with the result.
pub(super) type Suspender = Yielder<u32, (usize, Wait)>;

#[derive(Clone, Default)]
#[repr(align(16))]
struct SharedUnit(#[allow(dead_code)] Cell<[u8; shared::ALIGN]>);

/// A block that is running on this OS thread.
pub(super) struct Block<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) index: Dim3,
    pub(super) id: usize,
    pub(super) size: usize,
    pub(super) count: usize,
    /// How many threads have been started.
    pub(super) started: Cell<usize>,
    shared: Box<[SharedUnit]>,
    began_unwinding: bool,
}

impl<'a> Block<'a> {
    pub(super) fn new(job: &'a Job<'a>, index: Dim3) -> Self {
        Self {
            job,
            index,
            id: job.grid.blocks().position_of(index),
            size: job.grid.threads().count(),
            count: job.grid.blocks().count(),
            started: Cell::new(0),
            shared: vec![SharedUnit::default(); job.shared_bytes / shared::ALIGN].into(),
            began_unwinding: std::thread::panicking(),
        }
    }

    /// The whole life of a fiber.
    pub(super) fn run_fiber(&self, suspender: &Suspender) {
        // SAFETY: the code and the arguments come from one `Call`, which outlives the launch.
        unsafe { (self.job.code)(Runner { block: self, suspender }) };
    }

    #[inline(always)]
    pub(super) fn shared_memory(&self) -> *mut u8 {
        self.shared.as_ptr().cast_mut().cast()
    }
}

/// A fiber's view of its block.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub(super) block: &'a Block<'a>,
    suspender: &'a Suspender,
}

impl<'a> Runner<'a> {
    /// The launch's arguments, from the first.
    pub fn arguments(self) -> Reader<'a> {
        self.block.job.arguments.clone()
    }

    /// Runs threads in order until none is left to start. While one waits, the scheduler carries
    /// on with this loop in another fiber.
    #[inline(always)]
    pub fn run_threads(self, thread: impl Fn(Ctx<'_>)) {
        let Block { size, id, count, ref started, .. } = *self.block;
        while started.get() < size {
            let thread_id = started.replace(started.get() + 1);
            thread(Ctx { thread: Thread::new(self, thread_id, size, id, count) });
        }
    }

    /// Hands the OS thread to the scheduler until the wait is over.
    #[inline(never)]
    pub(super) fn suspend(self, thread: usize, wait: Wait) -> u32 {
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
