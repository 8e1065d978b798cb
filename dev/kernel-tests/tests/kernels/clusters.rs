//! A cluster's barrier and shared memory.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{ErrorKind, Simulator};
use atomscope_kernel_tests::clusters::*;
use atomscope_testkit::{needs, on_executors};

use crate::{assert_fails, under_seeds};

/// Checks a grid of 6 by 2 blocks, in clusters of `x` by `y`.
fn check_rotation(exec: &Executor, (x, y): (usize, usize)) {
    let grid = Grid::new((6, 2), 35);
    let grid = if x * y > 1 { grid.with_cluster((x as u32, y as u32)) } else { grid };
    let source = |id: usize| {
        let (column, row) = (id / 35 % 6, id / 35 / 6);
        let rank = (row % y * x + column % x + 3) % (x * y);
        (((row / y * y + rank / x) * 6 + column / x * x + rank % x) * 35 + id % 35) as u32
    };
    under_seeds(exec, || {
        let mut out = exec.zeros(12 * 35)?;
        let launched = exec.launch(grid, rotate(&mut out, 35));
        if x * y > exec.info().max_cluster_blocks.max(1) {
            assert_fails(launched, ErrorKind::Limit, &["sm_90"]);
            return Ok(());
        }
        launched?;
        assert_eq!(out.download()?, Vec::from_iter((0..12 * 35).map(source)));
        Ok(())
    });
}

#[on_executors]
fn blocks_pass_values_round_their_cluster(exec: &Executor) {
    for cluster in [(1, 1), (2, 1), (2, 2), (6, 1)] {
        check_rotation(exec, cluster);
    }
}

#[needs(device)]
#[test]
fn below_sm_90_a_block_is_a_cluster() {
    check_rotation(&Simulator::new().capability(75).executor().unwrap(), (1, 1));
}

#[on_executors]
fn shared_memory_outlasts_the_threads_of_its_block(exec: &Executor) {
    let blocks = exec.info().max_cluster_blocks.clamp(1, 3);
    let grid = Grid::new(blocks as u32, 40);
    let grid = if blocks > 1 { grid.with_cluster(blocks as u32) } else { grid };
    under_seeds(exec, || {
        let mut tickets = exec.zeros(blocks * 40)?;
        exec.launch(grid, count_in_the_first(&mut tickets, 2))?;
        let mut tickets = tickets.view((blocks - 1) * 40..)?.download()?;
        tickets.sort();
        assert_eq!(tickets, Vec::from_iter(1..=40));
        Ok(())
    });
}

#[on_executors(ptx)]
fn a_blocks_barrier_does_not_order_another_blocks_memory(exec: &Executor) {
    let (grid, mut out) = (Grid::new(2, 1).with_cluster(2), exec.zeros(2).unwrap());
    let launched = exec.launch(grid, read_too_soon(&mut out, 1));
    assert_fails(launched, ErrorKind::Finding, &["race", "element 0 of `notes`", "clusters.rs"]);
}

#[on_executors(host, ptx)]
fn a_rank_outside_the_cluster_panics(exec: &Executor) {
    let launched = exec.launch(Grid::new(4, 1).with_cluster(2), past_the_last(1));
    assert_fails(launched, ErrorKind::Panic, &["`past_the_last`"]);
}

#[test]
fn a_cluster_barrier_that_cannot_complete_is_an_error_on_the_host() {
    let launch = |first, at_block| {
        Executor::host().launch(Grid::new(2, 4).with_cluster(2), miss_the_barrier(first, at_block))
    };
    launch(8, false).unwrap();
    for (first, at_block, cause) in [
        (4, false, "another block has ended"),
        (4, true, "another block has ended"),
        (6, false, "thread 2 of its block has returned"),
        (6, true, "thread 2 waits at a block barrier"),
    ] {
        assert_fails(launch(first, at_block), ErrorKind::Deadlock, &["cluster barrier", cause]);
    }
}
