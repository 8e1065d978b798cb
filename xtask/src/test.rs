//! `cargo xtask test`: every test, with none ignored for want of a tool or a GPU.

use std::process::Command;

use atomscope_build::internal::{Gfx, Result, run};

use crate::workspace::{Workspace, all_ok, cargo_test, command, run_some_tests, step};
use crate::{amd, bundle, clients, mpi, setup};

/// With `full`, the tests run whole matrices, and not only a fixed sample of each.
pub(crate) fn all(workspace: &Workspace, full: bool) -> Result<()> {
    let cargo_test = || {
        let mut cargo = cargo_test();
        cargo.env("ATOMSCOPE_FULL", if full { "1" } else { "0" });
        cargo
    };
    step("set-up", || setup::all().and_then(|()| setup::amd(if full { &Gfx::ALL } else { &[] })))?;
    step("build the tests", || run(cargo_test().arg("--no-run")))?;
    let atomscope = workspace.target_dir.join("debug/atomscope");
    let on_simulated_driver = |program: &Command| {
        let mut run = command(&atomscope);
        // Several devices, or nothing would test peer access and events between them.
        run.args(["run", "--devices=4", "--"]).arg(program.get_program()).args(program.get_args());
        run.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        run
    };
    let mut results = vec![step("tests", || run(cargo_test().arg("--no-fail-fast")))];
    results.push(mpi::test_on_open_mpi(full));
    results.push(step("GPU records, on the simulator", || bundle::replay_records(&atomscope)));
    results.extend(amd::steps(workspace, &cargo_test));
    // `atomscope run` is for Linux alone.
    if cfg!(target_os = "linux") {
        results.push(step("GPU tests, on the simulated driver", || {
            let filter = ["--tests", "--no-fail-fast", "--", "--include-ignored", "on_gpu"];
            run_some_tests(&mut on_simulated_driver(cargo_test().arg("--quiet").args(filter)))
        }));
        results.push(step("parity through cudarc, on the simulated driver", || {
            run(&mut on_simulated_driver(command(&atomscope).args(["parity", "--on", "gpu"])))
        }));
        if full {
            results.push(step("the GPU bundle, rehearsed", || bundle::make(workspace, true)));
            results.push(step("a second compiler", || clients::other_compiler(workspace)));
        }
    }
    all_ok(results)
}
