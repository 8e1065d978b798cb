//! The order, scope and space of one access, carried as a type and read as a constant.

use crate::{kinds, order::Order, scope::Scope, space::Space};
use core::marker::PhantomData;

/// How memory is accessed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct How {
    pub order: kinds::Order,
    /// The order of a compare-and-swap that fails.
    pub failure: kinds::Order,
    pub scope: kinds::Scope,
    pub space: kinds::Space,
}

impl How {
    /// An access that, where it writes nothing, keeps the reading half of its order.
    pub(crate) const fn new(order: kinds::Order, scope: kinds::Scope, space: kinds::Space) -> Self {
        Self { order, failure: order.for_load(), scope, space }
    }
}

/// A [`How`] that is known at compile time.
pub(crate) trait Access {
    const HOW: How;
}

impl<O: Order, S: Scope, Sp: Space> Access for (O, S, Sp) {
    const HOW: How = How::new(O::KIND, S::KIND, Sp::KIND);
}

/// A compare-and-swap, with the order `F` on failure.
impl<O: Order, F: Order, S: Scope, Sp: Space> Access for (O, F, S, Sp) {
    const HOW: How = How { order: O::KIND, failure: F::KIND, scope: S::KIND, space: Sp::KIND };
}

/// The load that stands for `A` when nothing is written.
pub(crate) struct Reading<A>(PhantomData<A>);

impl<A: Access> Access for Reading<A> {
    const HOW: How = How { order: A::HOW.failure, ..A::HOW };
}

/// Declares a sealed trait and its zero-sized markers, each tied to its namesake in [`kinds`].
macro_rules! markers {
    ($(#[$trait_doc:meta])* $trait:ident: $($(#[$doc:meta])* $marker:ident,)*) => {
        mod sealed {
            pub trait Sealed {
                const KIND: $crate::kinds::$trait;
            }
        }

        $(#[$trait_doc])*
        pub trait $trait:
            sealed::Sealed + Copy + Default + core::fmt::Debug + Send + Sync + 'static
        {
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $marker;

            impl sealed::Sealed for $marker {
                const KIND: $crate::kinds::$trait = $crate::kinds::$trait::$marker;
            }

            #[diagnostic::do_not_recommend]
            impl $trait for $marker {}
        )*
    };
}
pub(crate) use markers;
