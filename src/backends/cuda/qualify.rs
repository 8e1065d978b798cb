//! Stamps one instruction out for every order, scope and space, since `asm!` takes only literals.
//!
//! The caller's `How` is a constant, so one arm survives inlining.

/// `asm!` of `$before`, the order, the scope, the space and `$after`, for each of `$orders`.
macro_rules! qualified {
    ($how:ident, [$($order:ident)*], $before:expr, $after:expr, $operands:tt) => {
        match $how.order {
            $(Order::$order => scoped!($how, concat!($before, order_name!($order)), $after, $operands),)*
            // `How::reading`, `writing` and `allows_red` leave no other order.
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
    ($how:ident, $before:expr, $after:expr, $operands:tt) => {
        each_scope!($how, spaced, $before, $after, $operands)
    };
}

/// `Thread` scope takes the private path, so it never comes here.
macro_rules! each_scope {
    ($how:ident, $then:ident, $before:expr, $after:expr, $operands:tt) => {
        match $how.scope {
            Scope::Thread | Scope::Block => {
                $then!($how, concat!($before, ".cta"), $after, $operands)
            }
            Scope::Cluster if const { TARGET.has(Target::CLUSTERS) } => {
                $then!($how, concat!($before, ".cluster"), $after, $operands)
            }
            Scope::Cluster | Scope::Device => {
                $then!($how, concat!($before, ".gpu"), $after, $operands)
            }
            Scope::System => $then!($how, concat!($before, ".sys"), $after, $operands),
        }
    };
}

macro_rules! spaced {
    ($how:ident, $before:expr, $after:expr, $operands:tt) => {
        match $how.space {
            Space::Generic => plain!($how, $before, $after, $operands),
            Space::Global => plain!($how, concat!($before, ".global"), $after, $operands),
            Space::Shared => plain!($how, concat!($before, ".shared"), $after, $operands),
        }
    };
}

/// With no `nomem` or `readonly`, the compiler moves no access across the instruction.
macro_rules! plain {
    ($how:ident, $before:expr, $after:expr, ($($operands:tt)*)) => {
        core::arch::asm!(concat!($before, $after), $($operands)* options(nostack))
    };
}

pub(super) use {each_scope, order_name, plain, qualified, scoped, spaced};
