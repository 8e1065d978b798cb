//! The scatter, the byte histogram and the sums, beside libcu++, CUB and a plain copy.

use anyhow::{Result, ensure};
use atomscope_bench::{scatter_u8, scatter_u16};
use atomscope_kernel::cudarc::driver::result::memcpy_dtod_async;
use atomscope_kernel::{Buffer, Call, Grid};
use atomscope_patterns::{ExactTotal, launch, op::Add};
use bytemuck::Pod;

use super::device::{Comparison, Gpu, PEER_ARCHS};
use crate::report::{Row, Target};
use crate::timing::{Keys, in_turn};

/// Long inputs repeat a random run of this many items, which is prime so that no two threads keep
/// seeing the same.
const RUN: usize = 65_537;

pub(super) fn comparisons() -> [Comparison; 5] {
    [
        Comparison::new("uniform histogram", |gpu| histogram(gpu, "uniform", |rng| rng.u8(..))),
        Comparison::new("sums", sums),
        // Half are 0, a quarter are 1, and so on.
        Comparison::new("skewed histogram", |gpu| {
            histogram(gpu, "skewed", |rng| rng.u32(..).leading_zeros() as u8)
        }),
        Comparison::new("u8 scatter", |gpu| {
            scatter(gpu, "u8", |indices, values, sum| scatter_u8(indices, values, sum))
        }),
        Comparison::new("u16 scatter", |gpu| {
            scatter(gpu, "u16", |indices, values, sum| scatter_u16(indices, values, sum))
        }),
    ]
}

/// Adds to one address.
fn scatter<T: Pod + From<u8>>(
    gpu: &Gpu,
    ty: &str,
    ours: impl for<'a> Fn(&'a Buffer<u32>, &'a Buffer<T>, &'a mut Buffer<T>) -> Call<'a>,
) -> Result<[Row; 1]> {
    let peers = gpu.load("peers", &PEER_ARCHS)?;
    let (exec, len, entry) = (&gpu.exec, gpu.size(1 << 15, 1 << 9) - 1, format!("scatter_{ty}"));
    let (indices, values) = (exec.zeros::<u32>(len)?, exec.upload(&vec![T::from(3); len])?);
    let grid = Grid::new(gpu.size(32, 1) as u32, 256);
    let time = |is_ours: bool| {
        // libcu++ works on the whole word.
        let mut targets = exec.zeros::<T>(4)?;
        let call = if is_ours {
            ours(&indices, &values, &mut targets)
        } else {
            let call = peers.call(&entry).input(&indices).input(&values).value(len as u32);
            // SAFETY: these are the kernel's parameters, and every index is 0.
            unsafe { call.output(&mut targets).finish() }
        };
        let seconds = gpu.time(|| Ok(exec.launch(grid, call)?))?;
        let sum = targets.download()?[0];
        let is_right = bytemuck::bytes_of(&sum) == &(3 * len).to_le_bytes()[..size_of::<T>()];
        ensure!(is_right, "a scatter of {ty} gave a wrong sum");
        Ok(seconds * 1e9 / len as f64)
    };
    let [ours, theirs] = in_turn(gpu.repeats, [&mut || time(true), &mut || time(false)])?;
    let name = format!("{ty} add through `Scatter`, one address");
    Ok([Row::new(name, "ns/item", &ours, ("libcu++", &theirs), Target::AtLeast(5.0))])
}

