//! NVIDIA GPUs: inline PTX, chosen at compile time by [`lowering`].
//!
//! `core`'s atomics are of no use here: on nvptx64 they drop the order, and have no scopes.
//!
//! Each choice is an `if const`, so that an instruction that the target lacks is never compiled.

mod address;
mod arithmetic;
mod derived;
#[cfg(feature = "half")]
pub(crate) mod halves;
mod moves;
mod native;
mod qualify;
mod target;
mod weak;

pub(crate) use address::is_private;
pub(crate) use weak::{read, write};

use super::lowering::{self, Strategy, Target};
use crate::{
    access::ConstAccess,
    backends::retry::{Change, always},
    enums::{self, Scope},
    op::{Op, Supports},
    value::{Bits, Value},
};
use target::TARGET;

/// PTX's vector adds are atomic for each element, and the loops that stand in for them keep that.
pub(crate) const VECTORS_MIX_WITH_ELEMENTS: bool = true;

#[inline(always)]
pub(crate) fn is_lock_free(_size: usize) -> bool {
    true
}

/// Refuses a width that the target lacks. Call it in a `const` block.
#[allow(clippy::assertions_on_constants, reason = "they must fail only for a type that is used")]
pub(crate) const fn check_target<T: Value>(op: Option<enums::Op>, scope: Scope) {
    if lowering::is_wide(size_of::<T>(), op, T::KIND, scope) {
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
fn begin<A: ConstAccess>() {
    if const { A::ACCESS.needs_fence() } {
        moves::fence::<A>();
    }
}

#[inline(always)]
pub(crate) unsafe fn load<W: Bits, A: ConstAccess>(cell: *mut W) -> W {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    W::narrow(unsafe { moves::ld::<W, A>(cell) })
}

#[inline(always)]
pub(crate) unsafe fn store<W: Bits, A: ConstAccess>(cell: *mut W, new: W) {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe { moves::st::<W, A>(cell, new.widen()) }
}

#[inline(always)]
pub(crate) unsafe fn swap<W: Bits, A: ConstAccess>(cell: *mut W, new: W) -> W {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { matches!(Strategy::of_swap(size_of::<W>()), Strategy::Native) } {
            W::narrow(moves::exch::<W, A>(cell, new.widen()))
        } else {
            always(derived::looped::<W, A, false>(cell, |_| Some(new))).old
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn compare_exchange<W: Bits, A: ConstAccess, const WEAK: bool>(
    cell: *mut W,
    current: W,
    new: W,
) -> Result<W, W> {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe {
        if const { matches!(Strategy::of_compare_exchange(size_of::<W>(), TARGET), Strategy::Native) }
        {
            derived::exchange::<W, A>(cell, current, new)
        } else {
            derived::looped::<W, A, true>(cell, |seen| (seen == current).then_some(new))
                .map(|change| change.old)
        }
    }
}

#[inline(always)]
pub(crate) unsafe fn modify<T: Value + Supports<F>, F: Op, A: ConstAccess, const RETURNS: bool>(
    cell: *mut T::Word,
    operand: T,
) -> Change<T::Word> {
    begin::<A>();
    // SAFETY: the caller vouches for `cell`.
    unsafe { arithmetic::modify::<T, F, A, RETURNS>(cell, operand) }
}

#[inline(always)]
pub(crate) fn fence<A: ConstAccess>() {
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

/// The compiler cannot see through this, and so cannot move the work of a loop's last turn out
/// after the loop.
#[inline(always)]
pub(crate) fn goes_round_again(waiting: bool) -> bool {
    let mut flag = u32::from(waiting);
    // SAFETY: it is a comment.
    unsafe { core::arch::asm!("// {} waits", inout(reg32) flag, options(nostack)) };
    flag != 0
}
