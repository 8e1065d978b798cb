//! The barrier across GPUs, and the grid barrier.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Call, Error, ErrorKind, FindingKind, Module};
use atomscope_patterns_tests::waiting::*;
use atomscope_testkit::{needs, on_executors};

use crate::weakened::swapped;
use crate::{any_grid, for_each_seed};

/// A plain exchange from round 1.
pub(crate) const PLAN: Plan =
    Plan { rank: 0, first: 1, all_post: false, whole_grid: false, bounded: false, lags: false };
pub(crate) const WHOLE_GRID: Plan = Plan { all_post: true, whole_grid: true, ..PLAN };

fn on_each<T: bytemuck::Pod>(devices: &Devices, data: &[T]) -> Result<Vec<Buffer<T>>, Error> {
    devices.iter().map(|device| device.upload(data)).collect()
}

/// Runs `exchange`, with the PTX `edited` if there is one, and checks the sums and the signals.
pub(crate) fn run_exchange(
    devices: &Devices,
    grid: Grid,
    plan: Plan,
    edited: Option<&Module>,
) -> Result<(), Error> {
    let (world, size) = (devices.len(), grid.threads().count());
    let threads = grid.blocks().count() * size;
    let mut signals = on_each(devices, &vec![plan.first.wrapping_sub(1); 2 * world])?;
    let mut grids = on_each(devices, &[0])?;
    let [mut notes, mut sums] =
        [(); 2].map(|()| on_each(devices, &vec![0; ROUNDS * threads]).unwrap());

    let all_signals = Vec::from_iter(signals.iter_mut().map(Buffer::cells));
    let all_notes = Vec::from_iter(notes.iter_mut().map(Buffer::cells));
    let calls = grids.iter_mut().zip(&mut sums).enumerate().map(|(rank, (grid, sums))| {
        let plan = Plan { rank, lags: plan.lags && rank == 1, ..plan };
        swapped(exchange(plan, &all_signals, grid, &all_notes, sums), edited)
    });
    devices.launch(calls.map(|call| (grid.cooperative(), call)))?;
    devices.synchronize()?;

    let posters = if plan.all_post { threads } else { size };
    let sum = |at: usize| -> u32 {
        (0..world).map(|rank| note(rank, at / threads, posters - 1 - at % threads % posters)).sum()
    };
    let [second, third] = [1, 2].map(|round| plan.first.wrapping_add(round));
    let halves = if third % 2 == 0 { [third, second] } else { [second, third] };
    for (sums, signals) in sums.iter().zip(&signals) {
        assert_eq!(sums.download()?, Vec::from_iter((0..ROUNDS * threads).map(sum)));
        assert_eq!(signals.download()?, halves.map(|round| vec![round; world]).concat());
    }
    Ok(())
}

/// A GPU test may use only the devices that there are, so these run on the host and the simulator.
fn check_exchanges(exec: &Executor, plan: Plan, worlds: &[usize], grid: Option<Grid>) {
    for &world in worlds {
        let devices = Devices::new(exec.place(), world).unwrap();
        for_each_seed(&devices[0], 6, |rng, _| {
            Ok(run_exchange(&devices, grid.unwrap_or_else(|| any_grid(rng)), plan, None)?)
        });
    }
}

#[on_executors(host, sim)]
fn ranks_see_what_block_0_wrote(exec: &Executor) {
    check_exchanges(exec, PLAN, &[1, 2, 3, 8], None);
}

#[on_executors(host, sim)]
fn ranks_see_what_the_whole_grid_wrote(exec: &Executor) {
    check_exchanges(exec, WHOLE_GRID, &[1, 2, 5], None);
}

#[on_executors(host, sim)]
fn a_bounded_wait_publishes_the_same(exec: &Executor) {
    for plan in [PLAN, WHOLE_GRID] {
        check_exchanges(exec, Plan { bounded: true, ..plan }, &[3], None);
    }
}

#[needs(device)]
#[test]
fn the_plain_form_does_not_publish_other_blocks() {
    let devices = Devices::new(Place::Sim, 2).unwrap();
    let outcome = run_exchange(&devices, Grid::new(2, 8), Plan { all_post: true, ..PLAN }, None);
    assert_eq!(outcome.unwrap_err().findings()[0].kind, FindingKind::Race);
}

