//! Arithmetic, written from AMD's CDNA3 instruction set guide.
//!
//! An operand is first widened by its [`Type`]: an integer to 64 bits, a float to an `f64`. So one
//! function serves every width, and the result's type rounds, cuts or saturates it.

pub(super) mod division;
pub(super) mod float;
mod format;
pub(super) mod integer;

pub(super) use format::Format;

/// How an operand's or a result's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    U16,
    I16,
    /// A half that is moved and not computed with.
    H16,
    F16,
    U24,
    I24,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

impl Type {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::U16 | Self::I16 | Self::H16 | Self::F16 => 16,
            Self::U24 | Self::I24 => 24,
            Self::U32 | Self::I32 | Self::F32 => 32,
            Self::U64 | Self::I64 | Self::F64 => 64,
        }
    }

    pub(super) fn registers(self) -> u16 {
        self.bits().div_ceil(32) as u16
    }

    pub(super) fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I24 | Self::I32 | Self::I64)
    }

    pub(super) fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::HALF),
            Self::F32 => Some(Format::SINGLE),
            Self::F64 => Some(Format::DOUBLE),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn widen(self, bits: u64) -> u64 {
        match self {
            Self::F16 => Format::HALF.widen(bits).to_bits(),
            Self::F32 => Format::SINGLE.widen(bits).to_bits(),
            _ => integer::extend(bits, self.bits(), self.is_signed()),
        }
    }

    /// Rounds a float. An integer is left for its register to cut.
    #[inline]
    pub(super) fn narrow(self, value: u64) -> u64 {
        match self {
            Self::F16 => Format::HALF.narrow(f64::from_bits(value)),
            Self::F32 => Format::SINGLE.narrow(f64::from_bits(value)),
            _ => value,
        }
    }

    /// The `clamp` modifier: a float to between 0 and 1, an integer to its type's range.
    pub(super) fn clamp(self, value: u64) -> u64 {
        if self.format().is_some() {
            let value = f64::from_bits(value);
            return if value > 0.0 { value.min(1.0).to_bits() } else { 0 };
        }
        let least = if self.is_signed() { -1 << (self.bits() - 1) } else { 0 };
        i128::from(value as i64).clamp(least, least + (1 << self.bits()) - 1) as u64
    }
}

/// What one lane computes from its widened operands.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Unary(fn(u64) -> u64),
    Binary(fn(u64, u64) -> u64),
    Ternary(fn(u64, u64, u64) -> u64),
    /// The float kinds give their first NaN operand, made quiet, for a result that is a NaN.
    Float1(fn(f64) -> f64),
    Float2(fn(f64, f64) -> f64),
    Float3(fn(f64, f64, f64) -> f64),
    /// It takes and gives one bit of a lane mask, such as a carry.
    Flagged(fn([u64; 3], bool) -> (u64, bool)),
    /// Its flag is whether the operands stand in one of these relations: 1 is less, 2 equal,
    /// 4 greater and 8 unordered.
    Compare(Type, u8),
    /// Its flag is whether a float is of one of the classes in the second operand.
    Class(Format),
}

impl Function {
    /// The result and the flag.
    #[inline(always)]
    pub(super) fn call(self, [a, b, c]: [u64; 3], flag: bool) -> (u64, bool) {
        let [x, y, z] = [f64::from_bits(a), f64::from_bits(b), f64::from_bits(c)];
        let value = match self {
            Self::Unary(f) => f(a),
            Self::Binary(f) => f(a, b),
            Self::Ternary(f) => f(a, b, c),
            Self::Float1(f) => float::propagate(f(x), &[x]),
            Self::Float2(f) => float::propagate(f(x, y), &[x, y]),
            Self::Float3(f) => float::propagate(f(x, y, z), &[x, y, z]),
            Self::Flagged(f) => return f([a, b, c], flag),
            Self::Class(format) => return (0, b >> float::class(format, x) & 1 == 1),
            Self::Compare(ty, relations) => {
                let order = match ty {
                    Type::F16 | Type::F32 | Type::F64 => x.partial_cmp(&y),
                    Type::U64 => Some(a.cmp(&b)),
                    _ => Some((a as i64).cmp(&(b as i64))),
                };
                return (0, relations >> order.map_or(3, |order| order as i8 + 1) & 1 == 1);
            }
        };
        (value, false)
    }
}
