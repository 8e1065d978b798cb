//! Operations as types, for code that is generic over the operation and for your own arithmetic.
//!
//! ```
//! use atomscope::{op::{self, Op, Supports}, prelude::*};
//!
//! /// Combines the items privately, then makes one atomic call.
//! fn fold_into<T: Value + Supports<F>, F: Op>(cell: &Atomic<T>, op: F, items: &[T]) {
//!     if let Some(total) = items.iter().copied().reduce(T::apply) {
//!         cell.apply(op, total, Relaxed, Device);
//!     }
//! }
//!
//! let cell = Atomic::new(1.0);
//! fold_into(&cell, op::Max, &[4.0, f64::NAN, 2.0]);
//! assert_eq!(cell.into_inner(), 4.0);
//! ```

mod float;
mod integer;
mod methods;
mod table;

#[cfg(feature = "half")]
pub(crate) use float::{float, pick, vectors};
pub(crate) use methods::{arithmetic_methods, bit_methods};
pub(crate) use table::operations;

crate::marker::markers! {
    /// The arithmetic of a read-modify-write.
    Op:
    /// Wrapping or IEEE addition.
    Add,
    /// Wrapping or IEEE subtraction.
    Sub,
    /// Wrapping or IEEE multiplication.
    Mul,
    /// Wrapping or IEEE division.
    Div,
    /// The wrapping remainder, or C's `fmod`.
    Rem,
    /// The lesser value. A NaN loses, and -0 is less than +0.
    Min,
    /// The greater value. A NaN loses, and -0 is less than +0.
    Max,
    /// The lesser float. A NaN wins, and -0 is less than +0.
    Minimum,
    /// The greater float. A NaN wins, and -0 is less than +0.
    Maximum,
    /// `old & operand`.
    And,
    /// `old | operand`.
    Or,
    /// `old ^ operand`.
    Xor,
    /// `!(old & operand)`.
    Nand,
    /// `wrapping_shl` by the operand.
    Shl,
    /// `wrapping_shr` by the operand.
    Shr,
    /// `if old >= operand { 0 } else { old + 1 }`.
    IncMod,
    /// `if old == 0 || old > operand { operand } else { old - 1 }`.
    DecMod,
    /// The wrapping negation, or a float with its sign flipped. It ignores its operand.
    Neg,
}

/// The type has the operation `F`.
///
/// Implement it to give your own type that operation's methods on [`Atomic`](crate::Atomic) and
/// [`Locked`](crate::Locked). [`Custom`](crate::Custom) has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have the atomic operation `{F}`",
    note = "arithmetic, `neg`, `min` and `max` apply to numbers; `minimum` and `maximum` to floats; bitwise operations to integers and `bool`; `inc_mod` and `dec_mod` to unsigned integers",
    note = "a pointer has `fetch_ptr_add`, `fetch_byte_add`, `fetch_addr_or` and their like",
    note = "for any other change use `update`, or implement `atomscope::op::Supports` for your own type"
)]
pub trait Supports<F: Op>: Copy {
    /// The new value. One atomic call may run this several times.
    fn apply(old: Self, operand: Self) -> Self;

    /// Runs before memory is touched, and panics if the operand is one that `apply` refuses.
    #[inline(always)]
    #[track_caller]
    fn check(operand: Self) {
        let _ = operand;
    }
}

/// Implements [`Supports`] for one type, from a row for each operation.
macro_rules! arithmetic {
    ($value:ty, |$old:ident, $operand:ident| $($op:ident => $new:expr $(, unless $bad:expr => $why:literal)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl $crate::op::Supports<$crate::op::$op> for $value {
            #[inline(always)]
            fn apply($old: Self, $operand: Self) -> Self {
                $new
            }

            $(
                #[inline(always)]
                #[track_caller]
                fn check($operand: Self) {
                    assert!(!$bad, $why);
                }
            )?
        }
    )*};
}
pub(crate) use arithmetic;
