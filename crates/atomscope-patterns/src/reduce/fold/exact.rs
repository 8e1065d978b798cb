//! An exact sum as a total. A thread's partial result is a window, and a block's is a whole
//! accumulator in its scratch, so nothing is rounded on the way.

use atomscope::op::Add;
use atomscope_kernel::prelude::*;

use super::{Sealed, Steps, Target, Total, Words, word_count};
use crate::exact::{ExactFloat, ExactSum, ExactTotal, Window, add_word};
use crate::reduce::collective::Scratch;

impl<F: ExactFloat> Words for ExactTotal<F> {
    type Word = u32;
}

impl<F: ExactFloat> Total for ExactTotal<F> {
    type Item = F;
    type Global = ExactSum<F, Global>;
    type Shared = ExactSum<F, Shared>;
}

impl<F: ExactFloat, Sp: Space> Sealed for ExactSum<F, Sp> {}

impl<F: ExactFloat, Sp: Space> Target for ExactSum<F, Sp> {
    type Total = ExactTotal<F>;
    type Space = Sp;

    #[inline(always)]
    fn words(&self) -> &[Atomic<u32, Sp>] {
        self.cells()
    }
}

impl<F: ExactFloat> Steps<ExactTotal<F>> for Add {
    type Partial = Window<F>;

    #[inline(always)]
    fn blank_word(self) -> u32 {
        0
    }

    #[inline(always)]
    fn blank_total(self) -> ExactTotal<F> {
        ExactTotal::new()
    }

    #[inline(always)]
    fn blank_partial(self) -> Window<F> {
        Window::EMPTY
    }

    #[inline(always)]
    fn step(self, partial: &mut Window<F>, item: F, spill: impl FnOnce(Window<F>)) {
        partial.add(item, spill);
    }

    #[inline(always)]
    fn lift(self, item: F) -> Window<F> {
        Window::of(item)
    }

    #[inline(always)]
    fn settle(self, total: &mut ExactTotal<F>, partial: Window<F>) {
        partial.drain(total.words_mut());
    }

    #[inline(always)]
    fn merge(self, total: &mut ExactTotal<F>, other: &ExactTotal<F>) {
        total.merge(other);
    }

    #[inline(always)]
    fn publish<Sp: Space>(self, words: &[Atomic<u32, Sp>], partial: Window<F>, scope: impl Scope) {
        partial.drain((words, scope));
    }

    #[inline(always)]
    fn publish_word<Sp: Space>(
        self,
        words: &[Atomic<u32, Sp>],
        index: usize,
        word: u32,
        scope: impl Scope,
    ) {
        add_word::<F>((words, scope), index, word);
    }

    /// Windows may lie at different heights, and their 32-bit adds never loop.
    #[inline(always)]
    fn pool(self, _: Warp<'_>, _: usize, partial: Window<F>) -> Option<Window<F>> {
        Some(partial)
    }

    #[inline(always)]
    fn open(self, t: Ctx<'_>, scratch: &Scratch) {
        for index in t.block_stride(word_count::<ExactTotal<F>>()) {
            scratch.words()[index].store(0, Relaxed, Block);
        }
        t.barrier();
    }

    #[inline(always)]
    fn spill(self, partial: Window<F>, scratch: &Scratch) {
        partial.drain((scratch.words(), Block));
    }

    #[inline(always)]
    fn close<Sp: Space>(
        self,
        t: Ctx<'_>,
        partial: Window<F>,
        scratch: &Scratch,
        words: &[Atomic<u32, Sp>],
        scope: impl Scope,
    ) {
        partial.drain((scratch.words(), Block));
        t.barrier();
        for index in t.block_stride(word_count::<ExactTotal<F>>()) {
            add_word::<F>((words, scope), index, scratch.words()[index].load(Relaxed, Block));
        }
        // No thread may reuse the scratch before all have read it.
        t.barrier();
    }
}
