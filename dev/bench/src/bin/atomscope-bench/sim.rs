//! The simulator's speed and memory.

use std::hint::black_box;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, anyhow};
use atomscope_bench::{count_directly, count_in_blocks};
use atomscope_build::internal::Python;
use atomscope_kernel::{Checking, Grid, Simulator};

use crate::Size;
use crate::report::{Row, Section, Target};
use crate::timing::{Keys, in_turn, numbers_from, peak_mebibytes, per_item, processor, run_again};

const UNIT: &str = "ns/item";
const BLOCK: usize = 256;
const ITEMS_PER_THREAD: usize = 16;

/// Numba starts an OS thread for each of a kernel's, so it gets a smaller launch, and we the same.
const NUMBA_ITEMS: usize = 1 << 16;

/// That launch takes us a millisecond, and twice as long on a core that has just woken from waiting
/// for Numba. So our time is the mean of this many, the first included.
const SMALL_LAUNCHES: u32 = 100;

#[derive(Clone, Copy, Debug)]
enum Histogram {
    Direct,
    InBlocks,
}

impl Histogram {
    fn label(self) -> &'static str {
        match self {
            Self::Direct => "Global bins",
            Self::InBlocks => "Shared bins",
        }
    }

    /// The cost of one launch of `threads` on a new simulator.
    fn simulate(self, input: &Keys, threads: usize, checking: Checking) -> Result<f64> {
        let sim = Simulator::new().checking(checking).executor()?;
        let (keys, mut counts) = (sim.upload(&input.keys)?, sim.zeros(input.counts.len())?);
        // As with Numba, loading the code is not timed.
        sim.launch(Grid::new(1, 1), count_directly(&sim.zeros::<u32>(0)?, &mut counts))?;
        let call = match self {
            Self::Direct => count_directly(&keys, &mut counts),
            Self::InBlocks => count_in_blocks(&keys, &mut counts),
        };
        let grid = Grid::new(threads.div_ceil(BLOCK) as u32, BLOCK as u32);
        let (cost, ended) =
            per_item(input.keys.len(), || sim.launch(grid, call).and_then(|()| sim.synchronize()));
        ended?;
        input.check(&counts.download()?).map(|()| cost)
    }

    fn on_numba(self, input: &Keys, threads: usize, packages: &Path) -> Result<f64> {
        let mut keys = tempfile::tempfile()?;
        keys.write_all(bytemuck::cast_slice(&input.keys)).and_then(|()| keys.rewind())?;
        let mut python = Python::find().map_err(|error| anyhow!(error.0))?.command(packages);
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/numba_histogram.py")).stdin(keys);
        python.arg(match self {
            Self::Direct => "count_directly",
            Self::InBlocks => "count_in_blocks",
        });
        python.args([threads.div_ceil(BLOCK), BLOCK].map(|number| number.to_string()));
        let [seconds] = numbers_from(&mut python)?;
        Ok(seconds * 1e9 / input.keys.len() as f64)
    }
}

fn sequential(input: &Keys) -> Result<f64> {
    let counts: Vec<_> = input.counts.iter().map(|_| AtomicU32::new(0)).collect();
    let count = |&key: &u32| _ = counts[key as usize].fetch_add(1, Ordering::Relaxed);
    let (cost, ()) = per_item(input.keys.len(), || black_box(&input.keys).iter().for_each(count));
    input.check(&counts.into_iter().map(AtomicU32::into_inner).collect::<Vec<_>>()).map(|()| cost)
}

fn speed(kernel: Histogram, Size { items, repeats }: Size) -> Result<[Row; 2]> {
    let (input, threads) = (Keys::uniform(items, 256), items / ITEMS_PER_THREAD);
    let [plain, unchecked, checked] = in_turn(
        repeats,
        [
            &mut || sequential(&input),
            &mut || kernel.simulate(&input, threads, Checking::NoRaces),
            &mut || kernel.simulate(&input, threads, Checking::Strict),
        ],
    )?;
    let name = |what| format!("{}, {what}", kernel.label());
    let plain = ("a loop of std's atomics", &plain[..]);
    Ok([
        Row::new(name("checks off"), UNIT, &unchecked, plain, Target::AtMost(30.0)),
        Row::new(name("checked"), UNIT, &checked, ("checks off", &unchecked), Target::AtMost(5.0)),
    ])
}

