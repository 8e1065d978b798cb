//! A call, and how Rust, CUDA's built-ins and libcu++ each spell it.
//!
//! Each spelling is an expression over the cell `p`, the operand `v` and, for a compare-and-swap,
//! the expected value `c`.

use std::fmt;

use atomscope::emit::{Lowering, Op, Operation, Order, Request, Scope, Space, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub(crate) operation: Operation,
    pub(crate) ty: Type,
    pub(crate) order: Order,
    pub(crate) scope: Scope,
}

impl Cell {
    /// Every operation on every type, relaxed and at `Device` scope as CUDA's `atomicAdd` is.
    ///
    /// `OP_fetch` is left out: it is `fetch_OP` and then arithmetic, which no built-in does.
    /// So are the calls and the vectors that no built-in has.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        use Operation::*;
        let operations = Operation::all().filter(|operation| match operation {
            FetchOp(op) | Op(op) => !matches!(op, self::Op::Neg | self::Op::Not),
            _ => matches!(operation, Load | Store | Swap | CompareExchange),
        });
        operations.flat_map(|operation| {
            let types = Type::ALL.iter().filter(move |&&ty| operation.applies_to(ty));
            let types = types.filter(|ty| {
                !matches!(ty, Type::F16x4 | Type::F16x8 | Type::Bf16x4 | Type::Bf16x8)
            });
            types.map(move |&ty| Self {
                operation,
                ty,
                order: Order::Relaxed,
                scope: Scope::Device,
            })
        })
    }

    /// How it is done in `space`, unless it is refused.
    pub(crate) fn lowering(self, space: Space, arch: u32) -> Option<Lowering> {
        let request = Request::new(self.operation, self.ty, self.order, self.scope);
        request.space(space).arch(arch).lowering().ok()
    }

    pub(crate) fn rust_type(self) -> &'static str {
        match self.ty {
            Type::Ptr => "*mut u8",
            Type::F16x2 => "[f16; 2]",
            Type::Bf16x2 => "[bf16; 2]",
            Type::F32x2 => "[f32; 2]",
            Type::F32x4 => "[f32; 4]",
            ty => ty.name(),
        }
    }

    /// Its name in `prelude.cuh`. A built-in that only moves bits takes their word.
    pub(crate) fn cuda_type(self) -> String {
        match self.operation.op() {
            Some(_) => self.ty.to_string(),
            None => self.word(),
        }
    }

    /// The unsigned integer of its size, in either language.
    pub(crate) fn word(self) -> String {
        format!("u{}", 8 * self.ty.size())
    }

    pub(crate) fn rust(self) -> String {
        let Self { operation, ty, order, scope } = self;
        if operation == Operation::CompareExchange {
            let call = format!("p.compare_exchange(c, v, {order:?}, Relaxed, {scope:?})");
            return format!("{call}.unwrap_or_else(|old| old)");
        }
        let operand = if operation.operand(ty).is_some() { "v, " } else { "" };
        format!("p.{operation}({operand}{order:?}, {scope:?})")
    }

    /// CUDA's `atomicAdd` and its like, or `__nv_atomic_*` where those have no such order or scope.
    /// Only a cell that is one instruction has one.
    pub(crate) fn built_in(self) -> String {
        let suffix = match (self.order, self.scope) {
            _ if matches!(self.operation, Operation::Load | Operation::Store) => None,
            (Order::Relaxed, Scope::Block) if self.has_scoped_built_in() => Some("_block"),
            (Order::Relaxed, Scope::System) if self.has_scoped_built_in() => Some("_system"),
            (Order::Relaxed, _) if !self.has_scoped_built_in() => Some(""),
            (Order::Relaxed, Scope::Device) => Some(""),
            _ => None,
        };
        let call = suffix.map_or_else(|| self.ordered_built_in(), |s| self.relaxed_built_in(s));
        // As with us, any byte but zero is true.
        if self.ty == Type::Bool && self.operation.returns() { call + " != 0" } else { call }
    }

    /// `atomicAdd` on the 16-bit floats has no `_block` form, so it stands in at any scope.
    fn has_scoped_built_in(self) -> bool {
        let is_half = matches!(self.ty, Type::F16 | Type::Bf16 | Type::F16x2 | Type::Bf16x2);
        self.ty.size() > 2 && !(is_half && self.operation.op().is_some())
    }

    fn relaxed_built_in(self, suffix: &str) -> String {
        let (name, operands) = match (self.operation, self.operation.op()) {
            (Operation::Swap, _) => ("Exch", "v"),
            (Operation::CompareExchange, _) => ("CAS", "c, v"),
            (_, Some(Op::Add)) => ("Add", "v"),
            (_, Some(Op::Sub)) => ("Add", "-v"),
            (_, Some(Op::Inc)) => ("Add", "1"),
            (_, Some(Op::Dec)) => ("Add", "-1"),
            (_, Some(Op::Min)) => ("Min", "v"),
            (_, Some(Op::Max)) => ("Max", "v"),
            (_, Some(Op::And)) => ("And", "v"),
            (_, Some(Op::Or)) => ("Or", "v"),
            (_, Some(Op::Xor)) => ("Xor", "v"),
            (_, Some(Op::IncMod)) => ("Inc", "v"),
            (_, Some(Op::DecMod)) => ("Dec", "v"),
            _ => panic!("{self} is one instruction, so name its built-in here"),
        };
        // There is no signed 64-bit `atomicAdd`.
        let is_signed_add = name == "Add" && matches!(self.ty, Type::I64 | Type::Isize);
        let cast = if is_signed_add { "(u64*)" } else { "" };
        format!("atomic{name}{suffix}({cast}p, {operands})")
    }

    fn ordered_built_in(self) -> String {
        let order = format!("__NV_ATOMIC_{}", self.order.name().to_uppercase());
        let scope = format!("__NV_THREAD_SCOPE_{}", self.scope.name().to_uppercase());
        match self.operation {
            Operation::Load => format!("(__nv_atomic_load(p, &v, {order}, {scope}), v)"),
            Operation::Store => format!("__nv_atomic_store(p, &v, {order}, {scope})"),
            Operation::Swap => format!("__nv_atomic_exchange_n(p, v, {order}, {scope})"),
            Operation::CompareExchange => format!(
                "(__nv_atomic_compare_exchange_n(p, &c, v, false, {order}, __NV_ATOMIC_RELAXED, \
                 {scope}), c)"
            ),
            operation => format!("__nv_atomic_{operation}(p, v, {order}, {scope})"),
        }
    }

    /// The call on a `cuda::atomic_ref`, if that has one.
    pub(crate) fn libcu(self) -> Option<String> {
        let order = format!("cuda::memory_order_{}", self.order);
        let is_integer = Operation::Op(Op::Shl).applies_to(self.ty);
        let is_number = is_integer || matches!(self.ty, Type::F32 | Type::F64);
        let call = match (self.operation, self.operation.op()) {
            _ if self.ty.size() == 16 || self.ty == Type::Bool => return None,
            _ if self.scope == Scope::Cluster => return None,
            (Operation::Load, _) => format!("load({order})"),
            (Operation::Store, _) => format!("store(v, {order})"),
            (Operation::Swap, _) => format!("exchange(v, {order})"),
            (Operation::CompareExchange, _) => {
                format!("compare_exchange_strong(c, v, {order}, cuda::memory_order_relaxed), c")
            }
            _ if !is_number => return None,
            (_, Some(Op::Inc)) => format!("fetch_add(1, {order})"),
            (_, Some(Op::Dec)) => format!("fetch_sub(1, {order})"),
            (
                _,
                Some(op @ (Op::Add | Op::Sub | Op::Min | Op::Max | Op::And | Op::Or | Op::Xor)),
            ) => {
                format!("fetch_{op}(v, {order})")
            }
            _ => return None,
        };
        Some(format!("(cuda::atomic_ref<T, cuda::thread_scope_{}>(*p).{call})", self.scope))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.operation, self.ty, self.order, self.scope)
    }
}
