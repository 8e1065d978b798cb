//! Prints `value count` for each byte value that occurs in a file, as `example-histogram` does.
//!
//! The ranks claim chunks of the file from a counter, count them with that example's kernel on
//! their own executors, and add their counts into one table that is spread over all of them.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use atomscope_kernel::{Executor, Place};
use atomscope_mpi::Memory;
use atomscope_mpi::prelude::*;
use clap::Parser;
use example_histogram::histogram;
use mpi::Threading;
use mpi::topology::{Communicator, SimpleCommunicator};

/// Counts the bytes of a file that every rank can read.
#[derive(Parser)]
struct Options {
    /// Where each rank runs [default: $ATOMSCOPE_ON, else a GPU if there is one, else the host]
    #[arg(long, value_name = "host|sim|gpu")]
    on: Option<Place>,
    /// How much a rank claims at once
    #[arg(long, value_name = "BYTES", default_value = "1048576")]
    chunk: NonZeroU32,
    /// Keep the table out of MPI's shared memory
    #[arg(long)]
    own_memory: bool,
    /// The file to count
    file: PathBuf,
}

fn main() -> ExitCode {
    // The host executor has threads of its own, which never call MPI.
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Funneled).expect("MPI starts once");
    let world = universe.world();
    // Every rank gets the same error, so one says it.
    let is_first = world.rank() == 0;
    match Options::try_parse().map(|options| run(&world, &options)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            is_first.then(|| eprintln!("error: {error:#}"));
            ExitCode::from(2)
        }
        Err(usage) => {
            is_first.then(|| usage.print());
            ExitCode::from(usage.exit_code() as u8)
        }
    }
}

fn run(world: &SimpleCommunicator, options: &Options) -> Result<()> {
    let team =
        Team::with_memory(world, if options.own_memory { Memory::Own } else { Memory::Mpi })?;
    let exec = team.agree(options.on.map_or_else(Executor::auto, Executor::new))?;
    let (file, len) = team.agree(open(&options.file))?;
    let input = Input { file, path: &options.file, len, chunk: options.chunk.get().into() };

    let chunks = Counter::new(&team, input.chunks())?;
    let table = Window::<u64, op::Add>::new(&team, 256, 0)?;
    team.agree(count(&exec, &input, &chunks, &table))?;
    if team.rank() != 0 {
        return Ok(());
    }

    let counts = table.read(..)?;
    eprintln!("counted {} bytes on {} × {exec}", counts.iter().sum::<u64>(), team.size());
    let mut out = io::stdout().lock();
    let mut occurring = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
    match occurring.try_for_each(|(value, count)| writeln!(out, "{value} {count}")) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn open(path: &Path) -> Result<(File, u64)> {
    let metadata = fs::metadata(path).with_context(|| unreadable(path))?;
    ensure!(
        metadata.is_file(),
        "{}: only a regular file can be split among ranks",
        unreadable(path)
    );
    Ok((File::open(path).with_context(|| unreadable(path))?, metadata.len()))
}

struct Input<'a> {
    file: File,
    path: &'a Path,
    len: u64,
    chunk: u64,
}

impl Input<'_> {
    fn chunks(&self) -> u64 {
        self.len / self.chunk + 1
    }

    fn read(&self, chunk: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
        bytes.clear();
        (&self.file).seek(SeekFrom::Start(chunk * self.chunk))?;
        (&self.file).take(self.chunk).read_to_end(bytes)
    }
}

/// Counts chunks until none is left, and then adds this rank's counts to the table.
fn count(
    exec: &Executor,
    input: &Input<'_>,
    chunks: &Counter,
    table: &Window<u64, op::Add>,
) -> Result<()> {
    let (mut counts, mut part) = (exec.zeros(256)?, Vec::new());
    while let Some(claimed) = chunks.claim(1)? {
        // The last chunk runs to the end, since a file in /proc is longer than its size says.
        let end = if claimed.end == input.chunks() { u64::MAX } else { claimed.end };
        for chunk in claimed.start..end {
            let len = input.read(chunk, &mut part).with_context(|| unreadable(input.path))?;
            exec.launch(exec.strided_grid(len), histogram(&exec.upload(&part)?, &mut counts))?;
            if (len as u64) < input.chunk {
                break;
            }
        }
        // Other ranks' claims may be waiting for this one to call MPI.
        table.team().progress()?;
    }
    Ok(table.scatter(op::Add, counts.download()?.into_iter().enumerate())?)
}
