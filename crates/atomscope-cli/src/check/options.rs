//! The options of `check`.

use std::path::PathBuf;

use atomscope_sim::Config;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Arguments, one --arg for each of the kernel's parameters:
  u32=5, f32=0.5       a scalar
  u32[64]              a zeroed buffer
  i16[]=1,-2,3         a buffer of these values
  f32[]=@file          a buffer of a file's raw little-endian values, or of a .npy file
  device               the device's index, a u32
  {f32[64];u64=64}     a struct of these fields, laid out as in C
  Types: u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f16 bf16 f32 f64

Examples:
  atomscope check sum.ptx --grid 4 --block 128 --arg 'f32[]=@data.bin' --arg 'f32[1]' --arg u32=512
  atomscope check flag.ptx --grid 2 --block 1 --arg 'u32[2]' --runs 1000 --json
  atomscope check lock.ptx --grid 2 --block 2 --arg 'u32[2]' --exhaustive")]
pub(crate) struct Args {
    /// PTX, or what holds some: a fatbin, a program, or the output of `cuobjdump -ptx`.
    #[arg(value_name = "FILE.ptx")]
    pub(super) file: PathBuf,
    /// Blocks in the grid.
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions)]
    pub(super) grid: [u32; 3],
    /// Threads in a block.
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions)]
    pub(super) block: [u32; 3],
    /// The kernel, if the module has several. A C++ name need not be mangled.
    #[arg(long, value_name = "NAME")]
    pub(super) entry: Option<String>,
    /// The next parameter of the kernel: see below.
    #[arg(long = "arg", value_name = "SPEC")]
    pub(super) arguments: Vec<String>,
    /// Dynamic shared memory for each block.
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    pub(super) shared: u32,
    /// Blocks in a cluster.
    #[arg(long, value_name = "X[,Y,Z]", value_parser = dimensions)]
    pub(super) cluster: Option<[u32; 3]>,
    /// Launch cooperatively, as a grid-wide barrier of cooperative groups needs.
    #[arg(long)]
    pub(super) cooperative: bool,
    /// Start the kernel on this many devices at once, on the same buffers.
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(super) devices: u32,
    /// Run this many times from the same start, each under another schedule.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) runs: u64,
    /// The first run's seed. Each later run takes the next.
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(super) seed: u64,
    /// Visit every execution that the memory model allows, in place of sampling.
    #[arg(long, conflicts_with_all = ["runs", "seed", "no_races"])]
    pub(super) exhaustive: bool,
    /// Run the one execution that a search named by these choices.
    #[arg(long, value_name = "CHOICES", conflicts_with_all = ["runs", "seed", "no_races"])]
    pub(super) replay: Option<String>,
    /// Make it a finding if two runs end in different states.
    #[arg(long)]
    pub(super) one_outcome: bool,
    /// Keep this many times the usual history of accesses.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) history: u32,
    /// The stack that a thread has for recursion.
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().stack_bytes)]
    pub(super) stack: u64,
    /// Turn off race checking and stale reads, for speed.
    #[arg(long)]
    pub(super) no_races: bool,
    /// How many blocks can run at once on a device.
    #[arg(long, value_name = "N", default_value_t = Config::default().resident_blocks)]
    pub(super) resident_blocks: u32,
    /// Give up on a run after this many instructions, with a warp's counted once
    /// [default: 20 million, and 2000 for each warp], or on a search after this many steps of
    /// single threads [default: 500 million].
    #[arg(long, value_name = "N")]
    pub(super) max_steps: Option<u64>,
    /// The most memory that buffers and variables may take.
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().memory_limit)]
    pub(super) max_memory: u64,
    /// The most memory that the checker's own records of a run may take.
    #[arg(long, value_name = "BYTES", default_value_t = Config::default().checker_memory_limit)]
    pub(super) max_checker_memory: u64,
    /// Print one JSON object.
    #[arg(long)]
    pub(super) json: bool,
}

impl Args {
    pub(super) fn searches(&self) -> bool {
        self.exhaustive || self.replay.is_some()
    }

    /// By default it ends an endless loop within seconds, and yet grows with the launch.
    pub(super) fn step_limit(&self) -> u64 {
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
