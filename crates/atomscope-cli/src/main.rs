//! The `atomscope` command.
//!
//! This crate owns the command line and what is printed; the work is done by the other crates,
//! any of which it may depend on. Each subcommand is a module with a clap `Args` struct, whose
//! `after_help` has an example, and `fn run(&Args) -> anyhow::Result<Status>`.

// `println!` panics on a closed pipe: use `outln!` and `errln!`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
mod output;

mod arch;
mod check;
mod doctor;
mod explain;
mod parity;
mod record;
mod run;
mod setup;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Portable scoped atomics for Rust: see their PTX, and check kernels with no GPU.
#[derive(Debug, Parser)]
#[command(
    name = "atomscope",
    version,
    after_help = "Exit status: 0 clean, 1 a mismatch or finding, 2 bad usage or input.\n\
                  Each command has examples: atomscope COMMAND --help"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show that the host and the device agree on every atomic operation.
    Parity(parity::Args),
    /// Print the PTX of one atomic call.
    Explain(explain::Args),
    /// Run a PTX kernel on the simulator, and report races and other faults.
    Check(check::Args),
    /// Run a CUDA program on the simulator, and report races and other faults.
    Run(run::Args),
    /// Report the compiler, the device toolchain, ptxas, the driver and each GPU.
    Doctor(doctor::Args),
    /// Install what compiling kernels to PTX needs.
    Setup(setup::Args),
    /// Write down what the GPU does with each operation.
    #[command(hide = true)]
    Record(record::RecordArgs),
    /// Hold the simulator to such a record.
    #[command(hide = true)]
    Replay(record::ReplayArgs),
}

impl Command {
    fn run(&self) -> anyhow::Result<Status> {
        match self {
            Self::Parity(args) => parity::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Check(args) => check::run(args),
            Self::Run(args) => run::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Setup(args) => setup::run(args),
            Self::Record(args) => record::record(args),
            Self::Replay(args) => record::replay(args),
        }
    }
}

/// How a command that did its work ends. An error ends with [`BAD_INPUT`] instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    /// Nothing is wrong.
    Clean,
    /// There was a mismatch or a finding.
    Findings,
    /// The exit status of a program that the command ran.
    Program(u8),
}

/// The exit status for bad usage or input, which is clap's too.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let result = Cli::parse().command.run().and_then(|status| output::finish().map(|()| status));
    ExitCode::from(match result {
        Ok(Status::Clean) => 0,
        Ok(Status::Findings) => 1,
        Ok(Status::Program(code)) => code,
        Err(error) => {
            errln!("{}: {error:#}", output::bad("error"));
            BAD_INPUT
        }
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::Cli;

    #[test]
    fn every_command_has_an_example_in_its_help() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let example = format!("  atomscope {}", command.get_name());
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains(&example), "`{}` has no example", command.get_name());
        }
    }
}
