//! NVIDIA GPUs: inline PTX, chosen at compile time by [`crate::lowering`].
//!
//! `core`'s atomics are of no use here: on nvptx64 they drop the order, and have no scopes.
//!
//! Each choice is an `if const`, so that an instruction that the target lacks is never compiled.

#[cfg(not(target_feature = "sm_70"))]
compile_error!(
    "atomscope needs sm_70 or newer, where PTX has orders and scopes. Compile with \
     `-Ctarget-cpu=sm_70` or higher, and with unstable features allowed (a nightly compiler, or \
     RUSTC_BOOTSTRAP=1), without which rustc does not tell a crate its architecture."
);

mod address;
mod derived;
mod moves;
mod native;
mod qualify;
mod weak;

pub(crate) use weak::{read, write};

use super::{Change, always, instruction_operand, is_bool_xor};
use crate::{
    access::Access,
    kinds::{self, Scope, Type},
    lowering::{self, Target, Way},
    op::{Op, Supports},
    value::{Bits, Value},
};

/// The build's target, rounded down to the steps at which an instruction appears.
const TARGET: Target = Target {
    sm: if cfg!(target_feature = "sm_90") { 90 } else { 70 },
    ptx: match () {
        () if cfg!(target_feature = "ptx84") => 84,
        () if cfg!(target_feature = "ptx81") => 81,
        () if cfg!(target_feature = "ptx78") => 78,
        () if cfg!(target_feature = "ptx63") => 63,
        () => 60,
    },
};

/// A word that the device can access atomically.
pub trait Cell {
    #[inline(always)]
    fn is_lock_free() -> bool {
        true
    }
}

impl<W> Cell for W {}

/// Refuses a width that the target lacks. Call it in a `const` block.
#[allow(clippy::assertions_on_constants, reason = "they must fail only for a type that is used")]
pub(crate) const fn check_target<T: Value>(op: Option<kinds::Op>, scope: Scope) {
    let is_by_element = match (op, T::KIND) {
        (Some(op), Some(ty)) => matches!(lowering::way(op, ty, TARGET), Way::Vector),
        _ => false,
    };
    if size_of::<T>() == 16 && !is_by_element && !matches!(scope, Scope::Thread) {
        assert!(
            TARGET.sm >= Target::WIDE.sm,
            "an `Atomic` of 16 bytes needs sm_90: use `atomscope::Locked<T>`, or build for sm_90 \
             and newer only"
        );
        assert!(
            TARGET.has(Target::WIDE),
            "an `Atomic` of 16 bytes needs PTX 8.4: compile with `-Ctarget-feature=+ptx84`, or use \
             `atomscope::Locked<T>`"
        );
    }
}

/// The fence that `SeqCst` starts with.
#[inline(always)]
fn begin<A: Access>() {
    if const { A::HOW.needs_fence() } {
        moves::fence::<A>();
    }
}

