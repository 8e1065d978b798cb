//! Each operation on one address, on spread addresses and in shared memory.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, ensure};
use atomscope::emit::{Op, Operation, Type};
use atomscope_kernel::{Grid, Module};
use rayon::prelude::*;

use super::device::{Comparison, Gpu, OPERATION_ARCHS, ptx_file};
use crate::code::cell::Cell;
use crate::code::source::{self, Kernel, Maker, Shape, THREADS};
use crate::report::{Row, Target, quantile};
use crate::timing::rotate;

const SHAPES: [(Shape, &str); 3] = [
    (Shape::OneAddress, "one address"),
    (Shape::Spread, "spread"),
    (Shape::SpreadShared, "shared memory"),
];

/// What an operand grows by in each round. It is more than the operands differ by, so a maximum
/// keeps changing.
const STEP: u128 = 257;

/// A launch should be long enough to time to a fraction of a percent, but a contended loop can be
/// a thousand times slower than its rival.
const SECONDS: std::ops::Range<f64> = 0.002..0.05;

/// The calls that nearly every program makes, and the one where we claim the most.
fn is_headline(cell: &Cell) -> bool {
    match cell.operation {
        Operation::Op(Op::Add) | Operation::FetchOp(Op::Add) => {
            matches!(cell.ty, Type::U32 | Type::F32)
        }
        operation => operation == Operation::FetchOp(Op::Max) && cell.ty == Type::F32,
    }
}

/// Every call that a peer has too, less those that are the same code as another: either those of
/// the headline, or the rest.
fn kernels(headline: bool) -> Vec<Kernel> {
    let is_distinct = |cell: &Cell| match (cell.operation, cell.ty) {
        (Operation::Op(op), ty) => op == Op::Add && matches!(ty, Type::U32 | Type::F32),
        (Operation::FetchOp(Op::Inc | Op::Dec), _) | (_, Type::Usize | Type::Isize) => false,
        (Operation::FetchOp(Op::Min | Op::Max), _) => true,
        (Operation::FetchOp(_), ty) => !matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64),
        _ => cell.rust_type() == cell.word(),
    };
    let cells = Cell::all().filter(is_distinct).filter(|cell| is_headline(cell) == headline);
    let kernels = cells.flat_map(|cell| SHAPES.map(|(shape, _)| Kernel::new(cell, shape)));
    kernels.filter(|kernel| makers(*kernel, 90).len() > 1).collect()
}

/// Those who have this kernel, with us first.
fn makers(kernel: Kernel, arch: u32) -> Vec<Maker> {
    Maker::ALL.into_iter().filter(|&maker| kernel.is_made_by(maker, arch)).collect()
}

/// One kernel and its input.
struct Trial<'a> {
    gpu: &'a Gpu,
    modules: &'a [Rc<Module>],
    kernel: Kernel,
    blocks: usize,
    operands: Vec<u8>,
}

impl<'a> Trial<'a> {
    fn new(gpu: &'a Gpu, modules: &'a [Rc<Module>], kernel: Kernel) -> Self {
        // The time of a contended compare-and-swap loop grows as the square of its threads.
        let full = if kernel.shape == Shape::OneAddress {
            32
        } else {
            4 * gpu.exec.info().multiprocessors
        };
        let (blocks, size) = (gpu.size(full, 1), kernel.cell.ty.size());
        // Bytes of 0x3c make an ordinary positive number in every float format.
        let mut block = vec![0x3c; THREADS * size];
        let mut rng = fastrand::Rng::with_seed(1);
        block.iter_mut().step_by(size).for_each(|byte| *byte = rng.u8(..));
        Self { gpu, modules, kernel, blocks, operands: block.repeat(blocks) }
    }

    /// Returns the seconds that it took, and the cells and the results.
    fn run(&self, maker: Maker, rounds: u32) -> Result<(f64, [Vec<u8>; 2])> {
        let (exec, size) = (&self.gpu.exec, self.kernel.cell.ty.size());
        let (mut cells, mut io) =
            (exec.zeros::<u8>(self.operands.len())?, exec.upload(&self.operands)?);
        let entry = self.kernel.entry();
        let call = self.modules[maker as usize].call(&entry).output(&mut cells).output(&mut io);
        let call = call.bytes(&STEP.to_le_bytes()[..size]).value(rounds);
        // SAFETY: these are a timed kernel's parameters, with a cell and a word for each thread.
        let call = unsafe { call.shared_bytes(THREADS * size).finish() };
        let grid = Grid::new(self.blocks as u32, THREADS as u32);
        let seconds = self.gpu.time(|| Ok(exec.launch(grid, call)?))?;
        Ok((seconds, [cells.download()?, io.download()?]))
    }

