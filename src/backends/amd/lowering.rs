//! What each operation becomes on an AMD GPU. The back end asks at compile time, `explain` at run time.
//!
//! LLVM has the last word, and tests hold this table to its machine code. It makes a loop wherever
//! an instruction could silently do nothing, as many do on fine-grained memory or another GPU's.

use crate::enums::{Op, Scope, Space, Type};

/// The architectures, from the oldest of each family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gfx {
    Gfx90a,
    Gfx942,
    Gfx1030,
    Gfx1100,
    Gfx1201,
}

/// A build: its architecture, and whether it was promised the GPU's own coarse-grained memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub gfx: Gfx,
    pub is_coarse: bool,
}

/// The ways to do a read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Instruction,
    /// An add of the negated operand, since adds work on memory where a subtraction does not.
    NegatedAdd,
    /// One bitwise instruction on the containing word.
    MaskedWord,
    /// An integer minimum or maximum of a float's bits, chosen by the operand's sign.
    FloatBits,
    Loop,
}

impl Target {
    /// Whether instructions beyond those of the PCIe bus, which are swap, compare-and-swap and
    /// integer add, work on any memory that the call may be given.
    const fn reaches(self, scope: Scope, space: Space) -> bool {
        match (space, scope) {
            (Space::Shared, _) => true,
            (_, Scope::System) => false,
            _ => self.is_coarse || matches!(self.gfx, Gfx::Gfx942 | Gfx::Gfx1201),
        }
    }

    const fn adds(self, ty: Type, space: Space) -> bool {
        use Gfx::*;
        match (ty, matches!(space, Space::Shared)) {
            (Type::F32, true) => true,
            // gfx90a's flushes subnormals.
            (Type::F32, false) => matches!(self.gfx, Gfx942 | Gfx1100 | Gfx1201),
            (Type::F64, _) => matches!(self.gfx, Gfx90a | Gfx942),
            (Type::F16x2, false) => matches!(self.gfx, Gfx90a | Gfx942 | Gfx1201),
            (Type::F16x2 | Type::Bf16x2, _) => matches!(self.gfx, Gfx942 | Gfx1201),
            _ => false,
        }
    }

    pub(crate) const fn method(self, op: Op, ty: Type, scope: Scope, space: Space) -> Method {
        let reaches = self.reaches(scope, space);
        let is_word = ty.is_integer() && ty.size() >= 4;
        match op {
            Op::Add | Op::Inc if is_word => Method::Instruction,
            Op::Sub | Op::Dec if is_word && !reaches => Method::NegatedAdd,
            _ if !reaches => Method::Loop,
            Op::Add | Op::Sub if self.adds(ty, space) => Method::Instruction,
            Op::Min | Op::Max if matches!(ty, Type::F32 | Type::F64) => Method::FloatBits,
            Op::And | Op::Or | Op::Xor if !is_word => Method::MaskedWord,
            Op::Mul | Op::Div | Op::Rem | Op::Nand | Op::Shl | Op::Shr | Op::Neg => Method::Loop,
            _ if is_word => Method::Instruction,
            _ => Method::Loop,
        }
    }
}
