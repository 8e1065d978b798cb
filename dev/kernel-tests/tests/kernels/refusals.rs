//! What is refused before anything runs.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{ErrorKind, Module, Simulator};
use atomscope_kernel_tests::{
    PTX, indices::visit, params::*, shared::reverse, waiting::all_reduce,
};
use atomscope_testkit::{needs, on_executors};

use crate::{alone, assert_fails};

#[on_executors(host, sim, nvidia)]
fn a_grid_past_a_limit_is_refused_with_the_limit(exec: &Executor) {
    let mut visits = exec.zeros(1).unwrap();
    let mut refuses = |grid, kind, phrases: &[&str]| {
        let error = assert_fails(exec.launch(grid, visit(&mut visits)), kind, phrases);
        assert_eq!(error.kernel(), Some("visit"));
    };
    refuses(Grid::new(1, 1025), ErrorKind::Limit, &["1025 threads per block", "is 1024"]);
    refuses(Grid::new(1, (32, 33)), ErrorKind::Limit, &["1056 threads per block", "is 1024"]);
    refuses(Grid::new(1, (u32::MAX, u32::MAX, 9)), ErrorKind::Limit, &["is 1024"]);
    refuses(Grid::new(1, (1, 1, 65)), ErrorKind::Limit, &["along z", "is 64"]);
    refuses(Grid::new((1, 65536), 1), ErrorKind::Limit, &["blocks along y", "is 65535"]);
    refuses(Grid::for_items(usize::MAX), ErrorKind::Limit, &["blocks along x", "is 2147483647"]);
    refuses(Grid::new((1 << 30, 65535, 65535), 1024), ErrorKind::Limit, &["blocks"]);
    refuses(Grid::new(1, 0), ErrorKind::InvalidArgument, &["no threads"]);
    refuses(Grid::new(9, 1).with_cluster(9), ErrorKind::Limit, &["cluster"]);
    if exec.info().max_cluster_blocks > 0 {
        refuses(Grid::new(3, 1).with_cluster(2), ErrorKind::InvalidArgument, &["do not divide"]);
        refuses(Grid::new(3, 1).with_cluster(0), ErrorKind::InvalidArgument, &["do not divide"]);
    }
    assert_eq!(visits.download().unwrap(), [0]);
}

#[on_executors]
fn too_much_shared_memory_is_refused_with_the_limit(exec: &Executor) {
    let (limit, mut values) = (exec.info().max_shared_bytes, exec.zeros(0).unwrap());
    for len in [limit / 8 + 1, usize::MAX / 8 + 2, usize::MAX] {
        let launched = exec.launch(alone(), reverse(&mut values, len));
        assert_fails(launched, ErrorKind::Limit, &["shared memory", &format!("is {limit}")]);
    }
}

#[on_executors]
fn a_buffer_of_another_executor_is_refused(exec: &Executor) {
    for other in [Executor::host(), Executor::sim().unwrap()] {
        let launched = exec.launch(alone(), visit(&mut other.zeros(1).unwrap()));
        assert_fails(launched, ErrorKind::InvalidArgument, &["`visits`", "another executor"]);

        let (ours, theirs) = (exec.zeros(1).unwrap(), other.zeros(1).unwrap());
        let mut total = exec.zeros(1).unwrap();
        let input = WeightedArgs { values: &theirs, weight: 1 };
        let launched =
            exec.launch(alone(), weigh(JobArgs { input, offset: &ours, total: &mut total }));
        assert_fails(
            launched,
            ErrorKind::InvalidArgument,
            &["`job.input.values`", "another executor"],
        );
    }
    exec.clone().launch(alone(), visit(&mut exec.zeros(1).unwrap())).unwrap();
}

#[on_executors]
fn a_reference_needs_a_buffer_of_one(exec: &Executor) {
    for len in [0, 2] {
        let launched = exec.launch(alone(), architecture(&mut exec.zeros(len).unwrap()));
        assert_fails(launched, ErrorKind::InvalidArgument, &["`out`", &format!("has {len}")]);
    }
}

