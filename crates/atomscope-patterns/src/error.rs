//! Why a function of `host` or `launch` failed, and the checks that both make.

use std::fmt;

use atomscope::Integer;

use crate::reduce::to_index;

/// Why a function of [`host`](crate::host) or [`launch`](crate::launch), or a container's buffer,
/// failed.
///
/// `Debug` prints the same text as `Display`, so `?` in a test or in `main` reads well.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An item names no bin. It and any like it were left out, and all others were combined.
    #[error("item {position} has the index {index}, which is out of range for {len} bins")]
    #[non_exhaustive]
    OutOfRange {
        /// Where the first such item is in the input.
        position: usize,
        /// Its index.
        index: i128,
        /// The number of bins.
        len: usize,
    },
    /// The arguments' lengths or offsets do not fit together. Nothing was changed.
    #[error("{0}")]
    Shape(String),
    /// A select accepted more items than its output has room for. The output has the first of them.
    #[error("{needed} items were selected, but the output has room for {room}: make it longer")]
    #[non_exhaustive]
    NoRoom {
        /// How many were accepted.
        needed: usize,
        /// The output's length.
        room: usize,
    },
    /// A launch or a copy failed.
    #[error(transparent)]
    Kernel(#[from] atomscope_kernel::Error),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The fast paths only note that some index was bad. This finds the first.
#[cold]
pub(crate) fn check_indices<I: Integer>(
    indices: impl IntoIterator<Item = I>,
    len: usize,
) -> Result<(), Error> {
    match indices.into_iter().enumerate().find(|&(_, index)| to_index(index) >= len) {
        None => Ok(()),
        Some((position, index)) => {
            Err(Error::OutOfRange { position, index: index.to_i128().unwrap_or(i128::MAX), len })
        }
    }
}

pub(crate) fn check_pairs(indices: usize, values: usize) -> Result<(), Error> {
    if indices == values {
        return Ok(());
    }
    Err(Error::Shape(format!("{indices} indices for {values} values: give one for each")))
}

pub(crate) fn check_same_length(values: usize, what: &str, others: usize) -> Result<(), Error> {
    if values == others {
        return Ok(());
    }
    Err(Error::Shape(format!("{others} {what} for {values} values: give one for each")))
}

pub(crate) fn check_room(needed: usize, room: usize) -> Result<usize, Error> {
    if needed <= room { Ok(needed) } else { Err(Error::NoRoom { needed, room }) }
}
