//! Short bounds for code that is generic over the value's type.

use super::Value;
use crate::op::*;
use bytemuck::Pod;
use core::fmt::Debug;
use num_traits::{Bounded, One, PrimInt, Zero, float::FloatCore};

/// A built-in integer or float: it has `add`, `sub`, `mul`, `div`, `rem`, `neg`, `min` and `max`.
///
/// ```
/// use atomscope::prelude::*;
///
/// fn count<T: Number, Sp: Space>(bins: &[Atomic<T, Sp>], bin: usize, scope: impl Scope) {
///     bins[bin].add(T::one(), Relaxed, scope);
/// }
///
/// let bins = [Atomic::new(0.0f32), Atomic::new(0.0)];
/// count(&bins, 1, Device);
/// assert_eq!(bins.map(Atomic::into_inner), [0.0, 1.0]);
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a built-in integer or float")]
pub trait Number:
    Value
    + Sealed
    + Summable
    + Pod
    + Send
    + Sync
    + Debug
    + Default
    + PartialOrd
    + Zero
    + One
    + Bounded
    + Supports<Add>
    + Supports<Sub>
    + Supports<Mul>
    + Supports<Div>
    + Supports<Rem>
    + Supports<Min>
    + Supports<Max>
    + Supports<Neg>
{
}

/// A built-in integer: a [`Number`] with the bitwise operations, shifts, `inc` and `dec`.
#[diagnostic::on_unimplemented(
    message = "this atomic operation needs an integer, and `{Self}` is not one",
    note = "shifts, `inc` and `dec` apply to integers only; on a float, use `add` or `sub`"
)]
pub trait Integer:
    Number
    + PrimInt
    + Supports<And>
    + Supports<Or>
    + Supports<Xor>
    + Supports<Nand>
    + Supports<Shl>
    + Supports<Shr>
{
}

/// A built-in unsigned integer: an [`Integer`] with `inc_mod` and `dec_mod`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a built-in unsigned integer")]
pub trait Unsigned: Integer + Supports<IncMod> + Supports<DecMod> {}

/// A built-in float: a [`Number`] with `minimum` and `maximum`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a built-in float")]
pub trait Float: Number + FloatCore + Supports<Minimum> + Supports<Maximum> {}

/// A built-in type that has `add`: a [`Number`], a vector of floats, or a complex number.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a built-in type that has `add`")]
pub trait Summable: Value + Pod + Supports<Add> + Summands {}

#[diagnostic::do_not_recommend]
impl<T: Value + Pod + Supports<Add> + Summands> Summable for T {}

/// Seals [`Summable`].
pub trait Summands {
    /// What the type is one or more of, each added by itself.
    type Summand: Number;
}

impl<T: Float, const N: usize> Summands for [T; N] {
    type Summand = T;
}

#[cfg(feature = "num-complex")]
impl<T: Float> Summands for num_complex::Complex<T> {
    type Summand = T;
}

pub trait Sealed {}

macro_rules! classes {
    ($classes:tt for $($number:ty),*) => {$(classes!($number: $classes);)*};
    ($number:ty: [$($class:ident),*]) => {
        $(#[diagnostic::do_not_recommend] impl $class for $number {})*

        impl Summands for $number {
            type Summand = Self;
        }
    };
}

classes!([Sealed, Number, Integer, Unsigned] for u8, u16, u32, u64, u128, usize);
classes!([Sealed, Number, Integer] for i8, i16, i32, i64, i128, isize);
classes!([Sealed, Number, Float] for f32, f64);
#[cfg(feature = "half")]
classes!([Sealed, Number, Float] for half::f16, half::bf16);
