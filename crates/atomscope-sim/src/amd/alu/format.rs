//! The float formats, each of which widens to an `f64` exactly, NaNs included.

/// The bit that makes an `f64`'s NaN quiet.
pub(super) const QUIET: u64 = 1 << 51;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::amd) struct Format {
    exponent_bits: u8,
    fraction_bits: u8,
}

/// Two to a power that a normal `f64` has.
pub(super) fn power(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    pub(in crate::amd) const HALF: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub(in crate::amd) const BRAIN: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    pub(in crate::amd) const SINGLE: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub(in crate::amd) const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };

    pub(super) fn fraction_bits(self) -> i32 {
        self.fraction_bits.into()
    }

    pub(super) fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub(super) fn least_normal(self) -> f64 {
        power(1 - self.bias())
    }

    /// The exponent field that a value has in this format.
    pub(super) fn exponent(self, value: f64) -> i32 {
        ((value.to_bits() >> 52 & 0x7FF) as i32 - 1023 + self.bias()).max(0)
    }

    fn infinity(self) -> u64 {
        ((1 << self.exponent_bits) - 1) << self.fraction_bits
    }

    fn sign_shift(self) -> u8 {
        self.exponent_bits + self.fraction_bits
    }

    /// For a format narrower than an `f64`.
    #[inline]
    pub(super) fn widen(self, bits: u64) -> f64 {
        let fraction = bits & ((1 << self.fraction_bits) - 1);
        let magnitude = match bits & self.infinity() {
            0 => (fraction as f64 * power(1 - self.bias() - self.fraction_bits())).to_bits(),
            all if all == self.infinity() => 0x7FF << 52 | fraction << (52 - self.fraction_bits),
            exponent => {
                let rebias = (1023 - self.bias() as u64) << 52;
                ((exponent | fraction) << (52 - self.fraction_bits)) + rebias
            }
        };
        f64::from_bits((bits >> self.sign_shift()) << 63 | magnitude)
    }

    /// Rounds to nearest, for a format narrower than an `f64`.
    #[inline]
    pub(in crate::amd) fn narrow(self, value: f64) -> u64 {
        if self == Self::SINGLE && !value.is_nan() {
            return (value as f32).to_bits().into();
        }
        self.round(value, f64::round_ties_even, self.infinity())
    }

    pub(super) fn narrow_toward_zero(self, value: f64) -> u64 {
        self.round(value, f64::trunc, self.infinity() - 1)
    }

    fn round(self, value: f64, to_integer: fn(f64) -> f64, overflow: u64) -> u64 {
        let magnitude = if value.is_finite() {
            let exponent = self.exponent(value).max(1);
            let units =
                to_integer(value.abs() / power(exponent - self.bias() - self.fraction_bits()));
            // The leading one of a normal number makes up the exponent.
            ((((exponent - 1) as u64) << self.fraction_bits) + units as u64).min(overflow)
        } else {
            let payload = if value.is_nan() { (value.to_bits() | QUIET) << 12 >> 12 } else { 0 };
            self.infinity() | payload >> (52 - self.fraction_bits)
        };
        (value.to_bits() >> 63) << self.sign_shift() | magnitude
    }
}
