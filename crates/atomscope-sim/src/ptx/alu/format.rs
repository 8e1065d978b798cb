//! The float formats, and the modifiers that act on an operand or a result of any of them.
//!
//! Every format widens to `f64` exactly. Rounding other than to nearest, and the narrow formats,
//! go through a software float library.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Clamp, Mode, Rounding};
use crate::ptx::isa::Type;

impl From<Rounding> for Round {
    fn from(rounding: Rounding) -> Self {
        match rounding {
            Rounding::Nearest => Self::NearestTiesToEven,
            Rounding::NearestAway => Self::NearestTiesToAway,
            Rounding::Zero => Self::TowardZero,
            Rounding::Down => Self::TowardNegative,
            Rounding::Up => Self::TowardPositive,
        }
    }
}

#[inline(always)]
pub(super) fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

/// The bits of positive infinity, which are also the mask of the exponent.
#[inline(always)]
fn infinity(ty: Type) -> u64 {
    match ty {
        Type::F16 => 0x7C00,
        Type::Bf16 => 0x7F80,
        Type::F32 => 0x7F80_0000,
        _ => 0x7FF0 << 48,
    }
}

/// The bits of 1.0: the exponent's, less its top bit.
pub(crate) fn one(ty: Type) -> u64 {
    infinity(ty) & infinity(ty) >> 1
}

#[inline(always)]
pub(super) fn magnitude(ty: Type, bits: u64) -> u64 {
    bits & (sign_bit(ty) - 1)
}

#[inline(always)]
pub(super) fn is_nan(ty: Type, bits: u64) -> bool {
    magnitude(ty, bits) > infinity(ty)
}

/// The NaN that arithmetic gives, whatever its operands' payloads.
pub(super) fn canonical_nan(ty: Type) -> u64 {
    if ty == Type::F64 { 0xFFF8 << 48 } else { sign_bit(ty) - 1 }
}

/// A lane's value as an operand: cut to its type, and flushed if the mode says so.
#[inline(always)]
pub(super) fn operand(mode: Mode, bits: u64) -> u64 {
    let is_flushed = mode.flush && bits & infinity(mode.ty) == 0;
    if is_flushed { bits & sign_bit(mode.ty) } else { mode.ty.truncate(bits) }
}

/// Applies the modifiers to a rounded result.
#[inline]
pub(super) fn finish(mode: Mode, bits: u64) -> u64 {
    let (ty, mut bits) = (mode.ty, operand(mode, bits));
    if is_nan(ty, bits) {
        return if mode.clamp == Clamp::Saturate { 0 } else { canonical_nan(ty) };
    }
    if mode.finite && magnitude(ty, bits) == infinity(ty) {
        bits -= 1;
    }
    match mode.clamp {
        Clamp::None => bits,
        _ if bits & sign_bit(ty) != 0 => 0,
        Clamp::Relu => bits,
        Clamp::Saturate => bits.min(one(ty)),
    }
}

#[inline]
pub(super) fn widen(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => widen_from::<Half>(bits & 0xFFFF),
        Type::Bf16 => f32::from_bits((bits << 16) as u32).into(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub(super) fn widen_from<F: FloatConvert<Double>>(bits: u64) -> f64 {
    f64::from_bits(F::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64)
}

/// Rounds a value to a format.
#[inline]
pub(super) fn narrow(ty: Type, rounding: Rounding, value: f64) -> u64 {
    match ty {
        Type::F16 => narrow_to::<Half>(rounding, value),
        Type::Bf16 => narrow_to::<BFloat>(rounding, value),
        Type::F32 if rounding == Rounding::Nearest => (value as f32).to_bits().into(),
        Type::F32 => narrow_to::<Single>(rounding, value),
        _ => value.to_bits(),
    }
}

pub(super) fn narrow_to<F: Float>(rounding: Rounding, value: f64) -> u64
where
    Double: FloatConvert<F>,
{
    let wide = Double::from_bits(value.to_bits().into());
    wide.convert_r(rounding.into(), &mut false).value.to_bits() as u64
}
