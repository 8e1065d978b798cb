//! `cargo xtask gpu-bundle`: one folder that checks everything on a GPU machine, and CI's replay of
//! the records that came back from one.
//!
//! The benchmark is optimised, since the host's time counts wherever a timed call waits for the GPU.
//! The other programs are the ones that `cargo xtask test` builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use atomscope_build::internal::{Context, Error, Result, capture, entries, read, run, write};
use serde_json::Value;

use crate::bench::{self, BENCH};
use crate::workspace::{Workspace, all_ok, cargo_test, command, copy, empty_directory, root, step};
use crate::{amd, setup};

const MAX_BYTES: u64 = 50 << 20;

/// The test programs whose `on_gpu` tests go along. Those must need nothing but the driver.
const TESTS: [&str; 2] = ["kernels", "patterns"];

const PROGRAMS: [&str; 2] = ["atomscope", "atomscope-libcuda"];

/// Cargo builds those programs, and HIP's stand-in, for these tests, with the features that all the tests have.
const PROGRAM_TESTS: [&str; 2] = ["cli", "hip"];

const INSTRUCTIONS: &str = "\
On a Linux machine with an NVIDIA GPU (sm_75 or later) and a driver for CUDA 13, run:

    ./atomscope-bench bundle

It needs no Rust, no CUDA toolkit and no network. It takes a record, and runs the benchmark, parity
and the kernel and helper tests, most valuable first. It stops after 8 minutes, and what it has
measured by then is in results/. `--help` says how to choose the steps, the deadline and the folder.

On an AMD GPU with ROCm 6.3 or later, the same command runs parity and the tests. It has code for
gfx942, and for what ATOMSCOPE_AMD named when the bundle was made.

With no GPU, rehearse it on the simulator. That measures nothing, and writes to rehearsal/:

    ./atomscope-bench bundle --rehearse
";

pub(crate) fn make(workspace: &Workspace, rehearse: bool) -> Result<()> {
    setup::all()?;
    let folder = workspace.target_dir.join("gpu-bundle");
    let programs = step("build", programs)?;
    let optimised = step("build the benchmark", || bench::build(workspace))?;
    // The folder itself is not emptied: a run's results may be the only copy.
    let (staging, bench) = (workspace.target_dir.join("gpu-bundle-programs"), folder.join(BENCH));
    empty_directory(&staging).and_then(|()| empty_directory(&folder.join("ptx")))?;
    let packed = programs.into_iter().map(|(from, name)| (from, staging.join(name)));
    for (from, to) in packed.chain([(optimised, bench.clone())]) {
        copy(&from, &to).and_then(|()| run(command("strip").arg(&to)))?;
    }
    run(command("tar")
        .arg("-czf")
        .arg(folder.join("programs.tar.gz"))
        .arg("-C")
        .arg(&staging)
        .arg("."))?;
    write(&folder.join("README.txt"), INSTRUCTIONS)?;
    step("compile the benchmark's PTX", || {
        run(command(&bench).arg("prepare").arg(folder.join("ptx")))
    })?;

    let bytes = size(&folder)?;
    if bytes > MAX_BYTES {
        return Err(Error(format!("{} is {bytes} bytes, over {MAX_BYTES}", folder.display())));
    }
    println!("{} ({} MiB): see its README.txt", folder.display(), bytes.div_ceil(1 << 20));
    if rehearse {
        step("rehearse", || rehearsal(&folder, &staging.join("atomscope")))?;
        step("rehearse on AMD", || {
            let mut bundle = command(&bench);
            bundle.current_dir(&folder).args(["bundle", "--deadline=3600", "--out=rehearsal-amd"]);
            run(amd::on_stand_in(&mut bundle, &amd::stand_in(workspace)))
        })?;
        step("rehearse a failure and a timeout", || bad_rehearsal(workspace, &folder))?;
    }
    Ok(())
}

