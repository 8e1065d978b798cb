//! Warps. One has 32 lanes everywhere, so in a wave of 64 it is the lower or the upper half.

use core::arch::amdgpu;

use atomscope::prelude::{Acquire, Block, Release, fence};

use super::Thread;
use crate::thread::source::Source;

impl Thread<'_> {
    /// A vote is an ordinary comparison in machine code. This sleep of no length marks one, for the
    /// simulator to check that the warp's other lanes do not come later. The sleep cannot name a
    /// part of a warp, so that runs it only if one of its lanes is missing.
    #[inline(always)]
    fn mark(self, mask: u32) {
        if mask == u32::MAX || mask & !self.active_mask() != 0 {
            atomscope_amd::rejoin();
            amdgpu::s_sleep::<0>();
        }
    }

    #[inline(always)]
    pub(crate) fn lane(self) -> u32 {
        self.lane_in_wave() & 31
    }

    #[inline(always)]
    fn lane_in_wave(self) -> u32 {
        let low = amdgpu::mbcnt_lo(u32::MAX, 0);
        if amdgpu::wavefrontsize() == 64 { amdgpu::mbcnt_hi(u32::MAX, low) } else { low }
    }

    /// Where this warp begins in its wave.
    #[inline(always)]
    fn first_lane(self) -> u32 {
        if amdgpu::wavefrontsize() == 64 { self.lane_in_wave() & 32 } else { 0 }
    }

    /// This warp's part of a wave's mask.
    #[inline(always)]
    fn own_part(self, lanes: u64) -> u32 {
        (lanes >> self.first_lane()) as u32
    }

    #[inline(always)]
    pub(crate) fn active_mask(self) -> u32 {
        self.own_part(amdgpu::ballot(true))
    }

    #[inline(always)]
    pub(crate) fn sync_warp(self, mask: u32) {
        fence(Release, Block);
        self.mark(mask);
        amdgpu::wave_barrier();
        fence(Acquire, Block);
    }

    #[inline(always)]
    pub(crate) fn shuffle(self, _mask: u32, value: u32, source: u32) -> u32 {
        // SAFETY: it touches no memory. It takes a lane's number times four, and a lane that is
        // not here gives zero.
        unsafe { amdgpu::ds_bpermute((self.first_lane() | source) << 2, value) }
    }

    #[inline(always)]
    pub(crate) fn shuffle_whole(self, value: u32, source: Source) -> u32 {
        self.shuffle(u32::MAX, value, source.within(u32::MAX, self.lane()))
    }

    #[inline(always)]
    pub(crate) fn ballot(self, mask: u32, vote: bool) -> u32 {
        self.mark(mask);
        self.own_part(amdgpu::ballot(vote)) & mask
    }

    /// Takes one turn for each distinct value in the wave. Every lane stays for all of them, so
    /// that the compiler has no exit to move a vote into.
    #[inline(always)]
    pub(crate) fn match_any(self, mask: u32, value: u32) -> u32 {
        self.mark(mask);
        let (mut left, mut same) = (amdgpu::ballot(true), 0);
        while left != 0 {
            // SAFETY: `left` is the same in every lane, and names lanes that are here.
            let is_same = value == unsafe { amdgpu::readlane_u32(value, left.trailing_zeros()) };
            let lanes = amdgpu::ballot(is_same);
            same = if is_same { lanes } else { same };
            left &= !lanes;
        }
        self.own_part(same) & mask
    }
}
