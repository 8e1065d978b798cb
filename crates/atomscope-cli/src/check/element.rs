//! The types of scalars and of buffers' elements, and their values as text.

use std::fmt::{self, Debug};
use std::str::FromStr;

use anyhow::{Result, anyhow};
use half::{bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    /// With its size in bytes.
    Unsigned(usize),
    Signed(usize),
    F16,
    Bf16,
    F32,
    F64,
}

impl Element {
    pub(super) fn from_name(name: &str) -> Result<Self> {
        let integers = [1, 2, 4, 8, 16]
            .into_iter()
            .flat_map(|size| [Self::Unsigned(size), Self::Signed(size)]);
        let all: Vec<_> = integers.chain([Self::F16, Self::Bf16, Self::F32, Self::F64]).collect();
        all.iter().copied().find(|element| element.to_string() == name).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(Self::to_string).collect();
            anyhow!("`{name}` is not a type; use one of {}", names.join(", "))
        })
    }

    pub(super) fn size(self) -> usize {
        match self {
            Self::Unsigned(size) | Self::Signed(size) => size,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub(super) fn is_float(self) -> bool {
        !matches!(self, Self::Unsigned(_) | Self::Signed(_))
    }

    /// Appends the little-endian bytes of a value. An integer in hexadecimal gives its bits.
    pub(super) fn parse(self, text: &str, bytes: &mut Vec<u8>) -> Result<()> {
        let spare = 128 - 8 * self.size() as u32;
        let (most, signed_most) = (u128::MAX >> spare, i128::MAX >> spare);
        let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        let bits = match (self, hexadecimal) {
            (Self::Unsigned(_) | Self::Signed(_), Some(digits)) => {
                u128::from_str_radix(digits, 16).ok().filter(|&n| n <= most)
            }
            (Self::Unsigned(_), None) => text.parse().ok().filter(|&n| n <= most),
            (Self::Signed(_), None) => text
                .parse()
                .ok()
                .filter(|n| (!signed_most..=signed_most).contains(n))
                .map(i128::cast_unsigned),
            (Self::F16, _) => float(text, f16::is_infinite).map(|x| x.to_bits().into()),
            (Self::Bf16, _) => float(text, bf16::is_infinite).map(|x| x.to_bits().into()),
            (Self::F32, _) => float(text, f32::is_infinite).map(|x| x.to_bits().into()),
            (Self::F64, _) => float(text, f64::is_infinite).map(|x| x.to_bits().into()),
        };
        let bits = bits.ok_or_else(|| match self {
            Self::Unsigned(_) => anyhow!("`{text}` does not fit {self}; give a whole number from 0 to {most}"),
            Self::Signed(_) => anyhow!("`{text}` does not fit {self}; give a whole number from {} to {signed_most}", !signed_most),
            _ => anyhow!("`{text}` does not fit {self}; give a number in its range, such as -1.5e3, or inf or nan"),
        })?;
        bytes.extend(&bits.to_le_bytes()[..self.size()]);
        Ok(())
    }

    /// The shortest text that reads back as this value: a JSON number, or `NaN`, `inf` or `-inf`.
    pub(super) fn show(self, bytes: &[u8]) -> String {
        let mut wide = [0; 16];
        wide[..bytes.len()].copy_from_slice(bytes);
        let (bits, spare) = (u128::from_le_bytes(wide), 128 - 8 * bytes.len());
        let value: &dyn Debug = match self {
            Self::Unsigned(_) => &bits,
            Self::Signed(_) => &((bits << spare).cast_signed() >> spare),
            Self::F16 => &f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => &bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => &f32::from_bits(bits as u32),
            Self::F64 => &f64::from_bits(bits as u64),
        };
        format!("{value:?}")
    }
}

/// Refuses a finite number that is too large, which would read as infinity.
fn float<T: FromStr + Copy>(text: &str, is_infinite: fn(T) -> bool) -> Option<T> {
    text.parse().ok().filter(|&value| !is_infinite(value) || text.to_lowercase().contains("inf"))
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = match self {
            Self::Unsigned(_) => "u",
            Self::Signed(_) => "i",
            Self::Bf16 => "bf",
            Self::F16 | Self::F32 | Self::F64 => "f",
        };
        write!(f, "{letters}{}", 8 * self.size())
    }
}
