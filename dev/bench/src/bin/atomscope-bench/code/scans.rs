//! The ready-made scan and select beside CUB's, by their instructions for each item.

use anyhow::{Context, Result, ensure};
use atomscope_kernel::{Buffer, Executor, Grid, Module};
use atomscope_patterns::{launch, op::Add};

use super::twins::Assembled;
use super::{ARCH, SEEDS, source, unchecked};
use crate::report::{Row, Target};

pub(crate) const CUDA: &str = include_str!("scans.cu");

/// A scan or a select of `u32`s, which either side can run, and whose result can be checked.
pub(crate) struct Job<'a> {
    exec: &'a Executor,
    cub: &'a Module,
    /// For a select.
    flags: Option<Buffer<u8>>,
    input: Buffer<u32>,
    output: Buffer<u32>,
    expected: Vec<u32>,
    /// CUB's threads for each block and items for each thread, its tiles' states, and its count.
    shape: [u32; 2],
    states: Buffer<u64>,
    count: Buffer<u32>,
}

impl<'a> Job<'a> {
    /// A select keeps a random half.
    pub(crate) fn new(
        exec: &'a Executor,
        cub: &'a Module,
        is_select: bool,
        len: usize,
    ) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(1);
        let values = Vec::from_iter((0..len).map(|_| rng.u32(..)));
        let flags = is_select.then(|| Vec::from_iter(values.iter().map(|&value| value as u8 & 1)));
        let add = |sum: &mut u32, &value: &u32| {
            *sum = sum.wrapping_add(value);
            Some(*sum)
        };
        let expected = match is_select {
            true => values.iter().copied().filter(|value| value & 1 == 1).collect(),
            false => values.iter().scan(0, add).collect(),
        };
        let mut shapes = exec.zeros::<[u32; 2]>(2)?;
        // SAFETY: the kernel writes four words.
        exec.launch(Grid::new(1, 1), unsafe {
            cub.call("cub_shapes").output(&mut shapes).finish()
        })?;
        let shape = shapes.download()?[usize::from(is_select)];
        let states = exec.zeros(32 + len.div_ceil((shape[0] * shape[1]) as usize))?;
        let flags = flags.map(|flags| exec.upload(&flags)).transpose()?;
        let (input, output, count) = (exec.upload(&values)?, exec.zeros(len)?, exec.zeros(1)?);
        Ok(Self { exec, cub, flags, input, output, expected, shape, states, count })
    }

    pub(crate) fn name(&self) -> &'static str {
        if self.flags.is_some() { "Select of `u32` by flags" } else { "Scan of `u32`" }
    }

    /// Each side readies its tiles' states, and a select also brings its count to the host.
    pub(crate) fn run(&mut self, is_ours: bool) -> Result<()> {
        let Self { flags, input, output, .. } = self;
        let written = match (is_ours, flags) {
            (true, Some(flags)) => launch::select(input, flags, output)?,
            (true, None) => launch::inclusive_scan(Add, input, output).map(|()| input.len())?,
            (false, _) => self.run_cub()?,
        };
        ensure!(written == self.expected.len(), "{} gave a wrong count", self.name());
        Ok(())
    }

    fn run_cub(&mut self) -> Result<usize> {
        let Self { exec, cub, flags, input, output, shape, states, count, .. } = self;
        let (len, tiles) = (input.len() as u32, states.len() as u32 - 32);
        // SAFETY: these are the kernel's parameters, with a state for each tile and 32 more.
        let reset = unsafe { cub.call("cub_reset").output(states).value(tiles).finish() };
        exec.launch(Grid::new(tiles.div_ceil(128), 128), reset)?;
        let call = match flags {
            Some(flags) => {
                cub.call("cub_select").input(input).input(flags).output(output).output(count)
            }
            None => cub.call("cub_scan").input(input).output(output),
        };
        // SAFETY: as above, and the output is as long as the input.
        exec.launch(Grid::new(tiles, shape[0]), unsafe {
            call.output(states).value(len).finish()
        })?;
        Ok(if flags.is_some() { count.download()?[0] } else { len } as usize)
    }

    /// Fails unless the output is right, and then clears it.
    pub(crate) fn check(&mut self) -> Result<()> {
        let written = self.output.view(..self.expected.len())?.download()?;
        ensure!(written == self.expected, "{} gave a wrong result", self.name());
        Ok(self.output.fill(0)?)
    }
}

/// The instructions of an entry's SASS, less the padding after its end.
fn sass_instructions(ptx: &str, entry: &str) -> Result<f64> {
    Ok(Assembled::new(ptx, &[entry], ARCH)?.kernel(entry)?.cost().instructions as f64)
}

pub(super) fn rows() -> Result<Vec<Row>> {
    /// Those of `u32` that each of our threads takes from a tile.
    const OUR_ITEMS: f64 = 16.0;
    let (exec, ptx, len) = (unchecked()?, source::nvcc(CUDA, ARCH), 1 << 16);
    let (cub, mut rows) = (Module::from_ptx(ptx.clone()), Vec::new());
    let kinds = [
        (false, "scan_sums_u32", "cub_scan", Target::AtMost(1.25)),
        (true, "select_u32", "cub_select", Target::None),
    ];
    for (is_select, our_entry, their_entry, target) in kinds {
        let mut job = Job::new(&exec, &cub, is_select, len)?;
        let ours = sass_instructions(atomscope_patterns::PTX.ptx(ARCH)?, our_entry)? / OUR_ITEMS;
        let theirs = sass_instructions(&ptx, their_entry)? / f64::from(job.shape[1]);
        let name = format!("{}, whole kernel", job.name());
        rows.push(Row::new(name, "per item", &[ours], ("CUB", &[theirs]), target));

        let mut executed = |is_ours, seed| -> Result<f64> {
            exec.set_seed(seed);
            let steps = || exec.counters().context("the simulator counts nothing").map(|c| c.steps);
            let before = steps()?;
            job.run(is_ours).and_then(|()| job.check())?;
            Ok(32.0 * (steps()? - before) as f64 / len as f64)
        };
        let mut side = |is_ours| Result::<Vec<_>>::from_iter(SEEDS.map(|s| executed(is_ours, s)));
        let (ours, theirs) = (side(true)?, side(false)?);
        let name = format!("{}, PTX executed", job.name());
        rows.push(Row::new(name, "per item", &ours, ("CUB", &theirs), target));
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use crate::report::Verdict;

    #[atomscope_testkit::needs(device, cuda_tools)]
    #[test]
    fn both_sides_are_right_and_the_scan_is_nearly_as_short_as_cub_s() {
        let rows = super::rows().unwrap();
        rows.iter().for_each(|row| println!("{row}"));
        rows[..2].iter().for_each(|row| assert_eq!(row.verdict(), Verdict::Met, "{row}"));
    }
}
