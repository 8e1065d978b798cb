//! `atomscope run`: starts a program with the simulated driver in place of libcuda.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use atomscope_driver::{Harness, Settings, Summary};
use atomscope_sim::Config;
use clap::value_parser;

use crate::{Status, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit status: 1 if there was a finding, else the program's own. Linux only.

Examples:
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

pub(crate) fn run(args: &Args) -> Result<Status> {
    let mut settings = Settings::default();
    (settings.devices, settings.arch) = (args.devices, args.arch);
    (settings.seed, settings.races) = (args.seed, !args.no_races);
    let harness =
        Harness::new(library()?, &settings).context("cannot set up the simulated driver")?;

    let (program, arguments) = (&args.command[0], &args.command[1..]);
    let status = supervise(harness.attach(Command::new(program).args(arguments)))
        .with_context(|| format!("cannot run `{}`; check its name and path", program.display()))?;
    let summary = harness.summary().context("the run's temporary directory was removed")?;
    print_summary(&summary, &settings);
    Ok(if summary.findings.is_empty() { Status::Program(status) } else { Status::Findings })
}

/// The driver is built and installed beside this command.
fn library() -> Result<PathBuf> {
    let name = format!("atomscope-libcuda{}", std::env::consts::EXE_SUFFIX);
    let library = std::env::current_exe()?.with_file_name(name);
    ensure!(
        library.exists(),
        "{} is missing; install both of the package's binaries with `cargo install atomscope-cli`, \
         or in a checkout run `cargo build -p atomscope-cli`",
        library.display()
    );
    Ok(library)
}

/// Runs the program to its end, and gives its status as a shell would. A signal that would end
/// this process ends the program instead, so that the summary is still printed.
#[cfg(target_os = "linux")]
fn supervise(command: &mut Command) -> std::io::Result<u8> {
    use std::os::unix::process::ExitStatusExt;
    use std::sync::atomic::{AtomicI32, Ordering};

    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn forward(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel passes valid details, and `kill` may be called in a handler.
        unsafe {
            // What the terminal sends reaches the program by itself.
            if (*info).si_code != libc::SI_KERNEL
                && let child @ 1.. = CHILD.load(Ordering::Relaxed)
            {
                libc::kill(child, signal);
            }
        }
    }

    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, Ordering::Relaxed);
    for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: all zeros is a valid action, and the handler has the type that the flag asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = forward as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    let status = child.wait()?;
    CHILD.store(0, Ordering::Relaxed);
    if status.signal().is_some() {
        errln!("atomscope: the program was ended by {status}");
    }
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8)
}

#[cfg(not(target_os = "linux"))]
fn supervise(command: &mut Command) -> std::io::Result<u8> {
    Ok(command.status()?.code().unwrap_or(1) as u8)
}

fn print_summary(summary: &Summary, settings: &Settings) {
    if summary.processes == 0 {
        errln!(
            "atomscope: nothing was checked: the program never initialised the simulated driver"
        );
        return;
    }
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
    errln!(
        "atomscope: {verdict} in {} on {}, seed {}{}",
        counted(summary.launches, "launch", "launches"),
        counted(settings.devices.into(), "simulated device", "simulated devices"),
        settings.seed,
        if settings.races { "" } else { ", races not checked" },
    );
    if !summary.unsupported.is_empty() {
        errln!(
            "atomscope: not supported: {}",
            Vec::from_iter(summary.unsupported.clone()).join(", ")
        );
    }
}
