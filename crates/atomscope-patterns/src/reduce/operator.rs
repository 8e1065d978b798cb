//! Operators on single values: the built-in ones, and the user's own.

use core::fmt;

use atomscope::Summable;
use atomscope::op::{self, Supports};
use atomscope::prelude::*;
use atomscope_kernel::Warp;

#[cfg(atomscope_device)]
use {super::native, crate::backends::running_sums, crate::bits::cast};

/// An associative and commutative way to combine two values, for a reduction or a scatter.
///
/// [`op::Add`], [`op::Mul`], [`op::Min`] and [`op::Max`] are operators on every number,
/// [`op::Minimum`] and [`op::Maximum`] on every float, and [`op::And`], [`op::Or`] and [`op::Xor`]
/// on every integer. `Add` also takes complex numbers and vectors of floats. [`Combine`] makes one
/// from a closure.
/// Float addition and multiplication are only nearly associative, so their last bits vary from run
/// to run: [`ExactSum`](crate::ExactSum) cures that for sums.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator on `{T}`",
    note = "use `Add`, `Mul`, `Min` or `Max` from `op`, or `Combine::new(identity, closure)`"
)]
pub trait Operator<T: Value>: Copy {
    /// The value that changes nothing when combined with another.
    fn identity(self) -> T;

    /// Combines two values.
    fn combine(self, a: T, b: T) -> T;

    /// Combines `value` into `cell`, with a relaxed atomic: by default, a compare-and-swap loop.
    #[inline(always)]
    fn combine_into<Sp: Space>(self, cell: &Atomic<T, Sp>, value: T, scope: impl Scope) {
        cell.update(Relaxed, Relaxed, scope, |old| self.combine(old, value));
    }

    /// Combines a value from each lane with one instruction, if there is one.
    #[doc(hidden)]
    #[inline(always)]
    fn __at_once(self, _: Warp<'_>, _: T) -> Option<T> {
        None
    }

    /// Each lane's inclusive scan of a whole warp, where a GPU has a shorter way to it.
    #[doc(hidden)]
    #[inline(always)]
    fn __scan_warp(self, _: T) -> Option<T> {
        None
    }

    /// Whether it is a sum of floats, in which a large total swallows each small value.
    #[doc(hidden)]
    #[inline(always)]
    fn __rounds(self) -> bool {
        false
    }
}

impl<T: Summable> Operator<T> for op::Add {
    #[inline(always)]
    fn identity(self) -> T {
        let mut nothing = [T::zeroed()];
        bytemuck::cast_slice_mut(&mut nothing).fill(minus_zero::<T::Summand>());
        nothing[0]
    }

    #[inline(always)]
    fn combine(self, a: T, b: T) -> T {
        apply::<Self, T>(a, b)
    }

    #[inline(always)]
    fn combine_into<Sp: Space>(self, cell: &Atomic<T, Sp>, value: T, scope: impl Scope) {
        cell.add(value, Relaxed, scope);
    }

    #[cfg(atomscope_device)]
    #[inline(always)]
    fn __at_once(self, lanes: Warp<'_>, value: T) -> Option<T> {
        // Only floats come several to a value.
        let is_float = is_float::<T::Summand>();
        native::at_once::<Self, T::Summand>(lanes, cast(value), is_float).map(cast)
    }

    #[cfg(atomscope_device)]
    #[inline(always)]
    fn __scan_warp(self, value: T) -> Option<T> {
        if is_float::<T::Summand>() || size_of::<T>() > 4 {
            return None;
        }
        running_sums(cast(value)).map(cast)
    }

    #[inline(always)]
    fn __rounds(self) -> bool {
        is_float::<T::Summand>()
    }
}

/// 0 × -1. Adding +0 to a float would change a -0.
#[inline(always)]
fn minus_zero<T: Number>() -> T {
    apply::<op::Mul, T>(T::zero(), apply::<op::Sub, T>(T::zero(), T::one()))
}

macro_rules! operators {
    ($($op:ident on $class:ident: $method:ident, $identity:expr;)*) => {$(
        impl<T: $class> Operator<T> for op::$op {
            #[inline(always)]
            fn identity(self) -> T {
                $identity
            }

            #[inline(always)]
            fn combine(self, a: T, b: T) -> T {
                #[cfg(atomscope_device)]
                if let Some(kept) = native::extreme::<op::$op, T>(a, b) {
                    return kept;
                }
                apply::<op::$op, T>(a, b)
            }

            #[inline(always)]
            fn combine_into<Sp: Space>(self, cell: &Atomic<T, Sp>, value: T, scope: impl Scope) {
                cell.$method(value, Relaxed, scope);
            }

            #[cfg(atomscope_device)]
            #[inline(always)]
            fn __at_once(self, lanes: Warp<'_>, value: T) -> Option<T> {
                native::at_once::<op::$op, T>(lanes, value, is_float::<T>())
            }
        }
    )*};
}

operators! {
    Mul on Number: mul, T::one();
    // A NaN loses even to an infinity.
    Min on Number: lower_to, nan_or(T::max_value());
    Max on Number: raise_to, nan_or(T::min_value());
    Minimum on Float: minimum, T::infinity();
    Maximum on Float: maximum, T::neg_infinity();
    And on Integer: and, !T::zero();
    Or on Integer: or, T::zero();
    Xor on Integer: xor, T::zero();
}

#[inline(always)]
fn apply<F: op::Op, T: Supports<F>>(a: T, b: T) -> T {
    T::apply(a, b)
}

/// A float is a number that has a half. The compiler folds all this away.
#[inline(always)]
fn is_float<T: Number>() -> bool {
    !apply::<op::Div, T>(T::one(), T::one() + T::one()).is_zero()
}

#[inline(always)]
fn nan_or<T: Number>(integer: T) -> T {
    if is_float::<T>() { apply::<op::Div, T>(T::zero(), T::zero()) } else { integer }
}

/// An [`Operator`] made of its identity and a closure.
///
/// ```
/// use atomscope_patterns::{Combine, host};
///
/// let extent = Combine::new([i32::MAX, i32::MIN], |a: [i32; 2], b: [i32; 2]| {
///     [a[0].min(b[0]), a[1].max(b[1])]
/// });
/// assert_eq!(host::reduce(extent, &[[3, 4], [-1, 2]], [0, 0]), [-1, 4]);
/// ```
#[derive(Clone, Copy)]
pub struct Combine<T, F> {
    identity: T,
    combine: F,
}

impl<T: Value, F: Fn(T, T) -> T + Copy> Combine<T, F> {
    /// `combine` must be associative and commutative, and `identity` must change nothing.
    #[inline(always)]
    pub const fn new(identity: T, combine: F) -> Self {
        Self { identity, combine }
    }
}

impl<T: Value, F: Fn(T, T) -> T + Copy> Operator<T> for Combine<T, F> {
    #[inline(always)]
    fn identity(self) -> T {
        self.identity
    }

    #[inline(always)]
    fn combine(self, a: T, b: T) -> T {
        (self.combine)(a, b)
    }
}

impl<T: fmt::Debug, F> fmt::Debug for Combine<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Combine").field("identity", &self.identity).finish_non_exhaustive()
    }
}
