//! The order, scope and space of one access, carried as a type and read as a constant.

use crate::{enums, order::Order, scope::Scope, space::Space};
use core::marker::PhantomData;

/// How memory is accessed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub order: enums::Order,
    /// The order of a compare-and-swap that fails.
    pub failure: enums::Order,
    pub scope: enums::Scope,
    pub space: enums::Space,
}

impl Access {
    /// An access that, where it writes nothing, keeps the reading half of its order.
    pub(crate) const fn new(order: enums::Order, scope: enums::Scope, space: enums::Space) -> Self {
        Self { order, failure: order.for_load(), scope, space }
    }
}

/// An [`Access`] that is known at compile time.
pub(crate) trait ConstAccess {
    const ACCESS: Access;
}

impl<O: Order, S: Scope, Sp: Space> ConstAccess for (O, S, Sp) {
    const ACCESS: Access = Access::new(O::KIND, S::KIND, Sp::KIND);
}

/// A compare-and-swap, with the order `F` on failure.
impl<O: Order, F: Order, S: Scope, Sp: Space> ConstAccess for (O, F, S, Sp) {
    const ACCESS: Access =
        Access { order: O::KIND, failure: F::KIND, scope: S::KIND, space: Sp::KIND };
}

/// The load that stands for `A` when nothing is written.
pub(crate) struct Reading<A>(PhantomData<A>);

impl<A: ConstAccess> ConstAccess for Reading<A> {
    const ACCESS: Access = Access { order: A::ACCESS.failure, ..A::ACCESS };
}
