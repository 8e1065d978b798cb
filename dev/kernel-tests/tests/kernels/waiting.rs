//! Threads, blocks and devices that wait for each other.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Error, ErrorKind};
use atomscope_kernel_tests::params::{Particle, advance};
use atomscope_kernel_tests::waiting::*;
use atomscope_testkit::on_executors;

use crate::{alone, assert_fails, two_or_more_gpus, under_seeds};

#[on_executors(host, ptx, nvidia)]
fn a_spin_lets_other_threads_run(exec: &Executor) {
    let mut order = exec.zeros(2 * 40).unwrap();
    exec.launch(Grid::new(2, 40), take_turns(&mut order)).unwrap();
    assert_eq!(order.download().unwrap(), Vec::from_iter((0..40).rev().chain((0..40).rev())));
}

#[on_executors]
fn the_clock_runs(exec: &Executor) {
    let mut waited = exec.zeros(1).unwrap();
    exec.launch(alone(), pause(&mut waited)).unwrap();
    assert!(waited.download().unwrap()[0] >= 1000);
}

fn meet_in_grid(exec: &Executor, grid: Grid) -> Result<(), Error> {
    let (blocks, threads) = (grid.blocks().count(), grid.threads().count());
    let (mut arrived, mut notes) = (exec.zeros(1)?, exec.zeros(blocks)?);
    let mut read = exec.zeros(blocks * threads)?;
    exec.launch(grid, grid_meeting(&mut arrived, &mut notes, &mut read))?;
    let next = |id| ((id / threads + 1) % blocks + 1) as u32;
    assert_eq!(read.download()?, Vec::from_iter((0..blocks * threads).map(next)));
    Ok(())
}

#[on_executors]
fn a_cooperative_grid_runs_all_at_once(exec: &Executor) {
    under_seeds(exec, || meet_in_grid(exec, Grid::new(12, 33).cooperative()));
}

#[on_executors(ptx)]
fn a_wait_for_a_later_block_is_a_note_unless_the_grid_is_cooperative(exec: &Executor) {
    let notes = |grid| {
        exec.set_seed(0);
        meet_in_grid(exec, grid).map(|()| exec.take_notes()).unwrap()
    };
    assert_eq!(notes(Grid::new(3, 2).cooperative()), []);
    assert!(notes(Grid::new(3, 2))[0].message.contains("waits for a later one"));
}

#[on_executors]
fn the_largest_cooperative_grid_runs_and_the_next_is_refused(exec: &Executor) {
    let [mut a, mut b, mut c] = [(); 3].map(|()| exec.zeros(1).unwrap());
    let most = exec.max_cooperative_blocks(64, &grid_meeting(&mut a, &mut b, &mut c)).unwrap();
    meet_in_grid(exec, Grid::new(most, 64).cooperative()).unwrap();
    let refused = meet_in_grid(exec, Grid::new(most + 1, 64).cooperative());
    assert_fails(refused, ErrorKind::Limit, &["`grid_meeting`", "resident", &format!("is {most}")]);
}

#[on_executors]
fn the_blocks_of_a_cluster_run_at_once(exec: &Executor) {
    let [mut arrived, mut notes, mut read] = [(); 3].map(|()| exec.zeros(12).unwrap());
    let call = cluster_meeting(&mut arrived, &mut notes, &mut read);
    let launched = exec.launch(Grid::new(12, 1).with_cluster(4), call);
    if exec.info().max_cluster_blocks == 0 {
        assert_fails(launched, ErrorKind::Limit, &["sm_90"]);
    } else {
        launched.unwrap();
        assert_eq!(read.download().unwrap(), [1, 2, 3, 0, 5, 6, 7, 4, 9, 10, 11, 8]);
    }
}

fn reduce_over(devices: &Devices) -> Result<(), Error> {
    assert!(devices.has_system_atomics(), "this test needs native atomics between the GPUs");
    let each = || devices.iter().map(|device| device.zeros(80)).collect::<Result<Vec<_>, _>>();
    let (mut arrived, mut notes, mut totals) = (devices[0].zeros(1)?, each()?, each()?);
    let (arrived, notes) = (arrived.cells(), Vec::from_iter(notes.iter_mut().map(Buffer::cells)));
    let calls =
        totals.iter_mut().enumerate().map(|(rank, to)| all_reduce(rank, arrived, &notes, to));
    devices.launch(calls.map(|call| (Grid::new(2, 40).cooperative(), call)))?;
    devices.synchronize()?;
    let sum = |id| (0..devices.len() as u32).map(|rank| rank * 100 + id).sum::<u32>();
    for total in totals {
        assert_eq!(total.download()?, Vec::from_iter((0..80).map(sum)));
    }
    Ok(())
}

#[on_executors(host, sim)]
fn devices_wait_for_each_other_and_read_each_others_memory(exec: &Executor) {
    for count in [1, 2, 8] {
        let devices = Devices::new(exec.place(), count).unwrap();
        under_seeds(&devices[0], || reduce_over(&devices));
    }
}

/// Each launch and download must follow the last use of the buffer, which was on another device.
fn pass_round(devices: &Devices) {
    let at = |steps: usize| {
        [Particle { position: steps as f32, velocity: 1.0, steps: steps as u32 }; 99]
    };
    let mut particles = devices[0].upload(&at(0)).unwrap();
    for device in devices.iter() {
        device.launch(Grid::for_items(99), advance(&mut particles)).unwrap();
    }
    assert_eq!(particles.download().unwrap(), at(devices.len()));
}

#[on_executors(host, sim)]
fn a_peers_buffer_is_used_in_the_order_of_the_calls(exec: &Executor) {
    pass_round(&Devices::new(exec.place(), 3).unwrap());
}

#[test]
#[ignore = "needs two GPUs; `cargo xtask test` runs it on the simulated driver"]
fn devices_work_together_on_gpus() {
    let devices = two_or_more_gpus();
    reduce_over(&devices).unwrap();
    pass_round(&devices);
}

#[test]
fn waits_end_on_one_core() {
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_core.install(|| {
        reduce_over(&Devices::new(Place::Host, 8).unwrap()).unwrap();
        meet_in_grid(&Executor::host(), Grid::new(20, 10).cooperative()).unwrap();
        // No GPU promises this one, but every GPU would finish it.
        meet_in_grid(&Executor::host(), Grid::new(4, 10)).unwrap();
    });
}
