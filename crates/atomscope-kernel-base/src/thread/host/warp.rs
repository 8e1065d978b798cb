//! The warp operations, which the block's scheduler completes.

use super::Thread;
use super::block::{Wait, WarpOperation};
use crate::thread::source::Source;

impl Thread<'_> {
    #[inline]
    pub(crate) fn active_mask(self) -> u32 {
        1 << self.lane()
    }

    #[inline]
    pub(crate) fn sync_warp(self, mask: u32) {
        self.meet(WarpOperation::Sync, mask, 0, 0, 0);
    }

    #[inline]
    pub(crate) fn shuffle(self, mask: u32, value: u32, source: u32) -> u32 {
        self.meet(WarpOperation::Shuffle, mask, value, source, value)
    }

    #[inline]
    pub(crate) fn shuffle_whole(self, value: u32, source: Source) -> u32 {
        self.shuffle(u32::MAX, value, source.within(u32::MAX, self.lane()))
    }

    #[inline]
    pub(crate) fn ballot(self, mask: u32, vote: bool) -> u32 {
        self.meet(WarpOperation::Vote, mask, vote.into(), 0, if vote { mask } else { 0 })
    }

    #[inline]
    pub(crate) fn match_any(self, mask: u32, value: u32) -> u32 {
        self.meet(WarpOperation::Match, mask, value, 0, mask)
    }

    /// A lane that has no one to meet gets `alone`, without leaving its fiber.
    #[inline]
    fn meet(self, operation: WarpOperation, mask: u32, value: u32, source: u32, alone: u32) -> u32 {
        if mask.is_power_of_two() {
            return alone;
        }
        self.runner.suspend(self.id, Wait::Warp { operation, mask, value, source })
    }
}
