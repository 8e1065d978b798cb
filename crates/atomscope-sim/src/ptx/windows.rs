//! PTX's state spaces, as windows among generic addresses.

use super::isa::Space;
pub(crate) use crate::memory::windows::*;

/// An address in `.shared::cluster` has one more than its block's rank from this bit up.
const RANK_SHIFT: u32 = 24;

/// The generic address of a space's address 0.
#[inline]
pub(crate) fn start(space: Space) -> u64 {
    match space {
        Space::Generic | Space::Global => 0,
        Space::Shared | Space::SharedCluster => SHARED,
        Space::Local => LOCAL,
        Space::Const => CONSTANT,
        Space::Param => PARAMETERS,
    }
}

/// The space of a generic address. All shared memory counts as [`Space::Shared`].
#[inline]
pub(crate) fn space_of(address: u64) -> Space {
    match address & !(SIZE - 1) {
        SHARED => Space::Shared,
        LOCAL => Space::Local,
        CONSTANT => Space::Const,
        PARAMETERS => Space::Param,
        _ => Space::Global,
    }
}

/// The block that a shared address names, unless it is that of the thread which uses it.
#[inline]
pub(crate) fn rank_of(address: u64) -> Option<usize> {
    (((address % SIZE) >> RANK_SHIFT) as usize).checked_sub(1)
}

/// The same shared address in the block of this rank.
#[inline]
pub(crate) fn in_rank(address: u64, rank: Option<usize>) -> u64 {
    let field = (SIZE - 1) >> RANK_SHIFT;
    let rank = rank.map_or(0, |rank| field.min(rank as u64 + 1));
    address & !(field << RANK_SHIFT) | rank << RANK_SHIFT
}
