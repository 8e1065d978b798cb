//! Where a kernel's threads get their `Ctx`, and how the macros' output tells the builds apart.
//!
//! That output has no `cfg` of its own: only a crate with our build script declares the name, and
//! any other would be warned about it.

use super::ctx::Ctx;
use crate::backend::Thread;
#[cfg(not(atomscope_device))]
use crate::backend::{
    block::{Block, Runner},
    rounds::Rounds,
};

/// Keeps the items of this build.
#[cfg(not(atomscope_device))]
#[doc(hidden)]
#[macro_export]
macro_rules! __builds {
    (host { $($host:tt)* } device { $($device:tt)* }) => { $($host)* };
}

/// Keeps the items of this build.
#[cfg(atomscope_device)]
#[doc(hidden)]
#[macro_export]
macro_rules! __builds {
    (host { $($host:tt)* } device { $($device:tt)* }) => { $($device)* };
}

/// The context of the thread that has just entered a kernel.
///
/// # Safety
///
/// `'k` ends before the kernel does, and if `block` fixes a size, the launch has it.
#[cfg(atomscope_device)]
#[inline(always)]
pub unsafe fn enter<'k>(block: crate::param::block::FixedBlock) -> Ctx<'k> {
    // SAFETY: the caller's promise.
    Ctx { thread: unsafe { Thread::new(block) } }
}

/// The type with which an entry takes the address of a `&[E]` or a `&E`.
///
/// Only of a reference does rustc tell LLVM that nothing writes to the memory while the kernel
/// runs, and then only if `E` has no cell in it. LLVM loads such memory by the non-coherent path.
/// The array is empty since the slice may be; what LLVM is told covers all that is reached by it.
#[cfg(atomscope_device)]
pub type Lent<'k, Head> = &'k [<Head as Pointer>::Target; 0];

#[cfg(atomscope_device)]
pub trait Pointer {
    type Target;
}

#[cfg(atomscope_device)]
impl<E> Pointer for *const E {
    type Target = E;
}

/// Undoes [`Lent`].
#[cfg(atomscope_device)]
#[inline(always)]
pub fn address<E>(lent: &[E; 0]) -> *const E {
    core::ptr::from_ref(lent).cast()
}

/// The same, for a kernel that fixes its block.
///
/// # Safety
///
/// The address comes from `Arg::bind`, which for such a kernel refuses one that is less aligned.
#[cfg(atomscope_device)]
#[inline(always)]
pub unsafe fn aligned_address<E>(lent: &[E; 0]) -> *const E {
    let (first, align) = (address(lent), const { crate::param::lent_align::<E>() });
    if align > align_of::<E>() {
        // SAFETY: the caller's promise.
        unsafe { core::hint::assert_unchecked(first.addr() & (align - 1) == 0) };
    }
    first
}

/// Runs a block's threads in order until none is left to start. While one waits, the scheduler
/// carries on with this loop in another fiber.
#[cfg(not(atomscope_device))]
#[inline(always)]
pub fn run_threads(runner: Runner<'_>, thread: impl Fn(Ctx<'_>)) {
    let Block { size, id, count, ref started, .. } = *runner.block;
    while started.get() < size {
        let thread_id = started.replace(started.get() + 1);
        thread(Ctx { thread: Thread::new(runner, thread_id, size, id, count) });
    }
}

/// What `#[kernel]` puts in place of an opening `t.stride(len)` on the host.
#[cfg(not(atomscope_device))]
#[inline(always)]
pub fn rounds(ctx: Ctx<'_>, len: usize, ends_kernel: bool) -> Rounds<'_> {
    Rounds::new(ctx.thread, len, ends_kernel)
}
