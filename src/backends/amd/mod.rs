//! AMD GPUs: LLVM's own scoped atomics, reached through the bitcode of `atomscope-amd`.
//!
//! Rust has no `asm!` for this target, and its intrinsics know one scope. LLVM picks the instruction
//! and the cache controls for each architecture, or a loop where there is no instruction.

#[cfg(feature = "half")]
pub(crate) mod halves;
mod word;

use atomscope_amd as shim;

use super::{
    bools::{instruction_operand, may_need_loop},
    retry::{Change, always, retry},
};
use crate::{
    access::{Access, ConstAccess},
    enums::{self, Order, Scope, Space, Type},
    op::{Op, Supports},
    value::{Bits, Value},
};

/// LLVM does not define racing atomics of mixed sizes.
pub(crate) const VECTORS_MIX_WITH_ELEMENTS: bool = false;

/// Refuses a width that the hardware lacks. Call it in a `const` block.
pub(crate) const fn check_target<T: Value>(_: Option<enums::Op>, scope: Scope) {
    assert!(
        size_of::<T>() <= 8 || matches!(scope, Scope::Thread),
        "AMD GPUs have no atomics of 16 bytes: use `atomscope::Locked<T>`, or two `Atomic`s"
    );
}

#[inline(always)]
pub(crate) fn is_lock_free(_size: usize) -> bool {
    true
}

const fn order(order: Order) -> shim::Order {
    match order {
        Order::Relaxed => shim::Order::Monotonic,
        Order::Acquire => shim::Order::Acquire,
        Order::Release => shim::Order::Release,
        Order::AcqRel => shim::Order::AcqRel,
        Order::SeqCst => shim::Order::SeqCst,
    }
}

/// There are no clusters, so the next wider scope serves. Only what `modifies` gains by the promise
/// of coarse-grained memory, and never at `System` scope, which is for the other kinds.
const fn scope(scope: Scope, modifies: bool) -> shim::Scope {
    match (scope, modifies && cfg!(atomscope_coarse_grained)) {
        (Scope::Thread | Scope::Block, false) => shim::Scope::Workgroup,
        (Scope::Thread | Scope::Block, true) => shim::Scope::CoarseWorkgroup,
        (Scope::Cluster | Scope::Device, false) => shim::Scope::Agent,
        (Scope::Cluster | Scope::Device, true) => shim::Scope::CoarseAgent,
        (Scope::System, _) => shim::Scope::System,
    }
}

/// Picks a load, a store or a fence.
const fn moving(access: Access) -> u32 {
    shim::choice(
        order(access.order),
        shim::Order::Monotonic,
        scope(access.scope, false),
        shim::Op::Xchg,
    )
}

const fn modifying(access: Access, op: shim::Op) -> u32 {
    shim::choice(order(access.order), shim::Order::Monotonic, scope(access.scope, true), op)
}

const fn exchanging(access: Access) -> u32 {
    shim::choice(
        order(access.order),
        order(access.failure),
        scope(access.scope, true),
        shim::Op::Xchg,
    )
}

/// Picks a plain load or store, which the compiler still may not tear or repeat.
const ALONE: u32 = shim::choice(
    shim::Order::Monotonic,
    shim::Order::Monotonic,
    shim::Scope::SingleThread,
    shim::Op::Xchg,
);

/// The cell, with its address space made known to LLVM.
#[inline(always)]
unsafe fn located<W, A: ConstAccess>(cell: *mut W) -> *mut W {
    // SAFETY: the caller vouches that `cell` is in its space.
    unsafe {
        match A::ACCESS.space {
            Space::Generic => cell,
            Space::Global => shim::in_global(cell.cast()).cast(),
            Space::Shared => shim::in_shared(cell.cast()).cast(),
        }
    }
}

/// Not every atomic instruction works on the stack, which no other thread can reach.
#[inline(always)]
pub(crate) fn is_private<W, A: ConstAccess>(cell: *mut W) -> bool {
    matches!(A::ACCESS.scope, Scope::Thread)
        || (matches!(A::ACCESS.space, Space::Generic) && shim::is_private(cell.cast()))
}

#[inline(always)]
pub(crate) unsafe fn read<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::load(ALONE, located::<W, A>(cell)) }
}

