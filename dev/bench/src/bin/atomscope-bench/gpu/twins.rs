//! Each whole kernel beside its twin in CUDA, and the ready-made scatters beside the plain ones.

use anyhow::{Result, ensure};
use atomscope_bench::twins::*;
use atomscope_kernel::{Buffer, Call, Grid};
use bytemuck::Pod;
use half::f16;

use super::device::{Comparison, Gpu, PEER_ARCHS};
use crate::report::{Row, Target};
use crate::timing::in_turn;

pub(super) fn comparisons() -> [Comparison; 4] {
    [
        Comparison::new("twins that loop", looping),
        Comparison::new("twins of collectives", collectives),
        Comparison::new("twins of one item", one_item),
        Comparison::new("ready-made scatters", ready_made),
    ]
}

/// Random keys below `bound`, which fill whole blocks. Every value is made from a key, and is small
/// enough that a float sum of them is exact in any order.
fn keys(gpu: &Gpu, bound: u32) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..gpu.size(1 << 24, 3 * THREADS)).map(|_| rng.u32(..bound)).collect()
}

fn map<T: Copy, U>(items: &[T], make: impl Fn(T) -> U) -> Vec<U> {
    items.iter().copied().map(make).collect()
}

/// The sum of `value(key)` in each of `bins`.
fn by_key(keys: &[u32], bins: usize, value: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut sums = vec![0; bins];
    keys.iter().for_each(|&key| sums[key as usize] += value(key));
    sums
}

/// Launches of `items` items each, on one device.
struct Launches<'a> {
    gpu: &'a Gpu,
    grid: Grid,
    items: usize,
}

impl Launches<'_> {
    /// Times `queue` for our side and for CUDA's. It fills zeroes, and both must give `expected`.
    fn sides<Out: Pod + PartialEq>(
        &self,
        name: &str,
        expected: &[Out],
        queue: impl Fn(bool, &mut Buffer<Out>) -> Result<()>,
    ) -> Result<Row> {
        let time = |is_ours| {
            let mut out = self.gpu.exec.zeros(expected.len())?;
            let seconds = self.gpu.time(|| queue(is_ours, &mut out))?;
            let side = if is_ours { "our" } else { "CUDA's" };
            ensure!(out.download()? == expected, "{side} side of {name} gave a wrong result");
            Ok(seconds * 1e12 / self.items as f64)
        };
        let [ours, theirs] = in_turn(self.gpu.repeats, [&mut || time(true), &mut || time(false)])?;
        Ok(Row::new(name, "ps/item", &ours, ("its twin in CUDA", &theirs), Target::AtLeast(0.98)))
    }

    fn launch(&self, is_ours: bool, call: Call<'_>) -> Result<()> {
        let theirs = self.gpu.load("twins", &PEER_ARCHS)?;
        // SAFETY: a twin has the same parameters, and makes the same checks.
        let call = if is_ours { call } else { unsafe { call.with_module(&theirs) } };
        Ok(self.gpu.exec.launch(self.grid, call)?)
    }

    fn twins<In, Out: Pod + PartialEq>(
        &self,
        name: &str,
        (input, expected): (&In, &[Out]),
        call: impl for<'a> Fn(&'a In, &'a mut Buffer<Out>) -> Call<'a>,
    ) -> Result<Row> {
        self.sides(name, expected, |is_ours, out| self.launch(is_ours, call(input, out)))
    }
}

fn one_item(gpu: &Gpu) -> Result<[Row; 4]> {
    let (exec, keys) = (&gpu.exec, keys(gpu, 1000));
    let each = Launches { gpu, grid: Grid::for_items(keys.len()), items: keys.len() };
    let floats = map(&keys, |key| key as f32);
    let (quads, sums) = (map(&floats, |x| [x, 1.0, -x, x]), map(&floats, |x| x + 1.0));
    let halves = map(&floats, f16::from_f32);
    Ok([
        each.twins("Copy", (&exec.upload(&keys)?, &keys), |i, o| copy(i, o))?,
        each.twins("Load of `[f32; 4]`", (&exec.upload(&quads)?, &sums), |i, o| add_quads(i, o))?,
        each.twins("f16 to f32", (&exec.upload(&halves)?, &floats), |i, o| widen(i, o))?,
        each.twins("f32 to f16", (&exec.upload(&floats)?, &halves), |i, o| narrow(i, o))?,
    ])
}

