//! Combining values into targets by index, inside a kernel.

use core::fmt;

use atomscope_kernel::prelude::*;

use super::bins::Bins;
use super::fold::{Fold, Target, Total};
#[cfg(not(atomscope_device))]
use super::pool::{self, SharedPool};

/// No slice is long enough to have this index.
pub(super) const NOWHERE: usize = usize::MAX;

/// Combines values into targets by index, with as few atomics as their pattern allows.
///
/// Every thread of the block makes one, pushes any number of values, and finishes it. Three things
/// spare the targets:
///
/// 1. A thread holds its value back for as long as its next ones have the same index.
/// 2. Where lanes of a warp collide, those with the same index combine their values and one of
///    them does the atomic. Where they do not, each does its own.
/// 3. If `private` has a cell for each target, the block works on those in shared memory and then
///    adds each to its target once. That pays when a block has more values than there are targets.
///
/// So adds of 8 or 16 bits, which are loops on a GPU, stay cheap even when all have one index. A sum
/// of `f16` or `bf16` is made in `f32` until it is added to a cell, and on a GPU in `private` too,
/// if that has two cells for each target.
///
/// ```standalone_crate
/// use atomscope_kernel::prelude::*;
/// use atomscope_patterns::{Scatter, op::Max};
/// # atomscope_kernel::embed_ptx!();
///
/// #[kernel]
/// fn tallest(
///     t: Ctx,
///     points: &[[f32; 2]],
///     heights: &[Atomic<f32, Global>],
///     #[shared(uninit)] private: &[Atomic<f32, Shared>],
/// ) {
///     let mut scatter = Scatter::new(t, Max, heights, private, Device);
///     for [x, height] in t.stride(points.len()).map(|i| points[i]) {
///         scatter.push(x as usize, height).expect("the point is on the map");
///     }
///     scatter.finish();
/// }
///
/// # fn main() -> Result<(), atomscope_kernel::Error> {
/// let exec = Executor::host();
/// let (points, mut heights) = (exec.upload(&[[1.5, 4.0], [1.2, 9.0]])?, exec.zeros(2)?);
/// exec.launch(Grid::new(1, 32), tallest(&points, &mut heights, 2))?;
/// assert_eq!(heights.download()?, [0.0, 9.0]);
/// # Ok(()) }
/// ```
#[must_use = "some values reach the targets only in `finish`"]
pub struct Scatter<'k, C: Target, O: Fold<C::Total>, S: Scope> {
    t: Ctx<'k>,
    op: O,
    bins: Bins<'k, C, O, S>,
    /// The index of what is held back.
    index: usize,
    held: O::Partial,
    /// Lanes do not run together on the host, so there a float sum is pooled in a table.
    #[cfg(not(atomscope_device))]
    pool: Option<SharedPool<O::Partial>>,
}

impl<'k, C: Target, O: Fold<C::Total>, S: Scope> Scatter<'k, C, O, S> {
    /// Every thread of the block must call it, with the same slices.
    ///
    /// `private` is [`Atomic`]s or [`ExactSum`](crate::ExactSum)s in shared memory, which need not
    /// be initialised. Pass `&[]` to do without. `scope` must cover all who use the targets.
    #[inline(always)]
    pub fn new(
        t: Ctx<'k>,
        op: O,
        targets: &'k [C],
        private: &'k [<C::Total as Total>::Shared],
        scope: S,
    ) -> Self {
        Self {
            t,
            op,
            bins: Bins::open(t, op, targets, private, scope),
            index: NOWHERE,
            held: op.blank_partial(),
            #[cfg(not(atomscope_device))]
            pool: op.rounds().then(|| {
                let (first, len) = (targets.as_ptr().addr(), targets.len());
                let warp = t.global_id() - t.warp().lane() as usize;
                pool::shared([first, len, private.as_ptr().addr(), warp], len)
            }),
        }
    }

    /// Combines `value` into the target at `index`, now or later. Threads may diverge around it.
    ///
    /// # Errors
    ///
    /// If there is no such target. The value is left out, and the scatter can go on.
    #[inline(always)]
    pub fn push(
        &mut self,
        index: usize,
        value: <C::Total as Total>::Item,
    ) -> Result<(), OutOfRange> {
        let len = self.bins.targets().len();
        if index >= len {
            return Err(OutOfRange { index, len });
        }
        #[cfg(not(atomscope_device))]
        if let Some(pool) = &self.pool {
            let publish = |index, partial| self.bins.publish(index, partial);
            pool.borrow_mut().push(self.op, (index, value), publish);
            return Ok(());
        }
        let mut earlier = None;
        if index == self.index {
            self.op.step(&mut self.held, value, |spilled| earlier = Some(spilled));
        } else {
            earlier = (self.index != NOWHERE).then_some(self.held);
            self.held = self.op.lift(value);
        }
        if let Some(earlier) = earlier {
            self.release(self.t.active_lanes(), earlier);
        }
        self.index = index;
        Ok(())
    }

    /// Combines all that is left into the targets. Every thread of the block must call it.
    #[inline(always)]
    pub fn finish(self) {
        #[cfg(not(atomscope_device))]
        if let Some(pool) = &self.pool {
            self.t.warp().sync();
            pool.borrow_mut().drain(|index, partial| self.bins.publish(index, partial));
            return self.bins.close();
        }
        self.release(self.t.warp(), self.held);
        self.bins.close();
    }

    #[inline(always)]
    fn release(&self, lanes: Warp<'_>, partial: O::Partial) {
        // Lanes that are here together may be working for different scatters, so compare addresses.
        let address = self.bins.targets().as_ptr().wrapping_add(self.index).addr();
        if let Some(ours) = self.op.pool(lanes, address, partial)
            && self.index != NOWHERE
        {
            self.bins.publish(self.index, ours);
        }
    }
}

impl<C: Target, O: Fold<C::Total>, S: Scope> fmt::Debug for Scatter<'_, C, O, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scatter")
            .field("targets", &self.bins.targets().len())
            .field("is_private", &self.bins.is_private())
            .finish_non_exhaustive()
    }
}

/// An index that names no bin, from [`Scatter::push`] or [`histogram`](crate::histogram).
///
/// `Debug` prints the same text as `Display`, so `unwrap` in a kernel reads well.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutOfRange {
    /// The index.
    pub index: usize,
    /// The number of bins.
    pub len: usize,
}

impl fmt::Display for OutOfRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the index {} is out of range for {} bins", self.index, self.len)
    }
}

impl fmt::Debug for OutOfRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for OutOfRange {}

/// An integer as an index. A negative one is out of range for every slice.
#[inline(always)]
pub(crate) fn to_index<I: Integer>(index: I) -> usize {
    index.to_usize().unwrap_or(NOWHERE)
}
