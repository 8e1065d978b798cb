//! Float arithmetic.

use super::modifiers::{Number, ROUNDINGS};
use super::{Decoder, Result};
use crate::ptx::alu::{Clamp, Mode, Operation, Rounding, float};
use crate::ptx::isa::Type;

impl Decoder<'_> {
    pub(super) fn float_arithmetic(&mut self, opcode: &str, number: Number) -> Result<()> {
        let ty = number.element;
        let is_approximate = self.current.modifiers.contains(&"approx");
        let flush = (ty != Type::F64 || is_approximate) && self.take("ftz");
        let mut mode = Mode { flush, ..ty.into() };
        let (run, arity): (Operation, usize) = match opcode {
            "add" | "sub" | "mul" | "fma" | "mad" => self.rounded_operation(opcode, &mut mode)?,
            "min" | "max" => return self.float_extremum(opcode == "max", mode, number),
            "neg" => (float::neg, 1),
            "abs" => (float::abs, 1),
            "copysign" if ty.bits() >= 32 => (float::copysign, 2),
            "div" if ty == Type::F32 && self.take("full") => (float::div, 2),
            "div" | "rcp" | "sqrt" if ty.bits() >= 32 && !is_approximate => {
                mode.rounding = self.choose(&ROUNDINGS)?;
                match opcode {
                    "div" => (float::div, 2),
                    "rcp" => (float::rcp, 1),
                    _ => (float::sqrt, 1),
                }
            }
            _ => {
                let found = approximation(opcode, mode).ok_or_else(|| self.wrong_type(ty))?;
                self.expect("approx")?;
                found
            }
        };
        self.elementwise(run, mode, number, arity)
    }

    fn rounded_operation(&mut self, opcode: &str, mode: &mut Mode) -> Result<(Operation, usize)> {
        let roundings = if mode.ty.bits() == 16 { &ROUNDINGS[..1] } else { &ROUNDINGS };
        let is_fused = matches!(opcode, "fma" | "mad");
        mode.rounding = match is_fused {
            true => self.choose(roundings)?,
            false => self.pick(roundings).unwrap_or(Rounding::Nearest),
        };
        if matches!(mode.ty, Type::F32 | Type::F16) && self.take("sat") {
            mode.clamp = Clamp::Saturate;
        } else if is_fused && mode.ty.bits() == 16 && self.take("relu") {
            mode.clamp = Clamp::Relu;
        }
        Ok(match opcode {
            "add" => (float::add, 2),
            "sub" => (float::sub, 2),
            "mul" => (float::mul, 2),
            _ => (float::fma, 3),
        })
    }

    fn float_extremum(&mut self, is_max: bool, mut mode: Mode, number: Number) -> Result<()> {
        let flags =
            [("NaN", float::NAN_WINS), ("abs", float::MAGNITUDES), ("xorsign", float::XOR_SIGN)];
        while let Some(flag) = (mode.ty != Type::F64).then(|| self.pick(&flags)).flatten() {
            mode.variant |= flag;
        }
        let run = if is_max { float::max } else { float::min };
        if number.whole() == Type::F32 && self.current.operands.len() == 4 {
            let (dst, sources) = self.typed_operands(Type::F32, &[Type::F32; 3])?;
            let of_two = self.compute(run, mode, &sources[..2])?;
            return self.emit_alu(run, mode, dst, &[of_two, sources[2]]);
        }
        self.elementwise(run, mode, number, 2)
    }
}

fn approximation(opcode: &str, mode: Mode) -> Option<(Operation, usize)> {
    Some(match (opcode, mode.ty) {
        ("div", Type::F32) => (float::div_approx, 2),
        ("rcp", Type::F32) => (float::rcp, 1),
        ("rcp", Type::F64) if mode.flush => (float::rcp_upper, 1),
        ("rsqrt", Type::F64) if mode.flush => (float::rsqrt_upper, 1),
        ("rsqrt", Type::F32 | Type::F64) => (float::rsqrt, 1),
        ("sqrt", Type::F32) => (float::sqrt, 1),
        ("sin", Type::F32) => (float::sin, 1),
        ("cos", Type::F32) => (float::cos, 1),
        ("lg2", Type::F32) => (float::lg2, 1),
        ("ex2", Type::F32 | Type::F16 | Type::Bf16) => (float::ex2, 1),
        ("tanh", Type::F32 | Type::F16 | Type::Bf16) => (float::tanh, 1),
        _ => return None,
    })
}
