//! The arithmetic of `atom`, `red` and `redux`.

use super::Mode;
use super::float::{Arithmetic, arithmetic, extremum};
use crate::ptx::isa::{AtomicOp, Type};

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
    if ty.is_float() {
        return on_floats(op, ty, in_global, old, operand);
    }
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

fn on_floats(op: AtomicOp, ty: Type, in_global: bool, old: u64, operand: u64) -> u64 {
    if let Some(element) = ty.packed_element() {
        let half = |shift: u32| on_floats(op, element, in_global, old >> shift, operand >> shift);
        return half(16) << 16 | half(0);
    }
    let mode = Mode { flush: in_global && ty == Type::F32, ..ty.into() };
    match op {
        AtomicOp::Min | AtomicOp::Max => extremum(mode, op == AtomicOp::Max, old, operand),
        _ => arithmetic(Arithmetic::Add, mode, [old, operand, 0]),
    }
}
