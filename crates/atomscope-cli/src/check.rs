//! `atomscope check`: runs one kernel of a PTX file on the simulator, under many schedules.

mod argument;
mod element;
mod kernel;
mod summary;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use atomscope_sim::{Config, Entry, Error, Launch, Machine, Module, Work};

use self::argument::Arguments;
use self::summary::Summary;
use crate::{Status, output};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Arguments, one --arg for each of the kernel's parameters:
  u32=5, f32=0.5       a scalar
  u32[64]              a zeroed buffer
  i16[]=1,-2,3         a buffer of these values
  f32[]=@file          a buffer of a file's raw little-endian values
  device               the device's index, a u32
  {f32[64];u64=64}     a struct of these fields, laid out as in C
  Types: u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f16 bf16 f32 f64

Examples:
  atomscope check sum.ptx --grid 4 --block 128 --arg 'f32[]=@data.bin' --arg 'f32[1]' --arg u32=512
  atomscope check flag.ptx --grid 2 --block 1 --arg 'u32[2]' --runs 1000 --json")]
pub(crate) struct Args {
    /// PTX, or what holds some: a fatbin, a program, or the output of `cuobjdump -ptx`.
    #[arg(value_name = "FILE.ptx")]
    file: PathBuf,
    /// Blocks in the grid.
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions)]
    grid: [u32; 3],
    /// Threads in a block.
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions)]
    block: [u32; 3],
    /// The kernel, if the module has several. A C++ name need not be mangled.
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The next parameter of the kernel: see below.
    #[arg(long = "arg", value_name = "SPEC")]
    arguments: Vec<String>,
    /// Dynamic shared memory for each block.
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// Blocks in a cluster.
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions)]
    cluster: Option<[u32; 3]>,
    /// Launch cooperatively, as a grid-wide barrier of cooperative groups needs.
    #[arg(long)]
    cooperative: bool,
    /// Start the kernel on this many devices at once, on the same buffers.
    #[arg(long, value_name = "N", default_value_t = 1)]
    devices: u32,
    /// Run this many times from the same start, each under another schedule.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// The first run's seed. Each later run takes the next.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Turn off race checking and stale reads, for speed.
    #[arg(long)]
    no_races: bool,
    /// How many blocks can run at once on a device.
    #[arg(long, value_name = "N", default_value_t = Config::default().resident_blocks)]
    resident_blocks: u32,
    /// Give up on a run after this many instructions, with a warp's counted once
    /// [default: 20 million, and 2000 for each warp].
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// The most memory that buffers and variables may take.
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().memory_limit)]
    max_memory: u64,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

impl Args {
    /// By default it ends an endless loop within seconds, and yet grows with the launch.
    fn step_limit(&self) -> u64 {
        let threads = self
            .grid
            .iter()
            .chain(&self.block)
            .fold(1, |all: u64, &n| all.saturating_mul(n.into()));
        self.max_steps
            .unwrap_or(threads.div_ceil(32).saturating_mul(2000).saturating_add(20_000_000))
    }
}

fn dimensions(text: &str) -> Result<[u32; 3], String> {
    let parts: Option<Vec<u32>> =
        text.split(',').map(|part| part.trim().parse().ok().filter(|&n| n > 0)).collect();
    match parts {
        Some(parts) if parts.len() <= 3 => {
            Ok([0, 1, 2].map(|axis| parts.get(axis).copied().unwrap_or(1)))
        }
        _ => Err("give one to three positive whole numbers, such as 128 or 16,16".into()),
    }
}

pub(crate) fn run(args: &Args) -> Result<Status> {
    let (module, entry) = kernel::find(&args.file, args.entry.as_deref())?;
    let arguments = Arguments::parse(&args.arguments, &entry, args.max_memory)?;

    let mut summary = Summary::new(&entry, &arguments, args);
    let progress = output::progress(args.runs);
    let result = (0..args.runs).try_for_each(|run| {
        progress.inc(1);
        run_once(args, &module, &entry, &arguments, args.seed.wrapping_add(run), &mut summary)
    });
    progress.finish_and_clear();
    if let Err(error) = result {
        // What was found may well be why a limit was passed.
        summary.findings().iter().for_each(|finding| errln!("{finding}\n"));
        return Err(error);
    }
    if args.json {
        summary.print_json()
    } else {
        summary.print_text()
    }
    Ok(if summary.findings().is_empty() { Status::Clean } else { Status::Findings })
}

/// Reads a file, but no more than one byte past `limit`, since it may be endless.
fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

fn run_once(
    args: &Args,
    module: &Module,
    entry: &Entry,
    arguments: &Arguments,
    seed: u64,
    summary: &mut Summary<'_>,
) -> Result<()> {
    let mut config = Config::default();
    config.devices = args.devices;
    config.seed = seed;
    config.races = !args.no_races;
    config.resident_blocks = args.resident_blocks;
    config.step_limit = args.step_limit();
    config.memory_limit = args.max_memory;
    let mut machine = Machine::new(config)?;

    let mut launch = Launch::new(args.grid, args.block);
    launch.shared_bytes = args.shared;
    launch.cluster = args.cluster;
    launch.cooperative = args.cooperative;
    let addresses = arguments.upload(&mut machine)?;
    for device in 0..args.devices {
        let (loaded, stream) = (machine.load(device, module)?, machine.create_stream(device)?);
        machine.launch(
            stream,
            loaded,
            entry.name(),
            &launch,
            &arguments.parameters(&addresses, device),
        )?;
    }

    let result = machine.synchronize(Work::All);
    summary.add_reports(&mut machine);
    match result {
        Ok(()) => summary.add_outcome(arguments.download(&machine, &addresses)?, seed),
        Err(Error::Fault(_)) => Ok(()),
        Err(error) if machine.counters().steps > args.step_limit() => {
            Err(anyhow!("{error} with --max-steps (seed {seed})"))
        }
        Err(error) => Err(error.into()),
    }
}
