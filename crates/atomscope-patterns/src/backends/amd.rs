//! On AMD, plain Rust and shuffles serve for all that NVIDIA has special instructions for.

use core::arch::amdgpu;

use atomscope_kernel::Slot;

/// `flag`, of which the compiler can assume nothing: it is read back from a vote.
#[inline(always)]
pub(crate) fn opaque(flag: bool) -> bool {
    let low = amdgpu::mbcnt_lo(u32::MAX, 0);
    let lane = if amdgpu::wavefrontsize() == 64 { amdgpu::mbcnt_hi(u32::MAX, low) } else { low };
    amdgpu::ballot(flag) >> lane & 1 == 1
}

/// LLVM does well with this target's addresses, so nothing is hidden from it.
#[inline(always)]
pub(crate) fn unknown(index: usize) -> usize {
    index
}

/// No instruction combines a word from each lane.
#[allow(clippy::extra_unused_type_parameters, reason = "every vendor has this signature")]
#[inline(always)]
pub(crate) fn reduce_words<F>(_mask: u32, _word: u32, _signed: bool) -> Option<u32> {
    None
}

/// A shuffle does not say whether its source exists.
#[inline(always)]
pub(crate) fn running_sums(_word: u32) -> Option<u32> {
    None
}

/// The instructions' treatment of NaN and zeros differs by architecture and by mode.
#[inline(always)]
pub(crate) fn extreme<T>(_: T, _: T, _greater: bool) -> Option<T> {
    None
}

/// Writes a slot from its four words.
#[inline(always)]
pub(crate) fn store_words(slot: &Slot<u128>, words: [u32; 4]) {
    slot.set(bytemuck::cast(words));
}
