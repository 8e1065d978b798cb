//! LLVM's own `half`, for which it picks the instructions. Rust has no type for `bfloat`.

use crate::enums::{Op, Type};
use half::bf16;

#[inline(always)]
pub(crate) fn f16_to_f32(value: half::f16) -> f32 {
    f16::from_bits(value.to_bits()) as f32
}

#[inline(always)]
pub(crate) fn f16_from_f32(value: f32) -> half::f16 {
    half::f16::from_bits((value as f16).to_bits())
}

#[inline(always)]
pub(crate) fn bf16_to_f32(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

#[inline(always)]
pub(crate) fn bf16_from_f32(value: f32) -> bf16 {
    bf16::from_bits(atomscope_amd::bf16_from_f32(value))
}

/// LLVM narrows the arithmetic on `f32` by itself.
#[inline(always)]
pub(crate) fn compute(_: Op, _: Option<Type>, _: u32, _: u32) -> Option<u32> {
    None
}