    /// Loads each maker's kernel, and checks that they all do the same.
    fn check(&self, makers: &[Maker]) -> Result<()> {
        let (_, ours) = self.run(Maker::Ours, 3)?;
        for &peer in &makers[1..] {
            let (_, theirs) = self.run(peer, 3)?;
            // On one address, the results depend on who came first.
            let agree = self.kernel.shape == Shape::OneAddress || ours == theirs;
            ensure!(agree, "our results differ from those of {}", peer.name());
        }
        Ok(())
    }

    fn rounds(&self, makers: &[Maker]) -> Result<u32> {
        let mut rounds = 2;
        while rounds < self.gpu.size(1 << 16, 4) as u32 {
            let times = rotate(1, makers.len(), |i| Ok(self.run(makers[i], rounds)?.0))?.concat();
            let [fastest, slowest] = [0.0, 1.0].map(|part| quantile(times.clone(), part));
            if fastest > SECONDS.start || slowest > SECONDS.end {
                break;
            }
            rounds *= if slowest < SECONDS.start / 8.0 { 8 } else { 2 };
        }
        Ok(rounds)
    }

    fn row(&self, makers: &[Maker]) -> Result<Row> {
        self.check(makers)?;
        let Kernel { cell, shape } = self.kernel;
        let rounds = self.rounds(makers)?;
        let calls = (self.blocks * THREADS) as f64 * f64::from(rounds);
        let cost = |i: usize| Ok(self.run(makers[i], rounds)?.0 * 1e12 / calls);
        let costs = rotate(self.gpu.repeats, makers.len(), cost)?;

        let place = SHAPES.iter().find(|known| known.0 == shape).map_or("", |known| known.1);
        let name = format!("{} `{}`, {place}", cell.ty, cell.operation);
        let target = match (cell.operation, cell.ty, shape) {
            (Operation::FetchOp(Op::Max), Type::F32, Shape::OneAddress) => 10.0,
            _ => 0.98,
        };
        let peers = makers.iter().map(|maker| maker.name()).zip(&costs).skip(1);
        Row::against_fastest(&name, "ps/call", &costs[0], peers, Target::AtLeast(target))
    }
}

pub(super) fn comparisons(headline: bool) -> impl Iterator<Item = Comparison> {
    kernels(headline).into_iter().map(move |kernel| {
        Comparison::new(kernel.entry(), move |gpu| {
            // An older card may lack our side, or every peer's.
            let makers @ [Maker::Ours, _, ..] = &makers(kernel, gpu.arch(&OPERATION_ARCHS)?)[..]
            else {
                return Ok(None);
            };
            let load = |&maker| gpu.load(&module_name(maker, headline), &OPERATION_ARCHS);
            let modules = Maker::ALL.iter().map(load).collect::<Result<Vec<_>>>()?;
            Trial::new(gpu, &modules, kernel).row(makers).map(Some)
        })
    })
}

/// The headline has small modules of its own, which the driver compiles at once.
fn module_name(maker: Maker, headline: bool) -> String {
    format!("{}-{maker:?}", if headline { "headline" } else { "operations" })
}

pub(super) fn prepare(directory: &Path, headline: bool, archs: &[u32]) -> Result<()> {
    let kernels = kernels(headline);
    let jobs: Vec<_> =
        archs.iter().flat_map(|&arch| Maker::ALL.map(|maker| (maker, arch))).collect();
    jobs.into_par_iter().try_for_each(|(maker, arch)| {
        let name = module_name(maker, headline);
        let ptx = compile(&name.to_lowercase(), &kernels, maker, arch)?;
        Ok(fs::write(ptx_file(directory, &name, arch), ptx)?)
    })
}

/// No side's timed loop is unrolled. Its source sees to that in the compiler, and this in ptxas.
fn compile(name: &str, kernels: &[Kernel], maker: Maker, arch: u32) -> Result<String> {
    let head = ".address_size 64\n";
    let ptx = source::compile(name, kernels, maker, arch)?;
    Ok(ptx.replacen(head, &format!("{head}.pragma \"nounroll\";\n"), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[atomscope_testkit::needs(device, cuda_tools)]
    #[test]
    fn every_side_of_a_timed_loop_has_one_atomic_in_its_machine_code() {
        let mut kernels = kernels(true);
        kernels.retain(|k| k.cell.ty == Type::U32 && k.shape != Shape::OneAddress);
        assert!(kernels.len() >= 4);
        for maker in [Maker::Ours, Maker::BuiltIn] {
            let ptx = compile("unrolling", &kernels, maker, 90).unwrap();
            let sass = atomscope_testkit::cuda::sass(&ptx, 90);
            let atomics = sass.matches(" ATOM").count() + sass.matches(" REDG").count();
            assert_eq!(atomics, kernels.len(), "{maker:?}:\n{sass}");
        }
    }
}
