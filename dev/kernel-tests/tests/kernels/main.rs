//! Each feature of `atomscope-kernel`, on the host, the simulator and a GPU.

mod amd;
mod buffers;
mod clusters;
mod compile_fail;
mod extras;
mod faults;
mod indices;
mod interop;
mod launching;
mod math;
mod params;
mod proofs;
mod refusals;
mod shared;
mod simulator;
mod sleeping;
#[cfg(unix)]
mod toolkits;
mod tuned;
mod tutorial;
mod waiting;
mod warps;

use atomscope_kernel::{Devices, Error, ErrorKind, Executor, Grid, Place};

atomscope_kernel::embed_ptx!();

/// The one thread that many of the kernels need.
fn alone() -> Grid {
    Grid::new(1, 1)
}

/// Up to four GPUs. With one, a test of their working together would pass and show nothing.
fn two_or_more_gpus() -> Devices {
    let count = atomscope_kernel::gpus().or_else(|_| atomscope_kernel::amd_gpus()).unwrap().len();
    assert!(count >= 2, "this test needs two GPUs, and the driver has {count}");
    Devices::new(Place::Gpu, count.min(4)).unwrap()
}

/// Runs `test` under a few schedules.
fn under_seeds(exec: &Executor, test: impl FnMut() -> Result<(), Error>) {
    exec.for_each_seed(0..4, test).unwrap();
}

/// Runs the calling test again in a process of its own, with these variables, and checks that it
/// passes there. Returns whether this is that process.
fn in_own_process(variables: &[(&str, &str)]) -> bool {
    if std::env::var_os("IN_OWN_PROCESS").is_some() {
        return true;
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--include-ignored", "--exact", std::thread::current().name().unwrap()]);
    // Its faults are deliberate, and are no finding of an `atomscope run` round the whole suite.
    child.env_remove("ATOMSCOPE_DRIVER_JOURNAL");
    let output = child.env("IN_OWN_PROCESS", "1").envs(variables.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

/// Checks an error's kind and that its text has each phrase.
#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, kind: ErrorKind, phrases: &[&str]) -> Error {
    let Err(error) = result else { panic!("expected {kind:?}, but it succeeded") };
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(error.to_string().contains(phrase), "`{phrase}` is not in: {error}");
    }
    error
}
