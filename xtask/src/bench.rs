//! `cargo xtask bench`: installs the peers, and runs the benchmark optimised.

use atomscope_build::internal::{Result, run};

use crate::setup;
use crate::workspace::cargo;

/// Its CUDA simulator is a peer of ours. Nothing else needs it.
const NUMBA: &str = "numba==0.68.1";

pub(crate) fn all(options: &[&str]) -> Result<()> {
    setup::all()?;
    let mut bench = cargo();
    bench.args(["run", "--quiet", "--release", "--locked", "--package", "atomscope-bench", "--"]);
    let leaves_out_sim = !options.contains(&"sim")
        && options.iter().any(|word| matches!(*word, "code" | "host" | "gpu" | "--help" | "-h"));
    if !leaves_out_sim {
        bench.arg("--numba").arg(setup::python_package(NUMBA)?);
    }
    run(bench.args(options))
}
