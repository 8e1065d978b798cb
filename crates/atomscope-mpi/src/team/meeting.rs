//! The step with which every collective call begins, in which the ranks compare their calls.
//!
//! It is the same MPI call whatever follows, so ranks that have gone different ways meet here and
//! get an error, where MPI alone would hang or mix up their data.

use std::fmt::Display;

use crate::error::{Error, ErrorKind, Result};
use crate::raw::Comm;

/// Room for the longest description of a call.
const WORDS: usize = 12;

/// Waits for all ranks, each of which describes its call, as in "rank 1 _came to a barrier_".
///
/// Returns the bitwise or of their `flags`.
pub(super) fn meet(comm: &Comm, call: impl Display, flags: u64) -> Result<u64> {
    let call = call.to_string();
    let mut mine = [0u64; WORDS];
    bytemuck::bytes_of_mut(&mut mine)[..call.len()].copy_from_slice(call.as_bytes());
    let all = comm.or([&mine[..], &mine.map(|word| !word), &[flags]].concat())?;
    // A bit in which two ranks differ is now set in both halves.
    if (0..WORDS).all(|i| all[i] & all[WORDS + i] == 0) {
        return Ok(all[2 * WORDS]);
    }
    let first = comm.text_of(0, &call)?;
    let rank = comm.first(call != first)?.unwrap_or_default();
    let other = comm.text_of(rank, &call)?;
    let remedy = "every rank must make the same collective calls, in the same order";
    let message = format_args!("rank 0 {first}, but rank {rank} {other}: {remedy}");
    Err(Error::new(ErrorKind::Disagreement, message))
}
