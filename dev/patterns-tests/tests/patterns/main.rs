//! Each helper against a sequential reference, on the host, the simulator and a GPU.

mod amd;
mod barriers;
mod code;
mod collecting;
mod collectives;
mod each_order;
mod exact;
mod handlers;
mod histogram;
mod lockstep;
mod log;
mod map;
mod mutex;
mod proofs;
mod queue;
mod ready_made;
mod ready_scans;
mod reduce;
mod reference;
mod scan;
mod scatter;
mod small_values;
mod stored;
mod waits;
mod weakened;
mod whole_search;

use atomscope_kernel::{Executor, Grid};
use atomscope_patterns::Error;
use fastrand::Rng;

/// None, one, either side of a warp and of a wide load, and more than any grid here has threads.
const SIZES: [usize; 7] = [0, 1, 3, 31, 33, 257, 1501];

/// Runs `test` for each size, twice, each time with other data and another schedule.
fn for_each_size(exec: &Executor, mut test: impl FnMut(&mut Rng, usize) -> Result<(), Error>) {
    for_each_seed(exec, 2 * SIZES.len(), |rng, seed| test(rng, SIZES[seed % SIZES.len()]));
}

fn for_each_seed(
    exec: &Executor,
    seeds: usize,
    mut test: impl FnMut(&mut Rng, usize) -> Result<(), Error>,
) {
    for seed in 0..seeds {
        let run = || {
            test(&mut Rng::with_seed(seed as u64), seed).unwrap();
            Ok(())
        };
        exec.for_each_seed([seed as u64], run).unwrap();
    }
}

/// A small grid whose blocks may be one thread, part of a warp, uneven warps, or not a line.
fn any_grid(rng: &mut Rng) -> Grid {
    let blocks = [(1, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 2)];
    let threads = [(1, 1, 1), (7, 1, 1), (32, 1, 1), (33, 1, 1), (100, 1, 1), (5, 4, 3)];
    Grid::new(rng.choice(blocks).unwrap(), rng.choice(threads).unwrap())
}

fn many<T>(len: usize, make: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(make).take(len).collect()
}

/// Indices below `bins`: all equal, in runs, mostly one, or uniform.
fn any_indices(rng: &mut Rng, len: usize, bins: u32) -> Vec<u32> {
    let (pattern, hot) = (rng.u8(..4), rng.u32(..bins));
    let index = |item| match pattern {
        0 => hot,
        1 => item / 5 % bins,
        2 if rng.u8(..4) > 0 => hot,
        _ => rng.u32(..bins),
    };
    (0..len as u32).map(index).collect()
}

/// Runs `test` on rayon pools of several sizes.
fn on_pools(mut test: impl FnMut(&mut Rng) + Send) {
    for threads in [1, 2, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| test(&mut Rng::with_seed(threads as u64)));
    }
}
