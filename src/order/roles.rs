//! Which operation takes which order.

use super::{AcqRel, Acquire, Order, Relaxed, Release, SeqCst};

/// An order for an operation that only reads: [`Relaxed`], [`Acquire`] or [`SeqCst`].
#[diagnostic::on_unimplemented(
    message = "a load, or a compare-and-swap that fails, cannot have the order `{Self}`",
    label = "nothing is written, so there is nothing to release",
    note = "std's `Ordering::Relaxed` and its like are values of another type, which no method here takes",
    note = "use `Relaxed`, `Acquire` or `SeqCst` from `atomscope::order`"
)]
pub trait LoadOrder: Order {}

/// An order for an operation that only writes: [`Relaxed`], [`Release`] or [`SeqCst`].
#[diagnostic::on_unimplemented(
    message = "a store cannot have the order `{Self}`",
    label = "nothing is read, so there is nothing to acquire",
    note = "std's `Ordering::Relaxed` and its like are values of another type, which no method here takes",
    note = "use `Relaxed`, `Release` or `SeqCst` from `atomscope::order`, or `swap` to read as well"
)]
pub trait StoreOrder: Order {}

/// An order for a [`fence`](crate::fence): any but [`Relaxed`].
#[diagnostic::on_unimplemented(
    message = "a fence cannot have the order `{Self}`",
    label = "this fence would order nothing",
    note = "std's `Ordering::Relaxed` and its like are values of another type, which no method here takes",
    note = "use `Acquire`, `Release`, `AcqRel` or `SeqCst` from `atomscope::order`"
)]
pub trait FenceOrder: Order {}

macro_rules! role {
    ($role:ident: $($order:ident),*) => {
        $(#[diagnostic::do_not_recommend] impl $role for $order {})*
    };
}

role!(LoadOrder: Relaxed, Acquire, SeqCst);
role!(StoreOrder: Relaxed, Release, SeqCst);
role!(FenceOrder: Acquire, Release, AcqRel, SeqCst);
