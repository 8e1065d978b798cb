//! Sums of `f16` and `bf16` are made in `f32`. In `bf16`, adding ones would stop at 256.

use atomscope::Half;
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
    if is::<T, f16>() { cast::<T, f16>(value).widen() } else { cast::<T, bf16>(value).widen() }
}

#[inline(always)]
pub(super) fn narrow<T: Pod>(value: f32) -> T {
    if is::<T, f16>() { cast(f16::narrow(value)) } else { cast(bf16::narrow(value)) }
}
