//! Combining values into targets by index, inside a kernel.

use core::fmt;

use atomscope_kernel::prelude::*;

use super::fold::{Fold, Target, Total, word_count};

/// No slice is long enough to have this index.
const NOWHERE: usize = usize::MAX;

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
/// So adds of 8 or 16 bits, which are loops on a GPU, stay cheap even when all have one index.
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
    targets: &'k [C],
    private: Option<&'k [<C::Total as Total>::Shared]>,
    scope: S,
    /// The index of what is held back.
    index: usize,
    held: O::Partial,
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
        let private = private.get(..targets.len());
        if let Some(private) = private {
            for (bin, word) in Self::words(t, private.len()) {
                private[bin].words()[word].store(op.blank_word(), Relaxed, Block);
            }
            t.barrier();
        }
        Self { t, op, targets, private, scope, index: NOWHERE, held: op.blank_partial() }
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
        if index >= self.targets.len() {
            return Err(OutOfRange { index, len: self.targets.len() });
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
        self.release(self.t.warp(), self.held);
        let Some(private) = self.private else { return };
        self.t.barrier();
        for (bin, word) in Self::words(self.t, private.len()) {
            let ours = private[bin].words()[word].load(Relaxed, Block);
            self.op.publish_word(self.targets[bin].words(), word, ours, self.scope);
        }
        // No thread may reuse the private cells before all have read them.
        self.t.barrier();
    }

    #[inline(always)]
    fn release(&self, lanes: Warp<'_>, partial: O::Partial) {
        // Lanes that are here together may be working for different scatters, so compare addresses.
        let address = self.targets.as_ptr().wrapping_add(self.index).addr();
        let pooled = self.op.pool(lanes, address, partial);
        match (pooled.filter(|_| self.index != NOWHERE), self.private) {
            (None, _) => {}
            (Some(ours), Some(private)) => {
                self.op.publish(private[self.index].words(), ours, Block)
            }
            (Some(ours), None) => {
                self.op.publish(self.targets[self.index].words(), ours, self.scope)
            }
        }
    }

    /// This thread's share of the words of `bins` cells, each as a cell and a word within it.
    #[inline(always)]
    fn words(t: Ctx<'_>, bins: usize) -> impl Iterator<Item = (usize, usize)> {
        let each = word_count::<C::Total>();
        t.block_stride(bins * each).map(move |at| (at / each, at % each))
    }
}

impl<C: Target, O: Fold<C::Total>, S: Scope> fmt::Debug for Scatter<'_, C, O, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scatter")
            .field("targets", &self.targets.len())
            .field("is_private", &self.private.is_some())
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
