//! Teams: the runs of consecutive threads whose clocks the model keeps together.
//!
//! A team is a unit of storage, as wide as a [`LaneMask`]. An executor maps its own warps or waves
//! onto teams: one each, or several for a wider wave.

/// A set of a team's threads, with the first in the lowest bit.
pub(crate) type LaneMask = u32;

pub(crate) const TEAM: usize = LaneMask::BITS as usize;

/// The lanes of a mask, lowest first.
#[inline]
pub(crate) fn lanes(mut mask: LaneMask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize % TEAM;
        (mask != 0).then(|| {
            mask &= mask - 1;
            lane
        })
    })
}
