//! The host: std's atomics, at the order that was asked for and at every scope but `Thread`.
//!
//! Every access to a cell has the cell's full width, since Rust forbids racing accesses of mixed
//! sizes. So a vector adds in one loop here, not element by element.

#[cfg(not(target_has_atomic = "32"))]
compile_error!("atomscope needs a target with compare-and-swap, such as thumbv7m or riscv32imac");

mod cell;

pub(crate) use cell::Cell;

use super::{Change, always, instruction_operand, is_bool_xor, retry};
use crate::{
    access::Access,
    kinds::{self, Order, Scope, Space, Type},
    op::{Op, Supports},
    value::{Bits, Value},
};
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

/// The host has every width.
pub(crate) const fn check_target<T>(_: Option<kinds::Op>, _: Scope) {}

/// A block stays on one OS thread, so its shared memory is private too.
#[inline(always)]
pub(crate) fn is_private<W, A: Access>(_cell: *mut W) -> bool {
    const { matches!(A::HOW.scope, Scope::Thread) || matches!(A::HOW.space, Space::Shared) }
}

/// Relaxed, not plain: too narrow a scope must not be undefined behaviour.
#[inline(always)]
pub(crate) unsafe fn read<W: Bits, A: Access>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::load(cell, Ordering::Relaxed) }
}

#[inline(always)]
pub(crate) unsafe fn write<W: Bits, A: Access>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::store(cell, new, Ordering::Relaxed) }
}

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: Access>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::load(cell, const { ordering(A::HOW.order) }) }
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: Access>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::store(cell, new, const { ordering(A::HOW.order) }) }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: Access>(cell: *mut W, new: W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::swap(cell, new, const { ordering(A::HOW.order) }) }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<W: Bits, A: Access, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    let orders = const { [ordering(A::HOW.order), ordering(A::HOW.failure)] };
    // SAFETY: the caller vouches for `cell`.
    unsafe { W::compare_exchange::<WEAK>(cell, current, new, orders) }
}

/// Whether std's integer method of the same name gives the right value.
const fn is_integer_method(op: kinds::Op, ty: Option<Type>) -> bool {
    match ty {
        Some(Type::Bool) => !matches!(op, kinds::Op::Nand),
        Some(ty) => ty.is_integer(),
        None => false,
    }
}

#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: Access, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    // SAFETY: the caller vouches for `cell`.
    unsafe { modify_in_order::<T, F>(cell, operand, const { ordering(A::HOW.order) }) }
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
            && !(const { is_bool_xor::<T, F>() } && old.widen() > 1)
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
pub(crate) fn fence<A: Access>() {
    let order = const { ordering(A::HOW.order) };
    match A::HOW.scope {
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

#[cfg(feature = "half")]
#[inline(always)]
pub(crate) fn f16_to_f32(value: half::f16) -> f32 {
    value.to_f32()
}

#[cfg(feature = "half")]
#[inline(always)]
pub(crate) fn f16_from_f32(value: f32) -> half::f16 {
    half::f16::from_f32(value)
}
