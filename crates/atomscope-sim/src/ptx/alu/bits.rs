//! Moves, logic, shifts, bit fields and byte permutation.

use super::Alu;
use crate::ptx::isa::{LaneMask, Registers, Type};

/// The variant of `shf`, `bmsk` and `szext` that clamps its amounts to 32, where the other wraps.
pub(crate) const CLAMP: u8 = 1;
/// The variant of `bfind` that gives a shift amount, not a position.
pub(crate) const SHIFT_AMOUNT: u8 = 1;

/// For each mode of `prmt`, the selector that the low two bits of its third operand stand for.
pub(crate) const PERMUTE_MODES: [(&str, [u16; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

const NOT_FOUND: u64 = u32::MAX as u64;

/// The lowest `count` bits.
#[inline(always)]
fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

#[inline(always)]
fn amount(variant: u8, bits: u64) -> u32 {
    if variant == CLAMP { (bits as u32).min(32) } else { bits as u32 & 31 }
}

/// Two words as one value, `high` above `low`.
#[inline(always)]
fn join(low: u64, high: u64) -> u64 {
    high << 32 | Type::B32.truncate(low)
}

#[inline(always)]
fn shift_right(ty: Type, a: u64, count: u32) -> u64 {
    if ty.is_signed() {
        (ty.extend(a) as i64).unbounded_shr(count) as u64
    } else {
        ty.truncate(a).unbounded_shr(count)
    }
}

/// The lowest `length` bits, widened by their sign if `ty` has one.
#[inline(always)]
fn field(ty: Type, a: u64, length: u32) -> u64 {
    let is_negative = ty.is_signed() && length > 0 && a >> (length.min(64) - 1) & 1 == 1;
    if is_negative { a | !ones(length) } else { a & ones(length) }
}

fn permute_bytes(bytes: u64, selector: u64) -> u64 {
    (0..4).fold(0, |out, i| {
        let choice = selector >> (4 * i);
        let byte = (bytes >> (8 * (choice & 7))) as u8;
        let byte = if choice & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 };
        out | u64::from(byte) << (8 * i)
    })
}

fn nth_set_bit(mask: u32, base: u32, offset: i32) -> Option<u32> {
    let is_set = |position: &u32| mask.unbounded_shr(*position) & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    match offset {
        _ if base > 31 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    }
}

/// The count of a shift, if it is a constant that leaves some bits. Only such a shift vectorises.
#[inline(always)]
fn fixed_count(alu: &Alu, registers: &Registers<'_>) -> Option<u32> {
    let count = registers.row(alu.src[1])[0] as u32;
    (alu.src[1].reg().is_none() && count < u64::BITS).then_some(count)
}

pub(crate) fn shl(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    match fixed_count(alu, registers) {
        Some(count) => alu.map(registers, active, |_, [a]| a << count),
        None => shl_by_lane(alu, registers, active),
    }
}

pub(crate) fn shr(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    match fixed_count(alu, registers).filter(|_| !alu.mode.ty.is_signed()) {
        Some(count) => alu.map(registers, active, |m, [a]| m.ty.truncate(a) >> count),
        None => shr_by_lane(alu, registers, active),
    }
}

lanewise! {
    fn mov(_, a) { a }
    /// Puts two values of the mode's type side by side.
    fn pack(m, low, high) { high << m.ty.bits() | m.ty.truncate(low) }

    fn and(_, a, b) { a & b }
    fn or(_, a, b) { a | b }
    fn xor(_, a, b) { a ^ b }
    fn not(_, a) { !a }
    fn cnot(m, a) { (m.ty.truncate(a) == 0).into() }
    fn lop3(_, a, b, c, table) {
        let literal = |x: u64, is_true: u32| if is_true == 0 { !x } else { x };
        let term = |row: u32| literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1);
        (0..8).filter(|row| table >> row & 1 == 1).fold(0, |out, row| out | term(row))
    }

    fn shl_by_lane(_, a, count) { a.unbounded_shl(count as u32) }
    fn shr_by_lane(m, a, count) { shift_right(m.ty, a, count as u32) }
    fn funnel_left(m, low, high, count) { join(low, high) << amount(m.variant, count) >> 32 }
    fn funnel_right(m, low, high, count) { join(low, high) >> amount(m.variant, count) }

    fn popc(m, a) { m.ty.truncate(a).count_ones().into() }
    fn clz(m, a) { (m.ty.truncate(a).leading_zeros() + m.ty.bits() - 64).into() }
    fn brev(m, a) { a.reverse_bits() >> (64 - m.ty.bits()) }
    fn bfind(m, a) {
        let a = m.ty.extend(a);
        let magnitude = if m.ty.is_signed() && (a as i64) < 0 { !a } else { a };
        match magnitude.checked_ilog2() {
            Some(position) if m.variant == SHIFT_AMOUNT => (m.ty.bits() - 1 - position).into(),
            Some(position) => position.into(),
            None => NOT_FOUND,
        }
    }
    fn fns(_, mask, base, offset) {
        nth_set_bit(mask as u32, base as u32, offset as i32).map_or(NOT_FOUND, u64::from)
    }

    fn bfe(m, a, position, length) {
        field(m.ty, shift_right(m.ty, a, position as u32 & 0xFF), length as u32 & 0xFF)
    }
    fn bfi(_, inserted, into, position, length) {
        let position = position as u32 & 0xFF;
        let mask = ones(length as u32 & 0xFF).unbounded_shl(position);
        into & !mask | inserted.unbounded_shl(position) & mask
    }
    fn bmsk(m, position, length) { ones(amount(m.variant, length)) << amount(m.variant, position) }
    fn szext(m, a, length) { field(m.ty, a, amount(m.variant, length)) }

    fn prmt(_, a, b, selector) { permute_bytes(join(a, b), selector) }
    /// The variant is an index into [`PERMUTE_MODES`].
    fn prmt_by_mode(m, a, b, choice) {
        let selector = PERMUTE_MODES[usize::from(m.variant)].1[choice as usize & 3];
        permute_bytes(join(a, b), selector.into())
    }
}