/// `atom` and ordered accesses are undefined on the stack, which no other thread can reach.
#[inline(always)]
pub(crate) fn is_private<W, A: Access>(cell: *mut W) -> bool {
    matches!(A::HOW.scope, Scope::Thread) || address::is_on_stack(cell, A::HOW.space)
}

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: Access>(cell: *mut W) -> W {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    W::narrow(unsafe { moves::ld::<W, A>(cell) })
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: Access>(cell: *mut W, new: W) {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe { moves::st::<W, A>(cell, new.widen()) }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: Access>(cell: *mut W, new: W) -> W {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { size_of::<W>() >= 4 } {
            W::narrow(moves::exch::<W, A>(cell, new.widen()))
        } else {
            always(derived::looped::<W, A, false>(cell, |_| Some(new))).old
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<W: Bits, A: Access, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { size_of::<W>() >= 4 || (size_of::<W>() == 2 && TARGET.has(Target::CAS_16)) } {
            derived::exchange::<W, A>(cell, current, new)
        } else {
            derived::looped::<W, A, true>(cell, |seen| (seen == current).then_some(new))
                .map(|change| change.old)
        }
    }
}

const fn goes<T: Value, F: Op>(way: Way) -> bool {
    let chosen = match T::KIND {
        Some(ty) => lowering::way(F::KIND, ty, TARGET),
        None => Way::Loop,
    };
    chosen as u8 == way as u8
}

const fn sign_bits<T: Value>() -> u128 {
    match T::KIND {
        Some(ty) => lowering::sign_bits(ty),
        None => 0,
    }
}

/// The operand of the instruction: PTX cannot subtract atomically, so that adds the negation.
#[inline(always)]
fn addend<T: Value, F: Op>(operand: T) -> u128 {
    let bits = operand.into_word().widen();
    match (F::KIND, const { sign_bits::<T>() }) {
        (kinds::Op::Sub, 0) => bits.wrapping_neg(),
        (kinds::Op::Sub, signs) => native::negation::<T>(bits).unwrap_or(bits ^ signs),
        _ => bits,
    }
}

#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: Access, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    let from = |old| Change::by::<T, F>(old, operand);
    let bits = addend::<T, F>(operand);
    begin::<A>();
    // SAFETY: the caller vouches for `cell`, and each way applies to `T`'s width.
    unsafe {
        if const { goes::<T, F>(Way::Vector) } {
            return derived::vector_add::<T, A, RETURNS>(cell, bits);
        } else if const { goes::<T, F>(Way::Native) } {
            let old = native::issue::<T, F, A, RETURNS>(cell, bits);
            let new = if const { matches!(T::KIND, Some(Type::F32)) } {
                native::sum_f32(old, bits, address::is_global(cell, A::HOW.space))
            } else if const { sign_bits::<T>() != 0 } {
                native::sum::<T>(old, bits)
            } else {
                return from(Bits::narrow(old));
            };
            return Change { old: Bits::narrow(old), new: Bits::narrow(new) };
        } else if const { goes::<T, F>(Way::FloatBits) && size_of::<T>() == 4 } {
            let old = derived::float_bits::<i32, u32, F, A>(cell.cast(), bits as u32);
            return from(Bits::narrow(old.into()));
        } else if const { goes::<T, F>(Way::FloatBits) } {
            let old = derived::float_bits::<i64, u64, F, A>(cell.cast(), bits as u64);
            return from(Bits::narrow(old.into()));
        } else if const { is_bool_xor::<T, F>() } {
            let old = derived::masked::<_, F, A, true>(cell, operand.into_word());
            if old.widen() <= 1 {
                return from(old);
            }
        } else if const { goes::<T, F>(Way::MaskedWord) } {
            let operand = instruction_operand::<T, F>(operand);
            return from(derived::masked::<_, F, A, RETURNS>(cell, operand));
        }
        always(derived::looped::<_, A, false>(cell, |seen| Some(from(seen).new)))
    }
}

#[inline(always)]
pub(crate) fn fence<A: Access>() {
    moves::fence::<A>();
}

#[inline(always)]
pub(crate) fn back_off(attempt: u32) {
    if const { TARGET.has(Target::CAS_16) } {
        let nanoseconds = 16u32 << attempt.min(6);
        // SAFETY: sleeping accesses no memory.
        unsafe {
            core::arch::asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nomem, nostack))
        }
    }
}

#[cfg(feature = "half")]
#[inline(always)]
pub(crate) fn f16_to_f32(value: half::f16) -> f32 {
    let wide;
    // SAFETY: the instruction only computes a register.
    unsafe {
        core::arch::asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) value.to_bits(),
            options(pure, nomem, nostack));
    }
    wide
}

#[cfg(feature = "half")]
#[inline(always)]
pub(crate) fn f16_from_f32(value: f32) -> half::f16 {
    let bits;
    // SAFETY: the instruction only computes a register.
    unsafe {
        core::arch::asm!("cvt.rn.f16.f32 {}, {};", out(reg16) bits, in(reg32) value,
            options(pure, nomem, nostack));
    }
    half::f16::from_bits(bits)
}
