//! Spreads the blocks of one or more launches over rayon's threads.
//!
//! A worker normally runs one cluster at a time. When all that it has is spinning, it takes on
//! another as well, since that may be the one being waited for. So cooperative grids and ranks
//! that wait for each other finish on any number of cores, even one.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::job::Job;
use super::scheduler::{Progress, Scheduler};
use super::stacks::Stacks;
use super::watchdog::Watchdog;
use crate::Error;
use crate::backend::sleep::RunsKernel;

// A waiting thread holds a stack, which is two memory mappings, and Linux allows a process 65,530.
/// The most threads in the blocks that workers take on because their others spin.
pub(super) const MAX_RESIDENT: usize = 8192;
/// The most threads in the workers' first clusters.
const MAX_WORKING: usize = 16384;

/// How many times an ordinary launch spins before more of it is started. Most such spins are for
/// a lock that another core is about to release.
const PATIENCE: usize = 32;

struct Queue<'a> {
    jobs: &'a [Job<'a>],
    /// The jobs' clusters are numbered in turn, so that every rank starts at once.
    turns: usize,
    next: AtomicUsize,
    batch: usize,
    patience: usize,
    resident: AtomicUsize,
    watchdog: Watchdog,
    failure: OnceLock<Error>,
}

pub(super) fn run(jobs: &[Job<'_>], spin_limit: Duration) -> Result<(), Error> {
    let most = |of: fn(&Job<'_>) -> usize| jobs.iter().map(of).max().unwrap_or(1);
    let turns = jobs.len() * most(|job| job.grid.clusters().count());
    let workers =
        (MAX_WORKING / most(cluster_threads)).min(rayon_core::current_num_threads()).min(turns);
    let together = jobs.len() > 1 || jobs.iter().any(|job| job.grid.is_cooperative());
    let queue = Queue {
        jobs,
        turns,
        next: AtomicUsize::new(0),
        batch: if together { 1 } else { (turns / (workers.max(1) * 32)).clamp(1, 64) },
        patience: if together { 1 } else { PATIENCE },
        resident: AtomicUsize::new(0),
        watchdog: Watchdog::new(spin_limit),
        failure: OnceLock::new(),
    };
    // The caller works too, so the launch finishes even if the pool is busy with one that spins.
    rayon_core::in_place_scope(|scope| {
        for _ in 1..workers {
            scope.spawn(|_| queue.work());
        }
        queue.work();
    });
    queue.failure.into_inner().map_or(Ok(()), Err)
}

fn cluster_threads(job: &Job<'_>) -> usize {
    job.grid.cluster_or_block().count() * job.grid.threads().count()
}

impl<'a> Queue<'a> {
    fn work(&self) {
        let _mark = RunsKernel::new();
        let mut worker =
            Worker { queue: self, claimed: 0..0, blocks: Vec::new(), stacks: Stacks::default() };
        if let Err(error) = worker.run() {
            self.failure.get_or_init(|| error);
        }
        // Cancelling a suspended fiber unwinds it, which such a build cannot do.
        if let (true, Some(error)) = (cfg!(panic = "abort"), self.failure.get()) {
            panic!("{error}");
        }
    }

    fn reserve(&self, threads: usize) -> bool {
        let add = |resident| Some(resident + threads).filter(|&sum| sum <= MAX_RESIDENT);
        self.resident.fetch_update(Relaxed, Relaxed, add).is_ok()
    }
}

struct Worker<'q, 'a> {
    queue: &'q Queue<'a>,
    claimed: Range<usize>,
    /// Each with the number of threads that it has reserved.
    blocks: Vec<(Scheduler<'a>, usize)>,
    stacks: Stacks,
}

impl<'a> Worker<'_, 'a> {
    fn run(&mut self) -> Result<(), Error> {
        let (mut watch, mut spins) = (self.queue.watchdog.join(), 0);
        while self.queue.failure.get().is_none() {
            if (self.blocks.is_empty() || spins >= self.queue.patience) && self.admit() {
                spins = 0;
            } else if self.blocks.is_empty() {
                break;
            } else {
                std::thread::yield_now();
            }
            let progress = self.advance_all()?;
            spins = if progress == Progress::Finished { 0 } else { spins + 1 };
            if progress != Progress::Spun {
                watch.progressed();
            } else if watch.spun() {
                let stalled =
                    |(block, _): &(Scheduler<'_>, _)| block.stalled(self.queue.watchdog.limit);
                self.blocks.iter().find_map(stalled).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }

    /// Returns the most that any block has done.
    fn advance_all(&mut self) -> Result<Progress, Error> {
        let mut most = Progress::Spun;
        for at in (0..self.blocks.len()).rev() {
            let progress = self.blocks[at].0.advance(&mut self.stacks)?;
            most = most.min(progress);
            if progress == Progress::Finished {
                let (_, reserved) = self.blocks.swap_remove(at);
                if reserved > 0 {
                    self.queue.resident.fetch_sub(reserved, Relaxed);
                }
            }
        }
        Ok(most)
    }

    /// Starts the next cluster, if there is one and room for it.
    fn admit(&mut self) -> bool {
        let Some((job, cluster)) = self.peek() else { return false };
        let is_extra = !self.blocks.is_empty();
        if is_extra && !self.queue.reserve(cluster_threads(job)) {
            return false;
        }
        self.claimed.start += 1;
        let reserved = if is_extra { job.grid.threads().count() } else { 0 };
        self.blocks
            .extend(job.cluster(cluster).map(|block| (Scheduler::new(job, block), reserved)));
        true
    }

    /// The first cluster that this worker has claimed and not started.
    fn peek(&mut self) -> Option<(&'a Job<'a>, usize)> {
        let Queue { jobs, turns, batch, ref next, .. } = *self.queue;
        loop {
            if self.claimed.is_empty() {
                let claim = |first: usize| (first < turns).then(|| turns.min(first + batch));
                let first = next.fetch_update(Relaxed, Relaxed, claim).ok()?;
                self.claimed = first..turns.min(first + batch);
            }
            let (job, cluster) =
                (&jobs[self.claimed.start % jobs.len()], self.claimed.start / jobs.len());
            if cluster < job.grid.clusters().count() {
                return Some((job, cluster));
            }
            self.claimed.start += 1;
        }
    }
}
