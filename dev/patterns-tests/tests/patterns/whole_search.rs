//! The mutex and the barriers, in every execution that the memory model allows.

use atomscope_kernel::Simulator;
use atomscope_kernel::prelude::*;
use atomscope_patterns_tests::barrier_twice::mirror;
use atomscope_patterns_tests::waiting::count_threads;
use atomscope_testkit::{needs, on_executors};

use crate::barriers::{PLAN, WHOLE_GRID, run_exchange};
use crate::mutex::run_tickets;

#[on_executors(ptx)]
fn the_mutex_lets_four_threads_in_one_at_a_time_and_in_any_order(exec: &Executor) {
    let coverage = exec.prove(|| run_tickets(exec, Grid::new(2, 2), 1, None)).unwrap();
    assert_eq!(coverage.outcomes, 24);
}

#[on_executors(ptx)]
fn so_does_one_in_shared_memory(exec: &Executor) {
    let test = || {
        let mut counts = exec.zeros(1)?;
        exec.launch(Grid::new(1, 3), count_threads(&mut counts))?;
        assert_eq!(counts.download()?, [3]);
        Ok(())
    };
    assert!(exec.prove(test).unwrap().executions >= 6);
}

#[on_executors(ptx)]
fn the_grid_barrier_orders_two_rounds_of_two_blocks(exec: &Executor) {
    let test = || {
        let (mut values, mut barrier) = (exec.zeros(4)?, exec.zeros(1)?);
        exec.launch(Grid::new(2, 2).cooperative(), mirror(&mut values, &mut barrier))?;
        assert_eq!(values.download()?, [3, 2, 1, 0]);
        Ok(())
    };
    assert_eq!(exec.prove(test).unwrap().outcomes, 1);
}

#[needs(device)]
#[test]
fn the_barrier_across_gpus_orders_three_rounds_of_two_ranks() {
    let devices = Simulator::new().devices(2).unwrap();
    for (plan, threads) in [(PLAN, 2), (WHOLE_GRID, 1)] {
        let test = || run_exchange(&devices, Grid::new(1, threads), plan, None);
        assert_eq!(devices[0].prove(test).unwrap().outcomes, 1);
    }
}
