//! Addresses: which space one is in, and its form for an instruction of that space.

use crate::{access::How, kinds::Space};
use core::arch::asm;

// Intrinsics, not `asm!`: LLVM folds these when it can see the space, as for a kernel's parameter.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.isspacep.local"]
    safe fn isspacep_local(address: *const u8) -> bool;
    #[link_name = "llvm.nvvm.isspacep.global"]
    safe fn isspacep_global(address: *const u8) -> bool;
    #[link_name = "llvm.nvvm.isspacep.shared"]
    safe fn isspacep_shared(address: *const u8) -> bool;
}

/// Global memory is ruled out first, so that with [`locate`] the usual case costs one test.
#[inline(always)]
pub(super) fn is_on_stack<W>(cell: *mut W, space: Space) -> bool {
    matches!(space, Space::Generic) && !isspacep_global(cell.cast()) && isspacep_local(cell.cast())
}

#[inline(always)]
pub(super) fn is_global<W>(cell: *mut W, space: Space) -> bool {
    match space {
        Space::Generic => isspacep_global(cell.cast()),
        Space::Global => true,
        Space::Shared => false,
    }
}

/// Calls `instruction` with the address, and with the space in place of `Generic` if it has a name.
///
/// ptxas does not look through a generic address, and gives many `atom`s on one a fallback for each
/// space. What is left after both tests is another block's shared memory, in a cluster.
#[inline(always)]
pub(super) fn locate<W, R>(cell: *mut W, how: How, instruction: impl Fn(u64, How) -> R) -> R {
    let is_generic = matches!(how.space, Space::Generic);
    if is_generic && isspacep_global(cell.cast()) {
        instruction(within(cell, Space::Global), How { space: Space::Global, ..how })
    } else if is_generic && isspacep_shared(cell.cast()) {
        instruction(within(cell, Space::Shared), How { space: Space::Shared, ..how })
    } else {
        instruction(within(cell, how.space), how)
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
