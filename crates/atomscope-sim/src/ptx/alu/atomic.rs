//! The arithmetic of `atom`, `red` and `redux`.

use super::Mode;
use super::float::{Arithmetic, arithmetic, extremum};
use crate::ptx::isa::{AtomicOp, Type};

/// One lane's read-modify-write of one element.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub op: AtomicOp,
    pub ty: Type,
    pub in_global: bool,
    pub operand: u128,
    pub expected: Option<u128>,
}

impl Change {
    /// The value to store, unless a compare-and-swap fails.
    #[inline(always)]
    pub(crate) fn apply(self, old: u128) -> Option<u128> {
        let Self { op, ty, in_global, operand, expected } = self;
        match (expected, op) {
            (Some(expected), _) => (old == expected).then_some(operand),
            (None, AtomicOp::Exch) => Some(operand),
            (None, op) => {
                Some(read_modify_write(op, ty, in_global, old as u64, operand as u64).into())
            }
        }
    }

    /// The bits of a word that it is meant for, as far as its operands show.
    #[inline]
    pub(crate) fn touched(self) -> u32 {
        match (self.expected, self.op) {
            (Some(expected), _) => (self.operand ^ expected) as u32,
            (None, AtomicOp::And) => !self.operand as u32,
            (None, _) => self.operand as u32,
        }
    }

    /// Whether any number of these give one value, whatever their order.
    pub(crate) fn commutes(self) -> bool {
        use AtomicOp::{Add, And, Max, Min, Or, Xor};
        !self.ty.is_float() && matches!(self.op, Add | Min | Max | And | Or | Xor)
    }
}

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
