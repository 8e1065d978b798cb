//! Sharing a scatter out among rayon's workers.
//!
//! Shared atomics are no choice here. On some makes of CPU a locked instruction waits for its cache
//! miss before the next can start, where plain stores overlap theirs.

use std::ops::Range;

use rayon::prelude::*;

use crate::reduce::{Fold, MOST_ITEMS, Pool, Total};

/// Fewer items than this are not worth waking another thread for.
pub(super) const GRAIN: usize = 1 << 14;

/// How many items a worker deals out before they are combined, so that they stay in its cache.
const BATCH: usize = 1 << 16;

/// Combines the `len` pairs of an index and a value. Says whether every index was in range.
pub(super) fn spread<A: Total, Pairs: ExactSizeIterator<Item = (usize, A::Item)>>(
    op: &(impl Fold<A> + Sync),
    len: usize,
    pairs: &(impl Fn(Range<usize>) -> Pairs + Sync),
    targets: &mut [A],
) -> bool {
    let workers = rayon::current_num_threads().min(len / GRAIN);
    if workers <= 1 {
        return fill(*op, len, pairs(0..len), targets);
    }
    // Clearing and merging a copy pays only while its words are few beside the items.
    let copied_words = (workers - 1).saturating_mul(size_of_val(targets).div_ceil(4));
    if copied_words > len / 2 {
        return by_owners(op, workers, len, pairs, targets);
    }
    let each = len.div_ceil(workers);
    let run = |worker: usize| pairs(worker * each..len.min((worker + 1) * each));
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
    let fill_copy = |worker| {
        let mut copy = vec![op.blank_total(); bins];
        (fill_from(worker, &mut copy), copy)
    };
    let (in_range, copies): (_, Vec<_>) = rayon::join(
        || fill_from(0, targets),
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

/// For each part of the targets, the items that one worker has dealt it, by index within the part.
type Hand<Item> = Vec<Vec<(u32, Item)>>;

/// In rounds: the workers deal a batch each to the parts of the targets, and then each fills a part.
fn by_owners<A: Total, Pairs: Iterator<Item = (usize, A::Item)>>(
    op: &(impl Fold<A> + Sync),
    workers: usize,
    len: usize,
    pairs: &(impl Fn(Range<usize>) -> Pairs + Sync),
    targets: &mut [A],
) -> bool {
    let bins = targets.len();
    // Several parts for each worker even the load out. An index within one fits 32 bits.
    let shift = bins.div_ceil(8 * workers).next_power_of_two().ilog2().min(32);
    let mut hands = vec![Hand::<A::Item>::new(); workers];
    let mut in_range = true;
    for round in (0..len).step_by(workers * BATCH) {
        let dealt = hands.par_iter_mut().enumerate().with_max_len(1).map(|(worker, hand)| {
            // Made here, so that no two workers' lists share a cache line.
            hand.resize_with(bins.div_ceil(1 << shift), Vec::new);
            hand.iter_mut().for_each(Vec::clear);
            let start = len.min(round + worker * BATCH);
            within(bins, pairs(start..len.min(start + BATCH)), |index, value| {
                hand[index >> shift].push(((index & ((1 << shift) - 1)) as u32, value));
            })
        });
        in_range &= dealt.reduce(|| true, |a, b| a && b);
        targets.par_chunks_mut(1 << shift).enumerate().for_each(|(part, totals)| {
            for items in hands.iter().map(|hand| &hand[part]) {
                let pairs = items.iter().map(|&(index, value)| (index as usize, value));
                fill(*op, items.len(), pairs, totals);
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
