//! The bytes in which a value goes from the host to a kernel.

use core::mem::offset_of;

use super::signature::{mix, of_layout, of_name};

/// A value with one layout on the host and the device.
pub trait Wire: Copy + 'static {
    /// A hash of that layout, and of what a pointer points to.
    const SIGNATURE: u64;

    /// Writes the value at the start of `out`, leaving its padding alone.
    fn write(&self, out: &mut [u8]);

    /// Reads it back. Pointers are rebuilt from their addresses, so that they have provenance.
    fn read(bytes: &[u8]) -> Self;
}

/// Nested, this is the form in which a struct is sent.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

impl<A: Wire, B: Wire> Wire for Pair<A, B> {
    const SIGNATURE: u64 = mix(mix(offset_of!(Self, 1) as u64, A::SIGNATURE), B::SIGNATURE);

    fn write(&self, out: &mut [u8]) {
        self.0.write(out);
        self.1.write(&mut out[offset_of!(Self, 1)..]);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self(A::read(bytes), B::read(&bytes[offset_of!(Self, 1)..]))
    }
}

/// A 16-byte integer with the host's alignment, which AMD's `u128` lacks.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Wide<T>(pub T);

impl<T: Wire> Wire for Wide<T> {
    const SIGNATURE: u64 = T::SIGNATURE;

    fn write(&self, out: &mut [u8]) {
        self.0.write(out);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        Self(T::read(bytes))
    }
}

impl<W: Wire, const N: usize> Wire for [W; N] {
    const SIGNATURE: u64 = mix(mix(2, W::SIGNATURE), N as u64);

    fn write(&self, out: &mut [u8]) {
        for (index, element) in self.iter().enumerate() {
            element.write(&mut out[index * size_of::<W>()..]);
        }
    }

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        core::array::from_fn(|index| W::read(&bytes[index * size_of::<W>()..]))
    }
}

impl<T: 'static> Wire for *const T {
    const SIGNATURE: u64 = mix(3, of_layout::<T>());

    fn write(&self, out: &mut [u8]) {
        self.expose_provenance().write(out);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Self {
        core::ptr::with_exposed_provenance(usize::read(bytes))
    }
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl Wire for $ty {
            const SIGNATURE: u64 = of_name(stringify!($ty));

            fn write(&self, out: &mut [u8]) {
                out[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(self));
            }

            #[inline]
            fn read(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(&bytes[..size_of::<Self>()])
            }
        }
    )*};
}

scalars!((), u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);

/// Reads the arguments back, for a launch on the host.
#[cfg(not(atomscope_device))]
#[derive(Clone, Debug)]
pub struct Reader<'a>(pub(crate) &'a [u8]);

#[cfg(not(atomscope_device))]
impl Reader<'_> {
    /// The next part of an argument.
    #[inline]
    pub fn read<W: Wire>(&mut self) -> W {
        W::read(self.0.split_off(..size_of::<W>()).expect("the argument was pushed"))
    }
}
