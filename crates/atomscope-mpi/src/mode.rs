//! Which operations a window has.
//!
//! MPI makes two operations on one cell atomic to each other only if they are the same, or one only
//! reads. So a window has one of MPI's operations, or does everything by compare-and-swap.

use atomscope::op::{self, Op};

/// The second parameter of a [`Window`](crate::Window): the operations that its cells have.
///
/// | Mode | Has, beside `load` and the waits | By |
/// |---|---|---|
/// | [`op::Add`] | `add`, `sub`, `inc`, `dec` | `MPI_SUM` |
/// | [`op::Mul`] | `mul` | `MPI_PROD` |
/// | [`op::Min`], [`op::Max`] | `min` and `lower_to`, or `max` and `raise_to` | `MPI_MIN`, `MPI_MAX` |
/// | [`op::And`], [`op::Or`], [`op::Xor`] | that one | `MPI_BAND`, `MPI_BOR`, `MPI_BXOR` |
/// | [`Swap`] | `store`, `swap` | `MPI_REPLACE` |
/// | [`Mixed`] | everything | `MPI_Compare_and_swap` |
///
/// On Open MPI, whose own are wrong there, the bitwise modes of 8 bytes use compare-and-swap too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a window's mode",
    note = "MPI has `Add`, `Mul`, `Min`, `Max`, `And`, `Or`, `Xor` and `Swap`; for any other operation use `Mixed`"
)]
pub trait Mode: Sealed + 'static {}

/// The [`Mode`] with every operation, each as a loop of compare-and-swap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mixed;

/// The [`Mode`] with `store` and `swap`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Swap;

/// A [`Mode`] that has the arithmetic `F`.
#[diagnostic::on_unimplemented(
    message = "a window of the mode `{Self}` does not have the operation `{F}`",
    label = "MPI does not make different operations on one cell atomic to each other",
    note = "give the window the mode `Mixed`, which has every operation"
)]
pub trait Allows<F: Op>: Mode {}

/// A [`Mode`] that has `store` and `swap`: [`Swap`] or [`Mixed`].
#[diagnostic::on_unimplemented(
    message = "a window of the mode `{Self}` has no `store` or `swap`",
    label = "MPI does not make different operations on one cell atomic to each other",
    note = "give the window the mode `Swap` or `Mixed`"
)]
pub trait Replaces: Mode {}

pub(crate) use private::{Native, Sealed};

mod private {
    /// One of MPI's operations.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Native {
        Sum,
        Product,
        Min,
        Max,
        And,
        Or,
        Xor,
        Replace,
    }

    pub trait Sealed: std::fmt::Debug + Default {
        /// `None` for compare-and-swap.
        const NATIVE: Option<Native>;
    }
}

macro_rules! modes {
    ($($mode:ty = $native:expr, allows $($op:ident)*;)*) => {$(
        impl Sealed for $mode {
            const NATIVE: Option<Native> = $native;
        }

        #[diagnostic::do_not_recommend]
        impl Mode for $mode {}

        $(
            #[diagnostic::do_not_recommend]
            impl Allows<op::$op> for $mode {}
        )*
    )*};
}

modes! {
    op::Add = Some(Native::Sum), allows Add Sub;
    op::Mul = Some(Native::Product), allows Mul;
    op::Min = Some(Native::Min), allows Min;
    op::Max = Some(Native::Max), allows Max;
    op::And = Some(Native::And), allows And;
    op::Or = Some(Native::Or), allows Or;
    op::Xor = Some(Native::Xor), allows Xor;
    Swap = Some(Native::Replace), allows;
    Mixed = None, allows;
}

#[diagnostic::do_not_recommend]
impl<F: Op> Allows<F> for Mixed {}

#[diagnostic::do_not_recommend]
impl Replaces for Swap {}

#[diagnostic::do_not_recommend]
impl Replaces for Mixed {}
