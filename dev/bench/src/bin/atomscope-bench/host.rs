//! The host's speed, on two pinned threads.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, ensure};
use atomscope::prelude::*;
use atomscope_bench::{count_directly, sum_unordered};
use atomscope_kernel::Executor;
use atomscope_patterns::host;
use rayon::prelude::*;

use crate::Size;
use crate::report::{Row, Section, Target};
use crate::timing::{Keys, in_turn, per_item, processor};

const THREADS: usize = 2;
const UNIT: &str = "ns/item";
const RELAXED: Ordering = Ordering::Relaxed;

pub(crate) fn section(size: Size) -> Result<Section> {
    let cores = core_affinity::get_core_ids().unwrap_or_default();
    ensure!(cores.len() >= THREADS, "the host benchmark needs {THREADS} processors to pin to");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build()?;
    // Threads that share a core take turns, and would never contend.
    // A core's second hardware thread is numbered next, or half of them on, so this is neither.
    let cores = [cores[0], cores[cores.len() - 1]];
    let pinned = pool.broadcast(|thread| core_affinity::set_for_current(cores[thread.index()]));
    let pinning = if pinned.contains(&false) { "UNPINNED" } else { "pinned" };

    let rows = pool.install(|| -> Result<_> {
        let mut rows = operations(size)?;
        rows.push(raise_to(size)?);
        rows.extend(histograms(size)?);
        rows.push(kernel(size)?);
        rows.push(unordered_kernel(size)?);
        #[cfg(target_os = "linux")]
        rows.extend(crate::waits::rows(size, cores)?);
        rows.extend(crate::containers::rows(size.items, size.repeats)?);
        Ok(rows)
    })?;
    let Size { items, repeats } = size;
    let setting = format!(
        "{}, {THREADS} {pinning} threads, {items} uniform items, median of {repeats} repeats.",
        processor()
    );
    Ok(Section { title: "Host", setting, rows })
}

fn random_words(items: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..items).map(|_| rng.u32(..)).collect()
}

/// Gives each thread its half of `items`.
fn in_halves<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let half = items.len().div_ceil(THREADS);
    rayon::broadcast(|thread| work(items.chunks(half).nth(thread.index()).unwrap_or_default()))
}

/// The cost of `call` on the cell that each key names, among 256 that are shared or each thread's.
fn on_cells<A: Default + Sync>(keys: &[u32], shared: bool, call: impl Fn(&A, u32) + Sync) -> f64 {
    let make = || -> [A; 256] { std::array::from_fn(|_| A::default()) };
    let common = make();
    let work = |keys: &[u32]| {
        let own = make();
        let cells = black_box(if shared { &common } else { &own });
        keys.iter().for_each(|&key| call(&cells[key as usize % 256], key >> 8));
    };
    per_item(keys.len(), || in_halves(keys, work)).0
}

/// Floats and 128 bits, which std lacks.
fn operations(Size { items, repeats }: Size) -> Result<Vec<Row>> {
    let keys = random_words(items);
    let mut rows = Vec::new();
    macro_rules! compare {
        ($ty:ident $method:ident $shared:literal: $($name:literal $peer:ty),*) => {
            let [ours, peers @ ..] = in_turn(repeats, [
                &mut || Ok(on_cells(&keys, $shared, |cell: &Atomic<$ty>, value| {
                    black_box(cell.$method(value as $ty, Relaxed, Device));
                })),
                $(&mut || Ok(on_cells(&keys, $shared, |cell: &$peer, value| {
                    black_box(cell.$method(value as $ty, RELAXED));
                })),)*
            ])?;
            let how = if $shared { ", contended" } else { "" };
            let name = format!("{} `{}`{how}", stringify!($ty), stringify!($method));
            let peers = [$($name),*].into_iter().zip(&peers);
            rows.push(Row::against_fastest(&name, UNIT, &ours, peers, Target::AtLeast(1.0))?);
        };
    }
    use {atomic_float as float, portable_atomic as portable};
    compare!(f32 fetch_add false: "portable-atomic" portable::AtomicF32, "atomic_float" float::AtomicF32);
    compare!(f32 fetch_add true: "portable-atomic" portable::AtomicF32, "atomic_float" float::AtomicF32);
    compare!(f64 fetch_add false: "portable-atomic" portable::AtomicF64, "atomic_float" float::AtomicF64);
    compare!(f32 fetch_max false: "portable-atomic" portable::AtomicF32, "atomic_float" float::AtomicF32);
    compare!(f64 fetch_min false: "portable-atomic" portable::AtomicF64, "atomic_float" float::AtomicF64);
    compare!(u128 fetch_add false: "portable-atomic" portable::AtomicU128);
    compare!(u128 fetch_add true: "portable-atomic" portable::AtomicU128);
    compare!(u128 fetch_max false: "portable-atomic" portable::AtomicU128);
    compare!(u128 swap false: "portable-atomic" portable::AtomicU128);
    Ok(rows)
}

/// The cost of taking each of `values` into one maximum.
fn into_peak<A: Default + Sync>(
    values: &[u32],
    raise: impl Fn(&A, u32) -> u32 + Sync,
) -> Result<f64> {
    let peak = A::default();
    let work = |values: &[u32]| values.iter().for_each(|&value| _ = raise(&peak, value));
    let (cost, _) = per_item(values.len(), || in_halves(values, work));
    ensure!(Some(&raise(&peak, 0)) == values.iter().max(), "a maximum was wrong");
    Ok(cost)
}

