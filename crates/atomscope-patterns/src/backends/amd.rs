//! On AMD, plain Rust and shuffles serve for all that NVIDIA has special instructions for.

/// No instruction combines a word from each lane.
#[inline(always)]
pub(crate) fn reduce_words<F>(_mask: u32, _word: u32, _signed: bool) -> Option<u32> {
    None
}

/// The instructions' treatment of NaN and zeros differs by architecture and by mode.
#[inline(always)]
pub(crate) fn extreme<T>(_: T, _: T, _greater: bool) -> Option<T> {
    None
}
