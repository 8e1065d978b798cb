//! Launching the reductions, the histogram and the scatter.

use atomscope::Integer;
use atomscope_kernel::Buffer;

use super::compiled::{Compiled, Index, Key};
use super::plan;
use crate::error::{Error, check_indices, check_pairs};
use crate::host;
use crate::reduce::{Total, to_index};

/// Combines `values` with `start`, and waits for the result.
///
/// For an exact sum, start with an [`ExactTotal`](crate::ExactTotal).
///
/// # Errors
///
/// If the launch or a copy fails.
pub fn reduce<A: Total>(
    op: impl Compiled<A>,
    values: &Buffer<A::Item>,
    start: A,
) -> Result<A, Error> {
    let mut total = values.executor().temporary(1)?;
    total.upload(&[start])?;
    reduce_into(op, values, &mut total)?;
    Ok(total.download()?[0])
}

/// Combines `values` into the one element of `total`. On a GPU it does not wait.
///
/// # Errors
///
/// If the launch fails, or is refused because `total` has another length.
pub fn reduce_into<A: Total, O: Compiled<A>>(
    op: O,
    values: &Buffer<A::Item>,
    total: &mut Buffer<A>,
) -> Result<(), Error> {
    if let (Some(values), Some([total])) = (values.as_slice(), total.as_mut_slice()) {
        *total = host::reduce(op, values, *total);
        return Ok(());
    }
    let exec = values.executor();
    Ok(exec.launch(plan::streaming::<A::Item>(exec, values.len()), O::reduce_call(values, total))?)
}

/// Combines `values[offsets[s]..offsets[s + 1]]` into `totals[s]`, for every `s`, in one launch.
///
/// # Errors
///
/// [`Error::Shape`] unless there is one more offset than there are totals, the offsets never
/// decrease, and the last is within `values`. Also if the launch or a copy fails.
pub fn reduce_segments<A: Total, O: Compiled<A>>(
    op: O,
    values: &Buffer<A::Item>,
    offsets: &[usize],
    totals: &mut Buffer<A>,
) -> Result<(), Error> {
    check_offsets(offsets, totals.len(), values.len())?;
    if let (Some(values), Some(totals)) = (values.as_slice(), totals.as_mut_slice()) {
        host::reduce_segments(op, values, offsets, totals);
        return Ok(());
    }
    let exec = values.executor();
    let mut ends = exec.temporary(offsets.len())?;
    ends.upload(offsets)?;
    let grid = plan::streaming::<A::Item>(exec, offsets[totals.len()] - offsets[0]);
    Ok(exec.launch(grid, O::segments_call(values, &ends, totals))?)
}

fn check_offsets(offsets: &[usize], totals: usize, values: usize) -> Result<(), Error> {
    let problem = if offsets.len() != totals + 1 {
        format!("{} offsets for {totals} totals: give each one's start, and the end", offsets.len())
    } else if let Some(at) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
        let (start, end) = (offsets[at], offsets[at + 1]);
        format!("segment {at} runs from {start} to {end}: the offsets must not decrease")
    } else if offsets[totals] > values {
        format!("the last offset is {}, but there are only {values} values", offsets[totals])
    } else {
        return Ok(());
    };
    Err(Error::Shape(problem))
}

/// Adds one to `counts[key]` for each of `keys`. The counts wrap.
///
/// It waits for the kernel only if a key could be out of range: bytes with 256 bins cannot.
///
/// # Errors
///
/// [`Error::OutOfRange`] if a key names no bin. Also if the launch or a copy fails.
pub fn histogram<K: Key<N>, N: Integer>(
    keys: &Buffer<K>,
    counts: &mut Buffer<N>,
) -> Result<(), Error> {
    if let (Some(keys), Some(counts)) = (keys.as_slice(), counts.as_mut_slice()) {
        return host::histogram(keys, counts);
    }
    let exec = keys.executor();
    let mut failed = exec.temporary(usize::from(to_index(K::max_value()) >= counts.len()))?;
    let plan = plan::histogram::<K>(exec, keys.len(), counts.len());
    exec.launch(plan.grid, K::histogram_call(keys, counts, &mut failed, plan.private))?;
    explain(&failed, keys, counts.len())
}

/// Combines `values[i]` into `targets[indices[i]]`, for every `i`, and waits for that.
///
/// [`scatter_at`] takes signed and 64-bit indices too.
///
/// # Errors
///
/// [`Error::OutOfRange`] if an index names no target, and [`Error::Shape`] unless there is an index
/// for each value. Also if the launch or a copy fails.
pub fn scatter<A: Total, O: Compiled<A>>(
    op: O,
    indices: &Buffer<u32>,
    values: &Buffer<A::Item>,
    targets: &mut Buffer<A>,
) -> Result<(), Error> {
    scatter_at(op, indices, values, targets)
}

/// A [`scatter`] at indices of any type of [`Index`], which the caller's code must then name.
///
/// # Errors
///
/// As `scatter`. A negative index names no target.
pub fn scatter_at<A: Total, O: Compiled<A>>(
    op: O,
    indices: &Buffer<impl Index>,
    values: &Buffer<A::Item>,
    targets: &mut Buffer<A>,
) -> Result<(), Error> {
    if let (Some(indices), Some(values), Some(targets)) =
        (indices.as_slice(), values.as_slice(), targets.as_mut_slice())
    {
        return host::scatter(op, indices, values, targets);
    }
    check_pairs(indices.len(), values.len())?;
    let exec = values.executor();
    let mut failed = exec.temporary(1)?;
    // The kernel reads indices as unsigned, so it must not be given a target for a negative one.
    let bins = targets.len().min(index_count(indices));
    let plan = plan::scatter(exec, op, values.len(), bins);
    let pairs = (indices.view(..)?.cast()?, values);
    let call = O::scatter_call(pairs, targets.view_mut(..bins)?, &mut failed, plan.private);
    exec.launch(plan.grid, call)?;
    explain(&failed, indices, targets.len())
}

/// How many indices the type has that are not negative.
fn index_count<I: Integer>(_: &Buffer<I>) -> usize {
    to_index(I::max_value()).saturating_add(1)
}

/// Turns a kernel's flag, if it was given one, into the error that names the first bad index.
fn explain<I: Integer>(failed: &Buffer<u32>, indices: &Buffer<I>, len: usize) -> Result<(), Error> {
    if failed.is_empty() || failed.download()? == [0] {
        return Ok(());
    }
    check_indices(indices.download()?, len)
}
