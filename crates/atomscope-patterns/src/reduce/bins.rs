//! Where a scatter's values go: to its targets, or first to a block's own copy of them.

use atomscope_kernel::prelude::*;

use super::fold::{Fold, Target, Total, word_count};

/// Every thread of the block opens the same, publishes any number of values, and closes it.
pub(crate) struct Bins<'k, C: Target, O, S> {
    t: Ctx<'k>,
    op: O,
    targets: &'k [C],
    private: Private<'k, <C::Total as Total>::Shared>,
    scope: S,
}

enum Private<'k, Cell> {
    None,
    Cells(&'k [Cell]),
    /// The same memory as an `f32` for each target, for a sum of halves.
    Wide(&'k [Atomic<f32, Shared>]),
}

impl<'k, C: Target, O: Fold<C::Total>, S: Scope> Bins<'k, C, O, S> {
    #[inline(always)]
    pub(crate) fn open(
        t: Ctx<'k>,
        op: O,
        targets: &'k [C],
        cells: &'k [<C::Total as Total>::Shared],
        scope: S,
    ) -> Self {
        let mut wide = None;
        // On the host, racing atomics of two widths would be undefined.
        if !t.is_host() && op.to_wide(op.blank_partial()).is_some() {
            // SAFETY: the cells are atomics of halves in shared memory, and both take any bits.
            wide = unsafe { cells.align_to::<Atomic<f32, Shared>>() }.1.get(..targets.len());
        }
        let private = if let Some(sums) = wide {
            t.block_stride(sums.len()).for_each(|bin| sums[bin].store(-0.0, Relaxed, Block));
            t.barrier();
            Private::Wide(sums)
        } else if let Some(cells) = cells.get(..targets.len()) {
            for (bin, word) in Self::words(t, cells.len()) {
                cells[bin].words()[word].store(op.blank_word(), Relaxed, Block);
            }
            t.barrier();
            Private::Cells(cells)
        } else {
            Private::None
        };
        Self { t, op, targets, private, scope }
    }

    #[inline(always)]
    pub(crate) fn targets(&self) -> &'k [C] {
        self.targets
    }

    #[inline(always)]
    pub(crate) fn is_private(&self) -> bool {
        !matches!(self.private, Private::None)
    }

    /// Panics unless there is such a target.
    #[inline(always)]
    pub(crate) fn publish(&self, index: usize, partial: O::Partial) {
        let target = &self.targets[index];
        // Each copy has the length of the targets. Saying so again spares a second check.
        let len = self.targets.len();
        match (&self.private, self.op.to_wide(partial)) {
            (Private::Wide(sums), Some(wide)) => sums[..len][index].add(wide, Relaxed, Block),
            (Private::Cells(cells), _) => {
                self.op.publish(cells[..len][index].words(), partial, Block);
            }
            _ => self.op.publish(target.words(), partial, self.scope),
        }
    }

    /// Combines the block's copy into the targets.
    #[inline(always)]
    pub(crate) fn close(self) {
        let Self { t, op, targets, scope, .. } = self;
        if !self.is_private() {
            return;
        }
        t.barrier();
        if let Private::Wide(sums) = self.private {
            for bin in t.block_stride(sums.len()) {
                let sum = sums[bin].load(Relaxed, Block);
                if sum.to_bits() != (-0f32).to_bits() {
                    op.publish(targets[bin].words(), op.of_wide(sum), scope);
                }
            }
        } else if let Private::Cells(cells) = self.private {
            for (bin, word) in Self::words(t, cells.len()) {
                let ours = cells[bin].words()[word].load(Relaxed, Block);
                op.publish_word(targets[bin].words(), word, ours, scope);
            }
        }
        // No thread may reuse the private cells before all have read them.
        t.barrier();
    }

    /// This thread's share of the words of `bins` cells, each as a cell and a word within it.
    #[inline(always)]
    fn words(t: Ctx<'_>, bins: usize) -> impl Iterator<Item = (usize, usize)> {
        let each = word_count::<C::Total>();
        t.block_stride(bins * each).map(move |at| (at / each, at % each))
    }
}
