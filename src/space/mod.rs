//! Address spaces: where an [`Atomic`](crate::Atomic) lives.
//!
//! [`Global`] and [`Shared`] are the caller's word about the address, and give the best code where
//! the compiler cannot see it. Pointers are ordinary Rust pointers in every space.

crate::marker::markers! {
    /// Where an atomic lives.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not an address space",
        note = "use `Generic`, `Global` or `Shared` from `atomscope::space`"
    )]
    Space:
    /// Anywhere, the thread's own stack included.
    Generic,
    /// The GPU's global memory. On the host, anywhere.
    Global,
    /// This block's shared memory.
    ///
    /// On the host a block stays on one OS thread, so these atomics need no locked instruction,
    /// and are not [`Sync`].
    Shared,
}
