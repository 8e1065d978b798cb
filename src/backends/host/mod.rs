//! The host: std's atomics, at the order that was asked for and at every scope but `Thread`.
//!
//! Every access to a cell has the cell's full width, since Rust forbids racing accesses of mixed
//! sizes. So a vector adds in one loop here, not element by element.

#[cfg(not(target_has_atomic = "32"))]
compile_error!("atomscope needs a target with compare-and-swap, such as thumbv7m or riscv32imac");

mod cell;
#[cfg(feature = "half")]
pub(crate) mod halves;

use super::{
    bools::{instruction_operand, may_need_loop},
    retry::{Change, always, retry},
};
use crate::{
    access::ConstAccess,
    enums::{self, Order, Scope, Space, Type},
    op::{Op, Supports},
    value::{Bits, Value},
};
use cell::Cell;
use core::sync::atomic::{self, Ordering};

const fn ordering(order: Order) -> Ordering {
    match order {
        Order::Relaxed => Ordering::Relaxed,
        Order::Acquire => Ordering::Acquire,
        Order::Release => Ordering::Release,
        Order::AcqRel => Ordering::AcqRel,
        Order::SeqCst => Ordering::SeqCst,
    }
}

pub(crate) const VECTORS_MIX_WITH_ELEMENTS: bool = false;

/// The host has every width.
pub(crate) const fn check_target<T>(_: Option<enums::Op>, _: Scope) {}

#[inline]
pub(crate) fn is_lock_free(size: usize) -> bool {
    match size {
        8 => portable_atomic::AtomicU64::is_lock_free(),
        16 => portable_atomic::AtomicU128::is_lock_free(),
        _ => true,
    }
}

/// A block stays on one OS thread, so its shared memory is private too.
#[inline(always)]
pub(crate) fn is_private<W, A: ConstAccess>(_cell: *mut W) -> bool {
    const { matches!(A::ACCESS.scope, Scope::Thread) || matches!(A::ACCESS.space, Space::Shared) }
}

/// Relaxed, not plain: too narrow a scope must not be undefined behaviour.
#[inline(always)]
pub(crate) unsafe fn read<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::load(cell, Ordering::Relaxed) }
}

#[inline(always)]
pub(crate) unsafe fn write<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::store(cell, new, Ordering::Relaxed) }
}

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::load(cell, const { ordering(A::ACCESS.order) }) }
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::store(cell, new, const { ordering(A::ACCESS.order) }) }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: ConstAccess>(cell: *mut W, new: W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::swap(cell, new, const { ordering(A::ACCESS.order) }) }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<W: Bits, A: ConstAccess, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    let orders = const { [ordering(A::ACCESS.order), ordering(A::ACCESS.failure)] };
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::compare_exchange::<WEAK>(cell, current, new, orders) }
}

/// Whether std's integer method of the same name gives the right value.
const fn is_integer_method(op: enums::Op, ty: Option<Type>) -> bool {
    match ty {
        Some(Type::Bool) => !matches!(op, enums::Op::Nand),
        Some(ty) => ty.is_integer(),
        None => false,
    }
}

#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    // SAFETY: the caller vouches for `cell`.
    unsafe { modify_in_order::<T, F>(cell, operand, const { ordering(A::ACCESS.order) }) }
}

/// As in std, the order is an argument that inlining makes constant, so that a program holds one
/// copy of this for each type and operation.
#[inline]
unsafe fn modify_in_order<T: Value + Supports<F>, F: Op>(
    cell: *mut T::Word,
    operand: T,
    order: Ordering,
) -> Change<T::Word> {
    if const { is_integer_method(F::KIND, T::KIND) } {
        let signed = const { matches!(T::KIND, Some(ty) if ty.is_signed()) };
        let word = instruction_operand::<T, F>(operand);
        // SAFETY: the caller vouches for `cell`.
        if let Some(old) = unsafe { T::Word::fetch(cell, F::KIND, signed, word, order) }
            && !(const { may_need_loop(F::KIND, T::KIND) } && old.widen() > 1)
        {
            return Change::by::<T, F>(old, operand);
        }
    }
    let orders = [order, Ordering::Relaxed];
    always(retry(
        // SAFETY: the caller vouches for `cell`.
        unsafe { T::Word::load(cell, Ordering::Relaxed) },
        |seen| Some(Change::by::<T, F>(seen, operand).new),
        // SAFETY: as above.
        |seen, new| unsafe { T::Word::compare_exchange::<true>(cell, seen, new, orders) },
    ))
}

#[inline(always)]
pub(crate) fn fence<A: ConstAccess>() {
    let order = const { ordering(A::ACCESS.order) };
    match A::ACCESS.scope {
        Scope::Thread => atomic::compiler_fence(order),
        _ => atomic::fence(order),
    }
}

#[inline]
pub(crate) fn back_off(attempt: u32) {
    for _ in 0..1u32 << attempt.min(6) {
        core::hint::spin_loop();
    }
}

/// Whether a thread that is `waiting`, or is not, takes another turn of a loop.
#[inline(always)]
pub(crate) fn goes_round_again(waiting: bool) -> bool {
    waiting
}
