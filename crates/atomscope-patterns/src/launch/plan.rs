//! Choosing a launch's grid and its private bins, by size and device.

use atomscope_kernel::{Executor, Grid};

use super::kernels::{REDUCING, SCATTERING};
use crate::reduce::{Fold, MAX_COPIES, Total};

/// The most shared memory that every GPU gives a block while still running two on a multiprocessor.
const PRIVATE_BYTES: usize = 32 << 10;

/// The most threads that any multiprocessor runs at once.
const RESIDENT_THREADS: usize = 2048;

pub(super) struct Plan {
    pub(super) grid: Grid,
    /// The number of cells in shared memory.
    pub(super) private: usize,
}

/// A grid for reducing `len` items of `T`.
pub(super) fn streaming<T>(exec: &Executor, len: usize) -> Grid {
    grid(exec, threads_for::<T>(len), REDUCING, RESIDENT_THREADS)
}

/// Blocks of `size` for these threads, or as many as give each multiprocessor `most`.
fn grid(exec: &Executor, threads: usize, size: u32, most: usize) -> Grid {
    let threads = threads.clamp(1, most * exec.info().multiprocessors);
    Grid::new(threads.div_ceil(size as usize) as u32, size)
}

/// Enough threads for each to make a few wide loads, which pays for its part in the block's sum.
fn threads_for<T>(len: usize) -> usize {
    (len * size_of::<T>()).div_ceil(64)
}

/// For `len` values and `bins` targets of type `A`.
pub(super) fn scatter<A: Total>(
    exec: &Executor,
    op: impl Fold<A>,
    len: usize,
    bins: usize,
) -> Plan {
    let (threads, is_wide) = (len.div_ceil(4), op.to_wide(op.blank_partial()).is_some());
    let private = if is_wide { 2 * bins } else { bins };
    // A sum of halves is kept in `f32` there, which is worth having even where it saves no time.
    let saved = if is_wide { usize::MAX } else { len };
    with_private(exec, threads, saved, private * size_of::<A>())
        .map_or_else(|| direct(exec, threads), |(grid, _)| Plan { grid, private })
}

/// For `len` keys of type `K`.
pub(super) fn histogram<K>(exec: &Executor, len: usize, bins: usize) -> Plan {
    match with_private(exec, threads_for::<K>(len), len, bins * size_of::<u32>()) {
        Some((grid, copies)) => Plan { grid, private: bins * copies.min(MAX_COPIES) },
        None => direct(exec, len.div_ceil(4)),
    }
}

fn direct(exec: &Executor, threads: usize) -> Plan {
    Plan { grid: grid(exec, threads, SCATTERING, RESIDENT_THREADS), private: 0 }
}

/// A grid whose blocks have enough items to pay for private bins of this size, and how many copies
/// of them would fit and pay. `None` if not even one would.
fn with_private(
    exec: &Executor,
    threads: usize,
    len: usize,
    bytes: usize,
) -> Option<(Grid, usize)> {
    let fitting = PRIVATE_BYTES.min(exec.info().max_shared_bytes).checked_div(bytes)?;
    let grid = grid(exec, threads, SCATTERING, 2 * SCATTERING as usize);
    // Each word is cleared and read once, so it should save at least that many collisions.
    let paying = len / grid.blocks().count() / (2 * bytes.div_ceil(4));
    let copies = fitting.min(paying);
    (copies > 0).then_some((grid, copies))
}
