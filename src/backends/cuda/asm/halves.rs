//! The conversions and the arithmetic of `f16` and `bf16`.

use super::target::TARGET;
use crate::{
    backends::cuda::lowering::Target,
    enums::{Op, Type},
};
use half::{bf16, f16};

/// One instruction from registers to a register.
macro_rules! pure {
    ($text:expr, $class:ident, $($from:ident $input:expr),*) => {{
        let result;
        // SAFETY: the instruction only computes a register.
        unsafe {
            core::arch::asm!($text, out($class) result, $(in($from) $input,)*
                options(pure, nomem, nostack));
        }
        result
    }};
}

#[inline(always)]
pub(crate) fn f16_to_f32(value: f16) -> f32 {
    pure!("cvt.f32.f16 {}, {};", reg32, reg16 value.to_bits())
}

#[inline(always)]
pub(crate) fn f16_from_f32(value: f32) -> f16 {
    f16::from_bits(pure!("cvt.rn.f16.f32 {}, {};", reg16, reg32 value))
}

#[inline(always)]
pub(crate) fn bf16_to_f32(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

#[inline(always)]
pub(crate) fn bf16_from_f32(value: f32) -> bf16 {
    if const { TARGET.has(Target::BF16_CONVERSION) } {
        return bf16::from_bits(pure!("cvt.rn.bf16.f32 {}, {};", reg16, reg32 value));
    }
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16;
    bf16::from_bits(if value.is_nan() { 0x7fff } else { rounded as u16 })
}

/// `op` on the bits of two halves or pairs, if an instruction does it. With `.rn`, ptxas fuses
/// nothing.
#[inline(always)]
pub(crate) fn compute(op: Op, ty: Option<Type>, a: u32, b: u32) -> Option<u32> {
    macro_rules! on {
        ($ty:literal, $class:ident $register:ty) => {{
            let (a, b) = (a as $register, b as $register);
            let result: $register = match op {
                Op::Add => pure!(concat!("add.rn.", $ty, " {}, {}, {};"), $class, $class a, $class b),
                Op::Sub => pure!(concat!("sub.rn.", $ty, " {}, {}, {};"), $class, $class a, $class b),
                Op::Mul => pure!(concat!("mul.rn.", $ty, " {}, {}, {};"), $class, $class a, $class b),
                _ => return None,
            };
            Some(result.into())
        }};
    }
    let has_bf16 = const { TARGET.has(Target::BF16_ARITHMETIC) };
    match ty? {
        Type::F16 => on!("f16", reg16 u16),
        Type::F16x2 => on!("f16x2", reg32 u32),
        Type::Bf16 if has_bf16 => on!("bf16", reg16 u16),
        Type::Bf16x2 if has_bf16 => on!("bf16x2", reg32 u32),
        _ => None,
    }
}
