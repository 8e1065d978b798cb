//! The latch and the semaphore, in kernels and among the host's threads, and the mutex's closure.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Module, OsThread};
use atomscope_patterns::{Error, Latch, Semaphore};
use atomscope_patterns_tests::waiting::*;
use atomscope_testkit::on_executors;

use crate::queue::threads;
use crate::weakened::swapped;
use crate::{any_grid, for_each_seed};

pub(crate) fn run_latch(exec: &Executor, grid: Grid, edited: Option<&Module>) -> Result<(), Error> {
    let len = threads(grid);
    let mut latch = exec.upload(&[2 * len as u32])?;
    let (mut notes, mut sums) = (exec.zeros(len)?, exec.zeros(len)?);
    let call = meet_at_latch(&mut latch, &mut notes, &mut sums);
    exec.launch(grid.cooperative(), swapped(call, edited))?;
    assert_eq!(sums.download()?, Vec::from_iter((0..len).map(|id| id + (id + 1) % len + 2)));
    Ok(())
}

pub(crate) fn run_desks(
    exec: &Executor,
    grid: Grid,
    desks: u32,
    edited: Option<&Module>,
) -> Result<(), Error> {
    let (mut permits, mut inside, mut visits) =
        (exec.upload(&[desks])?, exec.zeros(1)?, exec.zeros(1)?);
    exec.launch(grid, swapped(share_desks(&mut permits, &mut inside, desks, &mut visits), edited))?;
    let counted = if desks == 1 { threads(grid) as u32 } else { 0 };
    assert_eq!((permits.download()?[0], visits.download()?[0]), (desks, counted));
    Ok(())
}

pub(crate) fn run_closure(
    exec: &Executor,
    grid: Grid,
    edited: Option<&Module>,
) -> Result<(), Error> {
    let len = threads(grid) as u64;
    let (mut counter, mut tickets) = (exec.upload_locked(&[[0, 0]])?, exec.zeros(len as usize)?);
    exec.launch(grid, swapped(take_tickets_within(&mut counter, &mut tickets), edited))?;
    let mut tickets = tickets.download()?;
    tickets.sort_unstable();
    assert_eq!(tickets, Vec::from_iter(0..len));
    assert_eq!(counter.download_locked()?, [[len, (0..len).sum()]]);
    Ok(())
}

#[on_executors]
fn a_latch_holds_all_until_all_have_come(exec: &Executor) {
    for_each_seed(exec, 8, |rng, _| {
        let grid = any_grid(rng);
        run_latch(exec, grid, None)?;
        let mut open = exec.zeros(threads(grid))?;
        exec.launch(grid, open_own_latch(&mut open))?;
        assert_eq!(open.download()?, vec![1; open.len()]);
        Ok(())
    });
}

#[on_executors]
fn blocks_of_one_thread_share_a_semaphore(exec: &Executor) {
    for_each_seed(exec, 4, |_, seed| run_desks(exec, Grid::new(9, 1), 1 + seed as u32 % 2, None));
}

/// Lanes wait for their own warp here, which they cannot do in lockstep.
#[on_executors(host, ptx, nvidia)]
fn a_semaphore_admits_no_more_than_its_permits(exec: &Executor) {
    for_each_seed(exec, 6, |rng, seed| run_desks(exec, any_grid(rng), [1, 2, 9][seed % 3], None));
}

#[on_executors]
fn a_closure_has_the_mutex_to_itself(exec: &Executor) {
    for_each_seed(exec, 6, |rng, _| run_closure(exec, any_grid(rng), None));
}

#[test]
fn threads_that_sleep_are_woken() {
    let (items, spaces, done) = (Semaphore::new(0), Semaphore::new(0), Latch::new(3));
    let taken = Atomic::new(0);
    std::thread::scope(|threads| {
        for _ in 0..3 {
            threads.spawn(|| {
                for _ in 0..200 {
                    items.acquire(OsThread, System);
                    taken.inc(Relaxed, System);
                    spaces.release(1, System);
                }
                done.count_down(1, System);
            });
        }
        for batch in [1, 2, 3].repeat(100) {
            items.release(batch, System);
            (0..batch).for_each(|_| spaces.acquire(OsThread, System));
        }
        done.wait(OsThread, System);
        assert_eq!((taken.load(Relaxed, System), items.try_acquire(System)), (600, false));
    });
}

#[test]
#[should_panic = "lowered by more than its count"]
fn a_latch_does_not_go_below_zero() {
    Latch::new(1).count_down(2, System);
}

#[test]
#[should_panic = "too many permits"]
fn a_semaphore_does_not_wrap() {
    Semaphore::new(u32::MAX).release(1, System);
}
