//! Waiting for an atomic: OS threads sleep in a table, by its address.
//!
//! A futex takes only 32 bits. The table serves every width and every system, and a sleep and a
//! wake are still one system call each.

use std::cell::Cell;
use std::convert::identity;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::SeqCst, fence};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, iter, thread};

use super::Thread;

/// How long a thread looks before it sleeps. It must outlast the waking of a sleeper on another core,
/// or two threads that take turns would both go on sleeping once one had.
const POLLING: Duration = Duration::from_micros(20);

impl Thread<'_> {
    /// A kernel's thread shares its OS thread, so it gives way and never sleeps.
    #[inline]
    pub(crate) fn nap(self, _nanoseconds: u32) {
        self.spin();
    }
}

/// The sleepers of the addresses that have one hash.
#[repr(align(64))]
struct Bucket {
    /// The length of the list, for a look without the lock.
    count: AtomicUsize,
    /// Each with its address, from the one that came first.
    sleepers: Mutex<Vec<(usize, thread::Thread)>>,
}

static TABLE: [Bucket; 256] =
    [const { Bucket { count: AtomicUsize::new(0), sleepers: Mutex::new(Vec::new()) } }; 256];

impl Bucket {
    #[inline]
    fn of(address: usize) -> &'static Self {
        &TABLE[address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56]
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(usize, thread::Thread)>> {
        self.sleepers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the first sleeper that is `wanted` off the list.
    fn take(&self, wanted: impl Fn(&(usize, thread::Thread)) -> bool) -> Option<thread::Thread> {
        let mut sleepers = self.lock();
        let at = sleepers.iter().position(wanted)?;
        self.count.store(sleepers.len() - 1, Relaxed);
        Some(sleepers.remove(at).1)
    }
}

thread_local!(static RUNS_KERNEL: Cell<bool> = const { Cell::new(false) });

/// Marks this OS thread as one that runs a kernel's threads, for as long as it lives.
pub(crate) struct RunsKernel(bool);

impl RunsKernel {
    pub(crate) fn new() -> Self {
        Self(RUNS_KERNEL.replace(true))
    }
}

impl Drop for RunsKernel {
    fn drop(&mut self) {
        RUNS_KERNEL.set(self.0);
    }
}

/// Polls for a moment. That only delays a waker that needs this core, so a thread whose polls keep
/// failing tries ever more seldom.
fn changes_soon(is_unchanged: &dyn Fn() -> bool) -> bool {
    thread_local!(static SLEEPS_IN_A_ROW: Cell<u32> = const { Cell::new(0) });
    let sleeps = SLEEPS_IN_A_ROW.get();
    let poll = |_| {
        hint::spin_loop();
        !is_unchanged()
    };
    let changed = (matches!(sleeps, 1 | 8 | 64 | 512) || sleeps.is_multiple_of(4096)) && {
        let start = Instant::now();
        iter::from_fn(|| (start.elapsed() < POLLING).then(|| (0..16).any(poll))).any(identity)
    };
    SLEEPS_IN_A_ROW.set(if changed { 0 } else { sleeps.wrapping_add(1) });
    changed
}

/// Sleeps until a `wake` of `address`, unless the value has changed. It may return sooner.
#[track_caller]
pub(crate) fn sleep_while(address: usize, is_unchanged: &dyn Fn() -> bool) {
    assert!(
        !RUNS_KERNEL.get(),
        "`OsThread` cannot wait inside a kernel, since a block's threads share it: pass the `Ctx`"
    );
    if changes_soon(is_unchanged) {
        return;
    }
    let (bucket, me) = (Bucket::of(address), thread::current());
    let id = me.id();
    let mut sleepers = bucket.lock();
    sleepers.push((address, me));
    bucket.count.store(sleepers.len(), Relaxed);
    drop(sleepers);
    // With the fence in `wake`: either that sees the count, or this sees the new value.
    fence(SeqCst);
    if is_unchanged() {
        thread::park();
    }
    bucket.take(|(_, sleeper)| sleeper.id() == id);
}

/// Wakes up to `count` of the threads that sleep on `address`.
#[inline]
pub(crate) fn wake(address: usize, count: usize) {
    fence(SeqCst);
    let bucket = Bucket::of(address);
    // No more than are there now, or threads that go back to sleep could keep this loop going.
    for _ in 0..count.min(bucket.count.load(Relaxed)) {
        match bucket.take(|&(its, _)| its == address) {
            Some(sleeper) => sleeper.unpark(),
            None => return,
        }
    }
}
