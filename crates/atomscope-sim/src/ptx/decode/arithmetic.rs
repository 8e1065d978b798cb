//! Integer arithmetic, logic and bit fields.

use super::modifiers::Number;
use super::{Decoder, Result};
use crate::ptx::alu::{Alu, Clamp, Logic, Mode, Operation, bits, integer, predicate};
use crate::ptx::isa::Type::{B16, B32, B64, Pred, S8, S16, S32, S64, U8, U16, U32, U64};
use crate::ptx::isa::{Reg, Src, Type};
use crate::ptx::program::{Op, Rows};

const INTEGERS: [Type; 6] = [S16, S32, S64, U16, U32, U64];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Low,
    High,
    Wide,
}

impl Decoder<'_> {
    pub(super) fn arithmetic(&mut self, opcode: &str) -> Result<()> {
        let number = self.take_number()?;
        let ty = number.element;
        if ty.is_float() {
            return self.float_arithmetic(opcode, number);
        }
        if !INTEGERS.contains(&ty) || number.is_pair && !matches!(opcode, "add" | "min" | "max") {
            return Err(self.wrong_type(ty));
        }
        let sets_carry = !number.is_pair
            && matches!(opcode.trim_end_matches('c'), "add" | "sub" | "mad")
            && self.take("cc");
        let mut mode = Mode::from(ty);
        let (run, arity): (Operation, usize) = match opcode {
            "addc" | "subc" | "madc" => return self.with_carry(&opcode[..3], ty, true, sets_carry),
            _ if sets_carry => return self.with_carry(opcode, ty, false, true),
            "mul" | "mad" | "mul24" | "mad24" => return self.multiply(opcode, ty),
            "add" if ty == S32 && self.take("sat") => (integer::add_saturating, 2),
            "sub" if ty == S32 && self.take("sat") => (integer::sub_saturating, 2),
            "add" => (integer::add, 2),
            "sub" => (integer::sub, 2),
            "div" => (integer::div, 2),
            "rem" => (integer::rem, 2),
            "sad" => (integer::sad, 3),
            "abs" if ty.is_signed() => (integer::abs, 1),
            "neg" if ty.is_signed() => (integer::neg, 1),
            "min" | "max" => {
                if ty.is_signed() && self.take("relu") {
                    mode.clamp = Clamp::Relu;
                }
                (if opcode == "min" { integer::min } else { integer::max }, 2)
            }
            _ => return Err(self.wrong_type(ty)),
        };
        self.elementwise(run, mode, number, arity)
    }

    /// An instruction whose operands all have one type. A pair is done half by half.
    pub(super) fn elementwise(
        &mut self,
        run: Operation,
        mode: Mode,
        number: Number,
        arity: usize,
    ) -> Result<()> {
        let (dst, sources) = self.typed_operands(number.whole(), &[number.whole(); 3][..arity])?;
        if !number.is_pair {
            return self.emit_alu(run, mode, dst, &sources);
        }
        let uppers = sources.iter().map(|&pair| self.upper_half(pair, number.element));
        let uppers = uppers.collect::<Result<Rows<Src>>>()?;
        let halves = [self.compute(run, mode, &sources)?, self.compute(run, mode, &uppers)?];
        self.emit_alu(bits::pack, number.element, dst, &halves)
    }

    fn multiply(&mut self, opcode: &str, ty: Type) -> Result<()> {
        let (adds, is_24) = (opcode.starts_with("mad"), opcode.ends_with("24"));
        let parts = [("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)];
        let part = self.choose(&parts[..if is_24 || ty.bits() == 64 { 2 } else { 3 }])?;
        let product: Operation = match part {
            _ if is_24 && ty.bits() != 32 => return Err(self.wrong_type(ty)),
            Part::Low if is_24 => integer::mul24_low,
            Part::High if is_24 => integer::mul24_high,
            Part::Low => integer::mul_low,
            Part::High => integer::mul_high,
            Part::Wide => integer::mul_wide,
        };
        let result = if part == Part::Wide { Type::untyped(2 * ty.bits()) } else { ty };
        let (dst, sources) =
            self.typed_operands(result, &[ty, ty, result][..2 + usize::from(adds)])?;
        match sources[..] {
            [_, _, _] if part == Part::Low && !is_24 => {
                self.emit_alu(integer::mad_low, ty, dst, &sources)
            }
            [a, b, addend] => {
                let saturates = part == Part::High && ty == S32 && self.take("sat");
                let add = if saturates { integer::add_saturating } else { integer::add };
                let product = self.compute(product, ty, &[a, b])?;
                self.emit_alu(add, ty, dst, &[product, addend])
            }
            _ => self.emit_alu(product, ty, dst, &sources),
        }
    }

    fn with_carry(
        &mut self,
        opcode: &str,
        ty: Type,
        takes_carry: bool,
        sets_carry: bool,
    ) -> Result<()> {
        let (dst, sources) =
            self.typed_operands(ty, &[ty; 3][..2 + usize::from(opcode == "mad")])?;
        let carry = self.carry()?;
        let carry_in =
            if takes_carry { carry.into() } else { self.number((opcode == "sub").into()) };
        let sources = match sources[..] {
            [a, b, addend] => {
                let products: [(_, Operation); 2] =
                    [("lo", integer::mul_low), ("hi", integer::mul_high)];
                let product = self.choose(&products)?;
                [self.compute(product, ty, &[a, b])?, addend, carry_in]
            }
            _ => [sources[0], sources[1], carry_in],
        };
        let (result, carry_out): (Operation, Operation) = match opcode {
            "sub" => (integer::sub_with_borrow, integer::borrow_out),
            _ => (integer::add_with_carry, integer::carry_out),
        };
        // The result may overwrite a source, so the new carry is computed first.
        let new_carry =
            if sets_carry { Some(self.compute(carry_out, ty, &sources)?) } else { None };
        self.emit_alu(result, ty, dst, &sources)?;
        new_carry.map_or(Ok(()), |new| self.emit_alu(bits::mov, ty, carry, &[new]))
    }

    fn carry(&mut self) -> Result<Reg> {
        let carry = self.body.carry.map_or_else(|| self.new_registers(B32, 1), Ok)?;
        Ok(*self.body.carry.insert(carry))
    }

    pub(super) fn dot_product(&mut self, has_four: bool) -> Result<()> {
        let a_is_signed = self.take_type(&[U32, S32])?.is_signed();
        let b_is_signed = self.take_type(&[U32, S32])?.is_signed();
        let (run, a_types): (Operation, _) = match has_four {
            true => (integer::dp4a, [U8, S8]),
            false if self.choose(&[("lo", true), ("hi", false)])? => {
                (integer::dp2a_low, [U16, S16])
            }
            false => (integer::dp2a_high, [U16, S16]),
        };
        let (from, ty) = (a_types[usize::from(a_is_signed)], [U8, S8][usize::from(b_is_signed)]);
        let (dst, sources) = self.typed_operands(B32, &[B32; 3])?;
        self.emit_alu(run, Mode { from, ..ty.into() }, dst, &sources)
    }

    /// `vabsdiff4` on whole words, the one video instruction that nvcc still writes.
    pub(super) fn byte_distances(&mut self) -> Result<()> {
        self.take_type(&[U32, S32])?;
        let ty = self.take_type(&[U32, S32])?;
        self.take_type(&[ty])?;
        let (dst, sources) = self.typed_operands(B32, &[B32; 3])?;
        let byte = if ty == S32 { S8 } else { U8 };
        match self.take("add") {
            true => self.emit_alu(integer::vabsdiff4_add, byte, dst, &sources),
            false => self.emit_alu(integer::vabsdiff4, byte, dst, &sources[..2]),
        }
    }

    pub(super) fn bitwise(&mut self, opcode: &str) -> Result<()> {
        let ty = self.take_type(match opcode {
            "and" | "or" | "xor" | "not" => &[Pred, B16, B32, B64],
            "cnot" | "shl" => &[B16, B32, B64],
            "shr" => &[B16, B32, B64, S16, S32, S64, U16, U32, U64],
            "popc" | "clz" | "brev" | "bfi" => &[B32, B64],
            "bfind" | "bfe" => &[U32, U64, S32, S64],
            "szext" => &[U32, S32],
            _ => &[B32],
        })?;
        let mut mode = Mode::from(ty);
        if matches!(opcode, "shf" | "bmsk" | "szext") {
            mode.variant = self.choose(&[("clamp", bits::CLAMP), ("wrap", 0)])?;
        }
        let (run, result, sources): (Operation, Type, &[Type]) = match opcode {
            "and" if ty == Pred => (predicate::and, ty, &[ty, ty]),
            "or" if ty == Pred => (predicate::or, ty, &[ty, ty]),
            "xor" if ty == Pred => (predicate::xor, ty, &[ty, ty]),
            "not" if ty == Pred => (predicate::not, ty, &[ty]),
            "and" => (bits::and, ty, &[ty, ty]),
            "or" => (bits::or, ty, &[ty, ty]),
            "xor" => (bits::xor, ty, &[ty, ty]),
            "not" => (bits::not, ty, &[ty]),
            "cnot" => (bits::cnot, ty, &[ty]),
            "lop3" => (bits::lop3, ty, &[ty; 4]),
            "shl" => (bits::shl, ty, &[ty, U32]),
            "shr" => (bits::shr, ty, &[ty, U32]),
            "shf" if self.choose(&[("l", true), ("r", false)])? => {
                (bits::funnel_left, ty, &[ty; 3])
            }
            "shf" => (bits::funnel_right, ty, &[ty; 3]),
            "popc" => (bits::popc, U32, &[ty]),
            "clz" => (bits::clz, U32, &[ty]),
            "brev" => (bits::brev, ty, &[ty]),
            "bfind" => {
                mode.variant = self.pick(&[("shiftamt", bits::SHIFT_AMOUNT)]).unwrap_or(0);
                (bits::bfind, U32, &[ty])
            }
            "fns" => (bits::fns, ty, &[ty; 3]),
            "bfe" => (bits::bfe, ty, &[ty, U32, U32]),
            "bfi" => (bits::bfi, ty, &[ty, ty, U32, U32]),
            "bmsk" => (bits::bmsk, ty, &[ty; 2]),
            "szext" => (bits::szext, ty, &[ty; 2]),
            _ => {
                let named =
                    self.take_with(|name| bits::PERMUTE_MODES.iter().position(|m| m.0 == name));
                mode.variant = named.unwrap_or(0) as u8;
                (if named.is_some() { bits::prmt_by_mode } else { bits::prmt }, ty, &[ty; 3])
            }
        };
        let (dst, sources) = self.typed_operands(result, sources)?;
        let mut alu = Alu::new(run, mode, dst, &sources);
        alu.logic = match opcode {
            "and" => Some(Logic::And),
            "or" => Some(Logic::Or),
            _ => None,
        };
        self.emit(Op::Alu(alu))
    }
}