#[inline(always)]
pub(crate) unsafe fn write<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::store(ALONE, located::<W, A>(cell), new) }
}

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::load(const { moving(A::ACCESS) }, located::<W, A>(cell)) }
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::store(const { moving(A::ACCESS) }, located::<W, A>(cell), new) }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: ConstAccess>(cell: *mut W, new: W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        word::modify(const { modifying(A::ACCESS, shim::Op::Xchg) }, located::<W, A>(cell), new)
    }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<W: Bits, A: ConstAccess, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::exchange(const { exchanging(A::ACCESS) }, located::<W, A>(cell), current, new) }
}

/// LLVM's operation that gives our result, if it has one.
///
/// Its float `min` and `max` promise neither our rule for NaN nor ours for zeros.
const fn instruction(op: enums::Op, ty: Option<Type>) -> Option<shim::Op> {
    use enums::Op::*;
    let Some(ty) = ty else { return None };
    Some(match (op, ty) {
        (Add | Sub, Type::F16 | Type::F32 | Type::F64) => shim::Op::FAdd,
        (Add | Sub, Type::Bf16 | Type::Bf16x2) => shim::Op::FAddBf16,
        (Add | Sub, Type::F16x2) => shim::Op::FAddF16x2,
        (Nand, Type::Bool) => return None,
        _ if !ty.is_integer() && !matches!(ty, Type::Bool) => return None,
        (Add, _) => shim::Op::Add,
        (Sub, _) => shim::Op::Sub,
        (And, _) => shim::Op::And,
        (Or, _) => shim::Op::Or,
        (Xor, _) => shim::Op::Xor,
        (Nand, _) => shim::Op::Nand,
        (Min, _) if ty.is_signed() => shim::Op::Min,
        (Max, _) if ty.is_signed() => shim::Op::Max,
        (Min, _) => shim::Op::UMin,
        (Max, _) => shim::Op::UMax,
        (IncMod, _) => shim::Op::UIncWrap,
        (DecMod, _) => shim::Op::UDecWrap,
        _ => return None,
    })
}

/// What turns the operand of a float `sub` into that of an add, which more hardware has.
const fn negation(op: enums::Op, ty: Option<Type>) -> u128 {
    match (op, ty) {
        (enums::Op::Sub, Some(Type::F16x2 | Type::Bf16x2)) => 0x8000_8000,
        (enums::Op::Sub, Some(ty)) if !ty.is_integer() => 1 << (8 * ty.size() - 1),
        _ => 0,
    }
}

#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    let choice = const {
        match instruction(F::KIND, T::KIND) {
            Some(op) => Some(modifying(A::ACCESS, op)),
            None => None,
        }
    };
    if let Some(choice) = choice {
        let bits = instruction_operand::<T, F>(operand).widen() ^ negation(F::KIND, T::KIND);
        // SAFETY: the caller vouches for `cell`.
        let old = unsafe { word::modify(choice, located::<_, A>(cell), Bits::narrow(bits)) };
        if !(const { may_need_loop(F::KIND, T::KIND) } && old.widen() > 1) {
            return Change::by::<T, F>(old, operand);
        }
    }
    always(retry(
        // SAFETY: the caller vouches for `cell`. A stale value only makes the exchange fail.
        unsafe { read::<_, A>(cell) },
        |seen| Some(Change::by::<T, F>(seen, operand).new),
        // SAFETY: as above.
        |seen, new| unsafe { compare_exchange::<_, A, true>(cell, seen, new) },
    ))
}

#[inline(always)]
pub(crate) fn fence<A: ConstAccess>() {
    if const { matches!(A::ACCESS.scope, Scope::Thread) } {
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
    } else {
        shim::fence(const { moving(A::ACCESS) });
    }
}

#[inline(always)]
pub(crate) fn back_off(_attempt: u32) {
    core::arch::amdgpu::s_sleep::<1>();
}

/// The whole wave goes round while any lane waits. Otherwise a lane that has a lock would stand
/// after the loop, with its work undone, until those who wait for it had left.
#[inline(always)]
pub(crate) fn goes_round_again(waiting: bool) -> bool {
    core::arch::amdgpu::ballot(waiting) != 0
}
