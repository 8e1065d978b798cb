//! What differs on the simulator as gfx942: above all, what cannot work in lockstep is reported.
//!
//! The ignored tests need the kernels built with `ATOMSCOPE_AMD=gfx942`, as `cargo xtask test` does.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Checking, ErrorKind, FindingKind, Module, Simulator, Target};
use atomscope_kernel_tests::faults::*;
use atomscope_kernel_tests::indices::visit;
use atomscope_kernel_tests::{PTX, shared, waiting, warps};

use crate::{alone, assert_fails, in_own_process};

fn simulator() -> Simulator {
    Simulator::new().target(Target::Gfx(0x942))
}

#[test]
fn the_simulator_says_what_it_is_and_what_it_does_not_find() {
    if in_own_process(&[("ATOMSCOPE_TARGET", "gfx942")]) {
        let exec = Executor::sim().unwrap();
        assert_eq!(exec.to_string(), "simulated device 0 (gfx942; races are found on the PTX)");
        assert_fails(exec.prove(|| Ok(())), ErrorKind::InvalidArgument, &["only on PTX"]);
        let other = Simulator::new().target(Target::Gfx(0x1100)).executor();
        assert_fails(other, ErrorKind::InvalidArgument, &["gfx1100", "can be gfx942"]);
    }
}

#[test]
fn a_kernel_with_no_code_object_says_how_to_get_one() {
    #[kernel]
    fn nothing(_: Ctx) {}
    let launched = simulator().executor().unwrap().launch(alone(), nothing());
    assert_fails(launched, ErrorKind::NoCode, &["no code for gfx942", "move the kernel"]);
    assert_fails(PTX.code_object("gfx908"), ErrorKind::NoCode, &["ATOMSCOPE_AMD=gfx908"]);
}

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn a_panic_names_its_thread() {
    let exec = simulator().executor().unwrap();
    let mut out = exec.zeros(47).unwrap();
    let launched = exec.launch(Grid::new((2, 2), (4, 3)), index_by_thread(&mut out));
    assert_fails(launched, ErrorKind::Panic, &["thread (3, 2, 0) of block (1, 1, 0)", "s_trap 2"]);
}

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn a_lane_that_waits_for_its_own_wave_is_a_deadlock() {
    let exec = simulator().executor().unwrap();
    let launched = exec.launch(Grid::new(2, 40), waiting::take_turns(&mut exec.zeros(80).unwrap()));
    assert_fails(launched, ErrorKind::Deadlock, &["`take_turns`", "its own wave", "lane 39"]);
}

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn lanes_do_not_meet_at_copies_of_a_barrier_or_a_warp_operation() {
    let exec = simulator().checking(Checking::Collect).executor().unwrap();
    let finds = |phrase: &str| {
        let findings = exec.take_findings();
        assert!(findings.iter().all(|finding| finding.kind == FindingKind::Barrier));
        assert!(findings.iter().any(|finding| finding.message.contains(phrase)), "{findings:?}");
    };
    let (mut even, mut odd) = (exec.zeros(64).unwrap(), exec.zeros(64).unwrap());
    exec.launch(Grid::new(1, 64), shared::duplicated_barrier(&mut odd)).unwrap();
    finds("a barrier without its lanes");
    for phrase in ["shuffles from lane", "a warp operation ran without"] {
        exec.launch(Grid::new(1, 64), warps::duplicated_exchange(&mut even, &mut odd)).unwrap();
        finds(phrase);
    }
    // Two parts of a warp may each have a call of their own, but one part may not have two.
    exec.launch(
        Grid::new(1, 64),
        warps::duplicated_vote(0xAA, &mut exec.zeros(64).unwrap(), &mut odd),
    )
    .unwrap();
    assert!(exec.take_findings().is_empty());
    exec.launch(
        Grid::new(1, 64),
        warps::duplicated_vote(0xFF, &mut exec.zeros(64).unwrap(), &mut odd),
    )
    .unwrap();
    finds("a warp operation ran without");
}

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn lanes_that_a_branch_left_out_are_back_for_a_barrier_or_a_warp_operation() {
    let exec = simulator().executor().unwrap();
    let flags = exec.upload(&[5, 15].repeat(32)).unwrap();
    let mut out = exec.zeros(1).unwrap();
    exec.launch(Grid::new(1, 64), warps::meet_after_branches(&flags, &mut out)).unwrap();
    assert_eq!(out.download().unwrap(), [[15, 15]]);
}

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn a_launch_past_amds_limits_or_layouts_is_refused() {
    let exec = simulator().executor().unwrap();
    let mut cell = exec.zeros(1).unwrap();
    let launched = exec.launch(Grid::new(1 << 22, 1024), visit(&mut cell));
    assert_fails(launched, ErrorKind::Limit, &["threads along one axis"]);
    let launched = exec.launch(Grid::new(2, 1).with_cluster(2), visit(&mut cell));
    assert_fails(launched, ErrorKind::Limit, &["cluster", "gfx942"]);
    let launched = exec.launch(alone(), two_layouts(&mut exec.zeros(1).unwrap()));
    assert_fails(launched, ErrorKind::InvalidArgument, &["another on gfx942"]);

    let file = PTX.code_object("gfx942").unwrap();
    let cut = Module::from_code_object(&file[..file.len() / 2]);
    // SAFETY: it is the same code, as far as it goes.
    let launched = exec.launch(alone(), unsafe { visit(&mut cell).with_module(&cut) });
    assert_fails(launched, ErrorKind::InvalidPtx, &["cut short"]);
}
