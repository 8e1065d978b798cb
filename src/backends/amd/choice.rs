//! The constants that pick the bitcode's instructions.

use atomscope_amd as shim;

use super::lowering::{Gfx, Target};
use crate::{
    access::Access,
    enums::{Op, Order, Scope, Space, Type},
};

/// rustc does not tell a crate which AMD architecture it is for, so the build must.
pub(super) const TARGET: Target = Target {
    gfx: match () {
        () if cfg!(atomscope_gfx = "gfx90a") => Gfx::Gfx90a,
        () if cfg!(atomscope_gfx = "gfx942") => Gfx::Gfx942,
        () if cfg!(atomscope_gfx = "gfx1030") => Gfx::Gfx1030,
        () if cfg!(atomscope_gfx = "gfx1100") => Gfx::Gfx1100,
        () if cfg!(atomscope_gfx = "gfx1201") => Gfx::Gfx1201,
        () => panic!(
            "atomscope must be told the AMD architecture: build with atomscope-build, or pass \
             `--cfg atomscope_gfx=\"gfx942\"` (or gfx90a, gfx1030, gfx1100 or gfx1201)"
        ),
    },
    is_coarse: cfg!(atomscope_coarse_grained),
};

/// Whether the access has a release that writes the L2 cache back. That is done apart, before it:
/// see [`super::release`].
pub(super) const fn releases_apart(access: Access) -> bool {
    let writes_back = match TARGET.gfx {
        Gfx::Gfx90a => matches!(access.scope, Scope::System),
        Gfx::Gfx942 => matches!(access.scope, Scope::Cluster | Scope::Device | Scope::System),
        _ => false,
    };
    writes_back && access.order.releases() && !matches!(access.space, Space::Shared)
}

const fn order(order: Order) -> shim::Order {
    match order {
        Order::Relaxed => shim::Order::Monotonic,
        Order::Acquire => shim::Order::Acquire,
        Order::Release => shim::Order::Release,
        Order::AcqRel => shim::Order::AcqRel,
        Order::SeqCst => shim::Order::SeqCst,
    }
}

/// What is left for the access itself. On the architectures where a release is done apart, LLVM's
/// `SeqCst` write is the same code as its `AcqRel` one; the difference lies in a `SeqCst` load.
const fn rest(access: Access, order_of_access: Order) -> shim::Order {
    match order_of_access {
        Order::Release if releases_apart(access) => shim::Order::Monotonic,
        Order::AcqRel | Order::SeqCst if releases_apart(access) => shim::Order::Acquire,
        whole => order(whole),
    }
}

/// There are no clusters, so the next wider scope serves. Only what `modifies` gains by the promise
/// of coarse-grained memory, and never at `System` scope, which is for the other kinds.
const fn scope(scope: Scope, modifies: bool) -> shim::Scope {
    match (scope, modifies && TARGET.is_coarse) {
        (Scope::Thread | Scope::Block, false) => shim::Scope::Workgroup,
        (Scope::Thread | Scope::Block, true) => shim::Scope::CoarseWorkgroup,
        (Scope::Cluster | Scope::Device, false) => shim::Scope::Agent,
        (Scope::Cluster | Scope::Device, true) => shim::Scope::CoarseAgent,
        (Scope::System, _) => shim::Scope::System,
    }
}

const fn simple(order: shim::Order, scope: shim::Scope) -> u32 {
    shim::choice(order, shim::Order::Monotonic, scope, shim::Op::Xchg)
}

/// A plain load or store, which the compiler still may not tear or repeat.
pub(super) const ALONE: u32 = simple(shim::Order::Monotonic, shim::Scope::SingleThread);

pub(super) const fn load_or_fence(with: Order, at: Scope) -> u32 {
    simple(order(with), scope(at, false))
}

pub(super) const fn store(access: Access) -> u32 {
    load_or_fence(if releases_apart(access) { Order::Relaxed } else { access.order }, access.scope)
}

pub(super) const fn modify(access: Access, op: shim::Op) -> u32 {
    shim::choice(rest(access, access.order), shim::Order::Monotonic, scope(access.scope, true), op)
}

pub(super) const fn exchange(access: Access) -> u32 {
    shim::choice(
        rest(access, access.order),
        rest(access, access.failure),
        scope(access.scope, true),
        shim::Op::Xchg,
    )
}

/// A compare-and-swap whose failure is `SeqCst` is one whose success is, as LLVM has it too.
pub(super) const fn joined(access: Access) -> Access {
    Access { order: access.order.join(access.failure), ..access }
}

/// LLVM's operation that gives our result, if it has one.
///
/// Its float `min` and `max` promise neither our rule for NaN nor ours for zeros.
pub(super) const fn operation(op: Op, ty: Type) -> Option<shim::Op> {
    Some(match (op, ty) {
        (Op::Add, Type::F16 | Type::F32 | Type::F64) => shim::Op::FAdd,
        (Op::Sub, Type::F16 | Type::F32 | Type::F64) => shim::Op::FSub,
        (Op::Add, Type::Bf16 | Type::Bf16x2) => shim::Op::FAddBf16,
        (Op::Sub, Type::Bf16 | Type::Bf16x2) => shim::Op::FSubBf16,
        (Op::Add, Type::F16x2) => shim::Op::FAddF16x2,
        (Op::Sub, Type::F16x2) => shim::Op::FSubF16x2,
        (Op::Nand, Type::Bool) => return None,
        _ if !ty.is_integer() && !matches!(ty, Type::Bool) => return None,
        (Op::Add, _) => shim::Op::Add,
        (Op::Sub, _) => shim::Op::Sub,
        (Op::And, _) => shim::Op::And,
        (Op::Or, _) => shim::Op::Or,
        (Op::Xor, _) => shim::Op::Xor,
        (Op::Nand, _) => shim::Op::Nand,
        (Op::Min, _) if ty.is_signed() => shim::Op::Min,
        (Op::Max, _) if ty.is_signed() => shim::Op::Max,
        (Op::Min, _) => shim::Op::UMin,
        (Op::Max, _) => shim::Op::UMax,
        (Op::IncMod, _) => shim::Op::UIncWrap,
        (Op::DecMod, _) => shim::Op::UDecWrap,
        _ => return None,
    })
}