fn against_numba(kernel: Histogram, size: Size, packages: &Path) -> Result<Row> {
    let input = Keys::uniform(NUMBA_ITEMS.min(size.items), 256);
    let threads = input.keys.len() / ITEMS_PER_THREAD;
    let mut simulate = || {
        let each = (0..SMALL_LAUNCHES).map(|_| kernel.simulate(&input, threads, Checking::NoRaces));
        Ok(each.sum::<Result<f64>>()? / f64::from(SMALL_LAUNCHES))
    };
    let mut numba = || kernel.on_numba(&input, threads, packages);
    let [ours, theirs] = in_turn(size.repeats, [&mut simulate, &mut numba])?;
    let name = format!("{}, {} items", kernel.label(), input.keys.len());
    Ok(Row::new(name, UNIT, &ours, ("Numba's simulator", &theirs), Target::AtLeast(1000.0)))
}

/// One checked launch, which has a process to itself so that its peak memory is its own.
#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct Launch {
    threads: usize,
    items: usize,
}

impl Launch {
    /// Prints its seconds, and the process's peak resident memory in MiB.
    pub(crate) fn run_here(self) -> Result<()> {
        let input = Keys::uniform(self.items, 256);
        let cost = Histogram::InBlocks.simulate(&input, self.threads, Checking::Strict)?;
        println!("{} {}", cost * self.items as f64 / 1e9, peak_mebibytes()?);
        Ok(())
    }

    fn run_apart(self) -> Result<[f64; 2]> {
        run_again("launch", &[self.threads, self.items])
    }
}

fn scale(Size { items, repeats }: Size) -> Result<[Row; 4]> {
    let threads = items / ITEMS_PER_THREAD;
    let whole = Launch { threads, items };
    let tenth = Launch { threads: threads / 10, items: items / 10 };
    let fewer_threads = Launch { threads: threads / 10, items };
    let mut runs = Vec::new();
    for _ in 0..repeats {
        runs.push([whole.run_apart()?, tenth.run_apart()?, fewer_threads.run_apart()?]);
    }
    let of = |launch: usize, figure: usize| runs.iter().map(|run| run[launch][figure]).collect();
    let [seconds, memory]: [[Vec<_>; 3]; 2] = [0, 1].map(|figure| [0, 1, 2].map(|l| of(l, figure)));
    let (limit, name) = (vec![2048.0; repeats], format!("Memory, {threads} threads checked"));
    let about_ten = Target::AtMost(12.0);
    Ok([
        Row::new(&name, "MiB", &memory[0], ("2 GiB", &limit), Target::AtMost(1.0)),
        Row::new(
            "Memory",
            "MiB",
            &memory[0],
            ("a tenth of the threads", &memory[2]),
            Target::AtMost(1.2),
        ),
        Row::new("Memory", "MiB", &memory[0], ("a tenth of the work", &memory[1]), about_ten),
        Row::new("Time", "s/launch", &seconds[0], ("a tenth of the work", &seconds[1]), about_ten),
    ])
}

/// `numba` is the directory where that package is installed, and `command` an optimised `atomscope`.
pub(crate) fn section(size: Size, numba: Option<&Path>, command: Option<&Path>) -> Result<Section> {
    // Each repeat takes seconds, and they vary little.
    let size = Size { repeats: size.repeats.min(3), ..size };
    let mut setting = format!(
        "{}, one thread. A histogram of {} uniform items in 256 bins, with {ITEMS_PER_THREAD} \
         items for each simulated thread; median of {} repeats.",
        processor(),
        size.items,
        size.repeats
    );
    let mut rows = Vec::new();
    for kernel in [Histogram::Direct, Histogram::InBlocks] {
        rows.extend(speed(kernel, size)?);
        rows.extend(numba.map(|packages| against_numba(kernel, size, packages)).transpose()?);
    }
    rows.extend(crate::sim_waits::rows(size)?);
    rows.extend(crate::sim_queues::rows(size)?);
    match command {
        Some(command) => rows.extend(crate::sim_command::rows(command, size.repeats)?),
        None => setting += " `check` was NOT MEASURED: `cargo xtask bench` builds it, on Linux.",
    }
    if numba.is_none() {
        setting += " Numba was NOT MEASURED: `cargo xtask bench` installs it.";
    }
    if cfg!(target_os = "linux") {
        rows.extend(scale(size)?);
    } else {
        setting += " Memory and scale were NOT MEASURED: that needs Linux.";
    }
    Ok(Section { title: "Simulator", setting, rows })
}
