//! Launching the scans, the selects and the searches for an extreme.

use atomscope::op::{Max, Min};
use atomscope_kernel::{Buffer, Executor, Grid};
use bytemuck::Pod;

use super::ranked::{Ranked, Scans};
use super::scan_kernels::{self as kernels, SCANNING};
use crate::bits::from_bits;
use crate::error::{Error, check_room, check_same_length};
use crate::host;
use crate::reduce::Indexed;
use crate::scan::{scan_words, tile_count};

/// Sets `output[i]` to `input[0]` through `input[i]` combined, in one pass. On a GPU it does not wait.
///
/// ```
/// use atomscope_kernel::Executor;
/// use atomscope_patterns::{launch, op::Add};
///
/// let exec = Executor::host();
/// let (mut values, mut sums) = (exec.upload(&[3u32, 1, 4, 1])?, exec.zeros(4)?);
/// launch::inclusive_scan(Add, &values, &mut sums)?;
/// assert_eq!(sums.download()?, [3, 4, 8, 9]);
/// launch::exclusive_scan(Add, 0, &values, &mut sums)?;
/// assert_eq!(sums.download()?, [0, 3, 4, 8]);
///
/// assert_eq!(launch::arg_min(&values)?, Some((1, 1)));
/// let kept = launch::select_in_place(&mut values, &exec.upload(&[1, 0, 1, 0])?)?;
/// assert_eq!(values.download()?[..kept], [3, 4]);
/// # Ok::<(), atomscope_patterns::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Shape`] if the buffers differ in length. Also if the launch fails.
pub fn inclusive_scan<T: Ranked>(
    op: impl Scans<T>,
    input: &Buffer<T>,
    output: &mut Buffer<T>,
) -> Result<(), Error> {
    match (input.as_slice(), output.as_mut_slice()) {
        (Some(input), Some(output)) => host::inclusive_scan(op, input, output),
        _ => scan(op, None, input, output),
    }
}

/// An [`inclusive_scan`] in which `output[i]` is `start` combined with the items before `input[i]`.
///
/// # Errors
///
/// [`Error::Shape`] if the buffers differ in length. Also if the launch fails.
pub fn exclusive_scan<T: Ranked>(
    op: impl Scans<T>,
    start: T,
    input: &Buffer<T>,
    output: &mut Buffer<T>,
) -> Result<(), Error> {
    match (input.as_slice(), output.as_mut_slice()) {
        (Some(input), Some(output)) => host::exclusive_scan(op, start, input, output),
        _ => scan(op, Some(start), input, output),
    }
}

fn scan<T: Ranked, O: Scans<T>>(
    op: O,
    start: Option<T>,
    input: &Buffer<T>,
    output: &mut Buffer<T>,
) -> Result<(), Error> {
    check_same_length(input.len(), "outputs", output.len())?;
    let exec = input.executor();
    let (grid, mut words) = plan::<T>(exec, input.len())?;
    let (input, output) = (input.view(..)?, output.view_mut(..)?);
    let start = (start.unwrap_or(op.identity()), start.is_some());
    Ok(exec.launch(grid, T::scan_call(O::MASK, start, input, output, &mut words)?)?)
}

/// A block takes tile after tile, so more blocks than can run at once would gain nothing.
fn plan<T>(exec: &Executor, len: usize) -> Result<(Grid, Buffer<u64>), Error> {
    let blocks = tile_count::<T>(len, SCANNING as usize).min(8 * exec.info().multiprocessors);
    let words = exec.temporary(scan_words::<T>(len, SCANNING as usize))?;
    Ok((Grid::new(blocks as u32, SCANNING), words))
}

/// Evaluates `$body` with `$word` as the unsigned integer of the size of `$item`.
macro_rules! by_size {
    ($item:ty, $word:ident => $body:expr) => {{
        const {
            assert!(
                matches!(size_of::<$item>(), 1 | 2 | 4 | 8),
                "the ready-made select takes items of 1, 2, 4 or 8 bytes: for any other, call \
                 `select` in a kernel of your own"
            );
        }
        by_size!(@match $item, $word => $body, 1 u8, 2 u16, 4 u32, _ u64)
    }};
    (@match $item:ty, $word:ident => $body:expr, $($size:tt $ty:ty),*) => {
        match size_of::<$item>() {
            $($size => {
                type $word = $ty;
                $body
            })*
        }
    };
}

