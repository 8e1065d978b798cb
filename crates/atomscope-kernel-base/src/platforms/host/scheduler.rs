//! Runs one block's fibers, and decides when a barrier or a warp operation is complete.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::time::Duration;

use corosensei::{Coroutine, CoroutineResult};

use super::job::Job;
use super::stacks::Stacks;
use crate::backend::block::{Block, Wait, WarpOperation};
use crate::{Error, ErrorKind, ThreadId};

/// Dropping one that is suspended unwinds it, so a failed launch runs its threads' destructors.
type Fiber = Coroutine<u32, (usize, Wait), ()>;

/// From the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Progress {
    Finished,
    /// Some thread has returned or begun another wait. Those left spin, or wait for ones that do.
    Moved,
    /// Those that spun before have spun again, and nothing else has happened.
    Spun,
}

pub(super) struct Scheduler<'a> {
    job: &'a Job<'a>,
    block: Rc<Block<'a>>,
    /// Threads whose wait is over, with what it returns.
    ready: VecDeque<(usize, Fiber, u32)>,
    /// By thread. It stays empty until some thread waits.
    parked: Vec<Option<(Wait, Fiber)>>,
    /// Whether this round has seen anything but spins.
    moved: bool,
    /// While the block is at the cluster's barrier, the count of arrivals that completes it.
    awaited_arrivals: Option<usize>,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(job: &'a Job<'a>, block: Block<'a>) -> Self {
        Self {
            job,
            block: Rc::new(block),
            ready: VecDeque::new(),
            parked: Vec::new(),
            moved: false,
            awaited_arrivals: None,
        }
    }

    /// Runs the block until it ends, or until only another block can move it on.
    pub(super) fn advance(&mut self, stacks: &mut Stacks) -> Result<Progress, Error> {
        loop {
            self.run_until_all_wait(stacks)?;
            if self.waits().next().is_none() {
                self.block.cluster.has_lost_a_block.set(true);
                return Ok(Progress::Finished);
            }
            if self.complete_warp_operations()?
                || self.complete_barrier()?
                || self.complete_cluster_barrier()?
            {
                continue;
            }
            if self.awaited_arrivals.is_some() || self.wake(Wait::Spin) {
                return Ok(if std::mem::take(&mut self.moved) {
                    Progress::Moved
                } else {
                    Progress::Spun
                });
            }
            return Err(self.deadlock());
        }
    }

    fn run_until_all_wait(&mut self, stacks: &mut Stacks) -> Result<(), Error> {
        loop {
            let started = self.block.started.get();
            let (thread, fiber, result) = match self.ready.pop_front() {
                Some(ready) => ready,
                None if started < self.block.size => (started, self.new_fiber(stacks)?, 0),
                None => return Ok(()),
            };
            self.resume(thread, fiber, result, stacks)?;
        }
    }

    fn new_fiber(&self, stacks: &mut Stacks) -> Result<Fiber, Error> {
        let stack = stacks.take().map_err(|error| error.in_kernel(self.job.kernel))?;
        let block = Rc::clone(&self.block);
        // SAFETY: the fiber borrows for `'a`, and this scheduler drops it before that ends.
        Ok(unsafe { Fiber::with_stack_unchecked(stack, move |me, _| block.run_fiber(me)) })
    }

    fn resume(
        &mut self,
        thread: usize,
        mut fiber: Fiber,
        result: u32,
        stacks: &mut Stacks,
    ) -> Result<(), Error> {
        let started = self.block.started.get();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| fiber.resume(result)));
        self.moved |= !matches!(outcome, Ok(CoroutineResult::Yield((_, Wait::Spin))));
        match outcome {
            Ok(CoroutineResult::Return(())) => stacks.give(fiber.into_stack()),
            Ok(CoroutineResult::Yield((thread, wait))) => self.park(thread, wait, fiber)?,
            Err(payload) => {
                // The fiber may have finished its thread and gone on to later ones.
                let now = self.block.started.get();
                let thread = if now == started { thread } else { now - 1 };
                let thread = self.block.acting_for.take().unwrap_or(thread);
                let message = format!("panicked: {}", panic_message(&*payload));
                return Err(self.error(ErrorKind::Panic, thread, message));
            }
        }
        Ok(())
    }

    fn park(&mut self, thread: usize, wait: Wait, fiber: Fiber) -> Result<(), Error> {
        self.parked.resize_with(self.block.size, || None);
        self.parked[thread] = Some((wait, fiber));
        // Finishing a warp before starting the next keeps 32 fibers alive, not a block's worth.
        self.complete_warp_operation(thread, false).map(drop)
    }

    fn waits(&self) -> impl Iterator<Item = (usize, Wait)> {
        let parked = self.parked.iter().enumerate();
        parked.filter_map(|(thread, parked)| Some((thread, parked.as_ref()?.0)))
    }

    fn wait_of(&self, thread: usize) -> Option<Wait> {
        self.parked[thread].as_ref().map(|&(wait, _)| wait)
    }

    fn release(&mut self, thread: usize, result: u32) {
        let (_, fiber) = self.parked[thread].take().expect("the thread is waiting");
        self.ready.push_back((thread, fiber, result));
    }

    /// Releases the threads that wait for `wait`, and says whether there were any.
    fn wake(&mut self, wait: Wait) -> bool {
        for thread in 0..self.parked.len() {
            if self.wait_of(thread) == Some(wait) {
                self.release(thread, 0);
            }
        }
        !self.ready.is_empty()
    }

    /// Called when no thread can run, so one that is not parked has returned.
    fn complete_barrier(&mut self) -> Result<bool, Error> {
        let count = |wanted| self.waits().filter(|&(_, wait)| wait == wanted).count();
        let [plain, noes, ayes] =
            [Wait::Barrier, Wait::VotingBarrier(false), Wait::VotingBarrier(true)].map(count);
        let arrived = plain + noes + ayes;
        let voter = self.waits().find(|(_, wait)| matches!(wait, Wait::VotingBarrier(_)));
        if let Some((voter, _)) = voter.filter(|_| plain > 0) {
            let message = format!(
                "votes at a barrier where {plain} of its block's threads only wait: all must call \
                 `barrier`, or all one of `barrier_count`, `barrier_any` and `barrier_all`"
            );
            return Err(self.error(ErrorKind::Deadlock, voter, message));
        }
        if arrived == self.block.size {
            (0..arrived).for_each(|thread| self.release(thread, ayes as u32));
            return Ok(true);
        }
        match self.parked.iter().position(Option::is_none) {
            Some(gone) if arrived > 0 => {
                let message = format!(
                    "returned while {arrived} of its block's {} threads wait at a barrier, which \
                     can never complete: every thread of a block must reach each barrier",
                    self.block.size
                );
                Err(self.error(ErrorKind::Deadlock, gone, message))
            }
            _ => Ok(false),
        }
    }

    /// Called when no thread can run. Once all are here, the block waits for the cluster's others.
    fn complete_cluster_barrier(&mut self) -> Result<bool, Error> {
        let Some((waiter, _)) = self.waits().find(|&(_, wait)| wait == Wait::ClusterBarrier) else {
            return Ok(false);
        };
        let block = Rc::clone(&self.block);
        let (cluster, is_here) =
            (&block.cluster, |thread| self.wait_of(thread) == Some(Wait::ClusterBarrier));
        let cause = match (0..block.size).find(|&thread| !is_here(thread)) {
            None => {
                let awaited = *self.awaited_arrivals.get_or_insert_with(|| {
                    cluster.arrivals.update(|arrivals| arrivals + 1);
                    cluster.arrivals.get().next_multiple_of(cluster.blocks)
                });
                if cluster.arrivals.get() >= awaited {
                    self.awaited_arrivals = None;
                    return Ok(self.wake(Wait::ClusterBarrier));
                }
                cluster.has_lost_a_block.get().then(|| "another block has ended".to_owned())
            }
            Some(_) => (0..block.size).find_map(|thread| match self.wait_of(thread) {
                None => Some(format!("thread {thread} of its block has returned")),
                Some(Wait::Barrier | Wait::VotingBarrier(_)) => {
                    Some(format!("thread {thread} waits at a block barrier"))
                }
                Some(_) => None,
            }),
        };
        cause.map_or(Ok(false), |cause| {
            let message = format!(
                "waits at a cluster barrier, which can never complete because {cause}: every \
                 thread of a cluster must reach each one"
            );
            Err(self.error(ErrorKind::Deadlock, waiter, message))
        })
    }

    /// Called when no thread can run. As on a GPU, lanes that have returned are not waited for.
    fn complete_warp_operations(&mut self) -> Result<bool, Error> {
        for thread in 0..self.parked.len() {
            // Lanes that were just released must not be taken for ones that have returned.
            if self.complete_warp_operation(thread, true)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Completes the warp operation that `thread` waits at, if all its lanes have arrived.
    fn complete_warp_operation(&mut self, thread: usize, settled: bool) -> Result<bool, Error> {
        let Some(Wait::Warp { operation, mask, .. }) = self.wait_of(thread) else {
            return Ok(false);
        };
        let first = thread & !31;
        let mut operands = [None; 32];
        // Lanes mostly arrive in order, so the last is the one to find missing.
        for lane in lanes(mask).rev() {
            match self.wait_of(first + lane) {
                Some(Wait::Warp { operation: its, mask: its_mask, value, source })
                    if (its, its_mask) == (operation, mask) =>
                {
                    operands[lane] = Some((value, source));
                }
                None if settled => {}
                _ => return Ok(false),
            }
        }
        let having = |wanted| {
            let has = |&lane: &usize| operands[lane].is_some_and(|(value, _)| value == wanted);
            lanes(mask).filter(has).fold(0, |mask, lane| mask | 1 << lane)
        };
        let votes = having(1);
        for lane in lanes(mask) {
            let Some((value, source)) = operands[lane] else { continue };
            let result = match (operation, operands[source as usize]) {
                (WarpOperation::Sync | WarpOperation::Vote, _) => votes,
                (WarpOperation::Match, _) => having(value),
                (WarpOperation::Shuffle, Some((value, _))) => value,
                (WarpOperation::Shuffle, None) => {
                    let message = format!(
                        "shuffles from lane {source}, which has returned: \
                         leave that lane out with `Warp::subset`"
                    );
                    return Err(self.error(ErrorKind::Deadlock, first + lane, message));
                }
            };
            self.release(first + lane, result);
        }
        Ok(true)
    }

    /// Explains a block in which nothing can run. A barrier alone would have completed or failed,
    /// so some warp operation has a lane that waits for something else.
    fn deadlock(&self) -> Error {
        let mismatch = self.waits().find_map(|(thread, wait)| {
            let Wait::Warp { operation, mask, .. } = wait else { return None };
            lanes(mask).find_map(|lane| match self.wait_of((thread & !31) + lane)? {
                Wait::Warp { operation: its, mask: m, .. } if (its, m) == (operation, mask) => None,
                other => Some((thread, wait, lane, other)),
            })
        });
        let (thread, wait, lane, other) = mismatch.expect("something keeps the block waiting");
        let message = format!(
            "waits at {}, which can never complete because lane {lane} waits at {}: \
             every lane in a mask must make the same call with that mask",
            describe(wait),
            describe(other),
        );
        self.error(ErrorKind::Deadlock, thread, message)
    }

    /// Explains a block whose threads wait for one that has spun for `time`, if this is one.
    pub(super) fn stalled(&self, time: Duration) -> Option<Error> {
        let ((_, wait), (spinner, ..)) = (self.waits().next()?, self.ready.front()?);
        let message = format!(
            "has spun for {time:?} while others wait for it at {}, and no thread has done anything \
             else. The simulator shows what it waits for; ATOMSCOPE_SPIN_SECONDS allows longer",
            describe(wait)
        );
        Some(self.error(ErrorKind::Deadlock, *spinner, message))
    }

    fn error(&self, kind: ErrorKind, thread: usize, message: String) -> Error {
        let job = self.job;
        let thread = job.grid.threads().index_at(thread);
        let id = ThreadId { device: job.rank, block: self.block.index, thread };
        Error::new(kind, message).in_thread(id).in_kernel(job.kernel)
    }
}

fn lanes(mask: u32) -> impl DoubleEndedIterator<Item = usize> {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}

fn describe(wait: Wait) -> String {
    match wait {
        Wait::Barrier | Wait::VotingBarrier(_) => "a block barrier".into(),
        Wait::ClusterBarrier => "a cluster barrier".into(),
        Wait::Spin => "a spin".into(),
        Wait::Warp { operation, mask, .. } => {
            format!("a warp {operation:?} with mask {mask:#010x}").to_lowercase()
        }
    }
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("(not a string)")
}