fn histogram(
    gpu: &Gpu,
    data: &str,
    mut byte: impl FnMut(&mut fastrand::Rng) -> u8,
) -> Result<[Row; 1]> {
    let peers = gpu.load("peers", &PEER_ARCHS)?;
    let (exec, runs) = (&gpu.exec, gpu.size(1 << 12, 1));
    let mut rng = fastrand::Rng::with_seed(1);
    let run: Vec<_> = (0..RUN).map(|_| byte(&mut rng)).collect();
    let mut expected = Keys::counted(run.iter().map(|&byte| byte.into()).collect(), 256);
    expected.counts.iter_mut().for_each(|count| *count *= runs as u32);
    let bytes = exec.upload(&run.repeat(runs))?;

    let mut shape = exec.zeros::<u32>(2)?;
    // SAFETY: the kernel writes two words.
    exec.launch(Grid::new(1, 1), unsafe { peers.call("cub_shape").output(&mut shape).finish() })?;
    let shape = shape.download()?;
    let (threads, tiles) = (shape[0], (bytes.len() as u32).div_ceil(shape[1]));

    let time = |is_ours: bool| {
        let mut counts = exec.zeros::<u32>(256)?;
        let seconds = if is_ours {
            gpu.time(|| Ok(launch::histogram(&bytes, &mut counts)?))?
        } else {
            let call = peers.call("cub_histogram").input(&bytes).value(bytes.len() as u32);
            // SAFETY: these are the kernel's parameters, with a count for each value of a byte.
            let call = unsafe { call.output(&mut counts).finish() };
            let blocks = exec.max_cooperative_blocks(threads, &call)?.min(tiles);
            gpu.time(|| Ok(exec.launch(Grid::new(blocks, threads), call)?))?
        };
        expected.check(&counts.download()?).map(|()| seconds * 1e12 / bytes.len() as f64)
    };
    let [ours, theirs] = in_turn(gpu.repeats, [&mut || time(true), &mut || time(false)])?;
    let name = format!("Byte histogram, {data}");
    Ok([Row::new(name, "ps/byte", &ours, ("CUB", &theirs), Target::AtLeast(1.0))])
}

/// A cost is for each byte that crosses the memory bus, and a copy moves each twice.
fn sums(gpu: &Gpu) -> Result<[Row; 2]> {
    let (exec, runs) = (&gpu.exec, gpu.size(1 << 11, 1));
    // Multiples of 2^-24 below 1, so that their sum is exact in an `f64`.
    let mut rng = fastrand::Rng::with_seed(1);
    let run: Vec<_> = (0..RUN).map(|_| rng.u32(..1 << 24) as f32 / (1 << 24) as f32).collect();
    let expected = (run.iter().copied().map(f64::from).sum::<f64>() * runs as f64) as f32;
    let (values, copied) = (exec.upload(&run.repeat(runs))?, exec.zeros::<f32>(RUN * runs)?);
    let bytes = size_of::<f32>() * values.len();
    let cost = |seconds: f64| seconds * 1e12 / bytes as f64;

    let mut copy = || {
        let (to, from) = (copied.as_ptr().addr() as u64, values.as_ptr().addr() as u64);
        // SAFETY: both buffers have this size, and are used on this stream alone.
        let queue = || Ok(unsafe { memcpy_dtod_async(to, from, bytes, gpu.stream().cu_stream()) }?);
        Ok(cost(gpu.time(queue)?) / 2.0)
    };
    let mut plain = || {
        let mut total = exec.zeros::<f32>(1)?;
        let seconds = gpu.time(|| Ok(launch::reduce_into(Add, &values, &mut total)?))?;
        ensure!((total.download()?[0] / expected - 1.0).abs() < 1e-3, "a sum was wrong");
        Ok(cost(seconds))
    };
    let mut exact = || {
        let mut total = exec.zeros::<ExactTotal<f32>>(1)?;
        let seconds = gpu.time(|| Ok(launch::reduce_into(Add, &values, &mut total)?))?;
        ensure!(total.download()?[0].value() == expected, "an exact sum was wrong");
        Ok(cost(seconds))
    };
    let [copy, plain, exact] = in_turn(gpu.repeats, [&mut copy, &mut plain, &mut exact])?;
    Ok([
        Row::new("f32 sum", "ps/byte", &plain, ("a copy", &copy), Target::AtLeast(0.9)),
        Row::new("`ExactSum`", "ps/byte", &exact, ("the f32 sum", &plain), Target::AtMost(2.0)),
    ])
}
