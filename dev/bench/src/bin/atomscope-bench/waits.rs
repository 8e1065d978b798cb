//! `wait` and `notify_one` beside a bare futex: two threads that hand one turn back and forth.

use std::sync::atomic::{AtomicU32, Ordering};
use std::{ptr, thread};

use anyhow::Result;
use atomscope_kernel::OsThread;
use atomscope_kernel::prelude::*;
use core_affinity::CoreId;

use crate::Size;
use crate::report::{Row, Target};
use crate::timing::{in_turn, per_item};

/// On two cores a waiter may see its turn before it sleeps. On one, every turn is a sleep.
pub(crate) fn rows(
    Size { items, repeats }: Size,
    [first, second]: [CoreId; 2],
) -> Result<Vec<Row>> {
    let turns = (items >> 10) as u32;
    let row = |(name, cores)| {
        let [ours, theirs] = in_turn(
            repeats,
            [&mut || Ok(rally(turns, cores, by_wait)), &mut || Ok(rally(turns, cores, by_futex))],
        )?;
        let name = format!("`wait` and `notify_one`, {name}");
        Ok(Row::new(name, "ns/turn", &ours, ("a bare futex", &theirs), Target::AtLeast(0.95)))
    };
    [("two cores", [first, second]), ("one core", [first, first])].into_iter().map(row).collect()
}

/// The cost of a turn. `play` waits until the count is its argument, and then raises it.
fn rally<A: Default + Sync>(turns: u32, cores: [CoreId; 2], play: fn(&A, u32)) -> f64 {
    let count = A::default();
    let side = |side: u32| {
        core_affinity::set_for_current(cores[side as usize]);
        (side..turns).step_by(2).for_each(|turn| play(&count, turn));
    };
    let both = || thread::scope(|threads| _ = [0, 1].map(|it| threads.spawn(move || side(it))));
    per_item(turns as usize, both).0
}

fn by_wait(count: &Atomic<u32>, turn: u32) {
    count.wait(OsThread, turn.wrapping_sub(1), Acquire, System);
    count.store(turn + 1, Release, System);
    count.notify_one();
}

fn by_futex(count: &AtomicU32, turn: u32) {
    let futex = |operation: i32, value: u32| {
        let (operation, never) =
            (operation | libc::FUTEX_PRIVATE_FLAG, ptr::null::<libc::timespec>());
        // SAFETY: the word outlives the call, which only reads it.
        unsafe { libc::syscall(libc::SYS_futex, count.as_ptr(), operation, value, never) };
    };
    while count.load(Ordering::Acquire) != turn {
        futex(libc::FUTEX_WAIT, turn.wrapping_sub(1));
    }
    count.store(turn + 1, Ordering::Release);
    futex(libc::FUTEX_WAKE, 1);
}
