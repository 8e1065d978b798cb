//! A plain value as a total: one word, which is its own partial result.

use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::{Sealed, Steps, Target, Total, Words};
use crate::bits::to_bits;
use crate::reduce::collective::{Scratch, block_reduce_in, gather};
use crate::reduce::operator::Operator;

impl<T: Value + Pod> Words for T {
    type Word = T;
}

#[diagnostic::do_not_recommend]
impl<T: Value + Pod + Send + Sync> Total for T {
    type Item = T;
    type Global = Atomic<T, Global>;
    type Shared = Atomic<T, Shared>;
}

impl<T: Value, Sp: Space> Sealed for Atomic<T, Sp> {}

impl<T: Value + Pod + Send + Sync, Sp: Space> Target for Atomic<T, Sp> {
    type Total = T;
    type Space = Sp;

    #[inline(always)]
    fn words(&self) -> &[Self] {
        core::slice::from_ref(self)
    }
}

impl<T: Value + Pod + Send + Sync, O: Operator<T>> Steps<T> for O {
    type Partial = T;

    #[inline(always)]
    fn blank_word(self) -> T {
        self.identity()
    }

    #[inline(always)]
    fn blank_total(self) -> T {
        self.identity()
    }

    #[inline(always)]
    fn blank_partial(self) -> T {
        self.identity()
    }

    #[inline(always)]
    fn step(self, partial: &mut T, item: T, _: impl FnOnce(T)) {
        self.settle(partial, item);
    }

    #[inline(always)]
    fn lift(self, item: T) -> T {
        item
    }

    #[inline(always)]
    fn settle(self, total: &mut T, partial: T) {
        *total = self.combine(*total, partial);
    }

    #[inline(always)]
    fn merge(self, total: &mut T, other: &T) {
        self.settle(total, *other);
    }

    #[inline(always)]
    fn publish<Sp: Space>(self, words: &[Atomic<T, Sp>], partial: T, scope: impl Scope) {
        self.combine_into(&words[0], partial, scope);
    }

    #[inline(always)]
    fn publish_word<Sp: Space>(
        self,
        words: &[Atomic<T, Sp>],
        _: usize,
        word: T,
        scope: impl Scope,
    ) {
        if to_bits(word) != to_bits(self.identity()) {
            self.publish(words, word, scope);
        }
    }

    #[inline(always)]
    fn pool(self, lanes: Warp<'_>, address: usize, partial: T) -> Option<T> {
        // A match is slow where the addresses all differ, so first see whether one of them repeats.
        let first = lanes.shuffle(address as u32, lanes.mask().trailing_zeros());
        if lanes.ballot(address as u32 == first).is_power_of_two() {
            return Some(partial);
        }
        gather(lanes, lanes.match_any(address), self, partial)
    }

    #[inline(always)]
    fn open(self, _: Ctx<'_>, _: &Scratch) {}

    #[inline(always)]
    fn spill(self, _: T, _: &Scratch) {
        unreachable!("a plain value always has room");
    }

    #[inline(always)]
    fn close<Sp: Space>(
        self,
        t: Ctx<'_>,
        partial: T,
        scratch: &Scratch,
        words: &[Atomic<T, Sp>],
        scope: impl Scope,
    ) {
        if let Some(total) = block_reduce_in(t, self, partial, scratch, t.thread_id() == 0) {
            self.publish_word(words, 0, total, scope);
        }
    }
}
