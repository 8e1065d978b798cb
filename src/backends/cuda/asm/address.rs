//! Addresses: which space one is in, and its form for an instruction of that space.

use crate::{
    access::{Access, ConstAccess},
    backends::cuda::lowering::Answer,
    enums::Space,
};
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

#[inline(always)]
pub(crate) fn is_private<W, A: ConstAccess>(cell: *mut W) -> bool {
    let answer = const { A::ACCESS.is_private() };
    matches!(answer, Answer::Yes) || is_on_stack(cell, answer)
}

/// Global memory is ruled out first, so that with [`located`] the usual case costs one test.
#[inline(always)]
fn is_on_stack<W>(cell: *mut W, answer: Answer) -> bool {
    matches!(answer, Answer::Test) && !isspacep_global(cell.cast()) && isspacep_local(cell.cast())
}

#[inline(always)]
pub(super) fn is_global<W>(cell: *mut W, access: Access) -> bool {
    match access.is_global() {
        Answer::Test => isspacep_global(cell.cast()),
        answer => matches!(answer, Answer::Yes),
    }
}

/// Whether a generic address is in a space that has a name.
#[inline(always)]
pub(super) fn is_in<W>(cell: *mut W, space: Space) -> bool {
    match space {
        Space::Global => isspacep_global(cell.cast()),
        _ => isspacep_shared(cell.cast()),
    }
}

/// Calls `$instruction(address, operands, access)`, with the first of `NAMED_SPACES` that the
/// address is in, in place of `Generic`.
///
/// It is a macro so that each call's `Access` is a constant from the start. Otherwise LLVM copies
/// every arm of the instruction into the caller before it drops them, which makes builds much slower.
macro_rules! located {
    ($instruction:path, $cell:ident, ($($operand:expr),*), $access:expr) => {
        if const { matches!($access.space, Space::Generic) } && is_in($cell, NAMED_SPACES[0]) {
            let access = const { $access.in_space(NAMED_SPACES[0]) };
            $instruction(within($cell, access.space), $($operand,)* access)
        } else if const { matches!($access.space, Space::Generic) } && is_in($cell, NAMED_SPACES[1]) {
            let access = const { $access.in_space(NAMED_SPACES[1]) };
            $instruction(within($cell, access.space), $($operand,)* access)
        } else {
            let access = const { $access };
            $instruction(within($cell, access.space), $($operand,)* access)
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
