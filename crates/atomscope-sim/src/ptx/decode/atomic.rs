//! `atom` and `red`, and which forms each architecture has.

use super::operands::Fit;
use super::{Decoder, Result};
use crate::ptx::isa::{AtomicOp, Order, Scope, Space, Type};
use crate::ptx::program::{Access, Atomic, Op, Rows};

/// `red` has all but the last two.
pub(super) const OPERATIONS: [(&str, AtomicOp); 10] = [
    ("add", AtomicOp::Add),
    ("min", AtomicOp::Min),
    ("max", AtomicOp::Max),
    ("and", AtomicOp::And),
    ("or", AtomicOp::Or),
    ("xor", AtomicOp::Xor),
    ("inc", AtomicOp::Inc),
    ("dec", AtomicOp::Dec),
    ("exch", AtomicOp::Exch),
    ("cas", AtomicOp::Cas),
];

/// `red` has the first two.
const ORDERS: [(&str, Order); 4] = [
    ("relaxed", Order::Relaxed),
    ("release", Order::Release),
    ("acquire", Order::Acquire),
    ("acq_rel", Order::AcqRel),
];

/// The first architecture and PTX version that have a form, if any does.
fn introduced(op: AtomicOp, ty: Type, elements: u8) -> Option<(u32, u32)> {
    use AtomicOp::{Add, And, Cas, Dec, Exch, Inc, Max, Min, Or, Xor};
    use Type::{B16, B32, B64, B128, Bf16, Bf16x2, F16, F16x2, F32, F64, S32, S64, U32, U64};
    Some(match (op, ty, elements) {
        (Add, U32 | S32 | U64 | F32, 1)
        | (Min | Max, U32 | S32 | U64 | S64, 1)
        | (Inc | Dec, U32, 1)
        | (And | Or | Xor | Exch | Cas, B32 | B64, 1) => (0, 0),
        (Add, F64, 1) => (60, 50),
        (Add, F16x2, 1) => (60, 62),
        (Add, F16, 1) | (Cas, B16, 1) => (70, 63),
        (Add, Bf16 | Bf16x2, 1) => (90, 78),
        (Add, F32, 2 | 4)
        | (Add | Min | Max, F16 | Bf16, 2 | 4 | 8)
        | (Add | Min | Max, F16x2 | Bf16x2, 2 | 4) => (90, 81),
        (Exch | Cas, B128, 1) => (90, 83),
        _ => return None,
    })
}

impl Decoder<'_> {
    pub(super) fn atomic(&mut self, returns: bool) -> Result<()> {
        let op = self.choose(if returns { &OPERATIONS } else { &OPERATIONS[..8] })?;
        let order = self.take_order(if returns { &ORDERS } else { &ORDERS[..2] })?;
        let (scope, space) = (self.take_scope()?, self.take_space()?);
        let (elements, ty) = (self.take_elements(), self.take_any_type()?);
        if ty.is_float() && !matches!(ty, Type::F32 | Type::F64) {
            self.expect("noftz")?;
        }
        if op != AtomicOp::Cas {
            self.drop_cache_hints()?;
        }
        self.no_more_modifiers()?;
        self.check_atomic(op, ty, elements, scope, space)?;

        let (dst, address, expected, operand) = match (returns, op, self.current.operands) {
            (true, AtomicOp::Cas, [dst, address, old, new]) => (Some(dst), address, Some(old), new),
            (true, AtomicOp::Cas, _) => return Err(self.operand_count(4)),
            (true, _, [dst, address, operand]) => (Some(dst), address, None, operand),
            (false, _, [address, operand]) => (None, address, None, operand),
            _ => return Err(self.operand_count(2 + usize::from(returns))),
        };
        let (address, space) = self.address(address, space)?;
        let (order, scope) = (order.unwrap_or(Order::Relaxed), scope.unwrap_or(Scope::Gpu));
        let atomic = Atomic {
            access: Access {
                address,
                space,
                order,
                scope,
                ty,
                elements,
                non_coherent: false,
                is_async: false,
            },
            op,
            expected: match expected {
                Some(expected) => self.sources(expected, ty, elements, Fit::Exact)?,
                None => Rows::new(),
            },
            operand: self.sources(operand, ty, elements, Fit::Exact)?,
            dst: match dst {
                Some(dst) => self.destinations(dst, ty, elements, Fit::Exact)?,
                None => Rows::new(),
            },
        };
        self.emit(Op::Atomic(Box::new(atomic)))
    }

    fn check_atomic(
        &self,
        op: AtomicOp,
        ty: Type,
        elements: u8,
        scope: Option<Scope>,
        space: Space,
    ) -> Result<()> {
        let Some((target, version)) = introduced(op, ty, elements) else {
            let remedy = "use a type that the operation has, or a compare-and-swap loop";
            return Err(self.invalid_because("PTX has no such atomic operation", remedy));
        };
        self.require("this form", target, version)?;
        if scope.is_some() {
            self.require("a scope", 60, 50)?;
        }
        if ty == Type::B128 && scope == Some(Scope::Sys) {
            self.require("`.sys` on 128 bits", 90, 84)?;
        }
        match space {
            Space::Generic | Space::Global => Ok(()),
            Space::Shared | Space::SharedCluster if elements == 1 => Ok(()),
            Space::Shared | Space::SharedCluster => {
                Err(self.invalid("a vector must be in global memory"))
            }
            _ => Err(self.invalid("an atomic must be in global or shared memory")),
        }
    }
}
