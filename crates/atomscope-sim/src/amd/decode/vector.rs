//! Vector arithmetic and comparisons, in their short, long, SDWA and DPP encodings.
//!
//! Each encoding is first taken apart into [`Fields`], from which one function builds them all.

use super::operands::{LITERAL, VECTORS};
use super::{Decoded, Decoder, Refusal, bit, bits, unknown};
use crate::amd::alu::Function;
use crate::amd::alu::Type::{self, *};
use crate::amd::isa::refused::Encoding;
use crate::amd::isa::vector::{Form, VOP1, VOP2};
use crate::amd::isa::vector3::VOP3;
use crate::amd::isa::{MOVE, Row, find};
use crate::amd::program::{Destination, Field, LaneShift, Op, Operand, Source, VCC, Vector};

// The first source's codes for an SDWA or a DPP word that follows.
const SDWA: u32 = 249;
const DPP: u32 = 250;

#[derive(Default)]
struct Fields {
    to: u32,
    sources: [u32; 3],
    /// The registers of the lane masks that it reads and writes, if it does.
    mask_in: u32,
    mask_out: u32,
    absolute: u32,
    negated: u32,
    /// Whether it selects, and so may be given floats to negate.
    selects: bool,
    clamps: bool,
    scale: u32,
    /// Of each source, then of the result.
    parts: [Option<Field>; 4],
    keeps_rest: bool,
    /// Which 16-bit sources, and with bit 3 the result, are in the upper half.
    high: u32,
    shift: Option<Box<LaneShift>>,
}

