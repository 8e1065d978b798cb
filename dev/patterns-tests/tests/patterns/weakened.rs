//! The other tests show that the helpers are free of findings. These show that this means
//! something: with any one order or scope weakened in a copy of the PTX, the checker objects.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Call, Error, FindingKind, Module, Simulator};
use atomscope_patterns::ExactTotal;
use atomscope_patterns::op::Add;
use atomscope_patterns_tests::PTX;
use atomscope_patterns_tests::combining::*;
use atomscope_testkit::needs;

use crate::barriers::{PLAN, WHOLE_GRID, run_exchange, run_rotation};
use crate::code::only;
use crate::log::run_trace;
use crate::mutex::run_tickets;

/// The call, to the entry of the same name in `edited` if there is one.
pub(crate) fn swapped<'a>(call: Call<'a>, edited: Option<&'a Module>) -> Call<'a> {
    match edited {
        // SAFETY: the tests edit only orders, scopes and barriers, and run such copies only on the
        // simulator; or they write the same kernel with the same parameters.
        Some(module) => unsafe { call.with_module(module) },
        None => call,
    }
}

/// For where the simulator wants its own error, and no other can occur.
pub(crate) fn kernel_error(error: atomscope_patterns::Error) -> Error {
    match error {
        atomscope_patterns::Error::Kernel(error) => error,
        other => panic!("{other}"),
    }
}

/// Checks that `run` is clean on the entry as compiled, and races after each edit by itself.
#[track_caller]
fn assert_caught(
    entry: &str,
    edits: &[(&str, &str)],
    run: impl Fn(&Devices, Option<&Module>) -> Result<(), Error>,
) {
    let original = only(&PTX, entry);
    let first_failure = |text: String, seeds| {
        let module = Module::from_ptx(text);
        let devices = |seed| Simulator::new().seed(seed).devices(2).unwrap();
        (0..seeds).find_map(|seed| run(&devices(seed), Some(&module)).err())
    };
    if let Some(error) = first_failure(original.clone(), 3) {
        panic!("{error}");
    }
    for (strong, weak) in edits {
        assert!(original.contains(strong), "`{entry}` has no `{strong}`");
        let error = first_failure(original.replace(strong, weak), 8);
        let error = error.unwrap_or_else(|| panic!("`{weak}` for `{strong}` went unnoticed"));
        let is_race = error.findings().iter().any(|finding| finding.kind == FindingKind::Race);
        assert!(is_race, "`{weak}` for `{strong}`: {error}");
    }
}

const NO_BARRIER: (&str, &str) = ("barrier.sync 0;", "");
const NOT_DEVICE: (&str, &str) = (".relaxed.gpu", ".relaxed.cta");

fn grid() -> Grid {
    Grid::new(2, 40)
}

#[needs(device)]
#[test]
fn in_the_peer_barrier() {
    let edits = [
        ("st.release.sys", "st.relaxed.sys"),
        ("st.release.sys", "st.release.gpu"),
        ("ld.acquire.sys", "ld.relaxed.sys"),
        ("ld.acquire.sys", "ld.acquire.gpu"),
        NO_BARRIER,
    ];
    assert_caught("exchange", &edits, |devices, ptx| run_exchange(devices, grid(), PLAN, ptx));
}

#[needs(device)]
#[test]
fn in_the_peer_barrier_for_the_whole_grid() {
    let edits = [
        ("atom.acq_rel.gpu", "atom.acquire.gpu"),
        ("atom.acq_rel.gpu", "atom.acq_rel.cta"),
        ("fence.acq_rel.sys;", ""),
        ("fence.acq_rel.sys", "fence.acq_rel.gpu"),
        ("st.relaxed.sys", "st.relaxed.gpu"),
    ];
    assert_caught("exchange", &edits, |devices, ptx| {
        run_exchange(devices, grid(), WHOLE_GRID, ptx)
    });
}

#[needs(device)]
#[test]
fn in_the_grid_barrier() {
    let edits = [
        ("atom.release.gpu", "atom.relaxed.gpu"),
        ("atom.release.gpu", "atom.release.cta"),
        ("ld.acquire.gpu", "ld.relaxed.gpu"),
        ("ld.acquire.gpu", "ld.acquire.cta"),
        NO_BARRIER,
    ];
    assert_caught("rotate", &edits, |devices, ptx| {
        run_rotation(&devices[0], grid(), &mut devices[0].zeros(1)?, ptx)
    });
}

#[needs(device)]
#[test]
fn in_the_mutex() {
    let edits = [
        ("atom.acquire.sys", "atom.relaxed.sys"),
        ("atom.acquire.sys", "atom.acquire.cta"),
        ("st.release.sys", "st.relaxed.sys"),
        ("st.release.sys", "st.release.cta"),
    ];
    let run =
        |devices: &Devices, ptx: Option<&Module>| run_tickets(&devices[0], Grid::new(2, 8), 1, ptx);
    assert_caught("take_tickets", &edits, run);
}

#[needs(device)]
#[test]
fn in_the_reduction() {
    assert_caught("reduce_twice_i32_Add", &[NOT_DEVICE, NO_BARRIER], |devices, ptx| {
        let (values, mut totals) = (devices[0].upload(&[1; 999])?, devices[0].zeros(2)?);
        devices[0].launch(grid(), swapped(reduce_twice::<i32, Add>(&values, 0, &mut totals), ptx))
    });
}

#[needs(device)]
#[test]
fn in_the_exact_sum() {
    assert_caught("reduce_twice_ExactTotal_f32_Add", &[NOT_DEVICE], |devices, ptx| {
        let (values, mut totals) = (devices[0].upload(&[1.0; 999])?, devices[0].zeros(2)?);
        let call = reduce_twice::<ExactTotal<f32>, Add>(&values, 0, &mut totals);
        devices[0].launch(grid(), swapped(call, ptx))
    });
}

#[needs(device)]
#[test]
fn in_the_scatter() {
    for private in [0, 1] {
        assert_caught("scatter_u8_Add", &[NOT_DEVICE], |devices, ptx| {
            let exec = &devices[0];
            let (indices, values) = (exec.zeros(99)?, exec.upload(&[1; 99])?);
            let (mut targets, mut refused) = (exec.zeros(1)?, exec.zeros(1)?);
            let call = scatter::<u8, Add>(&indices, &values, &mut targets, &mut refused, private);
            exec.launch(grid(), swapped(call, ptx))
        });
    }
}

#[needs(device)]
#[test]
fn in_the_histogram() {
    assert_caught("count_twice", &[NOT_DEVICE], |devices, ptx| {
        let exec = &devices[0];
        let (bytes, mut counts, mut stray) = (exec.zeros(4000)?, exec.zeros(2)?, exec.zeros(1)?);
        exec.launch(grid(), swapped(count_twice(&bytes, 0, &mut counts, &mut stray, 8), ptx))
    });
}

#[needs(device)]
#[test]
fn in_the_log() {
    let edits = [("atom.relaxed.gpu", "atom.relaxed.cta")];
    assert_caught("trace", &edits, |devices, ptx| run_trace(&devices[0], grid(), (99, 0), ptx));
}
