//! The warp instructions.

use core::arch::asm;

use super::Thread;
use crate::thread::source::Source;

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

    /// A shuffle among all 32 lanes. A lane whose source is past an end gets its own value.
    #[inline(always)]
    pub(crate) fn shuffle_whole(self, value: u32, source: Source) -> u32 {
        // The instructions read only five bits of the operand.
        let or = |operand: u32, own: u32| if operand < 32 { operand } else { own };
        match source {
            Source::Lane(lane) => self.shuffle(u32::MAX, value, or(lane, self.lane())),
            Source::Below(delta) => {
                collective!("shfl.sync.up.b32 {}, {}, {}, 0, -1;", value, or(delta, 0))
            }
            Source::Above(delta) => {
                collective!("shfl.sync.down.b32 {}, {}, {}, 31, -1;", value, or(delta, 0))
            }
            Source::Xor(bits) => {
                collective!("shfl.sync.bfly.b32 {}, {}, {}, 31, -1;", value, or(bits, 0))
            }
        }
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
