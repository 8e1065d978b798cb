//! The instructions that move words: `ld`, `st`, `atom.exch` and `atom.cas`, and the fences.
//!
//! Values travel as `u128`, of which inlining leaves only the word's own bits. Each `unsafe fn`
//! needs `cell` to be valid, aligned and in the access's space, and off the stack.
//! None adds the fence that `SeqCst` needs.

use super::{address::*, qualify::*, target::TARGET};
use crate::{
    access::{Access, ConstAccess},
    backends::cuda::lowering::{Level, NAMED_SPACES},
    enums::{Order, Scope, Space},
};

macro_rules! loads_and_stores {
    ($($module:ident $suffix:literal $class:ident $register:ty;)*) => {$(
        mod $module {
            use super::*;

            #[inline(always)]
            pub(super) unsafe fn ld(at: u64, access: Access) -> u128 {
                let old: $register;
                // SAFETY: the caller vouches for the address.
                unsafe {
                    qualified!(access, [Relaxed Acquire], "ld", concat!($suffix, " {}, [{}];"),
                        (out($class) old, in(reg64) at,));
                }
                old.into()
            }

            #[inline(always)]
            pub(super) unsafe fn st(at: u64, new: u128, access: Access) {
                let new = new as $register;
                // SAFETY: the caller vouches for the address.
                unsafe {
                    qualified!(access, [Relaxed Release], "st", concat!($suffix, " [{}], {};"),
                        (in(reg64) at, in($class) new,));
                }
            }
        }
    )*};
}

// PTX has no 8-bit registers.
loads_and_stores! {
    b8 ".u8" reg16 u16;
    b16 ".b16" reg16 u16;
    b32 ".b32" reg32 u32;
    b64 ".b64" reg64 u64;
}

macro_rules! exchanges {
    ($($name:ident ($($operand:ident)*) $text:literal $class:ident $register:ty;)*) => {$(
        #[inline(always)]
        unsafe fn $name(at: u64, $($operand: u128,)* access: Access) -> u128 {
            let old: $register;
            // SAFETY: the caller vouches for the address.
            unsafe {
                qualified!(access, [Relaxed Acquire Release AcqRel], "atom", $text,
                    (out($class) old, in(reg64) at, $(in($class) $operand as $register,)*));
            }
            old.into()
        }
    )*};
}

exchanges! {
    exch_b32 (new) ".exch.b32 {}, [{}], {};" reg32 u32;
    exch_b64 (new) ".exch.b64 {}, [{}], {};" reg64 u64;
    cas_b16 (current new) ".cas.b16 {}, [{}], {}, {};" reg16 u16;
    cas_b32 (current new) ".cas.b32 {}, [{}], {}, {};" reg32 u32;
    cas_b64 (current new) ".cas.b64 {}, [{}], {}, {};" reg64 u64;
}

/// `asm!` has no class for `.b128` registers, so each instruction packs and unpacks its own.
mod b128 {
    use super::*;

    #[inline(always)]
    fn join(low: u64, high: u64) -> u128 {
        u128::from(high) << 64 | u128::from(low)
    }

    #[inline(always)]
    pub(super) unsafe fn ld(at: u64, access: Access) -> u128 {
        let (low, high);
        // SAFETY: the caller vouches for the address.
        unsafe {
            qualified!(access, [Relaxed Acquire], "{{ .reg .b128 %old; ld",
                ".b128 %old, [{}]; mov.b128 {{{}, {}}}, %old; }}",
                (in(reg64) at, out(reg64) low, out(reg64) high,));
        }
        join(low, high)
    }

    #[inline(always)]
    pub(super) unsafe fn st(at: u64, new: u128, access: Access) {
        // SAFETY: the caller vouches for the address.
        unsafe {
            qualified!(access, [Relaxed Release], "{{ .reg .b128 %new; mov.b128 %new, {{{}, {}}}; st",
                ".b128 [{}], %new; }}",
                (in(reg64) new as u64, in(reg64) (new >> 64) as u64, in(reg64) at,));
        }
    }

