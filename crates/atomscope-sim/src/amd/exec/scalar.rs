//! What a wave does once for all its lanes.

use super::wave::Wave;
use crate::amd::alu::Type;
use crate::amd::isa::scalar::Effect;
use crate::amd::program::{EXEC, M0, Operand, Scalar};

impl Wave {
    #[inline]
    pub(super) fn scalar(&mut self, scalar: &Scalar) {
        let [a, b] = scalar.sources.map(|(operand, ty)| ty.widen(self.uniform(operand)));
        let (mut result, flag) = scalar.function.call([a, b, self.scc.into()], false);
        let (to, ty) = scalar.to;
        self.scc = match scalar.effect {
            Effect::Kept => self.scc,
            Effect::NonZero | Effect::SavesExec => ty.widen(result) != 0,
            Effect::Carry | Effect::Overflow => ty.widen(result) != result,
            Effect::FirstWon => result != b,
            Effect::Flag => flag,
        };
        if scalar.effect == Effect::SavesExec {
            self.set(EXEC, Type::U64, std::mem::replace(&mut result, b));
        }
        if scalar.effect != Effect::Flag {
            self.set(to, ty, result);
        }
    }

    /// What M0 adds to the number of a register.
    pub(super) fn index(&self) -> u8 {
        self.scalars[usize::from(M0)] as u8
    }

    pub(super) fn move_relative(&mut self, to: u8, from: Operand, words: u8, is_source: bool) {
        let (to, from) = match from {
            Operand::Scalar(from) if is_source => {
                (to, Operand::Scalar(from.wrapping_add(self.index())))
            }
            _ => (to.wrapping_add(self.index()), from),
        };
        self.set(to, if words == 2 { Type::U64 } else { Type::U32 }, self.uniform(from));
    }

    pub(super) fn index_registers(&mut self, index: Operand, operands: u8) {
        self.indexed = operands;
        if operands != 0 {
            let fields = self.uniform(index) as u32 & 0xFF | u32::from(operands) << 12;
            let m0 = &mut self.scalars[usize::from(M0)];
            *m0 = *m0 & !0xF0FF | fields;
        }
    }
}
