//! The instruction set, as tables in the order of their opcodes.

pub(super) mod memory;
pub(super) mod refused;
pub(super) mod scalar;
pub(super) mod vector;
pub(super) mod vector3;

use super::alu::{Function, Type, float, integer};

/// An instruction that computes a function of its sources. `Extra` is what its family adds.
#[derive(Debug)]
pub(super) struct Row<Extra> {
    pub opcode: u16,
    pub name: &'static str,
    pub result: Type,
    pub sources: &'static [Type],
    pub function: Function,
    pub extra: Extra,
}

pub(super) fn find<Extra>(
    table: &'static [Row<Extra>],
    opcode: u32,
) -> Option<&'static Row<Extra>> {
    table.binary_search_by_key(&opcode, |row| row.opcode.into()).ok().map(|index| &table[index])
}

pub(super) const MOVE: Function = Function::Unary(|a| a);
const ADD: Function = Function::Binary(u64::wrapping_add);
const SUB: Function = Function::Binary(u64::wrapping_sub);
const SUBREV: Function = Function::Binary(|a, b| b.wrapping_sub(a));
const MUL: Function = Function::Binary(u64::wrapping_mul);
const MUL_HIGH: Function = Function::Binary(integer::multiply_high);
const MAD: Function = Function::Ternary(integer::multiply_add);
const MIN: Function = Function::Binary(integer::min);
const MAX: Function = Function::Binary(integer::max);
const NOT: Function = Function::Unary(|a| !a);
const AND: Function = Function::Binary(|a, b| a & b);
const OR: Function = Function::Binary(|a, b| a | b);
const XOR: Function = Function::Binary(|a, b| a ^ b);
const XNOR: Function = Function::Binary(|a, b| !(a ^ b));
const REVERSE: Function = Function::Unary(|a| a.reverse_bits() >> 32);
const SHL16: Function = Function::Binary(|by, a| integer::left::<16>(a, by));
const SHR16: Function = Function::Binary(|by, a| integer::signed_right::<16>(a, by));
const FADD: Function = Function::Float2(|a, b| a + b);
const FMUL: Function = Function::Float2(|a, b| a * b);
const FMA: Function = Function::Float3(float::narrow_fma);
const FMIN: Function = Function::Binary(float::min);
const FMAX: Function = Function::Binary(float::max);

/// A sum of products of the `BITS`-wide elements of two words.
fn dot<const BITS: u32, const SIGNED: bool>(a: u64, b: u64, sum: u64) -> u64 {
    integer::sum_elements([a, b, sum], BITS, SIGNED, u64::wrapping_mul)
}
