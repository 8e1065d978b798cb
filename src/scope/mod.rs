//! Scopes: the threads against which an operation is atomic and ordered.
//!
//! Two operations cooperate only if each one's scope includes the other's thread. Too narrow a
//! scope gives wrong values, which the simulator's checker reports, and never undefined behaviour.
//! On the host, every scope but [`Thread`] is a full atomic.

crate::marker::markers! {
    /// A set of threads, counted from the caller.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not a scope",
        note = "use `Thread`, `Block`, `Cluster`, `Device` or `System` from `atomscope::scope`; the scope comes after the order"
    )]
    Scope:
    /// The caller alone: a read and then a write, atomic against no one.
    #[doc(alias("MemoryScopeCaller", "thread_scope_thread"))]
    Thread,
    /// The caller's thread block: PTX's `.cta`.
    #[doc(alias("MemoryScopeCore", "thread_scope_block", "cta"))]
    Block,
    /// The caller's cluster of blocks: `.cluster`, or `.gpu` below sm_90.
    Cluster,
    /// Every thread of the caller's GPU: `.gpu`.
    #[doc(alias("MemoryScopeDevice", "thread_scope_device", "gpu"))]
    Device,
    /// The host and every GPU: `.sys`.
    ///
    /// A read-modify-write is atomic against the host or a peer GPU only where the platform has
    /// native atomics between them. `atomscope doctor` and `atomscope-kernel` can tell.
    #[doc(alias("MemoryScopeNode", "MemoryScopeSystem", "thread_scope_system", "sys"))]
    System,
}