    #[inline(always)]
    pub(super) unsafe fn exch(at: u64, new: u128, access: Access) -> u128 {
        let (low, high);
        // SAFETY: the caller vouches for the address.
        unsafe {
            qualified!(access, [Relaxed Acquire Release AcqRel],
                "{{ .reg .b128 %old, %new; mov.b128 %new, {{{}, {}}}; atom",
                ".exch.b128 %old, [{}], %new; mov.b128 {{{}, {}}}, %old; }}",
                (in(reg64) new as u64, in(reg64) (new >> 64) as u64, in(reg64) at,
                    out(reg64) low, out(reg64) high,));
        }
        join(low, high)
    }

    #[inline(always)]
    pub(super) unsafe fn cas(at: u64, current: u128, new: u128, access: Access) -> u128 {
        let (low, high);
        // SAFETY: the caller vouches for the address.
        unsafe {
            qualified!(access, [Relaxed Acquire Release AcqRel],
                "{{ .reg .b128 %old, %current, %new; mov.b128 %current, {{{}, {}}}; \
                 mov.b128 %new, {{{}, {}}}; atom",
                ".cas.b128 %old, [{}], %current, %new; mov.b128 {{{}, {}}}, %old; }}",
                (in(reg64) current as u64, in(reg64) (current >> 64) as u64,
                    in(reg64) new as u64, in(reg64) (new >> 64) as u64, in(reg64) at,
                    out(reg64) low, out(reg64) high,));
        }
        join(low, high)
    }
}

/// One generic function for each instruction, which calls the one of `W`'s width.
macro_rules! by_width {
    ($($name:ident $operands:tt -> $result:ty, $role:ident { $($size:literal => $target:path),* })*) => {$(
        by_width!(@one $name $operands $operands $result, $role: $($size $target,)*);
    )*};
    (@call $target:path, $at:ident, ($($operand:ident),*), $access:ident) => {
        $target($at, $($operand,)* $access)
    };
    (@one $name:ident ($($operand:ident),*) $operands:tt $result:ty, $role:ident: $($size:literal $target:path,)*) => {
        #[inline(always)]
        pub(super) unsafe fn $name<W, A: ConstAccess>(cell: *mut W, $($operand: u128,)*) -> $result {
            #[inline(always)]
            unsafe fn of_width<W>(at: u64, $($operand: u128,)* access: Access) -> $result {
                // SAFETY: the caller vouches for the address, whose cell has the arm's width.
                unsafe {
                    match const { size_of::<W>() } {
                        $($size => by_width!(@call $target, at, $operands, access),)*
                        _ => unreachable!("no instruction of this width"),
                    }
                }
            }
            // SAFETY: the caller vouches for `cell`.
            unsafe { located!(of_width::<W>, cell, $operands, A::ACCESS.$role()) }
        }
    };
}

by_width! {
    ld() -> u128, reading { 1 => b8::ld, 2 => b16::ld, 4 => b32::ld, 8 => b64::ld, 16 => b128::ld }
    st(new) -> (), writing { 1 => b8::st, 2 => b16::st, 4 => b32::st, 8 => b64::st, 16 => b128::st }
    exch(new) -> u128, reading { 4 => exch_b32, 8 => exch_b64, 16 => b128::exch }
    cas(current, new) -> u128, reading { 2 => cas_b16, 4 => cas_b32, 8 => cas_b64, 16 => b128::cas }
}

/// `fence.acquire` and `fence.release` are not used: below sm_90, ptxas accepts them and writes an
/// illegal instruction.
#[inline(always)]
pub(super) fn fence<A: ConstAccess>() {
    let access = A::ACCESS;
    // SAFETY: a fence accesses no memory.
    unsafe {
        if const { matches!(A::ACCESS.scope, Scope::Thread) } {
            plain!(access, "", "", ());
        } else if const { A::ACCESS.needs_fence() } {
            each_scope!(access, plain, "fence.sc", ";", ());
        } else {
            each_scope!(access, plain, "fence.acq_rel", ";", ());
        }
    }
}
