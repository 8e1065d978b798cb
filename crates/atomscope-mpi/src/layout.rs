//! Which rank holds which element.

use std::ops::Range;

use mpi::Rank;

use crate::error::{Error, Result};

/// An element's rank, and its index in that rank's part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) rank: Rank,
    pub(crate) offset: usize,
}

/// Equal runs in the order of the ranks. The last ranks may have a shorter one, or none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) len: usize,
    ranks: Rank,
    /// At least 1.
    each: usize,
}

impl Layout {
    pub(crate) fn new(len: usize, ranks: Rank) -> Self {
        Self { len, ranks, each: len.div_ceil(ranks as usize).max(1) }
    }

    /// The global indices on a rank that exists.
    #[inline]
    pub(crate) fn part(&self, rank: Rank) -> Range<usize> {
        let start = |rank: usize| rank.saturating_mul(self.each).min(self.len);
        start(rank as usize)..start(rank as usize + 1)
    }

    #[inline]
    pub(crate) fn checked_part(&self, rank: Rank) -> Result<Range<usize>> {
        if (0..self.ranks).contains(&rank) {
            return Ok(self.part(rank));
        }
        let last = self.ranks - 1;
        Err(Error::out_of_range(format_args!("there is no rank {rank}: the team has 0 to {last}")))
    }

    #[inline]
    pub(crate) fn global(&self, index: usize) -> Result<Address> {
        let len = self.len;
        if index < len {
            return Ok(Address { rank: (index / self.each) as Rank, offset: index % self.each });
        }
        Err(Error::out_of_range(format_args!(
            "index {index} is outside a window of {len} elements"
        )))
    }

    #[inline]
    pub(crate) fn on(&self, rank: Rank, offset: usize) -> Result<Address> {
        let len = self.checked_part(rank)?.len();
        if offset < len {
            return Ok(Address { rank, offset });
        }
        let problem = format_args!("index {offset} is outside the {len} elements on rank {rank}");
        Err(Error::out_of_range(problem))
    }
}