impl Decoder<'_> {
    pub(super) fn vop2(&mut self, word: u32) -> Decoded {
        let opcode = bits(word, 25, 6);
        let row = find(VOP2, opcode).ok_or_else(|| unknown(Encoding::Vop2, opcode))?;
        self.list(format_args!("{}", row.name));
        let mut fields = self.short(word, false)?;
        if let Form::Literal(place) = row.extra {
            fields.sources[2] = fields.sources[1];
            fields.sources[place] = LITERAL;
        }
        self.arithmetic(row, fields)
    }

    pub(super) fn vop1(&mut self, word: u32) -> Decoded {
        let (opcode, to, from) = (bits(word, 9, 8), bits(word, 17, 8), bits(word, 0, 9));
        match opcode {
            0 if from < SDWA => {
                self.list(format_args!("v_nop"));
                Ok(Op::Nothing)
            }
            2 => {
                self.list(format_args!("v_readfirstlane_b32"));
                let (to, from) = (self.scalars(to, 1)?, self.lanewise(from, false)?);
                Ok(Op::ReadLane { to, from, lane: None })
            }
            81 => {
                self.list(format_args!("v_swap_b32"));
                let (a, b) = (self.vectors(to, 1, false), self.lanewise(from, false)?);
                Ok(Op::Pair(Box::new([copy(a, Operand::Vector(b)), copy(b, Operand::Vector(a))])))
            }
            82 => {
                self.list(format_args!("v_accvgpr_mov_b32"));
                let (to, from) = (self.vectors(to, 1, true), self.lanewise(from, true)?);
                Ok(Op::Vector(Box::new(copy(to, Operand::Vector(from)))))
            }
            _ => {
                let row = find(VOP1, opcode).ok_or_else(|| unknown(Encoding::Vop1, opcode))?;
                self.list(format_args!("{}", row.name));
                let fields = self.short(word, false)?;
                self.arithmetic(row, fields)
            }
        }
    }

    pub(super) fn vopc(&mut self, word: u32) -> Decoded {
        let fields = self.short(word, true)?;
        self.comparison(bits(word, 17, 8), fields)
    }

    pub(super) fn vop3(&mut self, word: u32) -> Decoded {
        let (opcode, second) = (bits(word, 16, 10), self.word(1)?);
        let mut fields = Fields {
            to: bits(word, 0, 8),
            sources: [0, 9, 18].map(|low| bits(second, low, 9)),
            mask_in: bits(second, 18, 9),
            mask_out: bits(word, 0, 8),
            absolute: bits(word, 8, 3),
            negated: bits(second, 29, 3),
            clamps: bit(word, 15),
            scale: bits(second, 27, 2),
            high: bits(word, 11, 4),
            ..Fields::default()
        };
        let (table, encoding, opcode) = match opcode {
            ..256 => return self.comparison(opcode, fields),
            256..320 => (VOP2, Encoding::Vop2, opcode - 256),
            320..448 => (VOP1, Encoding::Vop1, opcode - 320),
            649 => {
                self.list(format_args!("v_readlane_b32"));
                let to = self.scalars(fields.to, 1)?;
                let from = self.lanewise(fields.sources[0], false)?;
                let lane = Some(self.uniform(fields.sources[1], U32)?);
                return Ok(Op::ReadLane { to, from, lane });
            }
            650 => {
                self.list(format_args!("v_writelane_b32"));
                let to = self.vectors(fields.to, 1, false);
                let from = self.uniform(fields.sources[0], U32)?;
                return Ok(Op::WriteLane { to, from, lane: self.uniform(fields.sources[1], U32)? });
            }
            _ => (VOP3, Encoding::Vop3, opcode),
        };
        let row = find(table, opcode).ok_or_else(|| unknown(encoding, opcode))?;
        self.list(format_args!("{}", row.name));
        if matches!(row.extra, Form::MaskOut | Form::MaskInOut) {
            (fields.mask_out, fields.absolute, fields.high) = (bits(word, 8, 7), 0, 0);
        }
        self.arithmetic(row, fields)
    }

    /// The fields of an instruction of one word, and of its SDWA or DPP word if it has one.
    fn short(&mut self, word: u32, compares: bool) -> Decoded<Fields> {
        let mut fields = Fields {
            to: bits(word, 17, 8),
            sources: [bits(word, 0, 9), VECTORS + bits(word, 9, 8), 0],
            mask_in: VCC.into(),
            mask_out: VCC.into(),
            ..Fields::default()
        };
        match fields.sources[0] {
            SDWA => sdwa(&mut fields, self.word(1)?, compares),
            DPP => dpp(&mut fields, self.word(1)?)?,
            _ => {}
        }
        Ok(fields)
    }

    fn modified(&mut self, fields: &Fields, index: usize, ty: Type) -> Decoded<Source> {
        let operand = self.source(fields.sources[index], ty)?;
        let has = |set: u32| bit(set, index as u32);
        let has_sign = fields.selects || ty == H16 || ty.format().is_some();
        let [absolute, negated] = [fields.absolute, fields.negated].map(|set| has_sign && has(set));
        let field = fields.parts[index].or(has(fields.high).then(|| Field::half(true)));
        let source = Source { operand, ty, field, absolute, negated };
        self.list_sign(&source);
        Ok(source)
    }

    fn arithmetic(&mut self, row: &Row<Form>, mut fields: Fields) -> Decoded {
        // Compilers use it only where subnormals are flushed.
        if fields.scale != 0 {
            return Err(Refusal("an output multiplier".into()));
        }
        fields.selects = row.extra == Form::MaskIn;
        let register = self.vectors(fields.to, row.result.registers(), false);
        let is_high = bit(fields.high, 3);
        let is_half = row.result.bits() == 16;
        let to = Destination {
            register,
            ty: row.result,
            field: fields.parts[3].or(is_half.then(|| Field::half(is_high))),
            keeps_rest: fields.keeps_rest || is_high || row.extra == Form::Half,
            clamps: fields.clamps,
        };
        let mut vector = Vector::new(row.function, Some(to));
        if matches!(row.extra, Form::MaskOut | Form::MaskInOut) {
            vector.mask_out = Some(self.scalars(fields.mask_out, 2)?);
        }
        for (index, &ty) in row.sources.iter().enumerate() {
            vector.sources[index] = Some(self.modified(&fields, index, ty)?);
        }
        match row.extra {
            Form::MaskIn | Form::MaskInOut => {
                vector.mask_in = Some(self.uniform(fields.mask_in, U64)?);
            }
            Form::VccIn => vector.mask_in = Some(Operand::Scalar(VCC)),
            Form::Lane => vector.sources[2] = Some(Source::plain(Operand::Lane, U32)),
            Form::Accumulates => {
                vector.sources[2] = Some(Source::plain(Operand::Vector(register), row.result));
            }
            _ => {}
        }
        vector.shift = fields.shift.take();
        Ok(Op::Vector(Box::new(vector)))
    }

    /// The opcode's low bits are the relations that it accepts.
    fn comparison(&mut self, opcode: u32, mut fields: Fields) -> Decoded {
        const FLOAT: [&str; 16] = [
            "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq",
            "nlt", "tru",
        ];
        const INTEGER: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];
        let (code, group) = (opcode as usize, opcode as usize / 32);
        let (name, ty, relations) = match opcode {
            16..22 => ("class", [F32, F64, F16][code / 2 - 8], None),
            32..128 => (FLOAT[code % 16], [F16, F32, F64][group - 1], Some(code % 16)),
            160.. => {
                let ty = [[I16, U16], [I32, U32], [I64, U64]][group - 5][code / 8 % 2];
                (INTEGER[code % 8], ty, Some(code % 8))
            }
            _ => return Err(unknown(Encoding::Vopc, opcode)),
        };
        let (function, second, sets_exec) = match (relations, ty.format()) {
            (None, Some(format)) => (Function::Class(format), U32, bit(opcode, 0)),
            _ => (Function::Compare(ty, relations.unwrap_or(0) as u8), ty, bit(opcode, 4)),
        };
        let letter = ty.format().map_or(if ty.is_signed() { 'i' } else { 'u' }, |_| 'f');
        let x = if sets_exec { "x" } else { "" };
        self.list(format_args!("v_cmp{x}_{name}_{letter}{}", ty.bits()));
        let mask_out = Some(self.scalars(fields.mask_out, 2)?);
        let sources = [self.modified(&fields, 0, ty)?, self.modified(&fields, 1, second)?];
        let (sources, shift) = ([Some(sources[0]), Some(sources[1]), None], fields.shift.take());
        let vector = Vector { sources, mask_out, sets_exec, shift, ..Vector::new(function, None) };
        Ok(Op::Vector(Box::new(vector)))
    }
}

