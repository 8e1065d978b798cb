//! A plain value as a total: one word.

use atomscope::op::Add;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::halves::{is_half, narrow, widen};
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

/// What a thread has combined. The operator and the type decide which field is in use, and the
/// compiler drops the other.
#[derive(Clone, Copy, Debug)]
pub struct Partial<T> {
    value: T,
    wide: f32,
}

#[inline(always)]
fn widens<T: Value + Pod>(op: impl Operator<T>) -> bool {
    op.__rounds() && is_half::<T>()
}

impl<T: Value + Pod> Partial<T> {
    #[inline(always)]
    fn value(self, op: impl Operator<T>) -> T {
        if widens(op) { narrow(self.wide) } else { self.value }
    }
}

impl<T: Value + Pod + Send + Sync, O: Operator<T>> Steps<T> for O {
    type Partial = Partial<T>;

    #[inline(always)]
    fn rounds(self) -> bool {
        self.__rounds()
    }

    #[inline(always)]
    fn to_wide(self, partial: Partial<T>) -> Option<f32> {
        widens(self).then_some(partial.wide)
    }

    #[inline(always)]
    fn of_wide(self, wide: f32) -> Partial<T> {
        Partial { value: self.identity(), wide }
    }

    #[inline(always)]
    fn blank_word(self) -> T {
        self.identity()
    }

    #[inline(always)]
    fn blank_total(self) -> T {
        self.identity()
    }

    #[inline(always)]
    fn blank_partial(self) -> Partial<T> {
        self.of_wide(-0.0)
    }

    #[inline(always)]
    fn step(self, partial: &mut Partial<T>, item: T, _: impl FnOnce(Partial<T>)) {
        match widens(self) {
            true => partial.wide += widen(item),
            false => partial.value = self.combine(partial.value, item),
        }
    }

    #[inline(always)]
    fn lift(self, item: T) -> Partial<T> {
        Partial { value: item, wide: if widens(self) { widen(item) } else { 0.0 } }
    }

    #[inline(always)]
    fn settle(self, total: &mut T, partial: Partial<T>) {
        *total = match widens(self) {
            true => narrow(widen(*total) + partial.wide),
            false => self.combine(*total, partial.value),
        };
    }

    #[inline(always)]
    fn merge(self, total: &mut T, other: &T) {
        *total = self.combine(*total, *other);
    }

    #[inline(always)]
    fn publish<Sp: Space>(self, words: &[Atomic<T, Sp>], partial: Partial<T>, scope: impl Scope) {
        self.combine_into(&words[0], partial.value(self), scope);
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
            self.combine_into(&words[0], word, scope);
        }
    }

    #[inline(always)]
    fn pool(self, lanes: Warp<'_>, address: usize, partial: Partial<T>) -> Option<Partial<T>> {
        // A match is slow where the addresses all differ, so first see whether one of them repeats.
        // A sum of halves always matches: there, what is not pooled may be rounded away.
        let first = lanes.shuffle(address as u32, lanes.mask().trailing_zeros());
        if !widens(self) && lanes.ballot(address as u32 == first).is_power_of_two() {
            return Some(partial);
        }
        let group = lanes.match_any(address);
        Some(match widens(self) {
            true => self.of_wide(gather(lanes, group, Add, partial.wide)?),
            false => self.lift(gather(lanes, group, self, partial.value)?),
        })
    }

    #[inline(always)]
    fn open(self, _: Ctx<'_>, _: &Scratch) {}

    #[inline(always)]
    fn spill(self, _: Partial<T>, _: &Scratch) {
        unreachable!("a plain value always has room");
    }

    #[inline(always)]
    fn close<Sp: Space>(
        self,
        t: Ctx<'_>,
        partial: Partial<T>,
        scratch: &Scratch,
        words: &[Atomic<T, Sp>],
        scope: impl Scope,
    ) {
        let is_first = t.thread_id() == 0;
        let total = match widens(self) {
            true => block_reduce_in(t, Add, partial.wide, scratch, is_first).map(narrow),
            false => block_reduce_in(t, self, partial.value, scratch, is_first),
        };
        if let Some(total) = total {
            self.publish_word(words, 0, total, scope);
        }
    }
}
