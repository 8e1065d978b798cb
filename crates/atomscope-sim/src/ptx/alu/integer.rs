//! Integer arithmetic. Where only the low bits of a result matter, one operation serves all widths.

use super::{Alu, Clamp, Mode};
use crate::ptx::isa::{LaneMask, Registers, Type};

/// The number that a lane holds as a `ty`.
#[inline(always)]
pub(super) fn value(ty: Type, bits: u64) -> i128 {
    let bits = ty.extend(bits);
    if ty.is_signed() { (bits as i64).into() } else { bits.into() }
}

/// The nearest number that `ty` can hold.
#[inline]
pub(super) fn saturate(ty: Type, value: i128) -> u64 {
    let magnitude_bits = ty.bits() - u32::from(ty.is_signed());
    let lowest = if ty.is_signed() { -1 << magnitude_bits } else { 0 };
    value.clamp(lowest, (1 << magnitude_bits) - 1) as u64
}

#[inline(always)]
fn relu(mode: Mode, value: i128) -> u64 {
    if mode.clamp == Clamp::Relu { value.max(0) as u64 } else { value as u64 }
}

/// The 48-bit product of the low 24 bits of each operand.
fn product_24(ty: Type, a: u64, b: u64) -> u64 {
    let low = |x: u64| if ty.is_signed() { (x << 40) as i64 >> 40 } else { x as i64 & 0xFF_FFFF };
    (low(a) * low(b)) as u64
}

/// The sum of the products of `count` elements: of type `from` in `a`, and of type `ty` in `b`.
fn dot(mode: Mode, count: u32, a: u64, b: u64) -> u64 {
    let element = |ty: Type, packed: u64, i: u32| value(ty, packed >> (i * ty.bits()));
    (0..count).map(|i| element(mode.from, a, i) * element(mode.ty, b, i)).sum::<i128>() as u64
}

/// The distances between the bytes of two words.
fn byte_distances(ty: Type, a: u64, b: u64) -> [u8; 4] {
    [0, 8, 16, 24].map(|shift| value(ty, a >> shift).abs_diff(value(ty, b >> shift)) as u8)
}

pub(crate) fn mul_wide(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    match alu.mode.ty {
        Type::U32 => alu.map(registers, active, |_, [a, b]| (a as u32 as u64) * (b as u32 as u64)),
        _ => mul_wide_any(alu, registers, active),
    }
}

lanewise! {
    fn add(_, a, b) { a.wrapping_add(b) }
    fn sub(_, a, b) { a.wrapping_sub(b) }
    fn add_saturating(m, a, b) { saturate(m.ty, value(m.ty, a) + value(m.ty, b)) }
    fn sub_saturating(m, a, b) { saturate(m.ty, value(m.ty, a) - value(m.ty, b)) }
    fn neg(_, a) { a.wrapping_neg() }
    fn abs(m, a) { (m.ty.extend(a) as i64).unsigned_abs() }
    fn min(m, a, b) { relu(m, value(m.ty, a).min(value(m.ty, b))) }
    fn max(m, a, b) { relu(m, value(m.ty, a).max(value(m.ty, b))) }

    fn mul_low(_, a, b) { a.wrapping_mul(b) }
    fn mad_low(_, a, b, c) { a.wrapping_mul(b).wrapping_add(c) }
    fn mul_wide_any(m, a, b) { m.ty.extend(a).wrapping_mul(m.ty.extend(b)) }
    fn mul_high(m, a, b) { (value(m.ty, a).wrapping_mul(value(m.ty, b)) >> m.ty.bits()) as u64 }
    fn mul24_low(m, a, b) { product_24(m.ty, a, b) }
    fn mul24_high(m, a, b) { product_24(m.ty, a, b) >> 16 }
    /// The ISA leaves division by zero unspecified. It gives all ones here, and never traps.
    fn div(m, a, b) { value(m.ty, a).checked_div(value(m.ty, b)).unwrap_or(-1) as u64 }
    fn rem(m, a, b) { value(m.ty, a).checked_rem(value(m.ty, b)).unwrap_or(-1) as u64 }
    fn sad(m, a, b, c) { c.wrapping_add(value(m.ty, a).abs_diff(value(m.ty, b)) as u64) }
    fn vabsdiff4(m, a, b) { u32::from_le_bytes(byte_distances(m.ty, a, b)).into() }
    fn vabsdiff4_add(m, a, b, c) {
        byte_distances(m.ty, a, b).into_iter().map(u64::from).fold(c, u64::wrapping_add)
    }
    fn dp4a(m, a, b, c) { c.wrapping_add(dot(m, 4, a, b)) }
    fn dp2a_low(m, a, b, c) { c.wrapping_add(dot(m, 2, a, b)) }
    fn dp2a_high(m, a, b, c) { c.wrapping_add(dot(m, 2, a, b >> 16)) }

    fn add_with_carry(_, a, b, carry) { a.wrapping_add(b).wrapping_add(carry & 1) }
    // As in the machine code, a subtraction adds the complement, so its carry means no borrow.
    fn sub_with_borrow(_, a, b, carry) { a.wrapping_sub(b).wrapping_sub(!carry & 1) }
    fn carry_out(m, a, b, carry) {
        let [a, b] = [a, b].map(|x| u128::from(m.ty.truncate(x)));
        ((a + b + u128::from(carry & 1)) >> m.ty.bits()) as u64
    }
    fn borrow_out(m, a, b, carry) {
        let [a, b] = [a, b].map(|x| u128::from(m.ty.truncate(x)));
        (a >= b + u128::from(!carry & 1)).into()
    }
}
