//! The types that an atomic can hold, and their conversion to and from words.

mod classes;
mod word;

pub use classes::{Float, Integer, Number, Summable, Unsigned};
pub(crate) use word::Bits;
pub use word::Word;

use crate::{
    enums::Type,
    op::{self, Supports},
};
use bytemuck::Pod;

/// A type that an [`Atomic`](crate::Atomic) can hold.
///
/// Integers, floats, `bool`, raw pointers, small arrays of numbers and every [`Custom`] type are
/// values. In a `bool`, any byte but zero is true. Arrays of 2 or 4 `f32`s, and of 2, 4 or 8 `f16`s
/// or `bf16`s, are vectors, with `add` and `sub` that are atomic element by element.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be held in an `Atomic`",
    note = "for your own `bytemuck::Pod` type of 1, 2, 4, 8 or 16 bytes, implement `atomscope::Custom`",
    note = "a `Pod` type of any size goes in an `atomscope::Locked`",
    note = "an array must have 2, 4, 8 or 16 bytes"
)]
#[cfg_attr(
    not(feature = "half"),
    diagnostic::on_unimplemented(note = "`f16` and `bf16` need atomscope's feature `half`")
)]
#[cfg_attr(
    not(feature = "num-complex"),
    diagnostic::on_unimplemented(note = "`Complex` needs atomscope's feature `num-complex`")
)]
pub trait Value: Repr {}

#[diagnostic::do_not_recommend]
impl<T: Repr> Value for T {}

/// Makes your own type a [`Value`], with load, store, swap, compare-and-swap and `update`.
///
/// [`Pod`] rules out padding. For arithmetic, implement [`Supports`](crate::op::Supports) too.
///
/// ```
/// use atomscope::{Custom, op, prelude::*};
///
/// #[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Complex {
///     re: f32,
///     im: f32,
/// }
///
/// impl Custom for Complex {
///     type Bits = u64;
/// }
///
/// impl op::Supports<op::Add> for Complex {
///     fn apply(old: Self, operand: Self) -> Self {
///         Complex { re: old.re + operand.re, im: old.im + operand.im }
///     }
/// }
///
/// let sum = Atomic::new(Complex { re: 1.0, im: 2.0 });
/// sum.add(Complex { re: 0.5, im: 0.5 }, Relaxed, Device);
/// assert_eq!(sum.into_inner(), Complex { re: 1.5, im: 2.5 });
/// ```
pub trait Custom: Pod {
    /// The word of the same size, which gives the `Atomic` its alignment. Any other size fails to
    /// compile where the atomic is used.
    type Bits: Word;
}

/// Seals [`Value`].
pub trait Repr: Copy {
    type Word: Bits;

    /// `None` for a type whose arithmetic no instruction does.
    const KIND: Option<Type>;

    fn into_word(self) -> Self::Word;

    /// Accepts every bit pattern.
    fn from_word(word: Self::Word) -> Self;
}

/// Refuses a [`Custom`] type that names a word of another size. Call it in a `const` block.
pub(crate) const fn check_size<T: Value>() {
    assert!(
        size_of::<T>() == size_of::<T::Word>(),
        "this type's size is not that of its `Custom::Bits`: choose the word of the same size (1, \
         2, 4, 8 or 16 bytes), or hold the value in an `atomscope::Locked`"
    );
}

macro_rules! by_transmute {
    () => {
        #[inline(always)]
        fn into_word(self) -> Self::Word {
            // The public methods have refused this at compile time.
            assert!(size_of::<Self>() == size_of::<Self::Word>());
            // SAFETY: the sizes are equal, and `Pod` has no padding.
            unsafe { core::mem::transmute_copy(&self) }
        }

        #[inline(always)]
        fn from_word(word: Self::Word) -> Self {
            assert!(size_of::<Self>() == size_of::<Self::Word>());
            // SAFETY: the sizes are equal, and `Pod` accepts every bit pattern.
            unsafe { core::mem::transmute_copy(&word) }
        }
    };
}

