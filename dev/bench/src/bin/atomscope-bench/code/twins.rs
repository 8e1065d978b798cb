//! Whole kernels beside their twins in CUDA: instructions, memory instructions, spills, occupancy.

use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use atomscope_bench::{PTX, twins};
use atomscope_build::internal::capture;
use atomscope_kernel::{Executor, Grid};
use atomscope_testkit::cuda;

use super::listing::{Cost, Kernel};
use super::source;
use crate::report::{Row, Target};

pub(crate) const CUDA: &str = include_str!("twins.cu");

const ARCHS: [u32; 2] = [80, 90];

pub(super) const NEARLY: Target = Target::AtMost(1.15);

/// Each twin's entry, and what it does.
pub(super) const TWINS: [(&str, &str); 13] = [
    ("copy", "Copy"),
    ("add_quads", "Load of `[f32; 4]`"),
    ("warp_sum", "Warp sum"),
    ("warp_scan", "Warp scan"),
    ("block_sum", "Block sum"),
    ("block_vote", "Voting barrier"),
    ("widen", "f16 to f32"),
    ("narrow", "f32 to f16"),
    ("scaled_scatter", "Scaled f16 scatter"),
    ("stride_histogram", "Stride histogram"),
    ("shared_histogram", "Shared histogram"),
    ("stride_scatter", "Stride scatter"),
    ("sum", "Reduction"),
];

/// A ready-made kernel, what it does, and the twin that does that an item at a time.
const READY_MADE: [(&str, &str, &str); 2] = [
    ("scatter_f32_Add", "`launch::scatter`", "stride_scatter"),
    ("histogram_u32_u32", "`launch::histogram`, many bins", "stride_histogram"),
];

/// Some entries of a module, as ptxas makes them for one architecture.
pub(super) struct Assembled {
    sass: String,
    resources: String,
}

impl Assembled {
    pub(super) fn new(ptx: &str, entries: &[&str], arch: u32) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        fs::write(directory.path().join("module.ptx"), ptx)?;
        let run = |tool: &str, arguments: &[&str]| {
            capture(cuda::tool(tool).current_dir(&directory).args(arguments))
                .map_err(|error| anyhow!(error.0))
        };
        let (arch, entries) = (format!("-arch=sm_{arch}"), entries.join(","));
        run("ptxas", &[&arch, "--entry", &entries, "module.ptx", "-o", "module.cubin"])?;
        Ok(Self {
            sass: run("nvdisasm", &["--print-code", "module.cubin"])?,
            resources: run("cuobjdump", &["--dump-resource-usage", "module.cubin"])?,
        })
    }

    pub(super) fn kernel(&self, entry: &str) -> Result<Kernel<'_>> {
        Kernel::find(&self.sass, entry).with_context(|| format!("nvdisasm lists no `{entry}`"))
    }

    /// How many warps a multiprocessor holds. None of these has shared memory enough to matter.
    fn warps(&self, entry: &str) -> Result<usize> {
        let usage = self.resources.split_once(&format!("Function {entry}:"));
        let registers = usage.and_then(|(_, rest)| rest.split_once("REG:")?.1.split_once(' '));
        Ok(resident_warps(registers.context("cuobjdump lists no registers")?.0.parse()?))
    }
}

/// On sm_80 and sm_90, each of four schedulers has 16,384 registers for up to 16 warps, and gives
/// a thread eight at a time.
fn resident_warps(registers: usize) -> usize {
    let warps = 4 * (16_384 / (32 * registers.next_multiple_of(8))).min(16);
    warps - warps % (twins::THREADS / 32)
}

/// One twin on one architecture: ours, then CUDA's.
#[derive(Debug)]
struct Pair {
    name: String,
    costs: [Cost; 2],
    warps: [usize; 2],
}

type Condition = fn(&Pair) -> bool;

impl Pair {
    /// The whole kernel, and whichever of the parts it has.
    fn rows(&self) -> Vec<Row> {
        let [ours, theirs] = self.costs;
        let row = |part: &str, ours: usize, theirs: usize| {
            let name = format!("{}{part}", self.name);
            Row::new(name, "instr.", &[ours as f64], ("CUDA", &[theirs as f64]), NEARLY)
        };
        let mut rows = vec![row("", ours.instructions, theirs.instructions)];
        if self.costs.iter().any(|cost| cost.converged < cost.instructions) {
            rows.push(row(", converged", ours.converged, theirs.converged));
        }
        if ours.hot > 0 {
            rows.push(row(", loop", ours.hot, theirs.hot));
        }
        rows
    }
}

