//! Small cases in every execution that the memory model allows.

use std::collections::BTreeSet;

use atomscope_kernel::Module;
use atomscope_kernel::prelude::*;
use atomscope_patterns::{Error, MapBuffer, QueueBuffer};
use atomscope_patterns_tests::containers::publish_by_key;
use atomscope_testkit::on_executors;

use crate::map::{Checked, run_sums};
use crate::queue::{as_host, run_plan};
use crate::scan::{run_compose, run_thin_out};
use crate::waits::{run_closure, run_desks, run_latch};
use crate::weakened::{kernel_error, swapped};

#[track_caller]
fn prove(exec: &Executor, mut test: impl FnMut() -> Result<(), Error>) {
    let coverage = exec.prove(|| test().map_err(kernel_error)).unwrap();
    assert!(coverage.exhaustive && coverage.executions > 1, "{coverage}");
    println!("{coverage}");
}

/// Threads in blocks of their own, so that no scope narrower than the device's would do.
pub(crate) fn apart(threads: usize) -> Grid {
    Grid::new(threads as u32, 1)
}

/// A map of capacity 1 has one pair of entries, so all keys but 0, 1 and 2 collide.
#[on_executors(ptx)]
fn inserts_that_collide_add_a_key_once_and_stop_at_the_capacity(exec: &Executor) {
    for keys in &[[7u32, 7], [0, 0], [7, 8], [1, 8]] {
        let values = &[10u32, 20];
        prove(exec, || Checked::new(exec, 1)?.insert(apart(keys.len()), keys, values));
    }
}

#[on_executors(ptx)]
fn an_erased_entry_is_reused_and_no_key_comes_twice(exec: &Executor) {
    // Some of these keys lie behind the one that is erased.
    for other in 4..10u32 {
        prove(exec, || {
            let mut map = Checked::new(exec, 2)?;
            map.insert(apart(1), &[3, other], &[1u32, 2])?;
            map.erase(apart(2), &[3, 3])?;
            map.insert(apart(2), &[other, 99], &[3, 4])
        });
    }
}

#[on_executors(ptx)]
fn no_combined_value_is_lost(exec: &Executor) {
    for keys in [[5, 5, 5], [3, 4, 4], [3, 5, 5]] {
        prove(exec, || run_sums(exec, apart(3), (&keys, &[1, 10, 100]), None).map(drop));
    }
}

pub(crate) fn run_publish(exec: &Executor, edited: Option<&Module>) -> Result<Vec<u32>, Error> {
    let (mut map, mut notes) = (MapBuffer::new(exec, 1)?, exec.zeros(3)?);
    exec.launch(apart(3), swapped(publish_by_key(map.inserting(), &mut notes), edited))?;
    Ok(notes.download()?)
}

#[on_executors(ptx)]
fn a_key_that_is_found_brings_its_value_and_what_came_before(exec: &Executor) {
    let mut seen = BTreeSet::new();
    prove(exec, || run_publish(exec, None).map(|notes| _ = seen.insert(notes)));
    assert_eq!(Vec::from_iter(seen), [[7, 0, 0], [7, 0, 15], [7, 15, 0], [7, 15, 15]]);
}

#[on_executors(ptx)]
fn the_queue_gives_exactly_the_outcomes_of_a_sequential_one(exec: &Executor) {
    assert_sequential(exec, None);
}

#[on_executors(ptx)]
fn so_does_the_queue_with_the_host_s_tickets(exec: &Executor) {
    assert_sequential(exec, Some(&Module::from_ptx(as_host())));
}

fn assert_sequential(exec: &Executor, edited: Option<&Module>) {
    let outcomes = |threads, capacity, start: &[u32], plan: &[u32]| {
        let mut seen = BTreeSet::new();
        prove(exec, || {
            let mut queue = QueueBuffer::new(exec, capacity, start)?;
            seen.insert(run_plan(exec, apart(threads), &mut queue, plan, edited)?);
            Ok(())
        });
        Vec::from_iter(seen)
    };
    assert_eq!(outcomes(2, 1, &[], &[1, 2]), [[0, 2], [1, 0]]);
    assert_eq!(outcomes(2, 1, &[9], &[0, 0]), [[0, 9], [9, 0]]);
    assert_eq!(outcomes(2, 1, &[9], &[1, 0]), [[0, 9], [1, 9]]);
    assert_eq!(outcomes(2, 2, &[], &[1, 0, 2, 0]), [[1, 1, 2, 2], [1, 2, 2, 1]]);
    assert_eq!(outcomes(3, 2, &[], &[1, 2, 0]), [[1, 2, 0], [1, 2, 1], [1, 2, 2]]);
    assert_eq!(outcomes(3, 2, &[9], &[1, 0, 0]), [[1, 0, 9], [1, 1, 9], [1, 9, 0], [1, 9, 1]]);
}

/// A block of one thread has tiles of 8 such maps, or of 4 such items.
#[on_executors(ptx)]
fn two_blocks_scan_and_select_two_tiles(exec: &Executor) {
    let maps = Vec::from_iter((0..9).map(|index| [2 * index + 3, index]));
    prove(exec, || run_compose(exec, apart(2), (&maps, 0), None));
    prove(exec, || run_thin_out(exec, apart(2), &[0, 0, 1, 1, 1, 0], None));
}

#[on_executors(ptx)]
fn the_waits_end_and_hand_over_what_was_written(exec: &Executor) {
    prove(exec, || run_latch(exec, apart(3), None));
    prove(exec, || run_desks(exec, apart(3), 1, None));
    if atomscope_testkit::full() {
        prove(exec, || run_desks(exec, apart(3), 2, None));
    }
    prove(exec, || run_closure(exec, apart(3), None));
}
