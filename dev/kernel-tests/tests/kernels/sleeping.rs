//! `wait`, `notify_one` and `notify_all`.

use std::fmt::Debug;
use std::thread;
use std::time::{Duration, Instant};

use atomscope_kernel::prelude::*;
use atomscope_kernel::{ErrorKind, Instance, OsThread, Plain};
use atomscope_kernel_tests::waiting::*;
use atomscope_testkit::on_executors;
use bytemuck::Pod;

use crate::{alone, assert_fails, under_seeds};

fn check_relay<T: Number + Pod + Plain>(exec: &Executor, grid: Grid)
where
    RelayKernel<T>: Instance,
{
    let threads = grid.blocks().count() * grid.threads().count();
    let add = |note: u32, id| note.wrapping_mul(3).wrapping_add(id as u32);
    under_seeds(exec, || {
        let (mut turns, mut note) = (exec.zeros::<T>(threads)?, exec.zeros(1)?);
        exec.launch(grid, relay(&mut turns, &mut note))?;
        assert_eq!(note.download()?, [(0..threads).rev().fold(0, add)]);
        Ok(())
    });
}

#[on_executors(host, ptx, nvidia)]
fn a_thread_waits_for_lanes_warps_and_blocks_that_start_after_it(exec: &Executor) {
    check_relay::<u32>(exec, Grid::new(3, 35).cooperative());
    check_relay::<u8>(exec, Grid::new(1, 9));
    check_relay::<u64>(exec, Grid::new(4, 1).cooperative());
    check_relay::<f32>(exec, Grid::new(1, 2));
}

#[test]
fn a_kernel_that_waits_ends_on_one_core() {
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_core.install(|| check_relay::<u32>(&Executor::host(), Grid::new(5, 7).cooperative()));
}

#[on_executors(ptx)]
fn a_wait_has_only_the_order_that_it_names(exec: &Executor) {
    let [mut flag, mut note] = [(); 2].map(|()| exec.zeros(1).unwrap());
    let launched = exec.launch(Grid::new(2, 1).cooperative(), wait_relaxed(&mut flag, &mut note));
    assert_fails(launched, ErrorKind::Finding, &["race", "`note`"]);
}

#[on_executors(ptx)]
fn a_wait_that_never_ends_is_found(exec: &Executor) {
    let launched = exec.launch(alone(), wait_for_ever(&mut exec.zeros(1).unwrap()));
    assert_fails(launched, ErrorKind::Deadlock, &["waiting.rs"]);
}

/// Two threads take turns. One lost wake would stop both.
fn take_turns_with<T: Value + Send + Sync>(values: [T; 2], rounds: usize) {
    let turn = Atomic::new(values[0]);
    let play = |[theirs, _]: [T; 2]| {
        for round in 0..rounds {
            turn.wait(OsThread, theirs, Acquire, System);
            // Some turns outlast the other thread's polling, and others end as it goes to sleep.
            let end = Instant::now() + Duration::from_nanos(round as u64 % 200 * 200);
            while Instant::now() < end {}
            turn.store(theirs, Release, System);
            turn.notify_one();
        }
    };
    thread::scope(|threads| {
        threads.spawn(|| play(values));
        play([values[1], values[0]]);
    });
}

#[test]
fn no_wake_is_lost_at_any_width() {
    take_turns_with([0u32, 1], 2000);
    take_turns_with([false, true], 200);
    take_turns_with([0u64, 1 << 40], 200);
    take_turns_with([0u128, 1 << 100], 200);
    take_turns_with([0.0f32, -0.0], 200);
    take_turns_with([f64::NAN, 1.0], 200);
}

/// Has a thread sleep on each of `cells`, and checks that it is still there after `meanwhile`.
fn with_sleepers<T: Value + Send + Sync + Default + PartialEq + Debug>(
    cells: &[&Atomic<T>],
    meanwhile: impl Fn(),
    wake: impl Fn(),
) -> Vec<T> {
    thread::scope(|threads| {
        let wait = |cell: &&Atomic<T>| cell.wait(OsThread, T::default(), Acquire, System);
        let sleepers = Vec::from_iter(cells.iter().map(|cell| threads.spawn(move || wait(cell))));
        thread::sleep(Duration::from_millis(20));
        meanwhile();
        sleepers.iter().for_each(|sleeper| sleeper.thread().unpark());
        thread::sleep(Duration::from_millis(20));
        let ended = sleepers.iter().any(|sleeper| sleeper.is_finished());
        wake();
        assert!(!ended, "a wait ended with no change");
        sleepers.into_iter().map(|sleeper| sleeper.join().unwrap()).collect()
    })
}

#[test]
fn notify_all_wakes_every_sleeper_and_only_a_change_ends_a_wait() {
    let cell = Atomic::new(0u16);
    let change = || {
        cell.store(5, Release, System);
        cell.notify_all();
    };
    assert_eq!(with_sleepers(&[&cell; 6], || cell.notify_all(), change), [5; 6]);
}

/// More cells than the table of sleepers has rows, so some share one.
#[test]
fn notify_one_wakes_a_sleeper_of_its_own_atomic() {
    let cells = Vec::from_iter((0..260).map(|_| Atomic::new(0u8)));
    let change = || {
        for cell in cells.iter().rev() {
            cell.store(1, Release, System);
            cell.notify_one();
        }
    };
    assert_eq!(with_sleepers(&Vec::from_iter(&cells), || (), change), [1; 260]);
}

/// A thread that polled would never be in the state `S`.
#[cfg(target_os = "linux")]
#[test]
fn an_os_thread_really_sleeps() {
    let (cell, (send, receive)) = (Atomic::new(0u32), std::sync::mpsc::channel());
    thread::scope(|threads| {
        threads.spawn(|| {
            send.send(std::fs::canonicalize("/proc/thread-self/stat").unwrap()).unwrap();
            cell.wait(OsThread, 0, Acquire, System)
        });
        let file = receive.recv().unwrap();
        let sleeps = (0..2000).any(|_| {
            thread::sleep(Duration::from_millis(5));
            std::fs::read_to_string(&file).unwrap().contains(") S ")
        });
        cell.store(1, Release, System);
        cell.notify_one();
        assert!(sleeps);
    });
}

static SIGNAL: Atomic<u32> = Atomic::new(0);

#[kernel]
fn signal_the_host(_: Ctx) {
    SIGNAL.store(3, Release, System);
    SIGNAL.notify_all();
}

#[kernel]
fn sleep_in_a_kernel(_: Ctx, flag: &Atomic<u32, Global>) {
    flag.wait(OsThread, 0, Acquire, Device);
}

#[test]
fn a_host_kernel_wakes_an_os_thread_but_may_not_sleep_as_one() {
    let exec = Executor::host();
    let launched = exec.launch(alone(), sleep_in_a_kernel(&mut exec.zeros(1).unwrap()));
    assert_fails(launched, ErrorKind::Panic, &["pass the `Ctx`"]);
    let launch = || exec.launch(alone(), signal_the_host()).unwrap();
    assert_eq!(with_sleepers(&[&SIGNAL], || (), launch), [3]);
}
