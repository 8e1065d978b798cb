//! The same PTX, declared to be for a GPU whose lanes cannot run apart.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Checking, FindingKind, Module, Simulator};
use atomscope_patterns::QueueBuffer;
use atomscope_patterns_tests::PTX;
use atomscope_testkit::needs;

use crate::code::only;
use crate::map::{Checked, run_sums};
use crate::mutex::run_tickets;
use crate::queue::run_plan;
use crate::scan::{any_maps, run_compose, run_thin_out};
use crate::waits::run_closure;
use crate::{for_each_seed, many};

/// Such a GPU has no orders and no sleep, which change no branch.
fn in_lockstep(entry: &str) -> Module {
    let mut text = only(&PTX, entry).replace(".target sm_90", ".target sm_60");
    for scope in ["gpu", "sys"] {
        text = text.replace(&format!("fence.acq_rel.{scope}"), "membar.gl");
        for order in ["relaxed", "acquire", "release", "acq_rel"] {
            let forms = [("ld", ".volatile"), ("st", ".volatile"), ("atom", ""), ("red", "")];
            for (opcode, old) in forms {
                text =
                    text.replace(&format!("{opcode}.{order}.{scope}"), &format!("{opcode}{old}"));
            }
        }
    }
    Module::from_ptx(text.replace("nanosleep", "// nanosleep"))
}

/// With no orders there would be races, and they are not the question here.
fn unchecked() -> Executor {
    Simulator::new().checking(Checking::NoRaces).executor().unwrap()
}

fn grid() -> Grid {
    Grid::new(2, 40)
}

#[needs(device)]
#[test]
fn a_guard_hangs_and_a_closure_does_not() {
    let exec = &unchecked();
    let error = run_tickets(exec, grid(), 1, Some(&in_lockstep("take_tickets"))).unwrap_err();
    assert!(
        error.findings().iter().any(|finding| finding.kind == FindingKind::Deadlock),
        "{error}"
    );
    run_closure(&unchecked(), grid(), Some(&in_lockstep("take_tickets_within"))).unwrap();
}

#[needs(device)]
#[test]
fn the_map_ends() {
    let exec = &unchecked();
    let (insert, sum) = (in_lockstep("insert_u32_u32"), in_lockstep("sum_by_key"));
    for_each_seed(exec, 4, |rng, _| {
        let mut map = Checked::new(exec, 9)?;
        map.edited = Some(&insert);
        map.insert(grid(), &many(99, || rng.u32(..12)), &many(99, || rng.u32(1..)))?;
        run_sums(exec, grid(), (&many(99, || rng.u64(..5)), &[1; 99]), Some(&sum)).map(drop)
    });
}

#[needs(device)]
#[test]
fn the_queue_ends() {
    let exec = &unchecked();
    let module = in_lockstep("follow_plan");
    for_each_seed(exec, 6, |rng, seed| {
        let plan = Vec::from_iter((1..=320).map(|item| item * u32::from(rng.bool())));
        let mut queue = QueueBuffer::new(exec, [1, 4, 64][seed % 3], &[])?;
        run_plan(exec, grid(), &mut queue, &plan, Some(&module)).map(drop)
    });
}

#[needs(device)]
#[test]
fn the_scans_end() {
    let exec = &unchecked();
    let (scan, select) = (in_lockstep("compose_in_place"), in_lockstep("thin_out"));
    for_each_seed(exec, 3, |rng, _| {
        run_compose(exec, grid(), (&any_maps(rng, 1500), 0), Some(&scan))?;
        run_thin_out(exec, grid(), &many(1500, || rng.u32(..9)), Some(&select))
    });
}