#[test]
#[ignore = "needs two GPUs; `cargo xtask test` runs it on the simulated driver"]
fn every_rank_meets_the_others_on_gpus() {
    let count = atomscope_kernel::gpus().or_else(|_| atomscope_kernel::amd_gpus()).unwrap().len();
    assert!(count >= 2, "this test needs two GPUs, and the driver has {count}");
    let devices = Devices::new(Place::Gpu, count.min(8)).unwrap();
    for_each_seed(&devices[0], 4, |rng, seed| {
        Ok(run_exchange(&devices, any_grid(rng), [PLAN, WHOLE_GRID][seed % 2], None)?)
    });
}

#[on_executors(host, sim)]
fn the_round_wraps(exec: &Executor) {
    for (first, plan) in [(u32::MAX - 1, PLAN), (u32::MAX, WHOLE_GRID), ((1 << 31) - 1, PLAN)] {
        check_exchanges(exec, Plan { first, ..plan }, &[3], None);
    }
}

#[on_executors(host, sim)]
fn a_block_that_lags_two_rounds_catches_up(exec: &Executor) {
    for first in [1, u32::MAX] {
        check_exchanges(exec, Plan { first, lags: true, ..PLAN }, &[2, 4], Some(Grid::new(3, 33)));
    }
}

fn call_roll(
    devices: &Devices,
    absent: &[usize],
    micros: u64,
    words: usize,
) -> Result<Vec<Vec<usize>>, Error> {
    let (mut signals, mut missing) =
        (on_each(devices, &vec![0; words])?, on_each(devices, &[9; 80])?);
    let signals = Vec::from_iter(signals.iter_mut().map(Buffer::cells));
    let calls = missing.iter_mut().enumerate().map(|(rank, missing)| -> Call<'_> {
        roll_call(rank, absent.contains(&rank), micros, &signals, missing)
    });
    devices.launch(calls.map(|call| (Grid::new(2, 40).cooperative(), call)))?;
    missing.iter().map(Buffer::download).collect()
}

#[on_executors(host, sim)]
fn a_bounded_wait_names_the_missing_rank(exec: &Executor) {
    let devices = Devices::new(exec.place(), 4).unwrap();
    assert_eq!(call_roll(&devices, &[], u64::MAX, 8).unwrap(), [[0; 80]; 4]);
    // Rank 0 is the lowest to be missing however late the others are.
    assert_eq!(call_roll(&devices, &[0, 2], 100, 8).unwrap(), [[9; 80], [1; 80], [9; 80], [1; 80]]);
    // A rank never misses itself for long: only its own block 0 has to run.
    let micros = if exec.place() == Place::Host { 500_000 } else { 500 };
    assert_eq!(call_roll(&devices, &[1, 2, 3], micros, 8).unwrap()[0], [2; 80]);
}

#[on_executors(host, sim)]
fn short_signal_arrays_are_an_error(exec: &Executor) {
    let devices = Devices::new(exec.place(), 2).unwrap();
    assert_eq!(call_roll(&devices, &[], 100, 3).unwrap_err().kind(), ErrorKind::Panic);
}

pub(crate) fn run_rotation(
    exec: &Executor,
    grid: Grid,
    barrier: &mut Buffer<u32>,
    edited: Option<&Module>,
) -> Result<(), Error> {
    let size = grid.threads().count();
    let mut expected = Vec::from_iter(0..(grid.blocks().count() * size) as u32);
    let mut values = exec.upload(&expected)?;
    exec.launch(grid.cooperative(), swapped(rotate(&mut values, barrier), edited))?;
    expected.rotate_left(ROUNDS * (size + 1) % values.len());
    assert_eq!(values.download()?, expected);
    Ok(())
}

#[on_executors]
fn one_grid_barrier_serves_many_rounds_and_launches(exec: &Executor) {
    let mut barrier = exec.zeros(1).unwrap();
    for_each_seed(exec, 20, |rng, _| Ok(run_rotation(exec, any_grid(rng), &mut barrier, None)?));
    run_rotation(exec, Grid::new(20, 3), &mut barrier, None).unwrap();
}

#[on_executors(ptx)]
fn a_grid_barrier_is_an_error_unless_all_blocks_must_run_together(exec: &Executor) {
    let launch = |blocks: usize| {
        let (mut values, mut barrier) = (exec.zeros(2 * blocks)?, exec.zeros(1)?);
        exec.launch(Grid::new(blocks as u32, 2), rotate(&mut values, &mut barrier))
    };
    launch(1).unwrap();
    for seed in 0..4 {
        exec.set_seed(seed);
        let error = launch(2).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Finding);
        assert!(error.to_string().contains("`Grid::cooperative`"), "{error}");
    }
}
