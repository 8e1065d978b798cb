//! Memory orders: which other accesses an operation makes visible.
//!
//! They mean what they do in [`core::sync::atomic::Ordering`], among the threads of the call's
//! [scope](crate::scope).
//!
//! ```
//! use atomscope::prelude::*;
//!
//! fn publish(flag: &Atomic<u32>, order: impl StoreOrder, scope: impl Scope) {
//!     flag.store(1, order, scope);
//! }
//!
//! let flag = Atomic::new(0);
//! publish(&flag, Release, Device);
//! assert_eq!(flag.load(Acquire, Device), 1);
//! ```

mod roles;

pub use roles::{FenceOrder, LoadOrder, StoreOrder};

crate::marker::markers! {
    /// A memory order. Read-modify-write operations take any.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not a memory order",
        note = "use `Relaxed`, `Acquire`, `Release`, `AcqRel` or `SeqCst` from `atomscope::order`; the order comes before the scope",
        note = "std's `Ordering::Relaxed` and its like are values of another type, which no method here takes"
    )]
    Order:
    /// The operation is atomic, and orders nothing else.
    #[doc(alias("MemoryOrderRelaxed", "memory_order_relaxed"))]
    Relaxed,
    /// Later accesses see all that came before the release whose write this reads.
    #[doc(alias("MemoryOrderAcquire", "memory_order_acquire"))]
    Acquire,
    /// Earlier accesses are visible to whoever acquires this write.
    #[doc(alias("MemoryOrderRelease", "memory_order_release"))]
    Release,
    /// Both [`Acquire`] and [`Release`].
    #[doc(alias("MemoryOrderAcqRel", "memory_order_acq_rel"))]
    AcqRel,
    /// [`AcqRel`], and all threads in scope agree on one order of such operations.
    #[doc(alias("MemoryOrderSeqCst", "memory_order_seq_cst"))]
    SeqCst,
}
