//! The types under test, and their conversion to and from bits.

use atomscope::{Custom, op};
use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

pub(super) trait Subject: Copy {
    const NUMBER: u32;
    const NAME: &str;

    fn from_bits(bits: u128) -> Self;
    fn to_bits(self) -> u128;
}

/// A user's type with arithmetic. `F` is `f32` or `f64`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Complex<F>([F; 2]);

/// A user's type with none.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Opaque<T>(T);

/// A value to hold in a `Locked`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Guarded<T>(T);

macro_rules! custom {
    ($($value:ty => $bits:ty),*) => {$(
        impl Custom for $value {
            type Bits = $bits;
        }
    )*};
}

custom!(Complex<f32> => u64, Complex<f64> => u128);
custom!(Opaque<u8> => u8, Opaque<[u8; 2]> => u16, Opaque<[u8; 4]> => u32);

impl<F: op::Supports<op::Add>> op::Supports<op::Add> for Complex<F> {
    fn apply(Self([a, b]): Self, Self([c, d]): Self) -> Self {
        Self([F::apply(a, c), F::apply(b, d)])
    }
}

impl op::Supports<op::Add> for Guarded<u128> {
    fn apply(old: Self, operand: Self) -> Self {
        Self(old.0.wrapping_add(operand.0))
    }
}

macro_rules! subjects {
    ($($number:literal $name:literal $subject:ty),* $(,)?) => {$(
        impl Subject for $subject {
            const NUMBER: u32 = $number;
            const NAME: &str = $name;

            #[inline(always)]
            fn from_bits(bits: u128) -> Self {
                // SAFETY: the type is plain data of 16 bytes at most, and GPUs are little-endian.
                unsafe { core::mem::transmute_copy(&bits) }
            }

            #[inline(always)]
            fn to_bits(self) -> u128 {
                let mut bits = 0;
                // SAFETY: as above.
                unsafe { (&raw mut bits).cast::<Self>().write(self) };
                bits
            }
        }
    )*};
}

subjects! {
    1 "u8" u8, 2 "i8" i8, 3 "u16" u16, 4 "i16" i16, 5 "u32" u32, 6 "i32" i32, 7 "u64" u64,
    8 "i64" i64, 9 "u128" u128, 10 "i128" i128, 11 "usize" usize, 12 "isize" isize,
    13 "f16" f16, 14 "bf16" bf16, 15 "f32" f32, 16 "f64" f64,
    17 "f16x2" [f16; 2], 18 "bf16x2" [bf16; 2], 19 "f32x2" [f32; 2], 20 "f32x4" [f32; 4],
    21 "pod1" Opaque<u8>, 22 "pod2" Opaque<[u8; 2]>, 23 "pod4" Opaque<[u8; 4]>,
    24 "complex32" Complex<f32>, 25 "complex64" Complex<f64>,
    26 "locked3" Guarded<[u8; 3]>, 27 "locked12" Guarded<[u32; 3]>, 28 "locked16" Guarded<u128>,
    31 "f16x4" [f16; 4], 32 "f16x8" [f16; 8], 33 "bf16x4" [bf16; 4], 34 "bf16x8" [bf16; 8],
}

impl Subject for bool {
    const NUMBER: u32 = 29;
    const NAME: &str = "bool";

    fn from_bits(bits: u128) -> Self {
        bits as u8 != 0
    }

    fn to_bits(self) -> u128 {
        self.into()
    }
}

impl Subject for *mut u32 {
    const NUMBER: u32 = 30;
    const NAME: &str = "ptr";

    fn from_bits(bits: u128) -> Self {
        core::ptr::without_provenance_mut(bits as usize)
    }

    fn to_bits(self) -> u128 {
        self.addr() as u128
    }
}