impl<T: Custom> Repr for T {
    type Word = T::Bits;
    const KIND: Option<Type> = None;
    by_transmute!();
}

macro_rules! values {
    ($kind:expr; $($value:ty => $word:ty),* $(,)?) => {$(
        impl Repr for $value {
            type Word = $word;
            const KIND: Option<Type> = $kind;
            by_transmute!();
        }
    )*};
    ($($kind:ident: $value:ty => $word:ty),* $(,)?) => {
        $(values!(Some(Type::$kind); $value => $word);)*
    };
}

values! {
    U8: u8 => u8, U16: u16 => u16, U32: u32 => u32, U64: u64 => u64, U128: u128 => u128,
    I8: i8 => u8, I16: i16 => u16, I32: i32 => u32, I64: i64 => u64, I128: i128 => u128,
    Usize: usize => word::PointerSized, Isize: isize => word::PointerSized,
    F32: f32 => u32, F64: f64 => u64, F32x2: [f32; 2] => u64, F32x4: [f32; 4] => u128,
}

#[cfg(feature = "half")]
values! {
    F16: half::f16 => u16, F16x2: [half::f16; 2] => u32,
    F16x4: [half::f16; 4] => u64, F16x8: [half::f16; 8] => u128,
    Bf16: half::bf16 => u16, Bf16x2: [half::bf16; 2] => u32,
    Bf16x4: [half::bf16; 4] => u64, Bf16x8: [half::bf16; 8] => u128,
}

#[cfg(feature = "num-complex")]
values!(None; num_complex::Complex<f32> => u64, num_complex::Complex<f64> => u128);

// Users cannot implement `Custom` for arrays themselves.
values! {
    None;
    [u8; 2] => u16, [u8; 4] => u32, [u8; 8] => u64, [u8; 16] => u128,
    [i8; 2] => u16, [i8; 4] => u32, [i8; 8] => u64, [i8; 16] => u128,
    [u16; 2] => u32, [u16; 4] => u64, [u16; 8] => u128,
    [i16; 2] => u32, [i16; 4] => u64, [i16; 8] => u128,
    [u32; 2] => u64, [u32; 4] => u128, [i32; 2] => u64, [i32; 4] => u128,
    [u64; 2] => u128, [i64; 2] => u128, [f64; 2] => u128,
}

impl Repr for bool {
    type Word = u8;
    const KIND: Option<Type> = Some(Type::Bool);

    #[inline(always)]
    fn into_word(self) -> u8 {
        self.into()
    }

    #[inline(always)]
    fn from_word(word: u8) -> Self {
        word != 0
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T> Repr for $pointer {
            type Word = *mut ();
            const KIND: Option<Type> = Some(Type::Ptr);

            #[inline(always)]
            fn into_word(self) -> *mut () {
                self as *mut ()
            }

            #[inline(always)]
            fn from_word(word: *mut ()) -> Self {
                word.cast::<T>()
            }
        }
    )*};
}

pointers!(*mut T, *const T);

/// Any word as an unsigned integer, for arithmetic on an address or on the bits of a float.
#[derive(Clone, Copy)]
pub(crate) struct Raw<W>(pub W);

impl<W: Bits> Repr for Raw<W> {
    type Word = W;
    const KIND: Option<Type> = Some(Type::word(size_of::<W>()));

    #[inline(always)]
    fn into_word(self) -> W {
        self.0
    }

    #[inline(always)]
    fn from_word(word: W) -> Self {
        Self(word)
    }
}

macro_rules! raw {
    ($($op:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<W: Bits> Supports<op::$op> for Raw<W> {
            #[inline(always)]
            fn apply(Self(old): Self, Self(operand): Self) -> Self {
                Self(old.with_raw_bits(Supports::<op::$op>::apply(old.widen(), operand.widen())))
            }
        }
    )*};
}

raw!(Add, Sub, And, Or, Xor);

/// A shift count as an operand. A wrapping shift reads seven bits at most, which every type keeps.
#[inline(always)]
pub(crate) fn shift_count<T: Integer>(count: u32) -> T {
    T::from_word(Bits::narrow(count.into()))
}
