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

/// One of the items that these 16 bytes hold. Through a `u128`, words would be joined and split again.
#[inline(always)]
pub(crate) fn item_of<T: Pod>(words: [u32; 4], at: usize) -> T {
    let (word, shift) = (at * size_of::<T>() / 4, at * size_of::<T>() % 4 * 8);
    match size_of::<T>() {
        ..=4 => cast(words[word] >> shift),
        8 => cast([words[word], words[word + 1]]),
        _ => cast(words),
    }
}

/// Sets an [`item_of`] that was zero.
#[inline(always)]
pub(crate) fn put_item<T: Pod>(words: &mut [u32; 4], at: usize, item: T) {
    let (word, shift) = (at * size_of::<T>() / 4, at * size_of::<T>() % 4 * 8);
    match size_of::<T>() {
        ..=4 => words[word] |= cast::<T, u32>(item) << shift,
        8 => [words[word], words[word + 1]] = cast(item),
        _ => *words = cast(item),
    }
}
