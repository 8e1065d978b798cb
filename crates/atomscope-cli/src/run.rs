//! `atomscope run`: starts a program with the simulator in place of libcuda and libcudart.

mod child;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use atomscope_driver::{Harness, Settings, Summary};
use atomscope_sim::Config;
use clap::value_parser;

use crate::{BAD_INPUT, Status, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit status: 1 if there was a finding, 2 if some of its code could not be run, else the program's
own. Linux only. Build CUDA C++ with `nvcc -cudart shared -arch=compute_90 -lineinfo`.

Examples:
  atomscope run -- ./a.out
  atomscope run -- ./target/release/my-cudarc-program
  atomscope run --devices 2 --seed 7 -- python launch.py
  atomscope run -- cargo test")]
pub(crate) struct Args {
    /// How many devices the program sees.
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(Config::MAX_DEVICES)))]
    devices: u32,
    /// Their architecture. PTX for a newer one does not load.
    #[arg(long, value_name = "sm_NN", default_value = "sm_90", value_parser = architecture)]
    arch: u32,
    /// Picks the schedule and the stale reads.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Turn off race checking and stale reads, for speed.
    #[arg(long)]
    no_races: bool,
    /// The devices say that they have no native atomics on each other's memory, as over PCIe.
    #[arg(long)]
    no_peer_atomics: bool,
    /// The devices say that they have no native atomics on the host's memory, as over PCIe.
    #[arg(long)]
    no_host_atomics: bool,
    /// Be the driver of this version of CUDA, such as 12.2, which refuses newer calls and PTX.
    #[arg(long, value_name = "VERSION", value_parser = driver_version)]
    driver: Option<u32>,
    /// Give up on a launch after this many instructions, with a warp's counted once.
    #[arg(long, value_name = "N", default_value_t = Config::default().step_limit)]
    max_steps: u64,
    /// The most memory that the program may allocate on the devices.
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().memory_limit)]
    max_memory: u64,
    /// The most memory that the checker's own records may take.
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().checker_memory_limit)]
    max_checker_memory: u64,
    /// Keep this many times the usual history of accesses.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    history: u32,
    /// The program and its arguments.
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn architecture(text: &str) -> Result<u32, &'static str> {
    let number = text.strip_prefix("sm_").and_then(|number| number.parse().ok());
    number
        .filter(|number| (50..1000).contains(number))
        .ok_or("use one such as sm_80, from sm_50 up")
}

fn driver_version(text: &str) -> Result<u32, &'static str> {
    match text.split_once('.').map(|(major, minor)| (major.parse(), minor.parse())) {
        Some((Ok(major), Ok(minor)))
            if matches!((major, minor), (10, 0..=2) | (11, 0..=8) | (12, 0..=9) | (13, 0)) =>
        {
            Ok(1000 * major + 10 * minor)
        }
        _ => Err("use a version of CUDA such as 12.2, from 10.0 to 13.0"),
    }
}

pub(crate) fn run(args: &Args) -> Result<Status> {
    let mut settings = Settings::default();
    (settings.devices, settings.arch) = (args.devices, args.arch);
    (settings.seed, settings.races) = (args.seed, !args.no_races);
    (settings.peer_atomics, settings.host_atomics) = (!args.no_peer_atomics, !args.no_host_atomics);
    settings.driver = args.driver;
    (settings.step_limit, settings.memory_limit) = (args.max_steps, args.max_memory);
    (settings.checker_memory_limit, settings.history) = (args.max_checker_memory, args.history);
    let harness =
        Harness::new(library()?, &settings).context("cannot set up the simulated driver")?;

    let (program, arguments) = (&args.command[0], &args.command[1..]);
    let status = child::supervise(harness.attach(Command::new(program).args(arguments)))
        .with_context(|| format!("cannot run `{}`; check its name and path", program.display()))?;
    let summary = harness.summary().context("the run's temporary directory was removed")?;
    print_summary(&summary, &settings);
    Ok(match (summary.findings.is_empty(), summary.unchecked.is_empty()) {
        (false, _) => Status::Findings,
        (true, false) => Status::Program(BAD_INPUT),
        (true, true) => Status::Program(status),
    })
}

/// The driver is built and installed beside this command.
fn library() -> Result<PathBuf> {
    ensure!(
        cfg!(shared_driver),
        "`atomscope run` needs Linux and a dynamically linked build; use WSL or a container"
    );
    let library = std::env::current_exe()?.with_file_name("atomscope-libcuda");
    ensure!(
        library.exists(),
        "{} is missing; install both of atomscope-cli's binaries with `cargo install`, \
         or in a checkout run `cargo build -p atomscope-cli`",
        library.display()
    );
    Ok(library)
}

fn print_summary(summary: &Summary, settings: &Settings) {
    let has_run = summary.launches > 0 || !summary.findings.is_empty();
    if has_run {
        print_verdict(summary, settings);
    }
    let lack = output::bad(if has_run { "not all was checked" } else { "nothing was checked" });
    for reason in &summary.unchecked {
        errln!("atomscope: {lack}: {reason}");
    }
    if !has_run && summary.unchecked.is_empty() {
        let what = match summary.processes {
            0 => "never initialised the simulated driver",
            _ => "launched no kernel on a simulated device",
        };
        errln!("atomscope: {lack}: the program {what}");
    }
    if !summary.unsupported.is_empty() {
        errln!(
            "atomscope: not supported: {}",
            Vec::from_iter(summary.unsupported.clone()).join(", ")
        );
    }
}

fn print_verdict(summary: &Summary, settings: &Settings) {
    let counted = |count: u64, one: &str, many: &str| {
        format!("{count} {}", if count == 1 { one } else { many })
    };
    let kinds: Vec<_> =
        summary.findings.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let verdict = match summary.findings.values().sum() {
        0 => output::good("no findings"),
        total => {
            output::bad(format!("{} ({})", counted(total, "finding", "findings"), kinds.join(", ")))
        }
    };
    let forgot =
        String::from_iter(summary.forgot.iter().map(|what| format!("; the checker forgot {what}")));
    errln!(
        "atomscope: {verdict} in {} on {}, seed {}{}{forgot}",
        counted(summary.launches, "launch", "launches"),
        counted(settings.devices.into(), "simulated device", "simulated devices"),
        settings.seed,
        if settings.races { "" } else { ", races not checked" },
    );
}
