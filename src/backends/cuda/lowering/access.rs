//! The order, scope and space of each instruction of a call, its fences, and the tests of its
//! address.

use crate::{
    access::Access,
    enums::{Order, Scope, Space, Type},
};

/// Whether an address is in some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    No,
    Yes,
    /// `isspacep` must tell.
    Test,
}

/// The spaces that a generic address is tried for, in order, so that the instruction can name one.
/// What is in neither, and off the stack, is another block's shared memory and stays generic.
///
/// ptxas does not look through a generic address, and gives many `atom`s on one a fallback for each
/// space. So where the tests can fold away, as in Rust, every instruction has them. In text they
/// cannot, and stand only where [`Access::depends_on_space`].
pub(crate) const NAMED_SPACES: [Space; 2] = [Space::Global, Space::Shared];

impl Access {
    /// `atom` and ordered accesses are undefined on the stack, which no other thread can reach. So
    /// it takes the same plain accesses as `Thread` scope.
    #[inline(always)]
    pub(crate) const fn is_private(self) -> Answer {
        match (self.scope, self.space) {
            (Scope::Thread, _) => Answer::Yes,
            (_, Space::Generic) => Answer::Test,
            _ => Answer::No,
        }
    }

    #[inline(always)]
    pub(crate) const fn is_global(self) -> Answer {
        match self.space {
            Space::Generic => Answer::Test,
            Space::Global => Answer::Yes,
            Space::Shared => Answer::No,
        }
    }

    /// Whether the address is generic, and a native form on `ty` needs more in one space than in
    /// another.
    pub(crate) const fn depends_on_space(self, ty: Type) -> bool {
        matches!(self.space, Space::Generic) && !matches!(self.fences_around(ty), (false, false))
    }

    /// Whether `fence.sc` comes first.
    pub(crate) const fn needs_fence(self) -> bool {
        matches!(self.order, Order::SeqCst) || matches!(self.failure, Order::SeqCst)
    }

    /// For `ld` and `atom`, after that fence. `atom.cas` has one order for both of its outcomes.
    pub(crate) const fn reading(self) -> Self {
        match self.order.join(self.failure) {
            Order::SeqCst => self.with_order(Order::Acquire),
            order => self.with_order(order),
        }
    }

    /// For `st`, after that fence.
    pub(crate) const fn writing(self) -> Self {
        if self.needs_fence() { self.with_order(Order::Relaxed) } else { self }
    }

    /// For the load that starts a loop. If the loop can decline to write, that may be the whole
    /// operation, so it has the failure order. Otherwise it is only a guess.
    pub(crate) const fn first_load(self, can_decline: bool) -> Self {
        self.with_order(if can_decline { self.failure } else { Order::Relaxed })
    }

    /// Whether `red` can do it: that reads nothing, so it cannot acquire.
    pub(crate) const fn allows_red(self) -> bool {
        !self.order.acquires()
    }

    /// Whether a native form on `ty` needs `fence.acq_rel` before it and after it to keep its order.
    ///
    /// In shared memory ptxas makes a loop of every form but those of 32-bit integers. From sm_90
    /// on (seen in 13.0) it drops the order from most of those loops, and on a generic address it
    /// acquires before the loop. PTX for an older target may be compiled for such a GPU too.
    #[inline(always)]
    pub(crate) const fn fences_around(self, ty: Type) -> (bool, bool) {
        let is_at_risk =
            !matches!(self.space, Space::Global) && !matches!(ty, Type::U32 | Type::I32);
        (is_at_risk && self.order.releases(), is_at_risk && self.order.acquires())
    }

    /// For the word that contains a cell of 1 or 2 bytes. The cell's neighbours may belong to
    /// other blocks, so outside shared memory the word needs at least `Device` scope.
    pub(crate) const fn on_word(self) -> Self {
        match (self.scope, self.space) {
            (Scope::Block | Scope::Cluster, Space::Generic | Space::Global) => {
                Self { scope: Scope::Device, ..self }
            }
            _ => self,
        }
    }

    pub(crate) const fn in_space(self, space: Space) -> Self {
        Self { space, ..self }
    }

    const fn with_order(self, order: Order) -> Self {
        Self::new(order, self.scope, self.space)
    }
}
