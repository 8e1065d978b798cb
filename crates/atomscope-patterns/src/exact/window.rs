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
        Self { sum: 0, base, room: ROOM, flags: 0, format: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn of(value: F) -> Self {
        let mut window = Self::around(value.split().1);
        window.add(value);
        window
    }

    /// Adds a value. If the window had to move or was full, returns what it held before.
    #[inline(always)]
    pub(crate) fn add(&mut self, value: F) -> Option<Self> {
        let (negative, exponent, fraction) = value.split();
        if exponent == F::SPECIAL {
            self.flags |= match (fraction, negative) {
                (0, false) => digits::INFINITY,
                (0, true) => digits::NEGATIVE_INFINITY,
                _ => digits::NAN,
            };
            return None;
        }
        let significand = (fraction | u64::from(exponent != 0) << F::FRACTION).cast_signed();
        let position = exponent.saturating_sub(1);
        let fits = position.wrapping_sub(self.base) < HEIGHT || significand == 0;
        let before =
            (!fits || self.room == 0).then(|| core::mem::replace(self, Self::around(position)));

        let signed = if negative { -significand } else { significand };
        self.sum += i128::from(signed) << (position.wrapping_sub(self.base) % HEIGHT);
        self.room -= 1;
        self.flags |= if negative && signed == 0 { digits::NEGATIVE_ZERO } else { digits::OTHER };
        before
    }

    /// Adds what the window holds to an accumulator.
    #[inline(always)]
    pub(crate) fn drain(self, mut store: impl Store) {
        let first = self.base as usize / 32;
        digits::add_digits::<F>(&mut store, self.sum < 0, first, self.sum.unsigned_abs());
        // A digit that is set decides the sign of a zero, which spares most adds an atomic.
        let decided = if self.sum == 0 { 0 } else { digits::NEGATIVE_ZERO | digits::OTHER };
        if self.flags & !decided != 0 {
            store.or(digits::flags_at::<F>(), self.flags);
        }
    }
}
