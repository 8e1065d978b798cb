//! std's atomic for each word, or portable-atomic's where std has none.

use crate::{enums::Op, value::Bits};
use core::sync::atomic::{self, Ordering};

#[cfg(target_has_atomic = "64")]
use core::sync::atomic as wide;
#[cfg(not(target_has_atomic = "64"))]
use portable_atomic as wide;

/// Declares what the host does to a word, once for any word and once for those that std knows.
macro_rules! cells {
    ($($(#[$doc:meta])* $trait:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Each method needs `cell` to be valid, aligned to its size, and accessed only by atomics
        /// of that size meanwhile.
        pub(super) trait $trait: Sized {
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
            unsafe fn fetch(cell: *mut Self, op: Op, signed: bool, v: Self, order: Ordering) -> Option<Self>;
        }
    )*};
}

cells! {
    /// Any word, which is one of those that are [`Std`].
    Cell;
    /// A word that has an atomic type.
    Std;
}

/// Evaluates `$body` with `$own` as the type that `W` is.
macro_rules! as_own {
    ($own:ident => $body:expr) => {
        as_own!($own => $body; 0 *mut (), 1 u8, 2 u16, 4 u32, 8 u64, _ u128)
    };
    ($own:ident => $body:expr; $($size:tt $word:ty),*) => {
        match const { if W::IS_POINTER_WORD { 0 } else { size_of::<W>() } } {
            $($size => {
                type $own = $word;
                $body
            })*
        }
    };
}

/// `A` and `B` must be one type.
#[inline(always)]
unsafe fn same<A: Copy, B: Copy>(value: A) -> B {
    union Both<A: Copy, B: Copy> {
        given: A,
        wanted: B,
    }
    // SAFETY: the caller vouches that the types are one.
    unsafe { Both { given: value }.wanted }
}

impl<W: Bits> Cell for W {
    #[inline(always)]
    unsafe fn load(cell: *mut W, order: Ordering) -> W {
        // SAFETY: the caller vouches for `cell`, and `Own` is `W`.
        unsafe { as_own!(Own => same(<Own as Std>::load(cell.cast(), order))) }
    }

    #[inline(always)]
    unsafe fn store(cell: *mut W, new: W, order: Ordering) {
        // SAFETY: the caller vouches for `cell`, and `Own` is `W`.
        unsafe { as_own!(Own => <Own as Std>::store(cell.cast(), same(new), order)) }
    }

    #[inline(always)]
    unsafe fn swap(cell: *mut W, new: W, order: Ordering) -> W {
        // SAFETY: the caller vouches for `cell`, and `Own` is `W`.
        unsafe { as_own!(Own => same(<Own as Std>::swap(cell.cast(), same(new), order))) }
    }

    #[inline(always)]
    unsafe fn compare_exchange<const WEAK: bool>(
        cell: *mut W,
        current: W,
        new: W,
        orders: [Ordering; 2],
    ) -> Result<W, W> {
        // SAFETY: the caller vouches for `cell`, and `Own` is `W`.
        unsafe {
            as_own!(Own => {
                same(<Own as Std>::compare_exchange::<WEAK>(cell.cast(), same(current), same(new), orders))
            })
        }
    }

    #[inline(always)]
    unsafe fn fetch(cell: *mut W, op: Op, signed: bool, v: W, order: Ordering) -> Option<W> {
        // SAFETY: the caller vouches for `cell`, and `Own` is `W`.
        unsafe {
            as_own!(Own => same(<Own as Std>::fetch(cell.cast(), op, signed, same(v), order)))
        }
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
        impl Std for [<u $bits>] {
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

impl Std for *mut () {
    moves!(atomic::AtomicPtr<()>);

    #[inline]
    unsafe fn fetch(cell: *mut Self, op: Op, _: bool, v: Self, order: Ordering) -> Option<Self> {
        // SAFETY: the caller vouches for `cell`.
        let cell = unsafe { atomic::AtomicPtr::from_ptr(cell) };
        Some(match op {
            Op::Add => cell.fetch_byte_add(v.addr(), order),
            Op::Sub => cell.fetch_byte_sub(v.addr(), order),
            Op::And => cell.fetch_and(v.addr(), order),
            Op::Or => cell.fetch_or(v.addr(), order),
            Op::Xor => cell.fetch_xor(v.addr(), order),
            _ => return None,
        })
    }
}
