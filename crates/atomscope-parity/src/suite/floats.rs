//! Floats as bits, alone or side by side in a vector.

use atomscope::emit::Type;
use half::{bf16, f16};

/// The layout of one float type.
#[derive(Clone, Copy)]
pub(super) struct Format {
    ty: Type,
    pub bits: usize,
    pub sign: u128,
    pub infinity: u128,
    pub least_normal: u128,
}

impl Format {
    pub(super) fn of(ty: Type) -> Self {
        let fraction = match ty {
            Type::F16 => 10,
            Type::Bf16 => 7,
            Type::F32 => 23,
            _ => 52,
        };
        let (bits, least_normal) = (8 * ty.size(), 1 << fraction);
        let sign = 1 << (bits - 1);
        Self { ty, bits, sign, infinity: sign - least_normal, least_normal }
    }

    pub(super) fn encode(self, value: f64) -> u128 {
        match self.ty {
            Type::F16 => f16::from_f64(value).to_bits().into(),
            Type::Bf16 => bf16::from_f64(value).to_bits().into(),
            Type::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        }
    }

    pub(super) fn decode(self, bits: u128) -> f64 {
        match self.ty {
            Type::F16 => f16::from_bits(bits as u16).into(),
            Type::Bf16 => bf16::from_bits(bits as u16).into(),
            Type::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The floats in a value of `size` bytes.
    pub(super) fn split(self, size: usize, bits: u128) -> impl Iterator<Item = u128> {
        (0..8 * size).step_by(self.bits).map(move |shift| bits >> shift & (2 * self.sign - 1))
    }

    /// A value of `size` bytes, with `change` applied to each float.
    pub(super) fn map(self, size: usize, bits: u128, mut change: impl FnMut(u128) -> u128) -> u128 {
        self.split(size, bits)
            .enumerate()
            .fold(0, |all, (i, one)| all | change(one) << (i * self.bits))
    }

    /// Turns every NaN into the same one.
    pub(super) fn one_nan(self, bits: u128) -> u128 {
        if bits & !self.sign > self.infinity { self.sign - 1 } else { bits }
    }

    /// Turns a subnormal into the zero of its sign.
    pub(super) fn flush(self, bits: u128) -> u128 {
        if bits & !self.sign < self.least_normal { bits & self.sign } else { bits }
    }
}
