//! `cvt`, from the mode's `from` to its `ty`. An integer result fills its lane, since the
//! destination register may be wider than its type.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};

use super::format::{finish, narrow, narrow_to, operand, widen, widen_from};
use super::integer::{saturate, value};
use super::{Alu, Clamp, Mode, Rounding};
use crate::ptx::isa::{LaneMask, Registers, Type};

/// The variants of the 8-bit float conversions.
pub(crate) const E4M3: u8 = 0;
pub(crate) const E5M2: u8 = 1;

/// On `cvt`, `.ftz` concerns single precision alone.
fn side(mode: Mode, ty: Type) -> Mode {
    Mode { ty, flush: mode.flush && ty == Type::F32, ..mode }
}

fn read(mode: Mode, bits: u64) -> f64 {
    widen(mode.from, operand(side(mode, mode.from), bits))
}

fn write(mode: Mode, value: f64) -> u64 {
    finish(side(mode, mode.ty), narrow(mode.ty, mode.rounding, value))
}

fn integral(rounding: Rounding, value: f64) -> f64 {
    match rounding {
        Rounding::Nearest => value.round_ties_even(),
        Rounding::NearestAway => value.round(),
        Rounding::Zero => value.trunc(),
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
    }
}

fn to_integer(mode: Mode, bits: u64) -> u64 {
    let value = read(mode, bits);
    if value.is_nan() {
        let gives_top_bit = mode.from == Type::F64 || mode.ty.bits() == 64;
        return mode.ty.extend(u64::from(gives_top_bit) << (mode.ty.bits() - 1));
    }
    saturate(mode.ty, integral(mode.rounding, value) as i128)
}

fn from_integer(mode: Mode, bits: u64) -> u64 {
    fn rounded<F: Float>(value: i128, rounding: Rounding) -> u64 {
        F::from_i128_r(value, rounding.into()).value.to_bits() as u64
    }
    let value = value(mode.from, bits);
    if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
        return write(mode, value as i64 as f64);
    }
    // Through a double it would be rounded twice.
    let bits = match mode.ty {
        Type::F16 => rounded::<Half>(value, mode.rounding),
        Type::Bf16 => rounded::<BFloat>(value, mode.rounding),
        Type::F32 => rounded::<Single>(value, mode.rounding),
        _ => rounded::<Double>(value, mode.rounding),
    };
    finish(side(mode, mode.ty), bits)
}

/// Rounds a single to the ten bits of fraction that `tf32` keeps.
fn to_tf32(mode: Mode, bits: u64) -> u64 {
    const DROPPED: u64 = (1 << 13) - 1;
    let bias = match mode.rounding {
        _ if !f32::from_bits(bits as u32).is_finite() => return finish(mode, bits) & !DROPPED,
        Rounding::Nearest => DROPPED / 2 + (bits >> 13 & 1),
        Rounding::NearestAway => DROPPED / 2 + 1,
        _ => 0,
    };
    finish(mode, bits.wrapping_add(bias) & !DROPPED) & !DROPPED
}

/// These conversions always saturate to the largest finite value.
fn to_float8(mode: Mode, bits: u64) -> u64 {
    match read(mode, bits) {
        value if value.is_nan() => 0x7F,
        value if mode.clamp == Clamp::Relu && value.is_sign_negative() => 0,
        value if mode.variant == E4M3 => {
            narrow_to::<Float8E4M3FN>(mode.rounding, value.clamp(-448.0, 448.0))
        }
        value => narrow_to::<Float8E5M2>(mode.rounding, value.clamp(-57344.0, 57344.0)),
    }
}

pub(crate) fn integer(alu: &Alu, registers: &mut Registers<'_>, active: LaneMask) {
    let Mode { ty, from, .. } = alu.mode;
    if ty.is_signed() || from.is_signed() {
        return integer_by_sign(alu, registers, active);
    }
    let kept = ty.truncate(from.truncate(u64::MAX));
    alu.map(registers, active, |_, [a]| a & kept);
}

lanewise! {
    fn integer_by_sign(m, a) { m.ty.extend(m.from.extend(a)) }
    fn integer_saturating(m, a) { saturate(m.ty, value(m.from, a)) }
    fn integer_to_float(m, a) { from_integer(m, a) }
    fn float_to_integer(m, a) { to_integer(m, a) }
    fn float(m, a) { write(m, read(m, a)) }
    fn float_to_integral(m, a) { write(m, integral(m.rounding, read(m, a))) }
    fn tf32(m, a) { to_tf32(m, a) }
    fn float_to_float8(m, a) { to_float8(m, a) }
    fn float8_to_float(m, a) {
        let widen = if m.variant == E4M3 { widen_from::<Float8E4M3FN> } else { widen_from::<Float8E5M2> };
        write(m, widen(a & 0xFF))
    }
}
