//! A request for PTX: whether it is possible, and how it is lowered.

use super::{
    Error, Op, Operation, Order, Registers, Scope, Snippet, Space, Type, memory::Sequence,
    registers::Bound, text::Text,
};
use crate::{
    access::Access,
    backends::cuda::lowering::{self, Answer, Strategy, Target},
};
use core::fmt;

/// Each architecture, and the first PTX version that can target it.
#[rustfmt::skip]
pub(super) const ARCHITECTURES: &[(u32, u32)] = &[
    (70, 60), (72, 61), (75, 63), (80, 70), (86, 71), (87, 74), (88, 90), (89, 78), (90, 78),
    (100, 86), (101, 86), (103, 88), (110, 90), (120, 87), (121, 88),
];

/// The first PTX version that can target `arch`.
pub(super) fn first_version(arch: u32) -> Result<u32, Error> {
    let found = ARCHITECTURES.iter().find(|(sm, _)| *sm == arch);
    found.map(|&(_, version)| version).ok_or(Error::Architecture { arch })
}

/// One atomic call, described by values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub(crate) operation: Operation,
    pub(crate) ty: Type,
    order: Order,
    failure: Option<Order>,
    pub(crate) scope: Scope,
    pub(crate) space: Space,
    arch: u32,
}

/// How a request reaches memory. The fence of `SeqCst` and register arithmetic come on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lowering {
    /// One instruction.
    Instruction,
    /// One bitwise instruction on the containing 4-byte word. `xor` on a `bool` falls back to a
    /// loop if the byte is above 1.
    MaskedWord,
    /// One integer instruction on the float's bits, and a retry only if the cell held a NaN.
    FloatBits,
    /// One instruction for each element of the vector, or for each pair of halves.
    PerElement,
    /// A compare-and-swap loop.
    Loop,
    /// No atomic at all, since the scope is `Thread`.
    Private,
}

impl fmt::Display for Lowering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Instruction => "one instruction",
            Self::MaskedWord => "one instruction, on the containing word",
            Self::FloatBits => {
                "one instruction on the float's bits, retried only if the cell held a NaN"
            }
            Self::PerElement => "one instruction for each element, or pair of halves",
            Self::Loop => "a compare-and-swap loop",
            Self::Private => "plain accesses, atomic against no other thread",
        })
    }
}

impl Request {
    /// A request on a generic address, for sm_70.
    pub fn new(operation: Operation, ty: Type, order: Order, scope: Scope) -> Self {
        Self { operation, ty, order, failure: None, scope, space: Space::Generic, arch: 70 }
    }

    /// Sets the space that the address is in.
    #[must_use]
    pub fn space(self, space: Space) -> Self {
        Self { space, ..self }
    }

    /// Sets the architecture: 90 for sm_90.
    #[must_use]
    pub fn arch(self, arch: u32) -> Self {
        Self { arch, ..self }
    }

    /// Sets the order of a compare-and-swap that fails. By default it is the reading half of the
    /// order on success. Other operations ignore it.
    #[must_use]
    pub fn failure(self, order: Order) -> Self {
        Self { failure: Some(order), ..self }
    }

    /// How the request is lowered. Rust compiled for the same architecture is lowered the same way.
    /// For `raise_to` and `lower_to`, this is what follows the load.
    ///
    /// # Errors
    ///
    /// If the request is impossible.
    pub fn lowering(&self) -> Result<Lowering, Error> {
        let Self { operation, ty, order, arch, .. } = *self;
        first_version(arch)?;
        if !operation.applies_to(ty) {
            return Err(Error::Type { operation, ty });
        }
        if !operation.takes(order) {
            return Err(Error::Order { operation, order });
        }
        if !Operation::Load.takes(self.access().failure) {
            return Err(Error::FailureOrder { order: self.access().failure });
        }
        if self.access().is_private() == Answer::Yes {
            return Ok(Lowering::Private);
        }
        let (asked, (operation, ty)) = (ty, operation.in_memory(ty));
        let is_wide = lowering::is_wide(ty.size(), operation.op(), Some(ty), self.scope);
        if is_wide && operation != Operation::Fence && !self.target().has(Target::WIDE) {
            return Err(Error::TooWide { ty: asked, arch });
        }
        let strategy = match (operation, operation.op()) {
            (_, Some(op)) => Strategy::of_arithmetic(op, Some(ty), self.target()),
            (Operation::Swap, _) => Strategy::of_swap(ty.size()),
            (Operation::CompareExchange, _) => {
                Strategy::of_compare_exchange(ty.size(), self.target())
            }
            _ => Strategy::Native,
        };
        let has_vector = lowering::form(Op::Add, ty, self.target()).is_some()
            && self.access().is_global() != Answer::No;
        let part = Strategy::of_arithmetic(Op::Add, lowering::vector_part(ty), self.target());
        Ok(match strategy {
            Strategy::Vector if !has_vector && part == Strategy::Loop => Lowering::Loop,
            Strategy::Vector if !has_vector => Lowering::PerElement,
            Strategy::Native | Strategy::Vector => Lowering::Instruction,
            Strategy::MaskedWord | Strategy::MaskedWordThenLoop => Lowering::MaskedWord,
            Strategy::FloatBits => Lowering::FloatBits,
            Strategy::Loop => Lowering::Loop,
        })
    }

    /// The PTX for the request, on the given registers.
    ///
    /// # Errors
    ///
    /// If the request is impossible, or a register that it needs is missing or has a bad name.
    pub fn emit(&self, registers: &Registers<'_>) -> Result<Snippet, Error> {
        self.write(registers, self.lowering()? == Lowering::Instruction)
    }

    /// The request must be possible. Unless `is_direct`, it reads every input before it writes the
    /// result.
    pub(super) fn write(
        &self,
        registers: &Registers<'_>,
        is_direct: bool,
    ) -> Result<Snippet, Error> {
        let registers = Bound::new(registers, self.operation, self.ty, is_direct)?;
        let (operation, ty) = self.operation.in_memory(self.ty);
        let mut text = Text::new(ty, first_version(self.arch)?);
        registers.read(&mut text);
        Sequence { text: &mut text, ty, access: self.access(), target: self.target() }
            .operation(operation);
        registers.write(&mut text);
        Ok(text.finish())
    }

    fn access(&self) -> Access {
        let access = Access::new(self.order, self.scope, self.space);
        match (self.operation, self.failure) {
            (Operation::CompareExchange, Some(failure)) => Access { failure, ..access },
            _ => access,
        }
    }

    /// Any PTX version will do: the snippet reports the one that it needs.
    fn target(&self) -> Target {
        Target { sm: self.arch, ptx: u32::MAX }
    }
}
