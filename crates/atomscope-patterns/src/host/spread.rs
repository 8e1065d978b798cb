//! Sharing a scatter out among rayon's workers.
//!
//! Shared atomics are no choice here. On some makes of CPU a locked instruction waits for its cache
//! miss before the next can start, where plain stores overlap theirs.

use std::ops::Range;

use rayon::prelude::*;

use crate::backends::prefetch_for_write;
use crate::reduce::{Fold, MOST_ITEMS, Pool, Total};

/// Fewer items than this are not worth waking another thread for.
pub(super) const GRAIN: usize = 1 << 14;

/// Around a copy, so that it shares no pair of cache lines with what another worker writes.
const MARGIN_BYTES: usize = 128;

/// The bytes that a worker deals out in a round, at least and at most.
const HAND_BYTES: (usize, usize) = (256 << 10, 8 << 20);

/// A part of the targets that is this large stays in a core's cache while it is filled.
const PART_BYTES: usize = 256 << 10;

/// The ends of more lists than this would not stay there while they are dealt to.
const MOST_PARTS: usize = 512;

/// How many items before its turn a target is fetched.
const AHEAD: usize = 32;

/// Combines `len` pairs of an index and a `V`. Says whether every index was in range.
///
/// `item` makes a `V` the value to combine, so that a histogram need not carry its ones about.
pub(super) fn spread<
    A: Total,
    V: Copy + Send + Sync,
    Pairs: ExactSizeIterator<Item = (usize, V)>,
>(
    op: &(impl Fold<A> + Sync),
    len: usize,
    pairs: &(impl Fn(Range<usize>) -> Pairs + Sync),
    item: impl Fn(V) -> A::Item + Copy + Sync,
    targets: &mut [A],
) -> bool {
    let items = |run| pairs(run).map(move |(index, value)| (index, item(value)));
    let workers = rayon::current_num_threads().min(len / GRAIN);
    if workers <= 1 {
        return fill(*op, len, items(0..len), targets);
    }
    // Clearing and merging a copy pays only while its words are few beside the items.
    let copied_words = (workers - 1).saturating_mul(size_of_val(targets).div_ceil(4));
    if copied_words > len / 2 {
        return by_owners(op, workers, len, pairs, item, targets);
    }
    let each = len.div_ceil(workers);
    let run = |worker: usize| items(worker * each..len.min((worker + 1) * each));
    through_copies(op, workers, &run, targets)
}

/// Worker 0 needs no copy: it has the targets to itself until the others are merged.
fn through_copies<A: Total, Pairs: ExactSizeIterator<Item = (usize, A::Item)>>(
    op: &(impl Fold<A> + Sync),
    workers: usize,
    run: &(impl Fn(usize) -> Pairs + Sync),
    targets: &mut [A],
) -> bool {
    let bins = targets.len();
    let fill_from = |worker, totals: &mut [A]| {
        let pairs = run(worker);
        fill(*op, pairs.len(), pairs, totals)
    };
    let margin = MARGIN_BYTES.div_ceil(size_of::<A>().max(1));
    let fill_copy = |worker| {
        let mut copy = vec![op.blank_total(); margin + bins + margin];
        (fill_from(worker, &mut copy[margin..][..bins]), copy)
    };
    let (in_range, copies): (_, Vec<_>) = rayon::join(
        || fill_from(0, targets),
        || (1..workers).into_par_iter().with_max_len(1).map(fill_copy).collect(),
    );
    targets.par_chunks_mut(GRAIN).enumerate().for_each(|(chunk, totals)| {
        for (_, copy) in &copies {
            let theirs = &copy[margin + chunk * GRAIN..];
            totals.iter_mut().zip(theirs).for_each(|(total, other)| op.merge(total, other));
        }
    });
    in_range && copies.iter().all(|&(in_range, _)| in_range)
}

/// For each part of the targets, the items that one worker has dealt it, by index within the part.
type Hand<V> = Vec<Vec<(u32, V)>>;

