//! The bitcode's functions, for a word of any width.
//!
//! Each takes a constant from [`shim::choice`], and needs `cell` to be valid and aligned. A word of
//! 16 bytes gets here only at `Thread` scope, and moves as two halves.

use atomscope_amd as shim;

use crate::value::Bits;

/// Calls the function of `$cell`'s width, or for 16 bytes evaluates `$wide`.
macro_rules! by_width {
    ($name:ident($choice:ident, $cell:ident $(, $value:ident)*) $then:expr, $wide:expr) => {
        match size_of::<W>() {
            1 => $then(shim::u8::$name($choice, $cell.cast() $(, $value.widen() as u8)*)),
            2 => $then(shim::u16::$name($choice, $cell.cast() $(, $value.widen() as u16)*)),
            4 => $then(shim::u32::$name($choice, $cell.cast() $(, $value.widen() as u32)*)),
            8 => $then(shim::u64::$name($choice, $cell.cast() $(, $value.widen() as u64)*)),
            _ => $wide,
        }
    };
}

#[inline(always)]
fn from<W: Bits>(bits: impl Into<u128>) -> W {
    W::narrow(bits.into())
}

#[inline(always)]
pub(super) unsafe fn load<W: Bits>(choice: u32, cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        by_width!(load(choice, cell) from, {
            let half = |i| u128::from(shim::u64::load(choice, cell.cast::<u64>().add(i)));
            from(half(0) | half(1) << 64)
        })
    }
}

#[inline(always)]
pub(super) unsafe fn store<W: Bits>(choice: u32, cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        by_width!(store(choice, cell, new) core::convert::identity, {
            shim::u64::store(choice, cell.cast(), new.widen() as u64);
            shim::u64::store(choice, cell.cast::<u64>().add(1), (new.widen() >> 64) as u64);
        })
    }
}

#[inline(always)]
pub(super) unsafe fn modify<W: Bits>(choice: u32, cell: *mut W, operand: W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { by_width!(modify(choice, cell, operand) from, unreachable!()) }
}

#[inline(always)]
pub(super) unsafe fn exchange<W: Bits>(
    choice: u32,
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    // SAFETY: the caller vouches for `cell`.
    let old: W = unsafe { by_width!(exchange(choice, cell, current, new) from, unreachable!()) };
    if old == current { Ok(old) } else { Err(old) }
}