/// Copies the values whose flags are not zero to the start of `output`, in their order and in one
/// pass, and returns how many they are. A value has 1, 2, 4 or 8 bytes.
///
/// # Errors
///
/// [`Error::Shape`] unless there is a flag for each value, and [`Error::NoRoom`] if `output` is too
/// short. Also if the launch or a copy fails.
pub fn select<T: Pod + Send + Sync>(
    values: &Buffer<T>,
    flags: &Buffer<u8>,
    output: &mut Buffer<T>,
) -> Result<usize, Error> {
    check_same_length(values.len(), "flags", flags.len())?;
    if let (Some(values), Some(flags), Some(output)) =
        (values.as_slice(), flags.as_slice(), output.as_mut_slice())
    {
        return host::select(values, |index, _| flags[index] != 0, output);
    }
    let (exec, room) = (values.executor(), output.len());
    let ((grid, mut words), mut count) = (plan::<T>(exec, values.len())?, exec.temporary(1)?);
    let (values, output) = (values.view(..)?, output.view_mut(..)?);
    let call = by_size!(T, W => {
        kernels::select::<W>(values.cast::<W>()?, flags, output.cast::<W>()?, &mut count, &mut words)
    });
    exec.launch(grid, call)?;
    check_room(count.download()?[0], room)
}

/// A [`select`] to the start of `values` itself. The values after those selected stay as they were.
///
/// # Errors
///
/// [`Error::Shape`] unless there is a flag for each value. Also if the launch or a copy fails.
pub fn select_in_place<T: Pod>(values: &mut Buffer<T>, flags: &Buffer<u8>) -> Result<usize, Error> {
    check_same_length(values.len(), "flags", flags.len())?;
    if let (Some(values), Some(flags)) = (values.as_mut_slice(), flags.as_slice()) {
        let kept = (0..values.len()).filter(|&from| flags[from] != 0).enumerate();
        return Ok(kept.map(|(to, from)| values[to] = values[from]).fold(0, |count, ()| count + 1));
    }
    let exec = flags.executor();
    let ((grid, mut words), mut count) = (plan::<T>(exec, values.len())?, exec.temporary(1)?);
    let values = values.view_mut(..)?;
    let call = by_size!(T, W => {
        kernels::select_in_place::<W>(values.cast::<W>()?, flags, &mut count, &mut words)
    });
    exec.launch(grid, call)?;
    Ok(count.download()?[0])
}

/// The lowest index of the least value, with that value. A NaN loses, and -0 is less than +0.
///
/// # Errors
///
/// If the launch or a copy fails.
pub fn arg_min<T: Ranked>(values: &Buffer<T>) -> Result<Option<(usize, T)>, Error> {
    values.as_slice().map_or_else(|| extreme(Min, values), |values| Ok(host::arg_min(values)))
}

/// The lowest index of the greatest value, with that value. A NaN loses, and -0 is less than +0.
///
/// # Errors
///
/// If the launch or a copy fails.
pub fn arg_max<T: Ranked>(values: &Buffer<T>) -> Result<Option<(usize, T)>, Error> {
    values.as_slice().map_or_else(|| extreme(Max, values), |values| Ok(host::arg_max(values)))
}

fn extreme<T: Ranked, O: Scans<T>>(op: O, values: &Buffer<T>) -> Result<Option<(usize, T)>, Error> {
    let exec = values.executor();
    let blocks = values.len().div_ceil(4 * SCANNING as usize).min(8 * exec.info().multiprocessors);
    let mut found = exec.temporary(blocks)?;
    let call = T::find_call(O::MASK.unwrap_or_default(), values.view(..)?, &mut found)?;
    exec.launch(Grid::new(blocks as u32, SCANNING), call)?;
    let candidates = found.download()?.into_iter();
    let candidates =
        candidates.map(|[bits, index]| Indexed { value: from_bits(bits.into()), index });
    Ok(candidates.reduce(|a, b| a.better(b, op)).map(|best| (best.index as usize, best.value)))
}
