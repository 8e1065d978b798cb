//! The packed encoding: arithmetic on pairs, on mixed precisions, and accumulation registers.

use super::vector::copy;
use super::{Decoded, Decoder, bit, bits, unknown};
use crate::amd::alu::Type::{F16, U32};
use crate::amd::isa::refused::Encoding;
use crate::amd::isa::vector::Form;
use crate::amd::isa::vector3::{DOTS, MIXED, PACKED};
use crate::amd::isa::{Row, find};
use crate::amd::program::{Destination, Field, Op, Operand, Source, Vector};

const PACKED_MOVE: u16 = 51;
const MIXED_HIGH: u16 = 34;

struct Fields {
    to: u32,
    sources: [u32; 3],
    /// For the result's low and high element: which sources give their high one, and are negated.
    high: [u32; 2],
    negated: [u32; 2],
    clamps: bool,
}

impl Decoder<'_> {
    pub(super) fn vop3p(&mut self, word: u32) -> Decoded {
        let (opcode, second) = (bits(word, 16, 7), self.word(1)?);
        let fields = Fields {
            to: bits(word, 0, 8),
            sources: [0, 9, 18].map(|low| bits(second, low, 9)),
            high: [bits(word, 11, 3), bits(second, 27, 2) | bits(word, 14, 1) << 2],
            negated: [bits(second, 29, 3), bits(word, 8, 3)],
            clamps: bit(word, 15),
        };
        let vector = if let Some(row) = find(PACKED, opcode) {
            return self.pair(row, &fields);
        } else if let Some(row) = find(MIXED, opcode) {
            self.mixed(row, &fields)?
        } else if let Some(row) = find(DOTS, opcode) {
            let mut vector = self.start(row, &fields);
            for (index, &ty) in row.sources.iter().enumerate() {
                let operand = self.source(fields.sources[index], ty)?;
                vector.sources[index] = Some(Source::plain(operand, ty));
            }
            vector
        } else if opcode == 88 {
            self.list(format_args!("v_accvgpr_read_b32"));
            let to = self.vectors(fields.to, 1, false);
            copy(to, Operand::Vector(self.lanewise(fields.sources[0], true)?))
        } else if opcode == 89 {
            self.list(format_args!("v_accvgpr_write_b32"));
            let to = self.vectors(fields.to, 1, true);
            copy(to, self.source(fields.sources[0], U32)?)
        } else {
            return Err(unknown(Encoding::Vop3p, opcode));
        };
        Ok(Op::Vector(Box::new(vector)))
    }

    fn start(&mut self, row: &Row<Form>, fields: &Fields) -> Vector {
        self.list(format_args!("{}", row.name));
        let to = Destination::plain(self.vectors(fields.to, 1, false), row.result);
        Vector::new(row.function, Some(Destination { clamps: fields.clamps, ..to }))
    }

    /// The high element's bits say instead which sources are halves, and which lose their sign.
    fn mixed(&mut self, row: &Row<Form>, fields: &Fields) -> Decoded<Vector> {
        let mut vector = self.start(row, fields);
        if let Some(to) = vector.to.as_mut().filter(|to| to.ty == F16) {
            (to.field, to.keeps_rest) = (Some(Field::half(row.opcode == MIXED_HIGH)), true);
        }
        for (index, &single) in row.sources.iter().enumerate() {
            let has = |set: u32| bit(set, index as u32);
            let ty = if has(fields.high[1]) { F16 } else { single };
            let source = Source {
                operand: self.source(fields.sources[index], ty)?,
                ty,
                field: (ty == F16).then(|| Field::half(has(fields.high[0]))),
                absolute: has(fields.negated[1]),
                negated: has(fields.negated[0]),
            };
            self.list_sign(&source);
            vector.sources[index] = Some(source);
        }
        Ok(vector)
    }

    fn pair(&mut self, row: &Row<Form>, fields: &Fields) -> Decoded {
        self.list(format_args!("{}", row.name));
        let count = row.result.bits() as u16 / 16;
        let register = self.vectors(fields.to, count, false);
        let mut elements = [false, true].map(|is_high| {
            let whole = Destination { clamps: fields.clamps, ..Destination::plain(0, row.result) };
            let to = match count {
                1 => Destination {
                    register,
                    field: Some(Field::half(is_high)),
                    keeps_rest: true,
                    ..whole
                },
                _ => Destination { register: register + u16::from(is_high), ..whole },
            };
            Vector::new(row.function, Some(to))
        });
        for (index, &ty) in row.sources.iter().enumerate() {
            let operand = self.wide_source(fields.sources[index], ty, count)?;
            for (side, element) in elements.iter_mut().enumerate() {
                let negated = bit(fields.negated[side], index as u32);
                let source = Source { negated, ..Source::plain(operand, ty) };
                element.sources[index] = Some(select(source, bit(fields.high[side], index as u32)));
            }
        }
        // It takes one element from each source, both by the low element's bits.
        if row.opcode == PACKED_MOVE {
            elements[1].sources = [elements[0].sources[1], None, None];
        }
        Ok(Op::Pair(Box::new(elements)))
    }
}

/// One element of a source that is a pair.
fn select(source: Source, is_high: bool) -> Source {
    let operand = match source.operand {
        _ if source.ty.bits() == 16 => {
            return Source { field: Some(Field::half(is_high)), ..source };
        }
        Operand::Vector(register) if is_high => Operand::Vector(register + 1),
        Operand::Scalar(register) if is_high => Operand::Scalar(register + 1),
        Operand::Constant(value) if is_high => Operand::Constant(value >> 32),
        low => low,
    };
    Source { operand, ..source }
}
