//! Prints `value count` for each byte value that occurs in a file.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use atomscope_kernel::prelude::*;
use clap::Parser;
use example_histogram::histogram;

/// How much of the file is in memory at once.
const PART_BYTES: u64 = 16 << 20;

/// Counts the bytes of a file.
#[derive(Parser)]
struct Options {
    /// Where to run [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// The file to count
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
    let counts = count(&exec, &options.file)?;
    eprintln!("counted {} bytes on {exec}", counts.iter().sum::<u64>());

    let mut out = io::stdout().lock();
    let mut occurring = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
    match occurring.try_for_each(|(value, count)| writeln!(out, "{value} {count}")) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn count(exec: &Executor, path: &Path) -> Result<Vec<u64>> {
    let unreadable = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(unreadable)?;
    let mut counts = exec.zeros(256)?;
    let mut part = Vec::new();
    loop {
        part.clear();
        (&file).take(PART_BYTES).read_to_end(&mut part).with_context(unreadable)?;
        let bytes = exec.upload(&part)?;
        exec.launch(exec.strided_grid(bytes.len()), histogram(&bytes, &mut counts))?;
        if (part.len() as u64) < PART_BYTES {
            return Ok(counts.download()?);
        }
    }
}
