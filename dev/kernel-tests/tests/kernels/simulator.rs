//! Checking, seeds and counters.

use std::collections::BTreeSet;

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Checking, Error, ErrorKind, FindingKind, Simulator, Target};
use atomscope_kernel_tests::{PTX, faults::*, indices::visit};
use atomscope_testkit::{needs, on_executors};

use crate::{alone, assert_fails, in_own_process};

fn count_narrowly(exec: &Executor, blocks: u32) -> Result<(), Error> {
    exec.launch(Grid::new(blocks, 32), narrow_scope(&mut exec.zeros(1)?))
}

#[on_executors(ptx)]
fn a_scope_too_narrow_fails_the_launch(exec: &Executor) {
    count_narrowly(exec, 1).unwrap();
    let phrases = ["`narrow_scope`", "race", "Block", "faults.rs", "ATOMSCOPE_SEED="];
    let error = assert_fails(count_narrowly(exec, 2), ErrorKind::Finding, &phrases);
    assert_eq!(error.findings()[0].kind, FindingKind::Race);
    assert!(error.thread().is_some());
}

#[on_executors(ptx)]
fn two_threads_on_one_slot_are_a_race(exec: &Executor) {
    let launch = |grid| exec.launch(grid, shared_slot(&mut exec.zeros(1)?));
    launch(alone()).unwrap();
    assert_fails(launch(Grid::new(1, 2)), ErrorKind::Finding, &["race", "faults.rs"]);
}

#[on_executors(ptx)]
fn the_use_of_uninitialised_shared_memory_is_found(exec: &Executor) {
    let launched = exec.launch(alone(), read_uninit(&mut exec.zeros(1).unwrap()));
    let error = assert_fails(launched, ErrorKind::Finding, &[]);
    assert_eq!(error.findings()[0].kind, FindingKind::Uninitialized);
}

#[needs(device)]
#[test]
fn findings_can_be_collected_or_not_looked_for() {
    for (checking, found) in [(Checking::Collect, 1), (Checking::NoRaces, 0)] {
        let exec = Simulator::new().checking(checking).executor().unwrap();
        exec.for_each_seed(0..3, || count_narrowly(&exec, 2)).unwrap();
        assert_eq!(exec.take_findings().len(), found);
        assert_eq!(exec.take_findings(), []);
    }
}

#[on_executors(sim)]
fn seeds_give_different_schedules_that_replay(exec: &Executor) {
    let winners = || {
        let mut winners = Vec::new();
        let race = || {
            let mut winner = exec.zeros(1)?;
            exec.launch(Grid::new(4, 64), first_come(&mut winner))?;
            winners.extend(winner.download()?);
            Ok(())
        };
        exec.for_each_seed(0..12, race).unwrap();
        winners
    };
    let first = winners();
    assert!(BTreeSet::from_iter(&first).len() > 2, "{first:?}");
    assert_eq!(winners(), first);
}

#[on_executors(ptx)]
fn many_seeds_stop_at_the_first_failure_and_name_it(exec: &Executor) {
    let mut blocks = [1, 1, 2, 1].into_iter();
    let result = exec.for_each_seed(40..44, || count_narrowly(exec, blocks.next().unwrap()));
    assert_fails(result, ErrorKind::Finding, &["ATOMSCOPE_SEED=42"]);
    assert_eq!(blocks.len(), 1);
}

#[on_executors(sim)]
fn atomics_are_counted(exec: &Executor) {
    exec.launch(Grid::new(3, 8), visit(&mut exec.zeros(50).unwrap())).unwrap();
    assert_eq!(exec.counters().unwrap().atomics, 50 + 3 * 50);
    assert_eq!(Executor::host().counters(), None);
}

#[needs(device)]
#[test]
fn a_launch_that_runs_too_long_is_stopped() {
    let exec = Simulator::new().step_limit(1000).executor().unwrap();
    let launched = exec.launch(alone(), visit(&mut exec.zeros(100_000).unwrap()));
    assert_fails(launched, ErrorKind::Limit, &["`visit`", "1000"]);
}

#[on_executors(sim)]
fn untyped_arguments_are_checked_against_the_entry(exec: &Executor) {
    // SAFETY: the simulator refuses it.
    let launched = exec.launch(alone(), unsafe { PTX.call("visit").value(0u32).finish() });
    assert_fails(launched, ErrorKind::InvalidArgument, &["[8, 8]", "[4]"]);
}

#[needs(device)]
#[test]
fn the_environment_says_what_the_simulator_is() {
    if in_own_process(&[("ATOMSCOPE_TARGET", "sm_80")]) {
        let exec = Executor::sim().unwrap();
        assert_eq!(exec.info().target(), Some(Target::Sm(80)));
        assert_eq!(exec.to_string(), "simulated device 0 (sm_80)");
        exec.launch(alone(), visit(&mut exec.zeros(1).unwrap())).unwrap();
        let chosen = Simulator::new().target(Target::Sm(75)).executor().unwrap();
        assert_eq!(chosen.info().capability, Some(75));
        assert!(PTX.targets().starts_with(&[Target::Sm(70), Target::Sm(90)]));
        assert!(PTX.code(Target::Sm(80)).unwrap().contains(".target sm_70"));
    }
}

#[test]
fn an_unknown_target_is_named() {
    for text in ["90", "sm_", "sm_+90", "sm_90a", "SM_90", "gfx", "gfx94z"] {
        assert_fails(text.parse::<Target>(), ErrorKind::InvalidArgument, &[text, "as in sm_90"]);
    }
    if in_own_process(&[("ATOMSCOPE_TARGET", "hopper")]) {
        assert_fails(Executor::sim(), ErrorKind::InvalidArgument, &["ATOMSCOPE_TARGET=hopper"]);
    }
}

#[on_executors(ptx)]
fn a_race_names_the_field_and_the_element(exec: &Executor) {
    let (mut left, mut right) = (exec.zeros(2).unwrap(), exec.zeros(9).unwrap());
    let sides = SidesArgs { left: &mut left, right: right.view_mut(4..).unwrap() };
    let launched = exec.launch(Grid::new(2, 1), race_on_a_field(sides));
    assert_fails(launched, ErrorKind::Finding, &["element 2 of `sides.right`"]);
}

#[on_executors(ptx)]
fn a_race_names_the_shared_parameter_and_the_element(exec: &Executor) {
    for (on_tile, name) in [(true, "element 7 of `tile`"), (false, "element 3 of `rest`")] {
        let launch = || exec.launch(Grid::new(1, 2), race_in_shared(on_tile, 5));
        assert_fails(launch(), ErrorKind::Finding, &[name]);
        assert_fails(exec.prove(launch), ErrorKind::Finding, &[name]);
    }
}

#[on_executors(ptx)]
fn an_index_out_of_bounds_gives_the_index_and_the_length(exec: &Executor) {
    let (table, mut out) = (exec.zeros(6).unwrap(), exec.zeros(1).unwrap());
    exec.launch(alone(), index_three_ways([5, 3, 6], &table, &mut out)).unwrap();
    for (numbers, text) in [
        ([70_000, 0, 1], "the index is 70000, but the length is 6"),
        ([0, 4, 1], "the index is 4, but the length is 4"),
        ([0, 0, 8], "from 1 to 8, and the length is 6"),
    ] {
        let launched = exec.launch(alone(), index_three_ways(numbers, &table, &mut out));
        assert_fails(launched, ErrorKind::Panic, &[text, "faults.rs"]);
    }
}