/// Every row for sm_`arch`. `theirs` is the PTX of the twins.
fn rows_for(arch: u32, theirs: &str) -> Result<Vec<Row>> {
    let entries = TWINS.map(|(entry, _)| entry);
    let ours = Assembled::new(PTX.ptx(arch)?, &entries, arch)?;
    let theirs = Assembled::new(theirs, &entries, arch)?;
    let pair = |&(entry, name): &(&str, &str)| {
        let costs = [ours.kernel(entry)?.cost(), theirs.kernel(entry)?.cost()];
        let is_fair = costs[0].bytes_per_turn >= costs[1].bytes_per_turn;
        ensure!(is_fair, "a turn of `{entry}` does less than its twin's: unroll the two alike");
        let warps = [ours.warps(entry)?, theirs.warps(entry)?];
        Ok(Pair { name: format!("sm_{arch}: {name}"), costs, warps })
    };
    let pairs = TWINS.iter().map(pair).collect::<Result<Vec<_>>>()?;
    let mut rows: Vec<_> = pairs.iter().flat_map(Pair::rows).collect();

    let entries = READY_MADE.map(|(entry, ..)| entry);
    let ready_made = Assembled::new(atomscope_patterns::PTX.ptx(arch)?, &entries, arch)?;
    for (entry, name, twin) in READY_MADE {
        let turn = ready_made.kernel(entry)?.shortest_turn(4);
        let turn =
            turn.with_context(|| format!("`{entry}` has no loop of four items to a load"))?;
        let (name, theirs) = (format!("sm_{arch}: {name}, loop"), theirs.kernel(twin)?.cost().hot);
        let peer = ("CUDA", &[theirs as f64][..]);
        rows.push(Row::new(name, "per item", &[turn as f64 / 4.0], peer, NEARLY));
    }

    let conditions: [(&str, Condition); 3] = [
        ("no more memory instructions", |pair| pair.costs[0].memory <= pair.costs[1].memory),
        ("no spills", |pair| pair.costs[0].spills == 0),
        ("no lower occupancy", |pair| pair.warps[0] >= pair.warps[1]),
    ];
    rows.extend(conditions.map(|(condition, holds)| {
        let (all, some) = (pairs.len(), pairs.iter().filter(|pair| holds(pair)).count());
        let (name, peer) = (format!("sm_{arch}: twins"), format!("those with {condition}"));
        Row::new(name, "kernels", &[all as f64], (&peer, &[some as f64]), Target::AtMost(1.0))
    }));
    Ok(rows)
}

/// The atomics that a warp issues for one float maximum that every thread raises, on the simulator.
/// From CUDA's idiom, ptxas makes one for each sign that the warp has.
fn peak_row() -> Result<Row> {
    let (exec, warps) = (Executor::sim()?, 64u16);
    let values = exec.upload(&Vec::from_iter((1..=32 * warps).map(f32::from)))?;
    let mut highest = exec.zeros(1)?;
    exec.launch(Grid::for_items(values.len()), twins::peak(&values, &mut highest))?;
    ensure!(highest.download()? == [f32::from(32 * warps)], "a maximum was wrong");
    let atomics = exec.counters().context("the simulator counts nothing")?.atomics;
    let each = atomics as f64 / f64::from(warps);
    let name = "f32 maximum by `warp_combine`, contended";
    Ok(Row::new(name, "per warp", &[each], ("CUDA's idiom", &[1.0]), Target::AtMost(1.0)))
}

pub(super) fn rows() -> Result<Vec<Row>> {
    // CUB tunes none of this for sm_90, so one compilation serves both.
    let theirs = source::nvcc(CUDA, ARCHS[0]);
    let rows = ARCHS.into_iter().map(|arch| rows_for(arch, &theirs));
    Ok([rows.collect::<Result<Vec<_>>>()?.concat(), vec![peak_row()?]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Section, Verdict};

    /// Our barrier lets a warp's lanes arrive apart, and ptxas adds a copy of it for when they do.
    /// These miss by that copy alone: each also has a row for a converged warp, which is held.
    const MISSED: [&str; 3] =
        ["sm_80: Voting barrier", "sm_80: Shared histogram", "sm_90: Block sum"];

    #[test]
    fn registers_limit_occupancy_in_whole_blocks() {
        assert_eq!([8, 32, 33, 48, 64, 128].map(resident_warps), [64, 64, 48, 40, 32, 16]);
    }

    #[atomscope_testkit::needs(device, cuda_tools)]
    #[test]
    fn whole_kernels_are_nearly_as_short_as_their_twins() {
        let section = Section { title: "Twins", setting: "SASS".into(), rows: rows().unwrap() };
        println!("{section}");
        assert!(section.rows.len() > 2 * TWINS.len());
        let is_missed = |row: &&Row| row.verdict() != Verdict::Met && !MISSED.contains(&&*row.name);
        let missed = Vec::from_iter(section.rows.iter().filter(is_missed).map(|row| &row.name));
        assert!(missed.is_empty(), "{missed:#?}");
    }
}
