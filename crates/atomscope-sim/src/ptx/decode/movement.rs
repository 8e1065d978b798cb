//! `mov`, which also packs and unpacks, and the instructions that convert addresses.

use super::operands::Fit;
use super::scopes::Symbol;
use super::special::plain_special;
use super::{Decoder, Result};
use crate::ptx::alu::{bits, predicate};
use crate::ptx::isa::{Reg, Space, Src, Type};
use crate::ptx::program::{Guard, Op, Rows};
use crate::ptx::syntax::Operand;

const ADDRESS_TYPES: [Type; 2] = [Type::U32, Type::U64];

impl Decoder<'_> {
    pub(super) fn mov(&mut self) -> Result<()> {
        let (elements, ty) = (self.take_elements(), self.take_any_type()?);
        let [dst, src] = self.operands()?;
        match (dst, src) {
            (_, Operand::Vector(parts)) if elements == 1 => self.pack(ty, dst, src, parts.len()),
            (Operand::Vector(parts), _) if elements == 1 => self.unpack(ty, dst, src, parts.len()),
            _ if elements == 1
                && let Some(count) = self.vector_length(src) =>
            {
                self.pack(ty, dst, src, count)
            }
            _ if elements == 1
                && let Some(count) = self.vector_length(dst) =>
            {
                self.unpack(ty, dst, src, count)
            }
            (_, &Operand::Name(name, 0))
                if elements == 1
                    && matches!(ty.bits(), 16..=64)
                    && let Some(special) = plain_special(name)
                    && self.scopes.find(name).is_none() =>
            {
                let dst = self.destination(dst, ty)?;
                self.emit(Op::Special { dst, special })
            }
            _ => {
                let src = self.sources(src, ty, elements, Fit::Exact)?;
                let dst = self.destinations(dst, ty, elements, Fit::Exact)?;
                self.move_rows(ty, &dst, src)
            }
        }
    }

    /// The length of the vector register that an operand names, if it does.
    fn vector_length(&self, operand: &Operand<'_>) -> Option<usize> {
        let &Operand::Name(name, 0) = operand else { return None };
        let Symbol::Register(register) = self.scopes.find(name)? else { return None };
        (register.elements > 1).then_some(register.elements.into())
    }

    /// Moves all rows at once: one may be both a source and a destination, or the guard.
    pub(super) fn move_rows(&mut self, ty: Type, dst: &[Reg], mut src: Rows<Src>) -> Result<()> {
        let mov = if ty == Type::Pred { predicate::mov } else { bits::mov };
        for at in 1..src.len() {
            if src[at].reg().is_some_and(|reg| dst[..at].contains(&reg)) {
                let saved = [src[at]];
                src[at] = if ty == Type::Pred {
                    self.test(mov, ty, &saved)?
                } else {
                    self.compute(mov, ty, &saved)?
                };
            }
        }
        if let Some(guard) =
            self.current.guard.filter(|g| dst.len() > 1 && dst.contains(&g.predicate))
        {
            let saved = self.test(mov, ty, &[guard.predicate.into()])?.reg();
            self.current.guard = saved.map(|predicate| Guard { predicate, ..guard });
        }
        dst.iter().zip(src).try_for_each(|(&dst, src)| self.emit_alu(mov, ty, dst, &[src]))
    }

    /// The type of each of the `count` parts of a `whole`.
    fn part_type(&self, whole: Type, count: usize) -> Result<Type> {
        if !matches!(count, 1 | 2 | 4) || whole.size() < count || whole == Type::Pred {
            return Err(self.invalid(&format!("a .{} cannot have {count} parts", whole.name())));
        }
        Ok(Type::untyped(whole.bits() / count as u32))
    }

    fn pack(
        &mut self,
        whole: Type,
        dst: &Operand<'_>,
        src: &Operand<'_>,
        count: usize,
    ) -> Result<()> {
        let mut ty = self.part_type(whole, count)?;
        let mut parts = self.sources(src, ty, count as u8, Fit::Exact)?;
        let dst = self.destinations(dst, whole, 1, Fit::Exact)?;
        while parts.len() > dst.len() {
            let pairs = parts.chunks(2).map(|pair| self.compute(bits::pack, ty, pair));
            parts = pairs.collect::<Result<_>>()?;
            ty = Type::untyped(2 * ty.bits());
        }
        self.move_rows(whole, &dst, parts)
    }

    fn unpack(
        &mut self,
        whole: Type,
        dst: &Operand<'_>,
        src: &Operand<'_>,
        count: usize,
    ) -> Result<()> {
        let ty = self.part_type(whole, count)?;
        let rows = self.sources(src, whole, 1, Fit::Exact)?;
        let parts = self.destinations(dst, ty, count as u8, Fit::Exact)?;
        for (&part, start) in parts.iter().zip((0..).step_by(ty.bits().min(64) as usize)) {
            let shift = self.number(start % 64);
            self.emit_alu(bits::shr, Type::B64, part, &[rows[start as usize / 64], shift])?;
        }
        Ok(())
    }

    fn named_space(&mut self) -> Result<Space> {
        match self.take_space()? {
            Space::Generic => Err(self.missing(["global", "shared", "local", "const", "param"])),
            space => Ok(self.parameter_home(space)),
        }
    }

    pub(super) fn cvta(&mut self) -> Result<()> {
        let (is_from_generic, space) = (self.take("to"), self.named_space()?);
        let ty = self.take_type(&ADDRESS_TYPES)?;
        let [dst, address] = self.operands()?;
        let (dst, address) = (self.destination(dst, ty)?, self.bare_address(address)?);
        self.emit(match is_from_generic {
            true => Op::FromGeneric { space, dst, address },
            false => Op::ToGeneric { space, dst, address },
        })
    }

    pub(super) fn isspacep(&mut self) -> Result<()> {
        let space = self.take_space()?;
        if space == Space::Generic {
            return self.named_space().map(drop);
        }
        let [dst, address] = self.operands()?;
        let (dst, address) = (self.destination(dst, Type::Pred)?, self.bare_address(address)?);
        self.emit(Op::IsSpace { space, dst, address })
    }

    /// An address shows by its value whether it is generic or in the cluster's shared memory.
    fn cluster_address_type(&mut self) -> Result<Type> {
        self.require("a cluster", 90, 78)?;
        self.take("shared::cluster");
        self.take_type(&ADDRESS_TYPES)
    }

    pub(super) fn mapa(&mut self) -> Result<()> {
        let ty = self.cluster_address_type()?;
        let [dst, address, rank] = self.operands()?;
        let (dst, address) = (self.destination(dst, ty)?, self.bare_address(address)?);
        let rank = self.source(rank, Type::U32)?;
        self.emit(Op::MapAddress { dst, address, rank })
    }

    pub(super) fn getctarank(&mut self) -> Result<()> {
        self.cluster_address_type()?;
        let [dst, address] = self.operands()?;
        let (dst, address) = (self.destination(dst, Type::U32)?, self.bare_address(address)?);
        self.emit(Op::BlockRank { dst, address })
    }
}
