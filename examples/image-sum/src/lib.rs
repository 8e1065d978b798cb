//! Sums of the images in a layered field. This file is compiled twice: for the host, and to PTX.
//!
//! A field of `n` floats is `layers` equal layers, one after another. Consecutive layers are
//! grouped into `images` equal images.

#![forbid(unsafe_code)]

use atomscope_kernel::prelude::*;
use atomscope_patterns::{Scratch, op::Add, reduce, reduce_segments};

atomscope_kernel::embed_ptx!();

#[cfg(not(atomscope_device))]
mod field;
#[cfg(not(atomscope_device))]
pub use field::Field;

/// Adds the image at `index`, of `len` values, to `sum`.
#[kernel]
pub fn sum_image(
    t: Ctx,
    field: &[f32],
    index: usize,
    len: usize,
    sum: &Atomic<f32, Global>,
    #[shared(uninit)] scratch: &Scratch,
) {
    reduce(t, Add, &field[index * len..][..len], sum, scratch, Device);
}

/// Adds each image, which runs from one of `starts` to the next, to its element of `sums`.
#[kernel]
pub fn sum_images(
    t: Ctx,
    field: &[f32],
    starts: &[usize],
    sums: &[Atomic<f32, Global>],
    #[shared(uninit)] scratch: &Scratch,
) {
    reduce_segments(t, Add, field, starts, sums, scratch, Device);
}
