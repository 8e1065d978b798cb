//! The arithmetic of `atom`, `red` and `redux`.

use crate::program::{AtomicOp, Type};

/// The new value of one element of at most 64 bits, truncated to `ty`.
///
/// For [`AtomicOp::Cas`] it is the value stored on success: the caller compares. `in_global` is
/// whether the cell is in global memory, where an `f32` add flushes subnormals.
#[inline]
pub(crate) fn read_modify_write(
    op: AtomicOp,
    ty: Type,
    in_global: bool,
    old: u64,
    operand: u64,
) -> u64 {
    let _ = in_global;
    let (a, b) = (ty.extend(old), ty.extend(operand));
    ty.truncate(match op {
        AtomicOp::Add => a.wrapping_add(b),
        AtomicOp::Min if ty.is_signed() => (a as i64).min(b as i64) as u64,
        AtomicOp::Max if ty.is_signed() => (a as i64).max(b as i64) as u64,
        AtomicOp::Min => a.min(b),
        AtomicOp::Max => a.max(b),
        AtomicOp::Inc if a >= b => 0,
        AtomicOp::Inc => a + 1,
        AtomicOp::Dec if a == 0 || a > b => b,
        AtomicOp::Dec => a - 1,
        AtomicOp::And => a & b,
        AtomicOp::Or => a | b,
        AtomicOp::Xor => a ^ b,
        AtomicOp::Exch | AtomicOp::Cas => b,
    })
}
