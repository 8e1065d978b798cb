//! `cvt`.

use super::modifiers::ROUNDINGS;
use super::operands::Fit;
use super::{Decoder, Result};
use crate::ptx::alu::{Clamp, Mode, Operation, Rounding, bits, convert};
use crate::ptx::isa::{Reg, Src, Type};

const INTEGER_ROUNDINGS: [(&str, Rounding); 4] = [
    ("rni", Rounding::Nearest),
    ("rzi", Rounding::Zero),
    ("rmi", Rounding::Down),
    ("rpi", Rounding::Up),
];

/// A side of a conversion, which has formats that no other instruction has.
#[derive(Clone, Copy)]
enum Format {
    Scalar(Type),
    /// Two halves of this type.
    Pair(Type),
    Tf32,
    /// Two 8-bit floats of this variant.
    Float8Pair(u8),
}

impl Format {
    fn from_name(name: &str) -> Option<Self> {
        use Type::{B8, B16, B32, B64, B128, Pred};
        Some(match name {
            "tf32" => Self::Tf32,
            "e4m3x2" => Self::Float8Pair(convert::E4M3),
            "e5m2x2" => Self::Float8Pair(convert::E5M2),
            _ => match Type::from_name(name)? {
                Pred | B8 | B16 | B32 | B64 | B128 => return None,
                ty => ty.packed_element().map_or(Self::Scalar(ty), Self::Pair),
            },
        })
    }
}

impl Decoder<'_> {
    pub(super) fn cvt(&mut self) -> Result<()> {
        if self.take("pack") {
            return self.pack_saturating();
        }
        let (Some(to), Some(from)) =
            (self.take_with(Format::from_name), self.take_with(Format::from_name))
        else {
            return Err(self.no_type());
        };
        match (to, from) {
            (Format::Scalar(to), Format::Scalar(from)) => self.convert_scalar(to, from),
            (Format::Tf32, Format::Scalar(Type::F32)) => {
                let mut mode = self.narrowing_mode(Type::F32, Type::F32);
                mode.rounding =
                    self.choose(&[("rna", Rounding::NearestAway), ROUNDINGS[0], ROUNDINGS[1]])?;
                let (dst, sources) = self.typed_operands(Type::B32, &[Type::F32])?;
                self.emit_alu(convert::tf32, mode, dst, &sources)
            }
            (Format::Pair(to), Format::Scalar(from @ Type::F32)) => {
                let mode = Mode {
                    rounding: self.choose(&ROUNDINGS[..2])?,
                    ..self.narrowing_mode(to, from)
                };
                self.convert_two(convert::float, mode, false)
            }
            (
                Format::Float8Pair(variant),
                Format::Scalar(from @ Type::F32) | Format::Pair(from @ Type::F16),
            ) => {
                self.expect("rn")?;
                self.expect("satfinite")?;
                let mode = Mode { variant, ..self.narrowing_mode(Type::B8, from) };
                self.convert_two(convert::float_to_float8, mode, from == Type::F16)
            }
            (Format::Pair(to @ Type::F16), Format::Float8Pair(variant)) => {
                self.expect("rn")?;
                let mode = Mode { variant, ..self.narrowing_mode(to, Type::B8) };
                self.convert_two(convert::float8_to_float, mode, true)
            }
            _ => Err(self.invalid("there is no conversion between these types")),
        }
    }

    fn narrowing_mode(&mut self, ty: Type, from: Type) -> Mode {
        let clamp = if self.take("relu") { Clamp::Relu } else { Clamp::None };
        Mode { from, clamp, finite: self.take("satfinite"), ..ty.into() }
    }

    fn convert_scalar(&mut self, to: Type, from: Type) -> Result<()> {
        let mut mode = match (to, from) {
            (Type::F16 | Type::Bf16, Type::F32) => self.narrowing_mode(to, from),
            _ => Mode { from, ..to.into() },
        };
        mode.flush = (to == Type::F32 || from == Type::F32) && self.take("ftz");
        let saturates = self.take("sat");
        if saturates {
            mode.clamp = Clamp::Saturate;
        }
        let (run, rounding): (Operation, _) = match (to.is_float(), from.is_float()) {
            (false, false) if saturates => (convert::integer_saturating, None),
            (false, false) => (convert::integer, None),
            (false, true) => (convert::float_to_integer, Some(self.choose(&INTEGER_ROUNDINGS)?)),
            (true, false) => (convert::integer_to_float, Some(self.choose(&ROUNDINGS)?)),
            _ if to.bits() < from.bits() => (convert::float, Some(self.choose(&ROUNDINGS)?)),
            _ => match self.pick(&INTEGER_ROUNDINGS) {
                Some(rounding) => (convert::float_to_integral, Some(rounding)),
                None => (convert::float, self.pick(&ROUNDINGS)),
            },
        };
        mode.rounding = rounding.unwrap_or(Rounding::Nearest);
        let [dst, src] = self.operands()?;
        let src = self.scalar(src, from, Fit::OrWider)?;
        let dst = self.destinations(dst, to, 1, Fit::OrWider)?;
        self.emit_alu(run, mode, dst[0], &[src])
    }

    /// Converts two values into one register. Given apart, the first becomes the upper half.
    fn convert_two(&mut self, run: Operation, mode: Mode, is_packed: bool) -> Result<()> {
        let double = |ty: Type| Type::untyped(2 * ty.bits());
        if is_packed {
            let (dst, sources) = self.typed_operands(double(mode.ty), &[double(mode.from)])?;
            let upper = self.upper_half(sources[0], mode.from)?;
            return self.pack_converted(run, mode, dst, [sources[0], upper]);
        }
        let (dst, sources) = self.typed_operands(double(mode.ty), &[mode.from; 2])?;
        self.pack_converted(run, mode, dst, [sources[1], sources[0]])
    }

    fn pack_converted(
        &mut self,
        run: Operation,
        mode: Mode,
        dst: Reg,
        [lower, upper]: [Src; 2],
    ) -> Result<()> {
        let halves = [self.compute(run, mode, &[lower])?, self.compute(run, mode, &[upper])?];
        self.emit_alu(bits::pack, mode.ty, dst, &halves)
    }

    /// `cvt.pack.sat`. With bytes, a third operand fills the upper half.
    fn pack_saturating(&mut self) -> Result<()> {
        self.expect("sat")?;
        let ty = self.take_type(&[Type::U16, Type::S16, Type::U8, Type::S8])?;
        let mode = Mode { from: self.take_type(&[Type::S32])?, ..ty.into() };
        if ty.bits() == 16 {
            return self.convert_two(convert::integer_saturating, mode, false);
        }
        self.expect("b32")?;
        let (dst, sources) = self.typed_operands(Type::B32, &[Type::S32; 3])?;
        let lower = self.new_registers(Type::B16, 1)?;
        self.pack_converted(convert::integer_saturating, mode, lower, [sources[1], sources[0]])?;
        self.emit_alu(bits::pack, Type::B16, dst, &[lower.into(), sources[2]])
    }
}
