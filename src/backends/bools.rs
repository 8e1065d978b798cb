//! A `bool` in an integer instruction. Its cell may hold any byte, and all but zero are true.

use crate::{
    enums::{self, Type},
    op::Op,
    value::{Bits, Value},
};

/// Whether the operand is negated first. For `and`, `true` must keep every bit of a true byte.
pub(super) const fn fills_operand(op: enums::Op, ty: Option<Type>) -> bool {
    matches!((op, ty), (enums::Op::And, Some(Type::Bool)))
}

/// Whether the loop follows the instruction if that finds a byte above 1. `xor` leaves such a byte
/// true, which changes nothing.
pub(super) const fn may_need_loop(op: enums::Op, ty: Option<Type>) -> bool {
    matches!((op, ty), (enums::Op::Xor, Some(Type::Bool)))
}

/// The operand for an integer instruction.
#[inline(always)]
pub(super) fn instruction_operand<T: Value, F: Op>(operand: T) -> T::Word {
    let word = operand.into_word();
    if const { fills_operand(F::KIND, T::KIND) } {
        return Bits::narrow(word.widen().wrapping_neg());
    }
    word
}
