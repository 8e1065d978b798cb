//! A barrier for all the blocks of one launch.

use atomscope_kernel::Writable;
use atomscope_kernel::prelude::*;

/// The bit that flips each time that all the blocks have arrived.
const PHASE: u32 = 1 << 31;

/// A barrier for every thread of a cooperative launch. The host passes a buffer of one zero `u32`.
///
/// It can be used any number of times, and by later launches of any size, with no reset. After a
/// launch that failed, zero it again.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::GridBarrier;
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn reverse(t: Ctx, values: &[Slot<u32>], barrier: &GridBarrier) {
///     let opposite = values[values.len() - 1 - t.global_id()].get();
///     barrier.wait(t);
///     values[t.global_id()].set(opposite);
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (mut values, mut barrier) = (exec.upload(&[1, 2, 3, 4])?, exec.zeros(1)?);
/// exec.launch(Grid::new(2, 2).cooperative(), reverse(&mut values, &mut barrier))?;
/// assert_eq!(values.download()?, [4, 3, 2, 1]);
/// # Ok(()) }
/// ```
#[doc(alias("grid_sync", "grid_group"))]
#[derive(Debug)]
#[repr(transparent)]
pub struct GridBarrier(Atomic<u32, Global>);

// SAFETY: it is one atomic in global memory.
unsafe impl Writable<Global> for GridBarrier {
    type Value = u32;
}

impl GridBarrier {
    /// Waits for every thread of the grid, and makes their earlier writes visible to this one.
    ///
    /// All the blocks must be resident, which only a cooperative launch ensures. On the simulator,
    /// any other launch of several blocks is a finding.
    #[inline(always)]
    pub fn wait(&self, t: Ctx<'_>) {
        t.barrier();
        if t.thread_id() == 0 {
            t.mark_grid_barrier();
            let before = self.0.fetch_add(share(t), Release, Device);
            while (self.0.load(Acquire, Device) ^ before) & PHASE == 0 {
                t.spin();
            }
        }
        t.barrier();
    }

    /// Counts this block without waiting, and says whether it was the last. If so, the calling
    /// thread has acquired what the others released. One thread of each block calls it.
    #[inline(always)]
    pub(crate) fn arrive(&self, t: Ctx<'_>) -> bool {
        let before = self.0.fetch_add(share(t), AcqRel, Device);
        (before.wrapping_add(share(t)) ^ before) & PHASE != 0
    }
}

/// The blocks' shares add up to `PHASE`, so the last to arrive flips that bit and clears the rest.
#[inline(always)]
fn share(t: Ctx<'_>) -> u32 {
    if t.block_id() == 0 { PHASE.wrapping_sub(t.block_count() as u32 - 1) } else { 1 }
}
