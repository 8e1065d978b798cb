//! A float's `min` or `max` with no loop, on any GPU that has them for integers.

use crate::{
    enums::{Op, Type},
    value::{Bits, Unsigned},
};

/// A float's `min` or `max`, by the integer instructions of its width.
///
/// Against an operand with no sign bit, floats order as signed integers; against one with it, in
/// reverse as unsigned ones. That also replaces a NaN whose sign is on the losing side. A NaN on the
/// winning side survives: then the instruction has changed nothing, and an exchange replaces it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatBits {
    /// The instruction for an operand with no sign bit.
    #[allow(dead_code, reason = "the inline PTX names it by a type")]
    pub positive: (Op, Type),
    /// The one for an operand with it.
    pub negative: (Op, Type),
    pub sign: u64,
    pub infinity: u64,
    /// The sign of the NaNs that survive.
    pub winning_sign: u64,
    /// What a NaN operand becomes, since it must still write. It loses to every bit pattern.
    pub losing_nan: u64,
}

impl FloatBits {
    pub(crate) const fn of(op: Op, size: usize) -> Self {
        let (signed, unsigned, sign, infinity) = match size {
            4 => (Type::I32, Type::U32, 1 << 31, f32::INFINITY.to_bits() as u64),
            _ => (Type::I64, Type::U64, 1 << 63, f64::INFINITY.to_bits()),
        };
        let (reversed, winning_sign) =
            if matches!(op, Op::Max) { (Op::Min, 0) } else { (Op::Max, sign) };
        let (positive, negative) = ((op, signed), (reversed, unsigned));
        let losing_nan = (sign | (sign - 1)) ^ winning_sign;
        Self { positive, negative, sign, infinity, winning_sign, losing_nan }
    }

    /// Does it, given the two instructions and a compare-and-swap, and returns the old bits.
    #[allow(dead_code, reason = "the emitter has the same steps as text")]
    #[inline(always)]
    pub(super) fn run<U: Unsigned + Bits>(
        self,
        operand: U,
        positive: impl Fn(U) -> U,
        negative: impl Fn(U) -> U,
        exchange: impl Fn(U, U) -> Result<U, U>,
    ) -> U {
        let word = |bits: u64| U::narrow(bits.into());
        let (sign, infinity) = (word(self.sign), word(self.infinity));
        let winning_sign = word(self.winning_sign);

        let is_nan = operand & !sign > infinity;
        let operand = if is_nan { word(self.losing_nan) } else { operand };
        loop {
            let old = if operand < sign { positive(operand) } else { negative(operand) };
            let survived = infinity < old ^ winning_sign && old ^ winning_sign < sign;
            if !survived || is_nan || exchange(old, operand).is_ok() {
                return old;
            }
        }
    }
}
