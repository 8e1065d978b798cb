//! Addresses: which space one is in, and its form for an instruction of that space.

use crate::kinds::Space;
use core::arch::asm;

// Intrinsics, not `asm!`: LLVM folds these when it can see the space, as for a kernel's parameter.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.isspacep.local"]
    safe fn isspacep_local(address: *const u8) -> bool;
    #[link_name = "llvm.nvvm.isspacep.global"]
    safe fn isspacep_global(address: *const u8) -> bool;
    #[link_name = "llvm.nvvm.isspacep.shared"]
    pub(super) safe fn isspacep_shared(address: *const u8) -> bool;
}

/// Global memory is ruled out first, so that with [`located`] the usual case costs one test.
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

/// Calls `$instruction(address, operands, how)`, with the space in place of `Generic` if it has a
/// name.
///
/// ptxas does not look through a generic address, and gives many `atom`s on one a fallback for each
/// space. What is left after both tests is another block's shared memory, in a cluster.
///
/// It is a macro so that each call's `How` is a constant from the start. Otherwise LLVM copies every
/// arm of the instruction into the caller before it drops them, which makes builds much slower.
macro_rules! located {
    ($instruction:path, $cell:ident, ($($operand:expr),*), $how:expr) => {
        if const { matches!($how.space, Space::Generic) } && is_global($cell, Space::Generic) {
            let how = const { How { space: Space::Global, ..$how } };
            $instruction(within($cell, Space::Global), $($operand,)* how)
        } else if const { matches!($how.space, Space::Generic) } && isspacep_shared($cell.cast()) {
            let how = const { How { space: Space::Shared, ..$how } };
            $instruction(within($cell, Space::Shared), $($operand,)* how)
        } else {
            $instruction(within($cell, const { $how.space }), $($operand,)* const { $how })
        }
    };
}
pub(super) use located;

/// Rust's pointers are generic addresses; an instruction that names a space takes one within it.
#[inline(always)]
pub(super) fn within<W>(cell: *mut W, space: Space) -> u64 {
    let generic = cell.expose_provenance() as u64;
    let converted: u64;
    match space {
        Space::Generic => generic,
        Space::Global => {
            // SAFETY: `cvta` only computes an address.
            unsafe {
                asm!("cvta.to.global.u64 {}, {};", out(reg64) converted, in(reg64) generic,
                    options(pure, nomem, nostack));
            }
            converted
        }
        // Not `cvta.to.shared`, which ptxas does not cancel against an earlier `cvta.shared`. LLVM
        // does cancel this against a pointer that was made by adding the same text's result.
        Space::Shared => {
            let window: *mut u8;
            // SAFETY: as above.
            unsafe {
                asm!("cvta.shared.u64 {}, 0;", out(reg64) window, options(pure, nomem, nostack))
            };
            generic.wrapping_sub(window.addr() as u64)
        }
    }
}
