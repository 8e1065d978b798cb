//! Prints the correctly rounded sum of a file of raw little-endian `f32`s.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use atomscope_kernel::{Executor, Place};
use atomscope_patterns::{ExactTotal, launch, op::Add};
use clap::Parser;

/// How much of the file is in memory at once.
const PART_BYTES: u64 = 16 << 20;

/// Sums raw little-endian f32s exactly, and prints the digits that read back as that sum.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// The file of floats
    file: PathBuf,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let exec = options.on.map_or_else(Executor::auto, Executor::new)?;
    let sum = sum(&exec, &options.file)?;
    eprintln!("summed on {exec}");
    // `Debug` gives the shortest digits that read back exactly, with an exponent where that helps.
    writeln!(io::stdout(), "{sum:?}").context("cannot write the sum")
}

fn sum(exec: &Executor, path: &Path) -> Result<f32> {
    let unreadable = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(unreadable)?;
    let mut total = ExactTotal::new();
    let mut part = Vec::new();
    loop {
        part.clear();
        (&file).take(PART_BYTES).read_to_end(&mut part).with_context(unreadable)?;
        let (floats, rest) = part.as_chunks();
        ensure!(
            rest.is_empty(),
            "{} is not a whole number of f32s: its size is {} more than a multiple of 4",
            path.display(),
            rest.len()
        );
        if floats.is_empty() {
            return Ok(total.value());
        }
        let values: Vec<_> = floats.iter().copied().map(f32::from_le_bytes).collect();
        // The total is not rounded between parts.
        total = launch::reduce(Add, &exec.upload(&values)?, total)?;
    }
}
