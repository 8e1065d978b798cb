//! The one command of the folder that `cargo xtask gpu-bundle` makes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use atomscope_kernel::{Executor, Place};

/// A step that takes this long on a GPU has hung. The rest still run.
const PATIENCE: Duration = Duration::from_secs(240);

/// The other programs travel packed, which keeps the folder small.
const ARCHIVE: &str = "programs.tar.gz";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Run on the simulated driver, which measures nothing
    #[arg(long)]
    rehearse: bool,
}

/// Says whether every step passed.
pub(crate) fn run(args: &Args) -> Result<bool> {
    let this = std::env::current_exe()?;
    let folder = this.parent().context("this program is in no folder")?;
    let archive = folder.join(ARCHIVE);
    ensure!(archive.is_file(), "this is not a bundle: make one with `cargo xtask gpu-bundle`");
    // Not in the system's temporary directory, which may forbid running programs.
    let programs = tempfile::tempdir_in(folder)?;
    let mut tar = Command::new("tar");
    let unpacked = tar.arg("-xzf").arg(&archive).arg("-C").arg(programs.path()).status();
    ensure!(unpacked.context("cannot run tar")?.success(), "cannot unpack {}", archive.display());

    if args.rehearse {
        let mut simulated = Command::new(programs.path().join("atomscope"));
        return Ok(simulated.args(["run", "--"]).arg(&this).arg("bundle").status()?.success());
    }
    run_steps(folder, &steps(&this, programs.path())?)
}

/// Runs each step on the driver's first device, with a log of each.
fn run_steps(folder: &Path, steps: &[Step]) -> Result<bool> {
    let device = Executor::gpu(0)?.info().clone();
    let is_real = device.place == Place::Gpu;
    let output = folder.join(if is_real { "results" } else { "rehearsal" });
    fs::create_dir_all(&output).with_context(|| format!("cannot make {}", output.display()))?;
    println!("{} on {device}", if is_real { "Running" } else { "REHEARSING, with no GPU," });

    let (start, mut failed) = (Instant::now(), 0);
    for Step { name, program, args } in steps {
        let mut command = Command::new(program);
        command.args(*args).current_dir(&output);
        let (begun, log) = (Instant::now(), output.join(format!("{name}.txt")));
        let verdict = match finish(&mut command, &log, is_real.then_some(PATIENCE))? {
            Some(true) => "ok",
            Some(false) => "FAILED",
            None => "STOPPED",
        };
        failed += usize::from(verdict != "ok");
        println!("{verdict:7} {:4.0} s  {name}", begun.elapsed().as_secs_f64());
    }
    let seconds = start.elapsed().as_secs_f64();
    println!("{failed} failed in {seconds:.0} s on {device}. See {}", output.display());
    if is_real {
        println!("Commit card.record from there as records/CARD.record, for CI to replay.");
    }
    Ok(failed == 0)
}

struct Step {
    name: String,
    program: PathBuf,
    args: &'static [&'static str],
}

/// The record comes first: it is worth having whatever else fails.
fn steps(this: &Path, programs: &Path) -> Result<Vec<Step>> {
    let step = |name: &str, program, args| Step { name: name.into(), program, args };
    let mut steps = vec![
        step("record", programs.join("atomscope"), &["record", "card.record"]),
        step("benchmark", this.into(), &["gpu", "--ptx", "../ptx"]),
    ];
    for test in fs::read_dir(programs.join("tests"))? {
        let (test, args) = (test?, &["--include-ignored", "--test-threads=1", "on_gpu"]);
        steps.push(step(&format!("test-{}", test.file_name().display()), test.path(), args));
    }
    steps.push(step("parity-and-litmus", programs.join("atomscope"), &["parity", "--on", "gpu"]));
    Ok(steps)
}

/// Whether the command succeeded, or `None` if it had to be stopped.
fn finish(command: &mut Command, log: &Path, patience: Option<Duration>) -> Result<Option<bool>> {
    let log = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
    command.stdin(Stdio::null()).stderr(log.try_clone()?).stdout(log);
    let mut child = command.spawn().with_context(|| format!("cannot run {command:?}"))?;
    let start = Instant::now();
    while patience.is_none_or(|patience| start.elapsed() < patience) {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status.success()));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().and_then(|()| child.wait())?;
    Ok(None)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_step_passes_fails_or_is_stopped() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let run = |script, patience| {
            finish(Command::new("sh").args(["-c", script]), log.path(), patience).unwrap()
        };
        assert_eq!(run("exec sleep 60", Some(Duration::ZERO)), None);
        assert_eq!(run("true", None), Some(true));
        assert_eq!(run("echo out; echo error >&2; false", None), Some(false));
        assert_eq!(fs::read_to_string(log.path()).unwrap(), "out\nerror\n");
    }
}
