//! Stamps one instruction out for every order, scope and space, since `asm!` takes only literals.
//!
//! The caller's `Access` is a constant, so one arm survives inlining.

/// `asm!` of `$before`, the order, the scope, the space and `$after`, for each of `$orders`.
macro_rules! qualified {
    ($access:ident, [$($order:ident)*], $before:expr, $after:expr, $operands:tt) => {
        match $access.order {
            $(Order::$order => scoped!($access, concat!($before, order_name!($order)), $after, $operands),)*
            // `Access::reading`, `writing` and `allows_red` leave no other order.
            _ => core::arch::asm!("trap;", options(noreturn, nostack)),
        }
    };
}

#[rustfmt::skip]
macro_rules! order_name {
    (Relaxed) => { ".relaxed" };
    (Acquire) => { ".acquire" };
    (Release) => { ".release" };
    (AcqRel) => { ".acq_rel" };
}

macro_rules! scoped {
    ($access:ident, $before:expr, $after:expr, $operands:tt) => {
        each_scope!($access, spaced, $before, $after, $operands)
    };
}

macro_rules! each_scope {
    ($access:ident, $then:ident, $before:expr, $after:expr, $operands:tt) => {
        match TARGET.level($access.scope) {
            Level::Cta => $then!($access, concat!($before, ".cta"), $after, $operands),
            Level::Cluster => $then!($access, concat!($before, ".cluster"), $after, $operands),
            Level::Gpu => $then!($access, concat!($before, ".gpu"), $after, $operands),
            Level::Sys => $then!($access, concat!($before, ".sys"), $after, $operands),
        }
    };
}

macro_rules! spaced {
    ($access:ident, $before:expr, $after:expr, $operands:tt) => {
        match $access.space {
            Space::Generic => plain!($access, $before, $after, $operands),
            Space::Global => plain!($access, concat!($before, ".global"), $after, $operands),
            Space::Shared => plain!($access, concat!($before, ".shared"), $after, $operands),
        }
    };
}

/// With no `nomem` or `readonly`, the compiler moves no access across the instruction.
macro_rules! plain {
    ($access:ident, $before:expr, $after:expr, ($($operands:tt)*)) => {
        core::arch::asm!(concat!($before, $after), $($operands)* options(nostack))
    };
}

pub(super) use {each_scope, order_name, plain, qualified, scoped, spaced};
