//! A kernel that goes wrong is an error that says where.

use std::sync::atomic::{AtomicUsize, Ordering};

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Error, ErrorKind};
use atomscope_kernel_tests::faults::*;
use atomscope_testkit::{needs, on_executors};

use crate::{assert_fails, in_own_process};

/// The block and thread that an error names.
fn culprit(error: &Error) -> ([u32; 3], [u32; 3]) {
    let id = error.thread().unwrap();
    (id.block.into(), id.thread.into())
}

#[on_executors(host, ptx)]
fn an_index_out_of_bounds_names_the_kernel_and_the_thread(exec: &Executor) {
    let (grid, mut out) = (Grid::new((2, 2), (4, 3)), exec.zeros(47).unwrap());
    let phrases = [
        "kernel `index_by_thread`",
        "thread (3, 2, 0) of block (1, 1, 0)",
        "the index is 47",
        "faults.rs",
    ];
    let phrases = if exec.place() == Place::Host { &phrases[..3] } else { &phrases };
    let error =
        assert_fails(exec.launch(grid, index_by_thread(&mut out)), ErrorKind::Panic, phrases);
    assert_eq!(error.kernel(), Some("index_by_thread"));
    assert_eq!(culprit(&error), ([1, 1, 0], [3, 2, 0]));

    let mut out = exec.zeros(48).unwrap();
    exec.launch(grid, index_by_thread(&mut out)).unwrap();
    assert_eq!(out.download().unwrap(), [1; 48], "the executor works again");
}

/// A trap ends a process's use of the GPU, so this runs itself in another.
#[needs(device, gpu)]
#[test]
fn a_panic_names_the_kernel_on_gpu() {
    if !in_own_process(&[]) {
        return;
    }
    let exec = Executor::gpu(0).unwrap();
    let mut out = exec.zeros(3).unwrap();
    let launched = exec.launch(Grid::new(1, 4), index_by_thread(&mut out));
    let error = assert_fails(launched.and_then(|()| out.download()), ErrorKind::Panic, &[]);
    assert_eq!(error.kernel(), Some("index_by_thread"));
}

#[on_executors(host, ptx)]
fn a_panic_ends_the_threads_that_wait_for_it(exec: &Executor) {
    let mut never = exec.zeros(1).unwrap();
    let launched = exec.launch(Grid::new(3, 40).cooperative(), abandon(2 * 40 + 7, &mut never));
    let error = assert_fails(launched, ErrorKind::Panic, &["`abandon`"]);
    assert_eq!(culprit(&error), ([2, 0, 0], [7, 0, 0]));
    assert_eq!(error.to_string().contains("thread 87 gives up"), exec.place() == Place::Host);
}

#[on_executors(host, sim)]
fn a_lane_outside_its_own_mask_panics(exec: &Executor) {
    let error = assert_fails(exec.launch(Grid::new(1, 4), outside_mask()), ErrorKind::Panic, &[]);
    assert_eq!(culprit(&error), ([0, 0, 0], [3, 0, 0]));
}

#[on_executors(host, ptx)]
fn waits_that_cross_are_an_error(exec: &Executor) {
    let mut out = exec.zeros(32).unwrap();
    let launched = exec.launch(Grid::new(1, 32), crossed_waits(&mut out));
    assert_fails(launched, ErrorKind::Deadlock, &["`crossed_waits`", "barrier"]);
}

#[test]
fn a_barrier_that_a_thread_skips_is_an_error_on_the_host() {
    let launched = Executor::host().launch(Grid::new(1, 8), partial_barrier());
    let error = assert_fails(launched, ErrorKind::Deadlock, &["5 of its block's 8 threads"]);
    assert_eq!(culprit(&error), ([0, 0, 0], [5, 0, 0]));
}

#[on_executors(host, sim)]
fn a_barrier_behind_an_endless_spin_is_an_error(exec: &Executor) {
    if !in_own_process(&[("ATOMSCOPE_SPIN_SECONDS", "0")]) {
        return;
    }
    let launched = exec.launch(Grid::new(3, 8), spin_before_barrier(&mut exec.zeros(1).unwrap()));
    assert_fails(launched, ErrorKind::Deadlock, &["`spin_before_barrier`", "barrier"]);
}

#[test]
fn a_shuffle_from_a_lane_that_has_returned_is_an_error_on_the_host() {
    let exec = Executor::host();
    let launched =
        exec.launch(Grid::new(1, 32), shuffle_from_returned(&mut exec.zeros(5).unwrap()));
    assert_fails(launched, ErrorKind::Deadlock, &["lane 9, which has returned"]);
}

#[test]
fn uninitialised_shared_memory_is_not_zero_on_the_host() {
    let exec = Executor::host();
    let mut out = exec.zeros(1).unwrap();
    exec.launch(Grid::new(1, 1), read_uninit(&mut out)).unwrap();
    assert_ne!(out.download().unwrap(), [0]);
}

static DROPPED: AtomicUsize = AtomicUsize::new(0);

/// Waits again as it is dropped, as a guard that releases a block-wide lock might.
struct Guard<'k>(Ctx<'k>);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.barrier();
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

/// Being in a test, this kernel exists only on the host.
#[kernel]
fn guarded(t: Ctx) {
    let _guard = Guard(t);
    t.barrier();
    assert_ne!(t.thread_id(), 3);
    t.barrier();
}

#[test]
fn a_panic_unwinds_the_other_fibers() {
    assert_fails(Executor::host().launch(Grid::new(1, 10), guarded()), ErrorKind::Panic, &[]);
    assert_eq!(DROPPED.load(Ordering::Relaxed), 10);
    assert!(!std::thread::panicking());
}

#[kernel]
fn unwinds_past_a_destructor(t: Ctx) {
    struct Waits<'k>(Ctx<'k>);
    impl Drop for Waits<'_> {
        fn drop(&mut self) {
            self.0.barrier();
        }
    }
    let _waits = Waits(t);
    assert_ne!(t.thread_id(), 3);
}

#[test]
fn a_thread_that_waits_in_a_destructor_can_be_cancelled() {
    let launched = Executor::host().launch(Grid::new(1, 10), unwinds_past_a_destructor());
    assert_eq!(culprit(&assert_fails(launched, ErrorKind::Panic, &[])), ([0, 0, 0], [3, 0, 0]));
}

/// Catches the unwinding that cancels it, and waits again.
#[kernel]
fn stubborn(t: Ctx) {
    t.barrier();
    assert_ne!(t.thread_id(), 5);
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| t.barrier()));
    t.barrier();
}

#[test]
fn a_thread_that_catches_its_cancellation_is_cancelled_again() {
    assert_fails(Executor::host().launch(Grid::new(1, 10), stubborn()), ErrorKind::Panic, &[]);
}

#[test]
fn a_kernel_outside_the_library_gets_the_remedy() {
    let launched = Executor::sim().unwrap().launch(Grid::new(1, 1), guarded());
    assert_fails(launched, ErrorKind::NoCode, &["`guarded`", "src/lib.rs"]);
}
