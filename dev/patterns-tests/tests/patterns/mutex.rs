//! The mutex, in kernels and among the host's threads.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Error, Module};
use atomscope_patterns::Mutex;
use atomscope_patterns_tests::waiting::{count_threads, take_tickets};
use atomscope_testkit::on_executors;

use crate::weakened::swapped;
use crate::{any_grid, for_each_seed};

pub(crate) fn run_tickets(
    exec: &Executor,
    grid: Grid,
    locks: usize,
    edited: Option<&Module>,
) -> Result<(), Error> {
    let threads = grid.blocks().count() * grid.threads().count();
    let (mut counters, mut tickets) =
        (exec.upload_locked(&vec![[5, 0]; locks])?, exec.zeros(threads)?);
    exec.launch(grid, swapped(take_tickets(&mut counters, &mut tickets), edited))?;
    let tickets = tickets.download()?;
    for (lock, counter) in counters.download_locked()?.into_iter().enumerate() {
        let ids = (lock..threads).step_by(locks);
        assert_eq!(counter, [5 + ids.len() as u64, ids.clone().sum::<usize>() as u64]);
        let mut taken = Vec::from_iter(ids.map(|id| tickets[id]));
        taken.sort_unstable();
        assert_eq!(taken, Vec::from_iter(5..counter[0]));
    }
    Ok(())
}

#[on_executors(host, ptx, nvidia)]
fn whole_warps_contend(exec: &Executor) {
    run_tickets(exec, Grid::new(2, 64), 1, None).unwrap();
    for_each_seed(exec, 10, |rng, seed| Ok(run_tickets(exec, any_grid(rng), 1 + seed % 3, None)?));
}

#[on_executors(host, ptx, nvidia)]
fn a_block_has_its_own_lock(exec: &Executor) {
    for_each_seed(exec, 8, |rng, _| {
        let grid = any_grid(rng);
        let mut counts = exec.zeros(grid.blocks().count())?;
        exec.launch(grid, count_threads(&mut counts))?;
        assert_eq!(counts.download()?, vec![grid.threads().count() as u8; counts.len()]);
        Ok(())
    });
}

#[test]
fn host_threads_take_turns() {
    let mut list = Mutex::new(Vec::new());
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| {
                for _ in 0..2000 {
                    let mut list = list.lock_with(std::thread::yield_now);
                    let next = list.len();
                    list.push(next);
                }
            });
        }
    });
    let held = list.try_lock().unwrap();
    assert!(list.try_lock().is_none());
    drop(held);
    list.get_mut().push(8000);
    assert_eq!(list.into_inner(), Vec::from_iter(0..=8000));
}

#[test]
fn its_layout_is_that_of_locked() {
    fn check<T: bytemuck::Pod>() {
        assert_eq!(std::alloc::Layout::new::<Mutex<T>>(), std::alloc::Layout::new::<Locked<T>>());
    }
    check::<()>();
    check::<u8>();
    check::<[u8; 5]>();
    check::<[u32; 3]>();
    check::<u128>();
}
