//! Registers and constants.

use super::{Decoded, Decoder, Refusal};
use crate::amd::alu::{Format, Type};
use crate::amd::program::{
    ACCUMULATORS, EXEC, M0, Operand, SHARED_WINDOW, STACK_WINDOW, Source, VCC,
};

/// The source code that says that a word with the value follows.
pub(super) const LITERAL: u32 = 255;
/// The source code of the first vector register.
pub(super) const VECTORS: u32 = 256;

/// The floats that have a code of their own. The last is 1/2π as the hardware has it.
const FLOATS: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3FC4_5F30_6DC9_C882)];

impl Decoder<'_> {
    fn list_registers(&mut self, file: char, first: u32, count: u16) {
        match count {
            1 => self.list(format_args!("{file}{first}")),
            _ => self.list(format_args!("{file}[{first}:{}]", first + u32::from(count) - 1)),
        }
    }

    pub(super) fn scalars(&mut self, first: u32, count: u16) -> Decoded<u8> {
        // The hardware ignores the bits that would misalign them.
        let first = first & !(u32::from(count.min(4)) - 1);
        let pair = match first as u8 & !1 {
            ..102 => None,
            VCC => Some("vcc"),
            EXEC => Some("exec"),
            _ if first == M0.into() => None,
            _ => return Err(Refusal(format!("the special register {first}"))),
        };
        match (pair, count) {
            (Some(name), 1) => {
                self.list(format_args!("{name}_{}", ["lo", "hi"][first as usize % 2]))
            }
            (Some(name), _) => self.list(format_args!("{name}")),
            (None, _) if first == M0.into() => self.list(format_args!("m0")),
            (None, _) => self.list_registers('s', first, count),
        }
        Ok(first as u8)
    }

    /// Vector registers, or accumulation ones.
    pub(super) fn vectors(&mut self, first: u32, count: u16, accumulates: bool) -> u16 {
        self.list_registers(if accumulates { 'a' } else { 'v' }, first, count);
        let first = first as u16 + if accumulates { ACCUMULATORS } else { 0 };
        self.registers = self.registers.max(first + count);
        first
    }

    pub(super) fn source(&mut self, code: u32, ty: Type) -> Decoded<Operand> {
        self.wide_source(code, ty, ty.registers())
    }

    /// A source of `count` registers, or a constant of type `ty`.
    pub(super) fn wide_source(&mut self, code: u32, ty: Type, count: u16) -> Decoded<Operand> {
        let (operand, name) = match code {
            ..128 => return self.scalars(code, count).map(Operand::Scalar),
            VECTORS.. => return Ok(Operand::Vector(self.vectors(code - VECTORS, count, false))),
            128..=208 => {
                let value = if code <= 192 { i64::from(code) - 128 } else { 192 - i64::from(code) };
                self.list(format_args!("{value}"));
                return Ok(Operand::Constant(value as u64));
            }
            240..=248 => {
                let value = FLOATS[code as usize - 240];
                self.list(format_args!("{value:?}"));
                return Ok(Operand::Constant(match ty {
                    Type::F16 | Type::H16 => Format::HALF.narrow(value),
                    _ if ty.bits() == 64 => value.to_bits(),
                    _ => Format::SINGLE.narrow(value),
                }));
            }
            // An instruction of two words has no room for one.
            LITERAL if self.length == 1 || self.has_literal => {
                self.has_literal = true;
                let word = u64::from(self.word(1)?) & if ty.bits() == 16 { 0xFFFF } else { !0 };
                self.list(format_args!("{word:#x}"));
                return Ok(Operand::Constant(match ty {
                    Type::F64 => word << 32,
                    Type::I64 => word as i32 as u64,
                    _ => word,
                }));
            }
            235 => (Operand::Constant(SHARED_WINDOW), "src_shared_base"),
            237 => (Operand::Constant(STACK_WINDOW), "src_private_base"),
            251 => (Operand::VccIsZero, "src_vccz"),
            252 => (Operand::ExecIsZero, "src_execz"),
            253 => (Operand::Scc, "src_scc"),
            _ => return Err(Refusal(format!("the special operand {code}"))),
        };
        self.list(format_args!("{name}"));
        Ok(operand)
    }

    /// Shows the modifiers of the source that was listed last.
    pub(super) fn list_sign(&mut self, source: &Source) {
        if source.absolute {
            self.amend("|", format_args!("|"));
        }
        if source.negated {
            self.amend("-", format_args!(""));
        }
    }

    /// A source that is the same for every lane.
    pub(super) fn uniform(&mut self, code: u32, ty: Type) -> Decoded<Operand> {
        match self.source(code, ty)? {
            Operand::Vector(_) => Err(Refusal("a vector register for a scalar".into())),
            operand => Ok(operand),
        }
    }

    /// A source that must be a vector register.
    pub(super) fn lanewise(&mut self, code: u32, accumulates: bool) -> Decoded<u16> {
        let register = code.checked_sub(VECTORS);
        let register = register.ok_or_else(|| Refusal("a scalar for a vector register".into()))?;
        Ok(self.vectors(register, 1, accumulates))
    }
}
