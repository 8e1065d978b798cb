//! An exact sum of values of similar size, small enough for a thread's registers.
//!
//! Most data spans far fewer than the 64 binades that a window covers. So nearly every add is a
//! shift and a 128-bit add, and only a value outside the window makes it drain and move.

use core::marker::PhantomData;

use super::ExactFloat;
use super::digits::{self, Store};

/// How many positions a significand's lowest bit can have within a window.
const HEIGHT: u32 = 64;
/// Each add is below 2^(53 + 63), so this many stay below 2^127.
const ROOM: u32 = 1 << 11;

/// It is `pub` only to be the partial result of a sealed trait.
#[allow(unreachable_pub)]
#[derive(Clone, Copy, Debug)]
pub struct Window<F> {
    sum: i128,
    /// The position of the sum's lowest bit, at the start of a digit.
    base: u32,
    /// How many positions from `base` up take a value. It stops short of NaN and the infinities.
    height: u32,
    room: u32,
    flags: u32,
    format: PhantomData<F>,
}

impl<F: ExactFloat> Window<F> {
    /// It lies around 1.
    pub(crate) const EMPTY: Self = Self::around(F::SPECIAL / 2);

    /// An empty window with at least 16 positions on each side of this one.
    #[inline(always)]
    const fn around(position: u32) -> Self {
        let base = position.saturating_sub(16) & !31;
        let finite = F::SPECIAL - 1 - base;
        let height = if finite < HEIGHT { finite } else { HEIGHT };
        Self { sum: 0, base, height, room: ROOM, flags: 0, format: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn of(value: F) -> Self {
        let mut window = Self::EMPTY;
        window.add_any(value, drop);
        window
    }

    /// Adds a value. If the window has to move or is full, what it held goes to `spill`.
    #[inline(always)]
    pub(crate) fn add(&mut self, value: F, spill: impl FnOnce(Self)) {
        let (negative, exponent, fraction) = value.split();
        // An exponent of zero wraps, so this one test also turns away zeroes and subnormals.
        let offset = exponent.wrapping_sub(self.base + 1);
        if offset < self.height && self.room > 0 {
            self.add_at(offset, negative, fraction | 1 << F::FRACTION);
        } else {
            core::hint::cold_path();
            self.add_any(value, spill);
        }
    }

    #[inline(always)]
    fn add_any(&mut self, value: F, spill: impl FnOnce(Self)) {
        let (negative, exponent, fraction) = value.split();
        if let Some(flag) = flag_for::<F>(negative, exponent, fraction) {
            self.flags |= flag;
            return;
        }
        let position = exponent.saturating_sub(1);
        if position.wrapping_sub(self.base) >= self.height || self.room == 0 {
            spill(core::mem::replace(self, Self::around(position)));
        }
        let significand = fraction | u64::from(exponent != 0) << F::FRACTION;
        self.add_at(position - self.base, negative, significand);
    }

    #[inline(always)]
    fn add_at(&mut self, offset: u32, negative: bool, significand: u64) {
        let signed = if negative { significand.wrapping_neg() } else { significand };
        self.sum += i128::from(signed.cast_signed()) << (offset % HEIGHT);
        self.room -= 1;
    }

    /// Adds what the window holds to an accumulator.
    #[inline(always)]
    pub(crate) fn drain(self, mut store: impl Store) {
        let first = self.base as usize / 32;
        digits::add_digits::<F>(&mut store, self.sum < 0, first, self.sum.unsigned_abs());
        let flags = match (self.sum, self.room) {
            (0, ROOM) => self.flags,
            (0, _) => self.flags | digits::ZERO,
            // A digit that is set decides the sign of a zero, so this needs no atomic.
            _ => self.flags & !(digits::ZERO | digits::NEGATIVE_ZERO),
        };
        if flags != 0 {
            store.or(digits::flags_at::<F>(), flags);
        }
    }
}

/// The flag that stands for a value which has no digits.
#[inline(always)]
fn flag_for<F: ExactFloat>(negative: bool, exponent: u32, fraction: u64) -> Option<u32> {
    match (exponent == F::SPECIAL, fraction) {
        (true, 0) => Some(if negative { digits::NEGATIVE_INFINITY } else { digits::INFINITY }),
        (true, _) => Some(digits::NAN),
        (false, 0) if exponent == 0 => {
            Some(if negative { digits::NEGATIVE_ZERO } else { digits::ZERO })
        }
        (false, _) => None,
    }
}
