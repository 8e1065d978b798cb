//! Values of up to 16 bytes as integers, which stay in registers where byte slices would not.

use bytemuck::Pod;

/// The value's bytes, the first of them lowest.
#[inline(always)]
pub(crate) fn to_bits<T: Pod>(value: T) -> u128 {
    let mut bytes = [0; 16];
    bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    u128::from_le_bytes(bytes)
}

/// Undoes [`to_bits`], and ignores the bits above the value's.
#[inline(always)]
pub(crate) fn from_bits<T: Pod>(bits: u128) -> T {
    bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}

/// Whether the two are one type. The compiler folds this away.
#[inline(always)]
pub(crate) fn is<A: 'static, B: 'static>() -> bool {
    core::any::TypeId::of::<A>() == core::any::TypeId::of::<B>()
}

/// The same bits as another type, for where [`is`] has shown what a generic one is.
#[inline(always)]
pub(crate) fn cast<From: Pod, To: Pod>(value: From) -> To {
    from_bits(to_bits(value))
}
