//! How each operation becomes PTX. The CUDA back end asks at compile time, the emitter at run time.
//!
//! Orders follow NVIDIA's atomics ABI, so that this code and CUDA C++ can share memory:
//!
//! | | `Relaxed` to `AcqRel` | `SeqCst` |
//! |---|---|---|
//! | load | `ld.relaxed`, `ld.acquire` | `fence.sc; ld.acquire` |
//! | store | `st.relaxed`, `st.release` | `fence.sc; st.relaxed` |
//! | read-modify-write | `atom` with the order | `fence.sc; atom.acquire` |
//! | fence | `fence.acq_rel` | `fence.sc` |

mod forms;

pub(crate) use forms::*;

use crate::{
    access::How,
    kinds::{Op, Order, Scope, Space, Type},
};

/// An architecture and a PTX version: 90 and 84 are sm_90 and PTX 8.4.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub sm: u32,
    pub ptx: u32,
}

impl Target {
    /// `atom.cas.b16` and `nanosleep`.
    pub(crate) const CAS_16: Self = Self { sm: 70, ptx: 63 };
    /// The scope `.cluster`.
    pub(crate) const CLUSTERS: Self = Self { sm: 90, ptx: 78 };
    /// `exch` and `cas` on `.b128`, at every scope. Loads and stores of that width are older, but
    /// a type is offered whole or not at all.
    pub(crate) const WIDE: Self = Self { sm: 90, ptx: 84 };

    pub(crate) const fn has(self, needs: Self) -> bool {
        self.sm >= needs.sm && self.ptx >= needs.ptx
    }
}

/// The ways to do a read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// One instruction. A subtraction adds the negated operand.
    Native,
    /// One bitwise instruction on the containing word, with an operand that spares the neighbours.
    MaskedWord,
    /// An integer minimum or maximum of a float's bits, chosen by the operand's sign.
    FloatBits,
    /// One vector instruction where the target and the address allow, else one for each element.
    Vector,
    /// A compare-and-swap loop, on the containing word below 4 bytes.
    Loop,
}

/// The operation that the instruction does.
pub(crate) const fn instruction_op(op: Op) -> Op {
    match op {
        Op::Sub | Op::Inc | Op::Dec => Op::Add,
        other => other,
    }
}

pub(crate) const fn way(op: Op, ty: Type, target: Target) -> Way {
    match (op, ty) {
        (Op::Add | Op::Sub, Type::F32x2 | Type::F32x4) => Way::Vector,
        _ if form(instruction_op(op), ty, target).is_some() => Way::Native,
        (Op::And | Op::Or | Op::Xor, _) if ty.size() < 4 => Way::MaskedWord,
        // Not `Minimum` or `Maximum`: the integer instruction would overwrite a stored NaN.
        (Op::Min | Op::Max, Type::F32 | Type::F64) => Way::FloatBits,
        _ => Way::Loop,
    }
}

/// The sign bit of each float in a `ty`, or zero for any other type.
pub(crate) const fn sign_bits(ty: Type) -> u128 {
    match ty {
        Type::F16 | Type::Bf16 => 1 << 15,
        Type::F16x2 | Type::Bf16x2 => 1 << 31 | 1 << 15,
        Type::F32 => 1 << 31,
        Type::F64 => 1 << 63,
        Type::F32x2 => 1 << 63 | 1 << 31,
        Type::F32x4 => 1 << 127 | 1 << 95 | 1 << 63 | 1 << 31,
        _ => 0,
    }
}

impl How {
    /// Whether `fence.sc` comes first.
    pub(crate) const fn needs_fence(self) -> bool {
        matches!(self.order, Order::SeqCst) || matches!(self.failure, Order::SeqCst)
    }

    /// For `ld` and `atom`, after that fence. `atom.cas` has one order for both of its outcomes.
    pub(crate) const fn reading(self) -> Self {
        match self.order.join(self.failure) {
            Order::SeqCst => self.with_order(Order::Acquire),
            order => self.with_order(order),
        }
    }

    /// For `st`, after that fence.
    pub(crate) const fn writing(self) -> Self {
        if self.needs_fence() { self.with_order(Order::Relaxed) } else { self }
    }

    /// Whether `red` can do it: that reads nothing, so it cannot acquire.
    pub(crate) const fn allows_red(self) -> bool {
        !self.order.acquires()
    }

    /// Whether a native form on `ty` needs `fence.acq_rel` before it and after it to keep its order.
    ///
    /// In shared memory ptxas makes a loop of every form but those of 32-bit integers, and from
    /// sm_90 on (seen in 13.0) it drops the order from most of those loops. PTX for an older target
    /// may be compiled for such a GPU too.
    #[inline(always)]
    pub(crate) const fn fences_around(self, ty: Type) -> (bool, bool) {
        let is_at_risk =
            matches!(self.space, Space::Shared) && !matches!(ty, Type::U32 | Type::I32);
        (is_at_risk && self.order.releases(), is_at_risk && self.order.acquires())
    }

    pub(crate) const fn with_order(self, order: Order) -> Self {
        Self::new(order, self.scope, self.space)
    }

    /// For the word that contains a cell of 1 or 2 bytes. The cell's neighbours may belong to
    /// other blocks, so outside shared memory the word needs at least `Device` scope.
    pub(crate) const fn on_word(self) -> Self {
        match (self.scope, self.space) {
            (Scope::Block | Scope::Cluster, Space::Generic | Space::Global) => {
                Self { scope: Scope::Device, ..self }
            }
            _ => self,
        }
    }
}
