//! The tasks that start MPI jobs: the example, the tests on each MPI, and the benchmark.
//!
//! Every other task builds against MPICH, whose variables [`cargo`] sets.

use std::process::{self, Command};

use atomscope_build::internal::{Context, Error, Result, run};
use atomscope_mpi_launch::{Mpi, Transport};

use crate::setup;
use crate::workspace::{EVERYTHING, Workspace, all_ok, cargo, step};

const EXAMPLE: &str = "example-mpi-histogram";
const PACKAGES: [&str; 5] = ["--locked", "--package", "atomscope-mpi", "--package", EXAMPLE];

/// More than this on one machine is a slip of the hand.
const MAX_RANKS: usize = 1024;

/// `cargo xtask mpi RANKS FILE [OPTION]`. Options that are not ours go to the example.
pub(crate) fn example(workspace: &Workspace, ranks: &str, arguments: &[&str]) -> Result<()> {
    let Some(ranks) = ranks.parse().ok().filter(|ranks| (1..=MAX_RANKS).contains(ranks)) else {
        return Err(Error(format!("RANKS is `{ranks}`: give a number from 1 to {MAX_RANKS}")));
    };
    let (mut mpi, mut transport, mut profile) = (Mpi::Mpich, Transport::Shared, "debug");
    let mut rest = Vec::new();
    for &argument in arguments {
        match argument {
            "--openmpi" => mpi = Mpi::OpenMpi,
            "--release" => profile = "release",
            "--tcp" => {
                transport = Transport::Tcp;
                rest.push("--own-memory");
            }
            _ => rest.push(argument),
        }
    }
    set_up(&[mpi])?;
    let mut build = cargo_on(mpi, "build")?;
    run(build.arg("--quiet").args(PACKAGES).args((profile == "release").then_some("--release")))?;

    let program = workspace.target_dir.join(profile).join(EXAMPLE);
    let status = mpi.mpiexec(transport, ranks, &program)?.args(rest).status();
    // The job has said why it failed.
    process::exit(status.cannot("run mpiexec")?.code().unwrap_or(1))
}

/// `cargo xtask test-mpi`: the tests on both MPIs, and nothing else.
pub(crate) fn test_alone(full: bool) -> Result<()> {
    step("set-up", || set_up(&Mpi::ALL))?;
    all_ok(Mpi::ALL.map(|mpi| {
        step(&format!("MPI tests, on {mpi}"), || run(&mut tests(mpi, &PACKAGES, full)?))
    }))
}

/// What `cargo xtask test` adds, since the workspace's own tests ran on MPICH.
pub(crate) fn test_on_open_mpi(full: bool) -> Result<()> {
    // The workspace's features, so that only the crates above `mpi-sys` are compiled again.
    step("MPI tests, on Open MPI", || run(&mut tests(Mpi::OpenMpi, &EVERYTHING, full)?))
}

/// `cargo xtask bench mpi`.
pub(crate) fn bench() -> Result<()> {
    set_up(&Mpi::ALL)?;
    Mpi::ALL.into_iter().try_for_each(|mpi| {
        run(cargo_on(mpi, "bench")?.arg("--quiet").args(PACKAGES).args(["--bench", "mpi_speed"]))
    })
}

fn set_up(mpis: &[Mpi]) -> Result<()> {
    setup::device()?;
    mpis.iter().try_for_each(|&mpi| setup::mpi(mpi))
}

/// Every test that starts a job. Run as a test, the benchmark checks its results on a little data.
fn tests(mpi: Mpi, packages: &[&str], full: bool) -> Result<Command> {
    let mut cargo = cargo_on(mpi, "test")?;
    cargo.args(packages).args(["--test", "ranks", "--test", "mpi_command", "--bench", "mpi_speed"]);
    cargo.arg("--no-fail-fast").env("ATOMSCOPE_REQUIRE_TOOLS", "1");
    cargo.env("ATOMSCOPE_FULL", if full { "1" } else { "0" });
    Ok(cargo)
}

fn cargo_on(mpi: Mpi, subcommand: &str) -> Result<Command> {
    let mut cargo = cargo();
    cargo.arg(subcommand).envs(mpi.environment()?);
    if mpi == Mpi::OpenMpi {
        // Under another profile its builds lie beside MPICH's, and do not replace them.
        let setting = |profile| format!("--config=profile.{profile}.package.mpi-sys.opt-level=1");
        cargo.args(["dev", "release"].map(setting));
    }
    Ok(cargo)
}
