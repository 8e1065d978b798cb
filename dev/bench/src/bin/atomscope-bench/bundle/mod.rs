//! The one command of the folder that `cargo xtask gpu-bundle` makes.
//!
//! Time on a GPU is short, so the steps run from the most valuable, each writes its results as it
//! goes, and neither a failure nor a hang costs the steps after it.

mod watch;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use atomscope_kernel::{Executor, Place};
use clap::{ValueEnum, value_parser};

use self::watch::{Ending, Watch};
use crate::gpu::Group;

/// The other programs travel packed, which keeps the folder small.
const ARCHIVE: &str = "programs.tar.gz";

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The steps to run, in this order [default: all, or on AMD parity,tests]
    #[arg(long, value_delimiter = ',', value_name = "STEP,...")]
    steps: Vec<Step>,
    /// Stop after this long in all. What was measured by then is kept
    #[arg(long, value_name = "SECONDS", default_value_t = 480, value_parser = value_parser!(u32).range(1..))]
    deadline: u32,
    /// Give up a benchmark's comparison after this long, and go on to the next
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u32).range(1..))]
    patience: u32,
    /// Where to write [default: results/ in the bundle, or rehearsal/ with no GPU]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Run on the simulated driver, which measures nothing
    #[arg(long)]
    rehearse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Step {
    /// What the card gives for each operation, for CI to replay
    Record,
    /// The timings of whole kernels and of the commonest operations
    Headline,
    /// Parity with the host, and the litmus tests
    Parity,
    /// The kernel and helper tests
    Tests,
    /// The timing of every other operation
    Operations,
}

impl Step {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Says whether every step passed.
pub(crate) fn run(args: &Args) -> Result<bool> {
    let start = Instant::now();
    let this = std::env::current_exe()?;
    let folder = this.parent().context("this program is in no folder")?;
    let programs = unpack(folder)?;
    if args.rehearse {
        let words = std::env::args_os().skip(1).filter(|word| word != "--rehearse");
        let mut simulated = Command::new(programs.path().join("atomscope"));
        return Ok(simulated.args(["run", "--"]).arg(&this).args(words).status()?.success());
    }

    let device = Executor::gpu(0)?.info().clone();
    let (is_real, is_amd) = (device.place == Place::Gpu, device.capability.is_none());
    let usual = || folder.join(if is_real { "results" } else { "rehearsal" });
    let out = std::path::absolute(args.out.clone().unwrap_or_else(usual))?;
    fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
    println!("{} on {device}", if is_real { "Running" } else { "REHEARSING, with no GPU," });

    let patience = Duration::from_secs(args.patience.into());
    let bundle =
        Bundle { this: &this, folder, programs: programs.path(), out: &out, patience, is_amd };
    // The other steps run PTX.
    let possible = if is_amd { &[Step::Parity, Step::Tests] } else { Step::value_variants() };
    let steps = if args.steps.is_empty() { possible } else { &args.steps };
    ensure!(steps.iter().all(|step| possible.contains(step)), "on AMD, use --steps parity,tests");
    let deadline = start + Duration::from_secs(args.deadline.into());
    let mut failed = 0;
    for (index, &step) in steps.iter().enumerate() {
        let begun = Instant::now();
        let ending = bundle.step(step, share(begun, deadline, steps.len() - index));
        let verdict = ending.map_or_else(|error| format!("FAILED: {error:#}"), |e| e.to_string());
        failed += usize::from(verdict != Ending::Passed.to_string());
        println!("{:10} {:4.0} s  {verdict}", step.name(), begun.elapsed().as_secs_f64());
    }
    let seconds = start.elapsed().as_secs_f64();
    println!("{failed} of {} did not pass, in {seconds:.0} s. See {}", steps.len(), out.display());
    if is_real && steps.contains(&Step::Record) {
        println!("Commit card.record from there as records/CARD.record, for CI to replay.");
    }
    Ok(failed == 0)
}

fn unpack(folder: &Path) -> Result<tempfile::TempDir> {
    let archive = folder.join(ARCHIVE);
    ensure!(archive.is_file(), "this is not a bundle: make one with `cargo xtask gpu-bundle`");
    // Not in the system's temporary directory, which may forbid running programs.
    let programs = tempfile::tempdir_in(folder)?;
    let mut tar = Command::new("tar");
    let unpacked = tar.arg("-xzf").arg(&archive).arg("-C").arg(programs.path()).status();
    ensure!(unpacked.context("cannot run tar")?.success(), "cannot unpack {}", archive.display());
    Ok(programs)
}

/// When the first of `waiting` jobs must end. One that hangs leaves the others half of the time.
fn share(now: Instant, deadline: Instant, waiting: usize) -> Instant {
    if waiting > 1 { now + deadline.saturating_duration_since(now) / 2 } else { deadline }
}

/// The unpacked programs, and where their results go.
struct Bundle<'a> {
    this: &'a Path,
    folder: &'a Path,
    programs: &'a Path,
    out: &'a Path,
    patience: Duration,
    is_amd: bool,
}

impl Bundle<'_> {
    fn step(&self, step: Step, end: Instant) -> Result<Ending> {
        if Instant::now() >= end {
            return Ok(Ending::NotRun);
        }
        let watch = Watch::new(&self.out.join(format!("{}.txt", step.name())))?;
        let mut atomscope = self.command(&self.programs.join("atomscope"));
        match step {
            Step::Record => watch.run(atomscope.args(["record", "card.record"]), end),
            Step::Parity => watch.run(atomscope.args(["parity", "--on", "gpu"]), end),
            Step::Tests => self.tests(&watch, end),
            Step::Headline => self.compare(&watch, Group::Headline, end),
            Step::Operations => self.compare(&watch, Group::Operations, end),
        }
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.out);
        command
    }

    fn tests(&self, watch: &Watch, end: Instant) -> Result<Ending> {
        let tests = fs::read_dir(self.programs.join("tests"))?.collect::<Result<Vec<_>, _>>()?;
        let mut worst = Ending::Passed;
        for (index, test) in tests.iter().enumerate() {
            let mut test = self.command(&test.path());
            test.args(["--include-ignored", "--test-threads=1", "on_gpu"]);
            // Some of those would hang in lockstep.
            test.args(self.is_amd.then_some("--skip=nvidia"));
            let gpus =
                if self.is_amd { atomscope_kernel::amd_gpus() } else { atomscope_kernel::gpus() };
            if gpus?.len() < 2 {
                test.args(["--skip", "on_gpus"]);
            }
            let end = share(Instant::now(), end, tests.len() - index);
            worst = worst.max(watch.run(&mut test, end)?);
        }
        Ok(worst)
    }

    fn compare(&self, watch: &Watch, group: Group, end: Instant) -> Result<Ending> {
        let journal = self.out.join(format!("{group}.jsonl"));
        let mut compare = self.command(self.this);
        compare.arg("compare").arg(group.to_string()).arg(self.folder.join("ptx")).arg(&journal);
        let names: Vec<_> = group.comparisons().into_iter().map(|c| c.name).collect();
        watch.run_through(&mut compare, &journal, &names, self.patience, end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_step_may_take_all_the_time() {
        let now = Instant::now();
        let after = |seconds| now + Duration::from_secs(seconds);
        assert_eq!(share(now, after(480), 5), after(240));
        assert_eq!(share(now, after(480), 1), after(480));
        assert_eq!(share(after(500), after(480), 2), after(500));
    }
}