pub(super) fn copy(to: u16, from: Operand) -> Vector {
    let sources = [Some(Source::plain(from, U32)), None, None];
    Vector { sources, ..Vector::new(MOVE, Some(Destination::plain(to, U32))) }
}

/// Sub-dword addressing: each source and the result may be a byte or a half of its register.
fn sdwa(fields: &mut Fields, word: u32, compares: bool) {
    let part = |low: u32, signed: bool| match bits(word, low, 3) as u8 {
        byte @ ..4 => Some(Field { shift: 8 * byte, bits: 8, signed }),
        half @ 4..6 => Some(Field { shift: 16 * (half - 4), bits: 16, signed }),
        _ => None,
    };
    fields.sources[0] = VECTORS + bits(word, 0, 8);
    for (index, low) in [16, 24].into_iter().enumerate() {
        fields.parts[index] = part(low, bit(word, low + 3));
        fields.negated |= bits(word, low + 4, 1) << index;
        fields.absolute |= bits(word, low + 5, 1) << index;
        fields.sources[index] -= VECTORS * bits(word, low + 7, 1);
    }
    if !compares {
        let rest = bits(word, 11, 2);
        fields.parts[3] = part(8, rest == 1);
        fields.keeps_rest = rest == 2 && fields.parts[3].is_some();
        (fields.clamps, fields.scale) = (bit(word, 13), bits(word, 14, 2));
    } else if bit(word, 15) {
        fields.mask_out = bits(word, 8, 7);
    }
}

/// Data-parallel primitives: the first source is another lane's. A row is 16 lanes, a bank 4.
fn dpp(fields: &mut Fields, word: u32) -> Decoded<()> {
    fields.sources[0] = VECTORS + bits(word, 0, 8);
    fields.negated = bits(word, 20, 1) | bits(word, 22, 1) << 1;
    fields.absolute = bits(word, 21, 1) | bits(word, 23, 1) << 1;
    let (control, count) = (bits(word, 8, 9), bits(word, 8, 4));
    let mut shift = LaneShift { from: [None; 64], enabled: 0, reads_zero: bit(word, 19) };
    for lane in 0..64 {
        let (row, place) = (lane & !15, lane & 15);
        let from = match control {
            ..=0xFF => Some(lane & !3 | bits(control, 2 * (lane & 3), 2)),
            0x101..=0x10F => (place + count < 16).then_some(lane + count),
            0x111..=0x11F => place.checked_sub(count).map(|place| row + place),
            0x121..=0x12F => Some(row + (place + 16 - count) % 16),
            0x130 => (lane < 63).then_some(lane + 1),
            0x134 => Some((lane + 1) % 64),
            0x138 => lane.checked_sub(1),
            0x13C => Some((lane + 63) % 64),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x142 => row.checked_sub(1),
            0x143 => (lane >= 32).then_some(31),
            0x150..=0x15F => Some(row + count),
            _ => return Err(Refusal(format!("the DPP control {control:#x}"))),
        };
        shift.from[lane as usize] = from.map(|from| from as u8);
        shift.enabled |= u64::from(bit(word, 28 + lane / 16) && bit(word, 24 + place / 4)) << lane;
    }
    fields.shift = Some(Box::new(shift));
    Ok(())
}
