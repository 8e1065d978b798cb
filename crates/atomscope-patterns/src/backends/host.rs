//! A CPU's instructions.

use atomscope_kernel::Slot;

/// Starts to fetch the cache line of an address that this core is about to write. Any address will do.
#[inline(always)]
pub(crate) fn prefetch_for_write<T>(address: *const T) {
    // The intrinsic asks only for a shared copy, unless the whole build is for a newer processor.
    // SAFETY: it is a hint, which never faults, and which older processors ignore.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    unsafe {
        core::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    // SAFETY: it is a hint, which never faults.
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    unsafe {
        core::arch::asm!("prfm pstl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    _ = address;
}

/// A CPU's threads never run in lockstep, so nothing is hidden from its compiler.
#[inline(always)]
pub(crate) fn opaque(flag: bool) -> bool {
    flag
}

#[inline(always)]
pub(crate) fn unknown(index: usize) -> usize {
    index
}

/// Writes a slot from its four words.
#[inline(always)]
pub(crate) fn store_words(slot: &Slot<u128>, words: [u32; 4]) {
    slot.set(bytemuck::cast(words));
}