fn collectives(gpu: &Gpu) -> Result<[Row; 5]> {
    let keys = keys(gpu, 1000);
    let each = Launches { gpu, grid: Grid::for_items(keys.len()), items: keys.len() };
    let words = gpu.exec.upload(&keys)?;
    let floats = gpu.exec.upload(&map(&keys, |key| key as f32 - 100.0))?;
    let (warps, blocks) = (keys.chunks(32), keys.chunks(THREADS));
    let up_to = |warp: &[u32], lane: usize| warp[..=lane].iter().sum::<u32>();
    let sums = Vec::from_iter(warps.clone().flat_map(|warp| [up_to(warp, 31); 32]));
    let scans = Vec::from_iter(warps.flat_map(|warp| (0..32).map(move |lane| up_to(warp, lane))));
    let total = |block: &[u32]| block.iter().map(|&key| key as f32 - 100.0).sum::<f32>();
    let odd = |block: &[u32]| [block.iter().map(|key| key % 2).sum::<u32>(); THREADS];
    let totals = Vec::from_iter(blocks.clone().map(total));
    let votes = Vec::from_iter(blocks.flat_map(odd));
    let highest = keys.iter().fold(0f32, |highest, &key| highest.max(key as f32 - 100.0));
    Ok([
        each.twins("Warp sum", (&words, &sums), |i, o| warp_sum(i, o))?,
        each.twins("Warp scan", (&words, &scans), |i, o| warp_scan(i, o))?,
        each.twins("Block sum", (&floats, &totals), |i, o| block_sum(i, o))?,
        each.twins("Voting barrier", (&words, &votes), |i, o| block_vote(i, o))?,
        each.twins("f32 maximum by `warp_combine`", (&floats, &[highest]), |i, o| peak(i, o))?,
    ])
}

fn strided(gpu: &Gpu, items: usize) -> Launches<'_> {
    let grid = if gpu.is_real() { gpu.exec.strided_grid(items) } else { Grid::for_items(300) };
    Launches { gpu, grid, items }
}

fn looping(gpu: &Gpu) -> Result<[Row; 5]> {
    let (exec, bins) = (&gpu.exec, gpu.size(1 << 20, 100));
    let (bytes, keys) = (keys(gpu, THREADS as u32), keys(gpu, bins as u32));
    let each = strided(gpu, keys.len());
    let (values, sums) = (map(&keys, |key| (key % 2) as f32), by_key(&keys, bins, |key| key % 2));
    let floats = (exec.upload(&keys)?, exec.upload(&values)?);
    let halves = (exec.upload(&keys)?, exec.upload(&map(&values, f16::from_f32))?);
    let doubled = map(&sums, |sum| f16::from_f32(2.0 * sum as f32));
    let (total, sums) = ([sums.iter().sum::<u32>() as f32], map(&sums, |sum| sum as f32));
    let (counts, few) = (by_key(&keys, bins, |_| 1), by_key(&bytes, THREADS, |_| 1));
    let bytes = exec.upload(&bytes)?;
    Ok([
        each.twins("Reduction", (&floats.1, &total), |i, o| sum(i, o))?,
        each.twins("Stride histogram", (&floats.0, &counts), |i, o| stride_histogram(i, o))?,
        each.twins("Shared histogram", (&bytes, &few), |i, o| shared_histogram(i, o))?,
        each.twins("Stride scatter", (&floats, &sums), |(i, v), o| stride_scatter(i, v, o))?,
        each.twins("Scaled f16 scatter", (&halves, &doubled), |(i, v), o| {
            scaled_scatter(i, v, 2.0, o)
        })?,
    ])
}

/// Our side waits to learn whether an index was out of range, and that is timed too.
fn ready_made(gpu: &Gpu) -> Result<[Row; 2]> {
    use atomscope_patterns::{launch, op::Add};

    let bins = gpu.size(1 << 20, 1000);
    let keys = keys(gpu, bins as u32);
    let (each, counts) = (strided(gpu, keys.len()), by_key(&keys, bins, |_| 1));
    let (ones, keys) = (gpu.exec.upload(&vec![1f32; keys.len()])?, gpu.exec.upload(&keys)?);
    let scatter = |is_ours, out: &mut Buffer<f32>| match is_ours {
        true => Ok(launch::scatter(Add, &keys, &ones, out)?),
        false => each.launch(false, stride_scatter(&keys, &ones, out)),
    };
    let histogram = |is_ours, out: &mut Buffer<u32>| match is_ours {
        true => Ok(launch::histogram(&keys, out)?),
        false => each.launch(false, stride_histogram(&keys, out)),
    };
    Ok([
        each.sides("`launch::scatter`", &map(&counts, |count| count as f32), scatter)?,
        each.sides("`launch::histogram`, many bins", &counts, histogram)?,
    ])
}
