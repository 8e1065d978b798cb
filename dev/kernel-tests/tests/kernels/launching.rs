//! Buffers, modules and the debug setting.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Module, Simulator};
use atomscope_kernel_tests::{PTX, indices::visit, params::architecture};
use atomscope_testkit::{needs, on_executors};

use crate::alone;

#[on_executors]
fn buffers_keep_what_they_are_given(exec: &Executor) {
    let mut buffer = exec.upload(&[1u8, 2, 3]).unwrap();
    assert_eq!((buffer.len(), buffer.download().unwrap()), (3, vec![1, 2, 3]));
    buffer.upload(&[4, 5, 6]).unwrap();
    assert_eq!(buffer.download().unwrap(), [4, 5, 6]);
    assert_eq!(exec.zeros::<u128>(2).unwrap().download().unwrap(), [0; 2]);
    assert_eq!(exec.upload::<f32>(&[]).unwrap().download().unwrap(), []);
    assert_eq!(exec.upload(&[(); 3]).unwrap().download().unwrap(), [(); 3]);
}

#[on_executors]
fn only_a_host_buffer_can_be_used_in_place(exec: &Executor) {
    let mut buffer = exec.upload(&[1, 2]).unwrap();
    let on_host = exec.place() == Place::Host;
    assert_eq!(buffer.as_mut_slice().map(<[u32]>::reverse).is_some(), on_host);
    assert_eq!(buffer.as_slice(), on_host.then_some(&[2, 1][..]));
}

#[on_executors]
fn a_grid_of_no_blocks_runs_nothing(exec: &Executor) {
    let mut visits = exec.zeros(1).unwrap();
    for grid in [Grid::new(0, 32), Grid::new((3, 0), 32), Grid::new(0, 1).cooperative()] {
        exec.launch(grid, visit(&mut visits)).unwrap();
    }
    assert_eq!(visits.download().unwrap(), [0]);
}

#[on_executors]
fn a_buffer_may_be_dropped_right_after_its_launch_or_outlive_its_executor(exec: &Executor) {
    let mut kept = exec.clone().zeros(500).unwrap();
    for _ in 0..3 {
        exec.launch(Grid::new(2, 64), visit(&mut exec.zeros(500).unwrap())).unwrap();
        exec.launch(Grid::new(2, 64), visit(&mut kept)).unwrap();
    }
    assert_eq!(kept.download().unwrap(), [3 * 2001; 500]);
    let orphan = Executor::host().upload(&[7]).unwrap();
    assert_eq!(orphan.download().unwrap(), [7]);
}

#[on_executors]
fn many_threads_make_the_first_launch_at_once(exec: &Executor) {
    let (mut visits, start) = (exec.zeros(10).unwrap(), std::sync::Barrier::new(6));
    let cells = visits.cells();
    std::thread::scope(|threads| {
        for _ in 0..6 {
            threads.spawn(|| {
                start.wait();
                exec.launch(Grid::new(2, 4), visit(cells)).unwrap();
            });
        }
    });
    assert_eq!(visits.download().unwrap(), [6 * 2001; 10]);
}

const COUNTER: &str = "
.version 7.0
.target sm_70
.address_size 64
.global .u32 calls;
.visible .entry count(.param .u32 step, .param .u64 out) {
    .reg .b32 %r<2>;
    .reg .b64 %out;
    ld.param.u32 %r0, [step];
    ld.param.u64 %out, [out];
    atom.global.add.u32 %r1, [calls], %r0;
    st.u32 [%out], %r1;
    ret;
}";

/// A module's variable would start again at zero if the module were loaded again.
#[on_executors(ptx, nvidia)]
fn a_module_is_loaded_once_and_not_taken_for_another(exec: &Executor) {
    for _ in 0..3 {
        let (module, mut out) = (Module::from_ptx(COUNTER), exec.zeros::<u32>(1).unwrap());
        for before in [0, 5, 10] {
            // SAFETY: the entry takes a `u32`, and a pointer to one that it writes.
            let call = unsafe { module.call("count").value(5u32).output(&mut out).finish() };
            exec.launch(alone(), call).unwrap();
            assert_eq!(out.download().unwrap(), [before]);
        }
    }
}

#[on_executors(ptx, nvidia)]
fn a_typed_call_can_run_edited_ptx(exec: &Executor) {
    let edited = Module::from_ptx(PTX.ptx(70).unwrap().replace(", 1000;", ", 500;"));
    let mut visits = exec.zeros(1).unwrap();
    // SAFETY: only a constant differs.
    exec.launch(alone(), unsafe { visit(&mut visits).with_module(&edited) }).unwrap();
    assert_eq!(visits.download().unwrap(), [501]);
}

fn compiled_for(exec: &Executor) -> u32 {
    let mut out = exec.upload(&[1]).unwrap();
    exec.launch(alone(), architecture(&mut out)).unwrap();
    out.download().unwrap()[0]
}

#[on_executors(host, ptx, nvidia)]
fn the_best_code_is_taken(exec: &Executor) {
    let best = |capability| if capability >= 90 { 90 } else { 70 };
    assert_eq!(compiled_for(exec), exec.info().capability.map_or(0, best));
}

#[needs(device)]
#[test]
fn each_capability_gets_the_newest_ptx_that_it_can_run() {
    assert_eq!(PTX.capabilities(), [70, 90]);
    for (capability, best) in [(70, 70), (89, 70), (90, 90), (120, 90)] {
        assert_eq!(
            compiled_for(&Simulator::new().capability(capability).executor().unwrap()),
            best
        );
    }
}

#[needs(device)]
#[test]
fn a_dependencys_kernels_are_not_in_the_ptx() {
    assert!(example_hash_table::PTX.ptx(90).unwrap().contains(".entry look_up("));
    assert!(!PTX.ptx(90).unwrap().contains(".entry look_up("));
}

#[on_executors]
fn debugging_times_each_kernel_by_name(exec: &Executor) {
    let mut visits = exec.zeros(100).unwrap();
    exec.set_debug(false);
    exec.launch(alone(), visit(&mut visits)).unwrap();
    exec.set_debug(true);
    exec.launch(alone(), visit(&mut visits)).unwrap();
    exec.launch(alone(), visit(&mut visits)).unwrap();
    compiled_for(exec);
    let timings = exec.timings();
    let launches = timings.iter().map(|(name, timing)| (name.as_str(), timing.launches));
    assert_eq!(Vec::from_iter(launches), [("architecture", 1), ("visit", 2)]);
    assert!(!timings["visit"].total.is_zero());
}

#[on_executors]
fn an_executor_says_where_it_really_runs(exec: &Executor) {
    let simulated = exec.info().name.to_lowercase().contains("simulated");
    assert_eq!(exec.place() == Place::Sim, simulated);
    let start = match exec.place() {
        Place::Host => "the host",
        Place::Sim => "simulated device 0",
        _ => "GPU 0",
    };
    assert!(exec.to_string().starts_with(start), "{exec}");
}
