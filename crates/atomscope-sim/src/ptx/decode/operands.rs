//! From operands to rows, with a check that each register has the size that its place needs.

use super::scopes::{Register, Symbol};
use super::{Decoder, Result};
use crate::ptx::alu::{bits, integer, predicate};
use crate::ptx::error::{LoadError, excerpt};
use crate::ptx::isa::{Reg, Space, Src, Type};
use crate::ptx::program::{Address, Constant, Op, Rows, Special};
use crate::ptx::syntax::Operand;

/// How a register's size may differ from an instruction's type.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    Exact,
    /// Loads, stores and conversions also take a wider register.
    OrWider,
}

impl<'a> Decoder<'a> {
    pub(super) fn operands<const N: usize>(&self) -> Result<&'a [Operand<'a>; N]> {
        self.current.operands.try_into().map_err(|_| self.operand_count(N))
    }

    pub(super) fn operand_count(&self, expected: usize) -> LoadError {
        let found = self.current.operands.len();
        self.invalid(&format!("the count of operands should be {expected}, not {found}"))
    }

    /// Takes the last operand off the instruction.
    pub(super) fn last_operand(&mut self) -> Result<&'a Operand<'a>> {
        self.current.operands.split_off_last().ok_or_else(|| self.invalid("operands are missing"))
    }

    /// The operands of the usual shape: a destination, and then sources.
    pub(super) fn typed_operands(
        &mut self,
        result: Type,
        sources: &[Type],
    ) -> Result<(Reg, Rows<Src>)> {
        match self.current.operands {
            [dst, rest @ ..] if rest.len() == sources.len() => {
                let rows = rest.iter().zip(sources).map(|(operand, &ty)| self.source(operand, ty));
                let rows = rows.collect::<Result<_>>()?;
                Ok((self.destination(dst, result)?, rows))
            }
            _ => Err(self.operand_count(sources.len() + 1)),
        }
    }

    pub(super) fn destination(&mut self, operand: &Operand<'_>, ty: Type) -> Result<Reg> {
        Ok(self.writable(operand, ty, 1, Fit::Exact)?.first)
    }

    /// `d` or `d|p`.
    pub(super) fn destination_and_predicate(
        &mut self,
        operand: &Operand<'_>,
        ty: Type,
    ) -> Result<(Reg, Option<Reg>)> {
        let Operand::Pair(pair) = operand else {
            return Ok((self.destination(operand, ty)?, None));
        };
        Ok((self.destination(&pair[0], ty)?, Some(self.destination(&pair[1], Type::Pred)?)))
    }

    /// The rows of a destination of `elements` values.
    pub(super) fn destinations(
        &mut self,
        operand: &Operand<'_>,
        ty: Type,
        elements: u8,
        fit: Fit,
    ) -> Result<Rows<Reg>> {
        let Operand::Vector(items) = operand else {
            return Ok(self.writable(operand, ty, elements, fit)?.rows().collect());
        };
        self.check_length(items, elements)?;
        let mut rows = Rows::new();
        for item in items {
            rows.extend(self.writable(item, ty, 1, fit)?.rows());
        }
        Ok(rows)
    }

    /// The rows of a source of `elements` values.
    pub(super) fn sources(
        &mut self,
        operand: &Operand<'_>,
        ty: Type,
        elements: u8,
        fit: Fit,
    ) -> Result<Rows<Src>> {
        match operand {
            Operand::Vector(items) => {
                self.check_length(items, elements)?;
                let mut rows = Rows::new();
                for item in items {
                    rows.extend(self.sources(item, ty, 1, fit)?);
                }
                Ok(rows)
            }
            _ if elements > 1 || ty == Type::B128 => {
                Ok(self.register(operand, ty, elements, fit)?.rows().map(Src::from).collect())
            }
            _ => Ok(Rows::from_elem(self.scalar(operand, ty, fit)?, 1)),
        }
    }

    pub(super) fn source(&mut self, operand: &Operand<'_>, ty: Type) -> Result<Src> {
        self.scalar(operand, ty, Fit::Exact)
    }

    pub(super) fn scalar(&mut self, operand: &Operand<'_>, ty: Type, fit: Fit) -> Result<Src> {
        match *operand {
            Operand::Name(name, offset) => match self.scopes.find(name) {
                Some(Symbol::Register(register)) if offset == 0 => {
                    Ok(self.check(name, register, ty, 1, fit)?.first.into())
                }
                None if offset == 0 => self.special(name, ty),
                _ if ty == Type::Pred => Err(self.invalid("a predicate is needed")),
                _ => self.address_value(name, offset),
            },
            Operand::Negated(name) if ty == Type::Pred => {
                let value = self.source(&Operand::Name(name, 0), ty)?;
                self.test(predicate::not, ty, &[value])
            }
            Operand::Literal(literal) => match literal.bits(ty) {
                Some(bits) => Ok(self.number(bits)),
                None => {
                    Err(self.invalid(&format!("a float stands where a .{} is needed", ty.name())))
                }
            },
            _ => Err(self.invalid("an operand should be a register or a number")),
        }
    }

    /// The upper half of a pair. The lower is the register itself, since readers truncate.
    pub(super) fn upper_half(&mut self, pair: Src, element: Type) -> Result<Src> {
        let shift = self.number(element.bits().into());
        self.compute(bits::shr, Type::B64, &[pair, shift])
    }

    /// `[base + offset]`, in `space`. A variable's name makes a generic access one to its own space.
    pub(super) fn address(
        &mut self,
        operand: &Operand<'_>,
        space: Space,
    ) -> Result<(Address, Space)> {
        let &Operand::Address(name, offset) = operand else {
            return Err(self.invalid("an address in brackets is needed"));
        };
        let Some(name) = name else { return Ok((whole_address(self.number(0), offset), space)) };
        let (address, home) = self.named_address(name, offset)?;
        match (space, home) {
            (_, None) => Ok((address, self.parameter_home(space))),
            (Space::SharedCluster, Some(Space::Shared)) => Ok((address, space)),
            (_, Some(home)) if [Space::Generic, home].contains(&self.parameter_home(space)) => {
                Ok((address, home))
            }
            _ => Err(self.invalid(&format!("`{}` is in another state space", excerpt(name)))),
        }
    }

    /// An address that is given with no brackets.
    pub(super) fn bare_address(&mut self, operand: &Operand<'_>) -> Result<Address> {
        match *operand {
            Operand::Name(name, offset) => Ok(self.named_address(name, offset)?.0),
            _ => Ok(whole_address(self.source(operand, Type::U64)?, 0)),
        }
    }

    /// In a device function, a parameter that has an address is in local memory.
    pub(super) fn parameter_home(&self, space: Space) -> Space {
        if space == Space::Param && self.body.function.kernel.is_none() {
            Space::Local
        } else {
            space
        }
    }

    pub(super) fn local_address(&mut self, offset: i64) -> Result<Address> {
        let base =
            self.temporary(Type::B64, |dst| Op::Special { dst, special: Special::LocalBase })?;
        Ok(whole_address(base, offset))
    }

    /// The address that a name holds or has, and for a variable its space.
    fn named_address(&mut self, name: &str, offset: i64) -> Result<(Address, Option<Space>)> {
        Ok(match self.find(name)? {
            Symbol::Register(Register { first, ty, elements: 1 })
                if matches!(ty.bits(), 16..=64) =>
            {
                (Address { base: first.into(), offset, mask: ty.truncate(u64::MAX) }, None)
            }
            Symbol::Variable(id) => {
                let base = self.constant(Constant::Variable(id, 0));
                (whole_address(base, offset), Some(self.program.variables[id].space))
            }
            Symbol::KernelParameter(start) => (
                whole_address(self.number(0), offset.wrapping_add_unsigned(start)),
                Some(Space::Param),
            ),
            Symbol::Local(start) => {
                (self.local_address(offset.wrapping_add_unsigned(start))?, Some(Space::Local))
            }
            Symbol::Function(id) => {
                (whole_address(self.constant(Constant::Function(id)), offset), None)
            }
            _ => return Err(self.invalid(&format!("`{}` gives no address", excerpt(name)))),
        })
    }

    fn address_value(&mut self, name: &str, offset: i64) -> Result<Src> {
        if let Symbol::Variable(id) = self.find(name)? {
            return Ok(self.constant(Constant::Variable(id, offset)));
        }
        let (Address { base, offset, .. }, _) = self.named_address(name, offset)?;
        if offset == 0 {
            return Ok(base);
        }
        let offset = self.number(offset as u64);
        self.compute(integer::add, Type::U64, &[base, offset])
    }

    /// A register, or a new one for the sink `_`.
    fn writable(
        &mut self,
        operand: &Operand<'_>,
        ty: Type,
        elements: u8,
        fit: Fit,
    ) -> Result<Register> {
        if let Operand::Name("_", 0) = operand {
            let first = self.new_registers(ty, 2 * usize::from(elements))?;
            return Ok(Register { first, ty, elements });
        }
        self.register(operand, ty, elements, fit)
    }

    fn register(
        &self,
        operand: &Operand<'_>,
        ty: Type,
        elements: u8,
        fit: Fit,
    ) -> Result<Register> {
        if let Operand::Name(name, 0) = *operand
            && let Symbol::Register(register) = self.find(name)?
        {
            return self.check(name, register, ty, elements, fit);
        }
        Err(self.invalid("an operand should be a register"))
    }

    fn check(
        &self,
        name: &str,
        register: Register,
        ty: Type,
        elements: u8,
        fit: Fit,
    ) -> Result<Register> {
        let has = register.ty;
        let size_fits = has.bits() == ty.bits()
            || fit == Fit::OrWider && (ty.bits()..=64).contains(&has.bits());
        if register.elements != elements {
            let (name, found) = (excerpt(name), register.elements);
            return Err(self.invalid(&format!("`{name}` has a length of {found}, not {elements}")));
        }
        if !size_fits || (has == Type::Pred) != (ty == Type::Pred) {
            let (name, has, needed) = (excerpt(name), has.name(), ty.name());
            return Err(self.invalid(&format!("`{name}` is a .{has} where a .{needed} is needed")));
        }
        Ok(register)
    }

    fn check_length(&self, items: &[Operand<'_>], elements: u8) -> Result<()> {
        if items.len() != usize::from(elements) {
            return Err(
                self.invalid(&format!("a vector has a length of {}, not {elements}", items.len()))
            );
        }
        Ok(())
    }
}

fn whole_address(base: Src, offset: i64) -> Address {
    Address { base, offset, mask: u64::MAX }
}
