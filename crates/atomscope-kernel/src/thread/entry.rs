//! Where a kernel's threads get their `Ctx`, and how the macros' output tells the builds apart.
//!
//! That output has no `cfg` of its own: only a crate with our build script declares the name, and
//! any other would be warned about it.

use super::ctx::Ctx;
use crate::backend::Thread;
#[cfg(not(atomscope_device))]
use crate::backend::block::{Block, Runner};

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
/// `'k` ends before the kernel does.
#[cfg(atomscope_device)]
#[inline(always)]
pub unsafe fn enter<'k>() -> Ctx<'k> {
    Ctx { thread: Thread::new() }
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
