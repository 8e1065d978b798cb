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
//! private copy of the bins. With more bins than that, the workers share them through atomics.

use std::ops::Range;

use atomscope::op::Add;
use atomscope::prelude::*;
use rayon::prelude::*;

use crate::error::{Error, check_indices, check_pairs};
use crate::reduce::{Fold, Total, to_index, word_count};

/// Fewer items than this are not worth waking another thread for.
pub(crate) const GRAIN: usize = 1 << 14;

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
    let pairs = |run: Range<usize>| items[run].iter().map(|item| (to_index(bin(item)), N::one()));
    if spread(&Add, items.len(), &pairs, counts) {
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
    if spread(&op, values.len(), &pairs, targets) {
        return Ok(());
    }
    check_indices(indices.iter().copied(), targets.len())
}

/// Combines the `len` pairs of an index and a value. Says whether every index was in range.
fn spread<A: Total, Pairs: Iterator<Item = (usize, A::Item)>>(
    op: &(impl Fold<A> + Sync),
    len: usize,
    pairs: &(impl Fn(Range<usize>) -> Pairs + Sync),
    targets: &mut [A],
) -> bool {
    let workers = rayon::current_num_threads().min(len / GRAIN);
    if workers <= 1 {
        return fill(*op, pairs(0..len), targets);
    }
    let each = len.div_ceil(workers);
    let run = |worker: usize| pairs(worker * each..len.min((worker + 1) * each));
    // Clearing and merging a copy pays only while its words are few beside the atomics it saves.
    let copied_words = (workers - 1).saturating_mul(size_of_val(targets).div_ceil(4));
    if copied_words > len / 2
        && let Some(words) = as_atomics(targets)
    {
        let in_range = (0..workers).into_par_iter().map(|worker| share(*op, run(worker), words));
        return in_range.reduce(|| true, |a, b| a && b);
    }
    through_copies(op, workers, &run, targets)
}

/// Worker 0 needs no copy: it has the targets to itself until the others are merged.
fn through_copies<A: Total, Pairs: Iterator<Item = (usize, A::Item)>>(
    op: &(impl Fold<A> + Sync),
    workers: usize,
    run: &(impl Fn(usize) -> Pairs + Sync),
    targets: &mut [A],
) -> bool {
    let bins = targets.len();
    let fill_copy = |worker| {
        let mut copy = vec![op.blank_total(); bins];
        (fill(*op, run(worker), &mut copy), copy)
    };
    let (in_range, copies): (_, Vec<_>) = rayon::join(
        || fill(*op, run(0), targets),
        || (1..workers).into_par_iter().with_max_len(1).map(fill_copy).collect(),
    );
    targets.par_chunks_mut(GRAIN).enumerate().for_each(|(chunk, totals)| {
        for (_, copy) in &copies {
            let theirs = &copy[chunk * GRAIN..];
            totals.iter_mut().zip(theirs).for_each(|(total, other)| op.merge(total, other));
        }
    });
    in_range && copies.iter().all(|&(in_range, _)| in_range)
}

fn fill<A: Total>(
    op: impl Fold<A>,
    pairs: impl Iterator<Item = (usize, A::Item)>,
    bins: &mut [A],
) -> bool {
    let mut in_range = true;
    for (index, value) in pairs {
        match bins.get_mut(index) {
            Some(bin) => op.settle(bin, op.lift(value)),
            None => {
                std::hint::cold_path();
                in_range = false;
            }
        }
    }
    in_range
}

fn share<A: Total>(
    op: impl Fold<A>,
    pairs: impl Iterator<Item = (usize, A::Item)>,
    words: &[Atomic<A::Word>],
) -> bool {
    let each = word_count::<A>();
    let mut in_range = true;
    for (index, value) in pairs {
        if index < words.len() / each {
            op.publish(&words[index * each..][..each], op.lift(value), System);
        } else {
            in_range = false;
        }
    }
    in_range
}

/// The totals' words as atomics, unless they lack the alignment, as a `[u32; 2]` may.
fn as_atomics<A: Total>(totals: &mut [A]) -> Option<&[Atomic<A::Word>]> {
    let words: &mut [A::Word] = bytemuck::cast_slice_mut(totals);
    let first = words.as_mut_ptr().cast::<Atomic<A::Word>>();
    // SAFETY: an atomic has its value's size, the address is aligned for it, and the result keeps
    // the words borrowed exclusively.
    first.is_aligned().then(|| unsafe { std::slice::from_raw_parts(first, words.len()) })
}
