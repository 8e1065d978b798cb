//! Choosing a launch's grid and its private bins, by size and place.

use atomscope_kernel::{Executor, Grid, Place};

use crate::host::GRAIN;
use crate::reduce::MAX_COPIES;

/// The most shared memory that every GPU gives a block while still running two on a multiprocessor.
const PRIVATE_BYTES: usize = 32 << 10;

/// Blocks with private bins are few and large, since each clears and merges them all. Two of these
/// fit any multiprocessor, and keep enough loads in flight.
const PRIVATE_THREADS: usize = 512;

pub(super) struct Plan {
    pub(super) grid: Grid,
    /// The number of cells in shared memory.
    pub(super) private: usize,
}

/// A grid for streaming `len` items of `T`.
pub(super) fn streaming<T>(exec: &Executor, len: usize) -> Grid {
    if exec.place() == Place::Host {
        // Lanes would only cost fibers here. Short runs also keep a float sum's error down.
        return Grid::new(u32::try_from(len.div_ceil(GRAIN)).unwrap_or(u32::MAX).max(1), 1);
    }
    exec.strided_grid(threads_for::<T>(len))
}

/// Enough threads for each to make a few wide loads, which pays for its part in the block's sum.
fn threads_for<T>(len: usize) -> usize {
    (len * size_of::<T>()).div_ceil(64)
}

/// For `len` values and `bins` targets of type `A`.
pub(super) fn scatter<A>(exec: &Executor, len: usize, bins: usize) -> Plan {
    let threads = len.div_ceil(4);
    with_private(exec, threads, len, bins * size_of::<A>())
        .map_or_else(|| direct(exec, threads), |(grid, _)| Plan { grid, private: bins })
}

/// For `len` keys of type `K`.
pub(super) fn histogram<K>(exec: &Executor, len: usize, bins: usize) -> Plan {
    match with_private(exec, threads_for::<K>(len), len, bins * size_of::<u32>()) {
        Some((grid, copies)) => Plan { grid, private: bins * copies.min(MAX_COPIES) },
        None => direct(exec, len.div_ceil(4)),
    }
}

fn direct(exec: &Executor, threads: usize) -> Plan {
    Plan { grid: exec.strided_grid(threads), private: 0 }
}

/// A grid whose blocks have enough items to pay for private bins of this size, and how many copies
/// of them would fit and pay. `None` if not even one would.
fn with_private(
    exec: &Executor,
    threads: usize,
    len: usize,
    bytes: usize,
) -> Option<(Grid, usize)> {
    let info = exec.info();
    let fitting = PRIVATE_BYTES.min(info.max_shared_bytes).checked_div(bytes)?;
    let blocks = threads.div_ceil(PRIVATE_THREADS).clamp(1, 2 * info.multiprocessors);
    // Each word is cleared and read once, so it should save at least that many collisions.
    let paying = len / blocks / (2 * bytes.div_ceil(4));
    let copies = fitting.min(paying);
    (copies > 0).then(|| (Grid::new(blocks as u32, PRIVATE_THREADS as u32), copies))
}
