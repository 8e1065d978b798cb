//! std's atomic for each word, or portable-atomic's where std has none.

use crate::kinds::Op;
use core::sync::atomic::{self, Ordering};

#[cfg(target_has_atomic = "64")]
use core::sync::atomic as wide;
#[cfg(not(target_has_atomic = "64"))]
use portable_atomic as wide;

/// A word that the host can access atomically.
///
/// # Safety
///
/// Each method needs `cell` to be valid, aligned to its size, and accessed only by atomics of that
/// size meanwhile.
#[allow(clippy::missing_safety_doc)]
pub trait Cell: Sized {
    fn is_lock_free() -> bool;
    unsafe fn load(cell: *mut Self, order: Ordering) -> Self;
    unsafe fn store(cell: *mut Self, new: Self, order: Ordering);
    unsafe fn swap(cell: *mut Self, new: Self, order: Ordering) -> Self;
    unsafe fn compare_exchange<const WEAK: bool>(
        cell: *mut Self,
        current: Self,
        new: Self,
        orders: [Ordering; 2],
    ) -> Result<Self, Self>;

    /// Does `op` and returns the old word, or `None` if there is no such method.
    #[inline(always)]
    unsafe fn fetch(
        _cell: *mut Self,
        _op: Op,
        _signed: bool,
        _: Self,
        _: Ordering,
    ) -> Option<Self> {
        None
    }
}

macro_rules! moves {
    ($atomic:ty) => {
        #[inline(always)]
        unsafe fn load(cell: *mut Self, order: Ordering) -> Self {
            // SAFETY: the caller vouches for `cell`.
            unsafe { <$atomic>::from_ptr(cell) }.load(order)
        }

        #[inline(always)]
        unsafe fn store(cell: *mut Self, new: Self, order: Ordering) {
            // SAFETY: the caller vouches for `cell`.
            unsafe { <$atomic>::from_ptr(cell) }.store(new, order)
        }

        #[inline(always)]
        unsafe fn swap(cell: *mut Self, new: Self, order: Ordering) -> Self {
            // SAFETY: the caller vouches for `cell`.
            unsafe { <$atomic>::from_ptr(cell) }.swap(new, order)
        }

        #[inline(always)]
        unsafe fn compare_exchange<const WEAK: bool>(
            cell: *mut Self,
            current: Self,
            new: Self,
            [success, failure]: [Ordering; 2],
        ) -> Result<Self, Self> {
            // SAFETY: the caller vouches for `cell`.
            let cell = unsafe { <$atomic>::from_ptr(cell) };
            if WEAK {
                cell.compare_exchange_weak(current, new, success, failure)
            } else {
                cell.compare_exchange(current, new, success, failure)
            }
        }
    };
}

macro_rules! integers {
    ($($bits:literal in $source:ident),*) => {paste::paste! {$(
        impl Cell for [<u $bits>] {
            #[inline]
            fn is_lock_free() -> bool {
                portable_atomic::[<AtomicU $bits>]::is_lock_free()
            }

            moves!($source::[<AtomicU $bits>]);

            // Not `inline(always)`: an unoptimised build would copy every arm into every call.
            #[inline]
            unsafe fn fetch(cell: *mut Self, op: Op, signed: bool, v: Self, order: Ordering) -> Option<Self> {
                // SAFETY: the caller vouches for `cell`, and both views have one size.
                let (unsigned, as_signed) = unsafe {
                    ($source::[<AtomicU $bits>]::from_ptr(cell), $source::[<AtomicI $bits>]::from_ptr(cell.cast()))
                };
                Some(match op {
                    Op::Add => unsigned.fetch_add(v, order),
                    Op::Sub => unsigned.fetch_sub(v, order),
                    Op::And => unsigned.fetch_and(v, order),
                    Op::Or => unsigned.fetch_or(v, order),
                    Op::Xor => unsigned.fetch_xor(v, order),
                    Op::Nand => unsigned.fetch_nand(v, order),
                    Op::Min if signed => as_signed.fetch_min(v.cast_signed(), order).cast_unsigned(),
                    Op::Max if signed => as_signed.fetch_max(v.cast_signed(), order).cast_unsigned(),
                    Op::Min => unsigned.fetch_min(v, order),
                    Op::Max => unsigned.fetch_max(v, order),
                    _ => return None,
                })
            }
        }
    )*}};
}

integers!(8 in atomic, 16 in atomic, 32 in atomic, 64 in wide, 128 in portable_atomic);

impl Cell for *mut () {
    #[inline]
    fn is_lock_free() -> bool {
        true
    }

    moves!(atomic::AtomicPtr<()>);
}
