//! Float sums with no rounding until the end.
//!
//! Every finite float is a whole multiple of the least subnormal, so a sum is one long integer. It
//! is kept as two unsigned ones, of what was added and what was taken away, so that a change of
//! sign never ripples through the upper digits. A digit has 32 bits, the one width at which a GPU
//! adds without a loop in shared memory too. The thread whose add wraps a digit carries into the
//! next, and since adds commute the digits end the same in any order.

mod digits;
mod format;
mod round;
mod window;

use core::fmt;

use atomscope_kernel::Writable;
use atomscope_kernel::prelude::*;
use bytemuck::{Pod, Zeroable};

pub(crate) use digits::add_word;
pub use format::ExactFloat;
pub(crate) use window::Window;

/// A sum of floats that many threads add to, and that is the same in any order and on any device.
///
/// Its value is the true sum, rounded once, to nearest with ties to even. It uses only integer
/// atomics, so subnormals count in full on a GPU too.
///
/// ```
/// use atomscope::prelude::*;
/// use atomscope_patterns::ExactSum;
///
/// let sum = ExactSum::new();
/// std::thread::scope(|threads| {
///     for value in [f32::MAX, f32::MAX, 0.1, -f32::MAX, -f32::MAX] {
///         let sum = &sum;
///         threads.spawn(move || sum.add(value, System));
///     }
/// });
/// assert_eq!(sum.load(System).value(), 0.1);
/// ```
///
/// A kernel takes `&ExactSum<F, Global>` or a slice of them, for which the host passes a buffer of
/// [`ExactTotal`]s. That type gives the size, the capacity and the rules for NaN and infinities.
/// To add many values, make it the target of a [`reduce`](crate::reduce) or a
/// [`Scatter`](crate::Scatter), which need far fewer atomics and are just as exact.
#[repr(transparent)]
pub struct ExactSum<F: ExactFloat, Sp: Space = Generic>(F::Cells<Sp>);

impl<F: ExactFloat> ExactSum<F> {
    /// A sum of nothing.
    #[inline]
    pub const fn new() -> Self {
        // SAFETY: it is an array of atomic integers.
        unsafe { core::mem::zeroed() }
    }
}

impl<F: ExactFloat, Sp: Space> ExactSum<F, Sp> {
    /// Adds a value, with a few relaxed atomics: usually one or two for `f32`, and up to three for
    /// `f64`.
    #[inline(always)]
    pub fn add(&self, value: F, scope: impl Scope) {
        Window::of(value).drain((self.cells(), scope));
    }

    /// Adds all that went into `other`.
    #[inline]
    pub fn merge(&self, other: &ExactTotal<F>, scope: impl Scope) {
        for (index, &word) in other.0.as_ref().iter().enumerate() {
            add_word::<F>((self.cells(), scope), index, word);
        }
    }

    /// Reads the sum. Every add must happen before this, by a barrier, a join or a launch's end:
    /// an add in progress may be seen in part.
    #[inline]
    pub fn load(&self, scope: impl Scope) -> ExactTotal<F> {
        let mut total = ExactTotal::new();
        for (word, cell) in total.words_mut().iter_mut().zip(self.cells()) {
            *word = cell.load(Relaxed, scope);
        }
        total
    }

    #[inline(always)]
    pub(crate) fn cells(&self) -> &[Atomic<u32, Sp>] {
        self.0.as_ref()
    }
}

// SAFETY: it is as many atomic words as the total has plain ones, and any of them are valid.
unsafe impl<F: ExactFloat, Sp: Space, In: Space> Writable<In> for ExactSum<F, Sp>
where
    Atomic<u32, Sp>: Writable<In>,
{
    type Value = ExactTotal<F>;
}

impl<F: ExactFloat> Default for ExactSum<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: ExactFloat, Sp: Space> fmt::Debug for ExactSum<F, Sp> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ExactSum").field(&self.load(System).value()).finish()
    }
}

/// An [`ExactSum`] that one thread owns: what a buffer holds, and a sequential accumulator.
///
/// It has 92 bytes for `f32` and 548 for `f64`. All zeroes is a sum of nothing.
///
/// ```
/// use atomscope_patterns::ExactTotal;
///
/// let mut total: ExactTotal<f64> = [0.1; 10].into_iter().collect();
/// assert_eq!(total.value(), 1.0); // adding in turn gives 0.9999999999999999
/// total.add(-1.0);
/// assert_eq!(total.value(), 5.551115123125783e-17);
/// ```
///
/// | What was added | The value |
/// |---|---|
/// | a NaN, or both infinities | NaN, always the same one |
/// | one infinity | that infinity |
/// | finite values whose sum is too large | an infinity; a partial sum that is too large does no harm |
/// | -0, and nothing else | -0 |
/// | nothing, or values that cancel | +0 |
/// | more than it [can hold](Self::MAX_ADDS) | NaN, and [`is_saturated`](Self::is_saturated) |
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ExactTotal<F: ExactFloat>(F::Words);

// SAFETY: it is an array of `u32`.
unsafe impl<F: ExactFloat> Zeroable for ExactTotal<F> {}
// SAFETY: as above.
unsafe impl<F: ExactFloat> Pod for ExactTotal<F> {}

impl<F: ExactFloat> ExactTotal<F> {
    /// How many values it can take, however large they are: 2^75 for `f32`, and 2^78 for `f64`.
    ///
    /// Those that went into a merged total count too. Past this, the value is still right or NaN.
    pub const MAX_ADDS: u128 = 1 << (32 * F::DIGITS as u32 - F::SPAN);

    /// A sum of nothing.
    #[inline]
    pub const fn new() -> Self {
        bytemuck::zeroed()
    }

    /// Adds a value.
    #[inline]
    pub fn add(&mut self, value: F) {
        Window::of(value).drain(self.words_mut());
    }

    /// Adds all that went into `other`.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        for (index, &word) in other.0.as_ref().iter().enumerate() {
            add_word::<F>(self.words_mut(), index, word);
        }
    }

    /// The sum, correctly rounded.
    #[inline]
    pub fn value(&self) -> F {
        round::value(self.0)
    }

    /// Whether it has taken more than it can hold, which needs more than
    /// [`MAX_ADDS`](Self::MAX_ADDS) values. The value is then NaN for good.
    #[inline]
    pub fn is_saturated(&self) -> bool {
        self.0.as_ref()[digits::flags_at::<F>()] & digits::SATURATED != 0
    }

    #[inline(always)]
    pub(crate) fn words_mut(&mut self) -> &mut [u32] {
        self.0.as_mut()
    }
}

impl<F: ExactFloat> Default for ExactTotal<F> {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: ExactFloat> From<F> for ExactTotal<F> {
    fn from(value: F) -> Self {
        Self::from_iter([value])
    }
}

impl<F: ExactFloat> Extend<F> for ExactTotal<F> {
    fn extend<I: IntoIterator<Item = F>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.add(value));
    }
}

impl<F: ExactFloat> FromIterator<F> for ExactTotal<F> {
    fn from_iter<I: IntoIterator<Item = F>>(values: I) -> Self {
        let mut total = Self::new();
        total.extend(values);
        total
    }
}

impl<F: ExactFloat> fmt::Debug for ExactTotal<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ExactTotal").field(&self.value()).finish()
    }
}
