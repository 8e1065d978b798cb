//! Sums of `f16` and `bf16` are made in `f32`. In `bf16`, adding ones would stop at 256.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::bits::{cast, is};

#[inline(always)]
pub(super) fn is_half<T: Pod>() -> bool {
    is::<T, f16>() || is::<T, bf16>()
}

/// Only for a `T` that [`is_half`], like [`narrow`].
#[inline(always)]
pub(super) fn widen<T: Pod>(value: T) -> f32 {
    if is::<T, f16>() { cast::<T, f16>(value).to_f32() } else { cast::<T, bf16>(value).to_f32() }
}

#[inline(always)]
pub(super) fn narrow<T: Pod>(value: f32) -> T {
    if is::<T, f16>() { cast(f16::from_f32(value)) } else { cast(bf16::from_f32(value)) }
}