/// In rounds: the workers deal a batch each to the parts of the targets, and then each fills a part.
///
/// A round fetches nearly all the targets from memory, so it pays to have few. The hands grow to a
/// quarter of the targets' size.
fn by_owners<A: Total, V: Copy + Send + Sync, Pairs: Iterator<Item = (usize, V)>>(
    op: &(impl Fold<A> + Sync),
    workers: usize,
    len: usize,
    pairs: &(impl Fn(Range<usize>) -> Pairs + Sync),
    item: impl Fn(V) -> A::Item + Sync,
    targets: &mut [A],
) -> bool {
    let (bins, bytes) = (targets.len(), size_of_val(targets));
    // Several parts for each worker even the load out. An index within one fits 32 bits.
    let parts = (bytes / PART_BYTES).min(MOST_PARTS).max(8 * workers);
    let shift = bins.div_ceil(parts).next_power_of_two().ilog2().min(32);
    let parts = bins.div_ceil(1 << shift);
    let hand_bytes = (bytes / (4 * workers)).clamp(HAND_BYTES.0, HAND_BYTES.1);
    let batch = (hand_bytes / size_of::<(u32, V)>()).min(len.div_ceil(workers));

    let mut hands = vec![Hand::new(); workers];
    let mut in_range = true;
    for round in (0..len).step_by(workers * batch) {
        let dealt = hands.par_iter_mut().enumerate().with_max_len(1).map(|(worker, hand)| {
            // Made here, so that no two workers' lists share a cache line.
            hand.resize_with(parts, || Vec::with_capacity(batch / parts * 9 / 8));
            hand.iter_mut().for_each(Vec::clear);
            let (start, hand) = (len.min(round + worker * batch), &mut hand[..]);
            within(bins, pairs(start..len.min(start + batch)), move |index, value| {
                hand[index >> shift].push(((index & ((1 << shift) - 1)) as u32, value));
            })
        });
        in_range &= dealt.reduce(|| true, |a, b| a && b);
        targets.par_chunks_mut(1 << shift).enumerate().for_each(|(part, totals)| {
            for list in hands.iter().map(|hand| &hand[part][..]) {
                let first = totals.as_ptr();
                let pairs = list.iter().enumerate().map(|(at, &(index, value))| {
                    if let Some(&(later, _)) = list.get(at + AHEAD) {
                        prefetch_for_write(first.wrapping_add(later as usize));
                    }
                    (index as usize, item(value))
                });
                fill(*op, list.len(), pairs, totals);
            }
        });
    }
    in_range
}

/// Combines `len` pairs on this thread. A float sum's values meet each other first, as a GPU's do.
fn fill<A: Total>(
    op: impl Fold<A>,
    len: usize,
    mut pairs: impl Iterator<Item = (usize, A::Item)>,
    totals: &mut [A],
) -> bool {
    let bins = totals.len();
    if !op.rounds() {
        return within(bins, pairs, |index, value| op.settle(&mut totals[index], op.lift(value)));
    }
    if bins > len {
        let mut pool = Pool::new(len);
        let mut settle = |index: usize, partial| op.settle(&mut totals[index], partial);
        let in_range = within(bins, pairs, |at, value| pool.push(op, (at, value), &mut settle));
        pool.drain(settle);
        return in_range;
    }
    let (mut partials, mut in_range) = (vec![op.blank_partial(); bins], true);
    let run = MOST_ITEMS.max(16 * bins);
    for _ in 0..len.div_ceil(run) {
        in_range &= within(bins, pairs.by_ref().take(run), |index, value| {
            op.step(&mut partials[index], value, |earlier| op.settle(&mut totals[index], earlier));
        });
        for (total, partial) in totals.iter_mut().zip(&mut partials) {
            op.settle(total, std::mem::replace(partial, op.blank_partial()));
        }
    }
    in_range
}

/// Gives `take` the pairs whose index is below `bins`, and says whether that was all of them.
#[inline(always)]
fn within<V>(
    bins: usize,
    pairs: impl Iterator<Item = (usize, V)>,
    mut take: impl FnMut(usize, V),
) -> bool {
    let mut in_range = true;
    for (index, value) in pairs {
        if index < bins {
            take(index, value);
        } else {
            std::hint::cold_path();
            in_range = false;
        }
    }
    in_range
}
