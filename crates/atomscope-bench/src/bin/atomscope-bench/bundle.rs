//! The one command of the folder that `cargo xtask gpu-bundle` makes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use atomscope_kernel::{Executor, Place};

/// A step that takes this long on a GPU has hung. The rest still run.
const PATIENCE: Duration = Duration::from_secs(240);

/// Runs every step, with a log of each. Says whether all passed.
pub(crate) fn run() -> Result<bool> {
    let this = std::env::current_exe()?;
    let folder = this.parent().context("this program is in no folder")?;
    let tests = fs::read_dir(folder.join("tests"));
    let tests = tests.context("this is not a bundle: make one with `cargo xtask gpu-bundle`")?;
    let mut tests = tests.map(|test| Ok(test?.path())).collect::<Result<Vec<_>>>()?;
    tests.sort();

    let device = Executor::gpu(0)?.info().clone();
    let is_real = device.place == Place::Gpu;
    let output = folder.join(if is_real { "results" } else { "rehearsal" });
    fs::create_dir_all(&output).with_context(|| format!("cannot make {}", output.display()))?;
    println!("{} on {device}", if is_real { "Running" } else { "REHEARSING, with no GPU," });

    let (start, mut failed) = (Instant::now(), 0);
    for (name, mut command) in steps(&this, &tests, &output) {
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

/// The record comes first: it is worth having whatever else fails.
fn steps(this: &Path, tests: &[PathBuf], output: &Path) -> Vec<(String, Command)> {
    let atomscope = this.with_file_name("atomscope");
    let step = |name: &str, program: &Path, args: &[&str]| {
        let mut command = Command::new(program);
        command.args(args).current_dir(output);
        (name.to_owned(), command)
    };
    let mut steps = vec![
        step("record", &atomscope, &["record", "card.record"]),
        step("parity-and-litmus", &atomscope, &["parity", "--on", "gpu"]),
    ];
    for test in tests {
        // One at a time, since a kernel that traps takes the process's context with it.
        let args = ["--include-ignored", "--test-threads=1", "on_gpu"];
        let name = test.file_name().unwrap_or_default().display();
        steps.push(step(&format!("test-{name}"), test, &args));
    }
    steps.push(step("benchmark", this, &["gpu", "--ptx", "../ptx"]));
    steps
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
