//! Scans, selection and the place of an extreme, on slices.

use atomscope::op::{Max, Min};
use atomscope::prelude::*;
use rayon::prelude::*;

use crate::error::{Error, check_room, check_same_length};
use crate::reduce::{Indexed, Operator};

/// The items that one task takes. It does not depend on the pool, so neither does a float sum.
const RUN: usize = 1 << 15;

/// Sets `output[i]` to `input[0]` through `input[i]` combined. `op` need not be commutative.
///
/// ```
/// use atomscope_patterns::{host, op::Add};
///
/// let (input, mut output) = ([3, 1, 4], [0; 3]);
/// host::inclusive_scan(Add, &input, &mut output)?;
/// assert_eq!(output, [3, 4, 8]);
/// host::exclusive_scan(Add, 0, &input, &mut output)?;
/// assert_eq!(output, [0, 3, 4]);
/// assert_eq!(host::select(&input, |_, &value| value > 2, &mut output)?, 2);
/// assert_eq!(output[..2], [3, 4]);
/// assert_eq!(host::arg_min(&input), Some((1, 1)));
/// # Ok::<(), atomscope_patterns::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Shape`] if the slices differ in length.
pub fn inclusive_scan<T: Value + Send + Sync>(
    op: impl Operator<T> + Sync,
    input: &[T],
    output: &mut [T],
) -> Result<(), Error> {
    scan(&op, op.identity(), input, output, |_, after| after)
}

/// Sets `output[i]` to `start` combined with the items before `input[i]`.
///
/// # Errors
///
/// [`Error::Shape`] if the slices differ in length.
pub fn exclusive_scan<T: Value + Send + Sync>(
    op: impl Operator<T> + Sync,
    start: T,
    input: &[T],
    output: &mut [T],
) -> Result<(), Error> {
    scan(&op, start, input, output, |before, _| before)
}

fn scan<T: Value + Send + Sync>(
    op: &(impl Operator<T> + Sync),
    start: T,
    input: &[T],
    output: &mut [T],
    pick: impl Fn(T, T) -> T + Sync,
) -> Result<(), Error> {
    check_same_length(input.len(), "outputs", output.len())?;
    let total = |run: &[T]| run.iter().fold(op.identity(), |all, &item| op.combine(all, item));
    let mut starts = vec![start];
    starts.par_extend(input[..input.len().saturating_sub(1)].par_chunks_exact(RUN).map(total));
    for run in 1..starts.len() {
        starts[run] = op.combine(starts[run - 1], starts[run]);
    }
    let runs = (starts, input.par_chunks(RUN), output.par_chunks_mut(RUN));
    runs.into_par_iter().for_each(|(mut before, input, output)| {
        for (&item, result) in input.iter().zip(output) {
            let after = op.combine(before, item);
            (*result, before) = (pick(before, after), after);
        }
    });
    Ok(())
}

/// Copies the items that `keep` accepts to the start of `output`, in their order, and returns how
/// many they are. `keep` gets each index and its item once.
///
/// # Errors
///
/// [`Error::NoRoom`] if `output` is too short. It then has the first of them.
pub fn select<T: Copy + Send + Sync>(
    input: &[T],
    keep: impl Fn(usize, &T) -> bool + Sync,
    output: &mut [T],
) -> Result<usize, Error> {
    let survivors = |(run, items): (usize, &[T])| {
        let kept = (run * RUN..).zip(items).filter(|&(index, item)| keep(index, item));
        Vec::from_iter(kept.map(|(_, &item)| item))
    };
    let runs: Vec<_> = input.par_chunks(RUN).enumerate().map(survivors).collect();
    let (room, mut rest) = (output.len(), output);
    let places = runs.iter().filter_map(|run| rest.split_off_mut(..run.len().min(rest.len())));
    let places = Vec::from_iter(places);
    places.into_par_iter().zip(&runs).for_each(|(to, run)| to.copy_from_slice(&run[..to.len()]));
    check_room(runs.iter().map(Vec::len).sum(), room)
}

/// The lowest index of the least value, with that value. A NaN loses, and -0 is less than +0.
pub fn arg_min<T: Number>(values: &[T]) -> Option<(usize, T)> {
    best(Min, values)
}

/// The lowest index of the greatest value, with that value. A NaN loses, and -0 is less than +0.
pub fn arg_max<T: Number>(values: &[T]) -> Option<(usize, T)> {
    best(Max, values)
}

fn best<T: Number>(op: impl Operator<T> + Sync, values: &[T]) -> Option<(usize, T)> {
    let items = values.par_iter().enumerate().map(|(index, &value)| Indexed { value, index });
    let best = items.with_min_len(RUN).reduce_with(|a, b| a.better(b, op))?;
    Some((best.index, best.value))
}
