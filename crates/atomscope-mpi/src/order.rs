//! The orders that MPI can give.

use atomscope::order::{AcqRel, Acquire, Order, Relaxed, Release};

/// An order for a remote operation: any but `SeqCst`.
///
/// A release, and an acquire that reads what it wrote, order the first rank's earlier operations on
/// every window before the second rank's later ones.
#[diagnostic::on_unimplemented(
    message = "a remote operation cannot have the order `{Self}`",
    label = "MPI promises no one order of the operations on different cells",
    note = "use `Relaxed`, `Acquire`, `Release` or `AcqRel`; for an order that all ranks agree on, use a `Mutex` or `Team::barrier`"
)]
pub trait RemoteOrder: Order + private::Sealed {}

mod private {
    pub trait Sealed {
        const ACQUIRES: bool;
        const RELEASES: bool;
    }
}

macro_rules! orders {
    ($($order:ident: $acquires:literal, $releases:literal;)*) => {$(
        impl private::Sealed for $order {
            const ACQUIRES: bool = $acquires;
            const RELEASES: bool = $releases;
        }

        #[diagnostic::do_not_recommend]
        impl RemoteOrder for $order {}
    )*};
}

orders! {
    Relaxed: false, false;
    Acquire: true, false;
    Release: false, true;
    AcqRel: true, true;
}
