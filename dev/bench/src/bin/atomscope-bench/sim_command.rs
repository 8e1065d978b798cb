//! What `atomscope check` gains from more cores, and how soon it ends an endless kernel.

use std::path::Path;
use std::process::{Command, Output};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::report::{Row, Target};
use crate::sim_waits::{LOCK, ptx};
use crate::timing::in_turn;

const RUNS: &str = "128";
const ENDLESS_SECONDS: f64 = 20.0;

/// Every thread counts for ever, so that memory never stands still.
const ENDLESS: &str = "again: atom.add.u32 %r, [%m], 1; bra again;";

/// The seconds that a check of this kernel takes, and its result.
fn check(command: &Path, body: &str, options: &[&str]) -> Result<(f64, Output)> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, ptx(body))?;
    let (mut check, start) = (Command::new(command), Instant::now());
    check.arg("check").arg(file.path()).args(["--grid", "4", "--block", "128", "--arg", "u32[2]"]);
    let output = check.args(options).output()?;
    Ok((start.elapsed().as_secs_f64(), output))
}

fn on_every_core(command: &Path, repeats: usize) -> Result<Option<Row>> {
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    let &[core, _, ..] = &cores[..] else { return Ok(None) };
    let runs = || check(command, LOCK, &["--runs", RUNS]);
    let (_, expected) = runs()?;
    ensure!(expected.status.success(), "the lock has a finding: {expected:?}");
    let seconds = || {
        let (seconds, output) = runs()?;
        ensure!(output == expected, "the same seeds gave another report");
        Ok(seconds)
    };
    // A program has the cores of the thread that starts it.
    let pinned =
        || core_affinity::set_for_current(core).then(seconds).context("cannot pin a thread")?;
    let on_one =
        &mut || thread::scope(|scope| scope.spawn(pinned).join().expect("it does not panic"));
    let [all, one] = in_turn(repeats, [&mut || seconds(), on_one])?;
    let name = format!("`check --runs {RUNS}` of a lock, on {} cores", cores.len());
    Ok(Some(Row::new(name, "s/check", &all, ("one core", &one), Target::AtLeast(1.8))))
}

/// `command` is an optimised `atomscope`.
pub(crate) fn rows(command: &Path, repeats: usize) -> Result<Vec<Row>> {
    let (seconds, output) = check(command, ENDLESS, &[])?;
    let is_refused = String::from_utf8_lossy(&output.stderr).contains("never ends");
    ensure!(is_refused, "an endless kernel was not refused: {output:?}");
    let limit = ("20 s", &[ENDLESS_SECONDS][..]);
    let name = "`check` ends an endless kernel";
    let endless = Row::new(name, "s/check", &[seconds], limit, Target::AtMost(1.0));
    Ok(on_every_core(command, repeats)?.into_iter().chain([endless]).collect())
}