#[on_executors]
fn buffers_refuse_what_does_not_fit(exec: &Executor) {
    assert_fails(exec.zeros::<u64>(usize::MAX / 4), ErrorKind::OutOfMemory, &["do not fit"]);
    assert_fails(exec.zeros::<u8>(1 << 60), ErrorKind::OutOfMemory, &[]);
    let mut buffer = exec.upload(&[1, 2]).unwrap();
    assert_fails(buffer.upload(&[3]), ErrorKind::InvalidArgument, &["1 elements", "of 2"]);
    assert_eq!(buffer.download().unwrap(), [1, 2]);
}

#[on_executors(host, sim)]
fn one_bad_launch_stops_those_of_the_other_devices(exec: &Executor) {
    let devices = Devices::new(exec.place(), 2).unwrap();
    let mut visits = devices[0].zeros(1).unwrap();
    let cells = visits.cells();
    let launched = devices.launch([1, 2000].map(|threads| (Grid::new(1, threads), visit(cells))));
    assert_fails(launched, ErrorKind::Limit, &["2000"]);
    let launched = devices.launch([(alone(), visit(cells))]);
    assert_fails(launched, ErrorKind::InvalidArgument, &["1 launches for 2 devices"]);
    assert_eq!(visits.download().unwrap(), [0]);
    for count in [0, 17] {
        assert_fails(Devices::new(exec.place(), count), ErrorKind::InvalidArgument, &["1 to 16"]);
    }
}

#[test]
fn too_many_peers_are_refused() {
    let exec = Executor::host();
    let [mut arrived, mut notes, mut total] = [(); 3].map(|()| exec.zeros(1).unwrap());
    let launched =
        exec.launch(alone(), all_reduce(0, &mut arrived, &[notes.cells(); 17], &mut total));
    assert_fails(launched, ErrorKind::InvalidArgument, &["`notes` has 17 peers", "16"]);
}

#[needs(device)]
#[test]
fn a_device_too_old_is_refused() {
    let on = |capability| Simulator::new().capability(capability).executor().unwrap();
    let launch = |exec: Executor, grid| exec.launch(grid, visit(&mut exec.zeros(1).unwrap()));
    assert_fails(
        launch(on(61), alone()),
        ErrorKind::NoCode,
        &["sm_61", "need sm_70 or later", "or the host"],
    );
    assert_fails(launch(on(80), alone().with_cluster(1)), ErrorKind::Limit, &["sm_90", "sm_80"]);
}

#[on_executors(ptx, nvidia)]
fn untyped_calls_to_bad_ptx_are_refused(exec: &Executor) {
    let launch = |module: &Module, entry| {
        // SAFETY: none of these calls can run.
        exec.launch(alone(), unsafe { module.call(entry).finish() })
    };
    assert_fails(launch(&PTX, "absent"), ErrorKind::NoCode, &["`absent`", "no such entry"]);
    assert_fails(launch(&PTX, "visit\0"), ErrorKind::NoCode, &["no such entry"]);
    for text in ["", "not PTX", ".version 8.0\0\n.target sm_70"] {
        assert_fails(launch(&Module::from_ptx(text), "k"), ErrorKind::InvalidPtx, &["PTX"]);
    }
    let newer = Module::from_ptx(".version 9.0\n.target sm_999\n");
    assert_fails(launch(&newer, "k"), ErrorKind::NoCode, &["sm_999"]);
}

#[test]
fn the_host_refuses_ptx() {
    // SAFETY: it cannot run.
    let launched = Executor::host().launch(alone(), unsafe { PTX.call("visit").finish() });
    assert_fails(launched, ErrorKind::NoCode, &["the host cannot run"]);
}

#[test]
fn a_missing_gpu_is_an_error_value() {
    assert_fails(Executor::gpu(usize::MAX), ErrorKind::Unavailable, &["CUDA driver"]);
}

#[on_executors(sim, gpu)]
fn parameters_that_differ_between_the_builds_are_refused(exec: &Executor) {
    use atomscope_kernel_tests::faults::{two_layouts, two_shared_layouts};
    let mut out = exec.zeros(4).unwrap();
    for call in [two_layouts(&mut out), two_shared_layouts()] {
        assert_fails(exec.launch(alone(), call), ErrorKind::InvalidArgument, &["layout", "`cfg`"]);
    }
    assert_eq!(out.download().unwrap(), [0.0; 4]);
}
