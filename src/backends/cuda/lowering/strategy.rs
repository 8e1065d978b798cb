//! Which instructions serve an operation, and with which operands.

use super::{forms::form, target::Target};
use crate::{
    backends::bools,
    enums::{Op, Scope, Type},
};

/// The ways to do a read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// One instruction. A subtraction adds the negated operand.
    Native,
    /// One bitwise instruction on the containing word, with an operand that spares the neighbours.
    MaskedWord,
    /// That, and the loop after it if it found a byte above 1.
    MaskedWordThenLoop,
    /// An integer minimum or maximum of a float's bits: see `backends/float_bits.rs`.
    FloatBits,
    /// One vector instruction where the target and the address allow, else one add for each 4 bytes.
    Vector,
    /// A compare-and-swap loop, on the containing word if [`is_on_word`].
    Loop,
}

impl Strategy {
    /// `ty` is `None` for a user's type.
    pub(crate) const fn of_arithmetic(op: Op, ty: Option<Type>, target: Target) -> Self {
        let Some(ty) = ty else { return Self::Loop };
        match (op, ty) {
            (Op::Add | Op::Sub, _) if vector_part(ty).is_some() => Self::Vector,
            _ if form(instruction_op(op), ty, target).is_some() => Self::Native,
            _ if bools::may_need_loop(op, Some(ty)) => Self::MaskedWordThenLoop,
            (Op::And | Op::Or | Op::Xor, _) if is_on_word(ty.size()) => Self::MaskedWord,
            // Not `Minimum` or `Maximum`: the integer instruction would overwrite a stored NaN.
            (Op::Min | Op::Max, Type::F32 | Type::F64) => Self::FloatBits,
            _ => Self::Loop,
        }
    }

    pub(crate) const fn of_swap(size: usize) -> Self {
        if is_on_word(size) { Self::Loop } else { Self::Native }
    }

    pub(crate) const fn of_compare_exchange(size: usize, target: Target) -> Self {
        if size == 2 && target.has(Target::CAS_16) { Self::Native } else { Self::of_swap(size) }
    }
}

/// Whether a call accesses 16 bytes at once, and so needs [`Target::WIDE`].
pub(crate) const fn is_wide(size: usize, op: Option<Op>, ty: Option<Type>, scope: Scope) -> bool {
    let is_by_part =
        matches!((op, ty), (Some(Op::Add | Op::Sub), Some(ty)) if vector_part(ty).is_some());
    size == 16 && !is_by_part && !matches!(scope, Scope::Thread)
}

/// Whether a loop on a cell of this size works on its aligned 4-byte word.
pub(crate) const fn is_on_word(size: usize) -> bool {
    size < 4
}

/// What the neighbours get in the operand of a bitwise instruction on the containing word.
#[inline(always)]
pub(crate) const fn identity(op: Op) -> u32 {
    if matches!(op, Op::And) { u32::MAX } else { 0 }
}

/// The type of each 4 bytes of a vector that is wider than that.
pub(crate) const fn vector_part(ty: Type) -> Option<Type> {
    match ty {
        Type::F32x2 | Type::F32x4 => Some(Type::F32),
        Type::F16x4 | Type::F16x8 => Some(Type::F16x2),
        Type::Bf16x4 | Type::Bf16x8 => Some(Type::Bf16x2),
        _ => None,
    }
}

/// The operation that the instruction does. PTX cannot subtract atomically.
pub(crate) const fn instruction_op(op: Op) -> Op {
    match op {
        Op::Sub | Op::Inc | Op::Dec => Op::Add,
        other => other,
    }
}

/// The sign bit of each float in a `ty`, or zero for any other type.
pub(crate) const fn sign_bits(ty: Type) -> u128 {
    match ty {
        Type::F16 | Type::Bf16 => 1 << 15,
        Type::F16x2 | Type::Bf16x2 => 1 << 31 | 1 << 15,
        Type::F32 => 1 << 31,
        Type::F64 => 1 << 63,
        Type::F32x2 => 1 << 63 | 1 << 31,
        Type::F32x4 => 1 << 127 | 1 << 95 | 1 << 63 | 1 << 31,
        Type::F16x4 | Type::Bf16x4 => 0x8000_8000_8000_8000,
        Type::F16x8 | Type::Bf16x8 => 0x8000_8000_8000_8000_8000_8000_8000_8000,
        _ => 0,
    }
}

/// How the operand of a subtraction becomes that of an add.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Negation {
    Integer,
    /// `neg` on the float's type, which gives less machine code than flipping its sign bit does.
    Float(Type),
    /// `xor` with these bits.
    Signs(u128),
}

impl Negation {
    /// For a type whose subtraction is [`Strategy::Native`] or [`Strategy::Vector`].
    pub(crate) const fn of(ty: Type) -> Self {
        match (ty, sign_bits(ty)) {
            (_, 0) => Self::Integer,
            (Type::F16 | Type::Bf16 | Type::F32 | Type::F64, _) => Self::Float(ty),
            (_, signs) => Self::Signs(signs),
        }
    }
}

/// Whether the native add flushes subnormal inputs and results, if the cell is in global memory.
pub(crate) const fn flushes_in_global(ty: Type) -> bool {
    matches!(ty, Type::F32)
}
