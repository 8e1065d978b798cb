//! The host's alignment of 16-byte integers, which this target aligns to 8.
//!
//! A value that has one and then a lock would be shorter here, so a buffer of them could not be
//! shared. Only the type tells a `u128` from a `[u64; 2]`, and so this needs specialization.

use core::panic::{RefUnwindSafe, UnwindSafe};

/// A field of no size, which aligns its struct as a `T` would on the host.
pub(crate) type AsOnHost<T> = [<T as Aligned>::Unit; 0];

pub(crate) trait Aligned {
    /// The bounds keep the struct's auto traits, since a default is opaque to them.
    type Unit: Copy + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static;
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(crate) struct Sixteen;

impl<T> Aligned for T {
    default type Unit = ();
}

impl Aligned for u128 {
    type Unit = Sixteen;
}

impl Aligned for i128 {
    type Unit = Sixteen;
}

impl<T, const N: usize> Aligned for [T; N] {
    type Unit = <T as Aligned>::Unit;
}
