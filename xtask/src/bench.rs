//! `cargo xtask bench`: installs the peers, and runs the benchmark optimised.

use std::path::PathBuf;

use atomscope_build::internal::{Result, run};

use crate::setup;
use crate::workspace::{Workspace, cargo, command};

pub(crate) const BENCH: &str = "atomscope-bench";

/// Its CUDA simulator is a peer of ours. Nothing else needs it.
const NUMBA: &str = "numba==0.68.1";

/// Builds the benchmark optimised, and says where it is.
pub(crate) fn build(workspace: &Workspace) -> Result<PathBuf> {
    let mut build = cargo();
    build.args(["rustc", "--release", "--locked", "--package", BENCH, "--bin", BENCH]);
    // Otherwise two copies of one loop differ by a tenth, by where each happens to lie.
    run(build.args(["--", "-Cllvm-args=-align-all-functions=6"]))?;
    Ok(workspace.target_dir.join("release").join(BENCH))
}

pub(crate) fn all(workspace: &Workspace, options: &[&str]) -> Result<()> {
    setup::all()?;
    let mut bench = command(build(workspace)?);
    let is_choice =
        |word: &&str| matches!(*word, "code" | "host" | "sim" | "gpu" | "cub" | "--help" | "-h");
    let wants = |part| options.contains(&part) || !options.iter().any(is_choice);
    if wants("sim") {
        bench.arg("--numba").arg(setup::python_package(NUMBA)?);
    }
    if (wants("cub") || wants("sim")) && cfg!(target_os = "linux") {
        run(cargo().args(["build", "--release", "--locked", "--package", "atomscope-cli"]))?;
        bench.arg("--command").arg(workspace.target_dir.join("release/atomscope"));
    }
    run(bench.args(options))
}
