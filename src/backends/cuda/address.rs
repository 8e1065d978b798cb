//! Addresses: which space one is in, and its form for an instruction of that space.

use crate::kinds::Space;
use core::arch::asm;

// Intrinsics, not `asm!`: LLVM folds these when it can see the space, as for a kernel's parameter.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.isspacep.local"]
    safe fn isspacep_local(address: *const u8) -> bool;
    #[link_name = "llvm.nvvm.isspacep.global"]
    safe fn isspacep_global(address: *const u8) -> bool;
}

#[inline(always)]
pub(super) fn is_on_stack<W>(cell: *mut W, space: Space) -> bool {
    matches!(space, Space::Generic) && isspacep_local(cell.cast())
}

#[inline(always)]
pub(super) fn is_global<W>(cell: *mut W, space: Space) -> bool {
    match space {
        Space::Generic => isspacep_global(cell.cast()),
        Space::Global => true,
        Space::Shared => false,
    }
}

/// Rust's pointers are generic addresses; an instruction that names a space takes one within it.
#[inline(always)]
pub(super) fn within<W>(cell: *mut W, space: Space) -> u64 {
    let generic = cell.expose_provenance() as u64;
    let address;
    // SAFETY: `cvta` only computes an address.
    unsafe {
        match space {
            Space::Generic => address = generic,
            Space::Global => asm!(
                "cvta.to.global.u64 {}, {};", out(reg64) address, in(reg64) generic,
                options(pure, nomem, nostack),
            ),
            Space::Shared => asm!(
                "cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) generic,
                options(pure, nomem, nostack),
            ),
        }
    }
    address
}
