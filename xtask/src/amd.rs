//! The steps of `cargo xtask test` that run AMD's code: on the interpreter, and through HIP.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use atomscope_build::internal::{Result, entries, run};

use crate::workspace::{Workspace, command, root, run_some_tests, step};

/// The test programs of kernels and helpers.
const KERNELS: [&str; 2] = ["kernels", "patterns"];

/// The HIP library over the interpreter, which building the tests makes.
pub(crate) fn stand_in(workspace: &Workspace) -> PathBuf {
    let name = format!("{DLL_PREFIX}atomscope_hip_stand_in{DLL_SUFFIX}");
    workspace.target_dir.join("debug/deps").join(name)
}

/// Makes a program's first GPU the stand-in's.
pub(crate) fn on_stand_in<'a>(program: &'a mut Command, library: &Path) -> &'a mut Command {
    program.env("ATOMSCOPE_HIP_LIBRARY", library).env("CUDA_VISIBLE_DEVICES", "-1")
}

pub(crate) fn steps(workspace: &Workspace, cargo_test: &dyn Fn() -> Command) -> Vec<Result<()>> {
    let tests = |programs: &[&str], filters: &[&str]| {
        let mut cargo = cargo_test();
        cargo.args(["--quiet", "--no-fail-fast"]);
        cargo.args(programs.iter().flat_map(|name| ["--test", name]));
        cargo.args(["--", "--include-ignored"]).args(filters);
        cargo
    };
    let files = entries(&root().join("examples")).flat_map(|folder| entries(&folder.join("tests")));
    let files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "rs")).collect();
    let examples: Vec<_> = files.iter().filter_map(|file| file.file_stem()?.to_str()).collect();
    let as_gfx942 = |mut tests: Command| run_some_tests(tests.env("ATOMSCOPE_TARGET", "gfx942"));
    let parity = |options: &[&str]| {
        let mut atomscope = command(workspace.target_dir.join("debug/atomscope"));
        run(on_stand_in(atomscope.arg("parity").args(options), &stand_in(workspace)))
    };
    vec![
        step("kernel and helper tests, as gfx942", || {
            as_gfx942(tests(&KERNELS, &["on_sim", "amd::"]))
        }),
        step("the examples, as gfx942", || as_gfx942(tests(&examples, &["on_sim"]))),
        step("parity, as gfx942", || {
            parity(&["--on", "sim", "--arch", "gfx942"])?;
            run_some_tests(&mut tests(&["gfx942"], &[]))
        }),
        step("GPU tests, on the stand-in for HIP", || {
            // One at a time: when any thread waits, the stand-in runs every launch so far, and another
            // test may have queued only the first of several that wait for each other.
            let mut tests = tests(&KERNELS, &["on_gpu", "--skip", "nvidia", "--test-threads=1"]);
            run_some_tests(on_stand_in(&mut tests, &stand_in(workspace)))?;
            parity(&["--on", "gpu", "--filter", "f32 relaxed"])
        }),
    ]
}
