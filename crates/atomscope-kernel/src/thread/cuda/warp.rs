//! The warp instructions.

use core::arch::asm;

use super::Thread;

/// A warp instruction with one result. It is not `nomem`, which keeps it in its place.
macro_rules! collective {
    ($text:literal, $($operand:expr),*) => {{
        let result: u32;
        // SAFETY: it touches no memory, and `Warp` keeps this lane in the mask.
        unsafe { asm!($text, out(reg32) result, $(in(reg32) $operand,)* options(nostack)) };
        result
    }};
}

impl Thread<'_> {
    #[inline(always)]
    pub(crate) fn active_mask(self) -> u32 {
        collective!("activemask.b32 {};",)
    }

    #[inline(always)]
    pub(crate) fn sync_warp(self, mask: u32) {
        // SAFETY: it only waits, and `Warp` keeps this lane in the mask.
        unsafe { asm!("bar.warp.sync {};", in(reg32) mask, options(nostack)) };
    }

    #[inline(always)]
    pub(crate) fn shuffle(self, mask: u32, value: u32, source: u32) -> u32 {
        collective!("shfl.sync.idx.b32 {}, {}, {}, 31, {};", value, source, mask)
    }

    #[inline(always)]
    pub(crate) fn ballot(self, mask: u32, vote: bool) -> u32 {
        collective!(
            "{{ .reg .pred p; setp.ne.u32 p, {1}, 0; vote.sync.ballot.b32 {0}, p, {2}; }}",
            u32::from(vote),
            mask
        )
    }

    #[inline(always)]
    pub(crate) fn match_any(self, mask: u32, value: u32) -> u32 {
        collective!("match.any.sync.b32 {}, {}, {};", value, mask)
    }
}
