//! The `half` crate's conversions, which use the processor's where it has them.

use crate::enums::{Op, Type};
use half::{bf16, f16};

#[inline(always)]
pub(crate) fn f16_to_f32(value: f16) -> f32 {
    value.to_f32()
}

#[inline(always)]
pub(crate) fn f16_from_f32(value: f32) -> f16 {
    f16::from_f32(value)
}

#[inline(always)]
pub(crate) fn bf16_to_f32(value: bf16) -> f32 {
    value.to_f32()
}

#[inline(always)]
pub(crate) fn bf16_from_f32(value: f32) -> bf16 {
    bf16::from_f32(value)
}

/// All arithmetic goes by way of `f32`.
#[inline(always)]
pub(crate) fn compute(_: Op, _: Option<Type>, _: u32, _: u32) -> Option<u32> {
    None
}