fn raise_to(Size { items, repeats }: Size) -> Result<Row> {
    let values = random_words(items);
    let [ours, theirs] = in_turn(
        repeats,
        [
            &mut || into_peak(&values, |peak: &Atomic<u32>, v| peak.raise_to(v, Relaxed, Device)),
            &mut || into_peak(&values, |peak: &AtomicU32, v| peak.fetch_max(v, RELAXED)),
        ],
    )?;
    Ok(Row::new("`raise_to`", UNIT, &ours, ("std's `fetch_max`", &theirs), Target::AtLeast(5.0)))
}

/// The cost of a way to count `input`. Its bins are zeroed and mapped before the clock starts.
fn counting(input: &Keys, count: impl FnOnce(&[u32], &mut [u32]) -> Result<()>) -> Result<f64> {
    let mut counts = input.counts.clone();
    counts.fill(0);
    let (cost, counted) = per_item(input.keys.len(), || count(&input.keys, &mut counts));
    counted.and_then(|()| input.check(&counts)).map(|()| cost)
}

fn by_shared_atomics(keys: &[u32], counts: &mut [u32]) -> Result<()> {
    // SAFETY: `AtomicU32` has the layout of `u32`, and `counts` stays borrowed exclusively.
    let counts = unsafe { &*(std::ptr::from_mut(counts) as *const [AtomicU32]) };
    keys.par_iter().for_each(|&key| _ = counts[key as usize].fetch_add(1, RELAXED));
    Ok(())
}

fn by_copies(keys: &[u32], counts: &mut [u32]) -> Result<()> {
    let bins = counts.len();
    let copies = in_halves(keys, |keys| {
        let mut copy = vec![0; bins];
        keys.iter().for_each(|&key| copy[key as usize] += 1);
        copy
    });
    let part = bins.div_ceil(THREADS);
    counts.par_chunks_mut(part).enumerate().for_each(|(index, counts)| {
        for copy in &copies {
            counts.iter_mut().zip(&copy[index * part..]).for_each(|(count, more)| *count += more);
        }
    });
    Ok(())
}

fn histograms(Size { items, repeats }: Size) -> Result<Vec<Row>> {
    let settings = [
        ("256 bins", 256, 10.0, Target::AtLeast(0.95)),
        ("a million bins", 1 << 20, 2.0, Target::AtLeast(0.95)),
        ("a bin for each item", items, 0.95, Target::AtLeast(0.95)),
    ];
    let mut rows = Vec::new();
    for (name, bins, over_shared, over_copies) in settings {
        let (input, name) = (Keys::uniform(items, bins), format!("Histogram, {name}"));
        let [ours, shared, copies] = in_turn(
            repeats,
            [
                &mut || counting(&input, |keys, counts| Ok(host::histogram(keys, counts)?)),
                &mut || counting(&input, by_shared_atomics),
                &mut || counting(&input, by_copies),
            ],
        )?;
        let target = Target::AtLeast(over_shared);
        rows.push(Row::new(&name, UNIT, &ours, ("shared atomics", &shared), target));
        rows.push(Row::new(&name, UNIT, &ours, ("per-worker copies", &copies), over_copies));
    }
    Ok(rows)
}

fn kernel(Size { items, repeats }: Size) -> Result<Row> {
    let (input, exec) = (Keys::uniform(items, 256), Executor::host());
    let keys = exec.upload(&input.keys)?;
    // Both count into the same memory: which bins share a cache line changes the time.
    let counts = std::cell::RefCell::new(exec.zeros::<u32>(256)?);
    let time = |as_kernel: bool| {
        let mut counts = counts.borrow_mut();
        counts.upload(&[0; 256])?;
        let (cost, counted) = per_item(items, || match (as_kernel, counts.as_mut_slice()) {
            (false, Some(counts)) => by_shared_atomics(&input.keys, counts),
            _ => Ok(exec.launch(exec.strided_grid(items), count_directly(&keys, &mut *counts))?),
        });
        counted.and_then(|()| input.check(&counts.download()?)).map(|()| cost)
    };
    let [ours, theirs] = in_turn(repeats, [&mut || time(true), &mut || time(false)])?;
    let peer = ("the loop in rayon", &theirs[..]);
    Ok(Row::new("Histogram kernel, no barrier", UNIT, &ours, peer, Target::AtMost(1.2)))
}

/// A loop that is bound by memory, and so by the order of its indices.
fn unordered_kernel(Size { items, repeats }: Size) -> Result<Row> {
    let (exec, words) = (Executor::host(), random_words(items));
    let (values, right) = (exec.upload(&words)?, words.into_iter().fold(0, u32::wrapping_add));
    let time = |sum: &dyn Fn() -> Result<u32>| {
        let (cost, sum) = per_item(items, sum);
        ensure!(sum? == right, "a sum was wrong");
        Ok(cost)
    };
    let as_kernel = || {
        let mut total = exec.zeros(1)?;
        exec.launch(exec.strided_grid(items), sum_unordered(&values, &mut total))?;
        Ok(total.download()?[0])
    };
    let in_rayon = || {
        let values = values.as_slice().unwrap_or_default();
        Ok(values.par_iter().copied().reduce(|| 0, u32::wrapping_add))
    };
    let [ours, theirs] = in_turn(repeats, [&mut || time(&as_kernel), &mut || time(&in_rayon)])?;
    let peer = ("the loop in rayon", &theirs[..]);
    Ok(Row::new("Sum kernel, `unordered`", UNIT, &ours, peer, Target::AtMost(1.2)))
}
