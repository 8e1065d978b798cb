//! `cargo xtask bench`: measures atomscope beside each peer in one run, and prints the ratios.

mod bundle;
mod chart;
mod code;
mod containers;
mod cub;
mod gpu;
mod host;
mod journal;
mod report;
mod sim;
mod sim_command;
mod sim_queues;
mod sim_waits;
mod timing;
#[cfg(target_os = "linux")]
mod waits;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use atomscope_kernel::{ErrorKind, Executor};
use clap::{Parser, Subcommand, ValueEnum, value_parser};

use crate::journal::Journal;
use crate::report::Section;

/// Measures atomscope beside its peers. A missed target is reported, and is not a failure.
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask bench", args_conflicts_with_subcommands = true)]
#[command(disable_help_subcommand = true)]
struct Args {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// Use 2^POWER items on the host and the simulator
    #[arg(long, value_name = "POWER", default_value_t = 24, value_parser = value_parser!(u8).range(12..=28))]
    items: u8,
    /// How often to time each contender
    #[arg(long, value_name = "N", default_value_t = 9, value_parser = value_parser!(u16).range(1..))]
    repeats: u16,
    /// Print one JSON object, with the cost in every repeat
    #[arg(long)]
    json: bool,
    /// Also draw the ratios in an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Where Numba is installed
    #[arg(long, hide = true)]
    numba: Option<PathBuf>,
    /// An optimised `atomscope`
    #[arg(long, hide = true)]
    command: Option<PathBuf>,
    #[command(subcommand)]
    task: Option<Task>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// Instruction counts for the device and the host
    Code,
    /// Speed on the CPU
    Host,
    /// The simulator's speed and memory
    Sim,
    /// Speed on a GPU, if there is one
    Gpu,
    /// The time to check CUB's algorithms
    Cub,
}

/// What the benchmark and the bundle run for themselves.
#[derive(Debug, Subcommand)]
enum Task {
    #[command(hide = true)]
    Launch(sim::Launch),
    #[command(hide = true)]
    Busy(sim_queues::Busy),
    #[command(hide = true)]
    Prepare { directory: PathBuf },
    #[command(hide = true)]
    Compare { group: gpu::Group, ptx: PathBuf, journal: PathBuf },
    /// Runs every check on this machine's GPU, most valuable first, within a deadline
    #[command(hide = true, override_usage = "./atomscope-bench bundle [OPTIONS]")]
    Bundle(bundle::Args),
}

/// How much to measure.
#[derive(Clone, Copy, Debug)]
struct Size {
    items: usize,
    repeats: usize,
}

impl Args {
    fn section(&self, part: Part) -> Result<Section> {
        let size = Size { items: 1 << self.items, repeats: self.repeats.into() };
        let is_timed_here = matches!(part, Part::Host | Part::Sim);
        anyhow::ensure!(
            !(is_timed_here && cfg!(debug_assertions)),
            "this build is not optimised, so its times would mislead: run `cargo xtask bench`"
        );
        match part {
            Part::Code => code::section(),
            Part::Host => host::section(size),
            Part::Sim => sim::section(size, self.numba.as_deref(), self.command.as_deref()),
            Part::Cub => {
                let lack = "this part needs the command, on Linux: run `cargo xtask bench`";
                cub::section(self.command.as_deref().context(lack)?, size.repeats)
            }
            Part::Gpu => match Executor::gpu(0) {
                Err(error) if error.kind() == ErrorKind::Unavailable && self.parts.is_empty() => {
                    let setting = "NOT MEASURED: this machine has no GPU.".into();
                    Ok(Section { title: "GPU", setting, rows: Vec::new() })
                }
                Err(error) => Err(error.into()),
                Ok(_) => {
                    let directory = tempfile::tempdir()?;
                    gpu::prepare(directory.path())?;
                    gpu::section(directory.path(), size.repeats)
                }
            },
        }
    }

    fn measure(&self) -> Result<()> {
        let parts = if self.parts.is_empty() { Part::value_variants() } else { &self.parts };
        let (mut sections, mut stdout) = (Vec::new(), std::io::stdout());
        for &part in parts {
            if matches!(part, Part::Cub) && self.parts.is_empty() && !cfg!(target_os = "linux") {
                continue;
            }
            let section = self.section(part)?;
            if !self.json {
                writeln!(stdout, "{section}")?;
            }
            sections.push(section);
        }
        if self.json {
            let sections: Vec<_> = sections.iter().map(Section::to_json).collect();
            writeln!(stdout, "{}", serde_json::json!({ "sections": sections }))?;
        }
        let Some(file) = &self.chart else { return Ok(()) };
        std::fs::write(file, chart::draw(&sections)?)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}

fn main() -> ExitCode {
    let args = Args::parse();
    let passed = match &args.task {
        None => args.measure().map(|()| true),
        Some(Task::Launch(launch)) => launch.run_here().map(|()| true),
        Some(Task::Busy(busy)) => busy.run_here().map(|()| true),
        Some(Task::Prepare { directory }) => gpu::prepare(directory).map(|()| true),
        Some(Task::Compare { group, ptx, journal }) => {
            gpu::resume(*group, ptx, &Journal::open(journal), args.repeats.into())
        }
        Some(Task::Bundle(args)) => bundle::run(args),
    };
    match passed {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
