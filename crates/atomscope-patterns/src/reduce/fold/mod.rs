//! What lets one reduction and one scatter serve both plain values and exact sums.
//!
//! A result has three forms: a [`Total`] in a buffer, a [`Target`] while threads share it, and a
//! partial result in one thread's registers. The first two are the same array of words.

mod exact;
mod halves;
mod plain;

use atomscope_kernel::Writable;
use atomscope_kernel::prelude::*;
use bytemuck::Pod;

use super::collective::Scratch;

/// The result of a reduction, or one bin of a scatter: a plain value, or an
/// [`ExactTotal`](crate::ExactTotal).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the result of a reduction or a scatter",
    note = "numbers, other `Pod` values that fit an `Atomic`, and `ExactTotal` can"
)]
pub trait Total: Words + Pod + Send + Sync {
    /// What is combined into it: itself, or a float for an exact sum.
    type Item: Pod + Send + Sync;
    /// Its form as a kernel's parameter.
    type Global: Target<Total = Self, Space = Global> + Writable<Global, Value = Self>;
    /// Its form in shared memory.
    type Shared: Target<Total = Self, Space = Shared> + Writable<Shared>;
}

/// A [`Total`] that many threads combine into: an [`Atomic`] or an [`ExactSum`](crate::ExactSum).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the target of a reduction or a scatter",
    note = "use an `Atomic` of a `Pod` value, or an `ExactSum`"
)]
pub trait Target: Sealed {
    /// What it holds.
    type Total: Total;
    /// Where it lives.
    type Space: Space;

    #[doc(hidden)]
    fn words(&self) -> &[Atomic<<Self::Total as Words>::Word, Self::Space>];
}

/// An operator that can make the total `A`: any [`Operator`](crate::Operator) on a plain value,
/// and [`Add`](crate::op::Add) for an [`ExactTotal`](crate::ExactTotal).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot reduce to `{A}`",
    note = "a plain value takes any `Operator` on its type, and an exact sum takes `op::Add`"
)]
pub trait Fold<A: Total>: Steps<A> {}

#[diagnostic::do_not_recommend]
impl<A: Total, O: Steps<A>> Fold<A> for O {}

pub(crate) use private::{Sealed, Steps, Words};

mod private {
    use super::*;

    pub trait Sealed {}

    pub trait Words {
        type Word: Value + Pod;
    }

    pub trait Steps<A: Total>: Copy {
        /// What one thread has combined so far.
        type Partial: Copy + 'static;

        /// Whether small items must be combined with each other before they meet a large total.
        fn rounds(self) -> bool {
            false
        }

        /// A partial sum of `f16`s or `bf16`s, which is kept as an `f32`. `None` for anything else.
        #[inline(always)]
        fn to_wide(self, _: Self::Partial) -> Option<f32> {
            None
        }

        /// Undoes [`to_wide`](Self::to_wide).
        #[inline(always)]
        fn of_wide(self, _: f32) -> Self::Partial {
            self.blank_partial()
        }

        /// Each word of a total of no items.
        fn blank_word(self) -> A::Word;

        fn blank_total(self) -> A;

        fn blank_partial(self) -> Self::Partial;

        /// Takes in an item. If that leaves no room for the earlier ones, they go to `spill`.
        fn step(
            self,
            partial: &mut Self::Partial,
            item: A::Item,
            spill: impl FnOnce(Self::Partial),
        );

        /// A partial result of one item.
        fn lift(self, item: A::Item) -> Self::Partial;

        fn settle(self, total: &mut A, partial: Self::Partial);

        fn merge(self, total: &mut A, other: &A);

        /// Combines a partial result into a target's words.
        fn publish<Sp: Space>(
            self,
            words: &[Atomic<A::Word, Sp>],
            partial: Self::Partial,
            scope: impl Scope,
        );

        /// Combines the word at `index` of another total into a target's words.
        fn publish_word<Sp: Space>(
            self,
            words: &[Atomic<A::Word, Sp>],
            index: usize,
            word: A::Word,
            scope: impl Scope,
        );

        /// Returns the partial result that this lane must publish, once the lanes that have the
        /// same target `address` have pooled what they can.
        fn pool(
            self,
            lanes: Warp<'_>,
            address: usize,
            partial: Self::Partial,
        ) -> Option<Self::Partial>;

        /// The whole block starts a reduction.
        fn open(self, t: Ctx<'_>, scratch: &Scratch);

        /// One thread hands what [`step`](Self::step) spilled to its block's reduction.
        fn spill(self, partial: Self::Partial, scratch: &Scratch);

        /// The whole block ends its reduction, and combines the result into a target's words.
        fn close<Sp: Space>(
            self,
            t: Ctx<'_>,
            partial: Self::Partial,
            scratch: &Scratch,
            words: &[Atomic<A::Word, Sp>],
            scope: impl Scope,
        );
    }
}

/// The type of the items that go into the target `C`.
pub(crate) type ItemOf<C> = <<C as Target>::Total as Total>::Item;

/// How many words an `A` has.
#[inline(always)]
pub(crate) const fn word_count<A: Total>() -> usize {
    size_of::<A>() / size_of::<A::Word>()
}