/// Builds the programs, and returns each with its name in the bundle.
fn programs() -> Result<Vec<(PathBuf, String)>> {
    let mut build = cargo_test();
    build.args(["--no-run", "--message-format=json-render-diagnostics"]).stderr(Stdio::inherit());
    build.args(TESTS.into_iter().chain(PROGRAM_TESTS).flat_map(|name| ["--test", name]));
    let printed = capture(&mut build)?;
    let messages: Vec<Value> = printed.lines().flat_map(serde_json::from_str).collect();
    let find = |name: &str, folder: &str| {
        let mut named = messages.iter().filter(|message| message["target"]["name"] == name);
        let path = named.find_map(|message| message["executable"].as_str());
        let path = path.ok_or_else(|| Error(format!("cargo built no `{name}`")))?;
        Ok((path.into(), format!("{folder}{name}")))
    };
    let tests = TESTS.map(|name| find(name, "tests/"));
    PROGRAMS.map(|name| find(name, "")).into_iter().chain(tests).collect()
}

fn size(path: &Path) -> Result<u64> {
    if path.is_dir() {
        return entries(path).map(|entry| size(&entry)).sum();
    }
    Ok(fs::metadata(path).cannot(format_args!("read {}", path.display()))?.len())
}

/// The bundle on the simulated driver, with no toolchain or cache within its reach.
fn simulated(folder: &Path) -> Command {
    let mut bundle = command(folder.join(BENCH));
    bundle.env_clear().env("PATH", "/usr/bin:/bin").current_dir(folder);
    bundle.args(["bundle", "--rehearse"]);
    bundle
}

fn rehearsal(folder: &Path, atomscope: &Path) -> Result<()> {
    // The usual deadline is for a GPU.
    run(simulated(folder).arg("--deadline=3600"))?;
    let record = folder.join("rehearsal/card.record");
    run(command(atomscope).args(["replay", "--rehearsal"]).arg(record))
}

/// In a copy of the bundle one peer's kernel is gone, and reading another's PTX never ends. Every
/// other comparison must still be made, and the step after them must still run.
fn bad_rehearsal(workspace: &Workspace, folder: &Path) -> Result<()> {
    let damaged = workspace.target_dir.join("gpu-bundle-damaged");
    empty_directory(&damaged)?;
    for name in [BENCH, "programs.tar.gz", "ptx"] {
        run(command("cp").arg("-R").arg(folder.join(name)).arg(&damaged))?;
    }
    let peers = damaged.join("ptx/peers-sm_90.ptx");
    write(&peers, &read(&peers)?.replace("scatter_u8", "gone"))?;
    let pipe = damaged.join("ptx/operations-libcu-sm_90.ptx");
    run(command("rm").arg(&pipe)).and_then(|()| run(command("mkfifo").arg(&pipe)))?;

    let mut bundle = simulated(&damaged);
    bundle.args([
        "--steps=headline,operations,record",
        "--patience=20",
        "--deadline=90",
        "--out=x",
    ]);
    let has_failed = run(&mut bundle).is_err();
    let headline = read(&damaged.join("x/headline.txt"))?;
    let operations = read(&damaged.join("x/operations.txt"))?;
    let went_on = headline.contains("FAILED u8 scatter")
        && headline.ends_with("1 failed, and 0 were not reached.\n")
        && operations.contains("stopped after 20 s")
        && damaged.join("x/card.record").is_file();
    if has_failed && went_on {
        return Ok(());
    }
    Err(Error(format!("the bundle did not go on as it should:\n{headline}\n{operations}")))
}

/// Holds the simulator to each GPU's committed record.
pub(crate) fn replay_records(atomscope: &Path) -> Result<()> {
    let records: Vec<_> = entries(&root().join("records")).collect();
    if records.is_empty() {
        eprintln!("NOT CHECKED, because records/ holds no record from a GPU");
    }
    all_ok(records.iter().map(|record| run(command(atomscope).arg("replay").arg(record))))
}
