//! The types that a window can hold, and the unsigned words in which they travel.

use atomscope::Number;
use bytemuck::Pod;

/// What a [`Window`](crate::Window) can hold: an integer or a float of 4 or 8 bytes.
#[diagnostic::on_unimplemented(
    message = "a window cannot hold `{Self}`",
    note = "it holds `u32`, `i32`, `u64`, `i64`, `usize`, `isize`, `f32` or `f64`"
)]
pub trait Element: Number + Sealed {}

pub(crate) use private::{Class, Sealed, Word};

mod private {
    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Class {
        Unsigned,
        Signed,
        Float,
    }

    pub trait Sealed: Pod {
        type Wire: Word;
        const CLASS: Class;
        const NAME: &str;

        /// The bits, extended with zeros.
        #[inline(always)]
        fn to_raw(self) -> u64 {
            bytemuck::cast::<_, Self::Wire>(self).into()
        }

        /// The value with the low bits of `raw`.
        #[inline(always)]
        fn from_raw(raw: u64) -> Self {
            bytemuck::cast(Self::Wire::truncate(raw))
        }
    }

    pub trait Word: Pod + Eq + Into<u64> {
        const SIGN: u64;
        /// The bits of a float's fraction. It is also how many NaNs there are of each sign.
        const FRACTION: u64;

        fn truncate(raw: u64) -> Self;
    }
}

impl Word for u32 {
    const SIGN: u64 = 1 << 31;
    const FRACTION: u64 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;

    #[inline(always)]
    fn truncate(raw: u64) -> Self {
        raw as u32
    }
}

impl Word for u64 {
    const SIGN: u64 = 1 << 63;
    const FRACTION: u64 = (1 << (f64::MANTISSA_DIGITS - 1)) - 1;

    #[inline(always)]
    fn truncate(raw: u64) -> Self {
        raw
    }
}

macro_rules! elements {
    ($($element:ident: $class:ident in $word:ty;)*) => {$(
        impl Sealed for $element {
            type Wire = $word;
            const CLASS: Class = Class::$class;
            const NAME: &str = stringify!($element);
        }

        #[diagnostic::do_not_recommend]
        impl Element for $element {}
    )*};
}

elements! {
    u32: Unsigned in u32;
    i32: Signed in u32;
    f32: Float in u32;
    u64: Unsigned in u64;
    i64: Signed in u64;
    f64: Float in u64;
}

#[cfg(target_pointer_width = "64")]
elements! {
    usize: Unsigned in u64;
    isize: Signed in u64;
}

#[cfg(target_pointer_width = "32")]
elements! {
    usize: Unsigned in u32;
    isize: Signed in u32;
}
