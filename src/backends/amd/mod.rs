//! AMD GPUs: LLVM's own scoped atomics, reached through the bitcode of `atomscope-amd`.
//!
//! Rust has no `asm!` for this target, and its intrinsics know one scope. LLVM picks the instruction
//! and the cache controls for each architecture, or a loop where there is no instruction.

mod alignment;
mod choice;
#[cfg(feature = "half")]
pub(crate) mod halves;
mod lowering;
mod word;

use atomscope_amd as shim;

pub(crate) use self::alignment::AsOnHost;
use self::{choice::TARGET, lowering::Method};
use super::{
    bools::{instruction_operand, may_need_loop},
    float_bits::FloatBits,
    retry::{Change, always, retry},
};
use crate::{
    access::ConstAccess,
    enums::{self, Order, Scope, Space},
    op::{Op, Supports},
    value::{Bits, Unsigned, Value},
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

/// A release that writes the L2 cache back, and waits until that is done.
///
/// LLVM 22 drops its own wait if no other access is under way (llvm/llvm-project#178316), and then
/// the write that follows can overtake the data that it publishes. This wait it must keep.
#[inline(always)]
fn release<A: ConstAccess>() {
    shim::fence(const { choice::load_or_fence(Order::Release, A::ACCESS.scope) });
    shim::wait_for_memory();
}

/// What comes before a write.
#[inline(always)]
fn begin<A: ConstAccess>() {
    if const { choice::releases_apart(A::ACCESS) } {
        release::<A>();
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
    unsafe { word::load(choice::ALONE, located::<W, A>(cell)) }
}

#[inline(always)]
pub(crate) unsafe fn write<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::store(choice::ALONE, located::<W, A>(cell), new) }
}

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        word::load(
            const { choice::load_or_fence(A::ACCESS.order, A::ACCESS.scope) },
            located::<W, A>(cell),
        )
    }
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe { word::store(const { choice::store(A::ACCESS) }, located::<W, A>(cell), new) }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: ConstAccess>(cell: *mut W, new: W) -> W {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        word::modify(
            const { choice::modify(A::ACCESS, shim::Op::Xchg) },
            located::<W, A>(cell),
            new,
        )
    }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<W: Bits, A: ConstAccess, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    if const { choice::releases_apart(choice::joined(A::ACCESS)) } {
        release::<A>();
    }
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        word::exchange(
            const { choice::exchange(choice::joined(A::ACCESS)) },
            located::<W, A>(cell),
            current,
            new,
        )
    }
}

const fn method<T: Value, F: Op, A: ConstAccess>() -> Method {
    match T::KIND {
        Some(ty) => TARGET.method(F::KIND, ty, A::ACCESS.scope, A::ACCESS.space),
        None => Method::Loop,
    }
}

#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    let (from, word) =
        (|old| Change::by::<T, F>(old, operand), instruction_operand::<T, F>(operand));
    let by_llvm = const {
        match T::KIND {
            Some(ty) if let Some(op) = choice::operation(F::KIND, ty) => {
                Some(choice::modify(A::ACCESS, op))
            }
            _ => None,
        }
    };
    begin::<A>();
    // SAFETY: the caller vouches for `cell`, and each method applies to `T`'s width.
    unsafe {
        let located = located::<_, A>(cell);
        if const { matches!(method::<T, F, A>(), Method::NegatedAdd) } {
            let add = const { choice::modify(A::ACCESS, shim::Op::Add) };
            return from(word::modify(add, located, Bits::narrow(word.widen().wrapping_neg())));
        } else if const { matches!(method::<T, F, A>(), Method::FloatBits) } {
            return from(match size_of::<T>() {
                4 => extreme::<u32, _, F, A>(located, word),
                _ => extreme::<u64, _, F, A>(located, word),
            });
        } else if let Some(choice) = by_llvm {
            let old = word::modify(choice, located, word);
            if !(const { may_need_loop(F::KIND, T::KIND) } && old.widen() > 1) {
                return from(old);
            }
        }
        always(retry(
            // A stale value only makes the exchange fail.
            word::load(choice::ALONE, located),
            |seen| Some(from(seen).new),
            |seen, new| word::exchange(const { choice::exchange(A::ACCESS) }, located, seen, new),
        ))
    }
}

/// A float's `min` or `max`. `U` is `W`, known to be an integer.
#[inline(always)]
unsafe fn extreme<U: Unsigned + Bits, W: Bits, F: Op, A: ConstAccess>(
    cell: *mut W,
    operand: W,
) -> W {
    let plan = const { FloatBits::of(F::KIND, size_of::<U>()) };
    let [positive, negative] = const {
        let FloatBits { positive: plus, negative: minus, .. } =
            FloatBits::of(F::KIND, size_of::<U>());
        match (choice::operation(plus.0, plus.1), choice::operation(minus.0, minus.1)) {
            (Some(plus), Some(minus)) => {
                [choice::modify(A::ACCESS, plus), choice::modify(A::ACCESS, minus)]
            }
            // rustc evaluates this for every operation, but only `min` and `max` come here.
            _ => [u32::MAX; 2],
        }
    };
    let cell = cell.cast::<U>();
    let old = plan.run(
        U::narrow(operand.widen()),
        // SAFETY: the caller vouches for `cell`.
        |operand| unsafe { word::modify(positive, cell, operand) },
        // SAFETY: as above.
        |operand| unsafe { word::modify(negative, cell, operand) },
        // SAFETY: as above.
        |old, new| unsafe { word::exchange(const { choice::exchange(A::ACCESS) }, cell, old, new) },
    );
    W::narrow(old.widen())
}

#[inline(always)]
pub(crate) fn fence<A: ConstAccess>() {
    if const { matches!(A::ACCESS.scope, Scope::Thread) } {
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
    } else if const { choice::releases_apart(A::ACCESS) } {
        release::<A>();
        if const { A::ACCESS.order.acquires() } {
            shim::fence(const { choice::load_or_fence(Order::Acquire, A::ACCESS.scope) });
        }
    } else {
        shim::fence(const { choice::load_or_fence(A::ACCESS.order, A::ACCESS.scope) });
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
