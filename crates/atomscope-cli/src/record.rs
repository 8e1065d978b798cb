//! `atomscope record` and `atomscope replay`, which hold the simulator to a real GPU. They serve
//! the project's GPU bundle and its CI, so the help does not list them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use atomscope_kernel::cudarc::driver::sys::cuDriverGetVersion;
use atomscope_kernel::{Executor, Place};
use atomscope_parity::Record;

use crate::Status;

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  atomscope record h100.record")]
pub(crate) struct RecordArgs {
    /// Where to write the record
    file: PathBuf,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  atomscope replay records/h100.record")]
pub(crate) struct ReplayArgs {
    /// The record
    file: PathBuf,
    /// Take a record that was made under `atomscope run`
    #[arg(long)]
    rehearsal: bool,
}

fn describe(record: &Record) -> String {
    let kind = if record.place == Place::Gpu { "a GPU" } else { "the simulator, NOT a GPU" };
    format!("{} inputs from {kind} ({}; {})", record.inputs(), record.card, record.driver)
}

/// The newest CUDA that the driver supports, and on Linux its own release.
fn driver() -> anyhow::Result<String> {
    let is_real = Executor::gpu(0)?.place() == Place::Gpu;
    let mut version = 0;
    // SAFETY: the driver is loaded, since a device has opened, and it writes one integer.
    unsafe { cuDriverGetVersion(&raw mut version) }.result()?;
    let release = fs::read_to_string("/sys/module/nvidia/version").ok().filter(|_| is_real);
    let release = release.map(|text| format!(", release {}", text.trim())).unwrap_or_default();
    Ok(format!("CUDA {}.{}{release}", version / 1000, version % 1000 / 10))
}

pub(crate) fn record(RecordArgs { file }: &RecordArgs) -> anyhow::Result<Status> {
    let record = Record::take(driver()?).map_err(|error| anyhow!(error))?;
    fs::write(file, record.to_string())
        .with_context(|| format!("cannot write {}", file.display()))?;
    outln!("recorded {}", describe(&record));
    Ok(Status::Clean)
}

pub(crate) fn replay(ReplayArgs { file, rehearsal }: &ReplayArgs) -> anyhow::Result<Status> {
    let read = || fs::read_to_string(file)?.parse::<Record>().map_err(|cause| anyhow!(cause));
    let record = read().with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(
        record.place == Place::Gpu || *rehearsal,
        "{} was not made on a GPU, so it shows nothing about one: run the GPU bundle on hardware",
        file.display()
    );
    let differences = record.replay()?;
    for difference in &differences {
        outln!("{difference}");
    }
    outln!("replayed {}: {} differ", describe(&record), differences.len());
    Ok(if differences.is_empty() { Status::Clean } else { Status::Findings })
}
