//! std's atomics as ours, and ours as std's. Only the host has these: on a GPU std's have no scope.

use super::Atomic;
use crate::space::Space;
use core::sync::atomic as std;

macro_rules! ours_of {
    ($([$($generic:ident)?] $std:ty => $value:ty),*) => {$(
        impl<$($generic)?> AsRef<Atomic<$value>> for $std {
            #[inline]
            fn as_ref(&self) -> &Atomic<$value> {
                // SAFETY: both are aligned to their size, and every access through either is atomic
                // at that size. Ours stores only valid values.
                unsafe { Atomic::from_ptr(self.as_ptr()) }
            }
        }
    )*};
}

macro_rules! both_ways {
    ($([$($generic:ident)?] $std:ty => $value:ty),*) => {$(
        ours_of!([$($generic)?] $std => $value);

        impl<Sp: Space, $($generic)?> AsRef<$std> for Atomic<$value, Sp>
        where
            Self: Sync,
        {
            #[inline]
            fn as_ref(&self) -> &$std {
                // SAFETY: both are aligned to their size, and every access through either is atomic
                // at that size. Any bytes are a valid value.
                unsafe { <$std>::from_ptr(self.as_ptr()) }
            }
        }
    )*};
}

// Not the other way: our `bool` may hold any byte.
ours_of!([] std::AtomicBool => bool);

both_ways! {
    [] std::AtomicU8 => u8, [] std::AtomicU16 => u16, [] std::AtomicU32 => u32,
    [] std::AtomicI8 => i8, [] std::AtomicI16 => i16, [] std::AtomicI32 => i32,
    [] std::AtomicUsize => usize, [] std::AtomicIsize => isize, [T] std::AtomicPtr<T> => *mut T
}

#[cfg(target_has_atomic = "64")]
both_ways!([] std::AtomicU64 => u64, [] std::AtomicI64 => i64);
