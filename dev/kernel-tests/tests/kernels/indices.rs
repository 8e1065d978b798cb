//! Where a thread is, and the stride loops.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Dim3, ErrorKind};
use atomscope_kernel_tests::cells::successors;
use atomscope_kernel_tests::indices::*;
use atomscope_testkit::on_executors;

use crate::assert_fails;

fn indices(Dim3 { x, y, z }: Dim3) -> impl Iterator<Item = [u32; 3]> {
    (0..z).flat_map(move |z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z])))
}

fn check_whereabouts(exec: &Executor, grid: Grid) {
    let (size, count) = (grid.threads().count() as u32, grid.blocks().count() as u32);
    let mut out = exec.zeros((size * count) as usize).unwrap();
    exec.launch(grid, whereabouts(&mut out)).unwrap();

    let (block_dim, grid_dim): ([u32; 3], [u32; 3]) = (grid.threads().into(), grid.blocks().into());
    let cluster_dim = grid.cluster().map_or([1; 3], Into::into);
    let mut reports = out.download().unwrap().into_iter();
    for (block_id, block) in (0..).zip(indices(grid.blocks())) {
        for (id, thread) in (0..).zip(indices(grid.threads())) {
            let warp = (0..size).filter(|other| other / 32 == id / 32);
            let expected = [
                thread,
                block,
                [0, 1, 2].map(|axis| block[axis] / cluster_dim[axis]),
                [0, 1, 2].map(|axis| block[axis] * block_dim[axis] + thread[axis]),
                block_dim,
                cluster_dim,
                grid_dim,
                [id, block_id, id % 32],
                [size, count, size * count],
                [warp.map(|other| 1 << (other % 32)).sum(), 0, 0],
            ];
            assert_eq!(reports.next(), Some(expected));
        }
    }
}

#[on_executors]
fn threads_know_their_place_in_three_dimensions(exec: &Executor) {
    check_whereabouts(exec, Grid::new((2, 3, 2), (5, 3, 3)));
    check_whereabouts(exec, Grid::new(3, 64));
    check_whereabouts(exec, Grid::new((1, 2), (1, 1, 7)));
}

#[on_executors]
fn blocks_know_their_cluster(exec: &Executor) {
    let grid = Grid::new((4, 2, 3), 5).with_cluster((2, 2));
    if exec.info().max_cluster_blocks > 0 {
        check_whereabouts(exec, grid);
    } else {
        let mut out = exec.zeros(0).unwrap();
        assert_fails(exec.launch(grid, whereabouts(&mut out)), ErrorKind::Limit, &["sm_90"]);
    }
}

#[on_executors]
fn the_stride_loops_visit_each_index_once(exec: &Executor) {
    for grid in [Grid::new(1, 1), Grid::new(3, 7), Grid::new((2, 2), (4, 8, 2))] {
        for len in [0, 1, 20, 21, 22, 256, 700] {
            let mut visits = exec.zeros(len).unwrap();
            exec.launch(grid, visit(&mut visits)).unwrap();
            exec.launch(grid, visit_unordered(&mut visits)).unwrap();
            let each = 2 * (1 + 1000 * grid.blocks().count() as u32);
            assert_eq!(visits.download().unwrap(), vec![each; len], "{grid:?}");
        }
    }
}

#[on_executors]
fn a_kernel_may_print(exec: &Executor) {
    let mut out = exec.zeros(2).unwrap();
    exec.launch(Grid::new(1, 2), greet(&mut out)).unwrap();
    assert_eq!(out.download().unwrap(), [1, 2]);
}

#[on_executors]
fn a_vote_in_a_stride_loop_packs_neighbours(exec: &Executor) {
    let mut rng = fastrand::Rng::with_seed(1);
    let words = Vec::from_iter((0..23).map(|_| rng.u32(..)));
    let flags = Vec::from_iter((0..23 * 32).map(|i| (words[i / 32] >> (i % 32) & 1) as u8));
    let (flags, mut packed) = (exec.upload(&flags).unwrap(), exec.zeros(23).unwrap());
    exec.launch(Grid::new(2, 64), pack_bits(&flags, &mut packed)).unwrap();
    assert_eq!(packed.download().unwrap(), words);
}

#[on_executors]
fn an_index_goes_to_the_same_thread_in_every_place(exec: &Executor) {
    let [mut in_grid, mut in_block] = [(); 2].map(|()| exec.zeros(100).unwrap());
    exec.launch(Grid::new(3, (2, 5)), owners(&mut in_grid, &mut in_block)).unwrap();
    assert_eq!(in_grid.download().unwrap(), Vec::from_iter((0..100).map(|i| i % 30)));
    assert_eq!(in_block.download().unwrap(), Vec::from_iter((0..100).map(|i| i % 10)));
}

#[on_executors]
fn an_opening_loop_keeps_each_index_in_its_block_and_its_order(exec: &Executor) {
    for len in [0, 5, 7, 21, 22, 100] {
        let values = Vec::from_iter((0..len).map(|i| i * i + 1));
        let (mut hashes, mut sums) = ([0u32; 21], [0; 3]);
        for (i, &value) in values.iter().enumerate() {
            hashes[i % 21] = hashes[i % 21].wrapping_mul(31).wrapping_add(value);
            sums[i % 21 / 7] += value;
        }
        let values = exec.upload(&values).unwrap();
        let [mut by_thread, mut by_block] = [21, 3].map(|len| exec.zeros(len).unwrap());
        exec.launch(Grid::new(3, 7), digest(&values, &mut by_thread, &mut by_block)).unwrap();
        assert_eq!(by_thread.download().unwrap(), hashes);
        assert_eq!(by_block.download().unwrap(), sums);
    }
}

#[on_executors(host, sim)]
fn a_panic_in_an_opening_loop_names_the_thread_of_that_index(exec: &Executor) {
    let (input, mut out) = (exec.zeros(54).unwrap(), exec.zeros(53).unwrap());
    let launched = exec.launch(Grid::new(3, 7), successors(&input, &mut out));
    assert_fails(launched, ErrorKind::Panic, &["thread (4, 0, 0) of block (1, 0, 0)"]);
}

/// Records the order in which the host runs the indices.
#[kernel]
fn sequence(t: Ctx, next: &Atomic<usize, Global>, order: &[Slot<usize>]) {
    for i in t.stride(order.len()) {
        order[next.fetch_add(1, Relaxed, Device)].set(i);
    }
}

#[test]
fn the_host_runs_a_blocks_opening_loop_in_rising_order() {
    let exec = Executor::host();
    let [mut next, mut order] = [1, 50].map(|len| exec.zeros(len).unwrap());
    exec.launch(Grid::new(1, 8), sequence(&mut next, &mut order)).unwrap();
    assert_eq!(order.download().unwrap(), Vec::from_iter(0..50));
}
