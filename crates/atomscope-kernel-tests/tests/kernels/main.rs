//! Each feature of `atomscope-kernel`, on the host, the simulator and a GPU.

mod compile_fail;
mod faults;
mod indices;
mod interop;
mod launching;
mod math;
mod params;
mod refusals;
mod shared;
mod simulator;
mod waiting;
mod warps;

use atomscope_kernel::{Error, ErrorKind, Executor, Grid};

atomscope_kernel::embed_ptx!();

/// The one thread that many of the kernels need.
fn alone() -> Grid {
    Grid::new(1, 1)
}

/// Runs `test` under a few schedules.
fn under_seeds(exec: &Executor, test: impl FnMut() -> Result<(), Error>) {
    exec.for_each_seed(0..4, test).unwrap();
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
