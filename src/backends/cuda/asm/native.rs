//! The `atom` and `red` instructions, stamped out from the table of native forms.
//!
//! Each `unsafe fn` needs `cell` to be valid, aligned, in the access's space and off the stack. None adds
//! the fence that `SeqCst` needs.

use super::{address::*, qualify::*, target::TARGET};
use crate::{
    access::{Access, ConstAccess},
    backends::cuda::lowering::{
        Level, NAMED_SPACES, flushes_in_global, instruction_op, native_forms,
    },
    enums::{self, Order, Space, Type},
    op::Op,
    value::Value,
};

#[rustfmt::skip]
macro_rules! register {
    (reg16) => { u16 };
    (reg32) => { u32 };
    (reg64) => { u64 };
}

#[inline(always)]
fn fence_if(is_needed: bool, access: Access) {
    if is_needed {
        // SAFETY: a fence accesses no memory.
        unsafe { each_scope!(access, plain, "fence.acq_rel", ";", ()) }
    }
}

/// One form's `atom` and `red`, by the shape of its registers.
macro_rules! instructions {
    (vector2 $text:literal) => {
        instructions!($text reg32 "{{{}, {}}}" [a 0, b 32]);
    };
    (vector4 $text:literal) => {
        instructions!($text reg32 "{{{}, {}, {}, {}}}" [a 0, b 32, c 64, d 96]);
    };
    ($class:ident $text:literal) => {
        instructions!($text $class "{}" [a 0]);
    };
    ($text:literal $class:ident $slots:literal [$($part:ident $shift:literal),*]) => {
        #[inline(always)]
        pub(super) unsafe fn atom(at: u64, operand: u128, access: Access) -> u128 {
            $(let $part: register!($class);)*
            let (before, after) = access.fences_around(TYPE);
            fence_if(before, access);
            // SAFETY: the caller vouches for the address.
            unsafe {
                qualified!(access, [Relaxed Acquire Release AcqRel], "atom",
                    concat!(".", $text, " ", $slots, ", [{}], ", $slots, ";"),
                    ($(out($class) $part,)* in(reg64) at,
                        $(in($class) (operand >> $shift) as register!($class),)*));
            }
            fence_if(after, access);
            $(u128::from($part) << $shift)|*
        }

        #[inline(always)]
        pub(super) unsafe fn red(at: u64, operand: u128, access: Access) {
            fence_if(access.fences_around(TYPE).0, access);
            // SAFETY: the caller vouches for the address.
            unsafe {
                qualified!(access, [Relaxed Release], "red", concat!(".", $text, " [{}], ", $slots, ";"),
                    (in(reg64) at, $(in($class) (operand >> $shift) as register!($class),)*));
            }
        }
    };
}

/// A generic function that calls the `atom` or the `red` of the row for `F` and `T`.
macro_rules! by_row {
    ($function:ident -> $result:ty: $($name:ident $op:ident [$($type:ident)*];)*) => {
        #[inline(always)]
        unsafe fn $function<T: Value, F: Op>(at: u64, operand: u128, access: Access) -> $result {
            $(if const { matches!((instruction_op(F::KIND), T::KIND), (enums::Op::$op, Some($(Type::$type)|*))) } {
                // SAFETY: the caller vouches for the address, whose cell has this row's width.
                return unsafe { $name::$function(at, operand, access) };
            })*
            unreachable!("no such native form")
        }
    };
}

macro_rules! stamp {
    ($($name:ident $op:ident [$($type:ident)*] $text:literal $registers:ident $sm:literal $ptx:literal $($sum:literal)?;)*) => {
        $(mod $name {
            use super::*;
            pub(super) const TYPE: Type = [$(Type::$type),*][0];
            instructions!($registers $text);
        })*

        by_row!(atom -> u128: $($name $op [$($type)*];)*);
        by_row!(red -> (): $($name $op [$($type)*];)*);

        /// What the native add of `T` stores, if that is a float.
        #[inline(always)]
        pub(super) fn sum<T: Value>(old: u128, operand: u128, is_global: bool) -> Option<u128> {
            if const { matches!(T::KIND, Some(ty) if flushes_in_global(ty)) } && is_global {
                return Some(add!("add.rn.ftz.f32", reg32, old, operand));
            }
            $($(if const { matches!(T::KIND, Some($name::TYPE)) } {
                return Some(add!($sum, $registers, old, operand));
            })?)*
            None
        }
    };
}

macro_rules! add {
    ($text:literal, $class:ident, $a:ident, $b:ident) => {{
        let sum: register!($class);
        // SAFETY: the instruction only computes a register.
        unsafe {
            core::arch::asm!(concat!($text, " {}, {}, {};"),
                out($class) sum, in($class) $a as register!($class), in($class) $b as register!($class),
                options(pure, nomem, nostack));
        }
        sum.into()
    }};
}

native_forms!(stamp);

/// Does the native form of `F` on `T`, and returns the old bits. Without `RETURNS` it may be a `red`,
/// and the result has no meaning.
#[inline(always)]
pub(super) unsafe fn issue<T: Value, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: u128,
) -> u128 {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { RETURNS || !A::ACCESS.allows_red() } {
            return located!(atom::<T, F>, cell, (operand), A::ACCESS.reading());
        }
        located!(red::<T, F>, cell, (operand), A::ACCESS);
    }
    0
}

/// `neg` on the bits of the float `ty`.
#[inline(always)]
pub(super) fn negation(ty: Type, operand: u128) -> u128 {
    macro_rules! neg {
        ($text:literal, $class:ident) => {{
            let negated: register!($class);
            // SAFETY: the instruction only computes a register.
            unsafe {
                core::arch::asm!(concat!($text, " {}, {};"),
                    out($class) negated, in($class) operand as register!($class),
                    options(pure, nomem, nostack));
            }
            negated.into()
        }};
    }
    match ty {
        Type::F16 => neg!("neg.f16", reg16),
        Type::Bf16 => neg!("neg.bf16", reg16),
        Type::F32 => neg!("neg.f32", reg32),
        _ => neg!("neg.f64", reg64),
    }
}
