//! Reductions, histograms and scatters on plain slices, on rayon's current pool, with no launch.
//!
//! ```
//! use atomscope_patterns::{ExactTotal, host, op::{Add, Min}};
//!
//! let mut counts = [0u32; 256];
//! host::histogram(b"banana", &mut counts)?;
//! assert_eq!(counts[usize::from(b'a')], 3);
//!
//! let mut cheapest = [u32::MAX; 2];
//! host::scatter(Min, &[1, 0, 1], &[30, 20, 10], &mut cheapest)?;
//! assert_eq!(cheapest, [20, 10]);
//!
//! let mut sums = [ExactTotal::new(); 2];
//! host::scatter(Add, &[0, 0, 0], &[1e300, 1.0, -1e300], &mut sums)?;
//! assert_eq!(sums.map(|sum| sum.value()), [1.0, 0.0]);
//! # Ok::<(), atomscope_patterns::Error>(())
//! ```
//!
//! Each worker takes one run of the items and, where there are enough items to pay for that, a
//! private copy of the bins. With more bins than that, the workers deal the items out by index, and
//! each part of the bins is filled by one of them, while it is in that core's cache. No atomic is
//! needed either way.

mod scans;
mod spread;

use std::ops::Range;

use atomscope::op::Add;
use atomscope::prelude::*;
use rayon::prelude::*;
pub use scans::{arg_max, arg_min, exclusive_scan, inclusive_scan, select};
use spread::{GRAIN, spread};

use crate::error::{Error, check_indices, check_pairs};
use crate::reduce::{Fold, Total, to_index};

/// Combines `values` with `start`.
///
/// The order of the combining is fixed, so even a float sum is the same on any number of threads.
pub fn reduce<A: Total>(op: impl Fold<A> + Sync, values: &[A::Item], mut start: A) -> A {
    op.merge(&mut start, &reduce_halves(&op, values));
    start
}

fn reduce_halves<A: Total>(op: &(impl Fold<A> + Sync), values: &[A::Item]) -> A {
    if values.len() > GRAIN {
        let (left, right) = values.split_at(values.len() / 2);
        let (mut total, other) =
            rayon::join(|| reduce_halves(op, left), || reduce_halves(op, right));
        op.merge(&mut total, &other);
        return total;
    }
    let (mut total, mut partial) = (op.blank_total(), op.blank_partial());
    for &value in values {
        op.step(&mut partial, value, |earlier| op.settle(&mut total, earlier));
    }
    op.settle(&mut total, partial);
    total
}

/// Combines `values[offsets[s]..offsets[s + 1]]` into `totals[s]`. The offsets have been checked.
pub(crate) fn reduce_segments<A: Total>(
    op: impl Fold<A> + Sync,
    values: &[A::Item],
    offsets: &[usize],
    totals: &mut [A],
) {
    let op = &op;
    let segments = totals.par_iter_mut().zip(offsets.par_windows(2));
    let filled = segments.filter(|(_, ends)| ends[0] < ends[1]);
    filled.for_each(|(total, ends)| op.merge(total, &reduce_halves(op, &values[ends[0]..ends[1]])));
}

/// Adds one to `counts[key]` for each of `keys`. The counts wrap.
///
/// # Errors
///
/// [`Error::OutOfRange`] if a key names no bin.
pub fn histogram<K: Integer, N: Integer>(keys: &[K], counts: &mut [N]) -> Result<(), Error> {
    histogram_by(keys, |&key| key, counts)
}

/// Adds one to `counts[bin(item)]` for each of `items`. The counts wrap.
///
/// # Errors
///
/// [`Error::OutOfRange`] if a bin does not exist. `bin` is called again to find the first such.
pub fn histogram_by<T: Sync, K: Integer, N: Integer>(
    items: &[T],
    bin: impl Fn(&T) -> K + Sync,
    counts: &mut [N],
) -> Result<(), Error> {
    let pairs = |run: Range<usize>| items[run].iter().map(|item| (to_index(bin(item)), ()));
    if spread(&Add, items.len(), &pairs, |()| N::one(), counts) {
        return Ok(());
    }
    check_indices(items.iter().map(&bin), counts.len())
}

/// Combines `values[i]` into `targets[indices[i]]`, for every `i`.
///
/// # Errors
///
/// [`Error::OutOfRange`] if an index names no target, and [`Error::Shape`] unless there is an index
/// for each value.
pub fn scatter<A: Total, I: Integer>(
    op: impl Fold<A> + Sync,
    indices: &[I],
    values: &[A::Item],
    targets: &mut [A],
) -> Result<(), Error> {
    check_pairs(indices.len(), values.len())?;
    let pairs = |run: Range<usize>| {
        indices[run.clone()]
            .iter()
            .zip(&values[run])
            .map(|(&index, &value)| (to_index(index), value))
    };
    if spread(&op, values.len(), &pairs, |value| value, targets) {
        return Ok(());
    }
    check_indices(indices.iter().copied(), targets.len())
}
