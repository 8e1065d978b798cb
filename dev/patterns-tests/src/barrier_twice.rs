//! The least use of a grid barrier that uses it again, so that a search can prove it.

use atomscope_kernel::prelude::*;
use atomscope_patterns::GridBarrier;

/// Each thread posts its number, takes that of its mirror image, and then posts that.
#[kernel]
pub fn mirror(t: Ctx, values: &[Slot<usize>], barrier: &GridBarrier) {
    values[t.global_id()].set(t.global_id());
    barrier.wait(t);
    let taken = values[values.len() - 1 - t.global_id()].get();
    barrier.wait(t);
    values[t.global_id()].set(taken);
}
